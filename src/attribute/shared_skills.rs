//! A call carries the name of the skill that was loaded last. Skills loaded together share it instead.

use crate::model::{Cause, Causes, Money, Name, Run, Slice, ToolCost, Usage};

/// `loads` has each turn's skills in order. One that no call carries was loaded together with the next.
pub fn share(run: &mut Run, loads: &[Vec<Name>]) {
    for names in loads {
        let mut together: Vec<&Name> = Vec::new();
        for name in names {
            if run.skill(name).is_some() && !together.contains(&name) {
                together.push(name);
            }
            let is_its = |slice: &Slice| slice.skill.as_ref() == Some(name);
            if !run.slices.iter().any(is_its) {
                continue;
            }
            let shared: Vec<Slice> = run.slices.extract_if(.., |slice| is_its(slice)).collect();
            for (number, &skill) in together.iter().rev().enumerate() {
                let parts =
                    shared.iter().map(|slice| part_of(slice, skill, number as u64, together.len() as u64));
                run.slices.extend(parts);
            }
            run.slices.sort_by(|a, b| a.key().cmp(&b.key()));
            together.clear();
        }
    }
}

/// The part with this number, of `parts` that add up to the slice. The first ones take what is left over.
fn part_of(slice: &Slice, skill: &Name, number: u64, parts: u64) -> Slice {
    let count = |whole: u64| whole / parts + u64::from(number < whole % parts);
    let money = |whole: Money| Money(count(whole.0.unsigned_abs()).cast_signed());
    let Usage { calls, subagent_calls, tokens, known, cost, causes: whole, unpriced_calls, basis, limit } =
        slice.usage;
    let mut causes = Causes::default();
    Cause::ALL.into_iter().for_each(|cause| causes[cause] = money(whole[cause]));
    let unexplained_miss = whole[Cause::CacheMiss] - whole.idle_miss - whole.model_miss;
    (causes.idle_miss, causes.model_miss) = (money(whole.idle_miss), money(whole.model_miss));
    causes[Cause::CacheMiss] = causes.idle_miss + causes.model_miss + money(unexplained_miss);
    let usage = Usage {
        calls: count(calls),
        subagent_calls: count(subagent_calls),
        tokens: tokens.zip(tokens, |whole, _| count(whole)),
        known,
        cost: cost.map(|_| causes.total()),
        causes,
        unpriced_calls: count(unpriced_calls),
        basis,
        limit,
    };
    let tool = |tool: &ToolCost| ToolCost {
        name: tool.name.clone(),
        uses: count(tool.uses),
        tokens: count(tool.tokens),
        cost: money(tool.cost),
    };
    Slice {
        skill: Some(skill.clone()),
        usage,
        tools: slice.tools.iter().map(tool).collect(),
        ..slice.clone()
    }
}

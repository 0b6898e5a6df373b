//! Holding a session's calls against the client's own totals.

use std::collections::BTreeMap;

use anyhow::Result;

use super::ancestors::{Ancestors, Inheritance};
use super::gather::{Entry, Gathered};
use super::unrecorded::{self, Unrecorded, by_model};
use crate::model::{Basis, Call, Key, KeyMap, Known, Money, Name, Run, Tokens, Total, sort_by_time};
use crate::pricing::{Prices, canonical};

/// A call of the session, with the position of its run.
struct Member<'a> {
    run: usize,
    /// The name that the totals have it under.
    model: Name,
    entry: &'a mut Entry,
}

impl Member<'_> {
    fn is_on_main_thread(&self) -> bool {
        self.entry.thread.agent.is_none() && !self.entry.call.compaction
    }
}

/// Shares the totals out over calls that lack figures, and returns what is left as a run.
/// `runs` are the session's runs, oldest first; `totals` is not empty.
pub fn settle(
    ancestors: &mut Ancestors,
    prices: &Prices,
    session: Key,
    mut totals: Vec<Total>,
    runs: &mut [Box<Gathered>],
) -> Result<Run> {
    totals.sort_by_key(unrecorded::recency);
    let described = runs.iter().rev().find(|gathered| gathered.is_shown).map(|gathered| gathered.run.clone());
    let mut members = Vec::new();
    for (run, gathered) in runs.iter_mut().enumerate() {
        let own = gathered.entries.iter_mut().filter(|entry| entry.session == Some(session));
        members.extend(own.map(|entry| Member { run, model: prices.canonical(&entry.call.model), entry }));
    }
    sort_by_time(&mut members, |member| (member.entry.call.time, member.entry.call.key));

    let mut rest = Unrecorded::default();
    let running = totals.iter().rfind(|total| total.lineage.is_some());
    if let Some(total) = running {
        let on_main = members.iter().filter(|member| member.is_on_main_thread());
        let calls: Vec<_> = on_main.map(|it| (it.entry.call.time, it.entry.call.tokens.output)).collect();
        inherit(total, ancestors.inherited(&totals, total, &calls)?, &mut members, &mut rest);
    }
    let counted = || totals.iter().filter(|total| total.lineage.is_none()).chain(running);
    for total in counted().filter(|total| !total.models.is_empty()) {
        settle_tokens(total, spanned(total, &mut members), &mut rest);
    }
    for total in counted() {
        if let Some(billed) = total.billed {
            settle_money(billed, spanned(total, &mut members), prices, &mut rest);
        }
    }
    Ok(rest.into_run(prices, &totals, described))
}

/// Explains the part of a running total that is another session's, or whose calls are. Where copies name
/// no origin, either session may hold them, so the calls in the total's own file decide.
fn inherit(total: &Total, inheritance: Inheritance, members: &mut Vec<Member>, rest: &mut Unrecorded) {
    for (model, tokens) in by_model(&inheritance.models) {
        rest.account(model).inherited += tokens;
    }
    let mut held = BTreeMap::new();
    if let Some((until, copies)) = inheritance.unmarked {
        members.retain(|member| !member.is_on_main_thread() || member.entry.call.time > until);
        held = by_model(&copies);
    }
    for Member { entry, .. } in members.iter().filter(|member| member.is_on_main_thread()) {
        let Call { asked_model, model, tokens, .. } = &entry.call;
        *held.entry(canonical(asked_model.as_ref().unwrap_or(model))).or_default() += *tokens;
    }
    for (model, own) in total.lineage.iter().flat_map(|lineage| by_model(&lineage.own)) {
        let elsewhere = own.less(held.get(&model).copied().unwrap_or_default());
        if elsewhere.output > 0 {
            rest.account(model).inherited += elsewhere;
        }
    }
}

fn spanned<'m, 'a>(total: &Total, members: &'m mut [Member<'a>]) -> Vec<&'m mut Member<'a>> {
    let is_covered = |member: &&mut Member| {
        let call = &member.entry.call;
        total.spans(call.time) && (total.covers_compaction || !call.compaction)
    };
    members.iter_mut().filter(is_covered).collect()
}

fn settle_tokens(total: &Total, mut members: Vec<&mut Member>, rest: &mut Unrecorded) {
    let by_model = by_model(&total.models);
    for member in &mut members {
        let asked = member.entry.call.asked_model.as_deref().map(canonical);
        if let Some(asked) = asked.filter(|asked| by_model.contains_key(asked)) {
            rest.account(asked.clone()).answered_by = Some(canonical(&member.entry.call.model));
            member.model = asked;
        }
    }
    name_models(&by_model, &mut members);
    for stray in members.iter().filter(|member| !by_model.contains_key(&member.model)) {
        rest.account(stray.model.clone()).recorded += stray.entry.call.tokens;
    }
    for (model, reported) in by_model {
        let mut recorded = Tokens::default();
        let mut lacking = Vec::new();
        for member in members.iter_mut().filter(|member| member.model == model) {
            recorded += member.entry.call.tokens;
            if member.entry.call.known == Known::OutputOnly {
                lacking.push(&mut **member);
            }
        }
        let missing = reported.less(recorded);
        if missing.prompt() > 0 && !lacking.is_empty() {
            let basis = if missing.output == 0 { basis_of_sharing(&lacking) } else { Basis::Estimated };
            let shared = Tokens {
                output: 0,
                reasoning: reported.reasoning.saturating_sub(recorded.reasoning),
                ..missing
            };
            share_tokens(shared, &mut lacking, basis);
            recorded += shared;
        }
        let account = rest.account(model);
        account.reported += reported;
        account.recorded += recorded;
    }
}

/// Gives each call whose model is not known the one with the most unexplained output. A thread keeps
/// its model while that has room. A call that names a model moves only where all its output fits.
fn name_models(reported: &BTreeMap<Name, Tokens>, members: &mut [&mut Member]) {
    let mut room: Vec<_> = reported.iter().map(|(model, tokens)| (model, tokens.output)).collect();
    let mut unnamed = Vec::new();
    for member in members {
        let call = &member.entry.call;
        match room.iter_mut().find(|(model, _)| **model == member.model) {
            Some((_, left)) => *left = left.saturating_sub(call.tokens.output),
            None if member.model.is_empty() || call.known == Known::OutputOnly => unnamed.push(member),
            None => {}
        }
    }
    let mut chosen = KeyMap::<usize>::default();
    for member in unnamed {
        let task = member.entry.thread.agent.as_ref().map(|(task, _)| *task).unwrap_or_default();
        let output = member.entry.call.tokens.output;
        let kept = chosen.get(&task).copied().filter(|&at| room[at].1 >= output);
        let Some(at) = kept.or_else(|| (0..room.len()).max_by_key(|&at| room[at].1)) else { return };
        let (model, left) = &mut room[at];
        if member.model.is_empty() || *left >= output {
            *left = left.saturating_sub(output);
            (member.model, member.entry.call.model) = (model.clone(), model.clone());
            chosen.insert(task, at);
        }
    }
}

fn share_tokens(tokens: Tokens, members: &mut [&mut Member], basis: Basis) {
    let outputs: Vec<u64> = members.iter().map(|member| member.entry.call.tokens.output).collect();
    let reasoning = apportion(tokens.reasoning, &outputs);
    let mut left = tokens;
    for (members_left, (member, reasoning)) in
        (1..=members.len() as u64).rev().zip(members.iter_mut().zip(reasoning))
    {
        let share = left.zip(left, |count, _| count / members_left);
        left = left.zip(share, u64::saturating_sub);
        let call = &mut member.entry.call;
        call.tokens += Tokens { reasoning: reasoning.min(call.tokens.output), ..share };
        call.known = Known::Everything;
        (member.entry.share, member.entry.has_shared_prompt) = (Some(basis), true);
    }
}

fn settle_money(billed: Money, members: Vec<&mut Member>, prices: &Prices, rest: &mut Unrecorded) {
    let missing = billed - members.iter().filter_map(|member| member.entry.call.billed).sum();
    let mut lacking: Vec<_> =
        members.into_iter().filter(|member| member.entry.call.billed.is_none()).collect();
    if lacking.is_empty() || missing <= Money::ZERO {
        return rest.add_money(missing);
    }
    let calls = || lacking.iter().map(|member| &member.entry.call);
    let list_prices: Option<Vec<u64>> =
        calls().map(|call| Some(prices.of_call(call)?.0.unsigned_abs())).collect();
    let weights = list_prices.unwrap_or_else(|| calls().map(|call| call.tokens.total()).collect());
    let basis = basis_of_sharing(&lacking);
    for (member, share) in lacking.iter_mut().zip(apportion(missing.0.unsigned_abs(), &weights)) {
        member.entry.call.billed = Some(Money(share.cast_signed()));
        member.entry.share = member.entry.share.max(Some(basis));
    }
    rest.money_was_shared = true;
}

/// A total that falls within one run leaves nothing to guess about that run.
fn basis_of_sharing(members: &[&mut Member]) -> Basis {
    if members.windows(2).all(|pair| pair[0].run == pair[1].run) { Basis::Exact } else { Basis::Estimated }
}

/// Splits `amount` in proportion to `weights`, or evenly if all are zero. The parts add up exactly.
pub fn apportion(amount: u64, weights: &[u64]) -> Vec<u64> {
    apportioned(amount, weights.iter().copied()).collect()
}

pub fn apportioned(amount: u64, weights: impl Iterator<Item = u64> + Clone) -> impl Iterator<Item = u64> {
    let even = u128::from(weights.clone().all(|weight| weight == 0));
    let weights = weights.map(move |weight| u128::from(weight) + even);
    let (mut amount_left, mut weight_left) = (u128::from(amount), weights.clone().sum::<u128>());
    weights.map(move |weight| {
        let part = (amount_left * weight).checked_div(weight_left).unwrap_or(0);
        (amount_left, weight_left) = (amount_left - part, weight_left - weight);
        part as u64
    })
}

#[cfg(test)]
mod tests {
    use super::apportion;

    #[test]
    fn shares_add_up_exactly() {
        assert_eq!(apportion(10, &[1, 1, 1]), [3, 3, 4]);
        assert_eq!(apportion(10, &[0, 0]), [5, 5]);
        assert_eq!(apportion(u64::MAX, &[u64::MAX, 0]), [u64::MAX, 0]);
    }
}

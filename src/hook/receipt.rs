//! The one line that says what a command cost.

use std::fmt::Write;

use anyhow::Result;

use super::Hook;
use super::ending::Ending;
use crate::attribute;
use crate::clients::hooks::Step;
use crate::config::ReceiptMode;
use crate::model::{Basis, Invocation, Money, Name, Run, Time, Usage};
use crate::render::human;
use crate::report::{Samples, Use};

/// What a receipt is for.
pub enum Subject<'a> {
    Command(&'a Name),
    /// Only the calls that carry their names, as in a report.
    Skills(Vec<&'a Name>),
    Prompt,
}

/// Whether this event can have a receipt at all.
pub fn is_wanted(hook: &Hook) -> bool {
    hook.firing.step == Step::TurnEnded && hook.config.receipt != ReceiptMode::Off
}

/// `None` if no receipt is due for the run.
pub fn subject<'a>(hook: &Hook, run: &'a Run) -> Option<Subject<'a>> {
    let plugin = hook.process.args.plugin.as_deref();
    let is_shown = |used: &&Invocation| {
        plugin.is_none()
            || used.plugin.as_deref().or(used.name.split_once(':').map(|parts| parts.0)) == plugin
    };
    let skills: Vec<&Name> = run.skills.iter().filter(is_shown).map(|skill| &skill.name).collect();
    match run.command.as_ref().filter(is_shown) {
        _ if !is_wanted(hook) => None,
        Some(command) => Some(Subject::Command(&command.name)),
        None if !skills.is_empty() => Some(Subject::Skills(skills)),
        None => (plugin.is_none() && hook.config.receipt == ReceiptMode::All).then_some(Subject::Prompt),
    }
}

/// `/modernize:build  $0.41 · 182k tokens · 9 calls · 1m12s  (median $0.38 over 14 runs)`
pub fn line(hook: &Hook, Ending { run, is_whole, .. }: &Ending) -> Result<Option<String>> {
    let whole = run.usage();
    let Some(subject) = subject(hook, run).filter(|_| whole.calls > 0) else { return Ok(None) };
    let (title, usage, names, history) = match &subject {
        Subject::Command(name) => (
            format!("{}{name}", hook.firing.live.sigil()),
            whole,
            vec![*name],
            hook.ledger.recent_costs(name)?,
        ),
        Subject::Skills(names) => {
            let only = names.first().copied().filter(|_| names.len() == 1);
            let uses = only.map(|name| hook.ledger.recent_loads(name)).transpose()?.unwrap_or_default();
            let history = uses.iter().filter_map(|run| share(run, names).cost).collect();
            let list: Vec<&str> = names.iter().map(|name| name.as_str()).collect();
            let noun = if only.is_some() { "skill" } else { "skills" };
            (format!("{noun} {}", list.join(", ")), share(run, names), names.clone(), history)
        }
        Subject::Prompt => ("prompt".to_owned(), whole, Vec::new(), Vec::new()),
    };

    let mut line = format!("{title}  {}", cost(&usage));
    if !is_whole || has_busy_agents(hook, run)? {
        line.push_str(" so far");
    }
    write!(
        line,
        " · {} tokens · {}",
        human::count(usage.tokens.total()),
        human::counted(usage.calls, "call")
    )?;
    if let Some(ms) = run.duration_ms {
        write!(line, " · {}", human::duration(ms))?;
    }
    let mut remarks = Vec::from_iter(median(history));
    if usage.calls < whole.calls && whole.cost.is_some() {
        remarks.push(format!("whole run {}", cost(&whole)));
    }
    if !remarks.is_empty() {
        write!(line, "  ({})", remarks.join("; "))?;
    }
    for used in Use::all_in(run).filter(|used| names.contains(&&used.invoked.name)) {
        if let Some(budget) = used.overrun(hook.config) {
            let name = if names.len() > 1 { format!("{} ", used.invoked.name) } else { String::new() };
            write!(line, "  {name}over its {} budget", human::money(budget))?;
        }
    }
    Ok(Some(human::inert(&line).into_owned()))
}

fn share(run: &Run, skills: &[&Name]) -> Usage {
    let theirs = Use::all_in(run).filter(|used| skills.contains(&&used.invoked.name));
    theirs.flat_map(Use::slices).map(|slice| &slice.usage).sum()
}

fn cost(usage: &Usage) -> String {
    let Some(amount) = usage.cost.map(human::money) else { return "unpriced".to_owned() };
    match usage.basis {
        Basis::Exact if usage.unpriced_calls == 0 => amount,
        Basis::Estimated if usage.unpriced_calls == 0 => format!("about {amount}"),
        _ => format!("at least {amount}"),
    }
}

/// A first run has nothing to be compared with.
fn median(costs: Vec<Money>) -> Option<String> {
    let count = costs.len() as u64;
    let middle = Samples::from(costs).percentile(50).filter(|_| count > 1)?;
    Some(format!("median {} over {}", human::money(middle), human::counted(count, "run")))
}

fn has_busy_agents(hook: &Hook, run: &Run) -> Result<bool> {
    let ledger = hook.ledger;
    let Some(agents) = &hook.firing.event.busy_agents else {
        let has_children = !ledger.children(run.id.0)?.is_empty();
        return Ok(has_children && attribute::glance(ledger, run.id)?.has_busy_agents);
    };
    for &agent in agents {
        // One that has written nothing yet was started by this turn.
        let owner =
            ledger.resolve(agent, Time::MAX)?.map(|task| attribute::run_of(ledger, task)).transpose()?;
        if owner.is_none_or(|owner| owner == run.id) {
            return Ok(true);
        }
    }
    Ok(false)
}

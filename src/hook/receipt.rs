//! The one line that says what a command cost.

use std::fmt::Write;

use anyhow::Result;

use super::ending::Ending;
use super::subject::cost;
use super::{Hook, Subject};
use crate::attribute;
use crate::clients::hooks::Step;
use crate::config::ReceiptMode;
use crate::model::{Cause, Invocation, Money, Name, Points, Run, Time, Usage};
use crate::render::human;
use crate::report::limits::{Share, share_of};
use crate::report::{Samples, Use};

/// The causes that a user can do away with, and what a receipt calls them.
const AVOIDABLE: [(Cause, &str); 4] = [
    (Cause::CacheMiss, "a cold cache"),
    (Cause::History, "earlier turns"),
    (Cause::LongContext, "the long-context surcharge"),
    (Cause::Tier, "the tier's surcharge"),
];
/// A cause is large from this share of the cost, and from this amount.
const LARGE_SHARE: f64 = 0.25;
const LARGE_AMOUNT: Money = Money::from_dollars(0.10);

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
    let subject = Subject::among(run, is_shown);
    let shows_prompts = plugin.is_none() && hook.config.receipt == ReceiptMode::All;
    (is_wanted(hook) && (shows_prompts || !subject.names().is_empty())).then_some(subject)
}

/// `/modernize:build  $0.41 · 182k tokens · 9 calls · 1m12s  (median $0.38 over 14 runs)`
pub fn line(hook: &Hook, Ending { run, is_whole, .. }: &Ending) -> Result<Option<String>> {
    let whole = run.usage();
    let Some(subject) = subject(hook, run).filter(|_| whole.calls > 0) else { return Ok(None) };
    // Skills get only the calls that carry their names, as in a report.
    let (usage, history) = match (&subject, subject.names()) {
        (Subject::Command(name), _) => (whole, hook.ledger.recent_costs(name)?),
        (Subject::Skills(_), only @ [name]) => {
            let uses = hook.ledger.recent_loads(name)?;
            (usage_of(run, only), uses.iter().filter_map(|run| usage_of(run, only).cost).collect())
        }
        (Subject::Skills(_), several) => (usage_of(run, several), Vec::new()),
        (Subject::Prompt, _) => (whole, Vec::new()),
    };

    let mut line = format!("{}  {}", subject.title(hook), cost(&usage));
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
    let mut context = Vec::from_iter(median(history));
    if usage.calls < whole.calls && whole.cost.is_some() {
        context.push(format!("whole run {}", cost(&whole)));
    }
    if !context.is_empty() {
        write!(line, "  ({})", context.join("; "))?;
    }
    let mut remarks = Vec::from_iter(avoidable_cause(&usage));
    remarks.extend(share_of(hook.ledger, run)?.and_then(|share| plan_use(&share, &usage, &whole)));
    remarks.extend(overruns(hook, run, &subject));
    remarks.extend(run.stopped_by.as_ref().map(|setting| format!("stopped by {setting}")));
    if !remarks.is_empty() {
        write!(line, "  {}", remarks.join(" · "))?;
    }
    Ok(Some(human::inert(&line).into_owned()))
}

fn uses_of<'a>(run: &'a Run, names: &[&Name]) -> impl Iterator<Item = Use<'a>> {
    Use::all_in(run).filter(|used| names.contains(&&used.invoked.name))
}

fn usage_of(run: &Run, skills: &[&Name]) -> Usage {
    uses_of(run, skills).flat_map(Use::slices).map(|slice| &slice.usage).sum()
}

fn avoidable_cause(usage: &Usage) -> Option<String> {
    let (amount, words) = AVOIDABLE.into_iter().map(|(cause, words)| (usage.causes[cause], words)).max()?;
    let is_large = amount >= LARGE_AMOUNT && amount.share_of(usage.cost?)? >= LARGE_SHARE;
    is_large.then(|| format!("{} of it {words}", human::money(amount)))
}

/// `share` is the whole run's. Readings are coarse, so one of nothing is not known to be that.
fn plan_use(share: &Share, usage: &Usage, whole: &Usage) -> Option<String> {
    let part = usage.cost.zip(whole.cost).and_then(|(cost, all)| cost.share_of(all)).unwrap_or(1.0);
    let points = Points((share.points.0 as f64 * part) as u64);
    let percent = crate::render::limits::percent(points);
    (points.0 > 0).then(|| format!("about {percent} of the {} limit", share.limit.title()))
}

fn overruns(hook: &Hook, run: &Run, subject: &Subject) -> Vec<String> {
    let names = subject.names();
    let remark = |used: Use| {
        let name = if names.len() > 1 { format!("{} ", used.invoked.name) } else { String::new() };
        Some(format!("{name}over its {} budget", human::money(used.overrun(hook.config)?)))
    };
    uses_of(run, names).filter_map(remark).collect()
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

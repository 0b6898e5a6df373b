//! A comparison's verdict in one sentence.

use super::signed;
use crate::model::{Cause, Money};
use crate::render::human::{self, grouped};
use crate::render::why::causes::tool_name;
use crate::report::{Comparison, Driver, FEWEST_RUNS, Measure, Side, Source, Verdict};

/// "3.1.0 costs 35% more per run than 3.0.2 (own cost, 22% to 51%; 41 and 38 runs); most of it is ...".
pub fn sentence(comparison: &Comparison) -> String {
    let Comparison { base, head, measure, median, mean, verdict, driver, .. } = comparison;
    let (Some(change), Some((low, high))) = (median.change, median.interval) else {
        return format!("Cannot tell: {}.", lack(comparison));
    };
    let [base_runs, head_runs] = [base, head].map(|side| grouped(side.values(*measure).len() as u64));
    let runs = format!("{head_runs} and {base_runs} runs");
    let (base, head, size) = (&base.name, &head.name, |change: f64| human::percent(change.abs()));
    let of = if *measure == Measure::Own { "own cost, " } else { "" };
    let claim = match (verdict, mean.change) {
        (Verdict::Dearer, rise) if change.is_infinite() || rise == Some(f64::INFINITY) => {
            format!("{head} costs more per run than {base}, which was free ({of}{runs})")
        }
        (Verdict::Dearer, _) if low > 0.0 => format!(
            "{head} costs {} more per run than {base} ({of}{} to {}; {runs})",
            size(change),
            size(low),
            size(high)
        ),
        (Verdict::Dearer, rise) => format!(
            "{head} costs {} more on average than {base}, though its median run is not clearly dearer ({of}{runs})",
            size(rise.unwrap_or_default())
        ),
        (Verdict::Cheaper, _) => format!(
            "{head} costs {} less per run than {base} ({of}{} to {}; {runs})",
            size(change),
            size(high),
            size(low)
        ),
        _ => format!(
            "No clear change in cost per run from {base} to {head} ({of}{} to {}; {base_runs} and {head_runs} runs)",
            signed(low),
            signed(high),
        ),
    };
    driver.as_ref().map_or_else(|| format!("{claim}."), |driver| format!("{claim}; {}.", blame(driver)))
}

fn lack(Comparison { base, head, measure, .. }: &Comparison) -> String {
    let has = |side: &&Side| {
        let known = side.values(*measure).len();
        let which = if known < side.runs() { " with a known own cost" } else { "" };
        format!("{} has {}{which}", side.name, human::counted(known as u64, "run"))
    };
    let known: Vec<String> = [head, base].into_iter().filter(|side| !side.name.is_empty()).map(has).collect();
    match known.as_slice() {
        [] => "there is nothing to compare".to_owned(),
        [only] => format!("{only}, and there is no other to compare it with"),
        _ => format!("{}, and each needs at least {FEWEST_RUNS} runs", known.join(" and ")),
    }
}

pub(super) fn blame(Driver { source, is_most }: &Driver) -> String {
    let thread = |in_subagents: bool| if in_subagents { "subagent" } else { "main-thread" };
    let what = match *source {
        Source::Tool(ref name) => format!("the results of {}", tool_name(name)),
        Source::Tokens { kind, in_subagents } => format!("{} {}", thread(in_subagents), kind.noun()),
        Source::Cause { cause, in_subagents } => match cause {
            Cause::Work | Cause::Output => format!("{} {}", thread(in_subagents), cause.as_str()),
            Cause::Startup => "the session's start-up".to_owned(),
            Cause::History => "history from earlier runs".to_owned(),
            Cause::CacheMiss => "cache misses".to_owned(),
            Cause::LongContext => "the long-context surcharge".to_owned(),
            Cause::Tier => "a dearer tier".to_owned(),
            Cause::Compaction | Cause::Other => cause.as_str().to_owned(),
        },
    };
    format!("{} of it is {what}", if *is_most { "most" } else { "the largest part" })
}

/// The runs that make a mean rise.
pub(super) fn runaways(Comparison { base, head, measure, mean, .. }: &Comparison) -> Option<String> {
    let dearest = Money(*base.values(*measure).iter().max()?);
    (mean.clearly_rose && mean.runaways > 0).then(|| {
        format!(
            "{} of {} cost over twice as much as the dearest of {} ({}); cmdmeter runs --sort cost lists them.",
            human::counted(mean.runaways as u64, "run"),
            head.name,
            base.name,
            human::money(dearest),
        )
    })
}

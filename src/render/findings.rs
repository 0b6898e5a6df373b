//! What there is to say about one run, beyond its tables.

use super::{Marks, human};
use crate::model::{Basis, Kind, Outcome, Run, Trigger};
use crate::report::{Anatomy, Standing};

const SPARKLINE_WIDTH: usize = 24;

pub fn findings(anatomy: &Anatomy, marks: &mut Marks) -> Vec<String> {
    let run = &anatomy.run;
    let without_calls = match run.kind {
        Kind::Unrecorded => "The client's own total for this session shows this much more than its calls.",
        _ => "This run was imported as sums, so its single calls and its context are not known.",
    };
    let outcome = match run.outcome {
        _ if anatomy.has_busy_agents => {
            Some("Subagents had not ended when it was last read, so it may grow.")
        }
        Some(Outcome::Open) => {
            Some("It has no recorded end: it is still at work, or its client was stopped.")
        }
        _ => None,
    };
    [
        anatomy.cache_hit_rate().map(|rate| {
            let input = if run.usage().basis == Basis::Partial { "the recorded input" } else { "all input" };
            format!("Cache hit rate: {} of {input} was read from the cache.", human::percent(rate))
        }),
        context_line(anatomy),
        anatomy.standing.as_ref().map(|standing| standing_line(standing, run)),
        anatomy.overrun.map(|budget| format!("It went over its budget of {}.", human::money(budget))),
        (run.continuations > 0).then(|| {
            format!(
                "A hook or an autopilot made it go on {}.",
                human::counted(run.continuations.into(), "time")
            )
        }),
        (anatomy.follow_ups > 0).then(|| {
            format!(
                "Then came {}, for {} more.",
                human::counted(anatomy.follow_ups, "follow-up"),
                marks.cost(&anatomy.follow_up_usage)
            )
        }),
        run.follows.map(|id| format!("It follows up on the command in run {}.", human::short_id(id))),
        outcome.map(str::to_owned),
        (!anatomy.has_calls).then(|| without_calls.to_owned()),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn context_line(Anatomy { context, compactions, .. }: &Anatomy) -> Option<String> {
    let (first, last, peak) = (*context.first()?, *context.last()?, *context.iter().max()?);
    if context.len() == 1 {
        return Some(format!("Context: {} tokens.", human::count(first)));
    }
    let levels = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let steps = context.chunks(context.len().div_ceil(SPARKLINE_WIDTH)).filter_map(|step| step.iter().max());
    let sparkline: String =
        steps.map(|&size| levels[(size as f64 / peak as f64 * 7.0).round() as usize]).collect();
    let mut line =
        format!("Context: {sparkline} from {} to {} tokens", human::count(first), human::count(last));
    if peak > last {
        line += &format!(", {} at its peak", human::count(peak));
    }
    if *compactions > 0 {
        line += &format!(", with {}", human::counted(*compactions, "compaction"));
    }
    Some(line + ".")
}

fn standing_line(standing: &Standing, run: &Run) -> String {
    let count = standing.peers.values().len();
    let peers = |count: usize| match &standing.owner {
        Some((name, Trigger::Typed)) => format!("{} of /{name}", human::counted(count as u64, "run")),
        Some((name, Trigger::Loaded)) => {
            format!("{} of the skill {name}", human::counted(count as u64, "use"))
        }
        None => human::counted(count as u64, "plain prompt"),
    };
    let place = match standing.rank() {
        _ if count <= 1 => return format!("Rank: there is only {}.", peers(1)),
        1 => "the dearest".to_owned(),
        rank if rank == count => "the cheapest".to_owned(),
        rank => format!("{} dearest", human::ordinal(rank as u64)),
    };
    let [median, p95] =
        [50, 95].map(|percent| human::money(standing.peers.percentile(percent).unwrap_or_default()));
    let part = if run.usage().cost == Some(standing.cost) {
        String::new()
    } else {
        format!("with its {}, ", human::money(standing.cost))
    };
    format!("Rank: {part}{place} of {} (median {median}, p95 {p95}).", peers(count))
}

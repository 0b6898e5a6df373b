//! What there is to say about one run, beyond its tables and its context.

use super::{Marks, human};
use crate::model::{Basis, Cause, Kind, MissReason, Money, Outcome, Run, Tier, Trigger, Usage};
use crate::report::{Anatomy, FEWEST_RUNS, Standing};

pub fn findings(anatomy: &Anatomy, marks: &mut Marks) -> Vec<String> {
    let (run, usage) = (&anatomy.run, anatomy.run.usage());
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
        stop_line(run),
        missing_line(run),
        cache_line(anatomy, &usage),
        tier_line(anatomy, &usage),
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

pub(super) fn stop_line(run: &Run) -> Option<String> {
    run.stopped_by.as_ref().map(|limit| format!("The guard stopped it, at the limit {limit}."))
}

fn missing_line(run: &Run) -> Option<String> {
    let rest = match run.missing_tokens {
        0 => "what they used is not known".to_owned(),
        tokens => {
            format!("their parents recorded {} tokens, which are in no figure here", human::count(tokens))
        }
    };
    let agents = human::counted(run.missing_agents.into(), "subagent");
    (run.missing_agents > 0)
        .then(|| format!("Missing: it launched {agents} whose transcripts were not found; {rest}."))
}

/// Its name in JSON, and its words after a count.
pub(super) fn miss_reason(reason: MissReason) -> (&'static str, &'static str) {
    match reason {
        MissReason::Idle => ("idle", "after a pause"),
        MissReason::Model => ("model", "after a change of model"),
        MissReason::Unknown => ("unknown", "for no known reason"),
    }
}

/// `$0.48, 25% of the cost`.
fn toll(usage: &Usage, cause: Cause) -> Option<String> {
    let cost = Some(usage.causes[cause]).filter(|&cost| cost > Money::ZERO)?;
    Some(format!("{}, {} of the cost", human::money(cost), human::percent(cost.share_of(usage.cost?)?)))
}

fn cache_line(anatomy: &Anatomy, usage: &Usage) -> Option<String> {
    let input = if usage.basis == Basis::Partial { "the recorded input" } else { "all input" };
    let hits = format!("Cache: {} of {input} was read from it", human::percent(anatomy.cache_hit_rate()?));
    let Some(toll) = toll(usage, Cause::CacheMiss) else { return Some(hits + ".") };
    if anatomy.misses.is_empty() {
        return Some(format!("{hits}, but misses added {toll}."));
    }
    let reasons =
        [MissReason::Idle, MissReason::Model, MissReason::Unknown].into_iter().filter_map(|reason| {
            let count = anatomy.misses.iter().filter(|miss| miss.reason == reason).count();
            (count > 0).then(|| format!("{} {}", human::counted(count as u64, "time"), miss_reason(reason).1))
        });
    let tokens = human::count(anatomy.misses.iter().fold(0, |sum, miss| miss.tokens.saturating_add(sum)));
    let reasons = human::list(&reasons.collect::<Vec<_>>());
    Some(format!("{hits}, but misses added {toll}: {tokens} tokens were paid for again, {reasons}."))
}

fn tier_line(anatomy: &Anatomy, usage: &Usage) -> Option<String> {
    let on_tier = |(&tier, &calls): (&Tier, &u64)| match tier {
        Tier::Unknown => format!("{} on a tier that is priced as standard", human::counted(calls, "call")),
        _ => format!("{} on the {} tier", human::counted(calls, "call"), tier_name(tier)),
    };
    let calls = human::list(&anatomy.tiers.iter().map(on_tier).collect::<Vec<_>>());
    match (calls.is_empty(), toll(usage, Cause::Tier)) {
        (true, None) => None,
        (true, Some(toll)) if anatomy.has_calls => Some(format!("Tier: a pinned region added {toll}.")),
        (true, Some(toll)) => Some(format!("Tier: fast mode, priority or a pinned region added {toll}.")),
        (false, None) => Some(format!("Tier: {calls}.")),
        (false, Some(toll)) => Some(format!("Tier: {calls}, which added {toll}.")),
    }
}

/// Its name in JSON and in prose.
pub(super) fn tier_name(tier: Tier) -> String {
    format!("{tier:?}").to_lowercase()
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
    let p95 = if count < FEWEST_RUNS { String::new() } else { format!(", p95 {p95}") };
    let part = if run.cost() == Some(standing.cost) {
        String::new()
    } else {
        format!("with its {}, ", human::money(standing.cost))
    };
    format!("Rank: {part}{place} of {} (median {median}{p95}).", peers(count))
}

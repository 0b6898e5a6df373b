//! Pricing a run's calls and summing them into slices.

use super::draft::Draft;
use crate::model::{Basis, Cause, Causes, Key, Known, Miss, Run, Slice, Tier, Time, Usage};
use crate::pricing::{CanonicalNames, Prices};

#[derive(Debug)]
pub struct PricedCall {
    pub time: Time,
    /// The call as a slice of its own.
    pub slice: Slice,
    pub compaction: bool,
    pub tier: Tier,
    pub miss: Option<Miss>,
    /// Tells one subagent's task from another; `None` on the main thread.
    pub task: Option<Key>,
    /// The task of the subagent that gave this task, if it was not the main thread.
    pub caller: Option<Key>,
}

pub fn priced_calls<'a>(draft: &'a Draft, prices: &'a Prices) -> impl Iterator<Item = PricedCall> + 'a {
    let mut names = CanonicalNames::default();
    draft.entries.iter().filter(|entry| !entry.forgotten).map(move |entry| {
        let call = &entry.call;
        let (task, agent) = entry.thread.agent.clone().filter(|_| !call.compaction).unzip();
        let price =
            call.billed.or_else(|| (call.known > Known::Nothing).then(|| prices.of_call(call)).flatten());
        let cost = price.or(call.estimate);
        let usage = Usage {
            calls: 1,
            subagent_calls: agent.is_some().into(),
            tokens: call.tokens,
            known: Some(Known::of(call.known > Known::OutputOnly, call.known > Known::Nothing)),
            cost,
            causes: Causes::only(Cause::Other, cost.unwrap_or_default()),
            limit: None,
            unpriced_calls: cost.is_none().into(),
            basis: match call.known {
                Known::Everything if cost != price => Basis::Estimated,
                Known::Everything if call.billed.is_none() && prices.is_guess(call) => Basis::Estimated,
                Known::Everything => entry.share.unwrap_or_default(),
                _ => Basis::Partial,
            },
        };
        PricedCall {
            time: call.time,
            slice: Slice {
                model: names.of(&call.model),
                skill: call.skill.clone(),
                agent,
                usage,
                tools: Vec::new(),
            },
            tier: call.tier,
            miss: None,
            compaction: call.compaction,
            task,
            caller: entry.thread.caller.filter(|_| task.is_some()),
        }
    })
}

pub fn fold(draft: &Draft, prices: &Prices) -> Run {
    let (mut slices, mut last_call) = (Vec::<Slice>::new(), None);
    for PricedCall { time, slice, .. } in priced_calls(draft, prices) {
        match slices.binary_search_by(|sum| sum.key().cmp(&slice.key())) {
            Ok(at) => slices[at].usage += &slice.usage,
            Err(at) => slices.insert(at, slice),
        }
        last_call = last_call.max(Some(time));
    }
    let duration_ms = last_call.map(|last| last.0.saturating_sub(draft.run.started.0).max(0));
    Run { duration_ms, slices, ..draft.run.clone() }
}

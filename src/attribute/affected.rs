//! Finding all the runs and totals that a change bears on.

use std::collections::hash_map::Entry as Slot;

use anyhow::Result;

use super::ancestors::Ancestors;
use super::dirty::Since;
use super::gather::Gathered;
use super::graph::Graph;
use super::{Dirty, settle};
use crate::model::{Key, KeyMap, Run, RunId, Time, Total};
use crate::pricing::Prices;

/// The runs that a change touches, with every total that bears on them settled.
#[derive(Default)]
pub struct Affected {
    pub runs: KeyMap<Box<Gathered>>,
    /// Each settled session's row of unrecorded usage; without slices where there is none.
    pub unrecorded: Vec<Run>,
    /// Runs that are now part of another.
    pub merged: Vec<RunId>,
}

impl Affected {
    pub fn load(graph: &mut Graph, prices: &Prices, dirty: &Dirty) -> Result<Self> {
        let mut affected = Self::default();
        for &former in &dirty.former_roots {
            if graph.root(former)? != former {
                affected.merged.push(RunId(former));
            }
        }
        let mut roots = roots_of(graph, dirty.turns.0.iter().map(|(&turn, &since)| (turn, since)))?;
        let mut unsettled: Vec<Key> = dirty.sessions.iter().copied().collect();
        let mut queued = dirty.sessions.clone();
        let mut totals: KeyMap<Vec<Total>> = KeyMap::default();
        let mut settling = Vec::new();
        loop {
            for (root, since) in roots.0.drain() {
                if affected.runs.get(&root).is_some_and(|gathered| gathered.checkpoint.is_none()) {
                    continue;
                }
                let gathered = Gathered::of(graph, root, since)?;
                let calls =
                    gathered.entries.iter().filter_map(|entry| Some((entry.session?, entry.call.time)));
                for (session, time) in calls.chain(gathered.beginnings.iter().copied()) {
                    let totals = match totals.entry(session) {
                        Slot::Occupied(slot) => slot.into_mut(),
                        Slot::Vacant(slot) => slot.insert(graph.ledger.totals(session)?),
                    };
                    if totals.iter().any(|total| total.spans(time)) && queued.insert(session) {
                        unsettled.push(session);
                    }
                }
                affected.runs.insert(root, Box::new(gathered));
            }
            let Some(session) = unsettled.pop() else { break };
            let totals = graph.ledger.totals(session)?;
            if !totals.is_empty() {
                let turns = graph.ledger.turns_in(session)?;
                roots = roots_of(graph, turns.into_iter().map(|turn| (turn, Time::MIN)))?;
                settling.push((session, totals, roots.0.keys().copied().collect::<Vec<_>>()));
            }
        }
        settling.sort_unstable_by_key(|(session, ..)| *session);
        let mut ancestors = Ancestors::new(graph.ledger);
        for (session, totals, roots) in settling {
            let mut runs: Vec<_> = roots.iter().filter_map(|root| affected.runs.remove(root)).collect();
            runs.sort_unstable_by_key(|gathered| (gathered.run.started, gathered.run.id));
            affected.unrecorded.push(settle::settle(&mut ancestors, prices, session, totals, &mut runs)?);
            affected.runs.extend(runs.into_iter().map(|gathered| (gathered.run.id.0, gathered)));
        }
        Ok(affected)
    }
}

fn roots_of(graph: &mut Graph, turns: impl Iterator<Item = (Key, Time)>) -> Result<Since> {
    let mut roots = Since::default();
    for (turn, since) in turns {
        roots.note(graph.root(turn)?, since);
    }
    Ok(roots)
}

//! Finding all the runs and totals that a change bears on.

use std::collections::hash_map::Entry as Slot;

use anyhow::Result;

use super::draft::Draft;
use super::graph::Graph;
use super::{Dirty, settle};
use crate::model::{Key, KeyMap, KeySet, Run, RunId, Total, sort_by_time};
use crate::pricing::Prices;

/// The runs that a change touches, with every total that bears on them settled.
#[derive(Default)]
pub struct Drafts {
    pub runs: KeyMap<Draft>,
    /// Each settled session's row of unrecorded usage; without slices where there is none.
    pub unrecorded: Vec<Run>,
    /// Runs that are now part of another.
    pub merged: Vec<RunId>,
}

impl Drafts {
    pub fn load(graph: &mut Graph, prices: &Prices, dirty: &Dirty) -> Result<Self> {
        let mut drafts = Self::default();
        for &former in &dirty.former_roots {
            if graph.root(former)? != former {
                drafts.merged.push(RunId(former));
            }
        }
        let mut turns: Vec<Key> = dirty.turns.union(&dirty.former_roots).copied().collect();
        drafts.runs.reserve(turns.len());
        let mut unsettled: Vec<Key> = dirty.sessions.iter().copied().collect();
        let mut queued = dirty.sessions.clone();
        let mut totals: KeyMap<Vec<Total>> = KeyMap::default();
        let mut settling = Vec::new();
        loop {
            for root in drafts.add(graph, &std::mem::take(&mut turns))? {
                let Some(draft) = drafts.runs.get(&root) else { continue };
                let calls = draft.entries.iter().filter_map(|entry| Some((entry.session?, entry.call.time)));
                for (session, time) in calls.chain(draft.beginnings.iter().copied()) {
                    let totals = match totals.entry(session) {
                        Slot::Occupied(slot) => slot.into_mut(),
                        Slot::Vacant(slot) => slot.insert(graph.ledger.totals(session)?),
                    };
                    if totals.iter().any(|total| total.spans(time)) && queued.insert(session) {
                        unsettled.push(session);
                    }
                }
            }
            let Some(session) = unsettled.pop() else { break };
            let totals = graph.ledger.totals(session)?;
            if !totals.is_empty() {
                turns = graph.ledger.turns_in(session)?;
                let roots: KeySet = turns.iter().map(|&turn| graph.root(turn)).collect::<Result<_>>()?;
                settling.push((session, totals, roots));
            }
        }
        for (session, totals, roots) in settling {
            let mut drafts_of_session: Vec<Draft> =
                roots.iter().filter_map(|root| drafts.runs.remove(root)).collect();
            sort_by_time(&mut drafts_of_session, |draft| (draft.run.started, draft.run.id.0));
            drafts.unrecorded.push(settle::settle(
                graph.ledger,
                prices,
                session,
                totals,
                &mut drafts_of_session,
            )?);
            drafts.runs.extend(drafts_of_session.into_iter().map(|draft| (draft.run.id.0, draft)));
        }
        Ok(drafts)
    }

    /// Drafts the runs of these turns, and returns the roots that were not drafted yet.
    fn add(&mut self, graph: &mut Graph, turns: &[Key]) -> Result<Vec<Key>> {
        let mut added = Vec::new();
        for &turn in turns {
            let root = graph.root(turn)?;
            if let Slot::Vacant(slot) = self.runs.entry(root) {
                slot.insert(Draft::gather(graph, root)?);
                added.push(root);
            }
        }
        Ok(added)
    }
}

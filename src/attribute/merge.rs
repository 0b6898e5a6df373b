//! Merging new sightings into what is stored, so that each call sits under one turn.

use std::cmp::Reverse;

use anyhow::Result;

use super::Dirty;
use super::graph::Graph;
use crate::ledger::Ledger;
use crate::model::{Call, Claim, Key, KeyMap, KeySet, Total, Turn};

/// Adds to `claims` the calls that other turns may have too. Returns the turns whose causes must be resolved.
pub fn turns(
    graph: &mut Graph,
    sightings: KeyMap<Turn>,
    claims: &mut Vec<[Key; 2]>,
    dirty: &mut Dirty,
) -> Result<KeySet> {
    let mut unlinked = KeySet::default();
    for (key, sighting) in sightings {
        let stored = &graph.get(key)?.turn;
        let mut merged = stored.clone();
        merged.merge(sighting);
        merged.tidy();
        if merged == *stored {
            continue;
        }
        let is_new = |call: &&Call| call.claim != Claim::Sole && position(stored, call.key).is_none();
        claims.extend(merged.calls.iter().filter(is_new).map(|call| [call.key, key]));
        if (merged.origin, merged.began(), &merged.causes) != (stored.origin, stored.began(), &stored.causes)
        {
            unlinked.insert(key);
        }
        if merged.session_key() != stored.session_key() {
            dirty.sessions.extend(stored.session_key().into_iter().filter(|_| !stored.calls.is_empty()));
        }
        graph.edit(key)?.turn = merged;
        dirty.turns.insert(key);
    }
    Ok(unlinked)
}

/// Leaves each call with one turn.
pub fn claims(graph: &mut Graph, mut claims: Vec<[Key; 2]>, dirty: &mut Dirty) -> Result<()> {
    claims.sort_unstable();
    for [call, turn] in graph.ledger.claim(&claims)? {
        if let Some(holder) = graph.ledger.holder(call)?.filter(|&holder| holder != turn) {
            contest(graph, call, [holder, turn])?;
            dirty.turns.extend([holder, turn]);
        }
    }
    Ok(())
}

fn position(turn: &Turn, call: Key) -> Option<usize> {
    turn.calls.binary_search_by_key(&call, |call| call.key).ok()
}

/// Leaves a call that two turns have with the better of them, at the larger of its figures.
fn contest(graph: &mut Graph, call: Key, turns: [Key; 2]) -> Result<()> {
    let mut copies: Vec<(Call, Key)> = Vec::new();
    for key in turns {
        let turn = &mut graph.edit(key)?.turn;
        copies.extend(position(turn, call).map(|at| (turn.calls.remove(at), key)));
    }
    copies.sort_by_key(|(copy, turn)| (Reverse(copy.reader), copy.claim, *turn));
    let mut copies = copies.into_iter();
    let Some((mut best, holder)) = copies.next() else { return Ok(()) };
    if let Some((other, _)) = copies.find(|(other, _)| other.reader == best.reader) {
        best.raise_to(&other);
    }
    let calls = &mut graph.edit(holder)?.turn.calls;
    calls.insert(calls.partition_point(|held| held.key < call), best);
    graph.ledger.hand_over(call, holder)
}

pub fn totals(ledger: &Ledger, sightings: Vec<Total>, dirty: &mut Dirty) -> Result<()> {
    for mut total in sightings {
        if let Some(stored) = ledger.total(total.session_key(), total.key)? {
            total.merge(stored.clone());
            if total == stored {
                continue;
            }
        }
        ledger.save_total(&total)?;
        dirty.sessions.insert(total.session_key());
        if let Some(lineage) = &total.lineage {
            dirty.sessions.extend(ledger.sessions_of_lineage(lineage.key)?);
        }
    }
    Ok(())
}

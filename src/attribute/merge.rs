//! Merging new sightings into what is stored, so that each call sits under one turn.

use std::cmp::Reverse;

use anyhow::Result;

use super::Dirty;
use super::dirty::Since;
use super::graph::Graph;
use crate::ledger::{Ledger, StoredTurn};
use crate::model::{Call, Claim, Key, KeyMap, KeySet, Time, ToolUse, Total, Turn};

/// Returns the turns whose causes must be resolved.
pub fn turns(graph: &mut Graph, sightings: KeyMap<Box<Turn>>, dirty: &mut Dirty) -> Result<KeySet> {
    let (mut unlinked, mut claims) = (KeySet::default(), Vec::new());
    for (key, mut sighting) in sightings {
        if reaches_shelves(&mut sighting, graph.get(key)?) {
            graph.unshelve(key)?;
        }
        let stored = &graph.get(key)?.turn;
        let mut merged = stored.clone();
        merged.merge(*sighting);
        merged.tidy();
        if merged == *stored {
            continue;
        }
        let is_new = |call: &&Call| call.claim != Claim::Sole && stored.call(call.key).is_none();
        claims.extend(merged.calls.iter().filter(is_new).map(|call| (call.key, key)));
        if (merged.origin, merged.began(), &merged.causes) != (stored.origin, stored.began(), &stored.causes)
        {
            unlinked.insert(key);
        }
        if merged.session_key() != stored.session_key() {
            dirty.sessions.extend(stored.session_key().into_iter().filter(|_| !stored.calls.is_empty()));
        }
        if placing(&merged) != placing(stored) {
            dirty.displace(key, stored);
            dirty.displace(key, &merged);
        }
        dirty.turns.note(key, first_difference(&merged, stored).min(first_difference(stored, &merged)));
        graph.edit(key)?.turn = merged;
    }
    claims.sort_unstable();
    for (call, turn) in graph.ledger.claim(&claims)? {
        let holder = graph.ledger.holder(call)?.unwrap_or(turn);
        contest(graph, call, [holder, turn], dirty)?;
    }
    Ok(unlinked)
}

/// All that bears on how a turn's calls, and those below it, are folded.
fn placing(turn: &Turn) -> impl PartialEq {
    let Turn { origin, session, previous, opening_bytes, is_stand_in, agent, forgotten, reader, .. } = turn;
    let command = turn.command.as_ref().map(|command| &command.name);
    (origin, session, turn.began(), previous, opening_bytes, is_stand_in, agent, command, forgotten, reader)
}

/// The earliest call that `turn` has or equips differently from `other`.
fn first_difference(turn: &Turn, other: &Turn) -> Time {
    let calls = turn.calls.iter().filter(|call| other.call(call.key) != Some(call)).map(|call| call.time);
    let asked_at =
        |tool: &ToolUse| tool.call.and_then(|call| turn.call(call)).map_or(tool.time, |call| call.time);
    let tools = turn.tools.iter().filter(|tool| other.tool(tool.key) != Some(tool)).map(asked_at);
    let skills = turn.skills.iter().filter(|used| !other.skills.contains(used)).map(|used| used.time);
    calls.chain(tools).chain(skills).min().unwrap_or(Time::MAX)
}

fn reaches_shelves(sighting: &mut Turn, StoredTurn { turn, shelved, .. }: &StoredTurn) -> bool {
    let Some(until) = *shelved else { return false };
    // They are for the stored turn's calls, and tidying would use them up.
    let retired = std::mem::take(&mut sighting.retired);
    sighting.tidy();
    sighting.retired = retired;
    let is_shelved = |tool: &ToolUse| {
        let lacks_call = tool.call.is_some_and(|call| turn.call(call).or(sighting.call(call)).is_none());
        turn.tool(tool.key).is_none() && (tool.time <= until || tool.name.is_empty() || lacks_call)
    };
    sighting.reader > turn.reader
        || sighting.calls.iter().any(|call| call.time <= until)
        || sighting.tools.iter().any(is_shelved)
}

/// Leaves a call that two turns have with the better of them, at the larger of its figures. They are
/// the same turn where it had shelved the call.
fn contest(graph: &mut Graph, call: Key, turns: [Key; 2], dirty: &mut Dirty) -> Result<()> {
    let mut copies: Vec<(Call, Key)> = Vec::new();
    for key in turns {
        let node = graph.get(key)?;
        if node.shelved.is_some() && (turns[0] == turns[1] || node.turn.call(call).is_none()) {
            graph.unshelve(key)?;
            dirty.turns.note(key, Time::MIN);
        }
        let turn = &mut graph.edit(key)?.turn;
        if let Ok(at) = turn.calls.binary_search_by_key(&call, |call| call.key) {
            // Without a start, a turn is dated by its calls.
            if turn.start.is_none() {
                dirty.displace(key, turn);
            }
            dirty.turns.note(key, turn.calls[at].time);
            copies.push((turn.calls.remove(at), key));
        }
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
    let mut lineages = Since::default();
    for mut total in sightings {
        let stored = ledger.total(total.session_key(), total.key)?;
        stored.iter().for_each(|stored| total.merge(stored.clone()));
        if stored.as_ref() == Some(&total) {
            continue;
        }
        ledger.save_total(&total)?;
        dirty.sessions.insert(total.session_key());
        // Later totals may have inherited this one. Where its span ends is nothing to them.
        let only_ends = stored.is_some_and(|stored| total == Total { through: total.through, ..stored });
        if let Some(lineage) = total.lineage.filter(|_| !only_ends) {
            lineages.note(lineage.key, total.time);
        }
    }
    for (lineage, since) in lineages.0 {
        dirty.sessions.extend(ledger.sessions_of_lineage(lineage, since)?);
    }
    Ok(())
}

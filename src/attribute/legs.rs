//! A main thread goes on from run to run, so a run's causes depend on the runs before it. Each of its
//! turns is stored as a leg, with what the thread held by then.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Dirty;
use super::affected::Affected;
use super::gather::Gathered;
use super::graph::Graph;
use crate::ledger::{Ledger, Leg};
use crate::model::{Key, KeyMap, Marks, RunId, Time};

/// Saves the affected runs' legs, and tells each run what came before. Returns the turns that were
/// folded with something else before them, and so must be folded again.
pub fn connect(graph: &mut Graph, affected: &mut Affected, dirty: Dirty) -> Result<Dirty> {
    let (ledger, mut threads) = (graph.ledger, dirty.threads);
    let mut offered = KeyMap::<Vec<Leg>>::default();
    for gathered in affected.runs.values() {
        let mut own = own_marks(gathered);
        for turn in &gathered.main_turns {
            let mut forked_from = turn.previous;
            if let Some(previous) = turn.previous
                && graph.get(previous)?.turn.session_key() == Some(turn.session)
            {
                forked_from = None;
            }
            let own = own.remove(&turn.key).unwrap_or_default();
            let leg = Leg {
                began: turn.began,
                turn: turn.key,
                run: gathered.run.id,
                forked_from,
                own,
                before: Marks::default(),
            };
            offered.entry(turn.session).or_default().push(leg);
            threads.note(turn.session, turn.began);
        }
    }
    let mut sessions: Vec<(Time, Key)> =
        threads.0.into_iter().map(|(session, since)| (since, session)).collect();
    // A session before its forks, as a rule.
    sessions.sort_unstable();
    let mut stale = Dirty::default();
    for (since, session) in sessions {
        // By time and turn: the leg as it is stored, and as it is now.
        let mut legs = BTreeMap::<_, (Option<Leg>, Option<Leg>)>::new();
        for leg in ledger.legs_since(session, since)? {
            let kept = (!dirty.turns.0.contains_key(&leg.turn)).then(|| leg.clone());
            legs.insert((leg.began, leg.turn), (Some(leg), kept));
        }
        for leg in offered.remove(&session).unwrap_or_default() {
            let slot = legs.entry((leg.began, leg.turn)).or_default();
            slot.1 = Some(leg);
        }
        let mut marks = ledger.last_leg_before(session, since)?.map(after).unwrap_or_default();
        for ((_, turn), (stored, leg)) in legs {
            let Some(mut leg) = leg else {
                stored.iter().try_for_each(|stored| ledger.drop_leg(session, stored))?;
                ledger.forks_of(turn)?.into_iter().for_each(|fork| stale.turns.note(fork, Time::MIN));
                continue;
            };
            leg.before = fork_point(graph, leg.forked_from)?.unwrap_or(marks);
            let news = news_to(leg.run, &leg.before);
            let gathered = affected.runs.get_mut(&leg.run.0);
            let is_folded = gathered
                .as_ref()
                .is_none_or(|it| it.checkpoint.as_ref().is_some_and(|it| it.legs().contains_key(&turn)));
            if is_folded && stored.as_ref().is_none_or(|stored| news_to(stored.run, &stored.before) != news) {
                stale.turns.note(turn, Time::MIN);
            }
            gathered.into_iter().for_each(|gathered| _ = gathered.before.insert(turn, news.clone()));
            if stored.as_ref() != Some(&leg) {
                ledger.save_leg(session, &leg)?;
                ledger.forks_of(turn)?.into_iter().for_each(|fork| stale.turns.note(fork, Time::MIN));
            }
            marks = after(leg);
        }
    }
    Ok(stale)
}

/// As [`connect`] did when the run was last folded, without writing.
pub fn recall(ledger: &Ledger, gathered: &mut Gathered) -> Result<()> {
    let mut sessions = super::dirty::Since::default();
    gathered.main_turns.iter().for_each(|turn| sessions.note(turn.session, turn.began));
    for (session, since) in sessions.0 {
        let own = ledger.legs_since(session, since)?.into_iter().filter(|leg| leg.run == gathered.run.id);
        gathered.before.extend(own.map(|leg| (leg.turn, news_to(leg.run, &leg.before))));
    }
    Ok(())
}

fn own_marks(gathered: &Gathered) -> KeyMap<Marks> {
    let mut legs =
        gathered.checkpoint.as_ref().map(|checkpoint| checkpoint.legs().clone()).unwrap_or_default();
    for entry in &gathered.entries {
        if let Some((leg, marks)) = entry.thread.leg.zip(entry.marks(gathered.run.id)) {
            legs.entry(leg).or_default().add(marks);
        }
    }
    legs
}

fn after(mut leg: Leg) -> Marks {
    leg.before.add(leg.own);
    leg.before
}

/// What the thread held at the end of a turn of another session, if that is on record.
fn fork_point(graph: &mut Graph, turn: Option<Key>) -> Result<Option<Marks>> {
    let ledger = graph.ledger;
    let Some(turn) = turn.map(|turn| graph.get(turn)).transpose()?.map(|node| &node.turn) else {
        return Ok(None);
    };
    let Some((session, began)) = turn.session_key().zip(turn.began()) else { return Ok(None) };
    Ok(ledger.last_leg_before(session, began.plus_ms(1))?.map(after))
}

/// What a run cannot know from its own calls. Where it made the last, that is only a compaction.
fn news_to(run: RunId, before: &Marks) -> Marks {
    match &before.last {
        Some(last) if last.run == run => {
            Marks { compacted: before.compacted.filter(|&time| time > last.time), ..Marks::default() }
        }
        _ => before.clone(),
    }
}

//! The rest of the session that one transcript belongs to: its subagents' files, and its rows in the logs
//! that all sessions share.
//!
//! The client says where these may be. What they are follows from the links between turns, so all of those
//! places are read once beforehand.

use rayon::prelude::*;

use super::{Found, Source, read};
use crate::model::{Facts, Key, KeyMap, KeySet, Origin};

/// The sources near `transcript` that hold more of its session, each limited to that.
pub fn of(transcript: &Source) -> Found {
    let mut near = Found::under(transcript.client, &transcript.client.neighbours(&transcript.path));
    near.sources.retain(|source| source.path != transcript.path);
    if near.sources.is_empty() {
        return near;
    }
    let Some(own) = outline(transcript) else { return Found::default() };
    let outlines: Vec<_> = near.sources.par_iter().map(outline).collect();
    let wanted = turns_of_session(&own, &Vec::from_iter(outlines.iter().flatten()));
    let limit = |(source, outline): (Source, &Option<Facts>)| {
        // What cannot be read is kept, so that the scan reports it.
        let Some(Facts { turns, .. }) = outline else { return Some(source) };
        let kept: KeySet = turns.keys().copied().filter(|key| wanted.contains(key)).collect();
        match kept.len() {
            0 => None,
            count if count == turns.len() => Some(source),
            _ => Some(source.limited_to_turns(kept)),
        }
    };
    near.sources = near.sources.into_iter().zip(&outlines).filter_map(limit).collect();
    near
}

/// A source's turns and aliases without their calls; `None` if it cannot be read.
fn outline(source: &Source) -> Option<Facts> {
    let (mut outline, mut is_sound) = (Facts::default(), true);
    read::read(source, None, None, &mut |mut piece| {
        for turn in piece.facts.turns.values_mut() {
            (turn.calls, turn.tools) = Default::default();
        }
        outline.append(piece.facts);
        is_sound &= piece.problem.is_none();
        true
    });
    is_sound.then_some(outline)
}

/// The transcript's turns, the others of its session, and all that any of them caused.
fn turns_of_session(own: &Facts, others: &[&Facts]) -> KeySet {
    // A fork begins with copies of another session's turns, so the last one tells whose file it is.
    let typed = own.turns.values().filter(|turn| turn.origin == Origin::Typed);
    let session = typed.max_by_key(|turn| turn.start).and_then(|turn| turn.session_key());
    let mut waiting: Vec<Key> = own.turns.keys().copied().collect();
    let (mut names, mut caused) = (KeyMap::<Vec<Key>>::default(), KeyMap::<Vec<Key>>::default());
    for (&key, turn) in others.iter().flat_map(|facts| &facts.turns) {
        turn.causes.iter().for_each(|&(_, name)| caused.entry(name).or_default().push(key));
        waiting.extend((session.is_some() && turn.session_key() == session).then_some(key));
    }
    for alias in others.iter().chain([&own]).flat_map(|facts| &facts.aliases) {
        alias.turn.into_iter().for_each(|turn| names.entry(turn).or_default().push(alias.name));
    }
    let mut wanted = KeySet::default();
    while let Some(key) = waiting.pop() {
        if wanted.insert(key) {
            waiting.extend(
                names.get(&key).into_iter().flatten().filter_map(|name| caused.remove(name)).flatten(),
            );
        }
    }
    wanted
}

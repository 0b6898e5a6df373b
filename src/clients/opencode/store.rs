//! Finding what is new in the database, whose rows change in place.
//!
//! A scan keeps a fingerprint of each session, and reads a changed one whole. A hook reads one session and its
//! subagents, each from its latest reply on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::feed::{self, Stored};
use super::log::Log;
use super::tables::{Tables, Undone};
use super::thread::Thread;
use super::wire::Session;
use crate::clients::Intake;
use crate::model::{Key, KeyMap, Name, Time};

/// Where reading a session goes on.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Place {
    /// The time of the first message to read, and the thread as it was before that message.
    since: Time,
    thread: Thread,
    /// Of the rows from there on, once they have all been read.
    fingerprint: Key,
}

pub fn read(path: &Path, log: &Path, cursor: Option<&[u8]>, intake: &mut dyn Intake) -> Result<Vec<u8>> {
    let Some(tables) = Tables::open(path)? else { return Ok(Vec::new()) };
    let read_log = |since| Log::read(log, since).with_context(|| format!("its log, {}", log.display()));
    match intake.only_session() {
        Some(session) => read_family(&tables, session, read_log, restored(cursor), intake),
        None => read_all(&tables, &read_log(Time::MIN)?, restored(cursor), intake),
    }
}

fn read_all(tables: &Tables, log: &Log, mut known: KeyMap<Key>, intake: &mut dyn Intake) -> Result<Vec<u8>> {
    for session in tables.all_sessions()? {
        let (key, _snapshot) = (Key::of("session").and(&*session.id), tables.snapshot()?);
        let fingerprint = log.mark(&session.id, tables.fingerprint(&session.id, Time::MIN)?);
        if known.get(&key) != Some(&fingerprint) {
            let visit = Visit { tables, log, session: &session };
            if visit.read(&mut Place::default(), &|_| saved(&known), intake)?.is_none() {
                return Ok(saved(&known));
            }
            known.insert(key, fingerprint);
        }
    }
    tables.ensure_nothing_is_elsewhere()?;
    Ok(saved(&known))
}

fn read_family(
    tables: &Tables,
    root: Name,
    read_log: impl Fn(Time) -> Result<Log>,
    mut places: BTreeMap<Name, Place>,
    intake: &mut dyn Intake,
) -> Result<Vec<u8>> {
    let _snapshot = tables.snapshot()?;
    // The root is taken first. A fork can give a task to its original's child, which only the cursor recalls.
    let mut waiting: Vec<Name> = places.keys().cloned().chain([root]).collect();
    let mut visited = BTreeSet::new();
    while let Some(id) = waiting.pop() {
        let session = if visited.insert(id.clone()) { tables.session(&id)? } else { None };
        let Some(session) = session else { continue };
        waiting.extend(tables.children(&id)?.into_iter().map(|child| child.id));
        let mut place = places.get(&id).cloned().unwrap_or_default();
        let since = place.since.max(session.time.created);
        let log = if session.parent.is_none() { read_log(since)? } else { Log::default() };
        let fingerprint = log.mark(&id, tables.fingerprint(&id, place.since)?);
        if place.fingerprint == fingerprint {
            continue;
        }
        let cursor = |place: &Place| {
            let mut places = places.clone();
            places.insert(id.clone(), place.clone());
            saved(&places)
        };
        let visit = Visit { tables, log: &log, session: &session };
        let Some(children) = visit.read(&mut place, &cursor, intake)? else { return Ok(cursor(&place)) };
        waiting.extend(children);
        places.insert(id, Place { fingerprint, ..place });
    }
    Ok(saved(&places))
}

/// One reading of one session.
struct Visit<'a> {
    tables: &'a Tables,
    log: &'a Log,
    session: &'a Session,
}

impl Visit<'_> {
    /// Moves `place` up to the latest reply. Returns the sessions that were given tasks, or `None` if reading
    /// had to stop.
    fn read(
        &self,
        place: &mut Place,
        cursor: &dyn Fn(&Place) -> Vec<u8>,
        intake: &mut dyn Intake,
    ) -> Result<Option<Vec<Name>>> {
        let Self { tables, log, session } = *self;
        // What is undone after the first reading has been read before.
        let (continues, mut undone) = if place.since == Time::default() {
            (tables.fork_point(session)?, tables.undone(&session.id)?)
        } else {
            (None, Undone::default())
        };
        let mut messages = undone.messages;
        messages.append(&mut tables.messages(&session.id, place.since.max(session.time.created))?);
        let (mut thread, mut children) = (place.thread.clone(), Vec::new());
        feed::session(&mut thread, session, continues.as_deref(), intake);
        let (mut messages, mut last_time) = (messages.into_iter().peekable(), Time::MIN);
        while let Some(((time, id), message)) = messages.next() {
            if !intake.checkpoint(&|| cursor(place)) {
                return Ok(None);
            }
            let mut parts = tables.parts(&id)?;
            for (id, part) in undone.parts.remove(&id).unwrap_or_default() {
                parts.entry(id).or_insert(part);
            }
            let next = messages.peek().map_or(Time::MAX, |((time, _), _)| *time);
            let (parts, logged) =
                (Vec::from_iter(parts.into_values()), log.command_before(&session.id, time, next));
            let before = thread.clone();
            feed::message(&mut thread, &Stored { id: &id, message: &message, parts: &parts, logged }, intake);
            children.append(&mut thread.children);
            // A place is a time, so it cannot lie between two messages of one millisecond.
            if thread.replied() > before.replied() && time > last_time {
                *place = Place { since: time, thread: before, fingerprint: Key::default() };
            }
            last_time = time;
        }
        Ok(Some(children))
    }
}

/// A cursor that cannot be restored means a fresh read.
fn restored<T: DeserializeOwned + Default>(cursor: Option<&[u8]>) -> T {
    cursor.and_then(|cursor| postcard::from_bytes(cursor).ok()).unwrap_or_default()
}

fn saved(cursor: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(cursor).unwrap_or_default()
}

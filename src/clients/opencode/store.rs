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
use super::spread::spread;
use super::tables::{Rows, Tables};
use super::thread::Thread;
use super::wire::Session;
use crate::clients::{Aside, Intake};
use crate::model::{Key, KeyMap, Name, Time};

/// Each has a connection of its own. The one writer cannot keep up with more.
const MOST_THREADS: usize = 3;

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
        None => read_all(path, &tables, &read_log(Time::MIN)?, restored(cursor), intake),
    }
}

fn read_all(
    path: &Path,
    tables: &Tables,
    log: &Log,
    before: KeyMap<Key>,
    intake: &mut dyn Intake,
) -> Result<Vec<u8>> {
    let (sessions, mut known) = (tables.all_sessions()?, before.clone());
    let key = |session: &Session| Key::of("session").and(&*session.id);
    // Gives the session's fingerprint, unless reading had to stop.
    let read = |tables: &Tables, session: &Session, cursor: &dyn Fn() -> Vec<u8>, intake: &mut dyn Intake| {
        let _snapshot = tables.snapshot()?;
        let fingerprint = log.mark(&session.id, tables.fingerprint(&session.id, Time::MIN)?);
        let is_read = before.get(&key(session)) == Some(&fingerprint)
            || Visit { tables, log, session }.read(&mut Place::default(), &|_| cursor(), intake)?.is_some();
        anyhow::Ok(is_read.then_some(fingerprint))
    };
    let threads = intake.threads().min(MOST_THREADS).min(sessions.len());
    let others = (0..threads).filter(|_| threads > 1).filter_map(|_| Tables::open(path).transpose());
    let read_aside = |tables: &Tables, session: &Session| {
        let mut aside = Aside::default();
        (read(tables, session, &Vec::new, &mut aside), aside)
    };
    spread(others.collect::<Result<_>>()?, &sessions, read_aside, |results| {
        for session in &sessions {
            let fingerprint = if let Some((fingerprint, aside)) = results.next() {
                intake.take_over(aside);
                fingerprint?
            } else {
                read(tables, session, &|| saved(&known), intake)?
            };
            known.extend(fingerprint.map(|fingerprint| (key(session), fingerprint)));
            if !intake.checkpoint(&|| saved(&known)) {
                return Ok(saved(&known));
            }
        }
        tables.ensure_nothing_is_elsewhere().map(|()| saved(&known))
    })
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
        let (continues, mut rows) = if place.since == Time::default() {
            (tables.fork_point(session)?, tables.undone(&session.id)?)
        } else {
            (None, Rows::default())
        };
        tables.load(session, place.since, &mut rows)?;
        let (mut thread, mut children) = (place.thread.clone(), Vec::new());
        feed::session(&mut thread, session, continues.as_deref(), intake);
        let (mut messages, mut last_time) =
            (std::mem::take(&mut rows.messages).into_iter().peekable(), Time::MIN);
        while let Some(((time, id), message)) = messages.next() {
            if !intake.checkpoint(&|| cursor(place)) {
                return Ok(None);
            }
            let parts = tables.take_parts(&mut rows, &id)?;
            let next = messages.peek().map_or(Time::MAX, |((time, _), _)| *time);
            let logged = log.command_before(&session.id, time, next);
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

//! All our SQL on OpenCode's database. It names the tables of sessions alone: others hold credentials.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::config::DbConfig;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, MAIN_DB, OptionalExtension, Row, Transaction};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::feed::{opens_a_step, sufficient_head};
use super::wire::{Created, Session};
use crate::clients::database;
use crate::model::{Key, KeyMap, Name, Time};

const UNKNOWN_LAYOUT: &str = "its tables are not laid out as in OpenCode 1.2 to 1.19, \
    so it waits for a cmdmeter that knows them";

/// Each page is read once, and sooner into memory that the processor still holds.
const CACHE_KILOBYTES: i32 = 200;

const COLUMNS: &str =
    "SELECT session.id, parent_id, directory, version, session.time_created, session.time_updated,
    message.id, message.session_id, message.time_created, message.time_updated, message.data,
    part.id, part.message_id, part.session_id, part.time_updated, part.data FROM session, message, part";

const SESSIONS: &str = "SELECT id, parent_id, directory, version, time_created FROM session";

/// A part changes only while its message is being written, so the last message's stand for all.
const FINGERPRINT: &str = "SELECT concat_ws(' ',
    (SELECT time_updated FROM session WHERE id = ?1),
    (SELECT concat_ws(' ', count(*), total(time_updated - time_created), total(octet_length(data)))
     FROM message WHERE session_id = ?1 AND time_created >= ?2),
    (SELECT count(*) FROM part WHERE session_id = ?1),
    (SELECT concat_ws(' ', max(time_updated), total(octet_length(data))) FROM part WHERE message_id =
        (SELECT id FROM message WHERE session_id = ?1 ORDER BY time_created DESC, id DESC LIMIT 1)))";

/// A long part comes as null, since SQLite would read all of it to return it.
const PARTS: &str =
    "SELECT message_id, id, rowid, iif(octet_length(data) > ?1, NULL, ifnull(data, '')) FROM part";
/// A part up to this size lies in one page.
const LONG_PART_BYTES: u32 = 4000;
const HEAD_BYTES: usize = 256;

/// A fork names no origin, but its copies keep their times.
const LAST_COPIED: &str = "SELECT max(time_created) FROM message WHERE session_id = ? AND time_created < ?";
const ORIGINAL: &str = "SELECT coalesce(iif(json_valid(data), data ->> 'parentID', NULL), message.id)
    FROM session CROSS JOIN message ON message.session_id = session.id
    WHERE session.time_created <= ?1 AND message.time_created = ?1 ORDER BY session.rowid DESC LIMIT 1";

/// JSON by its row's time and id.
pub type Messages = BTreeMap<(Time, String), Vec<u8>>;

/// Some of a session's rows.
#[derive(Default)]
pub struct Rows {
    pub messages: Messages,
    /// By their message, then by their id.
    parts: KeyMap<BTreeMap<String, Part>>,
}

struct Part {
    json: Vec<u8>,
    /// The row that has all of it, if this is only its start.
    cut_from: Option<i64>,
}

pub struct Tables {
    db: Connection,
    names: FxHashSet<String>,
}

impl Tables {
    /// `None` if the database has no tables yet.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let db = database::open(path)?;
        // Otherwise a statement is planned anew for each value bound to it.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        db.pragma_update(None, "cache_size", -CACHE_KILOBYTES)?;
        let names: FxHashSet<String> = (db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?)
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        if names.is_empty() {
            return Ok(None);
        }
        db.prepare(COLUMNS).map(drop).map_err(without_sql).context(UNKNOWN_LAYOUT)?;
        Ok(Some(Self { db, names }))
    }

    /// Fails if there are replies where 1.19 has only prepared a table for them.
    pub fn ensure_nothing_is_elsewhere(&self) -> Result<()> {
        let sql = "SELECT 1 FROM session_message AS new WHERE type = 'assistant' AND NOT EXISTS
            (SELECT 1 FROM message WHERE session_id = new.session_id AND time_created >= new.time_created)";
        let is_used = self.names.contains("session_message")
            && self.db.prepare(sql).map_err(without_sql).context(UNKNOWN_LAYOUT)?.exists([])?;
        ensure!(!is_used, "the replies in its table session_message wait for a cmdmeter that can read them");
        Ok(())
    }

    /// While it lasts, all queries see one state. The client writes on meanwhile.
    pub fn snapshot(&self) -> Result<Transaction<'_>> {
        Ok(self.db.unchecked_transaction()?)
    }

    /// Parents before their children.
    pub fn all_sessions(&self) -> Result<Vec<Session>> {
        self.sessions("ORDER BY time_created, id", [])
    }

    pub fn session(&self, id: &str) -> Result<Option<Session>> {
        Ok(self.sessions("WHERE id = ?", [id])?.pop())
    }

    pub fn children(&self, id: &str) -> Result<Vec<Session>> {
        self.sessions("WHERE parent_id = ?", [id])
    }

    fn sessions(&self, which: &str, values: impl rusqlite::Params) -> Result<Vec<Session>> {
        let session = |row: &Row| {
            let name = |column| row.get_ref(column).map(|value| value.as_str().ok().map(Name::new));
            Ok(Session {
                id: name(0)?.unwrap_or_default(),
                parent: name(1)?.filter(|parent| !parent.is_empty()),
                directory: name(2)?,
                version: name(3)?,
                time: Created { created: time(row, 4)? },
            })
        };
        let mut query = self.db.prepare_cached(&format!("{SESSIONS} {which}"))?;
        Ok(query.query_map(values, session)?.collect::<Result<_, _>>()?)
    }

    /// Changes whenever the session's messages from `since` on do. It reads none of their JSON.
    pub fn fingerprint(&self, session: &str, since: Time) -> Result<Key> {
        let hash = |row: &Row| Ok(Key::of("rows").and(bytes(row, 0)?));
        Ok(self.db.prepare_cached(FINGERPRINT)?.query_row((session, since.0), hash)?)
    }

    /// For a fork, the original of the last user message that it copied, if that is still there.
    pub fn fork_point(&self, session: &Session) -> Result<Option<String>> {
        let own = (session.id.as_str(), session.time.created.0);
        let copied: Value = self.db.prepare_cached(LAST_COPIED)?.query_row(own, |row| row.get(0))?;
        if copied == Value::Null {
            return Ok(None);
        }
        Ok(self
            .db
            .prepare_cached(ORIGINAL)?
            .query_row([copied], |row| Ok(row.get(0).ok()))
            .optional()?
            .flatten())
    }

    /// Adds the messages from `since` on, and their parts.
    pub fn load(&self, session: &Session, since: Time, rows: &mut Rows) -> Result<()> {
        const MESSAGES: &str = "FROM message WHERE session_id = :session AND time_created >= :since";
        let (id, is_whole) = (session.id.as_str(), since <= session.time.created);
        let since = since.max(session.time.created).0;
        let mut query = self.db.prepare_cached(&format!("SELECT time_created, id, data {MESSAGES}"))?;
        let message = |row: &Row| Ok(((time(row, 0)?, row.get(1)?), bytes(row, 2)?.to_vec()));
        rows.messages.append(&mut query.query_map((id, since), message)?.collect::<Result<_, _>>()?);

        // Looking parts up by their session is quicker than by each message, but finds the older ones too.
        let mut query;
        let mut parts = if is_whole {
            query = self.db.prepare_cached(&format!("{PARTS} WHERE session_id = ?"))?;
            query.query((LONG_PART_BYTES, id))?
        } else {
            query = self.db.prepare_cached(&format!("{PARTS} WHERE message_id IN (SELECT id {MESSAGES})"))?;
            query.query((LONG_PART_BYTES, id, since))?
        };
        while let Some(row) = parts.next()? {
            let part = match row.get_ref(3)? {
                ValueRef::Null => self.part(row.get(2)?, HEAD_BYTES)?,
                _ if opens_a_step(bytes(row, 3)?) => continue,
                _ => Part { json: bytes(row, 3)?.to_vec(), cut_from: None },
            };
            rows.parts.entry(message_key(bytes(row, 0)?)).or_default().insert(row.get(1)?, part);
        }
        Ok(())
    }

    /// A message's parts in the order of their ids. A long one stays cut short if its start is sufficient.
    pub fn take_parts(&self, rows: &mut Rows, message: &str) -> Result<Vec<Vec<u8>>> {
        let (mut parts, mut cut) = (Vec::new(), Vec::new());
        for part in rows.parts.remove(&message_key(message)).unwrap_or_default().into_values() {
            cut.extend(part.cut_from.map(|row| (parts.len(), row)));
            parts.push(part.json);
        }
        // The rest of one part can show that more is needed of another.
        while let Some(next) = cut.iter().position(|&(at, _)| sufficient_head(&parts, at).is_none()) {
            let (at, row) = cut.swap_remove(next);
            parts[at] = self.part(row, usize::MAX)?.json;
        }
        Ok(parts)
    }

    fn part(&self, row: i64, most_bytes: usize) -> Result<Part> {
        let whole = self.db.blob_open(MAIN_DB, "part", "data", row, true)?;
        let mut json = vec![0; whole.len().min(most_bytes)];
        whole.read_at_exact(&mut json, 0)?;
        Ok(Part { cut_from: (json.len() < whole.len()).then_some(row), json })
    }

    /// The last state of the rows that an undo has deleted. They survive in the table of events, which 1.2 lacks.
    pub fn undone(&self, session: &str) -> Result<Rows> {
        let (mut undone, mut removed) = (Rows::default(), FxHashSet::default());
        if !self.names.contains("event") {
            return Ok(undone);
        }
        for kind in ["message.removed", "message.part.removed"] {
            self.each_event(session, kind, |event| removed.extend(event.part_id.or(event.message_id)))?;
        }
        if removed.is_empty() {
            return Ok(undone);
        }
        self.each_event(session, "message.updated", |event| {
            if let Some((Ids { id, time: Some(time), .. }, json)) = event.info.and_then(with_ids)
                && removed.contains(&id)
            {
                undone.messages.insert((time.created.unwrap_or_default(), id), json.into());
            }
        })?;
        self.each_event(session, "message.part.updated", |event| {
            if let Some((Ids { id, message: Some(message), .. }, json)) = event.part.and_then(with_ids)
                && (removed.contains(&message) || removed.contains(&id))
            {
                let part = Part { json: json.into(), cut_from: None };
                undone.parts.entry(message_key(message)).or_default().insert(id, part);
            }
        })?;
        Ok(undone)
    }

    /// Oldest first. A type is the kind, a dot and a version, and `/` is the character after the dot.
    fn each_event(&self, session: &str, kind: &str, mut each: impl FnMut(Event)) -> Result<()> {
        let sql = "SELECT data FROM event WHERE aggregate_id = ?1 AND type > ?2 || '.' AND type < ?2 || '/'
                   ORDER BY type, seq";
        let mut query = self.db.prepare_cached(sql).map_err(without_sql).context(UNKNOWN_LAYOUT)?;
        let mut rows = query.query([session, kind])?;
        while let Some(row) = rows.next()? {
            serde_json::from_slice(bytes(row, 0)?).into_iter().for_each(&mut each);
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Event<'a> {
    #[serde(rename = "messageID")]
    message_id: Option<String>,
    #[serde(rename = "partID")]
    part_id: Option<String>,
    info: Option<&'a RawValue>,
    part: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Ids {
    id: String,
    #[serde(rename = "messageID")]
    message: Option<String>,
    time: Option<Times>,
}

#[derive(Deserialize)]
struct Times {
    created: Option<Time>,
}

fn message_key(id: impl AsRef<[u8]>) -> Key {
    Key::of("message").and(id)
}

fn with_ids(row: &RawValue) -> Option<(Ids, &str)> {
    Some((serde_json::from_str(row.get()).ok()?, row.get()))
}

/// A value of another type is empty, and so a bad record.
fn bytes<'a>(row: &'a Row, column: usize) -> rusqlite::Result<&'a [u8]> {
    Ok(row.get_ref(column)?.as_bytes().unwrap_or_default())
}

fn time(row: &Row, column: usize) -> rusqlite::Result<Time> {
    row.get(column).map(|ms: f64| Time(ms as i64))
}

/// SQLite's own words, which name the missing table or column.
fn without_sql(error: rusqlite::Error) -> anyhow::Error {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } | rusqlite::Error::SqliteFailure(_, Some(msg)) => {
            anyhow::anyhow!(msg)
        }
        other => other.into(),
    }
}

//! `session-store.db`, which has a row for every call from 1.0.69 on, rewound ones included.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde::{Deserialize, Serialize};

use super::names;
use super::usage::Usage;
use crate::clients::Reader;
use crate::jsonl::{self, BadLine, Count, Stamp, Text, record};
use crate::model::{Call, Facts, Key, Name, Origin, Outcome, Session, Turn};

const LOCK_WAIT: Duration = Duration::from_millis(100);
/// A row is written a little after its call, by when the next turn may have begun.
const ROW_LAG_MS: u64 = 15;

/// Each row as a [`Row`]. `{name}` is a column that a version may lack.
const SELECT: &str = "SELECT id, json_object(
    'session', {session_id}, 'agent', {agent_id}, 'initiator', {initiator}, 'finish', {finish_reason},
    'duration', {duration_ms}, 'created', strftime('%Y-%m-%dT%H:%M:%fZ', {created_at}),
    'folder', iif({initiator} = 'user', {cwd}, NULL),
    'usage', json_object(
        'model', {model}, 'parentToolCallId', {parent_tool_call_id},
        'inputTokens', {input_tokens}, 'outputTokens', {output_tokens}, 'reasoningTokens', {reasoning_tokens},
        'cacheReadTokens', {cache_read_tokens}, 'cacheWriteTokens', {cache_write_tokens},
        'copilotUsage', json_object(
            'totalNanoAiu', {total_nano_aiu},
            'tokenDetails', json(iif(json_valid({token_details_json}), {token_details_json}, NULL)))))
    FROM assistant_usage_events AS event WHERE id >= ? ORDER BY id";

pub fn rows(path: &Path, from: u64, each: &mut dyn FnMut(u64, &[u8]) -> bool) -> anyhow::Result<()> {
    let store = open(path)?;
    let Some(select) = select(&store)? else { return Ok(()) };
    let mut statement = store.prepare(&select)?;
    let mut rows = statement.query([from.cast_signed()])?;
    while let Some(row) = rows.next()? {
        if !each(row.get::<_, i64>(0)?.cast_unsigned(), row.get_ref(1)?.as_bytes()?) {
            break;
        }
    }
    Ok(())
}

/// Even a read-only connection creates the `-wal` and `-shm` files that are missing, and leaves them
/// behind. So a store with no log is read as immutable, as is one whose folder forbids a `-shm`.
fn open(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    if Path::new(&log).exists() {
        let store = Connection::open_with_flags(uri(path), flags)?;
        store.busy_timeout(LOCK_WAIT)?;
        let failure =
            store.execute_batch("PRAGMA schema_version").err().and_then(|error| error.sqlite_error_code());
        if !matches!(failure, Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)) {
            return Ok(store);
        }
    }
    Connection::open_with_flags(uri(path) + "?immutable=1", flags)
}

/// [`SELECT`] for this store's columns; `None` if it keeps no usage (1.0.63).
fn select(store: &Connection) -> rusqlite::Result<Option<String>> {
    let mut statement = store.prepare("SELECT name FROM pragma_table_info(?)")?;
    let mut columns = |table: &str| -> rusqlite::Result<Vec<String>> {
        statement.query_map([table], |row| row.get(0))?.collect()
    };
    let (of_events, of_sessions) = (columns("assistant_usage_events")?, columns("sessions")?);
    let mut select = String::new();
    for (at, part) in SELECT.split(['{', '}']).enumerate() {
        let is_in = |columns: &[String]| columns.iter().any(|column| column == part);
        select += match part {
            _ if at % 2 == 0 || is_in(&of_events) => part,
            "cwd" if is_in(&of_sessions) => "(SELECT cwd FROM sessions WHERE id = event.session_id)",
            _ => "NULL",
        };
    }
    Ok((!of_events.is_empty()).then_some(select))
}

fn uri(path: &Path) -> String {
    path.as_os_str().as_encoded_bytes().iter().fold("file:".to_owned(), |mut uri, byte| {
        let _ = write!(uri, "%{byte:02x}");
        uri
    })
}

record! {
    struct Row<'a> {
        "session" required => session: Text<'a>,
        "agent" => agent: Option<Text<'a>>,
        "initiator" => initiator: Option<Text<'a>>,
        "finish" => finish: Option<Text<'a>>,
        "duration" => duration: Count,
        "created" required => created: Stamp,
        "folder" => folder: Option<Text<'a>>,
        "usage" required => usage: Usage<'a>,
    }
}

/// Reads the store's rows, each as a turn that finds its run by its call's event, or else by its time.
#[derive(Serialize, Deserialize)]
pub struct Rows;

impl Reader for Rows {
    const OPENING: &'static [u8] = br#"{"session":"#;

    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let row: Row = jsonl::parse(line)?;
        let (session, time) = (row.session.name(), row.created.0);
        let start = time.plus_ms(-row.duration.0.min(ROW_LAG_MS).cast_signed());
        let call = row.usage.call(&Name::default());
        let agents = [row.agent.as_deref(), row.usage.parent_tool_call_id.as_deref()];

        // A row's id is not part of its key: a rebuilt store numbers its rows afresh.
        let mut key = Key::of("copilot row").and(&*session).and(agents[0].unwrap_or_default());
        key = key.and_number(time.0).and(&*call.model);
        for count in [call.tokens.prompt(), call.tokens.cache_read, call.tokens.output, row.duration.0] {
            key = key.and_number(count.cast_signed());
        }

        let compaction = row.initiator.as_deref() == Some("compaction");
        let is_subagent = agents.iter().any(Option::is_some);
        let call = Call { key, time, compaction, ..call };
        let mut causes = Vec::from_iter((!is_subagent).then(|| names::call(&session, &call, time)));
        causes.extend(compaction.then(|| names::compaction(&session)));
        causes.extend(agents.into_iter().flatten().map(|id| names::agent(&session, id)));
        causes.push(names::main_thread(&session));
        // Where the transcript has no message for it, the first row of a prompt opens a run.
        if row.initiator.as_deref() == Some("user") && !is_subagent {
            facts.alias(names::prompt_row(&session), start, key);
        } else {
            causes.push(names::prompt_row(&session));
        }

        let is_closing = !is_subagent && row.finish.as_deref() == Some("stop");
        let turn = Turn {
            origin: Origin::LogRow,
            session: Some(Session::Origin(session)),
            start: Some(start),
            causes: (0..).zip(causes).collect(),
            // For want of its task, which a rewind takes out of the transcript.
            agent: is_subagent.then(|| Name::new_static("subagent")),
            outcome: is_closing.then_some((start, Outcome::Completed)),
            folder: row.folder.as_deref().map(Name::new),
            calls: vec![call],
            ..Turn::default()
        };
        facts.turn(key, turn);
        Ok(())
    }
}

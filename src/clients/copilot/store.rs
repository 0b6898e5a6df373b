//! `session-store.db`, which has a row for every call from 1.0.69 on, rewound ones included.

use std::path::Path;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::names;
use super::usage::Usage;
use crate::clients::{Intake, Reader, database};
use crate::jsonl::{self, BadLine, Count, Stamp, Text, record};
use crate::model::{Call, Facts, Key, Name, Origin, Outcome, Session, Turn};

/// A row is written a little after its call, by when the next turn may have begun.
pub const ROW_LAG_MS: u64 = 15;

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

/// Rows are only ever added, so the cursor is the last one's id, and its hash to notice a rebuilt store.
pub fn read(path: &Path, cursor: Option<&[u8]>, intake: &mut dyn Intake) -> anyhow::Result<Vec<u8>> {
    let store = database::open(path)?;
    let Some(select) = select(&store)? else { return Ok(Vec::new()) };
    let mut statement = store.prepare(&select)?;
    let mark = |row: &rusqlite::Row| {
        rusqlite::Result::Ok((row.get::<_, i64>(0)?, Key::of("row").and(row.get_ref(1)?.as_bytes()?)))
    };
    let mut last: Option<(i64, Key)> = cursor.and_then(|cursor| postcard::from_bytes(cursor).ok()?);
    last.take_if(|last| statement.query_row([last.0], mark).ok() != Some(*last));
    let saved = |last| postcard::to_stdvec(&last).unwrap_or_default();
    let mut rows = statement.query([last.map_or(0, |(id, _)| id.saturating_add(1))])?;
    while let Some(row) = rows.next()? {
        let json = row.get_ref(1)?.as_bytes()?;
        let outcome = Rows.read(json, intake.facts());
        intake.count(json, outcome);
        last = Some(mark(row)?);
        if !intake.checkpoint(&|| saved(last)) {
            break;
        }
    }
    Ok(saved(last))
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
            causes.push(names::rewound(&session, time.plus_ms(-row.duration.0.cast_signed())));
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

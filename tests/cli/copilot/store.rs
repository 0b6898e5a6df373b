//! `session-store.db`, beside the transcripts and without them.

use std::fs;
use std::path::PathBuf;

use rusqlite::{Connection, params};
use serde_json::json;

use super::{MODEL, Session, rows, stamp};
use crate::support::{Machine, files_in};

const STORE: &str = ".copilot/session-store.db";

/// A store with few of the real one's columns, still open.
fn store(machine: &Machine) -> Connection {
    let store = Connection::open(machine.write(STORE, "")).unwrap();
    let schema = "PRAGMA journal_mode = WAL;
        CREATE TABLE assistant_usage_events (id INTEGER PRIMARY KEY, session_id, agent_id, model,
            input_tokens, output_tokens, initiator, finish_reason, created_at)";
    store.execute_batch(schema).unwrap();
    store
}

/// Adds a call made just after the session's last event. One with output closes its turn.
fn add(store: &Connection, session: &Session, initiator: &str, input: u64, output: u64) {
    let agent = (initiator == "sub-agent").then_some("a");
    let finish = if output == 0 { "tool_calls" } else { "stop" };
    let insert = "INSERT INTO assistant_usage_events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)";
    let (input, output, time) = (input.cast_signed(), output.cast_signed(), stamp(session.clock, 5));
    store.execute(insert, params![session.id, agent, MODEL, input, output, initiator, finish, time]).unwrap();
}

#[test]
fn unrecorded_usage_shrinks_when_the_store_turns_up() {
    let (machine, elsewhere) = (Machine::new(), Machine::new());
    let mut session = Session::new("s");
    add(&store(&elsewhere), session.command("build"), "user", 100, 10);
    session.done().shutdown(1, 100, 10).write(&machine);
    assert_eq!(rows(&machine, "kind input"), json!([["command", 0], ["unrecorded", 100]]));
    machine.write(STORE, fs::read(elsewhere.home().join(STORE)).unwrap());
    assert_eq!(rows(&machine, "kind input"), json!([["command", 100]]));
}

#[test]
fn a_row_completes_a_reply_that_has_only_its_output() {
    let (machine, mut session) = (Machine::new(), Session::new("s"));
    let store = store(&machine);
    add(&store, session.prompt("a"), "user", 100, 10);
    add(&store, session.reply(10).prompt("b"), "user", 300, 10);
    session.reply(10).shutdown(2, 400, 20).write(&machine);
    assert_eq!(rows(&machine, "calls input basis"), json!([[1, 100, "exact"], [1, 300, "exact"]]));
}

#[test]
fn each_rewound_prompt_keeps_a_run() {
    for was_read_before in [false, true] {
        let (machine, mut session) = (Machine::new(), Session::new("s"));
        let store = store(&machine);
        add(&store, session.prompt("kept").record(1, 1), "user", 1, 1);
        let kept = session.done().lines.len() + 1;
        add(&store, session.command("build").record(10, 1), "user", 10, 1);
        session.event("subagent.started", json!({})).by("a");
        add(&store, session.record(20, 1).by("a"), "sub-agent", 20, 1);
        add(&store, session.done().prompt("undone too").record(100, 1), "user", 100, 1);
        if was_read_before {
            session.done().write(&machine);
            machine.ok(&["scan"]);
        }
        session.lines.truncate(kept);
        session.event("session.info", json!({"infoType": "rewind"}));
        add(&store, session.prompt("/kit:build is gone").record(1000, 1), "user", 1000, 1);
        session.write(&machine);
        let expected = json!([[null, 0, 1], ["kit:build", 1, 30], [null, 0, 100], [null, 0, 1000]]);
        assert_eq!(rows(&machine, "command subagent_calls input"), expected);
    }
}

#[test]
fn a_store_alone_gives_runs_and_a_rebuilt_one_adds_nothing() {
    let machine = Machine::new();
    let store = store(&machine);
    let mut session = Session::new("s");
    for (initiator, input, output) in [("user", 1, 0), ("agent", 10, 1), ("user", 100, 0)] {
        add(&store, session.done(), initiator, input, output);
    }
    let before = rows(&machine, "id calls input");
    assert_eq!(rows(&machine, "input outcome"), json!([[11, "completed"], [100, "open"]]));
    store.execute("UPDATE assistant_usage_events SET id = id + 50", []).unwrap();
    assert_eq!(rows(&machine, "id calls input"), before);
}

#[test]
fn a_closed_store_gains_no_file_and_a_log_is_read_in_place() {
    let (closed, copied) = (Machine::new(), Machine::new());
    let open = store(&closed);
    add(&open, &Session::new("s"), "user", 100, 10);
    let files = [STORE.to_owned(), format!("{STORE}-shm"), format!("{STORE}-wal")];
    for file in [&files[0], &files[2]] {
        copied.write(file, fs::read(closed.home().join(file)).unwrap());
    }
    drop(open);
    for (machine, files) in [(closed, &files[..1]), (copied, &files[..])] {
        assert_eq!(rows(&machine, "input"), json!([[100]]));
        assert_eq!(files_in(&machine.home()), files.iter().map(PathBuf::from).collect::<Vec<_>>());
    }
}

#[test]
fn a_row_finds_its_call_where_its_time_points_to_another_run() {
    for has_records in [true, false] {
        let (machine, mut session) = (Machine::new(), Session::new("s"));
        let store = store(&machine);
        session.prompt("a");
        if has_records {
            session.record(100, 10)
        } else {
            session.reply(10)
        };
        add(&store, &session, "user", 100, 10);
        // A call with the same counts, which the rewind undoes.
        session.clock += 1;
        add(&store, &session, "user", 100, 10);
        session.event("session.info", json!({"infoType": "rewind"})).write(&machine);
        assert_eq!(rows(&machine, "calls input"), json!([[1, 100], [1, 100]]));
    }
}

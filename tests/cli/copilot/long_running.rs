//! Goal loops and Ultracode.

use std::fs;

use serde_json::json;

use super::{Session, rows};
use crate::support::{Machine, files_in, fixture, jsonl};

const ULTRACODE: &str = ".copilot/plugin-data/_direct/costas-agent-plugin/ultracode";

#[test]
fn a_goal_loop_is_one_run_of_its_command_typed_or_headless() {
    let machine = Machine::with_home("hosts/goal-loop");
    let goal = "costas-agent-plugin:goal";
    let expected = json!([
        [goal, 1 + 4, 1000 + 4 * 100, 4 * 2000, 50 + 10 + 20 + 30 + 40, "completed"],
        [null, 1, 7, 3000, 5, "completed"],
        [goal, 1 + 2, 900 + 2 * 100, 2 * 2000, 60 + 10 + 20, "completed"],
    ]);
    assert_eq!(rows(&machine, "command calls input cache_read output outcome"), expected);
    let ledger = rusqlite::Connection::open(machine.state().join("ledger.db")).unwrap();
    let forced = ledger.query_row("SELECT sum(continuations) FROM run_rows", [], |row| row.get::<_, u32>(0));
    assert_eq!(forced.unwrap(), 4 + 2);
}

#[test]
fn a_hundred_forced_turns_stay_in_the_run_and_the_same_words_typed_later_do_not() {
    let mut session = Session::new("s");
    session.command("goal").record(1, 1).done();
    for _ in 0..100 {
        let block = json!({"hookType": "agentStop", "output": {"decision": "block", "reason": "Go on."}});
        session
            .event("hook.end", block)
            .event("user.message", json!({"content": "Go on."}))
            .record(1, 1)
            .done();
    }
    session.prompt("Go on.").record(1, 1);
    assert_eq!(session.rows("command calls"), json!([["kit:goal", 101], [null, 1]]));
}

#[test]
fn the_clients_own_goal_command_holds_its_autopilot_turns() {
    let mut session = Session::new("s");
    session.prompt("a").record(1, 1).done();
    for source in ["autopilot-objective", "autopilot", "autopilot"] {
        session.event("user.message", json!({"source": source, "delivery": "idle"})).record(1, 1).done();
    }
    assert_eq!(session.rows("command calls"), json!([[null, 1], ["goal", 3]]));
}

#[test]
fn ultracode_children_join_the_run_that_started_them_whichever_file_comes_first() {
    let home = fixture("hosts/ultracode");
    let files = files_in(&home);
    let command = "costas-agent-plugin:ultracode";
    let expected = json!([
        [command, 2 + 3, 3, 1100 + 340 + 500, 1000 + 300 + 200, 70 + 65 + 45, "exact"],
        // `state.json` no longer names this child.
        [null, 1, 1, 600, 0, 9, "exact"],
        [null, 1, 0, 7, 1100, 5, "exact"],
    ]);
    for order in [files.clone(), files.into_iter().rev().collect()] {
        let machine = Machine::new();
        for file in order {
            machine.write(&file, fs::read(home.join(&file)).unwrap());
            machine.ok(&["scan"]);
        }
        assert_eq!(rows(&machine, "command calls subagent_calls input cache_read output basis"), expected);
    }
}

#[test]
fn a_resumed_workflows_new_child_joins_the_run_that_resumed_it_and_the_old_one_stays() {
    let machine = Machine::new();
    let mut parent = Session::new("parent");
    for (command, child, input) in [("start", "first", 10), ("resume", "second", 100)] {
        let answer = json!({"result": {"content": r#"{"runId": "w"}"#}});
        parent
            .command(command)
            .tool(&format!("ultracode_{command}"), json!({}), answer)
            .done()
            .write(&machine);
        let mut worker = Session { clock: parent.clock, ..Session::new(child) };
        worker.prompt("work").record(input, 1).done();
        machine.write(format!("{ULTRACODE}/sdk/session-state/{child}/events.jsonl"), jsonl(&worker.lines));
        let state = json!({"runId": "w", "agentCalls": {"0": {"sessionId": child}}});
        machine.write(format!("{ULTRACODE}/runs/w/state.json"), state.to_string());
        machine.ok(&["scan"]);
    }
    assert_eq!(rows(&machine, "command input"), json!([["kit:start", 10], ["kit:resume", 100]]));
}

#[test]
fn the_report_charges_loops_and_children_to_their_commands() {
    for (home, command, runs, input, whole) in [
        ("hosts/goal-loop", "costas-agent-plugin:goal", 2, 1400 + 1100, 1400 + 1100 + 7),
        ("hosts/ultracode", "costas-agent-plugin:ultracode", 1, 1100 + 340 + 500, 1940 + 600 + 7),
    ] {
        let report = Machine::with_home(home).json(&["report"]);
        let row = &report["rows"][0];
        assert_eq!(json!([row["command"], row["runs"], row["input"]]), json!([command, runs, input]));
        assert_eq!(report["total"]["input"], whole);
    }
}

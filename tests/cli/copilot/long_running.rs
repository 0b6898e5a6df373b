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
    let typed = machine.runs(&[])[0]["id"].as_str().unwrap().to_owned();
    assert!(machine.ok(&["show", &typed]).contains("go on 4 times"));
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
fn report_and_audit_charge_loops_and_children_to_their_commands() {
    for (home, skill, runs, [input, cache_read, output], others_input) in [
        ("hosts/goal-loop", "goal", 2, [1400 + 1100, 8000 + 4000, 150 + 90], 7),
        ("hosts/ultracode", "ultracode", 1, [1100 + 340 + 500, 1000 + 300 + 200, 70 + 65 + 45], 600 + 7),
    ] {
        let (machine, command) = (Machine::with_home(home), format!("costas-agent-plugin:{skill}"));
        // List prices are $3, $0.30 and $15 a million.
        let cost = f64::from(input * 300 + cache_read * 30 + output * 1500) / 1e8;
        let (report, audit) = (machine.json(&["report"]), machine.json(&["audit"]));
        let audited = audit.as_array().unwrap().iter().find(|row| row["command"] == command).unwrap();
        for row in [&report["rows"][0], audited] {
            assert_eq!(json!([row["command"], row["runs"], row["cost_usd"]]), json!([command, runs, cost]));
        }
        assert_eq!(report["total"]["input"], input + others_input);
    }
}

//! Shutdowns, held against the calls before them.

use serde_json::json;

use super::{Session, rows};
use crate::support::Machine;

#[test]
fn a_shutdown_that_exceeds_its_records_leaves_one_unrecorded_row() {
    let mut session = Session::new("s");
    session.command("build").record(100, 10).done().shutdown(2, 130, 8);
    session.resume().prompt("b").record(200, 20).done().shutdown(4, 350, 29);
    let expected = json!([["command", 1, 100, 10], ["prompt", 1, 200, 20], ["unrecorded", null, 50, 0]]);
    assert_eq!(session.rows("kind calls input output"), expected);
}

#[test]
fn a_fork_adds_only_its_own_rise() {
    let mut parent = Session::new("z-parent");
    parent
        .prompt("a")
        .record(100, 10)
        .done()
        .shutdown(2, 140, 10)
        .resume()
        .prompt("b")
        .record(200, 20)
        .done();
    let mut fork = parent.fork("a-fork");
    fork.prompt("c").record(400, 40).done().shutdown(5, 747, 70);
    let machine = Machine::new();
    fork.write(&machine);
    machine.ok(&["scan"]);
    parent.write(&machine);
    let expected = json!([
        ["z-parent", "prompt", 100],
        ["z-parent", "unrecorded", 40],
        ["z-parent", "prompt", 200],
        ["a-fork", "prompt", 400],
        ["a-fork", "unrecorded", 7],
    ]);
    assert_eq!(rows(&machine, "session kind input"), expected);
}

#[test]
fn a_killed_process_takes_no_share_of_the_next_ones_shutdown() {
    let mut session = Session::new("s");
    session.prompt("a").reply(10).resume().prompt("b").reply(20).shutdown(1, 500, 20);
    assert_eq!(session.rows("input output basis"), json!([[null, 10, "partial"], [500, 20, "exact"]]));
}

#[test]
fn a_shutdown_over_several_runs_is_an_estimate() {
    let mut session = Session::new("s");
    session.prompt("a").reply(10).prompt("b").reply(20).shutdown(2, 500, 30);
    assert_eq!(session.rows("input basis"), json!([[250, "estimated"], [250, "estimated"]]));
}

#[test]
fn a_reply_with_a_record_or_in_chunks_is_one_call() {
    let mut session = Session::new("s");
    session.prompt("a").record(100, 10).reply(10).resume().prompt("b");
    for index in 0..2 {
        let chunk = json!({"apiCallId": "c", "chunkIndex": index, "chunkCount": 2, "outputTokens": 20});
        session.event("assistant.message", chunk);
    }
    assert_eq!(session.rows("calls output"), json!([[1, 10], [1, 20]]));
}

#[test]
fn a_fork_that_keeps_its_parents_starting_time_is_known_by_its_records() {
    let record = |session: &mut Session, input| {
        let source = json!({"sourceSessionId": session.id});
        session.prompt("hi").record(input, 10).lines.last_mut().unwrap()["data"]["usage"]["accounting"] =
            source;
    };
    for id in ["a-fork", "z-fork"] {
        let (machine, mut parent) = (Machine::new(), Session::new("parent"));
        record(&mut parent, 100);
        let mut fork = parent.done().shutdown(1, 100, 10).fork(id);
        fork.lines[0]["timestamp"] = parent.lines[0]["timestamp"].clone();
        record(&mut fork, 200);
        fork.done().shutdown(2, 307, 20).write(&machine);
        parent.write(&machine);
        assert_eq!(rows(&machine, "session input"), json!([["parent", 100], [id, 200], [id, 7]]));
    }
}

#[test]
fn replies_without_a_model_take_the_shutdowns() {
    let used = |input: u64, output: u64| json!({"usage": {"inputTokens": input, "outputTokens": output}});
    for selected in ["auto", "gpt-5-mini", "gpt-4.1"] {
        let mut session = Session::new("s");
        session.event("session.model_change", json!({"newModel": selected})).prompt("a");
        session.event("assistant.message", json!({"outputTokens": 40}));
        session.event("assistant.message", json!({"outputTokens": 30, "parentToolCallId": "t"}));
        session.event("assistant.message", json!({"outputTokens": 10}));
        let metrics = json!({"gpt-5-mini": used(1000, 50), "claude-haiku-4.5": used(500, 30)});
        session.event("session.shutdown", json!({"modelMetrics": metrics}));
        assert_eq!(session.rows("calls input output basis"), json!([[3, 1500, 80, "exact"]]), "{selected}");
    }
}

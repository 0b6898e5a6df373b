//! Ways in which Copilot's files are known to be misread.

use serde_json::json;

use super::{MODEL, Session, rows};
use crate::support::{Machine, jsonl};

#[test]
fn cache_is_taken_out_of_input_and_reasoning_is_not_added_to_output() {
    let usage = json!({
        "inputTokens": 1000, "cacheReadTokens": 600, "cacheWriteTokens": 300,
        "outputTokens": 50, "reasoningTokens": 20,
    });
    let fields = "input cache_read cache_write output reasoning";
    let mut session = Session::new("s");
    session.prompt("hi");
    let mut old = session.clone();
    session.event("session.usage_record", json!({"usage": usage}));
    old.reply(50).event("session.shutdown", json!({"modelMetrics": {MODEL: {"usage": usage}}}));
    assert_eq!(session.rows(fields), json!([[100, 600, 300, 50, 20]]));
    assert_eq!(old.rows(fields), json!([[100, 600, 300, 50, 20]]));
}

#[test]
fn a_compaction_is_counted_once_with_the_cache_writes_that_only_its_bill_shows() {
    let bill = json!({"tokenDetails": [{"tokenType": "cache_write", "tokenCount": 398}]});
    let used = json!({"model": MODEL, "inputTokens": 400, "outputTokens": 30, "copilotUsage": bill});
    let count = |count: u64| json!({"tokenCount": count});
    let metrics = json!({MODEL: {
        "usage": {"inputTokens": 100, "outputTokens": 5},
        "tokenDetails": {"input": count(102), "cache_write": count(398), "output": count(35)},
    }});
    let mut session = Session::new("s");
    session.prompt("hi").reply(5).event("session.compaction_start", json!({}));
    session.event("session.compaction_complete", json!({"compactionTokensUsed": used}));
    session.event("session.shutdown", json!({"modelMetrics": metrics}));
    let expected = json!([[null, 100, 0, 5], ["compact", 2, 398, 30]]);
    assert_eq!(session.rows("command input cache_write output"), expected);
}

#[test]
fn each_shutdown_is_judged_cumulative_or_not_by_its_output() {
    let mut first = Session::new("s");
    first.prompt("a").reply(10).shutdown(1, 100, 10).cents(2).resume().prompt("b").reply(30);
    let (mut cumulative, mut per_process) = (first.clone(), first);
    cumulative.shutdown(2, 600, 40).cents(9);
    per_process.shutdown(1, 500, 30).cents(7);
    for session in [cumulative, per_process] {
        let expected = json!([[100, 10, 0.02, "exact"], [500, 30, 0.07, "exact"]]);
        assert_eq!(session.rows("input output cost_usd basis"), expected);
    }
}

#[test]
fn without_a_shutdown_input_is_unknown_and_checkpoints_give_the_cost() {
    let mut session = Session::new("s");
    session.prompt("a").reply(10).event("session.usage_checkpoint", json!({})).cents(25);
    session.prompt("b").reply(20).event("session.usage_checkpoint", json!({})).cents(75);
    let expected = json!([[null, 10, 0.25, "partial"], [null, 20, 0.5, "partial"]]);
    assert_eq!(session.rows("input output cost_usd basis"), expected);
}

#[test]
fn a_call_that_a_rewind_drops_from_the_totals_takes_no_share_of_them() {
    let mut session = Session::new("s");
    session.prompt("a").reply(75).event("session.info", json!({"infoType": "rewind"}));
    session.prompt("b").reply(110).shutdown(1, 900, 110).cents(50);
    let found = session.rows("input output basis cost_usd");
    assert_eq!(found[0].as_array().unwrap()[..3], [json!(null), json!(75), json!("partial")]);
    assert_eq!(found[1], json!([900, 110, "exact", 0.5]));
}

#[test]
fn billed_credits_are_dollars_and_zero_credits_are_not_free() {
    let mut session = Session::new("s");
    for nano_aiu in [41e9, 0.0] {
        let usage = json!({
            "model": MODEL, "inputTokens": 100_000, "outputTokens": 0, "cost": 1.0,
            "copilotUsage": {"totalNanoAiu": nano_aiu},
        });
        session.prompt("hi").event("session.usage_record", json!({"usage": usage})).done();
    }
    // The second is at the list price of $3 a million.
    assert_eq!(session.rows("cost_usd"), json!([[0.41], [0.3]]));
}

#[test]
fn nul_runs_and_line_separators_in_text_lose_nothing() {
    let mut session = Session::new("s");
    session.prompt("a\u{2028}b\u{2029}c").record(100, 10);
    let machine = Machine::new();
    machine.write(session.path(), jsonl(&session.lines).replace('\n', "\n\0\0\0"));
    assert_eq!(machine.run(&["runs"]).stderr.matches("skipped").count(), 0);
    assert_eq!(rows(&machine, "calls input"), json!([[1, 100]]));
}

#[test]
fn an_event_glued_to_a_torn_one_is_saved_and_broken_ones_are_counted() {
    let mut session = Session::new("s");
    session.prompt("a").record(100, 10).record(200, 20);
    let machine = Machine::new();
    machine.write(session.path(), jsonl(&session.lines[..2]));
    machine.append(session.path(), r#"{"type":"system.message","data":{"content":"cut of"#);
    machine.append(session.path(), jsonl(&session.lines[2..3]));
    machine
        .append(session.path(), "{\"type\":\"assistant.message\",\"data\":{\"content\":\"raw\nnewline\"}}\n");
    machine.append(session.path(), jsonl(&session.lines[3..]));
    let said = machine.run(&["runs"]).stderr;
    assert!(said.contains("3 ") && said.contains("skipped"), "{said}");
    assert_eq!(rows(&machine, "calls input"), json!([[2, 300]]));
}

#[test]
fn either_signal_of_a_skill_is_one_use_and_a_failed_load_is_none() {
    let mut session = Session::new("s");
    session.prompt("a").record(1, 1).tool("skill", json!({"skill": "tidy"}), json!({"success": true})).done();
    session.prompt("b").record(1, 1).tool("skill", json!({"skill": "lint"}), json!({"success": true}));
    session.skill("lint", "agent-invoked").record(1, 1).done();
    session.prompt("c").record(1, 1).tool("skill", json!({"skill": "gone"}), json!({"success": false}));
    assert_eq!(session.rows("skills"), json!([[["tidy"]], [["kit:lint"]], [[]]]));
}

#[test]
fn events_without_ids_are_counted() {
    let mut session = Session::new("s");
    session.command("build").record(100, 10).record(100, 10).done().prompt("b").record(1, 1);
    for line in &mut session.lines {
        line.as_object_mut().unwrap().remove("id");
    }
    assert_eq!(session.rows("command calls input"), json!([["kit:build", 2, 200], [null, 1, 1]]));
}

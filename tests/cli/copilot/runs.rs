//! Where runs begin and end, and what joins them.

use serde_json::{Value, json};

use super::Session;

fn notice(kind: Value) -> Value {
    json!({"kind": kind})
}

#[test]
fn the_first_of_several_commands_names_the_run() {
    let mut session = Session::new("s");
    session.skill("lint", "user-invoked").skill("build", "user-invoked").prompt("/kit:build /kit:lint");
    let expected = json!([["kit:build", "kit", "2.0.0", ["kit:lint"], "shop"]]);
    assert_eq!(session.record(1, 1).rows("command plugin plugin_version skills project"), expected);
}

#[test]
fn runs_end_as_the_file_says() {
    let mut session = Session::new("s");
    session.prompt("a").record(1, 1).done();
    session.prompt("b").record(1, 1).event("abort", json!({}));
    session.prompt("c").record(1, 1).event("session.error", json!({"message": "overloaded"}));
    session.prompt("d").record(1, 1).resume();
    session.prompt("e").record(1, 1).event("hook.start", json!({"hookType": "agentStop"}));
    session.prompt("f").record(1, 1);
    let expected = ["completed", "interrupted", "failed", "interrupted", "completed", "open"];
    assert_eq!(session.rows("outcome"), json!(expected.map(|outcome| [outcome])));
}

#[test]
fn a_background_shell_wakes_the_run_that_started_it() {
    let running = json!({"content": "<command with shellId: 4 is still running>"});
    let started = json!({"result": running, "toolTelemetry": {"properties": {"executionMode": "sync"}}});
    let mut session = Session::new("s");
    session.command("build").record(1, 1).tool("bash", json!({}), started).done();
    session
        .prompt("how is it going?")
        .record(10, 1)
        .tool("read_bash", json!({}), json!({"result": running}))
        .done();
    session.event("system.notification", notice(json!({"type": "shell_completed", "shellId": "4"})));
    assert_eq!(session.record(100, 1).done().rows("command input"), json!([["kit:build", 101], [null, 10]]));
}

#[test]
fn a_notice_during_a_turn_takes_nothing_from_it() {
    let mut session = Session::new("s");
    session.command("build").record(1, 1).event("subagent.started", json!({})).by("a").done();
    session.prompt("next").event("system.notification", notice(json!({"agentId": "a"}))).record(10, 1);
    assert_eq!(session.rows("input"), json!([[1], [10]]));
}

#[test]
fn a_later_task_and_its_wake_up_belong_to_the_run_that_gave_it() {
    let mut session = Session::new("s");
    session.command("build").event("subagent.started", json!({"agentName": "scout"})).by("a");
    session.record(1, 1).by("a").done().by("a").done();
    session.command("review").tool("write_agent", json!({"agent_id": "a"}), json!({})).done();
    session.prompt("meanwhile").record(10, 1).done();
    session.event("user.message", json!({"content": "more", "source": "agent-s"})).by("a");
    session.record(100, 1).by("a").done().by("a");
    session.event("system.notification", notice(json!({"agentId": "a"}))).record(1000, 1).done();
    let expected = json!([["kit:build", 1, 1], ["kit:review", 1, 1100], [null, 0, 10]]);
    assert_eq!(session.rows("command subagent_calls input"), expected);
}

#[test]
fn a_background_agents_own_agents_stay_in_its_run() {
    let mut session = Session::new("s");
    session.command("build").event("subagent.started", json!({})).by("outer").done();
    session.prompt("next").record(1, 1);
    session.event("subagent.started", json!({"parentId": "outer"})).by("inner").record(10, 1).by("inner");
    assert_eq!(session.rows("subagent_calls input"), json!([[1, 10], [0, 1]]));
}

#[test]
fn an_older_notice_names_the_agent_as_its_task_did() {
    let mut session = Session::new("s");
    session.command("build").tool("task", json!({"name": "survey"}), json!({})).reply(1);
    session.prompt("next").reply(10);
    session.event("system.notification", notice(json!({"agentId": "survey"}))).reply(100);
    assert_eq!(session.rows("output"), json!([[101], [10]]));
}

#[test]
fn the_oldest_form_has_unmarked_autopilot_turns_and_replies_without_a_model() {
    let mut session = Session::new("s");
    session.event("session.model_change", json!({"newModel": "gpt-5-mini"}));
    for content in ["go", ""] {
        session.event("user.message", json!({"content": content, "agentMode": "autopilot"}));
        session.event("assistant.message", json!({"outputTokens": 5}));
    }
    assert_eq!(session.rows("calls models"), json!([[2, ["gpt-5-mini"]]]));
}

#[test]
fn a_compaction_stays_where_it_started() {
    let used = json!({"compactionTokensUsed": {"inputTokens": 100, "outputTokens": 1}});
    let mut session = Session::new("s");
    session
        .prompt("a")
        .event("session.compaction_start", json!({"trigger": "threshold"}))
        .record(1, 1)
        .done();
    session.prompt("b").event("session.compaction_complete", used).record(10, 1);
    assert_eq!(session.rows("input"), json!([[101], [10]]));
}

#[test]
fn without_a_delivery_a_message_steers_only_during_a_step() {
    let working = json!({"outputTokens": 1, "toolRequests": [{}]});
    let mut session = Session::new("s");
    session.event("user.message", json!({"content": "a"})).event("assistant.turn_start", json!({}));
    session.event("user.message", json!({"content": "and this"})).event("assistant.message", working);
    session.event("assistant.turn_end", json!({})).event("user.message", json!({"content": "b"})).reply(10);
    assert_eq!(session.rows("output"), json!([[1], [10]]));
}

use serde_json::json;

use super::transcript::{Transcript, columns, machine, read};

const COUNTS: [&str; 3] = ["command", "subagent_calls", "output"];

fn delegating() -> Transcript {
    Transcript::new("s").command("build").prompt_id("p1").tool("Agent", "t1", json!({}))
}

#[test]
fn subagents_count_at_any_depth_of_folder_and_their_result_adds_nothing() {
    let file = delegating();
    let agent = file.agent("a1").user("Survey.").prompt_id("p1").reply(20);
    let file = file.result("t1", json!({"agentId": "a1", "usage": {"output_tokens": 20}})).reply(1);
    let machine = machine(&[&file]);
    let workflow = ".claude/projects/-home-dev-shop/s/subagents/workflows/w1";
    machine.write(format!("{workflow}/agent-a1.jsonl"), agent.text());
    machine.write(format!("{workflow}/journal.jsonl"), "{\"step\":1}\n");
    assert_eq!(machine.run(&["scan"]).stderr, "");
    assert_eq!(columns(&machine, &COUNTS), json!([["build", 1, 22]]));
}

#[test]
fn the_tool_use_in_a_meta_file_beats_a_misleading_prompt_id() {
    let file = delegating().reply(1).prompt("meanwhile").prompt_id("p2").reply(1);
    let agent = file.agent("a1").user("Survey.").prompt_id("p2").reply(20);
    let machine = machine(&[&file, &agent]);
    machine.write(agent.path().replace(".jsonl", ".meta.json"), r#"{"agentType":"scout","toolUseId":"t1"}"#);
    assert_eq!(columns(&machine, &COUNTS), json!([["build", 1, 22], [null, 0, 1]]));
}

#[test]
fn a_later_task_and_its_wake_up_belong_to_the_run_that_gave_it() {
    let file = delegating();
    let agent = file.agent("a1").user("Survey.").prompt_id("p1").reply(20);
    let file = file.result("t1", json!({"agentId": "a1"})).reply(1).wait(10);
    let file = file.command("review").prompt_id("p2").tool("SendMessage", "t2", json!({})).reply(1);
    let sent = json!({"origin": {"kind": "coordinator"}});
    let agent = agent.wait(20).meta("Again.").prompt_id("p2").with(sent).reply(300);
    for ids in ["<task-id>a1</task-id>", "<task-id>a1</task-id>\n<tool-use-id>t2</tool-use-id>"] {
        let file = file.clone().wait(30).notification(ids).reply(4000);
        assert_eq!(read(&[&file, &agent], &COUNTS), json!([["build", 1, 22], ["review", 1, 4302]]));
    }
}

#[test]
fn inline_sidechains_are_subagents_and_open_no_run() {
    let inline = json!({"isSidechain": true});
    let file = delegating().user("Survey.").with(inline.clone()).with(json!({"parentUuid": null}));
    let file = file.reply(20).with(inline).result("t1", json!({})).reply(1);
    assert_eq!(read(&[&file], &COUNTS), json!([["build", 1, 22]]));
}

#[test]
fn an_agent_file_beside_the_session_joins_the_run_of_its_time() {
    let file = Transcript::new("s").user("first").reply(1).command("build").tool("Task", "t1", json!({}));
    let agent = file.agent("a1").user("Survey.").reply(20);
    let machine = machine(&[&file.wait(10).user("later").reply(1)]);
    machine.write(".claude/projects/-home-dev-shop/agent-a1.jsonl", agent.text());
    assert_eq!(columns(&machine, &COUNTS), json!([[null, 0, 1], ["build", 1, 21], [null, 0, 1]]));
}

#[test]
fn a_call_quoted_in_a_progress_line_counts_once_with_or_without_its_own_file() {
    let file = delegating();
    let agent = file.agent("a1").user("Survey.").reply(20);
    let data = json!({"message": agent.lines[1], "type": "agent_progress", "agentId": "a1"});
    let file = file.line(json!({"type": "progress", "data": data, "parentToolUseID": "t1"})).again();
    assert_eq!(read(&[&file], &COUNTS), json!([["build", 1, 21]]));
    assert_eq!(read(&[&file, &agent], &COUNTS), json!([["build", 1, 21]]));
}

#[test]
fn a_side_question_that_replays_the_conversation_adds_only_its_own_call() {
    let file = Transcript::new("s").command("build").prompt_id("p1").reply(5);
    let file = file.prompt("more").prompt_id("p2").reply(6);
    let mut aside = file.agent("aside_question-1f");
    for line in &file.lines {
        aside.lines.push(line.clone());
        aside =
            aside.with(json!({"isSidechain": true, "agentId": "aside_question-1f", "requestId": "req_new"}));
    }
    let aside = aside.user("Why?").prompt_id("p2").reply(70);
    assert_eq!(read(&[&file, &aside], &COUNTS), json!([["build", 0, 5], [null, 1, 76]]));
}

#[test]
fn an_agent_that_outlives_clear_stays_with_its_run() {
    let (id, ids) = ("a0123456789abcdef", "<task-id>a0123456789abcdef</task-id>");
    let before = Transcript::new("s").command("build").prompt_id("p1");
    let begun = before.agent(id).user("Survey.").prompt_id("p1");
    let after = Transcript::new("t").wait(10).prompt("other").prompt_id("p2").reply(1);
    let moved =
        after.agent(id).tool("Read", "t1", json!({})).result("t1", json!(null)).prompt_id("p2").reply(20);
    let after = after.wait(10).notification(ids).reply(300);
    assert_eq!(read(&[&before, &begun, &after, &moved], &COUNTS), json!([["build", 2, 321], [null, 0, 1]]));
}

#[test]
fn a_warmup_at_launch_is_no_part_of_a_later_command() {
    let warmup = Transcript::new("s").agent("a1").user("Warmup").reply(20);
    let file = Transcript::new("s").wait(7200).command("build").reply(1);
    assert_eq!(read(&[&file, &warmup], &["command", "output"]), json!([[null, 20], ["build", 1]]));
}

#[test]
fn the_user_line_of_a_recorded_request_needs_no_agent_id() {
    let file = Transcript::new("s").command("build").prompt_id("p1").reply(1);
    let file = file.command("test").prompt_id("p2").reply(2);
    let part =
        |name: &str, part| json!({"attachment": {"type": "model_call", name: part}, "type": "attachment"});
    let sent = file.agent("model-calls").line(part("sent", json!({"model": "claude-opus-5-6"})));
    let asked = sent.user("Sum up.").prompt_id("p1").with(json!({"agentId": null, "isSidechain": false}));
    let record = asked.line(part("came", json!({"usage": {"output_tokens": 90}})));
    assert_eq!(read(&[&file, &record], &["command", "output"]), json!([["build", 91], ["test", 2]]));
}

use serde_json::json;

use super::transcript::{MODEL, Transcript, read};

fn building() -> Transcript {
    Transcript::new("s").command("kit:build").prompt_id("p1")
}

fn compaction(session: &Transcript, prompt: &str) -> Transcript {
    let part = |part| json!({"attachment": part, "type": "attachment"});
    let came = json!({"stop_reason": "end_turn", "usage": {"input_tokens": 500, "output_tokens": 70}});
    let record = session.agent("model-calls");
    let record =
        record.line(part(json!({"type": "model_call", "source": "compact", "sent": {"model": MODEL}})));
    let record = record.meta("Summarise.").prompt_id(prompt);
    record.line(part(json!({"type": "model_call", "source": "compact", "came": came})))
}

#[test]
fn pasted_tags_and_a_leading_slash_are_plain_prompts() {
    let file = Transcript::new("s").command("kit:build").with(json!({"promptSource": "typed"})).reply(1);
    let file = file.user("/tidy the imports").reply(2);
    assert_eq!(read(&[&file], &["kind", "output"]), json!([["prompt", 1], ["prompt", 2]]));
}

#[test]
fn a_command_may_follow_an_image() {
    let tags = "<command-message>look</command-message>\n<command-name>/look</command-name>";
    let file = Transcript::new("s").user(json!([{"type": "image"}, {"type": "text", "text": tags}])).reply(1);
    assert_eq!(read(&[&file], &["command"]), json!([["look"]]));
}

#[test]
fn a_built_in_is_a_run_only_if_it_calls_the_model() {
    let file =
        building().reply(1).local_command("model").local_command("goal").meta("A goal is set.").reply(2);
    let file = file.local_command("exit");
    assert_eq!(read(&[&file], &["command", "output"]), json!([["kit:build", 1], ["goal", 2]]));
}

#[test]
fn a_built_in_in_the_middle_of_a_turn_takes_none_of_its_calls() {
    let file =
        building().tool("Read", "t1", json!({})).local_command("theme").result("t1", json!({})).reply(2);
    assert_eq!(read(&[&file], &["command", "calls"]), json!([["kit:build", 2]]));
}

#[test]
fn a_shell_command_is_a_run_only_if_it_is_answered() {
    let shell =
        |file: Transcript| file.user("<bash-input>ls</bash-input>").user("<bash-stdout>a</bash-stdout>");
    let file = shell(shell(building().reply(1))).reply(2);
    assert_eq!(read(&[&file], &["command", "output"]), json!([["kit:build", 1], [null, 2]]));
}

#[test]
fn a_goal_loop_is_one_run_that_is_open_whenever_it_is_forced_on() {
    let forced = |file: Transcript| file.meta("Stop hook feedback:\nNot yet.");
    let file = (0..100).fold(building().reply(1), |file, _| forced(file).reply(1));
    assert_eq!(read(&[&file], &["calls", "outcome"]), json!([[101, "completed"]]));
    assert_eq!(read(&[&forced(file)], &["calls", "outcome"]), json!([[101, "open"]]));
}

#[test]
fn older_versions_unmarked_hook_feedback_opens_no_run() {
    let file = building().reply(1).user("Stop hook feedback:\n- Not yet.").reply(1);
    assert_eq!(read(&[&file], &["calls"]), json!([[2]]));
}

#[test]
fn a_turn_that_is_cut_short_is_interrupted() {
    let working = |file: Transcript| file.prompt("go").tool("Read", "t1", json!({}));
    let escaped = working(Transcript::new("s")).user(json!([{"text": "[Request interrupted by user]"}]));
    let killed_and_resumed = working(working(escaped));
    assert_eq!(
        read(&[&killed_and_resumed], &["outcome"]),
        json!([["interrupted"], ["interrupted"], ["open"]])
    );
}

#[test]
fn a_wake_up_joins_the_run_whose_command_went_to_the_background() {
    let file =
        building().tool("Bash", "t1", json!({})).result("t1", json!({"backgroundTaskId": "b7x"})).reply(1);
    let file = file.prompt("meanwhile").reply(50);
    for ids in ["<tool-use-id>t1</tool-use-id>", "<task-id>b7x</task-id>"] {
        let woken = file.clone().notification(ids).reply(4);
        assert_eq!(read(&[&woken], &["command", "output"]), json!([["kit:build", 6], [null, 50]]));
    }
}

#[test]
fn a_wake_up_after_clear_finds_its_run_in_the_earlier_session() {
    let id = "toolu_0123456789";
    let before = building().tool("Bash", id, json!({"run_in_background": true})).reply(1);
    let after =
        Transcript::new("t").wait(60).notification(&format!("<tool-use-id>{id}</tool-use-id>")).reply(4);
    assert_eq!(read(&[&before, &after], &["session", "output"]), json!([["s", 6]]));
}

#[test]
fn a_scrubbed_tool_use_id_links_nothing() {
    let start = |file: Transcript, agent| {
        file.tool("Agent", "REDACTED", json!({})).result("REDACTED", json!({"agentId": agent})).reply(1)
    };
    let file = start(start(building(), "a1").prompt("another"), "a2");
    let file = file.notification("<task-id>a1</task-id>\n<tool-use-id>REDACTED</tool-use-id>").reply(40);
    assert_eq!(read(&[&file], &["output"]), json!([[42], [2]]));
}

#[test]
fn a_compaction_before_its_prompt_belongs_to_that_prompts_run() {
    let file = building().reply(1);
    let record = compaction(&file, "p2");
    let file = file.wait(10).prompt("more").prompt_id("p2").reply(2);
    let fields = ["calls", "subagent_calls", "output", "outcome"];
    assert_eq!(read(&[&file, &record], &fields), json!([[1, 0, 1, "completed"], [2, 0, 72, "completed"]]));
}

#[test]
fn a_tool_result_without_an_id_opens_no_run() {
    let file = building().reply(1).user(json!([{"content": [], "type": "tool_result"}])).reply(2);
    assert_eq!(read(&[&file], &["command", "calls"]), json!([["kit:build", 2]]));
}

#[test]
fn a_command_with_its_name_first_may_follow_an_unfinished_reply() {
    let file = building().tool("Read", "t1", json!({})).user("<command-name>/test</command-name>").reply(2);
    assert_eq!(read(&[&file], &["command", "output"]), json!([["kit:build", 1], ["test", 2]]));
}

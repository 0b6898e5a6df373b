//! The facts from which causes and tools' costs are worked out.

use serde_json::json;

use super::transcript::{Transcript, machine};
use crate::support::columns;

fn with_prompt(file: Transcript, tokens: u64) -> Transcript {
    file.usage(json!({"input_tokens": tokens}))
}

#[test]
fn a_prompts_growth_is_shared_by_what_the_model_was_sent_of_each_result() {
    let tool = |id, name| json!({"type": "tool_use", "id": id, "name": name, "input": {}});
    let result =
        |id, bytes| json!([{"tool_use_id": id, "type": "tool_result", "content": "x".repeat(bytes)}]);
    let file = with_prompt(Transcript::new("s").command("build").tool("Edit", "t1", json!({})), 999);
    let file =
        file.with(json!({"message": {"content": [tool("t1", "Edit"), tool("t2", "mcp__wiki__find")]}}));
    let file = file.user(result("t1", 98)).with(json!({"toolUseResult": {"originalFile": "y".repeat(9000)}}));
    let why = machine(&[&with_prompt(file.user(result("t2", 298)).reply(1), 5000)]).json(&["why"]);
    let tools = columns(why["tools"].as_array().unwrap(), "name uses tokens");
    assert_eq!(tools, json!([["mcp__wiki__find", 1, 3000], ["Edit", 1, 1000]]));
}

#[test]
fn the_opening_text_is_work_and_a_fork_inherits_history() {
    let first = with_prompt(Transcript::new("s").prompt(&"x".repeat(400)).reply(100), 1100);
    let fork = with_prompt(first.fork("b").prompt("more").reply(0), 1500);
    let causes = |session| {
        let why = machine(&[&first, &fork]).json(&["why", "--session", session]);
        let tokens = |cause: &str| (why["causes_usd"][cause].as_f64().unwrap() / 4e-6).round();
        ["startup", "history", "work"].map(tokens)
    };
    assert_eq!([causes("s"), causes("b")], [[1000.0, 0.0, 100.0], [1000.0, 200.0, 300.0]]);
}

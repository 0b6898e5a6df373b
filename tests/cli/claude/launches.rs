//! What a parent's transcript says of its subagents.

use serde_json::json;

use super::transcript::{Transcript, columns, machine};

const FIELDS: [&str; 4] = ["basis", "output", "missing_agents", "missing_tokens"];
const ENDED: &str =
    "<task-id>a1</task-id>\n<status>completed</status>\n<usage><total_tokens>920</total_tokens></usage>";

fn delegating() -> Transcript {
    Transcript::new("s").command("build").prompt_id("p1").tool("Agent", "t1", json!({}))
}

/// In the foreground, and in the background.
fn parents() -> [Transcript; 2] {
    let usage = json!({"input_tokens": 900, "output_tokens": 20});
    let waited =
        delegating().wait(10).result("t1", json!({"status": "completed", "agentId": "a1", "usage": usage}));
    let launched = delegating().result("t1", json!({"status": "async_launched", "agentId": "a1"}));
    [waited.reply(1), launched.wait(10).notification(ENDED).reply(1)]
}

#[test]
fn a_run_is_partial_until_its_subagents_transcript_is_there() {
    let agent = delegating().agent("a1").user("Survey.").prompt_id("p1").reply(20);
    for parent in parents() {
        let machine = machine(&[&parent, &parent.fork("b")]);
        assert_eq!(columns(&machine, &FIELDS), json!([["partial", 2, 1, 920]]));
        machine.write(agent.path(), agent.text());
        assert_eq!(columns(&machine, &FIELDS), json!([["exact", 22, 0, 0]]));
    }
}

#[test]
fn a_meta_file_is_not_a_transcript() {
    let machine = machine(&[&parents()[0]]);
    let meta = delegating().agent("a1").path().replace(".jsonl", ".meta.json");
    machine.write(meta, r#"{"agentType":"scout","toolUseId":"t1"}"#);
    assert_eq!(columns(&machine, &FIELDS), json!([["partial", 2, 1, 920]]));
}

#[test]
fn a_subagent_has_ended_once_its_parent_says_so() {
    let agent = delegating().agent("a1").user("Survey.").prompt_id("p1").tool("Read", "t2", json!({}));
    let is_busy =
        |parent: &Transcript| machine(&[parent, &agent]).ok(&["show", "last"]).contains("not ended");
    assert!(is_busy(&delegating()));
    assert!(!parents().iter().any(is_busy));
}

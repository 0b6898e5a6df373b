//! A small Claude Code session, line by line, for tests about something other than its format.

use serde_json::{Value, json};

use crate::support::jsonl;

pub const TRANSCRIPT: &str = ".claude/projects/-work-shop/s1.jsonl";

fn time(second: u64) -> String {
    format!("2026-12-01T{:02}:{:02}:{:02}.000Z", second / 3600, second / 60 % 60, second % 60)
}

/// A plain prompt, or the command that `text` names with a slash.
pub fn typed(second: u64, text: &str) -> Value {
    let mut line = json!({
        "parentUuid": null, "isSidechain": false, "promptId": format!("p{second}"), "type": "user",
        "message": {"role": "user", "content": text}, "uuid": format!("u{second}"), "timestamp": time(second),
        "cwd": "/work/shop", "sessionId": "s1", "gitBranch": "main",
    });
    match text.strip_prefix('/') {
        Some(name) => {
            let tags =
                format!("<command-message>{name}</command-message>\n<command-name>/{name}</command-name>");
            line["message"]["content"] = tags.into();
        }
        None => line["promptSource"] = "typed".into(),
    }
    line
}

/// A closing reply: one call of 100 input tokens.
pub fn reply(second: u64, output: u64) -> Value {
    json!({
        "parentUuid": null, "isSidechain": false,
        "message": {
            "model": "claude-opus-5-6", "id": format!("msg_{second:024}"), "type": "message", "role": "assistant",
            "content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn",
            "usage": {"input_tokens": 100, "output_tokens": output},
        },
        "requestId": format!("req_{second}"), "type": "assistant", "uuid": format!("a{second}"),
        "timestamp": time(second), "cwd": "/work/shop", "sessionId": "s1",
    })
}

/// Runs of `/build`, ten seconds apart, each with one reply of ten output tokens.
pub fn builds(numbers: std::ops::Range<u64>) -> String {
    numbers.map(|number| jsonl(&[typed(number * 10, "/build"), reply(number * 10 + 1, 10)])).collect()
}

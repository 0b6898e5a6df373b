//! Providers that count in their own way, or keep records of their own.

use super::*;
use crate::claude::transcript::{EPOCH_MS, Transcript};

#[test]
fn cache_writes_are_a_part_of_the_input_except_at_anthropic() {
    for (provider, input) in [("openai", 10), ("openai-codex", 10), ("anthropic", 70)] {
        let machine = Machine::new();
        let counts = json!({"provider": provider, "cached_tokens": 30, "cache_write_tokens": 60});
        machine.write(LOG, jsonl(&[with(call("09:00:10", 100), counts)]));
        assert_eq!(columns(&machine.runs(&[]), "input cache_read cache_write"), json!([[input, 30, 60]]));
    }
}

/// `/build`, answered by Claude Code in two calls; and a prompt typed into that session by hand later.
fn through_claude_code() -> (Machine, Transcript) {
    let machine = typing(&["/build"]);
    machine.write(LOG, jsonl(&[with(call("09:00:29", 20), json!({"provider": "claude-code-cli"}))]));
    let index = json!({SESSION: {"upstream_session_id": "up"}});
    machine.write(format!("{WORKSPACE}/sessions/sessions.json"), index.to_string());
    let began = chrono::DateTime::parse_from_rfc3339(&at("09:00:00")).unwrap().timestamp() - EPOCH_MS / 1000;
    let answering = Transcript::new("up").wait(began).prompt("Build.").tool("Bash", "t1", json!({}));
    (machine, answering.result("t1", json!({})).reply(5).wait(3600).prompt("By hand.").reply(9))
}

#[test]
fn claude_codes_own_calls_replace_their_sum_whichever_is_read_first() {
    let expected = json!([["tars", "build", 2, 20], ["claude", null, 1, 10]]);
    let (machine, upstream) = through_claude_code();
    assert_eq!(columns(&machine.runs(&[]), "client command calls input"), json!([["tars", "build", 1, 20]]));
    upstream.save(&machine);
    assert_eq!(columns(&machine.runs(&[]), "client command calls input"), expected);

    let (machine, upstream) = through_claude_code();
    upstream.save(&machine);
    machine.ok(&["scan", machine.home().join(upstream.path()).to_str().unwrap()]);
    assert_eq!(columns(&machine.runs(&[]), "client command calls input"), expected);
}

#[test]
fn they_count_once_also_where_the_turn_was_compacted_away() {
    let (machine, upstream) = through_claude_code();
    machine.write(TRANSCRIPT, "");
    upstream.save(&machine);
    assert_eq!(
        columns(&machine.runs(&[]), "client calls input"),
        json!([["tars", 2, 20], ["claude", 1, 10]])
    );
}

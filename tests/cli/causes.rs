//! Splitting a call's cost by cause and by tool.

use serde_json::{Value, json};

use crate::claude::transcript::{self, MODEL, Transcript};
use crate::support::{Machine, columns, pick};

pub const HOUR: i64 = 3600;

/// Dollars a million: 4 for input, 0.2 for a read, 5 for a write and 20 for output.
pub fn machine(files: &[&Transcript]) -> Machine {
    let machine = transcript::machine(files);
    let rates = "input = 4\ncache_read = 0.2\ncache_write = 5\noutput = 20\n";
    machine.configure(format!("[prices.{MODEL}]\n{rates}[prices.other-model]\n{rates}"));
    machine
}

impl Transcript {
    /// Sets the last call's tokens: read from the cache, written to it, and output.
    pub fn sent(self, read: u64, written: u64, output: u64) -> Self {
        self.usage(json!({
            "input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": written,
            "output_tokens": output,
        }))
    }

    /// A closing call.
    pub fn call(self, read: u64, written: u64, output: u64) -> Self {
        self.reply(output).sent(read, written, output)
    }
}

/// A start-up of 20,000 tokens, and a last call that sent 99,000 and wrote 1,000.
pub fn long_session() -> Transcript {
    Transcript::new("s").prompt("hi").call(0, 20_000, 10).prompt("on").call(20_000, 79_000, 1_000)
}

/// Those of `/build` that are not zero.
fn causes(machine: &Machine) -> Value {
    let mut causes = machine.json(&["why", "--command", "build"])["causes_usd"].clone();
    causes.as_object_mut().unwrap().retain(|_, dollars| *dollars != 0.0);
    causes
}

#[test]
fn a_command_after_a_pause_pays_for_a_cold_cache() {
    let machine = machine(&[&long_session().wait(2 * HOUR).command("build").call(0, 103_000, 500)]);
    let expected =
        json!({"work": 0.015, "output": 0.01, "startup": 0.004, "history": 0.0208, "cache_miss": 0.4752});
    assert_eq!(causes(&machine), expected);
    assert_eq!(pick(&machine.json(&["runs"]), &["cost_usd", "own_cost_usd"]), json!([[0.525, 0.025]]));
    let shown = machine.json(&["show", "last"]);
    assert_eq!(shown["context"]["misses"], json!([{"call": 0, "tokens": 99_000, "reason": "idle"}]));
    assert!(machine.ok(&["show", "last"]).contains("cache misses"));
}

#[test]
fn a_miss_has_a_reason_and_a_small_one_is_rounding() {
    for (read, model, reason) in
        [(0, "other-model", json!("model")), (0, MODEL, json!("unknown")), (97_000, MODEL, json!(null))]
    {
        let machine = machine(&[&long_session().command("build").call(read, 103_000 - read, 500).on(model)]);
        assert_eq!(machine.json(&["show", "last"])["context"]["misses"][0]["reason"], reason);
        assert_eq!(causes(&machine)["cache_miss"].is_null(), reason.is_null());
    }
}

#[test]
fn a_fork_goes_on_with_the_context_that_it_copied() {
    let own = |file: Transcript| file.command("build").call(99_000, 4_000, 500);
    let expected = causes(&machine(&[&own(long_session())]));
    assert_eq!(expected, json!({"work": 0.015, "output": 0.01, "startup": 0.004, "history": 0.0208}));
    for session in ["a", "z"] {
        assert_eq!(causes(&machine(&[&long_session(), &own(long_session().fork(session))])), expected);
    }
}

#[test]
fn all_of_a_subagents_prompt_is_work() {
    let parent =
        long_session().command("build").prompt_id("p1").tool("Agent", "t1", json!({})).sent(100_000, 0, 0);
    let child = parent.agent("a1").user("Survey.").prompt_id("p1").call(0, 10_000, 0);
    assert_eq!(
        causes(&machine(&[&parent, &child])),
        json!({"work": 0.05, "startup": 0.004, "history": 0.016})
    );
}

#[test]
fn a_tool_costs_its_results_each_time_that_they_are_sent() {
    let uses = |file: Transcript, name, id, sent: [u64; 2]| {
        file.tool(name, id, json!({})).sent(sent[0], sent[1], 100).result(id, json!({}))
    };
    let file = uses(long_session().command("build"), "Read", "t1", [100_000, 0]);
    let file = uses(file, "mcp__tracker__list", "t2", [100_000, 10_100]).call(110_100, 1_100, 100);
    let why = machine(&[&file]).json(&["why", "--command", "build"]);
    // 10,000 tokens written and then read once; 1,000 written.
    let expected = json!([["Read", 1, 10_000, 0.052], ["mcp__tracker__list", 1, 1_000, 0.005]]);
    assert_eq!(pick(&why["tools"], &["name", "uses", "tokens", "cost_usd"]), expected);
    assert_eq!(pick(&why["mcp_servers"], &["name", "cost_usd"]), json!([["tracker", 0.005]]));
}

#[test]
fn skills_that_are_loaded_together_share_what_follows() {
    let load =
        |name: &str| json!({"type": "tool_use", "id": name, "name": "Skill", "input": {"skill": name}});
    let mut file = Transcript::new("s").prompt("go").tool("Skill", "lint", json!({}));
    file = file.with(json!({"message": {"content": [load("lint"), load("test")]}}));
    for name in ["lint", "test"] {
        let text = file.result(name, json!(null)).skill_text(&format!("/home/dev/.claude/skills/{name}"));
        file = text.with(json!({"sourceToolUseID": name}));
    }
    let report = crate::planted::machine(&[&file.reply(1000)]).json(&["report", "--command", "*"]);
    assert_eq!(pick(&report["rows"], &["command", "cost_usd"]), json!([["lint", 0.5], ["test", 0.5]]));
}

/// A long run is folded from a checkpoint, and its older calls are shelved.
#[test]
fn a_long_run_comes_out_the_same_however_often_it_is_read() {
    let (mut file, piecemeal) = (long_session().command("build"), machine(&[]));
    for step in 0..700 {
        let (id, sent) = (format!("t{step}"), 100_000 + step * 100);
        let read = if step % 97 == 0 { 0 } else { sent };
        file =
            file.tool(["Read", "Bash"][step as usize % 2], &id, json!({})).sent(read, sent + 100 - read, 7);
        if step % 61 == 0 {
            file.save(&piecemeal);
            piecemeal.ok(&["scan"]);
        }
        file = file.result(&id, json!({}));
    }
    // A late copy of an early call, with its final count.
    let mut late = file.lines[5].clone();
    late["message"]["usage"]["output_tokens"] = json!(70);
    file.lines.push(late);
    file.save(&piecemeal);
    let at_once = machine(&[&file]);
    assert_eq!(columns(&at_once.runs(&["--command", "build"]), "calls output"), json!([[700, 4963]]));
    for question in [&["why"][..], &["show", "last"]] {
        assert_eq!(piecemeal.json(question), at_once.json(question));
    }
}

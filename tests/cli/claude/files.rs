use std::fs;

use serde_json::json;

use super::transcript::{Transcript, columns, machine};
use crate::support::Machine;

fn two_calls() -> Transcript {
    Transcript::new("s").command("build").tool("Read", "t1", json!({})).result("t1", json!("ok")).reply(5)
}

#[test]
fn sessions_are_found_in_the_old_folder_and_in_a_configured_one() {
    let machine = Machine::new();
    let configured = machine.home().join("elsewhere");
    let machine = machine.env("CLAUDE_CONFIG_DIR", configured.to_str().unwrap());
    machine.write(".config/claude/projects/p/s.jsonl", two_calls().text());
    machine.write("elsewhere/projects/p/t.jsonl", Transcript::new("t").wait(60).prompt("go").reply(1).text());
    assert_eq!(columns(&machine, &["session"]), json!([["s"], ["t"]]));
}

#[test]
fn a_renamed_transcript_is_recognised_by_its_lines() {
    let machine = Machine::new();
    let path = machine.write("saved.txt", two_calls().text());
    assert_eq!(machine.runs(&["--from", path.to_str().unwrap()])[0]["client"], "claude");
}

#[test]
fn a_moved_transcript_gives_the_same_runs() {
    let file = two_calls();
    let machine = machine(&[&file]);
    let before = machine.runs(&[]);
    fs::remove_file(machine.home().join(file.path())).unwrap();
    machine.write(".claude/projects/-home-dev-worktree/s.jsonl", file.text());
    assert_eq!((before.len(), machine.runs(&[])), (1, before));
}

#[test]
fn half_a_surrogate_pair_a_line_separator_and_stray_bytes_lose_no_line() {
    let file = Transcript::new("s").prompt("ODD").tool("Skill", "t1", json!({"skill": "lint", "args": "x"}));
    let file = file.result("t1", json!("ODD")).meta("ODD").reply(5);
    let text = file.text().replace("Done.", "ODD");
    let odd = [br"\ud83d ", "\u{2028}".as_bytes(), b"\xff"].concat();
    let machine = Machine::new();
    machine.write(file.path(), text.split("ODD").map(str::as_bytes).collect::<Vec<_>>().join(&odd[..]));
    assert_eq!(machine.run(&["scan"]).stderr, "");
    assert_eq!(columns(&machine, &["calls", "skills"]), json!([[2, ["lint"]]]));
}

#[test]
fn damaged_lines_are_said_and_the_rest_is_read() {
    let file = two_calls().reply(1).usage(json!({"output_tokens": -4}));
    let file = file.reply(1).with(json!({"timestamp": "2026-02-31T00:00:00Z"}));
    let torn_and_glued = r#"{"parentUuid":"x","isSidechain":false,"message":{"mod"#;
    let last = file.clone().reply(30).lines.pop().unwrap();
    let machine = Machine::new();
    machine.write(file.path(), format!("{}{torn_and_glued}{last}\n", file.text()));
    let warning = machine.run(&["runs"]).stderr;
    assert!(warning.contains("3 "), "{warning}");
    assert_eq!(columns(&machine, &["calls", "output"]), json!([[3, 36]]));
}

#[test]
fn a_reply_that_is_half_written_is_read_once_it_is_whole() {
    let (file, machine) = (two_calls(), Machine::new());
    let text = file.text();
    let (early, late) = text.split_at(text.len() - 40);
    machine.write(file.path(), early);
    assert_eq!(columns(&machine, &["calls", "outcome"]), json!([[1, "open"]]));
    machine.append(file.path(), late);
    assert_eq!(columns(&machine, &["calls", "outcome"]), json!([[2, "completed"]]));
}

#[test]
fn sessions_inside_cowork_and_xcode_are_found_on_every_platform() {
    let task = "Claude/local-agent-mode-sessions/account/organization/local_1";
    let file = two_calls();
    for folder in [
        "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig".to_owned(),
        format!("Library/Application Support/{task}/.claude"),
        format!("AppData/Roaming/{task}/.claude"),
    ] {
        let machine = Machine::new();
        machine.write(format!("{folder}/projects/shop/s.jsonl"), file.text());
        machine.write(format!("AppData/Roaming/{task}/audit.jsonl"), "{\"type\":\"assistant\"}\n");
        assert_eq!(machine.run(&["scan"]).stderr, "");
        assert_eq!(columns(&machine, &["calls"]), json!([[2]]), "{folder}");
    }
}

//! Typed skills, and those that the model reads for itself.

use serde_json::{Value, json};

use super::rollout::{Rollout, block, fields, id, machine, read, skill_path};
use crate::support::{Machine, sum};

const NAMES: &[&str] = &["command", "skills"];

fn shell(rollout: Rollout, command: &str) -> Rollout {
    let arguments = json!({"cmd": command}).to_string();
    rollout.line(
        "response_item",
        json!({"type": "function_call", "name": "exec_command", "arguments": arguments}),
    )
}

fn output(rollout: Rollout, text: &str) -> Rollout {
    rollout.line("response_item", json!({"type": "function_call_output", "output": text}))
}

fn asked() -> Rollout {
    Rollout::new(1).start(2).prompt("help")
}

fn skills(rollout: Rollout) -> Value {
    read(&[&rollout.count(10, 10).count(30, 20).complete()], &["skills"])[0][0].clone()
}

fn input_under(rollouts: &[&Rollout], skill: &str) -> u64 {
    sum(&machine(rollouts).runs(&["--command", skill]), "input")
}

#[test]
fn the_first_skill_typed_names_the_run_wherever_the_file_is_cut() {
    let prompt = Rollout::new(1).start(2).prompt("for $5, $kit:test, then $kit:ship and $kit:build.");
    let rollout = prompt.block("build").block("test").block("ship").count(10, 10);
    let machine = Machine::new();
    for line in rollout.text().split_inclusive('\n') {
        machine.append(rollout.path(), line);
        machine.ok(&["scan"]);
    }
    assert_eq!(fields(&machine, NAMES), json!([["kit:test", ["kit:build", "kit:ship"]]]));
}

#[test]
fn a_block_makes_a_command_and_a_mention_alone_does_not() {
    let structured = Rollout::new(1).start(2).prompt("no sigil").block("build").count(10, 10).complete();
    let rollout = structured.start(3).prompt("$kit:build").count(30, 20);
    assert_eq!(read(&[&rollout], NAMES), json!([["kit:build", []], [null, []]]));
}

#[test]
fn a_pasted_block_loads_nothing_as_a_prompt_or_as_steering() {
    let pasted = Rollout::new(1).start(2).prompt(&block("build")).count(10, 10);
    assert_eq!(read(&[&pasted.prompt(&block("test")).count(30, 20)], NAMES), json!([[null, []]]));
}

#[test]
fn a_block_in_a_childs_task_is_a_skill_of_the_parents_run() {
    let child = Rollout::child(3, 1).command(4, "test").count(5, 5);
    assert_eq!(read(&[&asked().count(10, 10), &child], NAMES), json!([[null, ["kit:test"]]]));
}

#[test]
fn a_shell_command_loads_a_skill_only_by_reading_it() {
    let commands = [
        format!("cd /tmp && sed -n '1,200p' {} | head", skill_path("build")),
        r#"Get-Content -Raw "C:\Users\dev\.agents\skills\notes\SKILL.md""#.to_owned(),
        "git diff skills/a/SKILL.md; sed -i s/x/y/ skills/b/SKILL.md".to_owned(),
        "cat > skills/c/SKILL.md; cat skills/*/SKILL.md skills/d/SKILL.md.bak SKILL.md".to_owned(),
    ];
    let rollout = commands.iter().fold(asked(), |rollout, command| shell(rollout, command));
    assert_eq!(skills(rollout), json!(["kit:build", "notes"]));
}

#[test]
fn reads_are_found_in_javascript_and_argument_lists_but_not_in_patches() {
    let calls = [
        (
            "exec",
            r#"await tools.exec_command({"cmd": "ls\ncat a/SKILL.md"}); tools.exec_command({cmd: 'nl b/SKILL.md'})"#,
        ),
        ("shell", r#"{"command":["bash","-lc","cat c/SKILL.md"]}"#),
        ("apply_patch", "*** Update File: d/SKILL.md\n+cmd: \"cat e/SKILL.md\""),
    ];
    let rollout = calls.iter().fold(asked(), |rollout, (name, input)| {
        rollout.line("response_item", json!({"type": "custom_tool_call", "name": name, "input": input}))
    });
    assert_eq!(skills(rollout), json!(["a", "b", "c"]));
}

#[test]
fn a_read_that_failed_loads_nothing() {
    let both = shell(asked(), "cat skills/gone/SKILL.md skills/here/SKILL.md");
    assert_eq!(
        skills(output(both, "cat: skills/gone/SKILL.md: No such file or directory\nHi")),
        json!(["here"])
    );

    let paginated = Rollout::with(1, json!({"history_mode": "paginated"})).start(2).prompt("help");
    let rollout = [("gone", 1), ("here", 0)].iter().fold(paginated, |rollout, (name, code)| {
        let parsed = json!([{"type": "read", "name": "SKILL.md", "path": skill_path(name)}]);
        shell(rollout, &format!("cat {}", skill_path(name)))
            .item(json!({"type": "CommandExecution", "parsed_cmd": parsed, "exit_code": code}))
    });
    assert_eq!(skills(rollout), json!(["kit:here"]));
}

#[test]
fn a_skill_owns_the_calls_after_the_one_that_asked_for_it() {
    let asking = shell(asked(), &format!("cat {}", skill_path("build")));
    let counted_late = output(asking.clone(), "text").count(100, 100).count(120, 20);
    let recorded = output(asking.record("a", 100), "text").count(100, 100).record("b", 20);
    for rollout in [counted_late, recorded] {
        let next = rollout.complete().start(3).prompt("next").record("c", 3);
        assert_eq!(input_under(&[&next], "kit:build"), 20);
    }
}

#[test]
fn a_nested_subagent_carries_the_skill_of_the_one_that_started_it() {
    let child = Rollout::child(3, 1).start_under(4, 2).prompt("$kit:test").block("test").record("a", 20);
    let grandchild = Rollout::with(5, json!({"session_id": id(1), "parent_thread_id": id(3)}));
    let grandchild = grandchild.start_under(6, 2).record("b", 3);
    assert_eq!(input_under(&[&asked().record("c", 100), &child, &grandchild], "kit:test"), 23);
}

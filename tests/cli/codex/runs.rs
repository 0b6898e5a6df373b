//! Where runs begin and how they end.

use serde_json::json;

use super::rollout::{Rollout, fields, id, machine, read};

#[test]
fn a_run_is_whole_before_its_closing_event() {
    let rollout = Rollout::new(1).command(2, "build").record("a", 100);
    let machine = machine(&[&rollout]);
    let names = ["command", "plugin", "plugin_version", "project", "branch", "input", "outcome"];
    let row = |outcome| json!([["kit:build", "kit", "2.1.0", "shop", "main", 100, outcome]]);
    assert_eq!(fields(&machine, &names), row("open"));
    machine.write(rollout.path(), rollout.complete().text());
    assert_eq!(fields(&machine, &names), row("completed"));
}

#[test]
fn a_run_ends_as_its_turn_does() {
    let failure = json!({"type": "task_complete", "turn_id": id(3), "error": {"message": "no"}});
    let aborted = Rollout::new(1).start(2).prompt("a").abort();
    let failed = aborted.start(3).prompt("b").event(failure);
    let errored = failed.start(4).prompt("c").event(json!({"type": "error", "message": "no"})).complete();
    let killed = errored.start(5).prompt("d").start(6).prompt("e").complete();
    assert_eq!(
        read(&[&killed], &["outcome"]),
        json!([["interrupted"], ["failed"], ["failed"], ["interrupted"], ["completed"]])
    );
}

#[test]
fn without_turn_events_each_prompt_opens_a_run() {
    let first = Rollout::new(1).prompt("a").model("gpt-5").count(100, 100).message("assistant", "done");
    let second = first.at(5).prompt("b").model("gpt-5").count(300, 200);
    assert_eq!(read(&[&second], &["input", "outcome"]), json!([[100, "completed"], [200, "open"]]));
}

#[test]
fn a_hundred_blocked_stops_are_one_run() {
    let reason = r#"<hook_prompt hook_run_id="stop:0">Go on with $kit:test.</hook_prompt>"#;
    let first = Rollout::new(1).command(2, "goal").count(10, 10);
    let rollout = (2..=101).fold(first, |rollout, call| rollout.message("user", reason).count(call * 10, 10));
    let machine = machine(&[&rollout.complete()]);
    assert_eq!(fields(&machine, &["command", "skills", "calls"]), json!([["kit:goal", [], 101]]));
    let ledger = rusqlite::Connection::open(machine.state().join("ledger.db")).unwrap();
    assert_eq!(
        ledger.query_row("SELECT continuations FROM run_rows", [], |row| row.get::<_, u32>(0)).unwrap(),
        100
    );
}

#[test]
fn a_wake_up_joins_the_run_that_it_names() {
    let typed = Rollout::new(1).command(2, "build").record("a", 100).complete();
    let between = typed.start(3).prompt("meanwhile").record("b", 20).complete();
    let woken = between.start_under(4, 2).record("c", 3).complete();
    assert_eq!(
        read(&[&woken], &["command", "subagent_calls", "input"]),
        json!([["kit:build", 0, 103], [null, 0, 20]])
    );
}

#[test]
fn only_a_compaction_with_no_prompt_after_it_is_the_compact_command() {
    let typed = Rollout::new(1).start(2).count(100, 100).compacted("summary").complete();
    let automatic =
        typed.start(3).count(300, 200).compacted("summary").prompt("go").count(330, 30).complete();
    assert_eq!(read(&[&automatic], &["command", "input"]), json!([["compact", 100], [null, 230]]));
}

#[test]
fn a_resumed_turn_belongs_to_the_folder_that_it_ran_in() {
    let first = Rollout::new(1).start(2).prompt("a").complete();
    let context = json!({"turn_id": id(3), "cwd": "/home/dev/atlas", "model": "gpt-5.5"});
    let started = first.at(3).event(json!({"type": "task_started", "turn_id": id(3)}));
    assert_eq!(
        read(&[&started.line("turn_context", context).prompt("b")], &["project"]),
        json!([["shop"], ["atlas"]])
    );
}

#[test]
fn a_context_with_a_new_id_begins_a_turn() {
    let turn = |rollout: Rollout, turn, name| {
        let context = json!({"turn_id": id(turn), "model": "gpt-5.5"});
        rollout.at(turn).line("turn_context", context).prompt("go").block(name)
    };
    let rollout = turn(turn(Rollout::new(1), 2, "build").count(100, 100), 3, "test").count(300, 200);
    assert_eq!(read(&[&rollout], &["command", "input"]), json!([["kit:build", 100], ["kit:test", 200]]));
}

#[test]
fn a_record_names_the_turn_that_a_bare_prompt_opened() {
    let rollout = Rollout::new(1).at(2).prompt("$kit:build").block("build").record("a", 100);
    let child = Rollout::child(3, 1).start_under(4, 2).record("b", 7);
    assert_eq!(read(&[&rollout, &child], &["command", "input"]), json!([["kit:build", 107]]));
}

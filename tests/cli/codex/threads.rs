//! Forks, rewinds and subagents.

use serde_json::json;

use super::rollout::{Rollout, fields, id, machine, read};

const COUNTS: &[&str] = &["command", "calls", "subagent_calls", "input"];

fn parent() -> Rollout {
    Rollout::new(1).command(2, "build").count(100, 100).complete()
}

#[test]
fn a_forks_copy_of_its_parent_is_not_billed_again() {
    let parent = parent().start(3).prompt("b").record("a", 200).count(300, 200).complete();
    let fork = Rollout::fork(10, 1).copy(&parent).start(11).prompt("c").count(700, 400);
    let names = ["session", "calls", "input"];
    assert_eq!(read(&[&parent, &fork], &names), json!([[id(1), 1, 100], [id(1), 1, 200], [id(10), 1, 400]]));
    assert_eq!(read(&[&fork], &names), json!([[id(10), 1, 400]]));
}

#[test]
fn a_copy_without_turn_ids_yields_to_the_original() {
    let parent = Rollout::new(1).prompt("$kit:build").block("build").model("gpt-5").count(100, 100);
    let fork = Rollout::fork(10, 1).copy(&parent).prompt("more").count(300, 200);
    let second = Rollout::fork(20, 10).copy(&fork).prompt("more").count(700, 400);
    assert_eq!(
        read(&[&parent, &fork, &second], &["session", "command", "input"]),
        json!([[id(1), "kit:build", 100], [id(10), null, 200], [id(20), null, 400]])
    );
}

#[test]
fn a_copied_turn_whose_id_has_no_time_is_known_by_its_start() {
    let start = json!({"type": "task_started", "turn_id": "6f1c2a9e-3b7d-4c58-9e21-5a0d8b4f7c63", "started_at": 1_790_000_005});
    let fork = Rollout::fork(10, 1).event(start).count(100, 100).start(11).prompt("c").count(300, 200);
    assert_eq!(read(&[&fork], &["input"]), json!([[200]]));
}

#[test]
fn a_clock_set_back_loses_no_turn() {
    let rollout = Rollout::new(10).start(5).prompt("a").count(100, 100);
    assert_eq!(read(&[&rollout], &["input"]), json!([[100]]));
}

#[test]
fn a_childs_first_call_is_its_last_usage_whatever_total_it_starts_from() {
    let inheriting = Rollout::child(3, 1).start(4).count(50_020, 20);
    let from_zero = Rollout::child(5, 1).start(6).count(3, 3);
    let copying = Rollout::child(7, 1).copy(&parent()).start(8).count(900, 400);
    assert_eq!(
        read(&[&parent(), &inheriting, &from_zero, &copying], COUNTS),
        json!([["kit:build", 4, 3, 523]])
    );
}

#[test]
fn children_with_equal_usage_are_both_billed() {
    let [one, two] = [3, 5].map(|thread| Rollout::child(thread, 1).start(thread + 1).count(20, 20));
    assert_eq!(read(&[&parent(), &one, &two], COUNTS), json!([["kit:build", 3, 2, 140]]));
}

#[test]
fn a_paginated_fork_does_not_pay_for_a_repeat_of_its_parents_last_event() {
    let based = |thread| {
        Rollout::with(thread, json!({"forked_from_id": id(1), "history_base": {"thread_id": id(1)}}))
    };
    let compacting = based(10).start(11).count(100, 100).message("assistant", "summary").count(130, 30);
    let cut_off =
        based(20).start_under(21, 21).prompt("a").message("assistant", "so").count(100, 100).abort();
    let answering = based(30).start(31).prompt("b").message("assistant", "done").count(150, 50);
    assert_eq!(read(&[&compacting, &cut_off, &answering], &["calls"]), json!([[1], [0], [1]]));
}

#[test]
fn undone_turns_keep_their_runs_after_a_rewind() {
    let machine = machine(&[&parent()]);
    let rewound = Rollout::with(1, json!({"history_base": {"thread_id": id(1)}}));
    let rewound = rewound.start_under(9, 9).prompt("instead").record("b", 40).count(40, 40);
    machine.write(rewound.path().replace(".jsonl", &format!("_{}.jsonl", id(8))), rewound.text());
    assert_eq!(fields(&machine, &["session", "input"]), json!([[id(1), 100], [id(1), 40]]));
}

#[test]
fn a_childs_turn_joins_its_root_turn_whatever_was_typed_since() {
    let parent = parent().command(5, "test").count(300, 200).complete();
    let child =
        Rollout::child(3, 1).start_under(6, 2).record("a", 7).complete().start_under(7, 5).record("b", 9);
    assert_eq!(read(&[&parent, &child], COUNTS), json!([["kit:build", 2, 1, 107], ["kit:test", 2, 1, 209]]));
}

#[test]
fn without_a_root_turn_descendants_join_by_time_even_when_read_first() {
    let parent = parent().command(10, "test").count(300, 200).complete();
    let child = Rollout::child(3, 1).start(4).count(7, 7).complete().start(13).count(16, 9);
    let grandchild = Rollout::child(11, 3).start(12).count(20, 20);
    let machine = machine(&[&grandchild, &child]);
    machine.ok(&["scan"]);
    machine.write(parent.path(), parent.text());
    assert_eq!(fields(&machine, COUNTS), json!([["kit:build", 3, 2, 127], ["kit:test", 2, 1, 209]]));
}

#[test]
fn an_approval_reviewer_is_a_subagent() {
    let meta = json!({"parent_thread_id": id(1), "source": {"subagent": {"other": "guardian"}}});
    let guardian = Rollout::with(3, meta).start_under(4, 2).prompt("may it?").record("a", 7);
    assert_eq!(read(&[&parent(), &guardian], COUNTS), json!([["kit:build", 2, 1, 107]]));
}

#[test]
fn a_childs_compaction_is_not_a_subagents_call() {
    let local = Rollout::child(3, 1).start(4).count(10, 10).count(30, 20).compacted("summary");
    let unbilled = Rollout::child(5, 1).start(6).count(40, 40).compacted("");
    assert_eq!(read(&[&parent(), &local, &unbilled], COUNTS), json!([["kit:build", 4, 2, 170]]));
}

#[test]
fn a_review_takes_the_calls_of_a_reviewer_that_names_no_parent() {
    let entered = json!({"type": "entered_review_mode", "turn_id": id(3)});
    let parent = parent().at(3).event(entered).start(5).prompt("look").at(3).complete();
    let parent = parent.start(8).prompt("thanks").count(300, 200);
    let reviewer =
        Rollout::with(4, json!({"source": {"subagent": "review"}})).start(5).prompt("look").count(7, 7);
    assert_eq!(
        read(&[&parent, &reviewer], COUNTS),
        json!([["kit:build", 1, 0, 100], ["review", 1, 1, 7], [null, 1, 0, 200]])
    );
}

#[test]
fn a_paginated_forks_unanswered_first_event_is_its_own_unless_the_stream_broke() {
    let based = Rollout::with(10, json!({"forked_from_id": id(1), "history_base": {"thread_id": id(1)}}));
    let first = || based.clone().start(11).prompt("a").count(1100, 100);
    let retried = first().message("assistant", "done").count(1130, 30).complete();
    let cases =
        [(first().complete(), 100), (first().count(1130, 30), 130), (first().abort(), 0), (retried, 30)];
    for (fork, input) in cases {
        assert_eq!(read(&[&fork], &["input"]), json!([[input]]));
    }
}

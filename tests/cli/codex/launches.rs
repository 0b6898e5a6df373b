//! Goals, tools, and subagents whose rollouts are missing.

use serde_json::json;

use super::rollout::{Rollout, fields, id, machine, read};
use crate::support::pick;

fn ask(rollout: Rollout, name: &str, call: &str) -> Rollout {
    rollout.line(
        "response_item",
        json!({"type": "function_call", "name": name, "arguments": "{}", "call_id": call}),
    )
}

fn answer(rollout: Rollout, call: &str, output: &str) -> Rollout {
    rollout.line("response_item", json!({"type": "function_call_output", "call_id": call, "output": output}))
}

#[test]
fn a_run_is_partial_until_its_childs_rollout_is_there() {
    let asking = ask(Rollout::new(1).command(2, "build"), "spawn_agent", "c1").count(100, 100);
    let parent = answer(asking, "c1", &json!({"agent_id": id(3)}).to_string()).complete();
    let (machine, names) = (machine(&[&parent]), ["basis", "input", "missing_agents"]);
    assert_eq!(fields(&machine, &names), json!([["partial", 100, 1]]));
    let child = Rollout::child(3, 1).start(4).count(20, 20).complete();
    machine.write(child.path(), child.text());
    assert_eq!(fields(&machine, &names), json!([["exact", 120, 0]]));
}

#[test]
fn a_review_without_its_reviewer_is_not_said_to_have_made_no_call() {
    let entered = json!({"type": "entered_review_mode", "turn_id": id(2)});
    let machine = machine(&[&Rollout::new(1).start(2).event(entered).complete()]);
    assert_eq!(fields(&machine, &["command", "basis", "missing_agents"]), json!([["review", "partial", 1]]));
    let shown = machine.ok(&["show", machine.runs(&[])[0]["id"].as_str().unwrap()]);
    assert!(shown.contains("Missing") && !shown.contains("no call"), "{shown}");
}

#[test]
fn each_goal_is_one_run_however_many_turns_it_takes() {
    let set = |rollout: Rollout, objective: &str| {
        rollout.event(
            json!({"type": "thread_goal_updated", "goal": {"objective": objective, "status": "active"}}),
        )
    };
    let pursue = |rollout: Rollout, turn: u64, total: u64| {
        let opening = "<codex_internal_context source=\"goal\">Go on.";
        rollout.start(turn).message("user", opening).count(total, 100).complete()
    };
    let first = pursue(pursue(set(Rollout::new(1), "one"), 2, 100), 3, 200);
    let typed = first.start(4).prompt("thanks").count(250, 50).complete();
    let second = pursue(pursue(set(typed, "two"), 5, 350), 6, 450);
    assert_eq!(read(&[&second], &["command", "calls"]), json!([["goal", 2], [null, 1], ["goal", 2]]));
}

#[test]
fn a_calls_growth_is_shared_among_its_tools_by_their_results() {
    let asking = ask(ask(Rollout::new(1).command(2, "build"), "exec_command", "c1"), "view_image", "c2");
    let answered = answer(answer(asking.count(1000, 1000), "c1", &"x".repeat(298)), "c2", &"x".repeat(98));
    let why = machine(&[&answered.count(6000, 5000).complete()]).json(&["why"]);
    assert_eq!(
        pick(&why["tools"], &["name", "tokens"]),
        json!([["exec_command", 3000], ["view_image", 1000]])
    );
}

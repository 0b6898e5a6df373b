//! Where rollouts are kept, and the state that they may be in.

use serde_json::json;

use super::rollout::{Rollout, fields, id, machine};
use crate::support::Machine;

fn rollout(thread: u64) -> Rollout {
    Rollout::new(thread).command(thread + 1, "build").count(thread, thread).complete()
}

#[test]
fn archived_and_compressed_rollouts_count_once_beside_their_twins() {
    let [archived, compressed, twinned] = [10, 20, 30].map(rollout);
    let machine = machine(&[&twinned]);
    for rollout in [&archived, &twinned] {
        machine.write(format!(".codex/archived_sessions/{}", rollout.name()), rollout.text());
    }
    for rollout in [&compressed, &twinned] {
        machine.write(rollout.path() + ".zst", zstd::encode_all(rollout.text().as_bytes(), 1).unwrap());
    }
    assert_eq!(fields(&machine, &["calls", "input"]), json!([[1, 10], [1, 20], [1, 30]]));
}

#[test]
fn lines_of_megabytes_drop_nothing() {
    let long = "x".repeat(3 << 20);
    let image =
        json!({"type": "message", "role": "user", "content": [{"type": "input_image", "image_url": long}]});
    let rollout = Rollout::with(1, json!({"base_instructions": {"text": long}}));
    let rollout = rollout.start(2).line("response_item", image).prompt("look").count(10, 10);
    assert_eq!(fields(&machine(&[&rollout]), &["session", "input"]), json!([[id(1), 10]]));
}

#[test]
fn a_renamed_rollout_is_known_by_its_first_line() {
    let machine = Machine::new();
    let path = machine.write("saved.txt", rollout(10).text());
    let runs = machine.runs(&["--from", path.to_str().unwrap()]);
    assert_eq!((&runs[0]["client"], &runs[0]["input"]), (&json!("codex"), &json!(10)));
}

#[test]
fn a_lost_header_or_start_costs_no_call() {
    let context = json!({"turn_id": id(2), "model": "gpt-5.5"});
    let rollout = Rollout::new(1).start(2).line("turn_context", context).prompt("$kit:build").block("build");
    let rollout = rollout.count(10, 10).complete();
    let machine = Machine::new();
    machine.write(rollout.path(), rollout.text().split_inclusive('\n').skip(2).collect::<String>());
    assert_eq!(fields(&machine, &["session", "command", "input"]), json!([[id(1), "kit:build", 10]]));
}

#[test]
fn unknown_kinds_are_no_fault_but_impossible_counts_are() {
    let odd =
        rollout(10).line("novelty", json!([1])).event(json!({"type": "novelty", "item": 3, "role": []}));
    assert_eq!(machine(&[&odd]).run(&["scan"]).stderr, "");

    let negative = json!({"input_tokens": -5});
    let machine = machine(&[&odd.count_of(negative.clone(), negative)]);
    assert!(machine.run(&["runs"]).stderr.contains("skipped"));
    assert_eq!(fields(&machine, &["input"]), json!([[10]]));
}

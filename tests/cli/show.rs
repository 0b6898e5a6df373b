use serde_json::json;

use crate::planted::{SMALL_MODEL, Transcript, machine, prices, words};
use crate::support::{Machine, pick};

/// Two small builds, one with a subagent on each side of a skill, a follow-up, and a run with no call.
fn builds() -> Machine {
    let machine = machine(&[]);
    let file = Transcript::new("s").kit("build", "1.0").reply(100).kit("build", "1.0").reply(900);
    let file = file.kit("build", "1.0").delegate(&machine, 200).load("lint", "1.0").delegate(&machine, 50);
    file.reply(47).prompt("thanks").reply(10).command("idle").save(&machine);
    machine
}

const LAST_BUILD: [&str; 4] = ["show", "last", "--command", "kit:build"];

#[test]
fn the_tree_nests_subagents_under_the_skill_that_started_them() {
    let machine = builds();
    let shown = machine.json(&LAST_BUILD);
    assert_eq!(
        pick(&shown["tree"], &["depth", "part", "name", "calls", "cost_usd"]),
        json!([
            [0, "main", null, 2, 0.002],
            [1, "subagent", "scout", 1, 0.2],
            [1, "skill", "kit:lint", 2, 0.048],
            [2, "subagent", "scout", 1, 0.05],
        ])
    );
    assert_eq!(shown["tree"][1]["models"], json!([SMALL_MODEL]));
    assert_eq!(pick(&json!([shown["standing"]]), &["rank", "runs", "cost_p50_usd"]), json!([[2, 3, 0.3]]));
    let text = machine.ok(&LAST_BUILD);
    for part in [
        "├─ subagent scout",
        "└─ skill kit:lint",
        "\n   └─ subagent scout",
        "2nd dearest of 3 runs",
        "1 follow-up, for $0.01",
        "completed",
    ] {
        assert!(text.contains(part), "{part}:\n{text}");
    }
    assert_eq!(machine.ok(&[&LAST_BUILD[..], &["--format", "csv"]].concat()).lines().count(), 5);
}

#[test]
fn cost_is_split_by_token_kind_and_context_is_followed() {
    let usage = |read, write| json!({"input_tokens": 1000, "cache_read_input_tokens": read, "cache_creation_input_tokens": write});
    let file = Transcript::new("s").command("build").tool("Bash", "t", json!({})).usage(usage(0, 9000));
    let machine = machine(&[&file.result("t", json!({})).reply(99).usage(usage(9000, 10_000))]);
    machine.configure(
        prices().replace("input = 0", "input = 10\ncache_read = 1\ncache_write = 20")
            + "[budgets]\nbuild = 0.5",
    );
    let shown = machine.json(&["show", "last"]);
    let kinds = json!({"input": 0.02, "cache_read": 0.009, "cache_write": 0.38, "output": 0.1, "other": 0.0});
    assert_eq!((&shown["cost_by_kind_usd"], &shown["cost_usd"]), (&kinds, &json!(0.509)));
    assert_eq!(
        (&shown["cache_hit_rate"], &shown["context"]["per_call"]),
        (&json!(0.3), &json!([10_000, 20_000]))
    );
    let text = words(&machine.ok(&["show", "last"]));
    assert!(text.contains("from 10k to 20k tokens") && text.contains("over its budget of $0.50"), "{text}");
}

#[test]
fn last_is_the_latest_run_that_called_a_model() {
    let machine = builds();
    assert_eq!(machine.json(&["show", "last"])["id"], machine.runs(&[])[3]["id"]);
    assert!(machine.ok(&["show", "last", "--command", "idle"]).contains("no call"));
    assert_eq!(machine.json(&["show", "last", "--model", SMALL_MODEL])["cost_usd"], 0.25);
}

#[test]
fn any_unambiguous_start_of_an_id_will_do() {
    let machine = machine(&[&(0..40).fold(Transcript::new("s"), |file, _| file.command("build").reply(1))]);
    let ids: Vec<String> =
        machine.runs(&[]).iter().map(|run| run["id"].as_str().unwrap().to_owned()).collect();
    for id in [ids.iter().min().unwrap(), ids.iter().max().unwrap()] {
        for prefix in [id, &id[..7], &id[1..7], &id[..7].to_uppercase()] {
            assert_eq!(machine.json(&["show", prefix])["id"], **id);
        }
    }
    let shared =
        ids.iter().map(|id| &id[..2]).find(|start| ids.iter().filter(|id| id.starts_with(start)).count() > 1);
    for (run, cause) in
        [(shared.unwrap(), "several runs"), ("r000000000", "no run starts"), ("build", "expected `last`")]
    {
        let done = machine.run(&["show", run]);
        assert!(done.code == 2 && done.stderr.contains(cause), "{done:?}");
    }
}

#[test]
fn an_imported_run_is_explained_from_its_sums() {
    let machine = builds();
    machine.ok(&["export", "-o", "runs.csv"]);
    let (local, imported) =
        (machine.json(&LAST_BUILD), machine.json(&[&LAST_BUILD[..], &["--from", "runs.csv"]].concat()));
    for field in ["tree", "cost_by_kind_usd", "standing"] {
        assert_eq!(imported[field], local[field]);
    }
    assert!(imported["context"].is_null() && local["context"].is_object());
}

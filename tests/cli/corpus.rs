//! What the real clients wrote, against what the model server billed them.

use std::fs;

use serde_json::Value;

use crate::support::{Machine, fixture, sum};

const TOKENS: [&str; 4] = ["input", "cache_read", "cache_write", "output"];

/// The clients that have recorded scenarios.
pub fn clients() -> Vec<&'static str> {
    cmdmeter::bench::client_names().filter(|client| fixture("corpus").join(client).is_dir()).collect()
}

/// Runs a check for each of them, side by side.
pub fn for_each_client(check: fn(&str)) {
    std::thread::scope(|scope| {
        clients().into_iter().for_each(|client| _ = scope.spawn(move || check(client)))
    });
}

/// The folders of a client's scenarios, below `fixtures/`.
pub fn scenarios(client: &str) -> Vec<String> {
    let mut names = Vec::new();
    for folder in [format!("corpus/{client}"), format!("reported/{client}")] {
        let entries = fs::read_dir(fixture(&folder)).into_iter().flatten();
        names.extend(entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())));
    }
    names.retain(|name| fixture(name).join("home").exists());
    names.sort();
    assert!(!names.is_empty());
    names
}

fn assert_sums(rows: &[Value], expected: &Value, what: &str) {
    for count in TOKENS.into_iter().chain(["calls", "subagent_calls"]) {
        if let Some(expected) = expected[count].as_u64() {
            assert_eq!(sum(rows, count), expected, "{count} of {what}");
        }
    }
}

fn assert_billed(client: &str) {
    for scenario in scenarios(client) {
        let expected: Value =
            serde_json::from_slice(&fs::read(fixture(&scenario).join("expected.json")).unwrap()).unwrap();
        let machine = Machine::with_home(&format!("{scenario}/home"));
        assert_eq!(machine.run(&["scan"]).stderr, "", "{scenario}");
        let rows = machine.runs(&[]);
        assert_sums(&rows, &expected["total"], &scenario);

        let runs: Vec<_> = rows.iter().filter(|row| row["calls"].as_u64() > Some(0)).collect();
        let billed = expected["runs"].as_array().unwrap();
        assert_eq!(runs.len(), billed.len(), "runs of {scenario}");
        for (run, billed) in runs.into_iter().zip(billed) {
            let names =
                billed["command"].as_array().cloned().unwrap_or_else(|| vec![billed["command"].clone()]);
            assert!(names.contains(&run["command"]), "{scenario}: {run} is none of {names:?}");
            assert!(billed["skills"].is_null() || billed["skills"] == run["skills"], "{scenario}: {run}");
            assert_sums(std::slice::from_ref(run), billed, &format!("a run of {scenario}"));
        }
        if let Some(dollars) = expected["client_cost_usd"].as_f64() {
            let ours: f64 = rows.iter().filter_map(|row| row["cost_usd"].as_f64()).sum();
            assert!((ours - dollars).abs() < 1e-6, "{scenario}: ${ours}, and the client says ${dollars}");
        }
    }
}

#[test]
fn every_client_is_counted_as_billed() {
    for_each_client(assert_billed);
}

use serde_json::Value;

use crate::support::{Machine, fixture};

#[test]
fn the_demo_reads_cleanly_and_its_new_version_is_a_third_dearer() {
    let done = Machine::new().run(&[
        "runs",
        "--all",
        "--format",
        "json",
        "--from",
        fixture("demo").to_str().unwrap(),
    ]);
    assert_eq!((done.code, done.stderr.as_str()), (0, ""));
    let runs: Vec<Value> = serde_json::from_str(&done.stdout).unwrap();
    assert!(runs.iter().all(|run| run["cost_usd"].is_number()));
    for client in ["claude", "codex", "copilot"] {
        assert!(
            runs.iter().any(|run| run["client"] == client && run["plugin_version"] == "3.1.0"),
            "{client}"
        );
    }
    let median = |version: &str| {
        let builds =
            runs.iter().filter(|run| run["command"] == "modernize:build" && run["plugin_version"] == version);
        let mut costs: Vec<_> = builds.map(|run| run["cost_usd"].as_f64().unwrap()).collect();
        costs.sort_by(f64::total_cmp);
        assert_eq!(costs.len(), 22);
        costs[10]
    };
    let rise = median("3.1.0") / median("3.0.2") - 1.0;
    assert!((0.33..0.37).contains(&rise), "{rise}");
}

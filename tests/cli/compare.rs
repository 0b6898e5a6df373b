use serde_json::{Value, json};

use crate::planted::{SMALL_MODEL, Transcript, machine, prices, words};
use crate::support::{Machine, pick};

/// Forty skewed sizes, with a median of 1,000.
fn sizes() -> impl Iterator<Item = u64> {
    (-19..=20).map(|step: i32| {
        (1000.0 * 1.012_f64.powi(step) * 1.000_1_f64.powi(step.max(0).pow(3))).round() as u64
    })
}

fn builds(file: Transcript, version: &str, outputs: impl IntoIterator<Item = u64>) -> Transcript {
    outputs.into_iter().fold(file, |file, output| file.kit("build", version).reply(output))
}

fn versions(all: &[(&str, u64, usize)]) -> Machine {
    machine(&[&all.iter().fold(Transcript::new("s"), |file, &(version, output, runs)| {
        builds(file, version, vec![output; runs])
    })])
}

fn compare(machine: &Machine, args: &[&str]) -> Value {
    let json = machine.json(&[&["compare"], args].concat());
    json!([json["base"]["name"], json["head"]["name"], json["cost_change"], json["verdict"]])
}

#[test]
fn a_planted_rise_is_found_with_its_cause() {
    let machine = machine(&[]);
    let home = &machine;
    let build = |version, extra: u64| {
        move |file: Transcript, size: u64| {
            file.kit("build", version).delegate(home, size - 100 + extra).reply(99)
        }
    };
    let file = sizes().fold(Transcript::new("s").command("kit:build").reply(5), build("3.0.2", 0));
    sizes().fold(file, build("3.1.0", 350)).save(&machine);

    let json = machine.json(&["compare", "kit:build"]);
    assert_eq!(
        pick(&json!([json["base"], json["head"]]), &["name", "runs", "cost_p50_usd"]),
        json!([["3.0.2", 40, 1.0], ["3.1.0", 40, 1.35]])
    );
    assert_eq!((&json["cost_change"], &json["verdict"]), (&json!(0.35), &json!("dearer")));
    let [low, high] = ["cost_change_low", "cost_change_high"].map(|end| json[end].as_f64().unwrap());
    assert!((0.15..0.33).contains(&low) && (0.37..0.6).contains(&high), "{low} {high}");
    let text = words(&machine.ok(&["compare", "/build"]));
    for part in [
        "3.1.0 costs 35% more per run than 3.0.2 (",
        "40 and 40 runs); most of it is subagent output",
        "Left out 1 run with no known version",
    ] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(!text.contains("may not be the cause"), "{text}");

    let reversed = words(&machine.ok(&["compare", "build", "--base", "3.1.0", "--head", "v3.0.2"]));
    assert!(reversed.contains("3.0.2 costs 26% less per run than 3.1.0"), "{reversed}");
    machine.ok(&["export", "-o", "runs.csv"]);
    assert_eq!(machine.json(&["compare", "kit:build", "--from", "runs.csv"]), json);
}

#[test]
fn fail_above_needs_a_clear_rise_over_the_limit() {
    let code = |machine: &Machine, limit| machine.run(&["compare", "build", "--fail-above", limit]).code;
    let dearer = versions(&[("1.0", 100, 5), ("1.1", 130, 5)]);
    assert_eq!(["20", "29.5%", "30", "40", "many"].map(|limit| code(&dearer, limit)), [1, 1, 0, 0, 2]);
    assert_eq!(code(&versions(&[("1.0", 100, 5), ("1.1", 50, 5)]), "20"), 0);

    let noisy =
        builds(builds(Transcript::new("s"), "1.0", [10, 50, 100, 300, 900]), "1.1", [10, 60, 200, 300, 800]);
    let noisy = machine(&[&noisy]);
    assert_eq!(
        (compare(&noisy, &["build"]), code(&noisy, "20")),
        (json!(["1.0", "1.1", 1.0, "no-clear-change"]), 0)
    );

    for few in [versions(&[("1.0", 100, 50), ("1.1", 900, 4)]), versions(&[("1.1", 100, 9)])] {
        assert_eq!((&compare(&few, &["build"])[3], code(&few, "20")), (&json!("too-few-runs"), 2));
        assert!(few.ok(&["compare", "build"]).contains("Cannot tell"));
    }
}

#[test]
fn the_last_two_versions_go_by_number_and_hashes_by_first_use() {
    let machine = versions(&[("1.9.0", 200, 5), ("1.10.0", 300, 5), ("1.2.0", 100, 5)]);
    assert_eq!(compare(&machine, &["build"]), json!(["1.9.0", "1.10.0", 0.5, "dearer"]));
    assert_eq!(compare(&machine, &["build", "--head", "1.9.0"]), json!(["1.2.0", "1.9.0", 1.0, "dearer"]));
    assert_eq!(compare(&machine, &["build", "--base", "1.2.0"]), json!(["1.2.0", "1.10.0", 2.0, "dearer"]));
    let done = machine.run(&["compare", "build", "--base", "1.3"]);
    assert!(done.code == 2 && done.stderr.contains("1.10.0, 1.9.0 and 1.2.0"), "{done:?}");
    let done = machine.run(&["compare", "biuld"]);
    assert!(done.code == 2 && done.stderr.contains("Did you mean kit:build?"), "{done:?}");

    let hashed = versions(&[("f3a9c07b12de", 200, 5), ("0b1d44e09a7c", 100, 5)]);
    assert_eq!(compare(&hashed, &["build"]), json!(["f3a9c07b12de", "0b1d44e09a7c", -0.5, "cheaper"]));
}

#[test]
fn typed_runs_and_loaded_uses_are_never_mixed() {
    let loads = |file: Transcript, version, output| {
        (0..5).fold(file, |file, _| file.prompt("go").load("build", version).reply(output))
    };
    let loaded = loads(loads(Transcript::new("l"), "1.0", 100), "1.1", 50);
    let typed = builds(builds(Transcript::new("t"), "1.0", [100; 5]), "1.1", [200; 5]);
    let cheaper = json!(["1.0", "1.1", -0.5, "cheaper"]);
    assert_eq!(compare(&machine(&[&loaded]), &["build"]), cheaper);
    let both = machine(&[&loaded, &typed]);
    assert_eq!(compare(&both, &["build"]), json!(["1.0", "1.1", 1.0, "dearer"]));
    assert_eq!(compare(&both, &["build", "--loaded"]), cheaper);
}

#[test]
fn other_models_and_other_prices_are_pointed_out() {
    let old = builds(Transcript::new("s"), "1.0", [100; 5]).wait(86_400);
    let switched =
        machine(&[&(0..5).fold(old.clone(), |file, _| file.kit("build", "1.1").reply(150).on(SMALL_MODEL))]);
    assert!(
        words(&switched.ok(&["compare", "build"]))
            .contains("The models differ, so the plugin may not be the cause")
    );
    assert_eq!(
        compare(&switched, &["build", "--by", "model"]),
        json!(["claude-opus-5-6", SMALL_MODEL, 0.5, "dearer"])
    );

    let repriced = machine(&[&builds(old, "1.1", [100; 5])]);
    assert_eq!(repriced.json(&["compare", "build"])["prices_differ"], false);
    let periods = prices().replace("[prices.claude-opus-5-6]", "[[prices.claude-opus-5-6]]");
    repriced.configure(periods + "[[prices.claude-opus-5-6]]\nsince = 2026-03-02\noutput = 1500\n");
    let text = words(&repriced.ok(&["compare", "build"]));
    assert!(text.contains("The prices differ") && text.contains("+50% for claude-opus-5-6"), "{text}");
}

#[test]
fn a_side_can_be_a_home_or_an_export() {
    let before = versions(&[("1.0", 100, 5)]);
    let after = machine(&[&builds(Transcript::new("rewritten"), "1.0", [150; 6])]);
    let (ci, home) = (machine(&[]), after.home().display().to_string());
    let old = ci.root().join("old.csv").display().to_string();
    before.ok(&["export", "-o", &old]);
    assert_eq!(
        compare(&ci, &["build", "--base", "old.csv", "--head", &home]),
        json!(["old.csv", home, 0.5, "dearer"])
    );
    assert!(!ci.state().join("ledger.db").exists());
    assert_eq!(compare(&after, &["build", "--base", &old]), json!([old, "1.0", 0.5, "dearer"]));
    assert_eq!(compare(&ci, &["build", "--base", &home, "--head", &home])[3], "no-clear-change");

    after.ok(&["import", &old]);
    after.ok(&["export", "-o", "both.csv"]);
    assert_eq!(after.json(&["compare", "build", "--base", &old, "--head", "both.csv"])["head"]["runs"], 6);
}

#[test]
fn revisions_and_clients_can_be_the_sides() {
    let machine = versions(&[("1.0", 100, 5), ("1.0", 200, 5)]);
    let export = machine.ok(&["export"]);
    let mut rows: Vec<Vec<&str>> = export.lines().map(|line| line.split(',').collect()).collect();
    let [revision, client, output] =
        ["revision", "client", "output"].map(|name| rows[0].iter().position(|title| *title == name).unwrap());
    for row in &mut rows[1..] {
        (row[revision], row[client]) =
            if row[output] == "100" { ("f00dcafe", "codex") } else { ("c0ffee42", "claude") };
    }
    let path = machine.write("edited.csv", rows.iter().map(|row| row.join(",") + "\n").collect::<String>());
    let by = |args: &[&str]| {
        compare(&machine, &[&["build", "--from", path.to_str().unwrap(), "--by"], args].concat())
    };
    assert_eq!(by(&["revision"]), json!(["f00dcafe", "c0ffee42", 1.0, "dearer"]));
    assert_eq!(by(&["revision", "--base", "c0ff"]), json!(["c0ffee42", "f00dcafe", -0.5, "cheaper"]));
    assert_eq!(by(&["client"]), json!(["codex", "claude", 1.0, "dearer"]));
}

#[test]
fn equal_work_is_not_dearer_for_running_later_in_its_session() {
    let run = |number: u64| {
        let file = Transcript::new(&format!("s{number}")).wait(number as i64 * 100);
        let file = file.prompt("hi").call(0, 20_000, 0);
        let (version, history) = if number < 8 { ("1.0", 1_000) } else { ("2.0", 150_000) };
        let file = file.prompt("on").call(20_000, history, 0);
        file.kit("build", version).call(20_000 + history, 1_000, 1_000 + number % 8)
    };
    let machine = crate::causes::machine(&Vec::from_iter(&(0..16).map(run).collect::<Vec<_>>()));
    let verdict = |args: &[&str]| {
        let json = machine.json(&[&["compare", "build"], args].concat());
        crate::support::fields(&json, &["measure", "verdict", "own_cost_change"])
    };
    assert_eq!(verdict(&[]), json!(["own", "no-clear-change", 0.0]));
    assert_eq!(verdict(&["--measure", "cost"]), json!(["cost", "dearer", 0.0]));
    assert!(machine.ok(&["compare", "build", "--measure", "cost"]).contains("history"));
}

#[test]
fn fail_above_fails_on_a_few_runs_that_loop() {
    let base = builds(Transcript::new("s"), "1.0", 100..108);
    let machine = machine(&[&builds(base, "2.0", [1400, 100, 101, 1450, 102, 103, 1500, 104])]);
    assert_eq!(machine.run(&["compare", "build", "--fail-above", "20"]).code, 1);
}

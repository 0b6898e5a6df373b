//! The short forms, flags and filters that people bring from other tools.

use serde_json::json;

use crate::planted::{SMALL_MODEL, Transcript, machine, prices, words};
use crate::support::{Machine, pick};

const DAY: i64 = 86_400;

/// $1 and $2 on 1 March in session `abc1`, and $4 on 2 April in `abd2`.
fn two_sessions() -> Machine {
    let first = Transcript::new("abc1").command("build").reply(1000).wait(7200).prompt("hi").reply(2000);
    machine(&[&first.on(SMALL_MODEL), &Transcript::new("abd2").wait(32 * DAY).command("ship").reply(4000)])
}

#[test]
fn each_short_form_is_a_report_by_its_key() {
    let machine = two_sessions();
    for (form, key) in [("daily", "day"), ("weekly", "week"), ("monthly", "month"), ("session", "session")] {
        assert_eq!(machine.ok(&[form, "--json"]), machine.ok(&["report", "--by", key, "--format", "json"]));
        let table = words(&machine.ok(&[form]));
        assert!(["Input Output write read", "Models"].iter().all(|title| table.contains(title)), "{table}");
    }
    let rows = |args: &[&str], key| pick(&machine.json(args)["rows"], &[key, "cost_usd"]);
    assert_eq!(rows(&["daily", "--order", "desc"], "day"), json!([["2026-04-02", 4.0], ["2026-03-01", 3.0]]));
    let by_model = json!([[SMALL_MODEL, 2.0], ["claude-opus-5-6", 1.0], ["claude-opus-5-6", 4.0]]);
    assert_eq!(rows(&["monthly", "--breakdown"], "model"), by_model);
    assert_eq!(machine.json(&["report", "--by", "hour"])["rows"].as_array().unwrap().len(), 3);
    assert!(words(&machine.ok(&["report", "--tokens"])).contains("Input Output write read"));
}

#[test]
fn a_period_is_written_in_any_of_its_forms() {
    let machine = two_sessions();
    for (flag, moment, cost) in [
        ("--since", "20260402", 4.0),
        ("--until", "2026-03", 3.0),
        ("--since", "2026-03-01T12:00:00+01:00", 6.0),
        ("--until", "yesterday", 7.0),
    ] {
        assert_eq!(machine.json(&["report", flag, moment])["total"]["cost_usd"], cost, "{flag} {moment}");
    }
}

#[test]
fn a_session_is_named_by_any_unambiguous_start() {
    let machine = two_sessions();
    assert_eq!(machine.json(&["report", "--session", "abc"])["total"]["cost_usd"], 3.0);
    let unclear = machine.run(&["report", "--session", "ab"]);
    assert!(
        unclear.code == 2 && unclear.stderr.contains("abc1") && unclear.stderr.contains("abd2"),
        "{unclear:?}"
    );
    let shown = words(&machine.ok(&["show", "abc"]));
    assert!(
        ["/build", "(plain prompt)", "$3.00", "Cause"].iter().all(|part| shown.contains(part)),
        "{shown}"
    );
}

#[test]
fn runs_are_sorted_cut_and_selected() {
    let machine = two_sessions();
    let costs = |args: &[&str]| pick(&machine.runs(args).into(), &["cost_usd"]);
    assert_eq!(costs(&["--sort", "cost", "--limit", "2"]), json!([[4.0], [2.0]]));
    assert_eq!(costs(&["--limit", "2"]), json!([[2.0], [4.0]]));
    assert_eq!(costs(&["--min-cost", "$1.50"]), json!([[2.0], [4.0]]));
    assert_eq!(costs(&["--command", "(plain prompts)"]), json!([[2.0]]));
    assert!(!machine.ok(&["runs"]).contains("User"));

    let other = crate::planted::machine(&[&Transcript::new("x").command("build").reply(1)]);
    crate::team::import(&machine, &[&other.env("CMDMETER_USER", "ann").ok(&["export"])]);
    assert!(machine.ok(&["runs"]).contains("User"));
}

#[test]
fn a_percentile_of_under_five_runs_is_marked_in_tables() {
    for (runs, is_thin) in [(4, true), (5, false)] {
        let file = (0..runs).fold(Transcript::new("s"), |file, _| file.command("build").reply(100));
        assert_eq!(machine(&[&file]).ok(&[]).contains("$0.10†"), is_thin);
    }
}

#[test]
fn an_invoice_is_shared_out_to_the_cent_and_says_what_it_leaves_out() {
    let priced =
        ["a", "b", "c"].into_iter().fold(Transcript::new("s"), |file, name| file.command(name).reply(100));
    let machine = machine(&[&priced.command("d").reply(100).on("homemade")]);
    let report = machine.json(&["report", "--invoice", "100"]);
    let mut cents: Vec<_> = report["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["invoice_usd"].as_f64().map(|it| (it * 100.0).round() as u64))
        .collect();
    cents.sort();
    assert_eq!(cents, [None, Some(3333), Some(3333), Some(3334)]);
    assert_eq!(report["total"]["invoice_usd"], 100.0);
    assert!(words(&machine.ok(&["report", "--invoice", "100"])).contains("Unpriced usage gets no part"));
}

#[test]
fn two_keys_get_subtotals_and_names_of_one_project_merge() {
    let elsewhere =
        Transcript::new("t").command("build").with(json!({"cwd": "/home/dev/shop-v2"})).reply(500);
    let machine = machine(&[
        &Transcript::new("s").command("build").reply(1000).command("ship").reply(2000),
        &elsewhere,
    ]);
    machine.configure(prices() + "[projects]\nshop = [\"shop-*\"]\n[teams]\ncore = [\"dev\"]\n");
    let report = machine.json(&["report", "--by", "project,command", "--team", "core"]);
    assert_eq!(pick(&report["rows"], &["command", "cost_usd"]), json!([["ship", 2.0], ["build", 1.5]]));
    assert_eq!(pick(&report["subtotals"], &["project", "runs", "cost_usd"]), json!([["shop", 3, 3.5]]));
    assert_eq!(machine.json(&["report", "--team", "other"])["rows"], json!([]));
}

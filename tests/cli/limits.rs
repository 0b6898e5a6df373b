//! A plan's windows, and five-hour blocks.

use serde_json::{Value, json};

use crate::claude::transcript::EPOCH_MS;
use crate::codex::rollout::{self, EPOCH, Rollout, usage};
use crate::planted::{Transcript, machine};
use crate::support::{Machine, columns, pick};

const HOUR: u64 = 3600;
/// The rollouts' second 600.
const SOON: &str = "2026-09-21T14:23:20Z";

/// A call of so many tokens, after which five hours' and a week's windows are used so far.
fn reading(rollout: Rollout, total: u64, last: u64, percent: f64) -> Rollout {
    let window = |used: f64, minutes: u64| json!({"used_percent": used, "window_minutes": minutes, "resets_at": EPOCH + minutes * 60});
    rollout.event(json!({
        "type": "token_count",
        "info": {"total_token_usage": usage(total), "last_token_usage": usage(last)},
        "rate_limits": {"primary": window(percent, 300), "secondary": window(percent / 10.0, 10_080)},
    }))
}

/// From 10%, `build` takes the window to 30% and `ship` to 40%.
fn on_a_plan() -> Machine {
    let first = reading(Rollout::new(1).start(2).prompt("hi"), 100, 100, 10.0).complete();
    let built = reading(first.command(60, "build"), 2_100, 2_000, 30.0).complete();
    rollout::machine(&[&reading(built.command(120, "ship"), 3_100, 1_000, 40.0).complete()])
}

#[test]
fn each_window_has_its_use_its_reset_and_who_used_it() {
    let windows = &on_a_plan().json(&["limits", "--until", SOON])["windows"];
    let expected = json!([
        ["codex", "five_hour", 40.0, "2026-09-21T19:13:20.000Z"],
        ["codex", "seven_day", 4.0, "2026-09-28T14:13:20.000Z"],
    ]);
    assert_eq!(pick(windows, &["client", "name", "used_percent", "resets_at"]), expected);
    // 40% in ten minutes leaves fifteen.
    assert!(windows[0]["runs_out_at"].as_str().unwrap().starts_with("2026-09-21T14:38:2"), "{windows}");
    let used = pick(&windows[0]["commands"], &["command", "limit_percent"]);
    assert_eq!(used.as_array().unwrap()[..2], [json!(["kit:build", 20.0]), json!(["kit:ship", 10.0])]);
}

#[test]
fn runs_and_reports_have_their_share_of_the_shortest_window() {
    let machine = on_a_plan();
    assert_eq!(pick(&machine.json(&["runs"]), &["limit_percent"]), json!([[20.0], [10.0]]));
    assert_eq!(machine.json(&["report", "--command", "kit:*"])["total"]["limit_percent"], 30.0);
    assert_eq!(machine.json(&["show", "last"])["limit_percent"], 10.0);
}

#[test]
fn a_rise_is_shared_by_cost_between_runs_that_were_at_work_together() {
    let before = reading(Rollout::new(1).start(2).prompt("hi"), 100, 100, 10.0).complete();
    let quiet = Rollout::new(50).command(60, "ship").count(1_000, 1_000).complete();
    let built = reading(before.command(70, "build"), 3_100, 3_000, 18.0).complete();
    let runs = rollout::machine(&[&built, &quiet]).json(&["runs"]);
    assert_eq!(pick(&runs, &["command", "limit_percent"]), json!([["kit:ship", 2.0], ["kit:build", 6.0]]));
}

#[test]
fn without_readings_there_is_no_share_and_no_window() {
    let machine = machine(&[&Transcript::new("s").command("build").reply(100)]);
    assert_eq!(columns(&machine.runs(&[]), "limit_percent"), json!([[null]]));
    assert_eq!(machine.json(&["limits"]), json!({"windows": []}));
    assert!(machine.run(&["limits"]).stderr.contains("--status-line"));
}

fn blocks(machine: &Machine, args: &[&str], fields: &[&str]) -> Value {
    pick(&machine.json(&[&["blocks"], args].concat())["blocks"], fields)
}

#[test]
fn a_block_starts_on_the_hour_of_the_first_call_after_the_last() {
    let hours = |count: u64| (count * HOUR) as i64;
    // Calls at 10:30, 14:30, 15:30 (in the same run) and 22:30.
    let long_run = Transcript::new("s").wait(1800).prompt("a").reply(1000).wait(hours(4)).prompt("b").tool(
        "Bash",
        "t",
        json!({}),
    );
    let machine = machine(&[&long_run
        .wait(hours(1))
        .result("t", json!({}))
        .reply(2000)
        .wait(hours(7))
        .prompt("c")
        .reply(4000)]);
    let expected = json!([
        ["2026-03-01T10:00:00.000Z", "2026-03-01T15:00:00.000Z", false, 1.001],
        ["2026-03-01T15:00:00.000Z", "2026-03-01T20:00:00.000Z", false, 2.0],
        ["2026-03-01T22:00:00.000Z", "2026-03-02T03:00:00.000Z", false, 4.0],
    ]);
    assert_eq!(blocks(&machine, &[], &["started_at", "ends_at", "active", "cost_usd"]), expected);
    assert_eq!(blocks(&machine, &["--active"], &[]), json!([]));
}

#[test]
fn a_block_with_readings_is_the_plans_own_window() {
    let expected = json!([["2026-09-21T14:13:20.000Z", "2026-09-21T19:13:20.000Z", 40.0]]);
    assert_eq!(blocks(&on_a_plan(), &[], &["started_at", "ends_at", "used_percent"]), expected);
}

#[test]
fn an_active_block_has_a_burn_rate_and_a_projection() {
    let two_hours_ago = chrono::Utc::now().timestamp() - EPOCH_MS / 1000 - 2 * HOUR as i64;
    let machine = machine(&[&Transcript::new("s").wait(two_hours_ago).prompt("a").reply(4000)]);
    let block = &machine.json(&["blocks", "--active"])["blocks"][0];
    let dollars = |field: &str| block[field].as_f64().unwrap();
    assert!((1.8..2.1).contains(&dollars("burn_usd_per_hour")), "{block}");
    assert!((7.5..10.1).contains(&dollars("projected_cost_usd")), "{block}");
}

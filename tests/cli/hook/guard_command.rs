//! `cmdmeter guard`.

use super::*;
use crate::support::{fields, pick};

/// Runs of $1, $12 and $18 on one day, and of $3 and $30 on the next.
fn history(settings: &str) -> Machine {
    let first =
        Transcript::new("s1").prompt("a").reply(100).prompt("b").reply(1200).command("big").reply(1800);
    let second = Transcript::new("s2").wait(86_400).prompt("c").reply(300).command("big").reply(3000);
    machine(&[&first, &second], settings)
}

fn cuts(answer: &Value) -> Value {
    pick(&answer["would_stop"], &["command", "cost_usd", "limit", "saving_usd"])
}

#[test]
fn it_replays_past_runs_against_the_limits() {
    let machine = history("[guard]\nwarn_run = 2\nstop_run = 10\n[guard.commands]\n'b*' = { stop_run = 20 }");
    let answer = machine.json(&["guard"]);
    assert_eq!(cuts(&answer), json!([["big", 30.0, "stop_run", 10.0], [null, 12.0, "stop_run", 2.0]]));
    assert_eq!(fields(&answer, &["runs", "would_warn", "saving_usd", "today_usd"]), json!([5, 4, 12.0, 0.0]));
    assert_eq!(answer["commands"], json!([{"command": "b*", "warn_run": 2.0, "stop_run": 20.0}]));
    let page = machine.ok(&["guard"]).replace('\n', " ");
    assert!(page.contains("would have warned of 4 and stopped 2, saving up to $12.00."), "{page}");
    assert_eq!(machine.json(&["guard", "--command", "big"])["saving_usd"], 10.0);
}

#[test]
fn what_one_limit_saves_is_not_saved_again_by_the_other() {
    let answer = history("[guard]\nstop_run = 10\nstop_day = 15").json(&["guard"]);
    assert_eq!(
        cuts(&answer),
        json!([
            ["big", 30.0, "stop_run", 20.0],
            ["big", 18.0, "stop_day", 14.0],
            [null, 12.0, "stop_run", 2.0]
        ])
    );
}

#[test]
fn without_a_guard_it_offers_limits_and_tries_any() {
    let machine = history("");
    assert!(machine.ok(&["guard"]).starts_with("The guard is off"));
    assert_eq!(
        pick(
            &machine.json(&["guard"])["candidates"],
            &["limit", "limit_usd", "over", "out_of", "saving_usd"]
        ),
        json!([
            ["stop_run", 10.0, 3, 5, 30.0],
            ["stop_run", 20.0, 1, 5, 10.0],
            ["stop_day", 20.0, 2, 2, 24.0]
        ])
    );
    assert_eq!(cuts(&machine.json(&["guard", "--stop-run", "$25"])), json!([["big", 30.0, "stop_run", 5.0]]));
}

#[test]
fn it_gives_todays_spend() {
    let (old, new) = (begun("s1", 24 * 60).prompt("a").reply(700), begun("s2", 5).prompt("b").reply(250));
    let machine = at_noon(machine(&[&old, &new], "[guard]\nstop_day = 2"));
    assert!(
        machine
            .ok(&["guard"])
            .contains("Today's runs have cost $2.50 of $2.00 (stop_day). Prompts are refused")
    );
}

#[test]
fn a_pause_lasts_as_long_as_asked_even_with_broken_settings() {
    let machine = history("[guard]\nstop_day = 2");
    for (words, minutes) in [(&[][..], 60), (&["90m"], 90), (&["1h 30min"], 90), (&["2D"], 2880)] {
        let before = chrono::Utc::now().timestamp_millis();
        machine.ok(&[&["guard", "pause"], words].concat());
        let after = chrono::Utc::now().timestamp_millis();
        let end =
            chrono::DateTime::parse_from_rfc3339(machine.json(&["guard"])["paused_until"].as_str().unwrap());
        assert!(
            (before..=after).contains(&(end.unwrap().timestamp_millis() - minutes * 60_000)),
            "{words:?}"
        );
    }
    for mistake in ["30", "soon", "999years"] {
        assert!(machine.run(&["guard", "pause", mistake]).stderr.contains("such as 30m"), "{mistake}");
    }
    machine.ok(&["guard", "pause", "0s"]);
    assert_eq!(machine.json(&["guard"])["paused_until"], Value::Null);

    machine.configure("[guard");
    machine.ok(&["guard", "pause"]);
    assert!(machine.run(&["guard"]).stderr.contains("the guard stops nothing until this is mended"));
}

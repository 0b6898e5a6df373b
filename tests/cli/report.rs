use serde_json::{Value, json};

use crate::planted::{SMALL_MODEL, Transcript, machine, prices, words};
use crate::support::{Machine, pick, sum};

const HOUR: i64 = 3600;
const KEYS: &str =
    "command plugin version skill agent client model project branch user team session day week month";

fn rows(machine: &Machine, args: &[&str], fields: &[&str]) -> Value {
    pick(&machine.json(&[&["report"], args].concat())["rows"], fields)
}

#[test]
fn percentiles_are_by_nearest_rank_over_runs_with_calls_and_a_price() {
    let priced =
        (1..=20).fold(Transcript::new("s"), |file, n| file.command("build").wait(n).reply(n as u64 * 100));
    let file = priced.command("build").reply(9999).on("homemade").wait(9).command("build");
    let report = machine(&[&file]).json(&["report"]);
    let fields = [
        "runs",
        "cost_usd",
        "unpriced_calls",
        "cost_p50_usd",
        "cost_p95_usd",
        "duration_p50_ms",
        "duration_p95_ms",
    ];
    let expected = json!([[22, 21.0, 1, 1.0, 1.9, 11_000, 20_000]]);
    assert_eq!(pick(&report["rows"], &fields), expected);
    assert_eq!(pick(&json!([report["total"]]), &fields), expected);
}

#[test]
fn typed_loaded_plain_and_unrecorded_usage_each_have_a_row() {
    let file = Transcript::new("s").kit("lint", "1.0").reply(400).wait(HOUR);
    let file = file.prompt("tidy").load("lint", "1.0").reply(300).prompt("hi").reply(199).total(0, 40, 1000);
    assert_eq!(
        rows(
            &machine(&[&file]),
            &[],
            &["command", "trigger", "kind", "runs", "cost_usd", "share", "cost_p50_usd"]
        ),
        json!([
            ["kit:lint", "typed", "command", 1, 0.4, 0.4, 0.4],
            ["kit:lint", "loaded", "prompt", 1, 0.3, 0.3, 0.3],
            [null, null, "prompt", 2, 0.2, 0.2, 0.001],
            [null, null, "unrecorded", 0, 0.1, 0.1, null],
        ])
    );
}

#[test]
fn a_key_that_splits_runs_takes_percentiles_over_their_parts() {
    let machine = machine(&[]);
    let run = |file: Transcript, output| file.command("build").delegate(&machine, output).reply(99);
    [10, 20, 30].into_iter().fold(Transcript::new("s"), run).save(&machine);
    let fields = ["agent", "runs", "cost_p50_usd", "cost_p95_usd"];
    assert_eq!(
        rows(&machine, &["--by", "agent"], &fields),
        json!([[null, 3, 0.1, 0.1], ["scout", 3, 0.02, 0.03]])
    );
    let total = &machine.json(&["report", "--by", "agent"])["total"];
    assert_eq!((&total["runs"], &total["cost_p50_usd"]), (&json!(3), &json!(0.12)));
    assert_eq!(rows(&machine, &["--model", SMALL_MODEL], &["command", "cost_usd"]), json!([["build", 0.06]]));
}

#[test]
fn every_grouping_adds_up_to_the_same_total() {
    let machine = Machine::with_home("demo");
    let runs = machine.runs(&[]);
    let cost = |rows: &[Value]| rows.iter().filter_map(|row| row["cost_usd"].as_f64()).sum::<f64>();
    for keys in KEYS.split(' ').chain(["week,command,model", "version,agent,skill"]) {
        for follow_ups in [None, Some("--with-follow-ups")] {
            let args: Vec<_> = ["report", "--no-scan", "--by", keys].into_iter().chain(follow_ups).collect();
            let report = machine.json(&args);
            let rows = report["rows"].as_array().unwrap();
            for field in
                ["calls", "subagent_calls", "input", "cache_read", "cache_write", "output", "reasoning"]
            {
                assert_eq!(sum(rows, field), sum(&runs, field), "{args:?} {field}");
                assert_eq!(report["total"][field], sum(&runs, field), "{args:?} {field}");
            }
            assert!((cost(rows) - cost(&runs)).abs() < 1e-9, "{args:?}");
            assert!(keys.split(',').all(|key| rows[0].get(key).is_some()), "{args:?}");
        }
    }
}

#[test]
fn follow_ups_join_their_command_and_change_no_total() {
    let evening = Transcript::new("s").wait(14 * HOUR - 300).command("plan").reply(100);
    let file =
        evening.prompt("yes").reply(20).wait(600).prompt("go on").reply(3).wait(HOUR).prompt("new").reply(50);
    let machine = machine(&[&file]);
    let fields = ["command", "runs", "cost_usd", "cost_p50_usd", "duration_p50_ms"];
    let with =
        |args: &[&str], fields: &[&str]| rows(&machine, &[&["--with-follow-ups"], args].concat(), fields);
    assert_eq!(with(&[], &fields), json!([["plan", 1, 0.123, 0.123, 3000], [null, 1, 0.05, 0.05, 1000]]));
    assert_eq!(with(&["--command", "plan"], &fields), json!([["plan", 1, 0.123, 0.123, 3000]]));
    assert_eq!(with(&["--since", "2026-03-02"], &fields[..3]), json!([[null, 1, 0.05], ["plan", 1, 0.003]]));
    assert_eq!(
        with(&["--by", "day"], &["day", "cost_usd"]),
        rows(&machine, &["--by", "day"], &["day", "cost_usd"])
    );
}

#[test]
fn days_are_formed_in_the_users_zone_across_a_clock_change() {
    let times = ["03-28T22:59", "03-28T23:01", "03-29T21:59", "03-29T22:01", "03-31T22:01"];
    let file = times.iter().fold(Transcript::new("s"), |file, time| {
        let stamp = |second| json!({"timestamp": format!("2026-{time}:{second}Z")});
        file.command("build").with(stamp("00")).reply(1).with(stamp("01"))
    });
    let berlin = |args: &[&str], key| {
        rows(
            &machine(&[&file]),
            &[&["--timezone", "europe/berlin", "--by", key], args].concat(),
            &[key, "runs"],
        )
    };
    let days = json!([["2026-03-28", 1], ["2026-03-29", 2], ["2026-03-30", 1], ["2026-04-01", 1]]);
    assert_eq!(berlin(&[], "day"), days);
    assert_eq!(berlin(&[], "week"), json!([["2026-03-23", 3], ["2026-03-30", 2]]));
    assert_eq!(berlin(&[], "month"), json!([["2026-03", 4], ["2026-04", 1]]));
    assert_eq!(
        berlin(&["--since", "2026-03-29", "--until", "2026-03-29"], "day"),
        json!([["2026-03-29", 2]])
    );
    let rule = cfg!(unix).then_some("CET-1CEST,M3.5.0,M10.5.0/3");
    for zone in ["Europe/Berlin", ":Europe/Berlin"].into_iter().chain(rule) {
        assert_eq!(
            rows(&machine(&[&file]).env("TZ", zone), &["--by", "day"], &["day", "runs"]),
            days,
            "{zone}"
        );
    }
}

#[test]
fn rows_are_ordered_key_by_key_and_ties_by_name() {
    let day = |file: Transcript, b, c| file.command("b").reply(b).command("c").reply(c).command("a").reply(b);
    let file = day(day(Transcript::new("s"), 10, 5).wait(24 * HOUR), 10, 30);
    assert_eq!(
        rows(&machine(&[&file]), &["--by", "command,day"], &["command", "output"]),
        json!([["c", 5], ["c", 30], ["a", 10], ["a", 10], ["b", 10], ["b", 10]])
    );
}

#[test]
fn a_command_or_skill_without_calls_still_has_its_row() {
    let file = Transcript::new("s").prompt("go").load("lint", "1.0").command("model");
    let machine = machine(&[&file]);
    assert_eq!(
        rows(&machine, &[], &["command", "runs", "calls"]),
        json!([[null, 1, 1], ["kit:lint", 1, 0], ["model", 1, 0]])
    );
    assert_eq!(rows(&machine, &["--plugin", "kit"], &["command", "runs"]), json!([["kit:lint", 1]]));
}

#[test]
fn aliases_teams_and_budgets_change_only_the_view() {
    let file =
        Transcript::new("s").command("maintain-repo").reply(300).command("repo-maintenance").reply(100);
    let machine = machine(&[&file]);
    let before = machine.runs(&[]);
    let settings =
        "[aliases]\nmaintain-repo = 'repo-maintenance'\n[teams]\n'd*' = 'core'\n[budgets]\n'repo-*' = 0.1\n";
    machine.configure(prices() + settings);
    for filter in [&[][..], &["--command", "/maintain-repo"]] {
        let args = [&["--by", "team,command"], filter].concat();
        assert_eq!(
            rows(&machine, &args, &["team", "command", "runs"]),
            json!([["core", "repo-maintenance", 2]])
        );
    }
    assert_eq!(pick(&machine.json(&["runs"]), &["over_budget"]), json!([[true], [false]]));
    let table = machine.ok(&["runs"]);
    assert_eq!(table.matches("over $0.10").count(), 1, "{table}");
    machine.configure(prices());
    assert_eq!(machine.runs(&[]), before);
}

#[test]
fn an_empty_answer_says_why() {
    let machine =
        machine(&[&Transcript::new("s").kit("build", "1.0").reply(1).kit("review", "1.0").reply(1)]);
    for typo in ["kit:biuld", "build"] {
        let done = machine.run(&["report", "--command", typo, "--format", "json"]);
        assert_eq!(serde_json::from_str::<Value>(&done.stdout).unwrap()["rows"], json!([]));
        assert!(done.code == 0 && done.stderr.contains("Did you mean kit:build?"), "{done:?}");
    }
    assert!(machine.run(&["runs", "--since", "2030-01-01"]).stderr.contains("from 2026-03-01 to 2026-03-01"));
    let done = Machine::new().run(&[]);
    assert!(
        done.code == 0 && done.stderr.contains(".claude") && done.stderr.contains("--from fixtures/demo")
    );
}

#[test]
fn the_audit_and_an_export_also_suggest_the_nearest_command() {
    let machine = machine(&[&Transcript::new("s").kit("build", "1.0").reply(1)]);
    for args in [&["audit"][..], &["audit", "--format", "json"], &["audit", "--log"], &["export"]] {
        let done = machine.run(&[args, &["--command", "kit:biuld"]].concat());
        assert!(done.code == 0 && done.stderr.contains("Did you mean kit:build?"), "{args:?}: {done:?}");
    }
}

#[test]
fn a_file_of_another_kind_is_called_that() {
    let machine = Machine::new();
    for (file, code, said) in
        [("notes.txt", 2, "is no transcript, and has no header row"), ("notes.jsonl", 0, "is no transcript")]
    {
        let done = machine.run(&["--from", machine.write(file, "{\"note\": 1}\n").to_str().unwrap()]);
        assert!(done.code == code && done.stderr.contains(said), "{done:?}");
    }
}

#[test]
fn a_flag_before_the_command_gets_a_tip() {
    let done = Machine::new().run(&["--no-scan", "runs"]);
    assert!(done.code == 2 && done.stderr.contains("put the command first: cmdmeter runs"), "{done:?}");
}

#[test]
fn the_bare_command_adds_projects_and_runs_where_prompts_are_over_half() {
    let prompts = (1..=6).fold(Transcript::new("p"), |file, n| file.prompt("hi").reply(n * 100));
    let with_command = |output| machine(&[&prompts, &Transcript::new("c").command("build").reply(output)]);
    assert!(!with_command(2100).ok(&[]).contains("by project"));
    let machine = with_command(450);
    let text = machine.ok(&[]);
    assert_eq!(text, machine.ok(&["report"]));
    assert!(words(&text).contains("shop 7 "), "{text}");
    let dearest = text.split_once("dearest runs").unwrap().1.split_once("Largest cause").unwrap().0;
    let costs: Vec<_> = dearest.split_whitespace().filter(|word| word.starts_with('$')).collect();
    assert_eq!(costs, ["$0.60", "$0.50", "$0.45", "$0.40", "$0.30"]);
    assert_eq!(text.matches("list prices").count(), 1);
}

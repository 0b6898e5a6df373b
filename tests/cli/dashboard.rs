use std::fs;

use chrono::{Days, NaiveDate, NaiveTime};
use serde_json::{Value, json};

use crate::support::{Machine, files_in};

/// An export with a command's run for each entry: `day`, `dollars`, and any columns to overwrite.
fn export(runs: impl IntoIterator<Item = Value>) -> Vec<u8> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    for (number, run) in runs.into_iter().enumerate() {
        let day: NaiveDate = run["day"].as_str().unwrap().parse().unwrap();
        let stamp = format!("t{}", day.and_time(NaiveTime::MIN).and_utc().timestamp_millis() + 43_200_000);
        let row = json!({
            "run_id": format!("r{number:016x}"), "client": "claude", "session": "s", "kind": "command",
            "command": "kit:build", "plugin": "kit", "plugin_version": "1.0", "revision": "", "source": "",
            "follows": "", "duration_ms": 1000, "outcome": "completed", "continuations": 0, "project": "shop",
            "branch": "", "user": "ann", "model": "m", "skill": "", "agent": "", "skill_details": "",
            "calls": 1, "input": 10, "cache_read": 0, "cache_write": 0, "cache_write_1h": 0, "output": 5,
            "reasoning": 0, "web_searches": 0, "unpriced_calls": 0, "basis": "exact",
            "cost_nanos": run["dollars"].as_u64().map_or(json!(""), |dollars| json!(dollars * 1_000_000_000)),
            "started_stamp": stamp, "changed_stamp": stamp, "exported_stamp": stamp,
            "state": "live", "part": 1, "parts": 1, "exact": "", "format": "cmdmeter-1",
        });
        let row = row.as_object().unwrap();
        if number == 0 {
            csv.write_record(row.keys()).unwrap();
        }
        let cells = row.iter().map(|(column, usual)| run.get(column).unwrap_or(usual));
        csv.write_record(cells.map(|cell| cell.as_str().map_or(cell.to_string(), str::to_owned))).unwrap();
    }
    csv.into_inner().unwrap()
}

fn run_on(day: u32, dollars: u64) -> Value {
    json!({"day": format!("2025-03-{day:02}"), "dollars": dollars})
}

fn page(machine: &Machine, args: &[&str]) -> String {
    machine.ok(&[&["dashboard", "-o", "page.html"], args].concat());
    fs::read_to_string(machine.root().join("page.html")).unwrap()
}

fn team_page(machine: &Machine, runs: impl IntoIterator<Item = Value>, args: &[&str]) -> String {
    machine.write("team/all.csv", export(runs));
    page(machine, &[&["--from", "home/team"], args].concat())
}

/// The words of a section, as a reader without script sees them.
fn section(page: &str, id: &str) -> String {
    let (_, rest) = page.split_once(&format!("<section id=\"{id}\"")).unwrap();
    let markup = rest.split_once("</section>").unwrap().0;
    let texts = markup.split('<').map(|piece| piece.split_once('>').unwrap().1);
    texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ").replace("&#x2f;", "/")
}

#[track_caller]
fn assert_says(page: &str, id: &str, words: &str) {
    let text = section(page, id);
    assert!(text.contains(words), "no {words:?} in {text:?}");
}

#[test]
fn the_demo_s_figures_are_those_of_report_compare_and_audit() {
    let machine = Machine::with_home("demo");
    let dollars = |amount: &Value| format!("${:.2}", amount.as_f64().unwrap());
    for filters in [&[][..], &["--client", "claude", "--since", "2026-12-01", "--model", "*opus*"]] {
        let page = page(&machine, filters);
        let report = |key| machine.json(&[&["report", "--by", key], filters].concat());
        let by_command = report("command");
        assert_says(&page, "headline", &format!("Spend {}", dollars(&by_command["total"]["cost_usd"])));
        assert_says(&page, "headline", &format!("Runs {}", by_command["total"]["runs"]));
        let build =
            &by_command["rows"].as_array().unwrap().iter().find(|row| row["command"] == "modernize:build");
        let [cost, p50, p95] =
            ["cost_usd", "cost_p50_usd", "cost_p95_usd"].map(|it| dollars(&build.unwrap()[it]));
        assert_says(&page, "commands", &format!("/modernize:build {} {cost}", build.unwrap()["runs"]));
        assert_says(&page, "commands", &format!("{p50} {p95}"));
        for key in ["user", "project", "client", "model"] {
            let top = &report(key)["rows"][0];
            let name = top[key].as_str().unwrap();
            assert_says(&page, "breakdowns", &format!("By {key} {name} {}", dollars(&top["cost_usd"])));
        }
        for row in report("day")["rows"].as_array().unwrap() {
            let day: NaiveDate = row["day"].as_str().unwrap().parse().unwrap();
            assert_says(
                &page,
                "spend",
                &format!("{} {}", day.format("%b %-d, %Y"), dollars(&row["cost_usd"])),
            );
        }
        let compared = machine.json(&[&["compare", "modernize:build"], filters].concat());
        assert_says(&page, "spreads", compared["summary"].as_str().unwrap());
        let runs = machine.runs(filters);
        let dearest = runs.iter().max_by_key(|run| (run["cost_usd"].as_f64().unwrap() * 1e9) as u64).unwrap();
        assert_says(&page, "dearest", &dearest["id"].as_str().unwrap()[..9]);
    }
    let audit = machine.json(&["audit"]);
    let unused = audit.as_array().unwrap().iter().filter(|row| row["findings"] == json!(["never-ran"]));
    assert_says(&page(&machine, &[]), "audit", &format!("{} never-ran", unused.count()));
}

#[test]
fn a_chosen_period_is_set_against_as_many_days_before_it() {
    let runs = [run_on(1, 100), run_on(2, 3), run_on(8, 5), run_on(9, 4), run_on(15, 6), run_on(16, 100)];
    let page = team_page(&Machine::new(), runs, &["--since", "2025-03-09", "--until", "2025-03-15"]);
    assert_says(&page, "headline", "Spend $10.00 ▲ 25% from $8.00 in the previous 7 days");
    assert_says(&page, "headline", "Mar 2 – Mar 8, 2025");
    assert_says(&page, "commands", "/kit:build 2 $10.00 100% $4.00 $6.00 1s ▲ 25%");
    assert_says(&page, "spend", "Mar 9, 2025 $4.00 Mon, Mar 10, 2025 $0.00");
}

#[test]
fn all_time_compares_its_last_week_with_the_one_before() {
    let page = team_page(&Machine::new(), [run_on(1, 100), run_on(2, 8), run_on(15, 6)], &[]);
    assert_says(&page, "headline", "Spend $114.00 ▼ 25% last 7 days $8.00 → $6.00");
}

#[test]
fn a_runaway_run_falls_into_the_last_bin_of_its_spread() {
    let runs = std::iter::repeat_n(run_on(1, 4), 20).chain([run_on(2, 900)]);
    let page = team_page(&Machine::new(), runs, &[]);
    assert_says(&page, "spreads", "$4.00 to $4.20 20 runs");
    assert_says(&page, "spreads", "$4.80 and over 1 run");
}

#[test]
fn a_period_that_the_records_do_not_cover_is_said_to_be_so() {
    let of = |since| {
        let runs = [run_on(7, 1), run_on(12, 9)];
        team_page(&Machine::new(), runs, &["--since", since, "--until", "2025-03-15"])
    };
    assert_says(&of("2025-03-09"), "headline", "Records begin only on Mar 7, 2025");
    assert_says(&of("2025-03-01"), "headline", "no earlier period");
}

#[test]
fn one_day_or_none_still_makes_a_page() {
    let machine = Machine::new();
    assert!(page(&machine, &[]).contains("No runs yet"));
    let page = team_page(&machine, [run_on(5, 0)], &[]);
    assert_says(&page, "headline", "Spend $0.00 Runs 1");
    assert!(!page.contains("NaN") && !page.contains("inf%"));
    let page = team_page(&machine, [run_on(5, 1)], &["--user", "bo"]);
    assert!(page.contains("No runs match these filters") && page.contains("user: bo"));
}

#[test]
fn figures_that_are_not_exact_are_marked_and_explained() {
    let runs = [
        json!({"day": "2025-03-01", "dollars": 3, "command": "guess", "basis": "estimated"}),
        json!({"day": "2025-03-02", "dollars": 2, "command": "half", "basis": "partial"}),
        json!({"day": "2025-03-03", "command": "local", "model": "home-made", "unpriced_calls": 1}),
    ];
    let page = team_page(&Machine::new(), runs, &[]);
    for words in ["/guess 1 ~$3.00", "/half 1 ≥$2.00", "/local 1 ?*"] {
        assert_says(&page, "commands", words);
    }
    for words in ["Spend ≥$5.00*", "~ Estimated", "≥ Partial", "* Unpriced: leaves out home-made"] {
        assert_says(&page, "headline", words);
    }
    assert_says(&page, "spend", "Mar 3, 2025 ?*");
}

#[test]
fn teams_budgets_an_allow_list_and_stale_exports_show() {
    let machine = Machine::new();
    machine.configure("[teams]\n\"a*\" = \"Web\"\n[budgets]\n\"kit:*\" = 5\n");
    machine.write("allowed.txt", "kit:*\n");
    let runs = [run_on(1, 7), json!({"day": "2025-03-02", "dollars": 3, "user": "bo", "command": "rogue"})];
    let page = team_page(&machine, runs, &["--allow", "home/allowed.txt"]);
    assert_says(&page, "breakdowns", "By team Web $7.00 70% (no team) $3.00 30%");
    assert_says(&page, "dearest", "/kit:build 1.0 over budget $7.00");
    assert_says(&page, "audit", "1 not-allowed It ran, and matches no line of the allow list. rogue claude");
    assert_says(&page, "audit", "1 over-budget");
    assert!(page.contains("the latest export from ann and bo is over a week old"));
}

/// Fills every list and chart, with names that are long and made of what escaping expands most.
#[test]
fn the_fullest_page_is_under_two_megabytes_and_its_names_stay_text() {
    let name = |number: u64| format!("</script><img src=x>{0}{number}{0}{number}", "\"".repeat(200));
    let days = (0..160).chain((0..160).map(|week| week * 7)).chain((0..170).map(|month| month * 30));
    let runs = days.flat_map(|ago| [ago; 9]).zip(0..).map(|(ago, number): (u64, u64)| {
        let (kind, command) = match number % 9 {
            0 => ("prompt", 0),
            1 => ("unrecorded", 0),
            2 => ("command", 100 + number),
            main => ("command", main),
        };
        json!({
            "day": (NaiveDate::from_ymd_opt(2025, 3, 1).unwrap() - Days::new(ago)).to_string(), "dollars": 99,
            "kind": kind, "command": name(command), "plugin": name(command), "plugin_version": name(number % 5),
            "user": name(number % 70), "project": name(number), "client": name(number % 70),
            "model": name(number % 70), "basis": "partial", "unpriced_calls": 1,
        })
    });
    let machine = Machine::new();
    let teams = (0..70).map(|number| format!("'{0}' = '{0}'\n", name(number)));
    machine.configure(format!("[budgets]\n'*' = 1\n[teams]\n{}", teams.collect::<String>()));
    machine.write("allowed.txt", "nothing\n");
    let page = team_page(&machine, runs, &["--allow", "home/allowed.txt"]);
    assert!(page.len() < 1_900_000, "{} bytes", page.len());
    assert_eq!((page.matches("</script").count(), page.matches("<img").count()), (1, 0));
    assert_says(&page, "commands", "/&lt;/script&gt;&lt;img src=x&gt;&quot;");
    assert_says(&page, "commands", "298 more commands ≥$29,502*");
    assert_says(&page, "breakdowns", "And 10 more users");
    assert_says(&page, "spend", "The last 160 months");
}

#[test]
fn a_failure_leaves_the_old_page_and_no_other_file() {
    let machine = Machine::new();
    let old = machine.write("out/page.html", "old");
    let failed = machine.run(&["dashboard", "-o", "home/out/page.html", "--allow", "missing.txt"]);
    assert_eq!((failed.code, fs::read_to_string(&old).unwrap().as_str()), (2, "old"));
    machine.ok(&["dashboard", "-o", "home/out/page.html"]);
    assert_eq!(files_in(old.parent().unwrap()).len(), 1);
    assert!(fs::read_to_string(&old).unwrap().starts_with("<!doctype html>"));
    let failed = machine.run(&["dashboard", "-o", "nowhere/page.html"]);
    assert!(failed.code == 2 && failed.stderr.contains("cannot write nowhere/page.html"), "{failed:?}");
}

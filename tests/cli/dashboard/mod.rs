//! The one-file page. The served pages share its templates.

mod changes;
mod serve;

use std::fs;

use chrono::{Days, NaiveDate};
use serde_json::{Value, json};

use crate::pages::{export, run_on};
use crate::support::{Machine, files_in};

fn page(machine: &Machine, args: &[&str]) -> String {
    machine.ok(&[&["dashboard", "-o", "page.html"], args].concat());
    fs::read_to_string(machine.root().join("page.html")).unwrap()
}

fn team_page(machine: &Machine, runs: impl IntoIterator<Item = Value>, args: &[&str]) -> String {
    machine.write("team/all.csv", export(runs));
    page(machine, &[&["--from", "home/team"], args].concat())
}

/// The words of a piece of a page, as a reader without script sees them.
fn words(markup: &str) -> String {
    let texts = markup.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    let text = texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    text.replace("&#x2f;", "/").replace("&#x27;", "'")
}

fn markup<'a>(page: &'a str, id: &str) -> &'a str {
    let (_, rest) =
        page.split_once(&format!("<section id=\"{id}\"")).unwrap_or_else(|| panic!("no section {id}"));
    rest.split_once("</section>").unwrap().0
}

fn section(page: &str, id: &str) -> String {
    words(markup(page, id))
}

fn dollars(amount: &Value) -> String {
    format!("${:.2}", amount.as_f64().unwrap())
}

#[track_caller]
fn assert_says(page: &str, id: &str, words: &str) {
    let text = section(page, id);
    assert!(text.contains(words), "no {words:?} in {text:?}");
}

#[test]
fn the_demo_s_figures_are_those_of_report_why_compare_and_audit() {
    let machine = Machine::with_home("demo");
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
        let why = machine.json(&[&["why"], filters].concat());
        for cost in
            [&why["causes_usd"]["history"], &why["causes_usd"]["cache_miss"], &why["tools"][0]["cost_usd"]]
        {
            assert_says(&page, "why", &dollars(cost));
        }
        assert_says(&page, "why", &format!("up to {}", dollars(&why["advice"][0]["saving_usd"])));
        let runs = machine.runs(filters);
        let dearest = runs.iter().max_by_key(|run| (run["cost_usd"].as_f64().unwrap() * 1e9) as u64).unwrap();
        assert_says(&page, "dearest", &dearest["id"].as_str().unwrap()[..9]);
    }
    let audit = machine.json(&["audit"]);
    let unused = audit.as_array().unwrap().iter().filter(|row| row["findings"] == json!(["never-ran"]));
    assert_says(&page(&machine, &[]), "audit", &format!("{} never-ran", unused.count()));
}

#[test]
fn a_spike_names_its_commands_users_and_run() {
    let usual =
        (0..7).map(|kind| json!({"day": "2025-03-01", "dollars": 50, "command": format!("usual{kind}")}));
    let spike = [("bo", 30), ("bo", 2), ("cy", 1)].map(
        |(user, dollars)| json!({"day": "2025-03-02", "dollars": dollars, "user": user, "command": "rare"}),
    );
    let page = team_page(&Machine::new(), usual.chain(spike), &[]);
    assert_says(&page, "spend", "Mar 2, 2025 $33.00 /rare $33.00 Users bo $32.00 cy $1.00 Dearest run");
    assert_says(
        &page,
        "days",
        "Mar 2, 2025 $33.00 3 /rare $33.00 bo $32.00 cy $1.00 /rare $30.00 bo r00000000",
    );
}

#[test]
fn a_runaway_run_falls_into_the_last_bin_of_its_spread() {
    let runs = std::iter::repeat_n(run_on(1, 4), 20).chain([run_on(2, 900)]);
    let page = team_page(&Machine::new(), runs, &[]);
    assert_says(&page, "spreads", "$4.00 to $4.20 20 runs");
    assert_says(&page, "spreads", "$4.80 and over 1 run");
}

#[test]
fn one_day_or_none_still_makes_a_page() {
    let machine = Machine::new();
    assert!(page(&machine, &[]).contains("No runs yet"));
    let page = team_page(&machine, [run_on(5, 0)], &[]);
    assert_says(&page, "headline", "Spend $0.00 Runs 1");
    assert!(!page.contains("NaN") && !page.contains("inf%"));
    let page =
        team_page(&machine, [run_on(5, 1)], &["--user", "bo", "--since", "2025-02", "--until", "2025-03"]);
    assert!(page.contains("No runs match these filters") && page.contains("user: bo"));
    assert_says(&page, "empty", "Feb 1 – Mar 31, 2025");
}

#[test]
fn an_empty_inventory_an_open_run_and_the_way_to_show_are_explained() {
    let machine = Machine::new();
    let open = json!({"day": "2025-03-01", "dollars": 3, "outcome": "open"});
    let relative = team_page(&machine, [open], &[]);
    assert_says(&relative, "audit", "No installed command or skill was found");
    assert_says(&relative, "dearest", "/kit:build 1.0 no recorded end");
    assert!(words(&relative).contains("no recorded end is still at work, or its client was stopped"));
    assert_says(&relative, "dearest", "cmdmeter show RUN --from home/team explains one");
    let whole = page(&machine, &["--from", machine.home().join("team").to_str().unwrap()]);
    assert_says(&whole, "dearest", "cmdmeter show RUN --from …/team explains one");
}

#[test]
fn what_ran_without_approval_is_at_the_top_with_who_and_when_and_all_of_it_is_listed() {
    let machine = Machine::new();
    machine.write("allowed.txt", "kit:*\n");
    let rogue = |number| json!({"day": "2025-03-02", "dollars": 1, "user": "bo", "command": format!("rogue{number}x")});
    let again = json!({"day": "2025-03-04", "dollars": 1, "user": "cy", "command": "rogue7x"});
    let page = team_page(
        &machine,
        (0..45).map(rogue).chain([again, run_on(1, 7)]),
        &["--allow", "home/allowed.txt"],
    );
    assert!(page.find("id=\"unapproved\"").unwrap() < page.find("id=\"headline\"").unwrap());
    assert_says(
        &page,
        "unapproved",
        "45 commands ran without approval rogue7x in claude, last by cy on 2025-03-04 12:00",
    );
    assert_says(&page, "unapproved", "1 more user bo on 2025-03-02 12:00");
    for id in ["unapproved", "audit"] {
        (0..45).for_each(|number| assert_says(&page, id, &format!("rogue{number}x")));
    }
    assert!(
        markup(&page, "unapproved").contains("href=\"#not-allowed\"") && page.contains("id=\"not-allowed\"")
    );
}

#[test]
fn never_ran_does_not_claim_to_cover_what_the_filters_leave_out() {
    let machine = Machine::with_home("demo");
    let caveat = "never-ran covers only the runs that the filters select";
    assert_says(&page(&machine, &["--project", "billing"]), "audit", caveat);
    assert!(!page(&machine, &[]).contains(caveat));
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
    assert_says(&page, "commands", "Not listed: 483 more commands: ≥$47,817*");
    assert_says(&page, "breakdowns", "And 55 more users");
    assert_says(&page, "spend", "The 160 months of Dec 1, 2011 – Mar 1, 2025");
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

//! `push` and `--from URL` against a real server.

mod copies;
mod questions;
mod server;

use serde_json::{Value, json};

use crate::support::Machine;
use crate::team::{Sheet, import, members, parent_and_child};
use crate::transcript::{Transcript, machine};
use server::{ClickHouse, Fault};

/// The manual's queries, in order.
fn documented_queries() -> Vec<&'static str> {
    let blocks = include_str!("../../../docs/teams.md").split("```sql").skip(1);
    let blocks = blocks.map(|block| block.split_once("```").unwrap().0.trim());
    blocks.filter(|block| block.starts_with("SELECT")).collect()
}

/// Each field that the query gives must equal that of the report's row in the same place.
fn assert_same(rows: &[Value], report: &[Value]) {
    assert_eq!(rows.len(), report.len(), "{rows:?} {report:?}");
    for (row, reported) in rows.iter().zip(report) {
        for (field, value) in row.as_object().unwrap() {
            let expected = reported.get(field).unwrap_or_else(|| panic!("no {field} in {reported}"));
            let is_same = match (value.as_f64(), expected.as_f64()) {
                (Some(value), Some(expected)) => (value - expected).abs() < 1e-10,
                _ => value == expected || (value == "" && expected.is_null()),
            };
            assert!(is_same, "{field}: {row} against {reported}");
        }
    }
}

fn assert_totals(server: &ClickHouse, machine: &Machine) {
    assert_same(&server.rows(documented_queries()[0]), &[machine.json(&["report"])["total"].clone()]);
}

#[test]
fn the_documented_queries_match_the_report_whoever_pushes() {
    let (server, members, lead) = (ClickHouse::start(), members(), Machine::new());
    for member in &members {
        member.ok(&["push", &server.url()]);
        import(&lead, &[member.ok(&["export"])]);
    }
    assert_totals(&server, &lead);
    lead.ok(&["push", &server.url()]);
    assert_totals(&server, &lead);
    let [_, by_command, by_day] = documented_queries()[..] else { panic!("three queries") };
    for (query, keys) in [(by_command, "command"), (by_day, "day,user")] {
        let mut report = lead.json(&["report", "--by", keys, "--timezone", "Europe/Berlin"]);
        let (mut rows, report) = (server.rows(query), report["rows"].as_array_mut().unwrap());
        let key = |row: &Value| {
            ["command", "trigger", "day", "user"].map(|key| row[key].as_str().unwrap_or("").to_owned())
        };
        report.retain(|row| keys != "command" || !row["command"].is_null());
        rows.sort_by_key(key);
        report.sort_by_key(key);
        assert_same(&rows, report);
    }
}

#[test]
fn a_run_that_grew_merged_lost_a_slice_or_was_repriced_counts_once() {
    let (server, (parent, child)) = (ClickHouse::start(), parent_and_child());
    let unrecorded = Transcript::new("t").command("plan").reply(1).total(0, 20, 8);
    let member = machine(&[&child, &unrecorded]);
    let push = || {
        let said = member.ok(&["push", &server.url()]);
        assert_totals(&server, &member);
        said
    };
    assert!(push().starts_with("Pushed 2 new or changed runs"));
    assert!(push().starts_with("Pushed 0 new or changed runs"));
    member.write(parent.path(), parent.text());
    assert!(push().contains("withdrew 1"));
    member.write(
        unrecorded.path(),
        Transcript::new("t").command("plan").reply(1).reply(7).total(0, 20, 8).text(),
    );
    push();
    member.configure("[prices.claude-opus-5-6]\ninput = 1000\noutput = 1000\n");
    push();

    // A later copy of a run, on another model than the one pushed.
    let other = Sheet::parse(&machine(&[&Transcript::new("u").command("x").reply(1)]).ok(&["export"]));
    let stamp = |stamp: &'static str| other.clone().map("changed_stamp", move |_| stamp.into());
    for copy in [stamp("t1000000000000"), stamp("t1000000000001").map("model", |_| "other-model".into())] {
        import(&member, &[copy.text(b',')]);
        assert!(push().starts_with("Pushed 1 new or changed run "));
    }
    assert_eq!(server.run("SELECT model FROM cmdmeter_slices WHERE command = 'x'"), "other-model\n");
}

#[test]
fn a_push_that_is_cut_off_resumes_and_counts_nothing_twice() {
    let server = ClickHouse::start();
    let member = machine(&[&Transcript::new("s").command("build").reply(1)]);
    import(&member, &[Sheet::parse(&member.ok(&["export"])).multiplied(7000).text(b',')]);
    let (url, fault) = server.relay();
    // A batch is 5,000 runs, and about 7 MB. The first arrives though its answer is lost.
    for met in [Fault::CutAfter(1_000_000), Fault::LostAnswer, Fault::CutAfter(1_000_000)] {
        *fault.lock().unwrap() = met;
        let done = member.run(&["push", &url]);
        assert!(done.code == 2 && done.stderr.contains("the connection failed"), "{done:?}");
    }
    *fault.lock().unwrap() = Fault::None;
    assert!(member.ok(&["push", &url]).starts_with("Pushed 2,001 new"));
    assert_totals(&server, &member);
}

#[test]
fn a_table_that_was_dropped_is_filled_again() {
    let (server, member) = (ClickHouse::start(), machine(&[&Transcript::new("s").command("build").reply(1)]));
    member.ok(&["push", &server.url()]);
    server.run("DROP TABLE cmdmeter_runs");
    member.ok(&["push", &server.url()]);
    assert_totals(&server, &member);
}

#[test]
fn a_password_and_a_database_are_used() {
    let server = ClickHouse::start();
    server.run("CREATE DATABASE costs");
    let push = |password, database| {
        let member =
            machine(&[&Transcript::new("s").command("build").reply(7)]).env("CLICKHOUSE_USER", "pusher");
        member
            .env("CLICKHOUSE_PASSWORD", password)
            .run(&["push", &format!("{}/?database={database}", server.url())])
    };
    let refused = push("mistaken", "costs");
    assert!(refused.code == 2 && refused.stderr.contains("CLICKHOUSE_PASSWORD"), "{refused:?}");
    let lost = push("s3cret", "nowhere");
    assert!(lost.code == 2 && lost.stderr.contains("nowhere"), "{lost:?}");
    assert_eq!(push("s3cret", "costs").code, 0);
    assert_eq!(server.rows("SELECT output FROM costs.cmdmeter_slices"), [json!({"output": 7})]);
}

#[test]
fn a_forgotten_run_leaves_the_view_and_then_the_table() {
    let server = ClickHouse::start();
    let member = machine(&[&Transcript::new("s").command("secret").reply(1).command("build").reply(2)]);
    member.ok(&["push", &server.url()]);
    member.ok(&["forget", "--command", "secret", "--yes"]);
    member.ok(&["push", &server.url()]);
    assert_totals(&server, &member);
    server.run("OPTIMIZE TABLE cmdmeter_runs FINAL");
    assert!(!server.run("SELECT * FROM cmdmeter_runs").contains("secret"));
}

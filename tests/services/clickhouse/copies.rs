//! Several machines and releases pushing to one table.

use serde_json::{Value, json};

use super::assert_totals;
use super::server::ClickHouse;
use crate::support::{Machine, fixture};
use crate::team::{Sheet, half_and_whole, import, members};
use crate::transcript::machine;

fn sum(server: &ClickHouse, column: &str) -> Value {
    server.rows(&format!("SELECT sum({column}) AS total FROM cmdmeter_slices"))[0]["total"].clone()
}

#[test]
fn the_fuller_copy_stays_until_a_later_reader_corrects_it_or_it_is_forgotten() {
    let (server, (half, whole)) = (ClickHouse::start(), half_and_whole());
    for desktop_is_first in [true, false] {
        server.run("DROP TABLE IF EXISTS cmdmeter_runs");
        let mut machines = [machine(&[&whole]), machine(&[&half])];
        machines.iter().for_each(|machine| drop(machine.ok(&["scan"])));
        machines.rotate_left(usize::from(!desktop_is_first));
        machines.iter().for_each(|machine| drop(machine.ok(&["push", &server.url()])));
        assert_eq!(sum(&server, "calls"), 10);
    }
    let (lead, corrected) = (Machine::new(), Sheet::parse(&machine(&[&half]).ok(&["export"])));
    import(&lead, &[corrected.map("reader", |_| "99".into()).text(b',')]);
    lead.ok(&["push", &server.url()]);
    assert_eq!(sum(&server, "calls"), 2);

    let member = machine(&[&whole]);
    member.ok(&["forget", "--all", "--yes"]);
    member.ok(&["push", &server.url()]);
    machine(&[&whole]).ok(&["push", &server.url()]);
    assert_eq!(server.run("SELECT run_id FROM cmdmeter_slices"), "");
}

#[test]
fn a_member_and_the_lead_send_nothing_twice() {
    let (server, [member, ..], lead) = (ClickHouse::start(), members(), Machine::new());
    import(&lead, &[member.ok(&["export"])]);
    assert!(!lead.ok(&["push", &server.url()]).starts_with("Pushed 0 "));
    for machine in [&member, &lead, &member] {
        assert!(machine.ok(&["push", &server.url()]).starts_with("Pushed 0 "));
        server.run("OPTIMIZE TABLE cmdmeter_runs FINAL");
    }
    assert_totals(&server, &member);
}

#[test]
fn an_older_table_is_upgraded_in_place_and_still_takes_older_pushes() {
    let (server, lead) = (ClickHouse::start(), Machine::new());
    // What the first release sent to an empty server, for the runs of `export-1.csv`.
    let recorded = std::fs::read_to_string(fixture("formats/push-1.sql")).unwrap();
    let statements: Vec<&str> = recorded.split(";\n").collect();
    statements.iter().for_each(|statement| drop(server.run(statement)));
    lead.ok(&["import", fixture("formats/export-1.csv").to_str().unwrap()]);
    let (cost, report) = (sum(&server, "cost_nanos"), lead.json(&["report"]));
    assert_eq!(lead.json(&["report", "--from", &server.url()]), report);

    assert!(lead.ok(&["push", &server.url()]).starts_with("Pushed 0 "));
    assert_eq!(sum(&server, "other_nanos"), cost);
    server.run(&statements[2].replace(r#""run_id":"r"#, r#""run_id":"x"#));
    assert_eq!(sum(&server, "other_nanos"), cost.as_i64().unwrap() * 2);

    let demo = Machine::with_home("demo");
    demo.ok(&["push", &server.url()]);
    let exported = Sheet::parse(&demo.ok(&["export"]));
    for column in ["work_nanos", "cache_miss_nanos", "idle_miss_nanos", "tier_nanos"] {
        assert!(exported.sum(column) > 0 && sum(&server, column) == exported.sum(column), "{column}");
    }
    let dearest = "SELECT tool FROM cmdmeter_tools WHERE command = 'modernize:build' GROUP BY tool
                   ORDER BY sum(cost_nanos) DESC LIMIT 1";
    assert_eq!(server.rows(dearest), [json!({"tool": "Bash"})]);
}

//! Which copy of a run counts.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Machine, without};
use crate::team::{Sheet, by_id, import, members, parent_and_child, runs_of};
use crate::transcript::{Transcript, columns, machine};

/// The output tokens of each run, after importing the files one by one.
fn outputs_after(files: &[&String]) -> serde_json::Value {
    let lead = Machine::new();
    import(&lead, files);
    columns(&lead, &["output"])
}

#[test]
fn three_homes_imported_in_any_order_twice_give_all_their_runs() {
    let members = members();
    let (files, runs) = (members.each_ref().map(|member| member.ok(&["export"])), runs_of(&members));
    for (field, value) in
        [("basis", json!("estimated")), ("kind", json!("unrecorded")), ("cost_usd", json!(null))]
    {
        assert!(runs.iter().any(|run| run[field] == value), "the homes should show {field} {value}");
    }
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let (lead, files) = (Machine::new(), order.map(|member| &files[member]));
        let count = runs.iter().filter(|run| run["kind"] != "unrecorded").count();
        assert_eq!(
            import(&lead, &files),
            format!("Read 3 files: {count} runs added, 0 updated, 0 already known.\n")
        );
        assert_eq!(
            import(&lead, &files),
            format!("Read 3 files: 0 runs added, 0 updated, {count} already known.\n")
        );
        assert_eq!(by_id(lead.runs(&[])), runs);
        assert_eq!(lead.ok(&["export", "--user", "björn"]), members[1].ok(&["export"]));
    }
}

#[test]
fn from_reads_a_file_or_a_folder_and_leaves_the_ledger_alone() {
    let (members, lead) = (members(), Machine::new());
    for (member, path) in members.iter().zip(["team/a.csv", "team/b.CSV", "team/more/c.csv"]) {
        lead.write(path, member.ok(&["export"]));
    }
    lead.write("team/budget.csv", "team,dollars\nweb,100\n");
    lead.write("team/~$a.csv", "run_id,format");
    assert_eq!(by_id(lead.runs(&["--from", "home/team"])), runs_of(&members));
    assert_eq!(by_id(lead.runs(&["--from", "home/team/a.csv"])), runs_of(&members[..1]));
    assert!(lead.run(&["runs", "--from", "home/team"]).stderr.contains("budget.csv has no header row"));
    assert!(!lead.state().exists());
}

#[test]
fn the_latest_copy_wins_in_either_order() {
    let (parent, child) = parent_and_child();
    let member = machine(&[&parent]);
    let stale = member.ok(&["export"]);
    member.write(child.path(), child.text());
    let fresh = member.ok(&["export"]);
    assert_eq!(outputs_after(&[&fresh, &stale]), json!([[23]]));
    let lead = Machine::new();
    assert_eq!(import(&lead, &[&stale, &fresh]), "Read 2 files: 1 run added, 1 updated, 0 already known.\n");
    assert_eq!(columns(&lead, &["output"]), json!([[23]]));
}

#[test]
fn a_stale_copy_does_not_become_the_latest_by_being_exported_again() {
    let (parent, child) = parent_and_child();
    let (member, relay) = (machine(&[&parent]), Machine::new());
    let stale = member.ok(&["export"]);
    member.write(child.path(), child.text());
    let fresh = member.ok(&["export"]);
    import(&relay, &[stale]);
    assert_eq!(outputs_after(&[&fresh, &relay.ok(&["export"])]), json!([[23]]));
}

#[test]
fn a_subagent_exported_before_its_parent_is_not_counted_twice() {
    let (parent, child) = parent_and_child();
    let member = machine(&[&child]);
    let orphan = member.ok(&["export"]);
    assert_eq!(outputs_after(&[&orphan]), json!([[20]]));
    member.write(parent.path(), parent.text());
    let joined = member.ok(&["export"]);
    assert!(Sheet::parse(&joined).column("state").contains(&"merged"));
    assert_eq!(outputs_after(&[&orphan, &joined]), json!([[23]]));
    assert_eq!(outputs_after(&[&joined, &orphan]), json!([[23]]));
    assert_eq!(outputs_after(&[&orphan, &member.ok(&["export", "--command", "build"])]), json!([[23]]));
}

#[test]
fn local_calls_beat_an_import_that_is_no_fuller_before_or_after_they_are_read() {
    let (parent, child) = parent_and_child();
    let more_in_total = Transcript::new("t").command("build").reply(1).total(0, 20, 8);
    let all_recorded = Transcript::new("t").command("build").reply(1).reply(7).total(0, 20, 8);
    for (theirs, mine) in [
        (vec![&child], vec![&parent, &child]),
        (vec![&parent, &child], vec![&parent, &child]),
        (vec![&more_in_total], vec![&all_recorded]),
    ] {
        let expected = machine(&mine).runs(&[]);
        for scans_first in [true, false] {
            let lead = machine(&mine);
            if scans_first {
                lead.ok(&["scan"]);
            }
            import(&lead, &[machine(&theirs).env("CMDMETER_USER", "other").ok(&["export"])]);
            assert_eq!(lead.runs(&[]), expected, "scans first: {scans_first}");
        }
    }
}

#[test]
fn an_import_beats_a_local_run_that_has_no_calls() {
    let begun = Transcript::new("s").command("build").meta("Build it.");
    let lead = machine(&[&begun]);
    let file = machine(&[&begun.reply(5)]).ok(&["export"]);
    assert_eq!(columns(&lead, &["output"]), json!([[0]]));
    import(&lead, &[file]);
    assert_eq!(columns(&lead, &["output"]), json!([[5]]));
}

#[test]
fn filtered_exports_of_one_run_add_up_and_never_shrink_it() {
    let (parent, child) = parent_and_child();
    let member = machine(&[&parent, &child]);
    let [whole, opus, haiku] =
        ["*", "*opus*", "*haiku*"].map(|model| member.ok(&["export", "--model", model]));
    assert_eq!(outputs_after(&[&haiku]), json!([[20]]));
    for files in [[&whole, &opus], [&opus, &whole], [&opus, &haiku]] {
        assert_eq!(outputs_after(&files), json!([[23]]));
    }
}

#[test]
fn imported_runs_keep_their_price_until_their_source_reprices_them() {
    const DEAR: &str = "[prices.claude-opus-5-6]\ninput = 1000\noutput = 1000\n";
    let (member, lead) = (machine(&[&Transcript::new("s").command("build").reply(990)]), machine(&[]));
    let cheap = member.ok(&["export"]);
    lead.write(".claude/projects/p/own.jsonl", Transcript::new("own").command("mine").reply(1).text());
    lead.ok(&["scan"]);
    import(&lead, &[&cheap]);
    lead.configure(DEAR);
    assert_eq!(lead.runs(&["--command", "build"]), member.runs(&[]));
    member.configure(DEAR);
    import(&lead, &[&member.ok(&["export"]), &cheap]);
    assert_eq!(lead.runs(&["--command", "build"])[0]["cost_usd"], 1.0);
}

#[test]
fn a_member_who_sets_a_name_later_renames_the_runs_already_exported() {
    let (member, lead) = (machine(&[&Transcript::new("s").command("build").reply(1)]), Machine::new());
    let unnamed = member.ok(&["export"]);
    member.configure("user = 'ann'\n");
    import(&lead, &[&unnamed, &member.ok(&["export"]), &unnamed]);
    assert_eq!(columns(&lead, &["user"]), json!([["ann"]]));
}

#[test]
fn users_whose_latest_export_is_over_a_week_old_are_named() {
    let file = |user| machine(&[&Transcript::new(user).command("build").reply(1)]).env("CMDMETER_USER", user);
    let aged = |export: &str, days: i64| {
        let back = |stamp: &str| format!("t{}", stamp[1..].parse::<i64>().unwrap() - days * 86_400_000);
        Sheet::parse(export).map("exported_stamp", back).text(b',')
    };
    let [ann, bo, cy] = ["ann", "bo", "cy"].map(|user| file(user).ok(&["export"]));
    let lead = Machine::new();
    let said = import(&lead, &[aged(&ann, 6), aged(&bo, 8), aged(&ann, 30)]);
    assert!(said.contains("from bo is over a week old") && !said.contains("ann"), "{said}");
    assert!(!import(&lead, &[bo]).contains("week"));

    let untouched = fs::File::options().write(true).open(lead.write("cy.csv", cy)).unwrap();
    untouched.set_modified(SystemTime::now() - Duration::from_secs(20 * 86_400)).unwrap();
    assert!(lead.ok(&["import", "home/cy.csv"]).contains("from cy is over a week old"));
    assert!(lead.run(&["report", "--from", "home"]).stderr.contains("from cy is over a week old"));
}

#[cfg(unix)]
#[test]
fn an_import_that_is_killed_leaves_the_ledger_as_it_was() {
    use std::io::Write;
    use std::process::Stdio;

    use crate::support::{CLI, sum};

    let lead = machine(&[&Transcript::new("s").command("build").reply(1)]);
    let (before, file) = (lead.runs(&[]), Sheet::parse(&lead.ok(&["export"])).multiplied(3000).text(b','));
    let mut importing = lead.command(CLI, &["import", "/dev/stdin"]).stdin(Stdio::piped()).spawn().unwrap();
    // The pipe holds little, so most of the runs are merged once this returns, and the file has not ended.
    importing.stdin.as_mut().unwrap().write_all(file.as_bytes()).unwrap();
    importing.kill().unwrap();
    importing.wait().unwrap();
    let db = rusqlite::Connection::open(lead.state().join("ledger.db")).unwrap();
    assert_eq!(db.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
    assert_eq!(lead.runs(&[]), before);
    import(&lead, &[file]);
    assert_eq!(sum(&lead.runs(&[]), "output"), 3001);
}

#[test]
fn a_forgotten_run_is_in_no_export_and_no_import_brings_it_back() {
    let (parent, child) = parent_and_child();
    let member = machine(&[&child]).env("CMDMETER_EXPORT_DIR", "team");
    let (orphan, lead) = (member.ok(&["export"]), Machine::new());
    member.write(parent.path(), parent.text());
    member.ok(&["scan"]);
    let joined = member.ok(&["export"]);
    import(&lead, &[&joined]);
    for machine in [&member, &lead] {
        machine.ok(&["forget", "--project", "shop", "--yes"]);
        import(machine, &[&orphan, &joined]);
        assert_eq!(columns(machine, &["id"]), json!([]));
        assert!(!machine.ok(&["export"]).contains("shop"));
    }
    let month = fs::read_dir(member.root().join("team")).unwrap().next().unwrap().unwrap().path();
    assert!(!fs::read_to_string(month).unwrap().contains("shop"));
}

#[test]
fn answers_on_the_merged_ledger_equal_those_on_the_sources() {
    let (members, lead) = (members(), Machine::with_home("demo"));
    import(&lead, &members.each_ref().map(|member| member.ok(&["export"])));
    let questions: [&[&str]; 4] = [
        &["report", "--with-follow-ups"],
        &["report", "--by", "version,skill,agent,model,branch,day"],
        &["audit", "--log"],
        &["compare", "modernize:build"],
    ];
    for (member, user, asked) in [(0, "ann@example.com", 4), (1, "björn", 3), (2, "007", 3)] {
        for question in &questions[..asked] {
            let merged = lead.json(&[question, &["--no-scan", "--user", user][..]].concat());
            let [merged, own] =
                [merged, members[member].json(question)].map(|it| without("limit_percent", it));
            assert_eq!(merged, own, "{user}: {question:?}");
        }
    }
    // Only the machine that ran a command can find it not installed.
    let at_home = members[0].ok(&["audit", "--format", "csv"]).replace("not-installed", "");
    assert_eq!(lead.ok(&["audit", "--no-scan", "--user", "ann@*", "--format", "csv"]), at_home);
}

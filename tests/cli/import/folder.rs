//! A shared folder, as sync tools and people leave it.

use std::fs;

use serde_json::json;

use crate::support::{Machine, files_in, pick};
use crate::team::Sheet;
use crate::transcript::{Transcript, machine};

fn builds(user: &str) -> Transcript {
    Transcript::new(user).command("build").reply(1)
}

fn export_of(user: &str) -> String {
    machine(&[&builds(user)]).env("CMDMETER_USER", user).ok(&["export"])
}

/// The users in the lead's report of the folder, and its warnings.
fn look(lead: &Machine) -> (Vec<String>, String) {
    let mut users: Vec<String> =
        lead.runs(&["--from", "home/team"]).iter().map(|run| run["user"].as_str().unwrap().into()).collect();
    users.sort();
    (users, lead.run(&["report", "--from", "home/team"]).stderr)
}

#[test]
fn a_placeholder_is_named_unless_its_file_is_there_too() {
    let lead = Machine::new();
    lead.write("team/ann.csv", export_of("ann"));
    for placeholder in [".ann.csv.icloud", ".bo.csv.icloud", "more/cy.CSV.nextcloud", ".~lock.ann.csv#"] {
        lead.write(format!("team/{placeholder}"), "");
    }
    for said in [look(&lead).1, lead.run(&["import", "home/team"]).stderr] {
        assert!(said.contains("bo.csv was left out") && said.contains("cy.CSV was left out"), "{said}");
        assert!(!said.contains("ann"), "{said}");
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_or_named() {
    use std::os::unix::fs::symlink;
    let lead = Machine::new();
    let team = lead.write("team/ann.csv", export_of("ann")).with_file_name("");
    lead.write("elsewhere/bo.csv", export_of("bo"));
    for (target, link) in
        [("../elsewhere", "web"), ("../gone.csv", "cy.csv"), ("../gone", "ops"), (".", "loop")]
    {
        symlink(target, team.join(link)).unwrap();
    }
    let (users, said) = look(&lead);
    assert_eq!(users, ["ann", "bo"]);
    assert!(
        said.contains("cy.csv was left out: it is a link to nothing") && said.contains("ops was left"),
        "{said}"
    );
    assert!(!said.contains("loop"), "{said}");
}

#[test]
fn stray_transcripts_hide_no_export_and_take_no_members_run() {
    let lead = Machine::new().env("CMDMETER_USER", "lead");
    lead.write("team/ann.csv", export_of("ann"));
    lead.write("team/bo.csv", export_of("bo"));
    lead.write("team/ann.jsonl", builds("ann").text());
    lead.write("team/stray.jsonl", builds("stray").text());
    let (users, said) = look(&lead);
    assert_eq!(users, ["ann", "bo", "lead"]);
    assert!(said.contains("2 transcripts among the exports"), "{said}");

    // With a client's own folder in it, it passes for a home.
    lead.write(format!("team/{}", builds("stray").path()), builds("stray").text());
    let said = look(&lead).1;
    assert!(said.contains("without its exports") && said.contains("bo.csv"), "{said}");
}

#[test]
fn a_torn_file_is_mended_by_its_owners_next_scan() {
    let member = machine(&[&builds("ann").command("plan").reply(2)]).env("CMDMETER_EXPORT_DIR", "~/team");
    member.ok(&["scan"]);
    let path = fs::read_dir(member.home().join("team")).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&path).unwrap();
    let zeroed = [&whole[..whole.len() - 50], &[0; 50]].concat();
    for torn in [&whole[..whole.len() - 30], &zeroed] {
        fs::write(&path, torn).unwrap();
        assert_eq!(member.run(&["report", "--from", "home/team"]).code, 2);
        member.ok(&["scan"]);
        assert_eq!(member.runs(&["--from", "home/team"]), member.runs(&[]));
    }
}

#[test]
fn a_run_forgotten_after_a_change_of_name_is_in_no_file() {
    let member = machine(&[&builds("s").command("secret").reply(2)]).env("CMDMETER_EXPORT_DIR", "~/team");
    member.configure("user = 'ann'");
    member.ok(&["scan"]);
    let theirs = member.write("team/ann-0123456789ab-2026-03.csv", export_of("other"));
    member.configure("user = 'anna'");
    member.ok(&["forget", "--command", "secret", "--yes"]);
    let runs = member.runs(&["--from", "home/team"]);
    assert_eq!(pick(&runs.into(), &["command"]), json!([["build"], ["build"]]));
    assert!(theirs.exists() && files_in(&member.home().join("team")).len() == 2);
}

#[test]
fn a_long_damaged_file_among_short_ones_takes_only_itself_along() {
    let lead = Machine::new();
    let long = Sheet::parse(&export_of("bo")).multiplied(33_000).text(b',');
    lead.write("team/a.csv", export_of("ann"));
    lead.write("team/b.csv", &long[..long.len() - 20]);
    lead.write("team/c.csv", export_of("cy"));
    let done = lead.run(&["import", "home/team"]);
    assert_eq!((done.code, &done.stdout[..27]), (2, "Read 2 files: 2 runs added,"));
    assert_eq!(lead.runs(&[]).len(), 2);
}

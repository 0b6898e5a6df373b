//! The audit of a folder of exports that carry their members' inventories.

use super::*;
use crate::team::Sheet;

const MANIFEST: &str = "market/modernize/.claude-plugin/plugin.json";
const PLUGIN: [&str; 4] = ["--plugin", "modernize", "--client", "claude"];

fn member(user: &str, version: &str) -> Home {
    let mut home = Home::new();
    home.machine = home.machine.env("CMDMETER_USER", user);
    home.machine.write(MANIFEST, json!({"name": "modernize", "version": version}).to_string());
    for client in [".codex", ".copilot"] {
        fs::remove_dir_all(home.machine.home().join(client)).unwrap();
    }
    home
}

/// Ann has 3.10.0 and ran its lint. Bo has 3.9.0 and ran nothing. Cy has not upgraded, and ran `kit:wrap`.
fn lead() -> Home {
    let (ann, bo, cy) = (member("ann", "3.10.0"), member("bo", "3.9.0"), member("cy", "1.0.0"));
    ann.types("shop", "modernize:lint");
    cy.sessions.set(5);
    cy.types("shop", "kit:wrap");
    let lead = member("lead", "9.0.0");
    lead.machine.write("team/ann.csv", ann.machine.ok(&["export"]));
    bo.machine.env("CMDMETER_EXPORT_DIR", lead.machine.home().join("team").to_str().unwrap()).ok(&["scan"]);
    lead.machine.write("team/cy.csv", Sheet::parse(&cy.machine.ok(&["export"])).in_format_1().text(b','));
    lead
}

fn of_team(more: &[&'static str]) -> Vec<&'static str> {
    [&["--from", "../team"], more].concat()
}

#[test]
fn it_says_who_has_what_who_is_behind_and_what_nobody_ran() {
    let lead = lead();
    let rows = lead.rows("shop", &of_team(&[]));
    assert_eq!(
        fields(
            row(&rows, "claude", "modernize:lint"),
            &["plugin_version", "installed_versions", "behind", "findings"]
        ),
        json!(["3.10.0", {"3.10.0": ["ann"], "3.9.0": ["bo"]}, ["bo"], ["behind"]])
    );
    assert_eq!(
        fields(row(&rows, "claude", "kit:wrap"), &["installed_by", "users", "findings"]),
        json!([["ann", "bo"], ["cy"], []])
    );
    assert_eq!(row(&rows, "claude", "kit:pack")["findings"], json!(["never-ran"]));
    assert!(rows.iter().all(|row| row["source"] != "project"));
    let shown = lead.audit("shop", &of_team(&PLUGIN[..2])).stdout;
    for expected in ["3.9.0, behind 3.10.0", "carry none: cy.", "nobody ran it"] {
        assert!(shown.contains(expected), "{expected}: {shown}");
    }
    assert!(lead.audit("shop", &of_team(&["--format", "csv"])).stderr.contains("carry none: cy."));
    assert_eq!(
        [&[][..], &["--fail-on", "behind"]].map(|more| lead.audit("shop", &of_team(more)).code),
        [0, 1]
    );
}

#[test]
fn under_a_filter_it_claims_nothing_of_the_others() {
    let lead = lead();
    let rows = lead.rows("shop", &of_team(&["--user", "bo"]));
    assert_eq!(
        fields(row(&rows, "claude", "modernize:lint"), &["installed_by", "findings"]),
        json!([["bo"], ["never-ran", "behind"]])
    );
    for filter in [["--user", "bo"], ["--project", "garden"], ["--since", "2026-11-03"]] {
        let shown = lead.audit("shop", &of_team(&filter)).stdout;
        assert!(
            shown.contains("only the runs that the filters select") && !shown.contains("nobody"),
            "{shown}"
        );
    }
    assert_eq!(having(&lead.rows("shop", &of_team(&["--user", "cy"])), "never-ran"), [""; 0]);
}

#[test]
fn a_members_latest_inventory_counts_until_the_member_is_forgotten() {
    let (bo, lead) = (member("bo", "3.9.0"), member("lead", "3.10.0"));
    bo.types("shop", "modernize:lint");
    let old = bo.machine.ok(&["export"]);
    bo.machine.write(MANIFEST, r#"{"name":"modernize","version":"3.11.0"}"#);
    let files = [bo.machine.ok(&["export"]), old];
    let versions =
        || row(&lead.rows("shop", &PLUGIN), "claude", "modernize:lint")["installed_versions"].clone();
    crate::team::import(&lead.machine, &files);
    assert_eq!(versions(), json!({"3.10.0": ["lead"], "3.11.0": ["bo"]}));
    lead.machine.ok(&["forget", "--user", "bo", "--yes"]);
    crate::team::import(&lead.machine, &files);
    assert_eq!(versions(), json!({"3.10.0": ["lead"]}));
}

#[test]
fn an_inventory_adds_no_row_and_no_path_and_stays_out_of_a_projects_export() {
    let ann = member("ann", "3.10.0");
    ann.types("shop", "kit:wrap");
    let whole = ann.machine.ok(&["export"]);
    assert_eq!(whole.lines().count(), 2);
    assert!(whole.contains("modernize:lint") && !whole.contains("SKILL.md") && !whole.contains("home"));
    assert!(!ann.machine.ok(&["export", "--project", "shop"]).contains("modernize"));
}

use super::*;

const LINT: &str = "market/modernize/skills/lint/SKILL.md";
const NONE: [&str; 0] = [];

#[test]
fn a_row_sums_up_a_commands_runs() {
    let home = Home::new();
    home.types("garden", "kit:wrap");
    home.types("shop", "kit:wrap");
    let expected = json!({
        "client": "claude", "command": "kit:wrap", "plugin": "kit", "plugin_version": "1.10.0", "source": "store",
        "installed": true, "runs": 2, "skill_uses": 0, "first_run_at": "2026-11-01T09:00:00.000Z",
        "last_run_at": "2026-11-02T09:00:00.000Z", "users": ["dev"], "cost_usd": 0.03, "findings": [],
        "installed_by": ["dev"], "installed_versions": {"1.10.0": ["dev"]}, "behind": [],
        "limit_on": null, "limit_name": null, "limit_period": null, "limit_usd": null,
    });
    assert_eq!(row(&home.rows("garden", &[]), "claude", "kit:wrap"), &expected);
    let kit = ["--plugin", "kit", "--client", "claude"];
    assert_eq!(having(&home.rows("garden", &kit), "never-ran"), ["kit:pack"]);
    assert!(home.audit("garden", &kit).stdout.contains("kit (claude): 1 of 2 skills unused"));
    let later = home.rows("garden", &[&kit[..], &["--since", "2026-11-03"]].concat());
    assert_eq!(having(&later, "never-ran"), ["kit:pack", "kit:wrap"]);
}

#[test]
fn a_command_that_made_no_call_still_ran() {
    let home = Home::new();
    let transcript = home.types("shop", "kit:wrap")["transcript_path"].as_str().unwrap().to_owned();
    let typed = fs::read_to_string(&transcript).unwrap().lines().next().unwrap().to_owned();
    fs::write(transcript, typed + "\n").unwrap();
    let rows = home.rows("shop", &[]);
    assert_eq!(
        fields(row(&rows, "claude", "kit:wrap"), &["runs", "cost_usd", "findings"]),
        json!([1, null, []])
    );
}

#[test]
fn costs_add_up_to_those_of_the_commands_runs() {
    let home = Home::new();
    home.copy("corpus/claude/skill-in-command/home");
    let (rows, runs) = (home.rows("garden", &[]), home.machine.runs(&[]));
    assert_eq!(runs[0]["skills"], json!(["modernize:lint", "modernize:review"]));
    assert_eq!(row(&rows, "claude", "modernize:build")["cost_usd"], runs[0]["cost_usd"]);
    assert_eq!(row(&rows, "claude", "modernize:lint")["cost_usd"], runs[1]["cost_usd"]);
    let found = home.rows("garden", &["--command", "modernize:review"]);
    let found: Vec<_> = found.iter().map(|row| fields(row, &["runs", "skill_uses", "cost_usd"])).collect();
    assert_eq!(found, [json!([0, 1, null])]);
}

#[test]
fn what_was_removed_is_not_installed_and_a_built_in_never_is() {
    let home = Home::new();
    for scenario in ["claude/builtin-commands", "codex/exec-review"] {
        home.copy(&format!("corpus/{scenario}/home"));
    }
    for command in ["gone:away", "forgotten", "simplify", "notes"] {
        home.types("shop", command);
    }
    let rows = home.rows("garden", &[]);
    let gone = having(&home.rows("garden", &["--client", "claude"]), "not-installed").join(" ");
    assert_eq!(gone, "forgotten gone:away modernize:review");
    assert_eq!(fields(row(&rows, "claude", "gone:away"), &["plugin", "installed"]), json!(["gone", false]));
    for (client, command) in [("claude", "simplify"), ("claude", "init"), ("codex", "review")] {
        assert_eq!(fields(row(&rows, client, command), &["source", "findings"]), json!(["built-in", []]));
    }
}

#[test]
fn another_projects_command_is_looked_for_in_that_project() {
    let home = Home::new();
    home.types("shop", "deploy");
    let rows = home.rows("garden", &[]);
    assert_eq!(fields(row(&rows, "claude", "deploy"), &["source", "findings"]), json!(["project", []]));
    fs::remove_file(home.machine.home().join("shop/.claude/commands/deploy.md")).unwrap();
    assert_eq!(having(&home.rows("shop", &[]), "not-installed"), ["deploy"]);
}

#[test]
fn a_definition_that_changes_under_one_version_is_found() {
    let home = Home::new();
    home.types_live("shop", "modernize:lint");
    home.types_live("shop", "notes");
    home.machine.append(".claude/commands/notes.md", "No plugin, so no version to raise.\n");
    let original = fs::read_to_string(home.machine.home().join(LINT)).unwrap();
    home.machine.write(LINT, original.replace("\r\n", "\n").replace('\n', "\r\n"));
    assert_eq!(having(&home.rows("shop", &[]), "changed"), NONE);

    home.machine.append(LINT, "And more.\n");
    assert_eq!(having(&home.rows("shop", &[]), "changed"), ["modernize:lint"], "against the file");

    home.types_live("shop", "modernize:lint");
    assert_eq!(having(&home.rows("shop", &[]), "changed"), ["modernize:lint"], "between runs");
    assert_eq!(having(&home.rows("shop", &["--since", "2026-11-03"]), "changed"), NONE);
}

#[test]
fn a_new_version_or_an_unwatched_run_is_no_change() {
    let home = Home::new();
    home.types("garden", "modernize:lint");
    home.machine.ok(&["scan"]);
    home.machine.append(LINT, "Before the hook.\n");
    home.types_live("garden", "modernize:lint");
    home.machine.append(LINT, "For the next version.\n");
    home.machine
        .write("market/modernize/.claude-plugin/plugin.json", r#"{"name":"modernize","version":"3.2.0"}"#);
    home.types_live("garden", "modernize:lint");
    assert_eq!(row(&home.rows("garden", &[]), "claude", "modernize:lint")["findings"], json!([]));
}

#[test]
fn only_the_findings_asked_for_fail_the_audit() {
    let home = Home::new();
    home.machine.configure("[budgets]\n\"kit:*\" = 0.01\n\"kit:pack\" = 0.015\n");
    home.types("shop", "kit:wrap");
    home.types("shop", "kit:pack");
    assert_eq!(having(&home.rows("shop", &[]), "over-budget"), ["kit:wrap"]);
    let code = |findings| home.audit("shop", &["--fail-on", findings]).code;
    assert_eq!(home.audit("shop", &[]).code, 0);
    assert_eq!(["changed,not-installed", "changed,over-budget", "never-ran", "typo"].map(code), [0, 1, 1, 2]);
}

#[test]
fn aliases_join_rows_and_a_renamed_command_is_not_gone() {
    let home = Home::new();
    home.machine.configure("[aliases]\n\"kit:pack\" = \"kit:wrap\"\n\"kit:old\" = \"kit:wrap\"\n");
    home.types("shop", "kit:old");
    let rows = home.rows("shop", &["--plugin", "kit", "--client", "claude"]);
    let shown: Vec<_> = rows.iter().map(|row| fields(row, &["command", "runs", "findings"])).collect();
    assert_eq!(shown, [json!(["kit:wrap", 1, []])]);
}

#[test]
fn imported_runs_count_for_everyone_but_never_ran_here() {
    let mut member = Home::new();
    member.machine = member.machine.env("CMDMETER_USER", "member");
    member.types_live("shop", "kit:wrap");
    member.types_live("shop", "modernize:build");
    member.types("shop", "gone:away");
    let export = member.machine.root().join("member.csv");
    member.machine.ok(&["export", "-o", export.to_str().unwrap()]);

    let lead = Home::new();
    lead.machine.ok(&["import", export.to_str().unwrap()]);
    let rows = lead.rows("garden", &["--allow", &lead.allow_list("kit:*@1.*\nmodernize:*\ngone:*")]);
    assert_eq!(fields(row(&rows, "claude", "kit:wrap"), &["users", "findings"]), json!([["member"], []]));
    assert_eq!(fields(row(&rows, "claude", "gone:away"), &["installed", "findings"]), json!([false, []]));
    assert_eq!(having(&rows, "not-allowed"), ["modernize:build"]);
    assert!(lead.audit("garden", &[]).stdout.contains("this machine's"));
    assert!(!member.audit("garden", &[]).stdout.contains("this machine's"));
}

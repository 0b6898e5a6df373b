use super::*;

fn refused(home: &Home, folder: &str, list: impl AsRef<[u8]>) -> Vec<String> {
    let rows = home.rows(folder, &["--allow", &home.allow_list(list)]);
    having(&rows, "not-allowed").into_iter().map(str::to_owned).collect()
}

#[test]
fn a_list_saved_on_windows_means_the_same() {
    let home = Home::new();
    for command in ["kit:wrap", "notes", "custom:ask", "init"] {
        home.types("shop", command);
    }
    let list = "kit:*\n# Geprüft\n\n  /notes  # ours\n";
    let windows = format!("\u{feff}{}", list.replace('\n', "\r\n"));
    let utf_16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ansi: Vec<u8> = list.chars().map(|letter| letter as u8).collect();
    for saved in [list.as_bytes(), windows.as_bytes(), &utf_16, &ansi] {
        assert_eq!(refused(&home, "shop", saved), ["custom:ask"]);
    }
    assert_eq!(home.audit("shop", &["--allow", &home.allow_list(list), "--fail-on", "changed"]).code, 1);
    assert_eq!(home.audit("shop", &["--allow", &home.allow_list(format!("{list}custom:*"))]).code, 0);
}

#[test]
fn a_list_that_cannot_be_used_is_an_error() {
    let home = Home::new();
    let done = home.audit("shop", &["--allow", &home.allow_list("# Ours\nkit:*, custom:*\n")]);
    assert_eq!(done.code, 2);
    assert!(done.stderr.contains("allowed.txt, line 2: write one pattern a line"), "{}", done.stderr);
    assert_eq!(home.audit("shop", &["--allow", "missing.txt"]).code, 2);
}

#[test]
fn the_version_that_counts_is_the_one_that_ran() {
    let home = Home::new();
    home.types_live("garden", "modernize:lint");
    home.types("garden", "modernize:build");
    assert_eq!(refused(&home, "garden", "modernize:*@3.*"), ["modernize:build"]);
    assert_eq!(refused(&home, "garden", "modernize:*@2.*"), ["modernize:build", "modernize:lint"]);
    let said = home.audit("garden", &["--allow", &home.allow_list("modernize:*@3.*")]).stdout;
    assert!(said.contains("not on record"), "{said}");
}

#[test]
fn a_projects_command_does_not_pass_as_a_plugins() {
    for is_live in [false, true] {
        let home = Home::new();
        home.types("garden", "modernize:build");
        assert!(refused(&home, "shop", "modernize:*").is_empty(), "the plugin's own ran");
        if is_live {
            home.types_live("shop", "modernize:build");
            fs::remove_dir_all(home.machine.home().join("shop/.claude/commands")).unwrap();
        } else {
            home.types("shop", "modernize:build");
        }
        for folder in ["shop", "garden"] {
            assert_eq!(refused(&home, folder, "modernize:*"), ["modernize:build"]);
            assert!(refused(&home, folder, "modernize:*\nproject/modernize:build").is_empty());
        }
    }
}

#[test]
fn an_alias_lets_nothing_pass() {
    let home = Home::new();
    home.machine.configure("[aliases]\nnotes = \"kit:wrap\"\n");
    home.types("shop", "notes");
    assert_eq!(refused(&home, "shop", "kit:*"), ["kit:wrap"]);
    assert!(refused(&home, "shop", "notes").is_empty());
}

#[test]
fn loaded_skills_are_held_to_the_list_in_every_client() {
    let home = Home::new();
    for scenario in ["claude/skill-in-command", "codex/two-skills-and-user-skill", "copilot/skills"] {
        home.copy(&format!("corpus/{scenario}/home"));
    }
    let rows = home.rows("garden", &["--allow", &home.allow_list("")]);
    let ran: Vec<_> = rows.iter().filter(|row| row["last_run_at"].is_string()).cloned().collect();
    assert_eq!(having(&rows, "not-allowed").len(), ran.len());
    for client in ["claude", "codex", "copilot"] {
        assert!(ran.iter().any(|row| row["client"] == client && row["skill_uses"] != 0), "{client}");
    }
}

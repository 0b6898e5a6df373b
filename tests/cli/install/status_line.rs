//! `install --status-line`.

use super::*;

const COPILOT_SETTINGS: &str = ".copilot/settings.json";

fn command(machine: &Machine, file: &str) -> String {
    parse(&text(machine, file))["statusLine"]["command"].as_str().unwrap().to_owned()
}

#[test]
fn it_is_added_only_when_asked_for_and_where_a_client_runs_one() {
    let machine = Machine::new();
    machine.ok(&["install", "claude", "codex", "copilot"]);
    assert!(!text(&machine, CLAUDE).contains("statusLine"));
    assert!(machine.ok(&["install", "--status-line"]).contains("It runs no status line"));
    assert!(!text(&machine, CODEX).contains("statusLine"));
    machine.ok(&["install"]);
    for (client, file) in [("claude", CLAUDE), ("copilot", COPILOT_SETTINGS)] {
        assert!(command(&machine, file).contains(&format!("{client} statusline")));
    }
    machine.ok(&["uninstall"]);
    assert_eq!([text(&machine, CLAUDE), text(&machine, COPILOT_SETTINGS)], ["{}\n"; 2]);
}

#[test]
fn the_users_own_is_restored_exactly() {
    for line in [
        r#""date""#,
        r#""~\/bin/line.sh""#,
        r#""jq -r '\"\\(.model.id) \u00e9 $HOME\"' || true # 100%\necho""#,
    ] {
        for (client, file) in [("claude", CLAUDE), ("copilot", COPILOT_SETTINGS)] {
            let original =
                format!("{{\"statusLine\" : {{\"command\":{line}, \"padding\": 0, \"type\":\"command\"}}}}");
            let machine = Machine::new();
            machine.write(file, &original);
            machine.ok(&["install", client, "--status-line"]);
            let installed = text(&machine, file);
            assert!(installed.contains("cmdmeter-hook") && installed.contains("\"padding\": 0"));
            machine.ok(&["install", client, "--status-line"]);
            assert_eq!(text(&machine, file), installed);
            machine.ok(&["uninstall"]);
            assert_eq!(text(&machine, file), original);
        }
    }
}

#[test]
fn one_that_the_user_has_set_since_is_not_taken_out() {
    let machine = Machine::new();
    machine.ok(&["install", "copilot", "--status-line"]);
    for line in ["date", "cmdmeter-hook copilot statusline | cut -c-40"] {
        let theirs = json!({"statusLine": {"type": "command", "command": line}}).to_string();
        machine.write(COPILOT_SETTINGS, &theirs);
        machine.ok(&["uninstall"]);
        assert_eq!(text(&machine, COPILOT_SETTINGS), theirs);
    }
}

#[cfg(unix)]
#[test]
fn the_users_own_still_shows_when_the_binary_is_gone() {
    let machine = Machine::new();
    machine.write(
        CLAUDE,
        json!({"statusLine": {"type": "command", "command": "echo \"it's $USER\""}}).to_string(),
    );
    crate::package::Package::at("bin").ok(&machine, &["install", "--status-line"]);
    let shown = machine.command("/bin/sh", &["-c", &command(&machine, CLAUDE)]).output().unwrap();
    assert_eq!((shown.stdout, shown.stderr), (b"it's dev\n".to_vec(), Vec::new()));
}

use std::fs::{self, File};
use std::time::SystemTime;

use serde_json::json;

use crate::claude::transcript::{Transcript, machine};
use crate::support::{Machine, hook_path};

fn assert_problem(machine: &Machine, words: &[&str]) {
    let done = machine.run(&["doctor"]);
    assert!(done.code == 1 && done.stdout.ends_with("\n1 problem.\n"), "{}{}", done.stdout, done.stderr);
    for word in words {
        assert!(done.stdout.contains(word), "{word:?} is not in:\n{}", done.stdout);
    }
}

fn session() -> Transcript {
    Transcript::new("s1").command("build").reply(5)
}

fn installed(transcript: &Transcript) -> Machine {
    let machine = machine(&[transcript]);
    machine.ok(&["install"]);
    machine
}

fn edit(machine: &Machine, path: &str, from: &str, to: &str) {
    machine.write(path, fs::read_to_string(machine.home().join(path)).unwrap().replace(from, to));
}

#[test]
fn it_follows_a_client_from_found_to_measured() {
    let machine = machine(&[&session()]);
    assert_problem(&machine, &["Codex: not found", "not installed", "`cmdmeter install claude`"]);
    machine.ok(&["install"]);
    assert!(machine.ok(&["doctor"]).contains("last ran     never"));
    machine.hook(&["claude", "Stop"], json!({"session_id": "s1"}));
    let said = machine.ok(&["doctor"]);
    assert!(said.contains("last ran     just now") && said.contains("1 read, 0 lines skipped"), "{said}");
}

#[test]
fn it_finds_what_is_wrong_with_the_settings() {
    let program = json!(hook_path()).to_string();
    for (from, to, words) in [
        (program.as_str(), "\"/gone/cmdmeter-hook\"", "/gone/cmdmeter-hook, is missing"),
        ("\"SessionEnd\": [", "\"Other\": [", "no hook is installed for SessionEnd"),
        ("{\n  \"hooks\"", "{\"disableAllHooks\": true, \"hooks\"", "switched off"),
        ("{\n  \"hooks\"", "{,\"hooks\"", "line 1 column 2"),
    ] {
        let machine = installed(&session());
        edit(&machine, ".claude/settings.json", from, to);
        assert_problem(&machine, &[words]);
    }
}

#[test]
fn it_finds_a_hook_that_does_not_fire() {
    let machine = installed(&session());
    let settings = File::options().append(true).open(machine.home().join(".claude/settings.json")).unwrap();
    settings.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_problem(&machine, &["ended without the hook", "Restart Claude Code"]);
}

#[test]
fn it_finds_skipped_lines_and_unpriced_models() {
    let torn = installed(&session());
    torn.append(session().path(), "{\"type\":\"assistant\",\n");
    assert_problem(&torn, &["1 line skipped"]);
    let unpriced = installed(&session().with(json!({"message": {"model": "mystery-1"}})));
    assert_problem(&unpriced, &["no price for mystery-1", "[prices]"]);
}

#[test]
fn it_goes_on_when_its_own_files_are_broken() {
    for (file, words) in [("config.toml", "config.toml, line 1"), ("ledger.db", "The ledger is damaged")] {
        let machine = installed(&session());
        machine.write(machine.state().join(file), "nonsense ".repeat(100));
        assert_problem(&machine, &[words, "installed in"]);
    }
}

#[test]
fn codex_must_trust_every_hook_of_ours() {
    let machine = Machine::new();
    machine.write(
        ".codex/hooks.json",
        json!({"hooks": {"Stop": [{"hooks": [{"command": "true"}]}]}}).to_string(),
    );
    machine.ok(&["install"]);
    for place in ["stop:0", "subagent_stop:0", "interrupt:0", "session_end:0", "stop:1"] {
        assert_problem(&machine, &["trust is pending", "/hooks"]);
        let key = json!(format!("{}:{place}:0", machine.home().join(".codex/hooks.json").display()));
        machine.append(".codex/config.toml", format!("[hooks.state.{key}]\ntrusted_hash = \"sha256:00\"\n"));
    }
    machine.ok(&["doctor"]);
}

#[test]
fn the_plugin_counts_as_installed_and_needs_the_binary_on_path() {
    let machine = Machine::new();
    let plugin = concat!(env!("CARGO_MANIFEST_DIR"), "/hooks");
    let index = json!({"plugins": {"cmdmeter@cmdmeter": [{"installPath": plugin}]}});
    machine.write(".claude/plugins/installed_plugins.json", index.to_string());
    assert_problem(&machine, &["installed by the plugin", "PATH"]);
    machine.env("PATH", hook_path().parent().unwrap().to_str().unwrap()).ok(&["doctor"]);
}

#[test]
fn it_finds_copilots_hooks_switched_off_wherever_that_is_said() {
    for file in [".copilot/config.json", ".copilot/settings.json", "../.github/copilot/settings.local.json"] {
        let machine = Machine::new();
        machine.ok(&["install", "copilot"]);
        machine.write(file, "\u{feff}// Mine.\r\n{\"disableAllHooks\": true}");
        assert_problem(&machine, &["switched off", file.rsplit('/').next().unwrap()]);
        machine.write(file, r#"{"disableAllHooks": false}"#);
        machine.ok(&["doctor"]);
    }
}

#[test]
fn it_finds_a_policy_that_forbids_the_users_hooks() {
    for (file, policy, words) in [
        ("managed-settings.json", json!({"allowManagedHooksOnly": true}), "only managed hooks"),
        ("managed-settings.d/10-hooks.json", json!({"allowManagedHooksOnly": true}), "only managed hooks"),
        ("managed-settings.json", json!({"strictPluginOnlyCustomization": ["hooks"]}), "only managed hooks"),
        ("managed-settings.json", json!({"disableAllHooks": true}), "a policy switches hooks off"),
    ] {
        let machine = installed(&session()).env("CLAUDE_CODE_MANAGED_SETTINGS_PATH", "home/policy");
        machine.write(format!("policy/{file}"), policy.to_string());
        assert_problem(&machine, &[words]);
        assert!(machine.ok(&["install"]).contains(words));

        let mut managed: serde_json::Value =
            serde_json::from_str(&machine.ok(&["install", "claude", "--print"])).unwrap();
        managed.as_object_mut().unwrap().extend(policy.as_object().unwrap().clone());
        machine.write(format!("policy/{file}"), managed.to_string());
        if policy["disableAllHooks"] == true {
            assert_problem(&machine, &[words]);
        } else {
            assert!(machine.ok(&["doctor"]).contains("installed by the policy"));
        }
    }
}

//! The hook, its installation and the inventory.

use std::fs;
use std::path::Path;

use super::*;

const SETTINGS: &str = ".gemini/settings.json";

fn extension(machine: &Machine, folder: &str, name: &str) {
    let manifest = json!({"name": name, "version": "1.2.0"});
    machine.write(format!("{folder}/gemini-extension.json"), manifest.to_string());
    machine.write(format!("{folder}/commands/{name}/build.toml"), "prompt = \"Build.\"");
    machine.write(format!("{folder}/skills/lint/SKILL.md"), "---\nname: lint\n---\nLint.");
}

/// Writes the chat, and gives the hook's answer to an event.
fn fire(machine: &Machine, chat: &Chat, event: &str) -> Value {
    let path = machine.write(&chat.path, jsonl(&chat.lines));
    let payload = json!({"session_id": chat.session, "transcript_path": path, "cwd": machine.home()});
    serde_json::from_str(&machine.hook(&["gemini", event], payload).stdout).unwrap_or_default()
}

/// A token of output costs a cent, and input is free.
fn priced(settings: &str) -> Machine {
    let machine = Machine::new();
    machine.configure(format!("{settings}\n[prices.\"gemini-2.5-pro\"]\ninput = 0\noutput = 10000\n"));
    machine
}

#[test]
fn the_receipt_counts_subagents_and_the_hook_notes_the_extension() {
    let machine = priced("");
    extension(&machine, ".gemini/extensions/kit", "kit");
    machine.write(".gemini/extensions/kit/commands/ship.toml", "prompt = \"Ship.\"");
    let chat = Chat::new("s").command("ship").reply(5);
    let agent = chat.agent("khd6ce").reply(20);
    machine.write(&agent.path, jsonl(&agent.lines));
    let answer = fire(&machine, &chat.wait(10).reply(16), "AfterAgent");
    let receipt = answer["systemMessage"].as_str().unwrap();
    assert!(receipt.contains("/ship") && receipt.contains("$0.41"), "{receipt}");
    let runs = machine.runs(&["--no-scan"]);
    assert_eq!(columns(&runs, "command plugin plugin_version"), json!([["ship", "kit", "1.2.0"]]));
    assert!(runs[0]["revision"].is_string());
}

#[test]
fn a_session_is_found_by_its_id_alone() {
    let machine = machine(&[&Chat::new("s").command("ship").reply(5)]);
    machine.hook(&["gemini", "SessionEnd"], json!({"session_id": "s", "transcript_path": ""}));
    assert_eq!(columns(&machine.runs(&["--no-scan"]), "output"), json!([[5]]));
}

#[test]
fn the_inventory_follows_links_and_switches() {
    let machine = Machine::new();
    extension(&machine, ".gemini/extensions/kit", "kit");
    extension(&machine, ".gemini/extensions/off", "off");
    extension(&machine, "dev/new", "new");
    let link = json!({"source": machine.home().join("dev/new"), "type": "link"});
    machine.write(".gemini/extensions/new/.gemini-extension-install.json", link.to_string());
    // On Windows the client writes `/C:/a/`.
    let folder = machine.root().canonicalize().unwrap().display().to_string();
    let rule = format!("!{}/*", folder.replace(r"\\?\", "/").replace('\\', "/"));
    machine.write(
        ".gemini/extensions/extension-enablement.json",
        json!({"off": {"overrides": [rule]}}).to_string(),
    );
    machine.write(".gemini/commands/git/tidy.toml", "prompt = \"Tidy.\"");
    machine.write(".agents/skills/notes/SKILL.md", "Notes.");
    machine.write(".gemini/skills/old/SKILL.md", "Old.");
    machine.write(SETTINGS, r#"{"skills": {"disabled": ["old"]}}"#);
    let rows = machine.json(&["audit", "--client", "gemini"]);
    let expected = json!([
        ["git:tidy", null],
        ["kit:build", "1.2.0"],
        ["kit:lint", "1.2.0"],
        ["new:build", "1.2.0"],
        ["new:lint", "1.2.0"],
        ["notes", null],
    ]);
    assert_eq!(columns(rows.as_array().unwrap(), "command plugin_version"), expected);
}

#[test]
fn install_keeps_the_users_settings_and_doctor_sees_a_switch() {
    let machine = Machine::new();
    let theirs = "{\n  // Mine.\n  \"hooksConfig\": {\"disabled\": [\"cmdmeter\"]}\n}\n";
    let path = machine.write(SETTINGS, theirs);
    machine.ok(&["install", "gemini"]);
    assert!(fs::read_to_string(&path).unwrap().contains("gemini AfterAgent"));
    assert!(machine.run(&["doctor"]).stdout.contains("hooksConfig.disabled"));
    machine.ok(&["uninstall", "gemini"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), theirs);
}

fn shipped(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("hooks").join(path)).unwrap()
}

#[test]
fn the_extension_has_this_version_and_the_plugins_skill() {
    let manifest: Value = serde_json::from_str(&shipped("gemini/gemini-extension.json")).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(shipped("gemini/skills/usage/SKILL.md"), shipped("skills/usage/SKILL.md"));
}

#[cfg(unix)]
#[test]
fn every_hook_line_succeeds_in_silence_without_the_program() {
    use crate::support::{Done, HOOK};

    let machine = Machine::new();
    let installed = machine.ok(&["install", "gemini", "--print"]).replace(HOOK, "/gone/cmdmeter-hook");
    for settings in [installed, shipped("gemini/hooks/hooks.json")] {
        let settings: Value = serde_json::from_str(&settings).unwrap();
        for event in ["AfterAgent", "SessionEnd"] {
            let line = settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
            let mut shell = machine.command("/bin/sh", &["-c", line]);
            let done = Done::from(shell.env("PATH", machine.root()).output().unwrap());
            assert_eq!((done.code, done.stdout + &done.stderr), (0, String::new()), "{line}");
        }
    }
}

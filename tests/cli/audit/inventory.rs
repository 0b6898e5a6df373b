use std::collections::BTreeSet;

use super::*;
use crate::claude::transcript::Transcript;

const ORIGIN: [&str; 3] = ["plugin", "plugin_version", "source"];

#[test]
fn it_lists_what_each_real_client_lists() {
    let home = Home::new();
    for (client, folder) in [("claude", "shop"), ("codex", "shop/sub"), ("copilot", "shop/sub")] {
        let listed = fs::read_to_string(fixture(&format!("installed/listed/{client}.txt"))).unwrap();
        let rows = home.rows(folder, &["--client", client]);
        let found: BTreeSet<_> = having(&rows, "never-ran").into_iter().collect();
        assert_eq!(found, listed.lines().collect(), "{client}");
        assert_eq!(rows.len(), found.len());
    }
    let done = home.audit("shop", &[]);
    assert_eq!((done.code, done.stderr.as_str()), (0, ""));
}

#[test]
fn versions_are_those_that_the_clients_load() {
    let home = Home::new();
    home.machine.write(".codex/plugins/cache/store/kit/1.9.0/skills/stale/SKILL.md", "Old.");
    home.machine.write(".codex/plugins/cache/openai-curated-remote/mail/0.1.8/skills/send/SKILL.md", "Send.");
    let rows = home.rows("shop", &[]);
    for (client, command, origin) in [
        ("claude", "modernize:lint", json!(["modernize", "3.1.0", "demo"])),
        ("codex", "modernize:lint", json!(["modernize", "3.0.0", "demo"])),
        ("copilot", "modernize:lint", json!(["modernize", "3.1.0", "demo"])),
        ("claude", "kit:wrap", json!(["kit", "1.10.0", "store"])),
        ("codex", "kit:pack", json!(["kit", "1.10.0", "store"])),
        ("codex", "mail:send", json!(["mail", "0.1.8", "openai-curated-remote"])),
        ("copilot", "kit:pack", json!(["kit", "1.0.0", "store"])),
        ("claude", "bare:picked", json!(["bare", "0.9.0", "demo"])),
        ("claude", "solo:solo-skill", json!(["solo", null, "demo"])),
        ("copilot", "straight:go", json!(["straight", "0.1.0", null])),
        ("claude", "a:b:c", json!([null, null, "personal"])),
        ("claude", "modernize:build", json!([null, null, "project"])),
    ] {
        assert_eq!(fields(row(&rows, client, command), &ORIGIN), origin, "{client} {command}");
    }
}

#[test]
fn claude_code_takes_names_and_skills_from_a_manifest_or_an_entry() {
    let home = Home::new();
    let entries = json!({"plugins": [
        {"name": "bare", "source": "./", "skills": ["./bare/skills/picked", "../shop"]},
        {"name": "custom", "source": "./custom"},
    ]});
    home.machine.write("market/.claude-plugin/marketplace.json", entries.to_string());
    home.machine.write("market/skills/another-plugins/SKILL.md", "Not listed.");
    let commands = json!({"commands": {"first": {"source": "./one.md"}, "inline": {"content": "Hello"}}});
    home.machine.write("market/custom/.claude-plugin/plugin.json", commands.to_string());
    let rows = home.rows("garden", &["--client", "claude", "--plugin", "bare", "--plugin", "custom"]);
    assert_eq!(having(&rows, "never-ran"), ["bare:picked", "custom:first", "custom:inline", "custom:usual"]);
}

#[test]
fn what_is_switched_off_is_neither_unused_nor_gone() {
    let home = Home::new();
    let skill = home.machine.home().join(".codex/skills/my-codex/SKILL.md");
    home.machine
        .append(".codex/config.toml", format!("[[skills.config]]\npath = {skill:?}\nenabled = false\n"));
    home.types("shop", "dormant:sleep");
    let rows = home.rows("garden", &[]);
    assert!(rows.iter().all(|row| row["command"] != "scoped:here" && row["command"] != "my-codex"));
    assert_eq!(fields(row(&rows, "claude", "dormant:sleep"), &["installed", "findings"]), json!([true, []]));
}

#[test]
fn a_broken_manifest_is_named_and_hides_nothing() {
    let home = Home::new();
    let manifest = home.machine.write("market/modernize/.claude-plugin/plugin.json", "{\"name\": ");
    home.machine.write("market/custom/.claude-plugin/plugin.json", "\u{feff}{\"skills\": \"./extra\"}\r\n");
    let done = home.audit("garden", &[]);
    assert_eq!((done.code, done.stderr.lines().count()), (0, 1), "{}", done.stderr);
    assert!(done.stderr.replace('\\', "/").contains(&manifest.to_str().unwrap().replace('\\', "/")));
    assert!(done.stdout.contains("modernize:db:migrate") && done.stdout.contains("custom:more"));
}

#[test]
fn another_home_brings_its_own_inventory() {
    let recorded = fixture("installed/home");
    let elsewhere = Machine::new();
    elsewhere.write(".claude/skills/not-theirs/SKILL.md", "Mine.");
    let rows = elsewhere.json(&["audit", "--from", recorded.to_str().unwrap()]);
    assert_eq!(rows.as_array().unwrap(), &Home::new().rows("garden", &[]));
}

#[test]
fn the_hook_finds_each_command_that_the_inventory_lists() {
    let home = Home::new();
    let commands =
        ["inner:act", "modernize:db:migrate", "modernize:folder-name", "plugged:in", "custom:one", "notes"];
    commands.iter().for_each(|command| home.types_live("shop", command));
    let runs = home.machine.runs(&["--no-scan"]);
    let versions: Vec<_> = runs.iter().map(|run| run["plugin_version"].as_str()).collect();
    assert_eq!(versions, [Some("1.0.0"), Some("3.1.0"), Some("3.1.0"), Some("1.0.0"), Some("0.4.0"), None]);
    let revisions: BTreeSet<_> = runs.iter().filter_map(|run| run["revision"].as_str()).collect();
    assert_eq!(revisions.len(), commands.len());
}

#[test]
fn a_moved_plugin_cache_is_followed() {
    let mut home = Home::new();
    let moved = home.machine.home().join("moved");
    fs::create_dir(&moved).unwrap();
    for index in ["installed_plugins.json", "known_marketplaces.json"] {
        fs::rename(home.machine.home().join(".claude/plugins").join(index), moved.join(index)).unwrap();
    }
    home.machine = home.machine.env("CLAUDE_CODE_PLUGIN_CACHE_DIR", moved.to_str().unwrap());
    assert_eq!(row(&home.rows("shop", &[]), "claude", "kit:wrap")["plugin_version"], "1.10.0");
}

#[test]
fn a_plugin_from_a_flag_is_not_missing() {
    let home = Home::new();
    home.machine.write(".claude.json", r#"{"pluginUsage": {"new@inline": {"usageCount": 1}}}"#);
    home.types("shop", "new:pack");
    home.types("shop", "gone:pack");
    home.machine.write("dev/old/.claude-plugin/plugin.json", r#"{"name": "old"}"#);
    let folder = home.machine.write("dev/old/skills/tidy/SKILL.md", "Tidy.").with_file_name("");
    let file = Transcript::new("s").command("old:tidy").skill_text(folder.to_str().unwrap()).reply(1);
    let file = file.with(json!({"attributionSkill": "old:tidy", "attributionPlugin": "old"}));
    home.machine.write(file.path(), file.text());
    let rows = home.rows("shop", &[]);
    assert_eq!(having(&rows, "not-installed"), ["gone:pack"]);
    assert_eq!(row(&rows, "claude", "old:tidy")["source"], "plugin-dir");

    let home = Home { machine: Machine::new(), ..home };
    home.copy("corpus/copilot/legacy-plugin-dir/home");
    assert_eq!(having(&home.rows("", &[]), "not-installed").len(), 2);
    home.machine.write("market/modernize/.claude-plugin/plugin.json", r#"{"name": "modernize"}"#);
    assert!(having(&home.rows("", &[]), "not-installed").is_empty());
}

//! `install`, `uninstall`, `completions`, and the plugin's files.

mod copy;
mod others;
mod status_line;
#[cfg(windows)]
mod windows;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{CLI, Machine, files_in, hook_path};

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/hooks.json";
const COPILOT: &str = ".copilot/hooks/zz-cmdmeter.json";

fn text(machine: &Machine, path: &str) -> String {
    fs::read_to_string(machine.home().join(path)).unwrap()
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap()
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn it_hooks_the_clients_that_are_found_and_reads_their_history() {
    let machine = Machine::with_home("corpus/codex/interactive/home");
    machine.write(".copilot/config.json", "{}");
    let said = machine.ok(&["install"]);
    assert!(said.contains("trust the hooks") && said.contains("Codex: 3 runs (2 of commands)"), "{said}");
    assert_eq!(
        keys(&parse(&text(&machine, CODEX))["hooks"]),
        ["Stop", "SubagentStop", "Interrupt", "SessionEnd"]
    );
    assert_eq!(parse(&text(&machine, COPILOT))["version"], 1);
    assert!(!machine.home().join(".claude").exists() && !machine.home().join(".codex/config.toml").exists());

    machine.ok(&["uninstall"]);
    assert_eq!(text(&machine, CODEX), "{}\n");
    assert!(!machine.home().join(COPILOT).exists());
    assert_eq!(machine.runs(&["--no-scan"]).len(), 3);
}

#[test]
fn it_promises_receipts_only_where_it_installed_a_hook() {
    let machine = Machine::new();
    machine.write(CLAUDE, "{,}");
    for (client, promises) in [("claude", false), ("tars", false), ("copilot", true)] {
        assert_eq!(
            machine.run(&["install", client]).stdout.contains("New sessions show"),
            promises,
            "{client}"
        );
    }
}

#[test]
fn with_no_client_it_says_where_it_looked() {
    let done = Machine::new().run(&["install"]);
    assert!(done.code == 1 && done.stderr.contains(".codex"), "{done:?}");
}

#[test]
fn settings_keep_every_byte_however_they_were_saved() {
    for original in [
        "{}",
        r#"{"z":1.0,"big":123456789012345678901234567890,"a":"\u00e9 }"}"#,
        "\u{feff}{\r\n\t\"z\": [1, 2],\r\n\t\"env\": {\"hooks\": \"no\"}\r\n}\r\n",
        "{\n    \"model\" : \"opus\"\n\n}",
    ] {
        let machine = Machine::new();
        machine.write(CLAUDE, original);
        machine.ok(&["install", "claude"]);
        let installed = text(&machine, CLAUDE);
        let handler = &parse(&installed)["hooks"]["Stop"][0]["hooks"][0];
        assert_eq!(
            (&handler["command"], &handler["args"]),
            (&json!(hook_path()), &json!(["claude", "Stop"]))
        );
        assert!(
            !original.contains('\r') || installed.matches('\r').count() == installed.matches('\n').count()
        );

        assert!(machine.ok(&["install", "claude"]).contains("already"));
        assert_eq!(text(&machine, CLAUDE), installed);
        machine.ok(&["uninstall", "claude"]);
        assert_eq!(text(&machine, CLAUDE), original);
    }
}

#[test]
fn other_hooks_keep_their_places_and_a_stale_line_of_ours_is_mended_in_its_own() {
    let line = |command: &str| json!({"type": "command", "command": command});
    let stale = line("'/old place/cmdmeter-hook' codex Stop");
    let theirs = [line("cmdmeter-hook codex Stop --plugin kit"), line("echo cmdmeter-hook done")];
    let groups = json!([{"hooks": [stale, theirs[0]]}, {"hooks": [theirs[1]]}, {"hooks": [stale]}]);
    let machine = Machine::new();
    machine.write(CODEX, json!({"hooks": {"PreToolUse": [], "Stop": groups}, "after": 1}).to_string());

    machine.ok(&["install", "codex"]);
    let settings = parse(&text(&machine, CODEX));
    let ours = &settings["hooks"]["Stop"][0]["hooks"][0];
    assert!(ours["command"].as_str().unwrap().contains("cmdmeter-hook"));
    assert!(!ours.to_string().contains("old place"));
    assert_eq!(settings["hooks"]["Stop"], json!([{"hooks": [ours, theirs[0]]}, {"hooks": [theirs[1]]}]));
    assert_eq!(keys(&settings), ["hooks", "after"]);

    machine.ok(&["uninstall"]);
    let left = json!({"PreToolUse": [], "Stop": [{"hooks": [theirs[0]]}, {"hooks": [theirs[1]]}]});
    assert_eq!(parse(&text(&machine, CODEX)), json!({"hooks": left, "after": 1}));
}

#[test]
fn a_leading_hooks_member_goes_with_its_comma() {
    let machine = Machine::new();
    let hooks = &parse(&machine.ok(&["install", "claude", "--print"]))["hooks"];
    machine.write(CLAUDE, format!("{{\n  \"hooks\": {hooks},\n  \"model\": \"opus\"\n}}\n"));
    machine.ok(&["uninstall"]);
    assert_eq!(text(&machine, CLAUDE), "{\n  \"model\": \"opus\"\n}\n");
}

#[test]
fn settings_that_do_not_parse_are_left_alone_and_stop_no_other_client() {
    for (broken, place) in [
        ("{\n  \"a\": 1,\n}", "line 2 column 9"),
        ("{\n  /* a comment\n}", "line 2 column 3"),
        ("[]", "line 1"),
        (r#"{"hooks": []}"#, r#""hooks" is not an object"#),
        (r#"{"hooks": {"Stop": "x"}}"#, r#""Stop" is not a list"#),
    ] {
        let machine = Machine::new();
        machine.write(CLAUDE, broken);
        machine.write(CODEX, " \n");
        let done = machine.run(&["install"]);
        assert!(
            done.code == 2 && done.stderr.contains("settings.json") && done.stderr.contains(place),
            "{done:?}"
        );
        assert_eq!(text(&machine, CLAUDE), broken);
        assert!(text(&machine, CODEX).contains("cmdmeter-hook"));
    }
}

#[test]
fn a_dry_run_and_print_write_nothing() {
    let machine = Machine::new();
    machine.write(CLAUDE, "{\n  \"model\": \"opus\"\n}\n");
    assert!(machine.ok(&["install", "--dry-run"]).contains("+     \"SessionEnd\": [\n"));
    let printed = parse(&machine.ok(&["install", "--print"]));
    assert_eq!(keys(&printed), ["claude", "codex", "copilot", "gemini", "opencode"]);
    assert_eq!(files_in(machine.root()), [Path::new("home").join(CLAUDE)]);
    assert!(!text(&machine, CLAUDE).contains("hooks"));

    machine.ok(&["install", "copilot"]);
    assert!(machine.ok(&["uninstall", "--dry-run"]).contains("-     \"agentStop\": [\n"));
    assert_eq!(parse(&text(&machine, COPILOT)), printed["copilot"]);
}

#[test]
fn a_clients_own_variable_moves_its_settings() {
    let machine = Machine::new().env("CLAUDE_CONFIG_DIR", "moved");
    machine.ok(&["install", "claude"]);
    assert!(machine.root().join("moved/settings.json").exists());
}

#[test]
fn being_killed_never_leaves_half_a_file() {
    let machine = Machine::new();
    let original = format!("{:#}", json!({"allow": vec!["Bash(ls)"; 2000]}));
    machine.write(CLAUDE, &original);
    let began = std::time::Instant::now();
    machine.ok(&["install"]);
    let (whole_time, installed) = (began.elapsed(), text(&machine, CLAUDE));
    for moment in 0..200 {
        machine.write(CLAUDE, &original);
        let mut install =
            machine.command(CLI, &["install"]).stdout(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_time * moment / 200);
        install.kill().unwrap();
        install.wait().unwrap();
        assert!([&original, &installed].contains(&&text(&machine, CLAUDE)), "killed at moment {moment}");
    }
}

fn plugin_file(path: &str) -> Value {
    parse(&fs::read_to_string(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("hooks").join(path)).unwrap())
}

const PLUGIN_HOOKS: [(&str, &str); 3] = [
    ("claude", "hooks/hooks.json"),
    ("codex", "hooks/codex.json"),
    ("copilot", "com.github.copilot/hooks/hooks.json"),
];

#[test]
fn the_plugin_has_this_version_and_the_events_that_install_writes() {
    for manifest in ["plugin.json", ".claude-plugin/plugin.json"] {
        assert_eq!(plugin_file(manifest)["version"], env!("CARGO_PKG_VERSION"));
    }
    let printed = parse(&Machine::new().ok(&["install", "--print"]));
    for (client, file) in PLUGIN_HOOKS {
        assert_eq!(keys(&plugin_file(file)["hooks"]), keys(&printed[client]["hooks"]));
    }
}

#[test]
fn completions_offer_the_subcommands_that_help_shows() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Machine::new().ok(&["completions", shell]);
        assert!(
            script.contains("doctor") && script.contains("dry-run") && !script.contains("catch-up"),
            "{shell}"
        );
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;
    use crate::package::Package;
    use crate::support::Done;

    fn run_line(machine: &Machine, entry: &Value) -> Done {
        let handler = entry.get("hooks").map_or(entry, |handlers| &handlers[0]);
        let line = handler["command"].as_str().or(handler["bash"].as_str()).unwrap();
        machine
            .command("/bin/sh", &["-c", line])
            .env("PATH", machine.root().join("empty"))
            .output()
            .unwrap()
            .into()
    }

    #[test]
    fn a_link_is_followed_and_the_mode_kept() {
        let machine = Machine::new();
        let real = machine.write("dotfiles/claude.json", "{}");
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        for (link, target) in [(CLAUDE, "../dotfiles/claude.json"), (CODEX, "../dotfiles/not-yet.json")] {
            let path = machine.home().join(link);
            fs::create_dir(path.parent().unwrap()).unwrap();
            symlink(target, &path).unwrap();
            machine.ok(&["install"]);
            assert!(path.is_symlink() && text(&machine, link).contains("cmdmeter-hook"));
        }
        assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    #[ignore = "only root can give files away"]
    fn root_leaves_a_users_files_to_that_user() {
        use std::os::unix::fs::{MetadataExt, chown};
        const USER: u32 = 4321;
        let machine = Machine::new();
        let settings = machine.write(CLAUDE, "{}");
        for path in [machine.root(), &machine.home(), settings.parent().unwrap(), &settings] {
            chown(path, Some(USER), Some(USER)).unwrap();
        }
        for command in ["install", "uninstall"] {
            machine.ok(&[command, "claude", "copilot"]);
            for entry in walkdir::WalkDir::new(machine.root()) {
                let path = entry.unwrap().into_path();
                let file = fs::metadata(&path).unwrap();
                assert_eq!((file.uid(), file.gid()), (USER, USER), "{} after {command}", path.display());
            }
        }
    }

    #[test]
    fn a_read_only_file_is_respected() {
        let machine = Machine::new();
        fs::set_permissions(machine.write(CLAUDE, "{}"), fs::Permissions::from_mode(0o444)).unwrap();
        assert!(machine.run(&["install"]).stderr.contains("read-only"));
        assert_eq!(text(&machine, CLAUDE), "{}");
    }

    #[test]
    fn hook_lines_survive_an_awkward_path() {
        let machine = Machine::new();
        let package = Package::at("it's $a b");
        package.ok(&machine, &["install", "codex", "copilot"]);
        for (file, event) in [(CODEX, "Stop"), (COPILOT, "agentStop")] {
            assert_eq!(run_line(&machine, &parse(&text(&machine, file))["hooks"][event][0]).code, 0);
            assert!(
                fs::read_to_string(machine.state().join("hook.log"))
                    .unwrap()
                    .contains(&format!(" {event}: "))
            );
        }
        assert!(text(&machine, COPILOT).contains("it''s $a b"));

        // Copilot takes a failure for a denial.
        drop(package);
        for (file, event) in [(CODEX, "Stop"), (COPILOT, "agentStop")] {
            let done = run_line(&machine, &parse(&text(&machine, file))["hooks"][event][0]);
            assert_eq!((done.code, done.stdout + &done.stderr), (0, String::new()));
        }
        machine.ok(&["uninstall"]);
        assert_eq!(text(&machine, CODEX), "{}\n");
    }

    #[test]
    fn the_plugins_hooks_are_silent_without_the_binary() {
        let machine = Machine::new();
        for (_, file) in PLUGIN_HOOKS {
            for entries in plugin_file(file)["hooks"].as_object().unwrap().values() {
                let done = run_line(&machine, &entries[0]);
                assert_eq!((done.code, done.stdout + &done.stderr), (0, String::new()));
            }
        }
    }
}

//! Whatever happens, the hook exits 0 in silence, which `Machine::hook` checks, and loses nothing.

use std::io::Write;
use std::process::Stdio;
use std::thread;

use super::*;
use crate::support::{HOOK, files_in};

const MARKER: &str = "xyzzy-secret";

fn assert_silent(done: &Done) {
    assert_eq!((done.code, done.stdout.as_str(), done.stderr.as_str()), (0, "", ""));
}

fn fire(machine: &Machine) -> Done {
    machine.hook(&["claude", "Stop"], payload(machine, &build(5), "p1"))
}

#[test]
fn many_hooks_and_two_scans_at_once_give_the_ledger_of_one_scan() {
    let sessions: Vec<_> = (0..32)
        .map(|n| {
            Transcript::new(&format!("s{n}"))
                .command("build")
                .prompt_id("p1")
                .reply(n)
                .prompt("more")
                .reply(1)
        })
        .collect();
    let machine = &machine(&Vec::from_iter(&sessions), "");
    thread::scope(|scope| {
        for session in &sessions {
            scope.spawn(move || machine.hook(&["claude", "Stop"], payload(machine, session, "p1")));
        }
        for _ in 0..2 {
            scope.spawn(|| machine.ok(&["scan"]));
        }
    });
    let runs = machine.runs(&[]);
    assert_eq!(runs.len(), 64);
    assert_eq!(runs, machine.runs(&["--from", "home"]));
}

#[test]
fn a_locked_ledger_is_logged_and_caught_up_with_later() {
    let machine = machine(&[], "").clock(&[("lock", 0)]);
    machine.ok(&["scan"]);
    machine.write(build(5).path(), build(5).text());
    let other = rusqlite::Connection::open(machine.state().join("ledger.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_silent(&fire(&machine));
    assert!(log(&machine).contains("locked"), "{}", log(&machine));
    drop(other);
    assert!(notice(&fire(&machine)).is_some());
}

#[test]
fn a_damaged_or_newer_ledger_is_left_as_it_is() {
    let damage: fn(&std::path::Path) = |path| fs::write(path, "not a database ".repeat(400)).unwrap();
    let upgrade =
        |path: &_| rusqlite::Connection::open(path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    for (spoil, cause) in [(damage, "not a database"), (upgrade, "newer release")] {
        let machine = machine(&[&build(5)], "");
        machine.ok(&["scan"]);
        let ledger = machine.state().join("ledger.db");
        spoil(&ledger);
        let before = fs::read(&ledger).unwrap();
        assert_silent(&fire(&machine));
        assert!(log(&machine).contains(cause), "{}", log(&machine));
        assert!(fs::read(&ledger).unwrap() == before);
    }
}

#[test]
fn a_folder_that_cannot_be_made_or_broken_settings_stop_nothing() {
    let blocked = Machine::new();
    blocked.write(build(5).path(), build(5).text());
    blocked.write(blocked.state(), "a file");
    assert_silent(&fire(&blocked));

    let machine = machine(&[&build(5)], "receipt = ");
    assert!(notice(&fire(&machine)).unwrap().contains("$0.05"));
    assert!(log(&machine).contains("config.toml, line 1"));
}

#[test]
fn input_that_is_no_payload_is_logged_without_its_text() {
    let machine = Machine::new();
    let (quoted, torn) = (json!(MARKER).to_string(), format!(r#"{{"session_id": "{MARKER}"#));
    let inputs = ["", MARKER, &quoted, &torn, "null", "\0\0", &format!(r#"{{"cwd":{}"#, "[".repeat(100_000))];
    for input in inputs {
        assert_silent(&machine.hook(&["claude", "Stop"], input));
    }
    assert_eq!(log(&machine).lines().count(), inputs.len());
    assert!(!log(&machine).contains(MARKER));
}

#[test]
fn arguments_that_make_no_sense_exit_0() {
    let machine = Machine::new();
    for args in
        [&[][..], &["claude"], &["nobody", "Stop"], &["tars", "Stop"], &["claude", "Stop", "--plugin"]]
    {
        assert_eq!(machine.hook(args, "{}").stdout, "");
    }
}

#[test]
fn a_payload_as_other_programs_write_it_is_understood() {
    let machine = machine(&[&build(5)], "");
    let plain = format!("{:#}", payload(&machine, &build(5), "p1"));
    let odd = r#"{"last_assistant_message": "\ud83d", "stop_hook_active": null, "background_tasks": {},"#;
    let input = format!("\u{feff}{}\n", plain.replacen('{', odd, 1)).replace('\n', "\r\n");
    assert!(notice(&machine.hook(&["claude", "Stop"], input)).is_some());
}

#[test]
fn input_that_is_never_closed_or_never_ends_does_not_hold_it() {
    let feed = |machine: &Machine, start: &str, is_endless: bool| {
        let mut command = machine.command(HOOK, &["claude", "Stop"]);
        let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = hook.stdin.take().unwrap();
        let _ = input.write_all(start.as_bytes());
        while is_endless && input.write_all(&[b'x'; 1 << 16]).is_ok() {}
        Done::from(hook.wait_with_output().unwrap())
    };
    let hurried = Machine::new().clock(&[("exit", 0)]);
    assert_silent(&feed(&hurried, "", false));
    assert!(log(&hurried).contains("out of time"));

    let machine = machine(&[&build(5)], "");
    assert_silent(&feed(&machine, r#"{"last_assistant_message": ""#, true));
    assert!(notice(&feed(&machine, &payload(&machine, &build(5), "p1").to_string(), false)).is_some());
}

#[test]
fn the_log_keeps_no_path_of_a_project() {
    let machine = machine(&[], "");
    let folder = format!(".claude/projects/-home-dev-{MARKER}");
    let path = machine.write(format!("{folder}/s1.jsonl"), format!("torn\n{}", build(5).text()));
    machine.hook(&["claude", "Stop"], json!({"session_id": "s1", "transcript_path": path}));
    assert!(log(&machine).ends_with("claude Stop: skipped 1 bad line of session s1\n"), "{}", log(&machine));
}

#[test]
fn a_path_that_is_no_transcript_and_an_id_that_leaves_its_folder_read_nothing() {
    let machine = machine(&[], "");
    machine.write(".claude/projects/shop/notes.txt", "");
    machine.write(".claude/outside.jsonl", build(5).text());
    let paths = [machine.write("notes.jsonl", "{\"a\": 1}\nnot JSON\n"), machine.home(), HOOK.into()];
    for (client, event) in [("claude", "Stop"), ("codex", "Stop"), ("copilot", "agentStop")] {
        for path in &paths {
            let input = json!({"session_id": "../../outside", "transcript_path": path, "agent_transcript_path": path});
            assert_silent(&machine.hook(&[client, event], input));
        }
    }
    assert_eq!((machine.runs(&["--no-scan"]).len(), log(&machine)), (0, String::new()));
}

#[test]
fn no_text_of_a_payload_or_transcript_is_kept() {
    let command = Transcript::new("s1").user(format!(
        "<command-message>build</command-message>\n<command-name>/build</command-name>\n<command-args>{MARKER}</command-args>"
    ));
    let transcript = command.prompt_id("p1").tool("Bash", "t1", json!({"command": MARKER})).reply(5);
    let machine = machine(&[], "");
    machine.write(transcript.path(), format!("{{\"torn\": \"{MARKER}\n{}", transcript.text()));
    let mut input = payload(&machine, &transcript, "p1");
    for key in ["prompt", "last_assistant_message", "error", "cwd", "agent_transcript_path", "timestamp"] {
        input[key] = json!(MARKER);
    }
    input["background_tasks"] =
        json!([{"id": "a", "type": "subagent", "status": "running", "description": MARKER}]);
    assert!(notice(&machine.hook(&["claude", "Stop"], input)).unwrap().starts_with("/build  $0.06 so far"));
    assert!(log(&machine).contains("skipped 1 bad line"));
    for file in files_in(&machine.state()) {
        let bytes = fs::read(machine.state().join(&file)).unwrap();
        assert!(memchr::memmem::find(&bytes, MARKER.as_bytes()).is_none(), "{}", file.display());
    }
}

#[test]
fn the_log_is_capped() {
    let machine = Machine::new();
    for _ in 0..3 {
        machine.append(machine.state().join("hook.log"), "an earlier line\n".repeat(5000));
        machine.hook(&["claude", "Stop"], "");
    }
    assert_eq!(log(&machine).lines().count(), 1);
    assert_eq!(files_in(&machine.state()), ["hook.log", "hook.log.old"].map(std::path::PathBuf::from));
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    /// Runs the hook from a shell that has done something first.
    fn fire_after(machine: &Machine, first: &str) -> Done {
        let input = machine.write("payload", payload(machine, &build(5), "p1").to_string());
        let script = format!("{first}; exec \"$0\" claude Stop");
        let mut shell = machine.command("/bin/sh", &["-c", &script, HOOK]);
        shell.stdin(fs::File::open(input).unwrap()).output().unwrap().into()
    }

    #[test]
    fn what_it_creates_is_private() {
        let machine = Machine::new();
        machine.write(build(5).path(), format!("torn\n{}", build(5).text()));
        fire_after(&machine, "umask 0");
        assert_eq!(mode(&machine.state()), 0o700);
        assert!(!log(&machine).is_empty());
        for file in files_in(&machine.state()) {
            assert_eq!(mode(&machine.state().join(&file)), 0o600, "{}", file.display());
        }
    }

    #[test]
    fn a_full_disk_is_logged_and_loses_nothing() {
        let machine = machine(&[&Transcript::new("s0").prompt("hello").reply(1)], "");
        machine.ok(&["scan"]);
        machine.write(build(5).path(), build(5).text());
        assert_silent(&fire_after(&machine, "trap '' XFSZ; ulimit -f 1"));
        assert!(log(&machine).contains("disk"), "{}", log(&machine));
        assert_eq!([machine.runs(&["--no-scan"]).len(), machine.runs(&[]).len()], [1, 2]);
    }

    #[test]
    fn a_ledger_that_cannot_be_written_is_logged() {
        let machine = machine(&[], "");
        machine.ok(&["scan"]);
        machine.write(build(5).path(), build(5).text());
        // Modes do not bind root. SQLite treats a file of a later write format as read-only.
        let ledger = machine.state().join("ledger.db");
        let mut bytes = fs::read(&ledger).unwrap();
        bytes[18] = 3;
        fs::write(&ledger, &bytes).unwrap();
        assert_silent(&fire(&machine));
        assert!(log(&machine).contains("readonly"), "{}", log(&machine));
        assert!(fs::read(&ledger).unwrap() == bytes);
    }

    #[test]
    fn a_pipe_in_place_of_the_transcript_is_not_opened() {
        let machine = machine(&[], "");
        let path = machine.write(build(5).path(), "");
        fs::remove_file(&path).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
        assert_silent(&fire(&machine));
        assert_eq!(log(&machine), "");
    }
}

//! Names and numbers only, private to their owner, and harmless on a terminal.

use std::fs;
use std::process::Stdio;

use serde_json::Value;

use crate::corpus::{clients, scenarios};
use crate::sample::{TRANSCRIPT, reply, typed};
use crate::support::{CLI, Done, Machine, files_in, fixture, jsonl};

const MARKER: &str = "zq7private";
/// The members that hold what people, models and tools said.
const FREE_TEXT: [&str; 17] = [
    "content",
    "text",
    "thinking",
    "prompt",
    "message",
    "transformedContent",
    "command",
    "description",
    "arguments",
    "input",
    "output",
    "stdout",
    "reason",
    "response",
    "last_assistant_message",
    "last_agent_message",
    "tool_args",
];

/// Puts the marker among the arguments and at the end of all free text.
fn plant(value: &mut Value) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                if let (Value::String(text), true) = (&mut *member, FREE_TEXT.contains(&key.as_str())) {
                    *text = format!("{} {MARKER}", text.replace("unit-a", MARKER));
                }
                plant(member);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(plant),
        _ => {}
    }
}

fn planted(line: &str) -> Value {
    let mut value = serde_json::from_str(line).unwrap();
    plant(&mut value);
    value
}

#[test]
fn nothing_that_was_said_reaches_the_ledger_the_log_an_export_or_the_dashboard() {
    let machine = Machine::new();
    let of_client = |client| scenarios(client).into_iter().map(move |name| (client, name));
    let corpus: Vec<_> = clients().into_iter().flat_map(of_client).collect();
    let homes = corpus.iter().map(|(_, scenario)| fixture(scenario).join("home"));
    for home in homes.chain(["tars", "goal-loop", "ultracode"].map(|host| fixture("hosts").join(host))) {
        for file in files_in(&home) {
            let mut bytes = fs::read(home.join(&file)).unwrap();
            if file.extension() == Some("jsonl".as_ref()) {
                let lines: Vec<_> = String::from_utf8(bytes).unwrap().lines().map(planted).collect();
                // A bad line, whose warning must not quote it.
                bytes = format!("{}{{\"type\":\"{MARKER}\n", jsonl(&lines)).into_bytes();
            }
            machine.write(file, bytes);
        }
    }
    let mut said = String::new();
    for (client, scenario) in &corpus {
        let hooks = fs::read_to_string(fixture(scenario).join("hooks.jsonl")).unwrap();
        let stops =
            hooks.lines().map(planted).filter(|hook| hook["event"] == "Stop" || hook["event"] == "agentStop");
        for stop in stops.take(1) {
            let payload = stop["payload"]
                .to_string()
                .replace("/home/dev", &machine.home().to_str().unwrap().replace('\\', "/"));
            said += &machine.hook(&[client, stop["event"].as_str().unwrap()], payload).stdout;
        }
    }
    machine.hook(&["claude", "Stop"], format!("{{\"session_id\": {MARKER}"));
    for args in [
        &["scan"][..],
        &["export", "-o", "state/team.csv"],
        &["dashboard", "-o", "state/page.html"],
        &["audit", "--log"],
    ] {
        let done = machine.run(args);
        assert_eq!(done.code, 0, "{done:?}");
        said += &(done.stdout + &done.stderr);
    }
    assert!(said.contains("modernize:build") && said.contains("bad line") && !said.contains(MARKER));
    let files = files_in(&machine.state());
    assert!(
        ["ledger.db", "hook.log", "team.csv", "page.html"].iter().all(|name| files.contains(&name.into()))
    );
    for file in files {
        let bytes = fs::read(machine.state().join(&file)).unwrap();
        assert_eq!(memchr::memmem::find(&bytes, MARKER.as_bytes()), None, "{file:?}");
    }
}

#[cfg(unix)]
#[test]
fn the_ledger_is_private_and_what_is_meant_for_others_follows_the_umask() {
    use std::os::unix::fs::PermissionsExt;

    let machine = Machine::new();
    let transcript = machine.write(TRANSCRIPT, crate::sample::builds(0..1));
    fs::create_dir(machine.state()).unwrap();
    let script = "umask 022; \"$0\" export -o team.csv && \"$0\" dashboard -o page.html";
    assert!(machine.command("/bin/sh", &["-c", script, CLI]).output().unwrap().status.success());
    machine.hook(&["claude", "Stop"], "not JSON");
    machine.hook(&["claude", "Stop"], serde_json::json!({"session_id": "s1", "transcript_path": transcript}));

    let mode = |path: std::path::PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(machine.state()), 0o700);
    for file in files_in(&machine.state()) {
        assert_eq!(mode(machine.state().join(&file)), 0o600, "{file:?}");
    }
    assert_eq!(["team.csv", "page.html"].map(|name| mode(machine.root().join(name))), [0o644; 2]);
}

#[test]
fn escape_sequences_in_names_never_reach_the_terminal() {
    let hostile = "x\u{1b}]0;owned\u{7}\u{9b}2J\u{202e}";
    let machine = Machine::new();
    let (mut command, mut answer) = (typed(0, &format!("/{hostile}")), reply(1, 10));
    (command["gitBranch"], command["cwd"], answer["message"]["model"]) =
        (hostile.into(), hostile.into(), hostile.into());
    let transcript = machine.write(TRANSCRIPT, jsonl(&[command, answer]));
    let receipt = machine
        .hook(&["claude", "Stop"], serde_json::json!({"session_id": "s1", "transcript_path": transcript}));
    let is_inert = |text: &str| !text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']);
    assert!(is_inert(&receipt.stdout) && !receipt.stdout.contains("\\u001b"), "{receipt:?}");

    let commands =
        ["report --by command,branch,model,project", "runs", "show last", "audit", "audit --log", "prices"];
    for command in commands {
        for format in ["table", "markdown", "csv", "json"] {
            let done = machine.run(&command.split(' ').chain(["--format", format]).collect::<Vec<_>>());
            assert!(
                done.code == 0 && is_inert(&done.stdout) && is_inert(&done.stderr),
                "{command} {format}: {done:?}"
            );
        }
    }
    assert!(machine.ok(&["runs"]).contains("owned"));
    for command in [&["doctor"][..], &["export"], &["report", "--command", "x]0;owned"], &["compare", "x*"]] {
        let done = machine.run(command);
        assert!(is_inert(&done.stdout) && is_inert(&done.stderr), "{command:?}: {done:?}");
    }
}

#[test]
fn a_closed_pipe_is_success() {
    let machine = Machine::with_home("demo");
    let commands = [
        "report",
        "runs --all --format json",
        "runs --format csv",
        "show last",
        "audit",
        "export",
        "prices",
        "completions bash",
    ];
    for command in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut program = machine.command(CLI, &command.split(' ').collect::<Vec<_>>());
        let done = Done::from(program.stdout(writer).stderr(Stdio::piped()).output().unwrap());
        assert!(done.code == 0 && !done.stderr.contains("pipe"), "{command}: {done:?}");
    }
}

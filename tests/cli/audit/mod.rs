//! `audit`, on a home that the real clients' install commands laid out.

mod allow;
mod findings;
mod inventory;
mod limits;
mod log;
mod team;

use std::cell::Cell;
use std::fs;

use serde_json::{Value, json};

use crate::support::{CLI, Done, Machine, fields, files_in, fixture, jsonl};

struct Home {
    machine: Machine,
    sessions: Cell<u32>,
}

impl Home {
    fn new() -> Self {
        let home = Self { machine: Machine::new(), sessions: Cell::new(0) };
        home.copy("installed/home");
        home.machine.write("shop/.git/HEAD", "ref: refs/heads/main\n");
        home.machine.write("garden/.git/HEAD", "ref: refs/heads/main\n");
        home
    }

    /// Copies a recorded home into this one, with its paths leading here.
    fn copy(&self, recorded: &str) {
        let here = self.machine.home().to_str().unwrap().replace('\\', "/");
        for file in files_in(&fixture(recorded)) {
            let bytes = fs::read(fixture(recorded).join(&file)).unwrap();
            let text = std::str::from_utf8(&bytes).map(|text| text.replace("/home/dev", &here).into_bytes());
            self.machine.write(&file, text.unwrap_or(bytes));
        }
    }

    /// A Claude Code session in `folder` in which a command is typed, a day after the one before.
    /// It makes one call of 1,000 output tokens. Gives the payload of its Stop hook.
    fn types(&self, folder: &str, command: &str) -> Value {
        let day = self.sessions.replace(self.sessions.get() + 1) + 1;
        let (session, cwd) = (format!("session-{day}"), self.machine.home().join(folder));
        let text =
            format!("<command-message>{command}</command-message>\n<command-name>/{command}</command-name>");
        let lines = [
            json!({"type": "user", "uuid": format!("typed-{day}"), "promptId": format!("prompt-{day}"),
                "timestamp": format!("2026-11-{day:02}T09:00:00Z"), "sessionId": session, "cwd": cwd,
                "message": {"role": "user", "content": text}}),
            json!({"type": "assistant", "uuid": format!("reply-{day}"), "parentUuid": format!("typed-{day}"),
                "timestamp": format!("2026-11-{day:02}T09:00:05Z"), "sessionId": session, "cwd": cwd,
                "requestId": format!("request-{day}"), "attributionSkill": command,
                "attributionPlugin": command.split_once(':').map(|(plugin, _)| plugin),
                "message": {"id": format!("message-{day}"), "role": "assistant", "model": "claude-sonnet-4-6",
                    "content": [], "stop_reason": "end_turn", "usage": {"input_tokens": 0, "output_tokens": 1000}}}),
        ];
        let transcript =
            self.machine.write(format!(".claude/projects/{folder}/{session}.jsonl"), jsonl(&lines));
        json!({"hook_event_name": "Stop", "session_id": session, "prompt_id": format!("prompt-{day}"),
            "transcript_path": transcript, "cwd": cwd})
    }

    /// The same, with the hook there to see it.
    fn types_live(&self, folder: &str, command: &str) {
        self.machine.hook(&["claude", "Stop"], self.types(folder, command));
    }

    fn audit(&self, folder: &str, args: &[&str]) -> Done {
        let mut command = self.machine.command(CLI, &[&["audit"], args].concat());
        command.current_dir(self.machine.home().join(folder)).output().unwrap().into()
    }

    fn rows(&self, folder: &str, args: &[&str]) -> Vec<Value> {
        let done = self.audit(folder, &[args, &["--format", "json"]].concat());
        serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"))
    }

    fn allow_list(&self, content: impl AsRef<[u8]>) -> String {
        self.machine.write("allowed.txt", content).to_str().unwrap().to_owned()
    }
}

fn row<'a>(rows: &'a [Value], client: &str, command: &str) -> &'a Value {
    let found = rows.iter().find(|row| row["client"] == client && row["command"] == command);
    found.unwrap_or_else(|| panic!("no row for {client} {command}"))
}

/// The commands that have a finding.
fn having<'a>(rows: &'a [Value], finding: &str) -> Vec<&'a str> {
    let found = rows.iter().filter(|row| row["findings"].as_array().unwrap().contains(&json!(finding)));
    found.map(|row| row["command"].as_str().unwrap()).collect()
}

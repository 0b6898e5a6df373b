//! `cmdmeter-hook`, with the payloads that the clients send.

mod faults;
mod guard;
mod guard_command;
mod receipts;
mod sessions;
pub mod status_line;
mod versions;

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::claude::transcript::{EPOCH_MS, MODEL, Transcript};
use crate::support::{Done, Machine, NEVER, fixture};

/// A machine with these transcripts, on which a token of output costs a cent and input is free.
fn machine(files: &[&Transcript], settings: &str) -> Machine {
    let machine = crate::claude::transcript::machine(files);
    machine.configure(format!("{settings}\n[prices.\"{MODEL}\"]\ninput = 0\noutput = 10000\n"));
    machine
}

fn build(output: u64) -> Transcript {
    Transcript::new("s1").command("modernize:build").prompt_id("p1").reply(output)
}

fn payload(machine: &Machine, transcript: &Transcript, prompt: &str) -> Value {
    let path = machine.home().join(transcript.path());
    let session = path.file_stem().unwrap().to_str();
    json!({"session_id": session, "transcript_path": path, "cwd": machine.home(), "prompt_id": prompt})
}

/// The text of the hook's notice, in any client's form.
fn notice(done: &Done) -> Option<String> {
    let output: Value = serde_json::from_str(done.stdout.lines().next()?).unwrap();
    Some(output["systemMessage"].as_str().or(output["message"].as_str()).unwrap().to_owned())
}

/// Writes the transcript, and fires Claude Code's Stop for one of its prompts.
fn stop(machine: &Machine, transcript: &Transcript, prompt: &str) -> Option<String> {
    machine.write(transcript.path(), transcript.text());
    notice(&machine.hook(&["claude", "Stop"], payload(machine, transcript, prompt)))
}

/// A real client's files, and the payloads that it sent for an event.
fn recorded(scenario: &str, event: &str) -> (Machine, Vec<Value>) {
    let machine = Machine::with_home(&format!("corpus/{scenario}/home"));
    let home = json!(machine.home()).to_string();
    let fired = fs::read_to_string(fixture(&format!("corpus/{scenario}/hooks.jsonl"))).unwrap();
    let fired = fired.replace("/home/dev", home.trim_matches('"'));
    let fired = fired.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let payloads =
        fired.filter(|fired| fired["event"] == event).map(|fired| fired["payload"].clone()).collect();
    (machine, payloads)
}

fn log(machine: &Machine) -> String {
    fs::read_to_string(machine.state().join("hook.log")).unwrap_or_default()
}

fn eventually(what: &str, is_done: impl Fn() -> bool) {
    let mut attempts = (0..NEVER / 50).inspect(|_| sleep(Duration::from_millis(50)));
    assert!(attempts.any(|_| is_done()), "never happened: {what}");
}

/// A machine on which it is about noon, so that no test sees midnight.
fn at_noon(machine: Machine) -> Machine {
    let hours_west = chrono::Timelike::hour(&chrono::Utc::now()).cast_signed() - 12;
    machine.env("TZ", &format!("Etc/GMT{hours_west:+}"))
}

/// A session that began so many minutes ago.
fn begun(session: &str, minutes: i64) -> Transcript {
    Transcript::new(session).wait(chrono::Utc::now().timestamp() - EPOCH_MS / 1000 - minutes * 60)
}

/// Adds a call of so many cents that uses a tool.
fn spend(transcript: Transcript, cents: u64) -> Transcript {
    let id = format!("t{}", transcript.lines.len());
    transcript.tool("Bash", &id, json!({})).usage(json!({"output_tokens": cents})).result(&id, json!({}))
}

/// Writes the transcript, and gives Claude Code's answer to an event in its prompt `p1`. Null if there is none.
fn answer(machine: &Machine, transcript: &Transcript, event: &str, fields: Value) -> Value {
    machine.write(transcript.path(), transcript.text());
    let mut input = payload(machine, transcript, "p1");
    input.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap_or_default());
    reply(&machine.hook(&["claude", event], input))
}

/// The hook's last line of output, or null.
fn reply(done: &Done) -> Value {
    done.stdout.lines().last().map_or(Value::Null, |line| serde_json::from_str(line).unwrap())
}

//! `cmdmeter-hook`, with the payloads that the clients send.

mod faults;
mod receipts;
mod sessions;
mod versions;

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::claude::transcript::{MODEL, Transcript};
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

//! Transcripts outside the usual places: the table `[folders]`, and one file with the rest of its session.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::corpus::{clients, scenarios};
use crate::support::{Machine, columns, files_in, fixture, sum};

const FIGURES: &str = "id command calls subagent_calls input cache_read cache_write output cost_usd basis";

fn runs_from(path: &str) -> Vec<Value> {
    Machine::new().runs(&["--from", fixture(path).to_str().unwrap()])
}

#[test]
fn a_configured_folder_is_read_at_whatever_depth_it_is_named() {
    for client in clients() {
        let home = format!("{}/home", scenarios(client)[0]);
        let expected = columns(&runs_from(&home), FIGURES);
        let files = files_in(&fixture(&home));
        let holds_all = |folder: &&std::path::Path| files.iter().all(|file| file.starts_with(folder));
        for folder in files[0].ancestors().skip(1).filter(holds_all) {
            let machine = Machine::new();
            machine.configure(format!("[folders]\n{client} = '{}'", fixture(&home).join(folder).display()));
            assert_eq!(columns(&machine.runs(&[]), FIGURES), expected, "{client} in {folder:?}");
        }
    }
}

#[test]
fn a_folder_that_repeats_another_adds_nothing_and_a_wrong_one_is_named() {
    let home = "corpus/claude/interactive/home";
    let machine = Machine::with_home(home);
    let copy = fixture(home).display().to_string();
    machine.configure(format!("[folders]\nClaude = ['~/.claude', '{copy}', '~/gone']\ncluade = '~'"));
    let warnings = machine.run(&["scan"]).stderr;
    assert!(warnings.contains("gone, which [folders] names") && warnings.contains("no client \"cluade\""));
    assert_eq!(columns(&machine.runs(&[]), FIGURES), columns(&runs_from(home), FIGURES));

    machine.configure("[folders]\nclaude = [1]");
    assert!(machine.run(&["scan"]).stderr.contains("line 2: \"claude\" must be a folder"));
}

/// Each session's own file must give the runs that the whole home has for that session.
fn assert_whole_sessions(machine: &Machine) {
    let all = machine.runs(&["--from", machine.home().to_str().unwrap()]);
    let sessions: BTreeSet<_> = all.iter().map(|run| run["session"].as_str().unwrap()).collect();
    let mut found = Vec::new();
    for file in files_in(&machine.home()) {
        let name = file.to_str().unwrap().replace("/events.", ".").replace("\\events.", ".");
        let Some(session) = sessions.iter().find(|id| name.ends_with(&format!("{id}.jsonl"))) else {
            continue;
        };
        let alone = machine.runs(&["--from", machine.home().join(&file).to_str().unwrap()]);
        let expected = all.iter().filter(|run| run["session"] == *session);
        assert_eq!(columns(&alone, FIGURES), columns(expected, FIGURES), "{file:?}");
        found.extend(alone);
    }
    assert!(sum(&found, "calls") > 0);
}

#[test]
fn one_transcript_brings_its_subagents_and_its_rows_and_nothing_of_other_sessions() {
    let machine = Machine::new();
    for scenario in [
        "claude/subagent-background",
        "claude/auto-compact",
        "codex/subagents",
        "codex/exec-review",
        "codex/subagents-v0.148",
    ] {
        let home = fixture("corpus").join(scenario).join("home");
        files_in(&home).iter().for_each(|file| _ = machine.write(file, fs::read(home.join(file)).unwrap()));
    }
    assert_whole_sessions(&machine);
    for home in ["corpus/copilot/clear-new/home", "corpus/copilot/rewind/home", "hosts/ultracode"] {
        assert_whole_sessions(&Machine::with_home(home));
    }
}

#[test]
fn scanning_one_session_of_a_shared_log_leaves_the_rest_to_be_read() {
    let machine = Machine::with_home("hosts/tars");
    let transcript = machine.home().join(".tars/workspace/sessions/00aa11bb22cc33dd.jsonl");
    machine.ok(&["scan", transcript.to_str().unwrap()]);
    let (alone, all) = (machine.runs(&["--no-scan"]), machine.runs(&[]));
    assert!(sum(&alone, "calls") > 0 && alone.len() < all.len());
    let of_session = all.iter().filter(|run| run["session"] == "00aa11bb22cc33dd");
    assert_eq!(columns(&alone, FIGURES), columns(of_session, FIGURES));
    assert_eq!(columns(&all, FIGURES), columns(&runs_from("hosts/tars"), FIGURES));
}

//! Every output in the README and the manual is a real one.
//!
//! A `text` block that opens with `$ ` is a shell session, which is played again. With `REFRESH_MANUAL` set, the
//! page gets today's output. Any other `text` block quotes what the hook says in a client.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{CLI, Done, Machine, files_in, fixture};

const OPENING: &str = "```text\n";
const CLOSING: &str = "```";

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = files_in(&root.join("docs")).into_iter().map(|page| root.join("docs").join(page));
    manual.filter(|page| page.extension() == Some("md".as_ref())).chain([root.join("README.md")]).collect()
}

fn blocks(page: &str) -> impl Iterator<Item = &str> {
    page.split(OPENING).skip(1).map(|rest| rest.split_once(CLOSING).unwrap().0)
}

/// The block's commands, each followed by what it prints today.
fn played(machine: &Machine, block: &str) -> String {
    let path = format!("{}:/usr/bin:/bin", Path::new(CLI).parent().unwrap().display());
    let play = |line: &str| {
        let mut shell = machine.command("/bin/sh", &["-c", &format!("exec 2>&1; {line}")]);
        let printed = Done::from(shell.env("PATH", &path).output().unwrap()).stdout;
        assert!(!printed.contains("error: "), "{line}: {printed}");
        format!("$ {line}\n{printed}")
    };
    block.lines().filter_map(|line| line.strip_prefix("$ ")).map(play).collect()
}

#[test]
fn each_shell_session_prints_what_its_page_shows() {
    let mut stale = Vec::new();
    for page in pages() {
        let machine = Machine::new();
        std::os::unix::fs::symlink(fixture(""), machine.root().join("fixtures")).unwrap();
        let written = fs::read_to_string(&page).unwrap();
        let mut fresh = written.clone();
        for block in blocks(&written).filter(|block| block.starts_with("$ ")) {
            let fenced = |block: &str| format!("{OPENING}{block}{CLOSING}");
            fresh = fresh.replace(&fenced(block), &fenced(&played(&machine, block)));
        }
        if fresh != written && std::env::var_os("REFRESH_MANUAL").is_some() {
            fs::write(&page, fresh).unwrap();
        } else if fresh != written {
            stale.push(page);
        }
    }
    assert!(stale.is_empty(), "run `REFRESH_MANUAL=1 cargo test manual` and read the changes to {stale:?}");
}

/// What the hook says at one event of a demo session, whose last `unwritten` lines are still to come.
fn said(settings: &str, session: &str, unwritten: usize, event: &str, mut payload: Value) -> String {
    let machine = Machine::with_home("demo");
    machine.configure(settings);
    let is_its = |file: &PathBuf| file.file_name().unwrap().to_str().unwrap().starts_with(session);
    let transcript = machine.home().join(files_in(&machine.home()).into_iter().find(is_its).unwrap());
    let whole = fs::read_to_string(&transcript).unwrap();
    let lines: Vec<&str> = whole.split_inclusive('\n').collect();
    fs::write(&transcript, lines[..lines.len() - unwritten].concat()).unwrap();
    machine.ok(&["scan"]);

    let prompt_id = |line: &&str| serde_json::from_str::<Value>(line).unwrap().get("promptId").cloned();
    payload["prompt_id"] = lines.iter().rev().find_map(prompt_id).unwrap();
    payload["session_id"] = json!(transcript.file_stem().unwrap().to_str());
    payload["transcript_path"] = json!(transcript);
    let printed = machine.hook(&["claude", event], payload).stdout;
    let answer: Value =
        serde_json::from_str(&printed).unwrap_or_else(|_| panic!("{session}: silent at {event}"));
    answer["systemMessage"].as_str().or(answer["stopReason"].as_str()).unwrap().to_owned()
}

#[test]
fn each_quoted_line_is_one_that_the_hook_says() {
    let receipt = |session| said("", session, 1, "Stop", json!({}));
    let runaway = |settings| said(settings, "50547b80", 2, "PostToolBatch", json!({}));
    let typed = json!({"command_name": "modernize:build", "prompt": "/modernize:build"});
    let all = [
        receipt("09ebcfaa"),
        receipt("8f525c79"),
        receipt("c8493cfb"),
        runaway("[guard]\nwarn_run = 1\nstop_run = 10"),
        runaway("[guard]\nstop_run = 2.5"),
        said("[guard]\nnotice_above = 0.25", "c8493cfb", 1, "UserPromptExpansion", typed),
        crate::hook::status_line::with_every_part(),
    ];
    // A long line is wrapped on the page, with its further parts indented.
    let spaced = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for page in pages() {
        let written = fs::read_to_string(&page).unwrap();
        for block in blocks(&written).filter(|block| !block.starts_with("$ ")) {
            for line in block.replace("\n ", " ").lines() {
                assert!(
                    all.iter().any(|said| spaced(said) == spaced(line)),
                    "{page:?}: {line}\nis not in {all:#?}"
                );
            }
        }
    }
}

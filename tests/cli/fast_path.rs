//! Skipping lines by their head may cost speed, never a fact.

use std::fs;

use cmdmeter::bench::{Parsing, read};
use serde_json::Value;

use crate::support::{files_in, fixture};

const CLIENTS: [&str; 5] = ["claude", "codex", "copilot", "tars", "openagent"];

fn reversed(value: Value) -> Value {
    match value {
        Value::Object(members) => {
            members.into_iter().rev().map(|(key, member)| (key, reversed(member))).collect()
        }
        Value::Array(items) => items.into_iter().map(reversed).collect(),
        leaf => leaf,
    }
}

fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

#[test]
fn the_fast_path_and_a_full_parse_agree_on_every_fixture_however_it_is_spelled() {
    let spellings: [fn(Value) -> String; 3] = [
        |line| reversed(line).to_string(),
        |line| sorted(line).to_string(),
        |line| serde_json::to_string_pretty(&line).unwrap().replace('\n', ""),
    ];
    let mut calls = [0; CLIENTS.len()];
    for file in files_in(&fixture("")) {
        let path = fixture("").join(&file);
        let owner = CLIENTS.iter().position(|client| file.iter().any(|part| *part == *format!(".{client}")));
        let is_lines = file.extension().is_some_and(|suffix| suffix == "jsonl" || suffix == "record");
        let Some(owner) = owner.filter(|_| is_lines) else { continue };
        let text = fs::read_to_string(&path).unwrap();
        let read = |text: &str, parsing| read(CLIENTS[owner], &path, text.as_bytes(), parsing);
        let Some(expected) = read(&text, Parsing::EveryLine) else { continue };
        calls[owner] += expected.calls();

        let respelled = spellings.map(|spell| {
            let respell = |line: &str| serde_json::from_str(line).map_or(line.to_owned(), spell) + "\n";
            text.lines().map(respell).collect::<String>()
        });
        assert!(read(&text, Parsing::Resuming).unwrap() == expected, "{file:?}, resuming");
        for (number, text) in [&text].into_iter().chain(&respelled).enumerate() {
            assert!(read(text, Parsing::FastPath).unwrap() == expected, "{file:?}, spelling {number}");
        }
    }
    assert!(calls.iter().all(|&calls| calls > 0), "{calls:?}");
}

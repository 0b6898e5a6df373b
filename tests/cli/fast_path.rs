//! Skipping or measuring lines by their head may cost speed, never a fact.

use std::collections::BTreeSet;
use std::io::{self, Write};

use cmdmeter::bench::{Parsing, client_names, read, samples};
use serde::Serialize;
use serde_json::Value;

use crate::support::fixture;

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

/// Writes `_` and `e` as escapes, in keys and in values.
struct Escaping;

impl serde_json::ser::Formatter for Escaping {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, text: &str) -> io::Result<()> {
        writer.write_all(text.replace('e', r"\u0065").replace('_', r"\u005f").as_bytes())
    }
}

fn escaped(value: Value) -> String {
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), Escaping);
    value.serialize(&mut serializer).unwrap();
    String::from_utf8(serializer.into_inner()).unwrap()
}

#[test]
fn the_fast_path_and_a_full_parse_agree_on_every_fixture_however_it_is_spelled() {
    let spellings: [fn(Value) -> String; 4] = [
        escaped,
        |line| reversed(line).to_string(),
        |line| sorted(line).to_string(),
        |line| serde_json::to_string_pretty(&line).unwrap().replace('\n', ""),
    ];
    let mut with_calls = BTreeSet::new();
    for sample in samples(&fixture("")).unwrap() {
        let (text, file) = (String::from_utf8(sample.lines).unwrap(), &sample.path);
        let read = |text: &str, parsing| read(sample.client, file, text.as_bytes(), parsing).unwrap();
        let expected = read(&text, Parsing::EveryLine);
        with_calls.extend((expected.calls() > 0).then_some(sample.client));
        for parsing in [Parsing::FastPath, Parsing::Resuming] {
            assert!(read(&text, parsing) == expected, "{file:?}, {parsing:?}");
        }

        let expected = expected.without_sizes();
        for (number, spell) in spellings.into_iter().enumerate() {
            let respell = |line: &str| serde_json::from_str(line).map_or(line.to_owned(), spell) + "\n";
            let respelled = read(&text.lines().map(respell).collect::<String>(), Parsing::FastPath);
            assert!(respelled.without_sizes() == expected, "{file:?}, spelling {number}");
        }
    }
    assert_eq!(with_calls, client_names().collect(), "each client needs a home under fixtures/");
}

//! The ledger's laws, on every recorded and hand-made home.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::claude::transcript::{self, Transcript};
use crate::corpus::{for_each_client, scenarios};
use crate::support::{Machine, files_in, fixture, sum};

/// How the files of a home arrive: each in two pieces, each piece just before one of the scans.
type Arrival = Vec<(Index, [usize; 2])>;

const SCANS: usize = 4;

fn arrivals(files: usize) -> impl Strategy<Value = Arrival> {
    prop::collection::vec((any::<Index>(), [0..SCANS, 0..SCANS]), files)
}

fn grown(files: &[(PathBuf, Vec<u8>)], arrival: &Arrival) -> Machine {
    let machine = Machine::new();
    for scan in 0..SCANS {
        for ((path, bytes), &(cut, [a, b])) in files.iter().zip(arrival) {
            let grows = path
                .extension()
                .is_some_and(|suffix| ["jsonl", "record", "log"].map(OsStr::new).contains(&suffix));
            // What is installed when a line is read is exempt from the law. So is TARS's index of working
            // folders, which it writes before a session's first line.
            let is_installed =
                ["SKILL.md", "tars.plugin.json", "sessions.json"].iter().any(|it| path.ends_with(it));
            let [a, b] = if is_installed { [0, 0] } else { [a, b] };
            let (head, tail) = bytes.split_at(if grows { cut.index(bytes.len() + 1) } else { bytes.len() });
            for (piece, due) in [(head, a.min(b)), (tail, a.max(b))] {
                if due == scan {
                    machine.append(path, piece);
                }
            }
        }
        machine.ok(&["scan"]);
    }
    machine
}

/// Every column of every run and slice, and their causes and tools.
fn everything(machine: &Machine) -> (Vec<Value>, Value, Value) {
    (
        machine.runs(&[]),
        machine.json(&["report", "--no-scan", "--by", "session,command,version,skill,agent,model"]),
        machine.json(&["why", "--no-scan"]),
    )
}

fn assert_causes_add_up(why: &Value, what: &str) {
    let nanos = |dollars: &Value| (dollars.as_f64().unwrap_or_default() * 1e9).round() as i64;
    let causes: Vec<i64> = why["causes_usd"].as_object().unwrap().values().map(nanos).collect();
    assert!(causes.iter().all(|&part| part >= 0), "{what}: {why}");
    assert_eq!(causes.iter().sum::<i64>(), nanos(&why["cost_usd"]), "{what}: {why}");
}

fn assert_laws(home: &str, cases: u32) {
    let read = |path: PathBuf| (fs::read(fixture(home).join(&path)).unwrap(), path);
    let files: Vec<_> =
        files_in(&fixture(home)).into_iter().map(read).map(|(bytes, path)| (path, bytes)).collect();
    let at_once = Machine::with_home(home);
    let expected = everything(&at_once);
    assert!(!expected.0.is_empty(), "{home}");
    assert_causes_add_up(&expected.2, home);

    for count in ["calls", "input", "cache_read", "cache_write", "output"] {
        let slices = sum(expected.1["rows"].as_array().unwrap(), count);
        assert_eq!(slices, sum(&expected.0, count), "{home}: {count} is counted once, however it is grouped");
    }

    // CMDMETER_TEST_CASES asks for a longer search.
    let cases = std::env::var("CMDMETER_TEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    let seed = RngSeed::Fixed(xxhash_rust::xxh3::xxh3_64(home.as_bytes()));
    let config = Config {
        cases,
        rng_seed: seed,
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Config::default()
    };
    let verdict = TestRunner::new(config).run(&arrivals(files.len()), |arrival| {
        prop_assert_eq!(&everything(&grown(&files, &arrival)), &expected);
        Ok(())
    });
    verdict.unwrap_or_else(|error| panic!("{home} differs when read in pieces: {error}"));

    let moved = at_once.root().join("moved");
    fs::rename(at_once.home(), &moved).unwrap();
    assert_eq!(everything(&at_once), expected, "{home}: what was billed stays");
    at_once.ok(&["scan", moved.to_str().unwrap()]);
    assert_eq!(everything(&at_once), expected, "{home}: a moved copy adds nothing");
}

fn assert_laws_of_corpus(client: &str) {
    for scenario in scenarios(client) {
        let home = format!("{scenario}/home");
        assert_laws(&home, if files_in(&fixture(&home)).len() > 1 { 3 } else { 1 });
    }
}

#[test]
fn every_client_in_any_pieces_and_order() {
    for_each_client(assert_laws_of_corpus);
}

#[test]
fn other_hosts_in_any_pieces_and_order() {
    for entry in
        fs::read_dir(fixture("hosts")).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir())
    {
        assert_laws(&format!("hosts/{}", entry.file_name().display()), 12);
    }
}

#[test]
fn weeks_of_use_in_any_pieces_and_order() {
    assert_laws("demo", 2);
}

#[test]
fn the_causes_of_any_calls_add_up_and_none_is_negative() {
    let size = || prop_oneof![Just(0), 0..3_000u64, 0..400_000u64];
    let model =
        prop::sample::select(&["claude-opus-5-6", "claude-sonnet-4-5", "claude-haiku-4-5", "homemade"][..]);
    let step = (0..4u8, 0..4_000i64, model, [size(), size(), size(), size(), size()], any::<bool>());
    let config =
        Config { cases: 12, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let verdict = TestRunner::new(config).run(&prop::collection::vec(step, 1..60), |steps| {
        let mut file = Transcript::new("s").prompt("go");
        for (opening, pause, model, [input, read, written, for_an_hour, output], is_fast) in steps {
            file = match opening {
                0 => file.command("build"),
                1 => file.prompt("on"),
                _ => file.result("t", json!({})),
            };
            file = file
                .wait(pause)
                .tool("Bash", "t", json!({}))
                .on(model)
                .sent(read, written + for_an_hour, output)
                .usage(json!({
                    "input_tokens": input, "speed": if is_fast { "fast" } else { "standard" },
                    "cache_creation": {"ephemeral_1h_input_tokens": for_an_hour},
                }));
        }
        let machine = transcript::machine(&[&file]);
        for selection in [&[][..], &["--command", "build"], &["--model", "*haiku*"]] {
            assert_causes_add_up(&machine.json(&[&["why"], selection].concat()), &format!("{selection:?}"));
        }
        Ok(())
    });
    verdict.unwrap();
}

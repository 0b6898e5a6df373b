//! The ledger's laws, on every recorded and hand-made home.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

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

/// Every column of every run and slice.
fn everything(machine: &Machine) -> (Vec<Value>, Value) {
    (
        machine.runs(&[]),
        machine.json(&["report", "--no-scan", "--by", "session,command,version,skill,agent,model"]),
    )
}

fn assert_laws(home: &str, cases: u32) {
    let read = |path: PathBuf| (fs::read(fixture(home).join(&path)).unwrap(), path);
    let files: Vec<_> =
        files_in(&fixture(home)).into_iter().map(read).map(|(bytes, path)| (path, bytes)).collect();
    let at_once = Machine::with_home(home);
    let expected = everything(&at_once);
    assert!(!expected.0.is_empty(), "{home}");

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

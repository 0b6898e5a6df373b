//! The ledger under faults: it is often the only copy.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::sample::{TRANSCRIPT, builds};
use crate::support::{CLI, Machine, columns, fixture, sum};

fn with_three_runs() -> Machine {
    let machine = Machine::new();
    machine.write(TRANSCRIPT, builds(0..3));
    machine.ok(&["scan"]);
    machine
}

fn connect(machine: &Machine) -> Connection {
    Connection::open(machine.state().join("ledger.db")).unwrap()
}

fn assert_refused_and_untouched(machine: &Machine, words: &[&str]) {
    let before = fs::read(machine.state().join("ledger.db")).unwrap();
    machine.append(TRANSCRIPT, builds(3..4));
    for command in ["scan", "runs"] {
        let done = machine.run(&[command]);
        assert!(done.code == 2 && words.iter().all(|word| done.stderr.contains(word)), "{done:?}");
    }
    assert_eq!(fs::read(machine.state().join("ledger.db")).unwrap(), before);
}

#[test]
fn a_file_that_is_no_database_is_left_alone() {
    let machine = with_three_runs();
    fs::write(machine.state().join("ledger.db"), "not a database, ".repeat(500)).unwrap();
    assert_refused_and_untouched(&machine, &["ledger.db", "damaged", "cmdmeter restore"]);
}

#[test]
fn a_ledger_damaged_inside_is_left_alone() {
    let machine = with_three_runs();
    let path = machine.state().join("ledger.db");
    let mut bytes = fs::read(&path).unwrap();
    bytes[8192..].fill(0xAA);
    fs::write(path, bytes).unwrap();
    assert_refused_and_untouched(&machine, &["damaged", "cmdmeter restore"]);
}

#[test]
fn a_ledger_from_a_newer_release_is_left_alone() {
    let machine = with_three_runs();
    connect(&machine).pragma_update(None, "user_version", 99).unwrap();
    assert_refused_and_untouched(&machine, &["newer release", "upgrade cmdmeter"]);
}

#[test]
fn a_locked_ledger_is_named_and_can_still_be_read() {
    let machine = with_three_runs();
    let holder = connect(&machine);
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    machine.append(TRANSCRIPT, builds(3..4));
    let done = machine.run(&["scan"]);
    assert!(done.code == 2 && done.stderr.contains("locked"), "{done:?}");
    assert_eq!(sum(&machine.runs(&["--no-scan"]), "calls"), 3);
    drop(holder);
    assert_eq!(sum(&machine.runs(&[]), "calls"), 4);
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let machine = Machine::new();
    fs::write(machine.state(), "a file in its place").unwrap();
    let done = machine.run(&["scan"]);
    assert!(done.code == 2 && done.stderr.contains(machine.state().to_str().unwrap()), "{done:?}");
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let machine = with_three_runs();
    machine.append(TRANSCRIPT, builds(3..3000));
    // A limit on file sizes fails writes as a full disk does, and needs no privileges.
    let mut limited =
        machine.command("/bin/sh", &["-c", "trap '' XFSZ; ulimit -f 200; exec \"$0\" scan", CLI]);
    let done = crate::support::Done::from(limited.output().unwrap());
    assert!(done.code == 2 && done.stderr.contains("disk is full"), "{done:?}");
    assert!(sum(&machine.runs(&["--no-scan"]), "calls") >= 3);
    assert_eq!(sum(&machine.runs(&[]), "calls"), 3000);
}

/// Kills `args` at seeded moments of its run on a new ledger; running it again must catch up exactly.
pub fn assert_survives_kills(machine: &Machine, args: &[&str], kills: u64) {
    let began = Instant::now();
    machine.ok(args);
    let (whole_run, expected) = (began.elapsed(), machine.runs(&["--no-scan"]));
    assert!(!expected.is_empty());
    let mut cut_short = 0;
    for kill in 0..kills {
        fs::remove_dir_all(machine.state()).unwrap();
        let moment = xxhash_rust::xxh3::xxh3_64(&kill.to_le_bytes()) % 1000;
        let mut child =
            machine.command(CLI, args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run * moment as u32 / 1000);
        child.kill().unwrap();
        cut_short += u64::from(!child.wait().unwrap().success());
        machine.ok(args);
        let verdict: String =
            connect(machine).query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
        assert_eq!(verdict, "ok");
        assert_eq!(machine.runs(&["--no-scan"]), expected, "killed at {moment} thousandths");
    }
    assert!(cut_short > 0);
}

#[test]
fn a_scan_killed_at_any_moment_catches_up_exactly() {
    assert_survives_kills(&Machine::with_home("corpus/claude/fork-session/home"), &["scan"], 200);
}

#[test]
fn a_scan_killed_between_its_transactions_catches_up_exactly() {
    let machine = Machine::new();
    machine.write(TRANSCRIPT, builds(0..5000));
    assert_survives_kills(&machine, &["scan"], 3);
}

#[test]
fn a_ledger_of_every_format_opens_whole_and_can_be_repriced_and_read_on() {
    let homes =
        ["claude/fork-session", "codex/subagents", "copilot/rewind"].map(|name| fixture("corpus").join(name));
    let billed = homes.clone().map(|home| fs::read(home.join("expected.json")).unwrap());
    let billed = billed.map(|json| serde_json::from_slice::<Value>(&json).unwrap()["total"].clone());
    for format in [1, 2] {
        let machine = Machine::new();
        let ledger = fs::read(fixture(&format!("formats/ledger-{format}.db"))).unwrap();
        machine.write(machine.state().join("ledger.db"), ledger);
        let stored = machine.runs(&[]);
        for count in ["input", "cache_read", "cache_write", "output"] {
            assert_eq!(sum(&stored, count), sum(&billed, count), "format {format}: {count}");
        }

        let knows_tools = || machine.json(&["why"])["tools"] != json!([]);
        assert_eq!(knows_tools(), format > 1);
        assert!(stored.iter().all(|run| run["own_cost_usd"].is_number() || run["kind"] == "unrecorded"));
        assert_eq!(machine.state().join(format!("ledger.format-{format}.db")).exists(), format == 1);

        // Repricing folds every run again from its stored turns and totals.
        machine.configure("[prices.unused-model]\ninput = 1\noutput = 1\n");
        assert_eq!(machine.runs(&[]), stored);
        // The same transcripts add nothing, so today's keys are the stored ones.
        for home in &homes {
            machine.ok(&["scan", home.join("home").to_str().unwrap()]);
        }
        let figures = |runs: &[Value]| {
            columns(runs, "session calls input cache_read cache_write output cost_usd basis")
        };
        assert_eq!(figures(&machine.runs(&[])), figures(&stored));
        assert!(knows_tools());
    }
}

#[test]
fn a_migration_that_fails_leaves_the_ledger_in_its_format() {
    let machine = Machine::new();
    machine.write(machine.state().join("ledger.db"), fs::read(fixture("formats/ledger-1.db")).unwrap());
    let damage = "UPDATE run_rows SET kind = 'torn' WHERE serial = (SELECT max(serial) FROM run_rows)";
    connect(&machine).execute_batch(damage).unwrap();
    assert_eq!(machine.run(&["runs"]).code, 2);
    let state = "SELECT user_version, (SELECT count(*) > 0 FROM runs) FROM pragma_user_version";
    assert_eq!(connect(&machine).query_row(state, [], |row| Ok((row.get(0)?, row.get(1)?))), Ok((1, true)));
}

//! The scan that creates the ledger.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use rusqlite::Connection;

use crate::sample::{TRANSCRIPT, builds};
use crate::support::{CLI, Done, Machine, sum};

fn with_runs(count: u64) -> Machine {
    let machine = Machine::new();
    machine.write(TRANSCRIPT, builds(0..count));
    machine
}

fn assert_whole(machine: &Machine, calls: u64) {
    let ledger = Connection::open(machine.state().join("ledger.db")).unwrap();
    let pragma = |name| ledger.pragma_query_value(None, name, |row| row.get::<_, String>(0)).unwrap();
    assert_eq!(["journal_mode", "integrity_check"].map(pragma), ["wal", "ok"]);
    assert_eq!(sum(&machine.runs(&["--no-scan"]), "calls"), calls);
}

#[test]
fn every_command_that_can_come_first_leaves_an_ordinary_ledger() {
    for command in ["scan", "report", "runs", "export"] {
        let machine = with_runs(3);
        machine.ok(&[command]);
        assert_whole(&machine, 3);
    }
}

#[test]
fn the_log_of_a_ledger_that_was_moved_aside_does_no_harm() {
    let former = with_runs(3);
    former.ok(&["scan"]);
    let holder = Connection::open(former.state().join("ledger.db")).unwrap();
    holder.execute_batch("DELETE FROM run_records").unwrap();
    let machine = with_runs(500);
    let log = fs::read(former.state().join("ledger.db-wal")).unwrap();
    assert!(!log.is_empty());
    machine.write(machine.state().join("ledger.db-wal"), log);
    machine.ok(&["scan"]);
    assert_whole(&machine, 500);
}

#[test]
fn several_at_once_count_and_warn_once() {
    let machine = with_runs(1000);
    machine.append(TRANSCRIPT, "{\"type\": \"user\", torn\n");
    let start = |_| {
        let mut report = machine.command(CLI, &["report"]);
        report.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let reports = [(); 3].map(start).map(|child| Done::from(child.wait_with_output().unwrap()));
    assert_whole(&machine, 1000);
    assert!(reports.iter().any(|done| done.stderr.contains("warning")), "{reports:?}");
    for done in reports {
        assert!(done.code == 0 && done.stderr.lines().count() <= 1, "{done:?}");
        assert_eq!(done.stdout, machine.ok(&["report"]));
    }
}

#[test]
fn a_command_that_a_first_scan_keeps_out_holds_the_waiting_lock() {
    let machine = with_runs(3);
    machine.ok(&["scan"]);
    let scan = Connection::open(machine.state().join("ledger.db")).unwrap();
    scan.execute_batch("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE").unwrap();
    let mut report = machine.command(CLI, &["report", "--no-scan"]).stdout(Stdio::null()).spawn().unwrap();
    let waiting = fs::File::open(machine.state().join("ledger.waiting")).unwrap();
    while waiting.try_lock().is_ok() {
        waiting.unlock().unwrap();
        assert_eq!(report.try_wait().unwrap(), None, "it gave up unnoticed");
        std::thread::sleep(Duration::from_millis(5));
    }
    drop(scan);
    assert!(report.wait().unwrap().success());
    assert_whole(&machine, 3);
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_named_and_the_next_scan_goes_on() {
    let machine = with_runs(3000);
    let mut limited =
        machine.command("/bin/sh", &["-c", "trap '' XFSZ; ulimit -f 400; exec \"$0\" scan", CLI]);
    let done = Done::from(limited.output().unwrap());
    assert!(done.code == 2 && done.stderr.contains("disk is full"), "{done:?}");
    machine.ok(&["scan"]);
    assert_whole(&machine, 3000);
}

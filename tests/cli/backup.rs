//! `backup` and `restore`, and finding a damaged ledger.

use std::fs;

use serde_json::json;

use crate::claude::transcript::{Transcript, machine};
use crate::support::Machine;

const PAGE_BYTES: usize = 4096;

/// A ledger with one run in its file and, as hooks leave it, a second in its log. The first is in `copy.db` too.
fn with_copy_and_log() -> Machine {
    let machine = machine(&[&Transcript::new("s1").command("build").reply(5)]);
    machine.ok(&["install"]);
    fs::copy(machine.state().join("ledger.db"), machine.root().join("copy.db")).unwrap();
    let later = Transcript::new("s2").command("test").reply(7);
    machine.write(later.path(), later.text());
    machine.hook(&["claude", "Stop"], json!({"session_id": "s2"}));
    assert!(fs::metadata(machine.state().join("ledger.db-wal")).unwrap().len() > 0);
    machine
}

/// Blanks the first page of an index, which a report need never read.
fn damage_index(file: &std::path::Path) {
    let sql = "SELECT max(rootpage) FROM sqlite_schema WHERE type = 'index'";
    let page: u32 = rusqlite::Connection::open(file).unwrap().query_row(sql, [], |row| row.get(0)).unwrap();
    let mut bytes = fs::read(file).unwrap();
    bytes[(page as usize - 1) * PAGE_BYTES..][..PAGE_BYTES].fill(0);
    fs::write(file, bytes).unwrap();
}

#[test]
fn a_backup_holds_what_hooks_left_in_the_log() {
    let machine = with_copy_and_log();
    machine.ok(&["backup", "backup.db"]);
    let other = Machine::new();
    other.ok(&["restore", machine.root().join("backup.db").to_str().unwrap()]);
    assert_eq!(other.runs(&[]).len(), 2);
    assert!(machine.run(&["backup", "state/ledger.db"]).stderr.contains("the ledger itself"));
}

#[test]
fn the_log_of_the_old_ledger_is_not_replayed_onto_a_backup() {
    for is_unreadable in [false, true] {
        let machine = with_copy_and_log();
        if is_unreadable {
            machine.write(machine.state().join("ledger.db"), "nonsense ".repeat(100));
        }
        let said = machine.ok(&["restore", "copy.db"]);
        assert_eq!(machine.runs(&["--no-scan"]).len(), 1);
        machine.ok(&["doctor"]);
        assert_eq!(machine.runs(&["--no-scan"]).len(), 2);

        if !is_unreadable {
            let kept = said.trim_end_matches(".\n").rsplit_once(" as ").unwrap().1;
            let other = Machine::new();
            other.ok(&["restore", kept]);
            assert_eq!(other.runs(&[]).len(), 2);
        }
    }
}

#[test]
fn only_a_sound_ledger_is_restored() {
    let machine = with_copy_and_log();
    damage_index(&machine.root().join("copy.db"));
    machine.write("../empty.db", "");
    machine.write("../runs.csv", "id,client\n".repeat(100));
    rusqlite::Connection::open(machine.root().join("other.db"))
        .unwrap()
        .execute("CREATE TABLE t (a)", [])
        .unwrap();
    for file in ["copy.db", "empty.db", "runs.csv", "other.db", "missing.db"] {
        let done = machine.run(&["restore", file]);
        assert!(done.code == 2 && done.stderr.contains("nothing was changed"), "{done:?}");
    }
    assert_eq!(machine.runs(&["--no-scan"]).len(), 2);
}

#[test]
fn doctor_finds_a_damaged_page_and_its_advice_works() {
    let machine = with_copy_and_log();
    damage_index(&machine.state().join("ledger.db"));
    let done = machine.run(&["doctor"]);
    assert!(done.code == 1 && done.stdout.contains("`cmdmeter restore FILE`"), "{done:?}");
    assert_eq!(machine.run(&["backup", "copy.db"]).code, 2);
    machine.ok(&["restore", "copy.db"]);
    machine.ok(&["doctor"]);
}

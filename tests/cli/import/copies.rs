//! One run, read by several machines or several readers.

use serde_json::{Value, json};

use crate::support::{Machine, fixture};
use crate::team::{Sheet, half_and_whole, import};
use crate::transcript::{Transcript, columns, machine};

/// The calls of each run: the same in either order, and by `import` as by `--from`.
fn calls_after(one: &str, other: &str) -> Value {
    let results = [[one, other], [other, one]].map(|files| {
        let lead = Machine::new();
        import(&lead, &files);
        assert_eq!(lead.runs(&["--from", "home"]), lead.runs(&[]));
        columns(&lead, &["calls"])
    });
    assert_eq!(results[0], results[1]);
    results[0].clone()
}

#[test]
fn the_fuller_copy_wins_though_a_half_synced_one_was_read_later() {
    let (half, whole) = half_and_whole();
    let [desktop, laptop] = [whole, half].map(|file| machine(&[&file]).ok(&["export"]));
    assert_eq!(calls_after(&desktop, &laptop), json!([[10]]));
    let [desktop, laptop] = [desktop, laptop].map(|file| Sheet::parse(&file).in_format_1().text(b','));
    assert_eq!(calls_after(&desktop, &laptop), json!([[10]]));
}

#[test]
fn unrecorded_usage_shrinks_vanishes_and_returns_for_the_team_too() {
    let begun = Transcript::new("s").command("build").reply(1);
    let (member, mut files) = (Machine::new(), Vec::new());
    for file in [
        begun.clone().total(0, 30, 9),
        begun.clone().reply(3).total(0, 30, 9),
        begun.clone().reply(3).reply(5).total(0, 30, 9),
        begun.reply(3).reply(5).total(0, 30, 9).wait(60).total(0, 40, 10),
    ] {
        member.write(file.path(), file.text());
        files.insert(0, member.ok(&["export"]));
        let lead = Machine::new();
        import(&lead, &files);
        assert_eq!(lead.runs(&[]), member.runs(&[]), "after {} exports", files.len());
    }
    assert_eq!(columns(&member, &["kind", "output"]), json!([["command", 9], ["unrecorded", 1]]));
}

#[test]
fn unrecorded_usage_is_counted_as_no_run() {
    let member = machine(&[&Transcript::new("s").command("build").reply(1).total(0, 30, 9)]);
    assert_eq!(member.runs(&[]).len(), 2);
    assert_eq!(member.run(&["export", "-o", "mine.csv"]).stderr, "Wrote 1 run to mine.csv.\n");
    let (lead, file) = (Machine::new(), member.ok(&["export"]));
    assert_eq!(import(&lead, &[&file, &file]), "Read 2 files: 1 run added, 0 updated, 1 already known.\n");
}

#[test]
fn format_1_columns_keep_their_names_and_places() {
    let old = std::fs::read_to_string(fixture("formats/export-1.csv")).unwrap();
    assert!(Machine::new().ok(&["export"]).starts_with(&format!("{},", old.lines().next().unwrap())));
}

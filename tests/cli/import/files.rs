//! Exports as spreadsheets and people save them.

use serde_json::Value;

use crate::support::{Machine, fixture};
use crate::team::{Sheet, by_id, import, members, parent_and_child};
use crate::transcript::{Transcript, machine};

/// Every kind of run and name that the three members have.
fn team_export() -> String {
    let lead = Machine::new();
    import(&lead, &members().map(|member| member.ok(&["export"])));
    lead.ok(&["export"])
}

fn with_thousands(number: &str) -> String {
    match number.len() {
        0..=3 => number.to_owned(),
        length => format!("{}.{}", with_thousands(&number[..length - 3]), &number[length - 3..]),
    }
}

#[test]
fn a_file_that_went_through_a_spreadsheet_gives_the_same_ledger() {
    let clean = team_export();
    let sheet = || Sheet::parse(&clean);
    let german = sheet()
        .map("cost_usd", |dollars| {
            dollars.parse::<f64>().map_or(String::new(), |d| format!("{d:.2} $").replace('.', ","))
        })
        .map("cache_read", with_thousands)
        .map("started_at", |_| "01.03.26 10:00".into())
        .map("plugin_version", |version| if version.is_empty() { "" } else { "03.01.2000" }.into())
        .map("branch", |branch| branch.trim_start_matches(['\'', '0']).replace("true", "WAHR"));
    let rearranged = sheet().edit(|rows| {
        rows[0].iter_mut().for_each(|title| *title = format!(" {}", title.to_uppercase().replace('_', " ")));
        for row in rows {
            row.reverse();
            row.insert(3, "notes".into());
        }
    });
    let decorated = sheet().edit(|rows| {
        rows.insert(5, vec![String::new(); rows[0].len()]);
        rows.insert(0, vec!["Costs; March, 2026".into()]);
        rows.push(vec!["Total".into(), "1234".into()]);
    });
    let output = sheet().place("output");
    let sorted = sheet().edit(|rows| rows[1..].sort_by_key(|row| row[output].clone()));
    let doubled =
        sheet().edit(|rows| *rows = rows.iter().flat_map(|row| [row.clone(), row.clone()]).collect());
    let utf_16 =
        format!("\u{feff}{}", sheet().text(b'\t')).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&str, Vec<u8>); 10] = [
        ("byte-order mark and CRLF", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into()),
        ("CR", clean.replace('\n', "\r").into()),
        ("German", format!("sep=;\n{}", german.text(b';')).into()),
        ("rearranged", rearranged.text(b',').into()),
        ("decorated", decorated.text(b',').replace("\nr1", "\n\nr1").into()),
        ("sorted", sorted.text(b',').into()),
        ("doubled", doubled.text(b',').into()),
        ("joined", format!("{clean}\u{feff}{}", rearranged.text(b',')).into()),
        ("UTF-16", utf_16),
        ("Windows-1252", clean.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).collect()),
    ];
    for (name, file) in files {
        let lead = Machine::new();
        import(&lead, &[file]);
        assert!(lead.ok(&["export"]) == clean, "{name}");
    }
}

#[test]
fn a_damaged_file_is_refused_whole_with_its_row_column_and_cause() {
    let (parent, child) = parent_and_child();
    let first = Transcript::new("first").wait(-60).command("plan").reply(1);
    let clean = machine(&[&first, &parent, &child]).ok(&["export"]);
    let sheet = || Sheet::parse(&clean);
    let set = |column: &str, value: &str| {
        sheet().edit(|rows| rows[3][sheet().place(column)] = value.into()).text(b',')
    };
    let without_output =
        sheet().edit(|rows| rows.iter_mut().for_each(|row| drop(row.remove(sheet().place("output")))));
    for (file, message) in [
        (set("input", "1.23E+11"), "row 4, column input: \"1.23E+11\" is in scientific notation"),
        (set("output", "2.5"), "row 4, column output: \"2.5\" is not a whole number"),
        (set("output", "-2").replace('\n', "\r\n\r\n"), "row 7, column output: \"-2\" is not a whole number"),
        (set("cache_read", ""), "row 4, column cache_read: the empty cell has lost its value"),
        (set("cost_nanos", ""), "row 4, column cost_nanos: the empty cell has lost its value"),
        (set("run_id", "1.2E+15"), "row 4, column run_id: \"1.2E+15\" is damaged"),
        (set("started_stamp", "1.77E+12"), "row 4, column started_stamp: \"1.77E+12\" is damaged"),
        (set("branch", "#NAME?"), "row 4, column branch: \"#NAME?\" is a spreadsheet's error"),
        (set("kind", "other"), "row 4, column kind: \"other\" is none of command, prompt, unrecorded"),
        (set("user", "someone"), "contradicts the same run in row 3"),
        (set("format", "cmdmeter-3"), "row 4, column format: \"cmdmeter-3\" is a newer format"),
        (set("work_nanos", ""), "row 4, column work_nanos: the empty cell has lost its value"),
        (set("tools", "tool=Read&uses=2"), "row 4, column tools: \"tool=Read&uses=2\" is not a list"),
        (set("inventory", "machine=a&skill=b"), "row 4, column inventory: \"machine=a&skill=b\" was changed"),
        (clean.replacen(",reader,", ",writer,", 1), "row 2: the header lacks the column reader"),
        (clean[..clean.len() - 5].to_owned(), "row 4, column end: the empty cell should be end"),
        (
            clean[..clean.rfind("cmdmeter").unwrap()].to_owned(),
            "row 4, column format: the empty cell should be",
        ),
        (sheet().edit(|rows| drop(rows.pop())).text(b','), "has only 1 of its 2 rows"),
        (sheet().edit(|rows| rows.swap(0, 1)).text(b','), "row 1: a run stands above the header"),
        (without_output.text(b','), "row 1: the header lacks the column output"),
        (clean.replacen("subagent_calls", "Calls", 1), "row 1: the header has the column calls twice"),
        (String::new(), "has no header row"),
    ] {
        let lead = Machine::new();
        lead.write("bad.csv", file);
        for args in [&["import", "home/bad.csv"][..], &["runs", "--from", "home/bad.csv"]] {
            let done = lead.run(args);
            assert_eq!((done.code, done.stdout.as_str()), (2, ""), "{message}");
            assert!(
                done.stderr.contains("bad.csv") && done.stderr.contains(message),
                "{message}: {}",
                done.stderr
            );
        }
        assert_eq!(lead.runs(&[]), [] as [Value; 0], "{message}");
    }
}

#[test]
fn a_long_file_is_taken_or_refused_whole() {
    let one = machine(&[&Transcript::new("a").command("build").reply(1)]).ok(&["export"]);
    let (lead, file) = (Machine::new(), Sheet::parse(&one).multiplied(40_000).text(b','));
    lead.write("cut.csv", &file[..file.len() - 90]);
    let done = lead.run(&["import", "home/cut.csv"]);
    assert!(done.code == 2 && done.stderr.contains("row 40001"), "{done:?}");
    assert_eq!(import(&lead, &[file]), "Read 1 file: 40,000 runs added, 0 updated, 0 already known.\n");
}

#[test]
fn one_damaged_file_does_not_hold_up_the_others() {
    let export = |session| machine(&[&Transcript::new(session).command("build").reply(1)]).ok(&["export"]);
    let lead = Machine::new();
    lead.write("team/a.csv", export("a").replace("exact,0", "exact,x"));
    lead.write("team/b.csv", export("b"));
    let done = lead.run(&["import", "home/team"]);
    assert_eq!(
        (done.code, done.stdout.as_str()),
        (2, "Read 1 file: 1 run added, 0 updated, 0 already known.\n")
    );
    assert_eq!(lead.runs(&[])[0]["session"], "b");
}

#[test]
fn exports_of_every_format_open_alone_and_in_one_folder() {
    let (lead, mut all) = (Machine::new(), Vec::new());
    for format in ["export-1", "export-2"] {
        let read = |ending| std::fs::read(fixture(&format!("formats/{format}.{ending}"))).unwrap();
        let path = lead.write(format!("team/{format}.csv"), read("csv"));
        let runs = lead.runs(&["--from", path.to_str().unwrap()]);
        let expected: Vec<Value> = serde_json::from_slice(&read("runs.json")).unwrap();
        assert_eq!(runs.len(), expected.len());
        for (run, expected) in runs.iter().zip(&expected) {
            for (field, value) in expected.as_object().unwrap() {
                assert_eq!(&run[field], value, "{format}: {field}");
            }
        }
        // Some runs are in both, and only the later format has their causes.
        all.retain(|earlier: &Value| runs.iter().all(|run| run["id"] != earlier["id"]));
        all.extend(runs);
    }
    assert_eq!(by_id(lead.runs(&["--from", "home/team"])), by_id(all));
}

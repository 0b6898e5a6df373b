//! Transcripts as editors, crashes and other programs leave them.

use std::fs;
use std::io::Write;

use serde_json::Value;

use crate::sample::{TRANSCRIPT, builds, reply, typed};
use crate::support::{Machine, files_in, jsonl, sum, without};

const HOMES: [&str; 4] = [
    "corpus/claude/fork-session/home",
    "corpus/codex/subagents/home",
    "corpus/copilot/subagent/home",
    "corpus/copilot/subagent-v1.0.63/home",
];

fn assert_same_as_clean(change: impl Fn(&str) -> String) {
    for home in HOMES {
        let machine = Machine::with_home(home);
        for file in files_in(&machine.home()).iter().filter(|file| file.extension() == Some("jsonl".as_ref()))
        {
            let clean = fs::read_to_string(machine.home().join(file)).unwrap();
            assert_ne!(change(&clean), clean);
            machine.write(file, change(&clean));
        }
        assert_eq!(machine.run(&["scan"]).stderr, "", "{home}");
        // A longer prompt leaves less to the start-up.
        let runs = |machine: Machine| without("own_cost_usd", machine.runs(&[]).into());
        assert_eq!(runs(machine), runs(Machine::with_home(home)), "{home}");
    }
}

fn each_line(text: &str, change: impl Fn(Value) -> String) -> String {
    text.lines().map(|line| change(serde_json::from_str(line).unwrap()) + "\n").collect()
}

fn change_leaves(value: &mut Value, change: &impl Fn(&str, &mut Value)) {
    match value {
        Value::Object(members) => members.iter_mut().for_each(|(key, member)| {
            change(key, member);
            change_leaves(member, change);
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| change_leaves(item, change)),
        _ => {}
    }
}

#[test]
fn windows_line_ends_a_byte_order_mark_and_blank_lines_change_nothing() {
    assert_same_as_clean(|text| format!("\u{feff}{}", text.replace('\n', "\r\n\r\n  \r\n")));
}

#[test]
fn runs_of_nul_change_nothing() {
    assert_same_as_clean(|text| text.replace('\n', "\0\0\n\0\0\0\0\n\0\0"));
}

#[test]
fn spaces_after_colons_change_nothing() {
    let spaced = |line: Value| serde_json::to_string_pretty(&line).unwrap().replace('\n', "");
    assert_same_as_clean(|text| each_line(text, spaced));
}

#[test]
fn numbers_written_as_floats_change_nothing() {
    assert_same_as_clean(|text| {
        each_line(text, |mut line| {
            change_leaves(&mut line, &|_, value| {
                *value = value.as_u64().map_or(value.take(), |n| (n as f64).into())
            });
            line.to_string()
        })
    });
}

#[test]
fn lone_surrogates_and_line_separators_change_nothing() {
    assert_same_as_clean(|text| {
        each_line(text, |mut line| {
            change_leaves(&mut line, &|key, value| {
                if let (Value::String(text), "content" | "text") = (value, key) {
                    text.push_str(" \u{2028}HALF");
                }
            });
            line.to_string().replace("HALF", r"\ud83d")
        })
    });
}

/// The calls counted, the lines skipped and the warnings, for `damage` between two sound runs.
fn read_around(damage: impl AsRef<[u8]>) -> (u64, u64, String) {
    let machine = Machine::new();
    machine.write(
        TRANSCRIPT,
        [builds(0..1).as_bytes(), damage.as_ref(), b"\n", builds(1..2).as_bytes()].concat(),
    );
    let done = machine.run(&["scan", "--stats", "--format", "json"]);
    assert_eq!(done.code, 0, "{}", done.stderr);
    let stats: Vec<Value> = serde_json::from_str(&done.stdout).unwrap();
    (sum(&machine.runs(&[]), "calls"), sum(&stats, "skipped_lines"), done.stderr)
}

#[test]
fn impossible_lines_are_skipped_counted_and_said() {
    let sound = reply(5, 77).to_string();
    let counts = ["-1", "1e300", "18446744073709551615", "99999999999999999999999", "\"many\""];
    let counts = counts.map(|count| sound.replace(":77", &format!(":{count}")));
    let dates =
        ["2026-02-30", "0000-01-01", "9999-12-31", "yesterday"].map(|date| sound.replace("2026-12-01", date));
    let others = [
        sound[..sound.len() / 2].to_owned(),
        "not json".into(),
        "[1]".into(),
        "[".repeat(1 << 20),
        "{\"a\":".repeat(1 << 18),
    ];
    for damage in counts.iter().chain(&dates).chain(&others) {
        let (calls, skipped, warnings) = read_around(damage);
        assert_eq!((calls, skipped), (2, 1), "{damage:.400}");
        assert!(warnings.contains("skipped 1 bad line in") && warnings.contains("s1.jsonl"), "{warnings}");
    }
}

#[test]
fn a_whole_record_glued_to_a_torn_one_is_saved() {
    let torn = r#"{"type":"file-history-snapshot","snapshot":{"files":"cut he"#;
    let long = reply(5, 77).to_string().replace("Done.", &"x".repeat(5000));
    let (calls, skipped, _) = read_around(format!("{torn}{long}"));
    assert_eq!((calls, skipped), (3, 1));
    assert_eq!(read_around(format!("{}{long}", reply(4, 77))).0, 4, "both are whole");
}

#[test]
fn the_largest_counts_overflow_nothing() {
    let machine = Machine::new();
    let replies: Vec<_> = (1..2000).map(|second| reply(second, 999_999_999)).collect();
    machine.write(TRANSCRIPT, builds(0..1) + &jsonl(&replies));
    assert_eq!(sum(&machine.runs(&[]), "output"), 1999 * 999_999_999);
}

#[test]
fn a_line_of_tens_of_megabytes_is_read() {
    let (calls, skipped, _) = read_around(reply(5, 77).to_string().replace("Done.", &"x".repeat(20 << 20)));
    assert_eq!((calls, skipped), (3, 0));
}

#[test]
fn a_line_over_the_limit_is_passed_over_with_a_warning() {
    let machine = Machine::new();
    let path = machine.write(TRANSCRIPT, builds(0..1) + "{");
    // A hole reads as NULs and takes no disk.
    fs::File::options().write(true).open(path).unwrap().set_len(300 << 20).unwrap();
    machine.append(TRANSCRIPT, format!("}}\n{}", builds(1..2)));
    assert!(machine.run(&["scan"]).stderr.contains("1 over 256 MB"));
    assert_eq!(sum(&machine.runs(&[]), "calls"), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn huge_lines_in_many_files_at_once_fit_in_a_gigabyte() {
    use crate::support::{CLI, Done};

    let machine = Machine::new().env("RAYON_NUM_THREADS", "4");
    for number in 0..4 {
        let path =
            machine.write(format!(".claude/projects/p/{number}.jsonl"), builds(number..number + 1) + "{");
        fs::File::options().write(true).open(path).unwrap().set_len(270 << 20).unwrap();
    }
    let mut capped = machine.command("/bin/sh", &["-c", "ulimit -v 1048576; exec \"$0\" scan", CLI]);
    let done = Done::from(capped.output().unwrap());
    assert_eq!((done.code, done.stderr.matches("over 256 MB").count()), (0, 4), "{done:?}");
}

#[test]
fn a_command_with_megabytes_of_arguments_keeps_its_name() {
    let mut command = typed(0, "/build");
    let tags = command["message"]["content"].as_str().unwrap();
    let arguments = format!("{}\n\\", "x".repeat(998)).repeat(9000);
    command["message"]["content"] = format!("{tags}\n<command-args>{arguments}</command-args>").into();
    let machine = Machine::new();
    machine.write(TRANSCRIPT, jsonl(&[command, reply(1, 10)]));
    assert_eq!(machine.runs(&[])[0]["command"], "build");
}

#[test]
fn a_compressed_file_that_expands_without_end_is_given_up() {
    let machine = Machine::new();
    machine.write(TRANSCRIPT, builds(0..1));
    let mut frame = zstd::Encoder::new(Vec::new(), 1).unwrap();
    frame.write_all(&vec![b'x'; 16 << 20]).unwrap();
    let bomb = frame.finish().unwrap().repeat(256);
    machine.write(".codex/sessions/2026/12/01/rollout-2026-12-01T00-00-00-x.jsonl.zst", bomb);
    let done = machine.run(&["scan"]);
    assert!(done.code == 0 && done.stderr.contains("expands more than any transcript"), "{done:?}");
    assert_eq!(sum(&machine.runs(&["--no-scan"]), "calls"), 1);
    assert_eq!(bytes_of(machine.json(&["scan", "--stats"])), 0, "it is not expanded again");
}

fn bytes_of(stats: Value) -> u64 {
    sum(stats.as_array().unwrap(), "bytes")
}

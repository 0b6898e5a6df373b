//! Transcripts as they change on disk, and what a scan makes of them.

use std::fs;

use serde_json::{Value, json};

use crate::sample::{TRANSCRIPT, builds, reply, typed};
use crate::support::{Machine, jsonl, sum};

fn scanned(content: impl AsRef<[u8]>) -> Machine {
    let machine = Machine::new();
    machine.write(TRANSCRIPT, content);
    machine.ok(&["scan"]);
    machine
}

fn bytes_read(machine: &Machine) -> u64 {
    sum(machine.json(&["scan", "--stats"]).as_array().unwrap(), "bytes")
}

#[test]
fn a_second_scan_reads_only_new_bytes() {
    let machine = scanned(builds(0..50));
    assert_eq!(bytes_read(&machine), 0);
    machine.append(TRANSCRIPT, builds(50..51));
    assert_eq!(bytes_read(&machine), builds(50..51).len() as u64);
    assert_eq!(sum(&machine.runs(&[]), "calls"), 51);
}

#[test]
fn a_transcript_that_shrinks_loses_nothing_and_is_read_on() {
    let machine = scanned(builds(0..5));
    let before = machine.runs(&[]);
    machine.write(TRANSCRIPT, builds(0..2));
    assert_eq!(machine.runs(&[]), before);
    machine.append(TRANSCRIPT, builds(7..8));
    assert_eq!(sum(&machine.runs(&[]), "calls"), 6);
}

#[test]
fn a_transcript_that_shrinks_and_regrows_between_reads_is_read_afresh() {
    let machine = scanned(builds(10..40));
    machine.write(TRANSCRIPT, builds(10..20) + &builds(50..80));
    assert_eq!(sum(&machine.runs(&[]), "calls"), 60);
}

#[test]
fn a_rewrite_at_the_same_length_and_time_is_noticed_in_mid_file() {
    let with_middle = |number| builds(10..30) + &builds(number..number + 1) + &builds(40..60);
    let machine = scanned(with_middle(31));
    let path = machine.home().join(TRANSCRIPT);
    let before = fs::metadata(&path).unwrap();
    machine.write(TRANSCRIPT, with_middle(32));
    if cfg!(unix) {
        fs::File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_modified(before.modified().unwrap())
            .unwrap();
    }
    assert_eq!(fs::metadata(&path).unwrap().len(), before.len());
    assert_eq!(sum(&machine.runs(&[]), "calls"), 42);
}

/// Windows may refuse to replace or remove a file that is open.
#[cfg(unix)]
#[test]
fn files_that_change_in_mid_read_never_stop_a_scan() {
    let machine = Machine::new();
    let path = machine.write(TRANSCRIPT, builds(0..3000));
    for round in 0..12 {
        let mut scan = machine.command(crate::support::CLI, &["scan"]);
        let scan = scan.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null());
        let mut scan = scan.spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(5 * round));
        match round % 4 {
            0 => fs::write(&path, builds(0..700)).unwrap(),
            1 => fs::rename(machine.write("new", builds(500..3000)), &path).unwrap(),
            2 => fs::rename(&path, path.with_file_name("moved.jsonl")).unwrap(),
            _ => fs::remove_dir_all(path.parent().unwrap()).unwrap(),
        }
        assert!(scan.wait().unwrap().success());
        machine.write(TRANSCRIPT, builds(0..3000));
    }
    assert_eq!(machine.runs(&[]), scanned(builds(0..3000)).runs(&[]));
}

#[test]
fn a_line_is_read_once_it_is_whole_even_without_its_newline() {
    let content = builds(0..1);
    let machine = scanned(&content[..content.len() - 20]);
    assert_eq!(sum(&machine.runs(&[]), "calls"), 0);
    machine.append(TRANSCRIPT, &content[content.len() - 20..content.len() - 1]);
    assert_eq!(sum(&machine.runs(&[]), "calls"), 1);
    machine.append(TRANSCRIPT, format!("\n{}", builds(1..2)));
    assert_eq!(machine.run(&["scan"]).stderr, "");
    assert_eq!(sum(&machine.runs(&[]), "calls"), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn odd_entries_never_stop_the_rest() {
    use std::os::unix::{ffi::OsStrExt, fs::symlink};

    let machine = Machine::new();
    let folder = machine.write(TRANSCRIPT, builds(0..1)).parent().unwrap().to_owned();
    symlink(&folder, folder.join("loop")).unwrap();
    symlink("itself.jsonl", folder.join("itself.jsonl")).unwrap();
    symlink("nowhere", folder.join("dangling.jsonl")).unwrap();
    symlink(machine.write("elsewhere", builds(1..2)), folder.join("linked.jsonl")).unwrap();
    fs::create_dir(folder.join("folder.jsonl")).unwrap();
    machine.write(folder.join(std::ffi::OsStr::from_bytes(b"caf\xe9.jsonl")), builds(2..3));
    assert!(std::process::Command::new("mkfifo").arg(folder.join("x.jsonl")).status().unwrap().success());

    let done = machine.run(&["scan"]);
    assert_eq!(done.code, 0);
    assert!(done.stderr.contains("x.jsonl: not a regular file"), "{}", done.stderr);
    assert_eq!(sum(&machine.runs(&[]), "calls"), 3);
    assert!(machine.run(&["report"]).stderr.contains("x.jsonl: not a regular file"));
}

#[test]
fn a_report_begun_while_many_files_are_listed_still_has_the_newest_lines() {
    let machine = Machine::new();
    for number in 0..1000 {
        machine.write(format!(".claude/projects/p{number}/s1.jsonl"), builds(number..number + 1));
    }
    for runs in 1000..1005 {
        for _ in 0..2 {
            assert_eq!(machine.json(&["report"])["total"]["runs"], runs);
        }
        machine.append(".claude/projects/p0/s1.jsonl", builds(runs..runs + 1));
    }
}

#[test]
fn from_reads_a_home_a_folder_or_a_file_and_leaves_no_ledger() {
    let (source, machine) = (Machine::new(), Machine::new());
    let file = source.write(TRANSCRIPT, builds(0..2));
    let renamed = source.write(source.root().join("loose/copy.jsonl"), builds(0..2));
    for path in [&source.home(), &source.home().join(".claude"), &file, &renamed] {
        assert_eq!(sum(&machine.runs(&["--from", path.to_str().unwrap()]), "calls"), 2, "{path:?}");
    }
    assert!(!machine.state().exists());
    let missing = machine.run(&["runs", "--from", "no-such-place"]);
    assert!(missing.code == 2 && missing.stderr.contains("no-such-place"), "{missing:?}");
}

#[test]
fn from_names_a_file_that_is_no_transcript_even_beside_one_that_is() {
    let machine = Machine::new();
    for (name, content) in
        [("good", builds(0..2)), ("other", "{\"a\": 1}\n".into()), ("empty", String::new())]
    {
        machine.write(format!("{name}.jsonl"), content);
    }
    let done = machine.run(&[
        "runs",
        "--from=home/good.jsonl",
        "--from=home/other.jsonl",
        "--from=home/empty.jsonl",
    ]);
    assert!(done.stdout.contains("/build"), "{done:?}");
    assert_eq!(done.stderr, "warning: home/other.jsonl is no transcript of a client that cmdmeter reads\n");
}

#[test]
fn a_worktree_counts_as_its_repository() {
    let machine = Machine::new();
    let pointer = machine.write("src/shop/.git/worktrees/fix/HEAD", "");
    machine.write("src/shop-fix/.git", format!("gitdir: {}\n", pointer.parent().unwrap().display()));
    let folders = ["src/shop/api", "src/shop-fix/api", "notes"].map(|folder| machine.home().join(folder));
    for (second, folder) in (0..).zip(folders) {
        let mut line = typed(second, "hello");
        line["cwd"] = folder.to_str().into();
        machine.append(TRANSCRIPT, jsonl(&[line]));
    }
    let projects: Value = machine.runs(&[]).iter().map(|run| run["project"].clone()).collect();
    assert_eq!(projects, json!(["shop", "shop", "notes"]));
}

#[test]
fn prompts_follow_a_command_until_half_an_hour_passes_without_one() {
    let machine = Machine::new();
    let minutes = [(0, "hello"), (1, "/build"), (30, "yes"), (59, "go on"), (90, "other"), (91, "more")];
    for (minute, text) in minutes {
        machine.append(TRANSCRIPT, jsonl(&[typed(minute * 60, text), reply(minute * 60 + 1, 10)]));
        machine.ok(&["scan"]);
    }
    let runs = machine.runs(&[]);
    let follows: Value = runs.iter().map(|run| run["follows"].clone()).collect();
    assert_eq!(follows, json!([null, null, runs[1]["id"], runs[1]["id"], null, null]));
    assert_eq!(runs, scanned(fs::read(machine.home().join(TRANSCRIPT)).unwrap()).runs(&[]));
}

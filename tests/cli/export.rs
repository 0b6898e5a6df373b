use std::collections::BTreeSet;
use std::fs;
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;

use crate::support::{Machine, files_in, sum};
use crate::team::{Sheet, import, members, parent_and_child};
use crate::transcript::{Transcript, machine};

fn exported(machine: &Machine, args: &[&str]) -> Sheet {
    Sheet::parse(&machine.ok(&[&["export"], args].concat()))
}

#[test]
fn the_rows_add_up_to_the_runs_under_every_filter() {
    let filters: [&[&str]; 5] = [
        &[],
        &["--client", "codex"],
        &["--since", "2026-12-10"],
        &["--model", "*sonnet*"],
        &["--plugin", "kit"],
    ];
    for member in members() {
        for filter in filters {
            let (sheet, runs) = (exported(&member, filter), member.runs(filter));
            assert_eq!(sheet.0[0][0], "run_id");
            let live = sheet.0.iter().filter(|row| row[sheet.place("state")] == "live");
            let ids: BTreeSet<&str> = live.map(|row| row[0].as_str()).collect();
            assert_eq!(ids, runs.iter().map(|run| run["id"].as_str().unwrap()).collect(), "{filter:?}");
            for count in
                ["calls", "subagent_calls", "input", "cache_read", "cache_write", "output", "reasoning"]
            {
                assert_eq!(sheet.sum(count), sum(&runs, count), "{count} {filter:?}");
            }
            let dollars: f64 = sheet.column("cost_usd").iter().map(|cell| cell.parse().unwrap_or(0.0)).sum();
            assert!(
                (dollars - runs.iter().filter_map(|run| run["cost_usd"].as_f64()).sum::<f64>()).abs() < 1e-9
            );
        }
    }
}

#[test]
fn no_cell_can_act_as_a_formula() {
    let [_, awkward, _] = members();
    let sheet = exported(&awkward, &[]);
    assert_eq!(
        sheet.column("branch")[..7],
        ["'=1+1", "'+SUM(A1)", "'-x", "'@A1", "'quoted", "a;'=1+1", "3.10"]
    );
    assert!(!sheet.0.concat().iter().any(|cell| cell.starts_with(['=', '+', '-', '@'])));
}

#[test]
fn filters_go_by_aliases_but_the_file_keeps_the_real_names() {
    let machine = machine(&[&Transcript::new("s").command("old").reply(1).command("other").reply(1)]);
    machine.configure("[aliases]\nold = 'new'\n");
    assert_eq!(exported(&machine, &["--command", "new"]).column("command"), ["old"]);
}

#[test]
fn a_filter_that_splits_a_run_is_warned_of() {
    let (parent, child) = parent_and_child();
    let machine = machine(&[&parent, &child]);
    assert!(machine.run(&["export", "--model", "*haiku*"]).stderr.contains("left out part of 1 run"));
    assert_eq!(machine.run(&["export", "--command", "build"]).stderr, "");
}

#[cfg(unix)]
#[test]
fn a_file_is_replaced_whole_and_follows_the_umask() {
    use std::os::unix::fs::MetadataExt;
    let machine = machine(&[&Transcript::new("s").command("build").reply(1)]);
    let usual = machine.write("out/usual", "");
    let path = usual.with_file_name("mine.csv");
    machine.ok(&["export", "-o", path.to_str().unwrap()]);
    let first = fs::File::open(&path).unwrap();
    assert_eq!(first.metadata().unwrap().mode(), usual.metadata().unwrap().mode());

    let before = fs::read_to_string(&path).unwrap();
    machine.ok(&["export", "--client", "codex", "-o", path.to_str().unwrap()]);
    assert_eq!(std::io::read_to_string(first).unwrap(), before, "a reader of the old file keeps all of it");
    assert_eq!(fs::read_to_string(&path).unwrap().lines().count(), 1);
    assert_eq!(files_in(path.parent().unwrap()).len(), 2);

    let done = machine.run(&["export", "-o", "nowhere/mine.csv"]);
    assert!(done.code == 2 && done.stderr.contains("cannot write nowhere/mine.csv"), "{done:?}");
}

fn in_two_months() -> Transcript {
    Transcript::new("s").command("march").reply(1).wait(40 * 86_400).command("april").reply(2)
}

#[test]
fn the_folder_gets_only_own_runs_and_only_months_that_changed() {
    let file = in_two_months();
    let mine = machine(&[&file]).env("CMDMETER_EXPORT_DIR", "team").env("CMDMETER_USER", "corp\\ann");
    import(&mine, &[machine(&[&Transcript::new("other").command("theirs").reply(4)]).ok(&["export"])]);
    mine.ok(&["scan"]);
    let folder = mine.root().join("team");
    let [march, april] = <[_; 2]>::try_from(files_in(&folder)).unwrap().map(|name| folder.join(name));
    let name = march.file_name().unwrap().to_str().unwrap();
    assert!(name.starts_with("corp_ann-") && name.ends_with("-2026-03.csv"), "{name}");
    let commands = |path| Sheet::parse(&fs::read_to_string(path).unwrap()).column("command").join(" ");
    assert_eq!((commands(&march), commands(&april)), ("march".into(), "april".into()));

    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    fs::File::options().write(true).open(&march).unwrap().set_modified(long_ago).unwrap();
    mine.write(file.path(), file.command("later").reply(3).text());
    mine.ok(&["scan"]);
    assert_eq!(march.metadata().unwrap().modified().unwrap(), long_ago);
    assert_eq!(commands(&april), "april later");

    fs::remove_dir_all(&folder).unwrap();
    mine.ok(&["scan"]);
    assert_eq!(commands(&march), "march");
}

#[test]
fn two_ledgers_of_one_user_never_share_a_file() {
    let lead = Machine::new();
    let folder = lead.root().join("team");
    for session in ["a", "b"] {
        let container = machine(&[&Transcript::new(session).command("build").reply(1)]);
        container.env("CMDMETER_EXPORT_DIR", folder.to_str().unwrap()).ok(&["scan"]);
    }
    assert_eq!(lead.ok(&["import", "team"]), "Read 2 files: 2 runs added, 0 updated, 0 already known.\n");
}

#[test]
fn the_end_of_a_session_refreshes_the_folder() {
    let file = in_two_months().total(0, 20, 3);
    let machine = machine(&[&file]).env("CMDMETER_EXPORT_DIR", "~/team");
    let payload = json!({"session_id": "s", "transcript_path": machine.home().join(file.path()), "hook_event_name": "SessionEnd"});
    machine.hook(&["claude", "SessionEnd"], payload);
    let (folder, began) = (machine.home().join("team"), Instant::now());
    while !(folder.exists() && fs::read_dir(&folder).unwrap().flatten().any(|file| is_april(&file))) {
        assert!(began.elapsed() < Duration::from_secs(60), "no export appeared");
        std::thread::sleep(Duration::from_millis(50));
    }
    assert_eq!(machine.runs(&["--from", "home/team"]), machine.runs(&["--no-scan"]));
}

fn is_april(file: &fs::DirEntry) -> bool {
    file.file_name().to_string_lossy().ends_with("2026-04.csv")
}

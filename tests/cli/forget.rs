use std::fs;

use serde_json::{Value, json};

use crate::planted::{Transcript, machine};
use crate::support::{CLI, Done, Machine, files_in, pick};

const FORGET: [&str; 4] = ["forget", "--command", "kit:zebra", "--yes"];

/// A run to keep, then one whose command, skill and branch are all named for a zebra.
fn session(machine: &Machine) -> Transcript {
    let file = Transcript::new("s")
        .command("keep")
        .reply(100)
        .kit("zebra", "1.0")
        .with(json!({"gitBranch": "zebra-branch"}));
    let file = file.load("zebra-skill", "1.0").delegate(machine, 20).reply(300).total(0, 40, 402);
    file.save(machine);
    file
}

fn visible(machine: &Machine) -> Value {
    pick(&machine.runs(&[]).into(), &["command", "output"])
}

fn files_naming(machine: &Machine, name: &str) -> Vec<String> {
    let holds = |file: &std::path::PathBuf| {
        let bytes = fs::read(machine.state().join(file)).unwrap();
        memchr::memmem::find(&bytes, name.as_bytes()).is_some()
    };
    files_in(&machine.state()).into_iter().filter(holds).map(|file| file.display().to_string()).collect()
}

#[test]
fn no_scan_fork_or_import_brings_a_run_or_its_names_back() {
    let machine = machine(&[]);
    let file = session(&machine);
    assert_eq!(visible(&machine), json!([["keep", 100], ["kit:zebra", 322]]));
    assert_eq!(files_naming(&machine, "zebra"), ["ledger.db"]);
    machine.write(machine.state().join("hook.log.old"), "cannot read /work/zebra/s.jsonl\n");
    machine.ok(&["export", "-o", "before.csv"]);
    assert_eq!(machine.ok(&FORGET), "Forgot 1 run ($0.32).\n");

    let stays_forgotten = |after: &str| {
        assert_eq!(visible(&machine), json!([["keep", 100]]), "after {after}");
        for name in ["zebra", "scout"] {
            assert_eq!(files_naming(&machine, name), [""; 0], "{name} after {after}");
        }
    };
    stays_forgotten("forgetting");
    machine.write(file.path(), file.text().replace('\n', "\r\n"));
    stays_forgotten("a rewrite");
    file.fork("a-fork").save(&machine);
    stays_forgotten("a fork");
    file.clone().delegate(&machine, 7).reply(5).total(0, 60, 408).save(&machine);
    stays_forgotten("the run went on");
    machine.ok(&["import", "before.csv"]);
    stays_forgotten("an import");
    assert!(!machine.ok(&["export"]).contains("zebra"));
}

#[test]
fn unrecorded_usage_neither_grows_nor_returns() {
    let file = Transcript::new("s").kit("zebra", "1.0").reply(300).total(0, 10, 350);
    let machine = machine(&[&file]);
    machine.ok(&FORGET);
    file.clone().command("later").reply(9).total(0, 20, 359).save(&machine);
    assert_eq!(visible(&machine), json!([["later", 9], [null, 50]]));
    assert_eq!(
        machine.json(&["forget", "--project", "shop", "--yes"]),
        json!({"runs": 1, "unrecorded_rows": 1, "cost_usd": 0.059})
    );
    machine.append(file.path(), "\n");
    assert_eq!((visible(&machine), files_naming(&machine, "shop")), (json!([]), vec![]));
}

#[test]
fn a_subagent_that_was_read_before_its_parent_leaves_no_name() {
    let machine = machine(&[]);
    let file = Transcript::new("s").kit("zebra", "1.0").delegate(&machine, 20).reply(1);
    assert_eq!(visible(&machine), json!([[null, 20]]));
    file.save(&machine);
    machine.ok(&FORGET);
    for name in ["zebra", "shop", "scout"] {
        assert_eq!(files_naming(&machine, name), [""; 0], "{name}");
    }
}

#[test]
fn naming_a_skill_forgets_the_whole_run_that_loaded_it() {
    let machine = machine(&[]);
    session(&machine);
    let id = machine.runs(&[])[1]["id"].as_str().unwrap().to_owned();
    machine.ok(&["forget", "--command", "*zebra-skill", "--yes"]);
    assert_eq!(visible(&machine), json!([["keep", 100]]));
    assert!(machine.run(&["show", &id]).stderr.contains("was forgotten"));
}

#[test]
fn it_asks_first_and_needs_a_filter() {
    let machine = machine(&[]);
    session(&machine);
    let answer = |answer: &str| -> Done {
        let stdin = fs::File::open(machine.write("answer", answer)).unwrap();
        machine.command(CLI, &FORGET[..3]).stdin(stdin).output().unwrap().into()
    };
    let (silence, no, unfiltered) = (answer(""), answer("\n"), machine.run(&["forget", "--yes"]));
    assert!(silence.code == 2 && silence.stderr.contains("--yes"), "{silence:?}");
    assert!(no.code == 0 && no.stderr.contains("1 run ($0.32): /kit:zebra"), "{no:?}");
    assert!(unfiltered.code == 2 && unfiltered.stderr.contains("--all"), "{unfiltered:?}");
    assert_eq!(machine.runs(&[]).len(), 2);
    assert_eq!((answer("Y\r\n").code, machine.runs(&[]).len()), (0, 1));
    machine.ok(&["forget", "--all", "--yes"]);
    assert_eq!(visible(&machine), json!([]));
}

//! What the hook reads, and what it leaves to a detached scan.

use super::*;
use crate::support::{files_in, sum};

const STOPS: [(&str, &str); 3] = [("claude", "Stop"), ("codex", "Stop"), ("copilot", "agentStop")];

fn calls(machine: &Machine) -> u64 {
    sum(&machine.runs(&["--no-scan"]), "calls")
}

#[test]
fn a_stop_reads_its_session_with_the_subagents_and_nothing_else() {
    for ((client, event), scenario) in STOPS.into_iter().zip(["subagent-foreground", "subagents", "subagent"])
    {
        let (machine, stops) = recorded(&format!("{client}/{scenario}"), event);
        let in_session = sum(&machine.runs(&["--from", "home"]), "calls");
        machine.write(build(1).path(), build(1).text());
        machine.hook(&[client, event], stops.last().unwrap());
        assert_eq!(calls(&machine), in_session, "{client}");
    }
}

#[test]
fn the_transcript_is_found_by_its_session_id() {
    for (client, event) in STOPS {
        for path in [json!(null), json!(""), json!("/no/such/file.jsonl"), json!(7)] {
            let (machine, stops) = recorded(&format!("{client}/single-command"), event);
            let mut stop = stops[0].clone();
            stop[if client == "copilot" { "transcriptPath" } else { "transcript_path" }] = path.clone();
            assert!(notice(&machine.hook(&[client, event], stop)).is_some(), "{client}: {path}");
        }
    }
}

#[test]
fn a_transcript_outside_the_clients_folder_is_read() {
    let machine = machine(&[], "");
    let path = machine.write("elsewhere/s1.jsonl", build(1).text());
    machine.hook(&["claude", "Stop"], json!({"session_id": "s1", "transcript_path": path}));
    assert_eq!(calls(&machine), 1);
}

#[test]
fn a_sessions_end_catches_up_with_late_lines_and_with_killed_sessions() {
    let (machine, ends) = recorded("copilot/single-command-v1.0.63", "SessionEnd");
    let machine = machine.clock(&[("watching", NEVER)]);
    let folder = machine.home().join(".copilot/session-state");
    let events = folder.join(files_in(&folder).iter().find(|file| file.ends_with("events.jsonl")).unwrap());
    let whole = fs::read_to_string(&events).unwrap();
    let (before, shutdown) = whole.split_at(whole.rfind(r#"{"type":"session.shutdown""#).unwrap());
    machine.write(&events, before);
    machine.write(build(1).path(), build(1).text());

    machine.hook(&["copilot", "SessionEnd"], &ends[0]);
    let cache_reads = || sum(&machine.runs(&["--no-scan"]), "cache_read");
    assert_eq!(cache_reads(), 0);
    machine.append(&events, shutdown);
    eventually("the shutdown's counts", || cache_reads() > 0);
    eventually("the other session", || machine.runs(&["--no-scan", "--client", "claude"]).len() == 1);
}

#[test]
fn a_sessions_end_refreshes_the_export_folder() {
    let machine = machine(&[&build(1)], "export_dir = 'shared'");
    machine.hook(&["claude", "SessionEnd"], payload(&machine, &build(1), "p1"));
    let exports = || fs::read_dir(machine.state().join("shared")).into_iter().flatten().flatten();
    eventually("an export", || {
        exports().any(|file| file.path().extension().is_some_and(|kind| kind == "csv"))
    });
}

#[test]
fn a_changed_price_is_applied_to_history_in_the_background() {
    let old = Transcript::new("s0").prompt("hello").reply(5);
    let machine = machine(&[&old, &build(1)], "");
    machine.ok(&["scan"]);
    machine.configure(format!("[prices.\"{MODEL}\"]\ninput = 0\noutput = 20000\n"));
    machine.hook(&["claude", "Stop"], payload(&machine, &build(1), "p1"));
    let ledger = rusqlite::Connection::open(machine.state().join("ledger.db")).unwrap();
    let cost =
        || ledger.query_row("SELECT cost_usd FROM runs WHERE session = 's0'", [], |row| row.get::<_, f64>(0));
    eventually("the new price", || cost() == Ok(0.1));
}

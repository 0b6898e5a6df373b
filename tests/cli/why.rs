//! What `why` advises, and when it does not.

use serde_json::{Value, json};

use crate::causes::{HOUR, long_session, machine};
use crate::planted::{self, Transcript, words};
use crate::support::Machine;

fn advice(machine: &Machine, id: &str) -> Value {
    let why = machine.json(&["why"]);
    let all = why["advice"].as_array().unwrap();
    assert!(all.is_sorted_by(|a, b| a["saving_usd"].as_f64() >= b["saving_usd"].as_f64()), "{why}");
    all.iter().find(|advice| advice["id"] == id).unwrap_or_else(|| panic!("no {id} in {why}")).clone()
}

fn assert_says(advice: &Value, parts: &[&str]) {
    assert!(parts.iter().all(|part| advice["text"].as_str().unwrap().contains(part)), "{advice}");
}

#[test]
fn a_miss_is_traced_to_its_reason_and_its_run() {
    let cold = |pause| long_session().wait(pause).command("build").call(0, 103_000, 500);
    for (file, id) in [(cold(2 * HOUR), "cache-idle"), (cold(0).on("other-model"), "cache-model")] {
        let machine = machine(&[&file]);
        let advice = advice(&machine, id);
        assert_eq!(advice["saving_usd"], 0.4752);
        assert_eq!(advice["runs"], json!([machine.json(&["runs"])[0]["id"]]));
        assert_says(&advice, &["Claude Code"]);
    }
}

#[test]
fn a_command_deep_in_a_session_could_have_done_without_its_history() {
    let machine = machine(&[&long_session().command("build").call(100_000, 3_000, 500)]);
    let advice = advice(&machine, "history-commands");
    assert_eq!(advice["saving_usd"], 0.016);
    assert_says(&advice, &["/clear"]);
}

#[test]
fn a_start_up_that_grew_is_dated() {
    let session = |day: i64| {
        let size = if day < 5 { 16_000 } else { 40_000 };
        Transcript::new(&format!("s{day}")).wait(day * 24 * HOUR).prompt("hi").call(0, size, 10)
    };
    let sessions: Vec<_> = (0..10).map(session).collect();
    assert_says(&advice(&machine(&Vec::from_iter(&sessions)), "startup"), &["16k to 40k", "2026-03-06"]);
}

#[test]
fn a_tool_that_dominates_is_named() {
    let asking = Transcript::new("s").prompt("hi").tool("Bash", "t1", json!({})).sent(0, 1_000, 0);
    let advice = advice(&machine(&[&asking.result("t1", json!({})).call(1_000, 50_000, 10)]), "tool");
    assert_eq!(advice["saving_usd"], 0.25);
    assert_says(&advice, &["Bash"]);
}

#[test]
fn a_surcharge_and_a_dear_subagent_are_priced_from_the_table() {
    let parent = Transcript::new("s").prompt("hi").prompt_id("p1").tool("Agent", "t1", json!({}));
    let child = parent.agent("a1").user("Survey.").prompt_id("p1").reply(100_000);
    let fast = parent.wait(9).reply(50_000).usage(json!({"speed": "fast"}));
    let machine = crate::claude::transcript::machine(&[&fast, &child]);
    assert_eq!(advice(&machine, "tier")["saving_usd"], machine.json(&["why"])["causes_usd"]["tier"]);
    assert_says(&advice(&machine, "subagent-model"), &["sonnet", "only arithmetic"]);
    assert!(machine.ok(&["show", "last"]).contains("fast"));
}

#[test]
fn a_run_far_above_its_commands_usual_cost_is_named() {
    let outputs = [100, 100, 100, 5_000, 100, 100];
    let file =
        outputs.into_iter().fold(Transcript::new("s"), |file, output| file.command("build").reply(output));
    let machine = planted::machine(&[&file]);
    assert_eq!(advice(&machine, "outliers")["runs"], json!([machine.json(&["runs"])[3]["id"]]));
}

#[test]
fn where_nothing_stands_out_it_says_so() {
    let machine = planted::machine(&[&Transcript::new("s").command("build").reply(1000)]);
    assert_eq!(machine.json(&["why"])["advice"], json!([]));
    assert!(words(&machine.ok(&["why"])).contains("Nothing stands out"));
    assert!(machine.ok(&[]).lines().last().unwrap().starts_with("Largest cause: output, $1.00 (100%)"));
}

#[test]
fn causes_and_tools_go_through_an_export_and_format_1_has_none() {
    let (member, lead) = (Machine::with_home("corpus/claude/fork-session/home"), Machine::new());
    crate::team::import(&lead, &[&member.ok(&["export"])]);
    assert_ne!(member.json(&["why"])["tools"], json!([]));
    assert_eq!(lead.json(&["why"]), member.json(&["why"]));

    let older = crate::support::fixture("formats/export-1.csv");
    let why = lead.json(&["why", "--from", older.to_str().unwrap()]);
    assert!(why["cost_usd"].as_f64() > Some(0.0));
    assert_eq!((&why["causes_usd"]["other"], &why["own_cost_usd"]), (&why["cost_usd"], &Value::Null));
}

//! Turns that nobody typed: teammates' messages and scheduled prompts.

use serde_json::json;

use super::transcript::{Transcript, read};

const OUTPUT: [&str; 2] = ["command", "output"];

fn spawning(pane: &str) -> Transcript {
    let report = json!({"status": "teammate_spawned", "teammate_id": "scout@crew", "tmux_pane_id": pane});
    Transcript::new("s").command("build").tool("Agent", "t1", json!({})).result("t1", report).reply(1)
}

fn letter(file: Transcript, sender: &str) -> Transcript {
    file.user(format!("<teammate-message teammate_id=\"{sender}\">\nHello.\n</teammate-message>"))
}

#[test]
fn a_teammates_message_belongs_to_the_run_that_last_gave_it_a_task() {
    let file = letter(spawning("in-process").command("review").reply(1), "scout").reply(20);
    let file = file.command("ship").tool("SendMessage", "t2", json!({"to": "scout"})).reply(1);
    let file = letter(file.command("test").reply(1), "scout").reply(300);
    assert_eq!(read(&[&file], &OUTPUT), json!([["build", 22], ["review", 1], ["ship", 302], ["test", 1]]));
}

#[test]
fn a_teammate_in_a_pane_is_a_subagent_and_its_absence_is_said() {
    let teammate = letter(Transcript::new("t").wait(10), "team-lead");
    let teammate = teammate.with(json!({"teamName": "crew", "agentName": "scout"})).reply(20);
    let fields = ["command", "subagent_calls", "basis"];
    assert_eq!(read(&[&spawning("%1"), &teammate], &fields), json!([["build", 1, "exact"]]));
    assert_eq!(read(&[&spawning("%1")], &fields), json!([["build", 0, "partial"]]));
}

#[test]
fn a_pasted_message_is_a_prompt() {
    let file = letter(spawning("in-process"), "scout").with(json!({"promptSource": "typed"})).reply(20);
    assert_eq!(read(&[&file], &OUTPUT), json!([["build", 2], [null, 20]]));
}

#[test]
fn a_scheduled_prompt_belongs_to_the_run_that_scheduled_it_in_any_session() {
    let schedule = |file: Transcript, command, id: &str| {
        let report = json!({"id": id, "humanSchedule": "Every minute"});
        file.command(command).tool("CronCreate", id, json!({})).result(id, report).reply(1)
    };
    let fire = |file: Transcript, id: &str| {
        file.meta("Check.").with(json!({"turnOrigin": "scheduled", "scheduledTaskId": id}))
    };
    let file = fire(schedule(schedule(Transcript::new("s"), "build", "c1"), "review", "c2"), "c1").reply(20);
    let later = fire(Transcript::new("t").wait(60).command("test").reply(1), "c2").reply(300);
    let unknown = fire(later, "c3").reply(4000);
    assert_eq!(
        read(&[&file, &unknown], &OUTPUT),
        json!([["build", 22], ["review", 302], ["test", 1], [null, 4000]])
    );
}

#[test]
fn a_wake_up_without_an_id_belongs_to_the_run_that_asked_for_it() {
    let file = Transcript::new("s").command("loop").tool("ScheduleWakeup", "t1", json!({})).reply(1);
    let file =
        file.command("review").reply(1).line(json!({"type": "system", "subtype": "scheduled_task_fire"}));
    assert_eq!(read(&[&file.meta("Again.").reply(20)], &OUTPUT), json!([["loop", 22], ["review", 1]]));
}

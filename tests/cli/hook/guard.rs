//! Warnings, stops, refusals and notices.

use super::*;
use crate::support::columns;

const LIMITS: &str = "[guard]\nwarn_run = 2.0\nstop_run = 10.0";

fn command(name: &str) -> Transcript {
    Transcript::new("s1").command(name).prompt_id("p1")
}

fn after_tools(machine: &Machine, transcript: &Transcript) -> Value {
    answer(machine, transcript, "PostToolBatch", json!({}))
}

fn is_stop(answer: &Value) -> bool {
    answer["continue"] == false
}

fn submit(machine: &Machine, id: &str, prompt: &str) -> Value {
    answer(machine, &Transcript::new("new"), "UserPromptSubmit", json!({"prompt_id": id, "prompt": prompt}))
}

#[test]
fn a_run_is_warned_of_once_and_then_stopped_and_the_next_prompt_works() {
    let machine = machine(&[], LIMITS);
    let mut run = command("modernize:build");
    let answers = [200, 1, 799, 1].map(|cents| {
        run = spend(run.clone(), cents);
        after_tools(&machine, &run)
    });
    let warning = "cmdmeter: /modernize:build has cost $2.01 so far, over $2.00 (warn_run). It will be stopped at $10.00.";
    let reason = "cmdmeter stopped /modernize:build: it has cost $10.01, over the limit of $10.00 (stop_run). \
                  To go on, send a new prompt. To lift the limit for an hour, run `cmdmeter guard pause` in a terminal.";
    assert_eq!(
        json!(answers),
        json!([null, {"systemMessage": warning}, null, {"continue": false, "stopReason": reason}])
    );

    let next = json!({"prompt_id": "p2"});
    assert_eq!(answer(&machine, &run, "UserPromptSubmit", next.clone()), Value::Null);
    assert_eq!(
        answer(&machine, &run, "PostToolBatch", next.clone()),
        Value::Null,
        "its lines are not on disk yet"
    );
    let run = spend(run.prompt("what happened?").prompt_id("p2"), 5).reply(1);
    assert_eq!(answer(&machine, &run, "PostToolBatch", next), Value::Null);
    assert_eq!(
        columns(&machine.runs(&[]), "outcome stopped_by"),
        json!([["interrupted", "stop_run"], ["completed", null]])
    );
}

#[test]
fn without_a_guard_nothing_is_said() {
    assert_eq!(after_tools(&machine(&[], "[guard]"), &spend(command("build"), 99_999)), Value::Null);
}

#[test]
fn each_limit_comes_from_the_most_specific_glob_that_sets_it() {
    let settings = format!(
        "{LIMITS}\n[guard.commands]\n'modernize:*' = {{ stop_run = 20.0 }}\n'/modernize:build' = {{ warn_run = 16 }}\n\
         'ship' = {{ stop_run = false, warn_run = false }}\n'kit:*' = {{ stop_run = 30 }}\n[aliases]\nrelease = 'ship'"
    );
    let skill = Transcript::new("s1").prompt("tidy").prompt_id("p1");
    let skill = skill
        .tool("Skill", "t", json!({"skill": "kit:lint"}))
        .result("t", json!({"success": true, "commandName": "kit:lint"}));
    for (run, cents, key) in [
        (Transcript::new("s1").prompt("hello").prompt_id("p1"), 1500, Some("continue")),
        (command("other"), 1500, Some("continue")),
        (command("modernize:review"), 1500, Some("systemMessage")),
        (command("modernize:build"), 1500, None),
        (command("modernize:build"), 2100, Some("continue")),
        (command("release"), 9900, None),
        (skill, 2100, Some("systemMessage")),
    ] {
        let answer = after_tools(&machine(&[], &settings), &spend(run, cents));
        assert_eq!(
            answer.as_object().and_then(|answer| answer.keys().next()).map(String::as_str),
            key,
            "{answer}"
        );
    }
}

#[test]
fn a_subagents_cost_stops_it_and_then_its_parent() {
    let parent = command("build").tool("Agent", "toolu_launch_0001", json!({"subagent_type": "scout"}));
    let child = spend(parent.agent("a1").user("Survey."), 1100);
    let machine = machine(&[&child], LIMITS);
    assert!(is_stop(&answer(&machine, &parent, "PostToolBatch", json!({"agent_id": "a1"}))));
    assert!(is_stop(&after_tools(&machine, &parent)));
    assert_eq!(columns(&machine.runs(&[]), "subagent_calls stopped_by"), json!([[1, "stop_run"]]));
}

#[test]
fn past_the_days_limit_runs_stop_and_prompts_are_refused_until_a_pause() {
    let yesterday = begun("s0", 24 * 60).prompt("hello").reply(90_000);
    let earlier = begun("s2", 60).prompt("hello").reply(9_000);
    let machine = at_noon(machine(&[&yesterday, &earlier], "[guard]\nstop_day = 100"));
    machine.ok(&["scan"]);
    let run = spend(begun("s1", 5).command("build").prompt_id("p1"), 1000);
    assert_eq!([after_tools(&machine, &run), submit(&machine, "n1", "hi")], [Value::Null, Value::Null]);

    let run = spend(run, 1);
    let reason = after_tools(&machine, &run)["stopReason"].to_string();
    assert!(
        reason.contains(
            "/build at $10.01: today's runs have cost $100.01, over the limit of $100.00 (stop_day)"
        )
    );
    assert_eq!(machine.runs(&[])[2]["stopped_by"], "stop_day");
    let refusal = submit(&machine, "n2", "hi");
    assert_eq!(refusal["decision"], "block");
    assert!(refusal["reason"].to_string().contains("`cmdmeter guard pause`"));

    machine.ok(&["guard", "pause"]);
    assert_eq!([after_tools(&machine, &run), submit(&machine, "n3", "hi")], [Value::Null, Value::Null]);
    machine.ok(&["guard", "resume"]);
    assert_eq!(submit(&machine, "n4", "hi")["decision"], "block");
}

#[test]
fn a_dear_command_is_announced_once_for_each_prompt() {
    let costs = [("dear", 110), ("dear", 120), ("dear", 400), ("cheap", 100), ("cheap", 100), ("cheap", 900)];
    let history =
        costs.iter().fold(Transcript::new("s0"), |all, (name, cents)| all.command(name).reply(*cents));
    let machine = machine(&[&history], "[guard]\nnotice_above = 1.0");
    machine.ok(&["scan"]);
    let line = json!({"systemMessage": "/dear usually costs $1.20 (p95 $4.00, 3 runs)"});
    let expand = |id| {
        let fields = json!({"prompt_id": id, "command_name": "dear"});
        answer(&machine, &Transcript::new("new"), "UserPromptExpansion", fields)
    };
    assert_eq!(
        [submit(&machine, "n1", "/dear now"), expand("n1"), expand("n2")],
        [line.clone(), Value::Null, line]
    );
    for prompt in ["/cheap", "/new", "what does /dear do?"] {
        assert_eq!(submit(&machine, "n3", prompt), Value::Null, "{prompt}");
    }

    let codex =
        machine.hook(&["codex", "UserPromptSubmit"], json!({"session_id": "c", "prompt": "in $HOME, $dear"}));
    assert_eq!(reply(&codex), json!({"systemMessage": "$dear usually costs $1.20 (p95 $4.00, 3 runs)"}));
    let prompt = "The user explicitly invoked the \"/dear\" skill.";
    let copilot = reply(
        &machine.hook(&["copilot", "userPromptSubmitted"], json!({"sessionId": "c", "prompt": prompt})),
    );
    assert_eq!(
        copilot,
        json!({"type": "progress", "message": "/dear usually costs $1.20 (p95 $4.00, 3 runs)"})
    );
}

#[test]
fn codex_has_each_tool_refused_and_is_asked_to_end_its_turn() {
    let (machine, stops) = recorded("codex/single-command", "Stop");
    machine.configure("[guard]\nstop_run = 0.0001");
    assert_eq!(machine.hook(&["codex", "PostToolUse"], &stops[0]).stdout, "");
    for _ in 0..2 {
        let output = &reply(&machine.hook(&["codex", "PreToolUse"], &stops[0]))["hookSpecificOutput"];
        assert_eq!([&output["hookEventName"], &output["permissionDecision"]], ["PreToolUse", "deny"]);
        assert!(output["permissionDecisionReason"].to_string().contains("end your turn"));
    }
    assert!(notice(&machine.hook(&["codex", "Stop"], &stops[0])).unwrap().ends_with("stopped by stop_run"));
    assert_eq!(columns(&machine.runs(&[]), "outcome stopped_by"), json!([["interrupted", "stop_run"]]));
}

#[test]
fn copilot_is_interrupted_but_never_given_an_approval_nor_stopped_for_an_earlier_run() {
    let (machine, stops) = recorded("copilot/single-command", "agentStop");
    let at = |ms: i64| json!({"sessionId": stops[0]["sessionId"], "timestamp": stops[0]["timestamp"].as_i64().unwrap() + ms});
    let ask = |ms| machine.hook(&["copilot", "permissionRequest"], at(ms));
    machine.configure("[guard]\nwarn_run = 0.0001");
    assert_eq!(reply(&ask(0))["type"], "progress");
    assert_eq!(ask(0).stdout, "");

    machine.configure("[guard]\nstop_run = 0.0001");
    let denial = reply(&ask(0));
    assert_eq!((&denial["behavior"], &denial["interrupt"]), (&json!("deny"), &json!(true)));
    machine.hook(&["copilot", "userPromptSubmitted"], at(60_000));
    assert_eq!(ask(60_100).stdout, "");
}

#[test]
fn a_tool_right_after_its_prompt_waits_for_its_turn_and_skill_and_a_later_one_does_not() {
    for first_missing in ["user.message", "tool.execution_complete"] {
        let (machine, stops) = recorded("copilot/single-command", "agentStop");
        let at = |ms: i64| json!({"sessionId": stops[0]["sessionId"], "timestamp": stops[0]["timestamp"].as_i64().unwrap() + ms});
        let transcript = stops[0]["transcriptPath"].as_str().unwrap();
        let (whole, aside) = (fs::read_to_string(transcript).unwrap(), machine.root().join("unwritten"));
        fs::rename(transcript, &aside).unwrap();
        let written = whole.split_inclusive('\n').take_while(|line| !line.contains(first_missing));
        fs::write(transcript, written.collect::<String>()).unwrap();
        fs::File::options()
            .write(true)
            .open(transcript)
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
        let machine = machine.clock(&[("waiting", NEVER)]);
        machine.configure("[guard]\nstop_run = 100\n[guard.commands]\n'modernize:*' = { stop_run = 0.0001 }");
        machine.hook(&["copilot", "userPromptSubmitted"], at(-500));
        let ask = |ms| machine.hook(&["copilot", "permissionRequest"], at(ms));
        assert_eq!(ask(60_000).stdout, "");

        let ledger = rusqlite::Connection::open(machine.state().join("ledger.db")).unwrap();
        ledger.execute("DELETE FROM meta WHERE name = 'guard'", []).unwrap();
        let denial = std::thread::scope(|scope| {
            let hook = scope.spawn(|| ask(0));
            eventually("the first look", || {
                ledger.prepare("SELECT 1 FROM meta WHERE name = 'guard'").unwrap().exists([]).unwrap()
            });
            fs::rename(&aside, transcript).unwrap();
            reply(&hook.join().unwrap())
        });
        assert!(denial["message"].to_string().contains("stopped /modernize:build"), "{denial}");
    }
}

fn runaway() -> Transcript {
    spend(begun("s1", 5).command("build").prompt_id("p1"), 5000)
}

fn problems(machine: &Machine) -> String {
    let report = machine.run(&["doctor"]).stdout;
    report.lines().filter(|line| line.contains("PROBLEM")).collect()
}

#[test]
fn a_mistake_in_the_settings_stops_nothing_and_each_session_is_told() {
    for (mistake, said) in [
        ("stop_days = 5", "unknown key \"stop_days\""),
        ("stop_day = '$5'", "must be dollars"),
        ("stop_day = -1", "must be dollars"),
        ("[guard.commands]\nbuild = 99", "must be a table"),
        ("[guard.commands]\nstop_day = 99", "belongs under [guard]"),
        ("[guard.commands]\nbuild = { stop_day = 99 }", "unknown key"),
        ("[guard.commands", "line 4"),
    ] {
        let machine = machine(&[], &format!("{LIMITS}\n{mistake}"));
        assert_eq!(after_tools(&machine, &runaway()), Value::Null, "{mistake}");
        assert!(submit(&machine, "n1", "hi")["systemMessage"].to_string().contains("guard is off"));
        assert_eq!(submit(&machine, "n2", "hi"), Value::Null);
        assert!(problems(&machine).contains(said), "{}", problems(&machine));
    }
}

#[test]
fn a_locked_ledger_stops_nothing_and_doctor_says_so_until_the_next_check() {
    let machine = at_noon(machine(&[&runaway()], &format!("{LIMITS}\nstop_day = 1")).clock(&[("lock", 0)]));
    assert!(is_stop(&after_tools(&machine, &runaway())));
    let other = rusqlite::Connection::open(machine.state().join("ledger.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!([after_tools(&machine, &runaway()), submit(&machine, "n1", "hi")], [Value::Null, Value::Null]);
    drop(other);
    assert!(problems(&machine).contains("the guard could not check"), "{}", problems(&machine));
    assert!(problems(&machine).contains("locked"));
    assert!(is_stop(&after_tools(&machine, &runaway())));
    assert!(!problems(&machine).contains("could not check"));
}

#[test]
fn an_unknown_price_stops_nothing_and_doctor_says_so() {
    let machine = machine(&[], LIMITS);
    let run = command("build").reply(9_000_000).with(json!({"message": {"model": "mystery-1"}}));
    assert_eq!(after_tools(&machine, &run), Value::Null);
    assert!(problems(&machine).contains("no price for mystery-1, so the guard cannot count"));
}

#[test]
fn a_damaged_ledger_or_pause_stops_nothing_and_doctor_says_so() {
    for (file, said) in [("ledger.db", "not a database"), ("guard.pause", "the guard's pause")] {
        let machine = machine(&[], LIMITS);
        machine.write(machine.state().join(file), "damaged ".repeat(400));
        assert_eq!(after_tools(&machine, &runaway()), Value::Null);
        assert!(problems(&machine).contains("could not check") && problems(&machine).contains(said));
    }
}

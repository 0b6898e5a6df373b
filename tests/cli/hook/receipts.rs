use std::thread;

use super::*;

#[test]
fn a_command_gets_one_line_with_the_median_of_its_runs() {
    let machine = machine(&[], "");
    let first = build(38);
    assert_eq!(stop(&machine, &first, "p1").unwrap(), "/modernize:build  $0.38 · 48 tokens · 1 call · 1s");
    let last = (first.command("modernize:build").reply(20).command("other").reply(900))
        .command("modernize:build")
        .prompt_id("p4")
        .tool("Bash", "t1", json!({}))
        .wait(69)
        .result("t1", json!({}))
        .reply(40);
    assert_eq!(
        stop(&machine, &last, "p4").unwrap(),
        "/modernize:build  $0.41 · 61 tokens · 2 calls · 1m12s  (median $0.38 over 3 runs)"
    );
}

#[test]
fn each_client_gets_the_output_that_it_shows_and_keeps_from_the_model() {
    for (client, event, keys, start) in [
        ("claude", "Stop", vec!["systemMessage"], "/"),
        ("codex", "Stop", vec!["systemMessage"], "$"),
        ("copilot", "agentStop", vec!["type", "message"], "/"),
    ] {
        let (machine, stops) = recorded(&format!("{client}/interactive"), event);
        let answers: Vec<Done> = stops.iter().map(|stop| machine.hook(&[client, event], stop)).collect();
        let names: Vec<_> =
            answers.iter().map(|done| Some(notice(done)?.split_once("  ")?.0.to_owned())).collect();
        assert_eq!(
            names,
            [Some(format!("{start}modernize:build")), None, Some(format!("{start}modernize:review"))]
        );
        let output: Value = serde_json::from_str(&answers[0].stdout).unwrap();
        assert_eq!(Vec::from_iter(output.as_object().unwrap().keys()), keys);
    }
}

#[test]
fn the_setting_says_which_turns_get_one() {
    let prompt = Transcript::new("s1").prompt("hello").prompt_id("p1").reply(5);
    let shown =
        |mode: &str, transcript| stop(&machine(&[], &format!("receipt = '{mode}'")), transcript, "p1");
    assert_eq!(shown("all", &prompt).unwrap(), "prompt  $0.05 · 15 tokens · 1 call · 1s");
    assert_eq!(shown("commands", &prompt), None);
    assert_eq!(shown("off", &build(5)), None);
}

fn with_skill(transcript: Transcript, tool: &str, output: u64) -> Transcript {
    let report = json!({"success": true, "commandName": "kit:lint"});
    transcript.tool("Skill", tool, json!({"skill": "kit:lint"})).result(tool, report).reply(output)
}

#[test]
fn a_loaded_skill_gets_its_own_share() {
    let earlier = with_skill(Transcript::new("s1").prompt("tidy"), "t1", 10);
    let transcript = with_skill(earlier.prompt("tidy again").prompt_id("p2"), "t2", 30);
    assert_eq!(
        stop(&machine(&[], ""), &transcript, "p2").unwrap(),
        "skill kit:lint  $0.30 · 40 tokens · 1 call · 3s  (median $0.10 over 2 runs; whole run $0.31)"
    );
}

#[test]
fn a_plugins_hook_shows_only_that_plugins_receipts() {
    let transcript = with_skill(Transcript::new("s1").command("modernize:build").prompt_id("p1"), "t1", 7);
    let shown = |machine: &Machine, plugin| {
        notice(&machine.hook(&["claude", "Stop", "--plugin", plugin], payload(machine, &transcript, "p1")))
    };
    let first = machine(&[&transcript], "receipt = 'all'");
    assert_eq!(shown(&first, "modern"), None);
    assert!(shown(&first, "modernize").unwrap().starts_with("/modernize:build  $0.08"));
    assert!(shown(&machine(&[&transcript], ""), "kit").unwrap().starts_with("skill kit:lint  $0.07"));
}

#[test]
fn a_run_over_its_budget_is_flagged() {
    let shown =
        |output| stop(&machine(&[], "[budgets]\n'modernize:*' = 0.30"), &build(output), "p1").unwrap();
    assert!(shown(31).ends_with("1s  over its $0.30 budget"));
    assert!(shown(30).ends_with("1s"));
}

#[test]
fn an_unknown_price_is_not_zero() {
    let unknown = json!({"message": {"model": "mystery-1"}});
    let shown = |transcript| stop(&machine(&[], ""), &transcript, "p1").unwrap();
    assert!(shown(build(5).with(unknown.clone())).contains("  unpriced · "));
    assert!(shown(build(5).reply(5).with(unknown)).contains("  at least $0.05 · "));
}

#[test]
fn escape_sequences_in_a_name_do_not_reach_the_client() {
    let transcript = Transcript::new("s1").command("a\u{1b}[2Jb").prompt_id("p1").reply(5);
    assert!(!stop(&machine(&[], ""), &transcript, "p1").unwrap_or_default().contains('\u{1b}'));
}

#[test]
fn several_hooks_for_one_event_show_it_once() {
    let machine = machine(&[&build(5)], "");
    machine.ok(&["scan"]);
    let fire = || notice(&machine.hook(&["claude", "Stop"], payload(&machine, &build(5), "p1")));
    let shown: Vec<_> =
        thread::scope(|scope| [(); 3].map(|()| scope.spawn(fire)).map(|hook| hook.join().unwrap())).into();
    assert_eq!(shown.into_iter().chain([fire()]).flatten().count(), 1);
}

#[test]
fn copilot_running_a_claude_code_hook_is_served_as_copilot() {
    let (machine, stops) = recorded("copilot/single-command", "Stop");
    assert!(machine.hook(&["claude", "Stop"], &stops[0]).stdout.starts_with(r#"{"type":"progress""#));
    assert_eq!(machine.hook(&["copilot", "agentStop"], &stops[0]).stdout, "");
    assert_eq!(machine.runs(&["--no-scan"]), machine.runs(&["--client", "copilot"]));
}

#[test]
fn a_timestamp_does_not_make_a_payload_copilots() {
    let machine = machine(&[&build(5)], "");
    let input = json!({"session_id": "s1", "prompt_id": "p1", "timestamp": "2026-12-01T10:00:00Z"});
    assert!(machine.hook(&["claude", "Stop"], input).stdout.starts_with(r#"{"systemMessage":"/modernize"#));

    let (machine, mut stops) = recorded("copilot/single-command", "Stop");
    stops[0]["transcript_path"].take();
    assert!(machine.hook(&["claude", "Stop"], &stops[0]).stdout.starts_with(r#"{"type":"progress""#));
}

#[test]
fn only_the_main_threads_stop_gets_one() {
    for scenario in ["copilot/subagent", "copilot/subagent-v1.0.88", "copilot/subagent-v1.0.63"] {
        let (machine, stops) = recorded(scenario, "agentStop");
        let shown =
            [0, 1, 2].map(|at| notice(&machine.hook(&["copilot", "agentStop"], &stops[at])).is_some());
        assert_eq!(shown, [false, false, true], "{scenario}");
    }
    let machine = machine(&[&build(5)], "");
    for event in ["SubagentStop", "StopFailure", "UserPromptSubmit"] {
        assert_eq!(machine.hook(&["claude", event], payload(&machine, &build(5), "p1")).stdout, "");
    }
}

fn unfinished() -> Transcript {
    let command = Transcript::new("s1").command("modernize:build").prompt_id("p1");
    command.tool("Bash", "t1", json!({})).result("t1", json!({}))
}

/// Fires a hook that waits as long as it takes, and calls `write` once it has read what is there.
fn waited_for(machine: &Machine, args: &[&str], payload: &Value, write: impl Fn()) -> String {
    thread::scope(|scope| {
        let hook = scope.spawn(|| notice(&machine.hook(args, payload)));
        eventually("the first reading", || !machine.runs(&["--no-scan"]).is_empty());
        write();
        hook.join().unwrap().unwrap_or_default()
    })
}

#[test]
fn it_waits_for_the_closing_reply() {
    let machine = machine(&[&unfinished()], "").clock(&[("waiting", NEVER)]);
    let shown = waited_for(&machine, &["claude", "Stop"], &payload(&machine, &unfinished(), "p1"), || {
        machine.append(unfinished().path(), format!("{}\n", unfinished().reply(40).lines[3]));
    });
    assert_eq!(shown, "/modernize:build  $0.41 · 61 tokens · 2 calls · 3s");
}

#[test]
fn it_waits_for_a_skill_that_a_quick_model_has_only_just_loaded() {
    for last_on_disk in ["user.message", "assistant.message"] {
        let (machine, stops) = recorded("copilot/skills", "agentStop");
        let path = stops[0]["transcriptPath"].as_str().unwrap();
        let whole = fs::read_to_string(path).unwrap();
        let end_of = |from: usize, kind: &str| {
            let start = from + whole[from..].find(&format!(r#"{{"type":"{kind}""#)).unwrap();
            start + whole[start..].find('\n').unwrap() + 1
        };
        let cut = end_of(0, last_on_disk);
        machine.write(path, &whole[..cut]);
        let store = rusqlite::Connection::open(machine.home().join(".copilot/session-store.db")).unwrap();
        store.execute("DELETE FROM assistant_usage_events WHERE id > 3", []).unwrap();
        let machine = machine.clock(&[("waiting", NEVER)]);
        let shown = waited_for(&machine, &["copilot", "agentStop"], &stops[0], || {
            machine.append(path, &whole[cut..end_of(cut, "hook.start")]);
        });
        assert!(shown.starts_with("skill ") && shown.contains(" · 2 calls · "), "{last_on_disk}: {shown}");
    }
}

#[test]
fn without_the_closing_reply_it_says_so_far() {
    assert!(stop(&machine(&[], ""), &unfinished(), "p1").unwrap().contains("$0.01 so far · "));
}

#[test]
fn a_turn_that_is_not_on_disk_does_not_get_the_previous_ones() {
    let (machine, stops) = recorded("copilot/single-command", "agentStop");
    let mut next_day = stops[0].clone();
    next_day["timestamp"] = json!(next_day["timestamp"].as_i64().unwrap() + 86_400_000);
    assert_eq!(machine.hook(&["copilot", "agentStop"], next_day).stdout, "");
}

#[test]
fn a_wake_up_gets_the_receipt_of_the_run_that_started_the_agent() {
    let (machine, stops) = recorded("claude/subagent-background", "Stop");
    let shown: Vec<_> =
        stops.iter().map(|stop| notice(&machine.hook(&["claude", "Stop"], stop)).unwrap()).collect();
    let summary: Vec<_> =
        shown.iter().map(|line| (line.split_once("  ").unwrap().0, line.contains("so far"))).collect();
    assert_eq!(
        summary,
        [("/modernize:build", true), ("/modernize:review", false), ("/modernize:build", false)]
    );
}

#[test]
fn each_forced_stop_gets_the_runs_total_until_then() {
    let machine = machine(&[], "");
    let mut transcript = build(10);
    assert!(stop(&machine, &transcript, "p1").unwrap().contains("$0.10"));
    for total in ["$0.20", "$0.30"] {
        transcript = transcript.meta("Stop hook feedback:\nGo on.").reply(10);
        machine.write(transcript.path(), transcript.text());
        let mut forced = payload(&machine, &transcript, "p1");
        forced["stop_hook_active"] = json!(true);
        assert!(notice(&machine.hook(&["claude", "Stop"], &forced)).unwrap().contains(total));
        assert_eq!(machine.hook(&["claude", "Stop"], &forced).stdout, "");
    }
}

#[test]
fn a_codex_agent_that_is_still_at_work_makes_it_so_far() {
    let (machine, stops) = recorded("codex/subagent-outlives-turn", "Stop");
    let sessions = machine.home().join(".codex/sessions");
    let child = sessions.join(crate::support::files_in(&sessions).pop().unwrap());
    let whole = fs::read_to_string(&child).unwrap();
    let first_call = whole.lines().position(|line| line.contains(r#""type":"token_usage_record""#)).unwrap();
    machine.write(&child, whole.split_inclusive('\n').take(first_call + 1).collect::<String>());
    let shown = notice(&machine.hook(&["codex", "Stop"], &stops[0])).unwrap();
    assert!(shown.contains(" so far · ") && shown.contains("3 calls"), "{shown}");
}

#[test]
fn each_of_two_skills_is_held_to_its_own_budget() {
    let report = json!({"success": true, "commandName": "kit:test"});
    let first = Transcript::new("s1").prompt("tidy").prompt_id("p1");
    let first = first.tool("Skill", "t0", json!({"skill": "kit:test"})).result("t0", report);
    let transcript = with_skill(spend(first, 50), "t1", 10);
    let shown = stop(&machine(&[], "[budgets]\n'kit:*' = 0.30"), &transcript, "p1").unwrap();
    assert!(shown.starts_with("skills kit:lint, kit:test  $0.61"), "{shown}");
    assert!(shown.ends_with(")  kit:test over its $0.30 budget"), "{shown}");
}

#[test]
fn a_large_avoidable_cause_is_named() {
    let shown = |pause, usage: Value| {
        let earlier = Transcript::new("s1").prompt("hello").reply(1000);
        let earlier = earlier.usage(json!({"input_tokens": 0, "cache_creation_input_tokens": 99_000}));
        let transcript = earlier.wait(pause).command("build").prompt_id("p1").reply(500).usage(usage);
        let machine = Machine::new();
        machine.configure(format!(
            "[prices.\"{MODEL}\"]\ninput = 4\ncache_read = 0.2\ncache_write = 5\noutput = 20"
        ));
        stop(&machine, &transcript, "p1").unwrap()
    };
    let cold = shown(7200, json!({"input_tokens": 0, "cache_creation_input_tokens": 103_000}));
    assert!(cold.ends_with("1s  $0.48 of it a cold cache"), "{cold}");
    assert!(
        shown(1, json!({"cache_read_input_tokens": 99_000, "cache_creation_input_tokens": 4000}))
            .ends_with("1s")
    );
}

#[test]
fn ultracodes_children_are_in_it() {
    let machine = Machine::with_home("hosts/ultracode");
    let events = machine.home().join(".copilot/session-state/parent/events.jsonl");
    let whole = fs::read_to_string(&events).unwrap();
    let second_prompt = whole.rfind(r#"{"type":"user.message""#).unwrap();
    machine.write(&events, &whole[..second_prompt]);
    let shown = notice(&machine.hook(&["copilot", "agentStop"], json!({"sessionId": "parent"}))).unwrap();
    assert!(
        shown.starts_with("/costas-agent-plugin:ultracode ") && shown.contains(" · 5 calls · "),
        "{shown}"
    );
}

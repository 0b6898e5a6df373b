//! TARS, on small files written here. What the real one wrote is in the corpus.

mod providers;

use serde_json::{Value, json};

use crate::support::{Machine, columns, jsonl, sum};

const WORKSPACE: &str = ".tars/workspace";
const SESSION: &str = "00aa11bb22cc33dd";
const TRANSCRIPT: &str = ".tars/workspace/sessions/00aa11bb22cc33dd.jsonl";
const LOG: &str = ".tars/workspace/usage/2026-04-02.jsonl";

fn at(time: &str) -> String {
    format!("2026-04-02T{time}Z")
}

fn said(role: &str, time: &str, content: &str) -> Value {
    json!({"role": role, "content": content, "timestamp": at(time)})
}

/// A prompt on the minute, and its reply half a minute later.
fn turn(minute: &str, prompt: &str) -> [Value; 2] {
    [said("user", &format!("{minute}:00"), prompt), said("assistant", &format!("{minute}:30"), "Done.")]
}

fn call(time: &str, input: u64) -> Value {
    json!({"timestamp": at(time), "provider": "anthropic", "model": "claude-haiku-4-5", "input_tokens": input,
        "output_tokens": 0, "estimated_cost_usd": 9.0, "source": "chat", "session_id": SESSION, "pricing_known": true})
}

fn with(mut line: Value, changes: Value) -> Value {
    line.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    line
}

fn install(machine: &Machine, folder: &str, front_matter: &str) {
    machine.write(format!("{folder}/SKILL.md"), format!("---\n{front_matter}\n---\nSteps.\n"));
}

/// A machine with the skill `build`, and a session that typed these, one a minute from 09:00.
fn typing(prompts: &[&str]) -> Machine {
    let machine = Machine::new();
    install(&machine, &format!("{WORKSPACE}/skills/build"), "name: build");
    for (minute, prompt) in prompts.iter().enumerate() {
        machine.append(TRANSCRIPT, jsonl(&turn(&format!("09:{minute:02}"), prompt)));
        machine.append(LOG, jsonl(&[call(&format!("09:{minute:02}:10"), 100)]));
    }
    machine
}

#[test]
fn transcripts_logs_and_subagents_join_into_runs() {
    let machine = Machine::with_home("hosts/tars");
    assert_eq!(machine.run(&["scan"]).stderr, "");
    let runs = machine.runs(&[]);
    let counts = "command calls subagent_calls input cache_read cache_write output cost_usd";
    // Dollars a million: Sonnet 3, 0.3, 3.75 and 15; Haiku 1 and 5; GPT-4.1 2, 0.5 and 8.
    assert_eq!(
        columns(&runs, counts),
        json!([
            [null, 1, 0, 700, 0, 0, 70, 0.00315],
            ["retired", 1, 0, 800, 0, 0, 80, 0.0036],
            // Sonnet 0.0105 + 0.0024, GPT-4.1 twice 0.0048, Haiku 0.00225.
            ["release-check", 5, 3, 5300, 18000, 400, 550, 0.02475],
            ["pulse", 1, 0, 100, 0, 0, 10, 0.00015],
            ["pulse", 1, 0, 100, 0, 0, 10, 0.00015],
            [null, 1, 0, 500, 0, 0, 50, 0.00225],
            ["cron", 2, 0, 900, 0, 0, 90, 0.00135],
            [null, 2, 0, 1500, 0, 0, 150, 0.00675],
            ["reflection", 1, 0, 3000, 0, 0, 300, 0.0045],
            ["cron", 1, 0, 400, 0, 0, 40, 0.0006],
            [null, 1, 0, 250, 0, 0, 25, null],
        ])
    );
    assert_eq!(
        columns([&runs[2], &runs[7], &runs[10]], "started_at duration_ms outcome skills unpriced_calls"),
        json!([
            ["2026-04-02T09:00:00.120Z", 329_880, "completed", [], 0],
            ["2026-04-02T23:59:50.000Z", 30_000, "completed", ["changelog"], 0],
            ["2026-04-03T08:00:00.000Z", 4_000, "open", [], 1],
        ])
    );
    assert_eq!(runs[5]["follows"], runs[2]["id"]);
}

#[test]
fn the_report_and_the_audit_agree_with_the_runs() {
    let machine = Machine::with_home("hosts/tars");
    let report = machine.json(&["report", "--by", "agent", "--command", "release-check"]);
    assert_eq!(
        columns(report["rows"].as_array().unwrap(), "agent calls cost_usd"),
        json!([[null, 2, 0.0129], ["explorer", 2, 0.0096], ["tester", 1, 0.00225]])
    );
    assert_eq!(
        columns([&machine.json(&["report"])["total"]], "runs calls cost_usd"),
        json!([[11, 17, 0.04725]])
    );

    let mut audit = machine.json(&["audit"]).as_array().unwrap().clone();
    audit.sort_by_key(|row| row["command"].to_string());
    assert_eq!(
        columns(&audit, "command plugin_version source runs skill_uses cost_usd findings"),
        json!([
            ["changelog", null, "personal", 0, 1, 0.00675, []],
            ["cron", null, "built-in", 2, 0, 0.00195, []],
            ["kit:deploy", "1.4.0", "tars-hub", 0, 0, null, ["never-ran"]],
            ["pulse", null, "built-in", 2, 0, 0.0003, []],
            ["reflection", null, "built-in", 1, 0, 0.0045, []],
            ["release-check", null, "personal", 1, 0, 0.02475, []],
            ["retired", null, null, 1, 0, 0.0036, ["not-installed"]],
        ])
    );
}

#[test]
fn only_a_skill_that_users_may_invoke_is_a_command() {
    let prompts = [
        "  /BUILD now",
        "/rc",
        "/Ship",
        "/go",
        "/deploy",
        "/bundled-one",
        "/inner",
        "/build/x",
        "try /build",
    ];
    let machine = typing(&prompts);
    install(&machine, ".tars/skills/a", "name: Release\nslash: /rc\naliases:\n  - ship\n  - build");
    install(&machine, ".tarsncase/skills/b", "name: start\naliases: [run, \"go\"]");
    install(&machine, ".tars/skills/inner", "user-invocable: false");
    install(&machine, ".tars/plugins/x/skills/deploy", "name: deploy");
    machine
        .write(".tars/plugins/x/tars.plugin.json", r#"{"id": "kit", "version": "2", "skills": ["skills"]}"#);
    machine.write(format!("{WORKSPACE}/_shared/skills_runtime/bundled_one/SKILL.md"), "Steps.");
    let commands: Vec<_> = machine.runs(&[]).iter().map(|run| run["command"].clone()).collect();
    assert_eq!(
        json!(commands),
        json!(["build", "Release", "Release", "start", "kit:deploy", "bundled-one", null, null, null])
    );
}

#[test]
fn skills_whose_copies_share_a_folder_keep_their_own_names() {
    let machine = typing(&[]);
    install(&machine, ".tars/skills/a", "name: 배포하기");
    install(&machine, ".tars/skills/b", "name: 검토");
    let [prompt, reply] = turn("09:00", "/검토");
    let cut_short = r#"{"path":"_shared\\skills_runtime\\unknown_skill\\SKILL.md","off"#;
    let read = with(said("tool", "09:00:30", ""), json!({"tool_name": "read_file", "tool_args": cut_short}));
    machine.write(TRANSCRIPT, jsonl(&[prompt, read, reply]));
    assert_eq!(columns(&machine.runs(&[]), "command skills"), json!([["검토", []]]));
}

#[test]
fn a_version_is_known_only_for_a_skill_that_is_older_than_its_run() {
    let machine = typing(&["/old", "/new"]);
    let plugin = format!("{WORKSPACE}/plugins/kit");
    machine.write(format!("{plugin}/tars.plugin.json"), r#"{"id": "kit", "version": "2", "skills": ["."]}"#);
    for (name, written) in [("old", "08:00:00"), ("new", "10:00:00")] {
        let file = std::fs::File::create(machine.write(format!("{plugin}/{name}/SKILL.md"), "")).unwrap();
        file.set_modified(chrono::DateTime::parse_from_rfc3339(&at(written)).unwrap().into()).unwrap();
    }
    assert_eq!(columns(&machine.runs(&[]), "plugin plugin_version"), json!([["kit", "2"], ["kit", null]]));
}

#[test]
fn compaction_loses_nothing_and_charges_no_bystander() {
    let machine = typing(&["/build"]);
    let seen = machine.runs(&[]);
    // The turn at 09:01 comes and goes between two scans.
    machine.append(LOG, jsonl(&[call("09:01:10", 20), call("09:02:10", 3)]));
    let summary = said("system", "09:03:00", "[COMPACTION SUMMARY]\n- [user] /build");
    machine.write(TRANSCRIPT, jsonl(&[summary]) + &jsonl(&turn("09:02", "/build")));
    let runs = machine.runs(&[]);
    assert_eq!(runs[0], seen[0]);
    assert_eq!(columns(&runs, "command input"), json!([["build", 100], [null, 20], ["build", 3]]));
}

#[test]
fn a_reply_that_compaction_cut_from_its_prompt_still_ends_the_run() {
    let machine = typing(&[]);
    let [prompt, reply] = turn("09:00", "/build");
    machine.write(TRANSCRIPT, jsonl(&[prompt]));
    assert_eq!(machine.runs(&[])[0]["outcome"], "open");
    machine.write(TRANSCRIPT, jsonl(&[said("system", "09:03:00", "[COMPACTION SUMMARY]"), reply]));
    assert_eq!(columns(&machine.runs(&[]), "command outcome"), json!([["build", "completed"]]));
}

#[test]
fn calls_after_a_reply_stay_with_its_turn_and_a_turn_without_one_failed() {
    let machine = typing(&["/build"]);
    machine
        .append(TRANSCRIPT, jsonl(&[said("user", "09:05:00", "Hello?")]) + &jsonl(&turn("09:06", "/build")));
    machine.append(LOG, jsonl(&[call("09:04:00", 20), call("09:06:32", 3)]));
    assert_eq!(
        columns(&machine.runs(&[]), "outcome input"),
        json!([["completed", 120], ["failed", 0], ["completed", 3]])
    );
}

#[test]
fn tars_own_figure_counts_only_where_nothing_better_is_known() {
    let machine = Machine::new();
    let lines = [
        call("09:00:00", 1000),
        with(call("09:01:00", 1000), json!({"estimated_cost_usd": 0, "pricing_known": false})),
        with(call("09:02:00", 1000), json!({"model": "sonnet"})),
        with(
            call("09:03:00", 1000),
            json!({"model": "sonnet", "estimated_cost_usd": 0, "pricing_known": false}),
        ),
        with(call("09:04:00", 1000), json!({"cost_source": "provider"})),
        with(call("09:05:00", 0), json!({"estimated_cost_usd": 0})),
    ];
    machine.write(LOG, jsonl(&lines));
    assert_eq!(
        columns(&machine.runs(&[]), "input cost_usd basis"),
        json!([
            [1000, 0.001, "exact"],
            [1000, 0.001, "exact"],
            [1000, 9.0, "estimated"],
            [1000, null, "exact"],
            [1000, 9.0, "exact"],
            [null, null, "partial"],
        ])
    );
}

#[test]
fn a_subagent_is_found_by_its_run_or_its_session_and_counted_without_either() {
    let machine = typing(&["/build"]);
    let of_agent = |time, input, session: &str, run: Option<&str>| {
        with(call(time, input), json!({"source": "agent_run", "session_id": session, "run_id": run}))
    };
    let calls = [
        of_agent("09:10:00", 20, "child", None),
        of_agent("09:11:00", 1, "other", Some("run_1")),
        of_agent("09:11:30", 2, "other", Some("run_1")),
    ];
    machine.append(LOG, jsonl(&calls));
    let run = json!({"run_id": "run_1", "session_id": "child", "parent_session_id": SESSION, "created_at": at("09:00:11")});
    machine.write(format!("{WORKSPACE}/_shared/agentruntime/runs.json"), json!({"runs": [run]}).to_string());
    assert_eq!(
        columns(&machine.runs(&[]), "command subagent_calls input"),
        json!([["build", 1, 120], [null, 2, 3]])
    );
}

#[test]
fn the_workspace_is_where_the_variable_or_the_config_puts_it() {
    let moved = |machine: Machine| {
        std::fs::rename(machine.home().join(WORKSPACE), machine.home().join("my work")).unwrap();
        machine
    };
    for config in
        ["workspace_dir: \"~/my work\" # moved\r\n", "\u{feff}runtime:\n  workspace_dir: ${HOME}/my work\n"]
    {
        let machine = moved(typing(&["/build", "/extra"]));
        install(&machine, "more/extra", "name: extra");
        let extras = "extensions:\n  skills:\n    extra_dirs: [~/more]\n";
        machine.write(".tars/config/config.yaml", format!("{config}{extras}"));
        assert_eq!(columns(&machine.runs(&[]), "command"), json!([["build"], ["extra"]]), "{config}");
    }
    let machine = moved(typing(&["/build"]));
    machine.write(".tars/config/config.yaml", "workspace_dir: ~/elsewhere");
    let folder = machine.home().join("my work").display().to_string();
    assert_eq!(machine.runs(&["--from", &folder])[0]["command"], "build");
    assert_eq!(machine.env("TARS_WORKSPACE_DIR", &folder).runs(&[])[0]["command"], "build");
}

#[test]
fn a_session_works_in_its_project_and_no_text_is_kept() {
    let machine = typing(&["/build MARKER", "/MARKER"]);
    let index =
        json!({SESSION: {"current_dir": format!("/w/artifacts/{SESSION}"), "work_dirs": ["/src/shop"]}});
    machine.write(format!("{WORKSPACE}/sessions/sessions.json"), index.to_string());
    assert_eq!(columns(&machine.runs(&[]), "project"), json!([["shop"], ["shop"]]));
    let ledger = std::fs::read(machine.state().join("ledger.db")).unwrap().to_ascii_lowercase();
    assert!(
        memchr::memmem::find(&ledger, b"shop").is_some()
            && memchr::memmem::find(&ledger, b"marker").is_none()
    );
}

#[test]
fn a_damaged_line_is_said_and_costs_no_other() {
    let machine = typing(&["/build"]);
    machine.append(LOG, format!("{{\"timestamp\":\"2026-04{}\n", call("09:00:20", 20)));
    machine
        .append(LOG, jsonl(&[with(call("09:00:21", 0), json!({"input_tokens": -1})), call("09:00:22", 3)]));
    assert!(machine.run(&["scan"]).stderr.contains("skipped 2 bad lines"));
    assert_eq!(sum(&machine.runs(&[]), "input"), 123);
}

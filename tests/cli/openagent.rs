//! OpenAgent, on events written from its documents: it has never been run.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Machine, columns, files_in, sum};

const SPOOL: &str = ".openagent/plugin-data/cmdmeter/spool";
const MARKER: &str = "zebra-secret";

fn plugin(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("hooks").join(file)
}

fn event(name: &str, execution: &str, details: Value) -> Value {
    let mut event = json!({"conversation_id": "c1", "branch_id": "b1", "execution_id": execution, "turn": 1});
    event.as_object_mut().unwrap().extend(details.as_object().unwrap().clone());
    json!({"hook_event_name": name, "cwd": format!("/{MARKER}/shop"), "event": event})
}

fn observed(execution: &str, request: &str, usage: Value) -> Value {
    let mut call = event("AfterModel", execution, json!({"model_request_id": request}));
    call["model_observation"] = json!({"version": 1, "model": "claude-haiku-4-5", "provider": "anthropic",
        "messages": [{"role": "assistant", "content": MARKER}], "usage": usage});
    call
}

fn stop(execution: &str, typed: &str) -> Value {
    let mut stop = event("Stop", execution, json!({"phase": "final_completed"}));
    stop["observation"] = json!({"version": 1, "messages": [
        {"id": "u1", "role": "user", "text": typed}, {"id": "a1", "role": "assistant", "text": MARKER}]});
    stop
}

fn send(machine: &Machine, events: &[Value]) {
    for event in events {
        let done = machine.hook(&["openagent", event["hook_event_name"].as_str().unwrap()], event);
        assert_eq!((&*done.stdout, &*done.stderr), ("", ""));
    }
}

/// The fixture's plugin, and no spool.
fn with_plugin() -> Machine {
    let machine = Machine::with_home("hosts/openagent");
    fs::remove_dir_all(machine.home().join(SPOOL)).unwrap();
    machine
}

fn text_of(folder: &Path) -> String {
    files_in(folder).iter().map(|file| fs::read_to_string(folder.join(file)).unwrap()).collect()
}

#[test]
fn a_spool_gives_runs_a_report_and_an_audit() {
    let machine = Machine::with_home("hosts/openagent");
    // Dollars a million: Sonnet 3, 0.3, 3.75 and 15; GPT-4.1 2, 0.5 and 8.
    assert_eq!(
        columns(
            &machine.runs(&[]),
            "command outcome duration_ms calls subagent_calls input cache_read output cost_usd"
        ),
        json!([
            [null, "failed", 9_000, 2, 0, null, null, null, null],
            // Sonnet 0.0105 + 0.0024, GPT-4.1 0.0048.
            ["kit:build", "completed", 40_000, 3, 1, 2300, 14000, 400, 0.0177],
            [null, "interrupted", 7_000, 2, 0, 1400, 0, 140, 0.0063],
        ])
    );
    assert_eq!(
        columns([&machine.json(&["report"])["total"]], "runs calls cost_usd unpriced_calls"),
        json!([[3, 7, 0.024, 2]])
    );
    let mut audit = machine.json(&["audit"]).as_array().unwrap().clone();
    audit.sort_by_key(|row| row["command"].to_string());
    assert_eq!(
        columns(&audit, "command plugin_version runs skill_uses cost_usd findings"),
        json!([
            ["kit:build", "2.0.0", 1, 0, 0.0177, []],
            ["kit:kit", "2.0.0", 0, 0, null, ["never-ran"]],
            ["kit:notes", "2.0.0", 0, 1, 0.00405, []],
        ])
    );
}

#[test]
fn without_consent_tokens_are_unknown_and_not_zero() {
    let machine = Machine::new();
    let call = |request| event("AfterModel", "e1", json!({"model_request_id": request}));
    let before = event("BeforeModel", "e1", json!({"model_request_id": "r1"}));
    send(
        &machine,
        &[before, call("r1"), call("r2"), event("Stop", "e1", json!({"phase": "final_cancelled"}))],
    );
    let runs = machine.runs(&[]);
    assert_eq!(
        columns(&runs, "client session project outcome calls input output cost_usd basis"),
        json!([["openagent", "c1", "shop", "interrupted", 2, null, null, null, "partial"]])
    );
    assert!(runs[0]["duration_ms"].as_u64() > Some(0));
}

#[test]
fn with_consent_each_request_counts_once_in_its_providers_convention() {
    let machine = Machine::new();
    let usage = |input, total: Option<u64>, cached, reasoning| {
        json!({"input_tokens": input, "output_tokens": 40, "total_tokens": total,
            "cached_input_tokens": cached, "reasoning_tokens": reasoning})
    };
    let usages = [
        usage(900, Some(940), 600, 10),
        usage(900, Some(1540), 600, 0),
        usage(900, Some(960), 600, 20),
        usage(900, None, 600, 0),
        usage(900, None, 0, 0),
        usage(-1, None, 0, 0),
    ];
    for (execution, usage) in usages.into_iter().enumerate() {
        let call = observed(&execution.to_string(), "r1", usage);
        send(&machine, &[call.clone(), call]);
    }
    assert_eq!(
        columns(&machine.runs(&[]), "calls input cache_read output cost_usd basis"),
        json!([
            [1, 300, 600, 40, 0.00056, "exact"],
            [1, 900, 600, 40, 0.00116, "exact"],
            [1, 300, 600, 60, 0.00066, "exact"],
            [1, 300, 600, 40, 0.00056, "partial"],
            [1, 900, 0, 40, 0.0011, "exact"],
            [1, null, null, null, null, "partial"],
        ])
    );
}

#[test]
fn only_installed_names_reach_the_spool() {
    let machine = with_plugin();
    let read = |path: String| {
        event(
            "PostToolUse",
            "e1",
            json!({"tool_name": "read_file", "tool_input": {"path": path}, "tool_response": MARKER}),
        )
    };
    let skills = machine.home().join(".openagent/plugins/kit/skills").display().to_string();
    send(
        &machine,
        &[
            event("UserPromptSubmit", "e1", json!({"prompt": MARKER})),
            read(format!("{skills}/{MARKER}/SKILL.md")),
            read(format!("{skills}/notes/SKILL.md")),
            observed("e1", "r1", json!({"input_tokens": 1, "note": MARKER})),
            stop("e1", &format!(" /kit:build {MARKER}")),
            stop("e2", "/kit"),
            stop("e3", &format!("/kit:{MARKER}")),
            stop("e4", &format!("{MARKER} /kit:build")),
        ],
    );
    machine.hook(&["openagent", "stop"], json!({"event": MARKER}));
    assert_eq!(
        columns(&machine.runs(&[]), "command plugin_version skills"),
        json!([
            ["kit:build", "2.0.0", ["kit:notes"]],
            ["kit:kit", "2.0.0", []],
            [null, null, []],
            [null, null, []]
        ])
    );
    let log = fs::read_to_string(machine.state().join("hook.log")).unwrap();
    assert!(log.contains("not an OpenAgent event"));
    assert!(!(log + &text_of(&machine.home().join(SPOOL))).contains(MARKER));
}

#[test]
fn older_events_and_subagents_are_understood() {
    let machine = Machine::new();
    let parent = |turn| json!({"event": {"conversation_id": "c1", "run_id": "e1", "turn": turn}});
    machine.hook(&["openagent", "after_model"], parent(1));
    let child = json!({"conversation_id": "c2", "parent_conv_id": "c1"});
    send(&machine, &[event("after_model", "e2", child.clone()), event("stop", "e2", child)]);
    machine.hook(&["openagent", "after_model"], parent(2));
    machine.hook(&["openagent", "stop"], parent(2));
    assert_eq!(columns(&machine.runs(&[]), "calls subagent_calls outcome"), json!([[3, 1, "completed"]]));
}

#[test]
fn hooks_at_the_same_time_share_a_private_spool_under_plugin_data() {
    let machine = Machine::new();
    let data = machine.root().join("data");
    let machine = machine.env("PLUGIN_DATA", data.to_str().unwrap());
    std::thread::scope(|scope| {
        for request in ["a", "b", "c", "d"] {
            let machine = &machine;
            scope.spawn(move || send(machine, &[observed("e1", request, json!({"input_tokens": 10}))]));
        }
    });
    assert_eq!(sum(&machine.runs(&[]), "input"), 40);
    assert_eq!(sum(&machine.runs(&["--from", data.to_str().unwrap()]), "input"), 40);
    assert!(!machine.home().join(".openagent").exists());
    #[cfg(unix)]
    for path in [data.join("spool"), data.join(&files_in(&data)[0])] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn the_manifest_asks_for_consent_and_runs_only_its_own_script() {
    let manifest: Value = serde_json::from_slice(&fs::read(plugin("plugin.json")).unwrap()).unwrap();
    let extension = &manifest["extensions"]["openagent"];
    for observations in ["model_observations", "conversation_observations"] {
        let fields = extension["configuration"]["fields"].as_array().unwrap().iter();
        let consent = fields.filter(|field| field["key"] == extension[observations]["consent_field"]);
        assert_eq!(columns(consent, "type default"), json!([["boolean", false]]));
    }
    for hook in extension["automation"].as_array().unwrap() {
        assert!(plugin(hook["command"].as_str().unwrap()).is_file());
    }
    // OpenAgent would also run a Codex hook that names a file in the plugin.
    assert!(!fs::read_to_string(plugin("hooks/codex.json")).unwrap().contains("PLUGIN_ROOT"));
}

#[test]
#[ignore = "needs node"]
fn the_script_feeds_the_spool_and_is_silent_without_the_binary() {
    let node = std::process::Command::new("node").args(["-p", "process.execPath"]).output().unwrap().stdout;
    let node = String::from_utf8(node).unwrap();
    let binaries = Path::new(crate::support::HOOK).parent().unwrap();
    for (path, input) in [(binaries, 10), (Path::new(""), 0)] {
        let machine = Machine::new().env("PATH", path.to_str().unwrap());
        for payload in [observed("e1", "r1", json!({"input_tokens": 10})).to_string(), "not JSON".to_owned()]
        {
            let mut script = machine.command(node.trim(), &[plugin("hooks/openagent.mjs").to_str().unwrap()]);
            let output =
                script.stdin(fs::File::open(machine.write("input", payload)).unwrap()).output().unwrap();
            assert!(
                output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(),
                "{output:?}"
            );
        }
        assert_eq!(sum(&machine.runs(&[]), "input"), input);
    }
}

#[test]
fn a_skill_is_loaded_by_a_shell_that_prints_it_and_tools_are_counted() {
    let machine = with_plugin();
    let file = machine.home().join(".openagent/plugins/kit/skills/notes/SKILL.md").display().to_string();
    for (execution, command, output) in [
        ("e1", format!("sed -n 1,200p '{file}'"), "Notes.".to_owned()),
        ("e2", format!("ls {file}"), file.clone()),
        ("e3", format!("cat {file}"), format!("cat: {file}: No such file or directory")),
    ] {
        let ran =
            json!({"tool_name": "exec_command", "tool_input": {"cmd": command}, "tool_response": output});
        let call = observed(execution, "r1", json!({"input_tokens": 9, "total_tokens": 9}));
        send(&machine, &[call, event("PostToolUse", execution, ran), stop(execution, "go")]);
    }
    assert_eq!(columns(&machine.runs(&[]), "skills"), json!([[["kit:notes"]], [[]], [[]]]));
    assert_eq!(
        columns(machine.json(&["why"])["tools"].as_array().unwrap(), "name uses"),
        json!([["exec_command", 3]])
    );
}

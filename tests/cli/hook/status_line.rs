//! `cmdmeter-hook CLIENT statusline`.

use super::*;
use crate::support::pick;

fn session() -> Transcript {
    spend(begun("s1", 3).command("build").reply(38).command("build").prompt_id("p1"), 41)
}

/// Writing a million tokens to the cache costs $5, or $8 for an hour.
fn coloured(settings: &str) -> Machine {
    let machine = at_noon(machine(&[&session(), &begun("s0", 60).prompt("hi").reply(500)], ""));
    let rates = "input = 0\noutput = 10000\ncache_write = 5\ncache_write_1h = 8";
    machine.configure(format!("{settings}\n[prices.\"{MODEL}\"]\n{rates}\n"));
    machine.ok(&["scan"]);
    machine.env("COLUMNS", "200")
}

fn plain(settings: &str) -> Machine {
    coloured(settings).env("NO_COLOR", "1")
}

fn input(machine: &Machine) -> Value {
    let now = chrono::Utc::now().timestamp();
    let mut input = payload(machine, &session(), "p1");
    input["model"] = json!({"id": MODEL});
    input["context_window"] = json!({"used_percentage": 42});
    input["prompt_cache"] =
        json!({"warm": false, "ttl": "5m", "expires_at": now - 9, "recache_tokens_if_cold": 100_000});
    input["rate_limits"] = json!({
        "seven_day": {"used_percentage": 41.6, "resets_at": now + 400_000},
        "five_hour": {"used_percentage": 22, "resets_at": now + 9000},
    });
    input
}

fn shown(machine: &Machine, input: &Value) -> String {
    machine.hook(&["claude", "statusline"], input).stdout
}

/// For the manual.
#[cfg(unix)]
pub fn with_every_part() -> String {
    let machine = plain("");
    shown(&machine, &input(&machine))
}

#[test]
fn it_shows_every_part_and_keeps_the_plans_readings() {
    let machine = plain("");
    assert_eq!(
        shown(&machine, &input(&machine)),
        "/build $0.41 (usually $0.38) | session $0.79 | today $5.79 | context 42% | cache cold: next prompt $0.50 | 5h 22%, 7d 42%\n"
    );
    let windows = pick(&machine.json(&["limits"])["windows"], &["name", "used_percent"]);
    assert_eq!(windows, json!([["five_hour", 22.0], ["seven_day", 41.6]]));
    assert_eq!(shown(&machine, &json!({"session_id": "new"})), "today $5.79 | 5h 22%, 7d 42%\n");
}

#[test]
fn a_cache_is_warm_until_it_expires() {
    let machine = plain("[status_line]\ntemplate = '{cache}'");
    let mut input = input(&machine);
    input["prompt_cache"]["warm"] = json!(true);
    assert_eq!(shown(&machine, &input), "cache cold: next prompt $0.50\n");
    input["prompt_cache"]["ttl"] = json!("1h");
    input["prompt_cache"]["expires_at"] = json!(chrono::Utc::now().timestamp() + 3600);
    let line = shown(&machine, &input);
    assert!(line.starts_with("cache warm to 1") && line.ends_with(", then $0.80\n"), "{line}");
    input["model"]["id"] = json!("mystery-1");
    assert!(shown(&machine, &input).ends_with(", then 100k tokens\n"));
}

#[test]
fn a_template_chooses_the_parts_and_sections_with_nothing_to_say_go() {
    let template = "template = '''\nin {guard} | Day: {today} · {model} ({context})\n{guard}\n{run}'''";
    let machine = plain(&format!("[status_line]\n{template}"));
    assert_eq!(shown(&machine, &input(&machine)), format!("Day: $5.79 · {MODEL} (42%)\n/build $0.41\n"));

    machine.configure("[status_line]\ntemplate = '{day}'");
    assert!(
        machine
            .run(&["runs"])
            .stderr
            .contains("line 2: the status line has no part {day}; its parts are {run}")
    );
}

#[test]
fn on_a_narrow_terminal_the_least_urgent_parts_give_way() {
    let mut machine = plain("");
    for (columns, line) in [
        ("80", "/build $0.41 | today $5.79 | cache cold: next prompt $0.50 | 5h 22%, 7d 42%\n"),
        ("50", "/build $0.41 | cache cold: next prompt $0.50\n"),
        ("14", "/bui…$0.41\n"),
    ] {
        machine = machine.env("COLUMNS", columns);
        assert_eq!(shown(&machine, &input(&machine)), line);
    }
}

#[test]
fn what_is_urgent_is_coloured() {
    let machine = coloured("[guard]\nwarn_run = 0.40\n[status_line]\ntemplate = '{run} {today} {guard}'");
    assert_eq!(shown(&machine, &input(&machine)), "\u{1b}[33m/build $0.41\u{1b}[0m $5.79\n");
    machine.ok(&["guard", "pause"]);
    assert!(shown(&machine, &input(&machine)).contains("\u{1b}[33mguard paused to 1"));
}

#[test]
fn without_a_ledger_it_shows_what_the_client_said() {
    let machine = plain("");
    machine.write(machine.state().join("ledger.db"), "damaged ".repeat(400));
    assert_eq!(
        shown(&machine, &input(&machine)),
        "context 42% | cache cold: next prompt $0.50 | 5h 22%, 7d 42%\n"
    );
}

#[test]
fn copilots_cache_is_judged_by_its_last_call() {
    let (machine, stops) = recorded("copilot/single-command", "agentStop");
    let machine = machine.env("NO_COLOR", "1").env("COLUMNS", "200");
    let folder = std::path::Path::new(stops[0]["transcriptPath"].as_str().unwrap()).parent();
    let context = json!({"context_window_size": 200_000, "current_context_tokens": 50_000});
    let input =
        json!({"session_id": stops[0]["sessionId"], "transcript_path": folder, "context_window": context});
    let line = machine.hook(&["copilot", "statusline"], input).stdout;
    assert!(line.starts_with("/modernize:build $0.") && line.contains(" | context 25% | cache "), "{line}");
}

#[cfg(unix)]
#[test]
fn the_users_own_line_comes_first_with_the_same_input_whatever_becomes_of_ours() {
    let machine = plain("[status_line]\ntemplate = '{run}'");
    let with = |machine: &Machine, command, input: &str| {
        machine.hook(&["claude", "statusline", "--with", command], input).stdout
    };
    let sound = input(&machine).to_string();
    assert_eq!(with(&machine, "/bin/cat", &sound), format!("{sound}\n/build $0.41\n"));
    assert_eq!(with(&machine, "echo mine; exit 3", &sound), "mine\n/build $0.41\n");
    assert_eq!(with(&machine, "/bin/cat", "torn"), "torn\n");
    assert!(with(&machine.clock(&[("exit", 0)]), "/bin/sleep 0.1; echo mine", &sound).starts_with("mine\n"));
}

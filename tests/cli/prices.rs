//! Every amount here is worked out by hand, in dollars per million tokens.

use serde_json::{Value, json};

use crate::support::{Machine, columns, files_in, jsonl};

const DECEMBER: &str = "2026-12-10";

/// A Claude Code session in which each of the calls, `(day, model, usage)`, answers a prompt of its own.
pub fn machine_with(calls: &[(&str, &str, Value)]) -> Machine {
    let machine = Machine::new();
    for (number, (day, model, usage)) in calls.iter().enumerate() {
        let timestamp = format!("{day}T00:00:{number:02}.000Z");
        let prompt = json!({"type": "user", "uuid": format!("u{number}"), "promptId": format!("p{number}"),
            "promptSource": "typed", "sessionId": "s", "timestamp": timestamp,
            "message": {"role": "user", "content": "hello"}});
        let reply = json!({"type": "assistant", "uuid": format!("a{number}"), "sessionId": "s",
            "timestamp": timestamp, "message": {"id": format!("m{number}"), "model": model,
            "role": "assistant", "content": [], "stop_reason": "end_turn", "usage": usage}});
        machine.append(".claude/projects/shop/s.jsonl", jsonl(&[prompt, reply]));
    }
    machine
}

/// 10,000 tokens of input and 1,000 of output, with further members.
pub fn usage(more: Value) -> Value {
    let mut usage = json!({"input_tokens": 10_000, "output_tokens": 1_000});
    usage.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    usage
}

pub fn plain<'a>(day: &'a str, model: &'a str) -> (&'a str, &'a str, Value) {
    (day, model, usage(json!({})))
}

pub fn costs(machine: &Machine, args: &[&str]) -> Value {
    machine.runs(args).iter().map(|run| run["cost_usd"].clone()).collect()
}

fn cost(model: &str, more: Value) -> Value {
    costs(&machine_with(&[(DECEMBER, model, usage(more))]), &[])[0].clone()
}

fn import(machine: &Machine, list: Value) -> String {
    machine.ok(&["prices", "import", machine.write("list.json", list.to_string()).to_str().unwrap()])
}

fn entry(provider: &str, input: f64, output: f64) -> Value {
    json!({"litellm_provider": provider, "input_cost_per_token": input / 1e6, "output_cost_per_token": output / 1e6})
}

#[test]
fn an_advisor_is_priced_as_its_own_model() {
    let iterations = json!({"iterations": [
        {"type": "message", "input_tokens": 10_000, "output_tokens": 1_000},
        {"type": "advisor_message", "model": "claude-fable-5", "input_tokens": 2_000, "output_tokens": 100},
    ]});
    // 10,000 × 2 + 1,000 × 10, and 2,000 × 10 + 100 × 50.
    assert_eq!(cost("claude-sonnet-5", iterations), 0.055);
}

#[test]
fn a_reply_made_by_the_client_is_no_unpriced_model() {
    let error = (DECEMBER, "<synthetic>", json!({"input_tokens": 0, "output_tokens": 0}));
    let machine = machine_with(&[plain(DECEMBER, "claude-opus-5-6"), error]);
    let runs = machine.runs(&[]);
    assert_eq!(runs[0]["cost_usd"], 0.06);
    assert!(runs.iter().all(|run| run["unpriced_calls"] == 0));
    assert!(!machine.ok(&["prices"]).contains("synthetic"));
}

#[test]
fn cache_writes_are_priced_by_lifetime() {
    // 0.06 for input and output, then 3,000 × 5, or 1,000 × 5 + 2,000 × 8.
    assert_eq!(cost("claude-opus-5-6", json!({"cache_creation_input_tokens": 3_000})), 0.075);
    let split = json!({"cache_creation_input_tokens": 3_000,
        "cache_creation": {"ephemeral_5m_input_tokens": 1_000, "ephemeral_1h_input_tokens": 2_000}});
    assert_eq!(cost("claude-opus-5-6", split), 0.081);
}

#[test]
fn a_long_prompt_reprices_the_whole_call_at_the_models_own_threshold() {
    let cached = |tokens: u64| json!({"cache_read_input_tokens": tokens});
    // 10,000 × 3 + 190,000 × 0.3 + 1,000 × 15; one token more, and the rates are 6, 0.6 and 22.5.
    assert_eq!(cost("claude-sonnet-4-5", cached(190_000)), 0.102);
    assert_eq!(cost("claude-sonnet-4-5", cached(190_001)), 0.196_500_6);
    // 10,000 × 0.5 + 100,000 × 0.05 + 1,000 × 2.5.
    assert_eq!(cost("claude-haiku-5-5", cached(100_000)), 0.0125);
    // No such tier: 0.06 + 900,000 × 0.2.
    assert_eq!(cost("claude-opus-5-6", cached(900_000)), 0.24);
}

#[test]
fn speed_and_region_multiply_every_token_but_no_search() {
    let more = json!({"cache_read_input_tokens": 50_000, "speed": "fast", "inference_geo": "us",
        "server_tool_use": {"web_search_requests": 3}});
    // (0.06 + 50,000 × 0.2) × 2 × 1.1 + 3 × 0.01.
    assert_eq!(cost("claude-opus-5-5", more.clone()), 0.184);
    // Neither surcharge exists for this model: 0.015 + 50,000 × 0.1 + 3 × 0.01.
    assert_eq!(cost("claude-haiku-4-5", more), 0.05);
}

#[test]
fn codex_tiers_have_a_factor_for_each_model_and_stack_with_long_context() {
    let machine = Machine::new();
    let line =
        |kind, payload| json!({"timestamp": "2026-12-10T00:00:00.000Z", "type": kind, "payload": payload});
    for (number, (model, tier, input, dollars, basis)) in [
        ("gpt-5.5", "default", 272_000, 1.39, "exact"), // 272,000 × 5 + 1,000 × 30
        ("gpt-5.5", "priority", 10_000, 0.2, "exact"),  // 0.08 × 2.5
        ("gpt-5.5", "flex", 10_000, 0.04, "exact"),     // 0.08 × 0.5
        ("gpt-6.3-astra", "fast", 300_000, 9.72, "exact"), // (300,000 × 16 + 1,000 × 60) × 2
        ("gpt-6-astra", "ultrafast", 10_000, 0.9, "exact"), // 0.15 × 6
        ("gpt-6.2-astra", "ultrafast", 10_000, 0.36, "exact"), // 0.12 × 3, until March 2027
        ("gpt-5.1-codex", "flex", 10_000, 0.01125, "exact"), // 0.0225 × 0.5
        ("gpt-daybreak-blue-latest", "default", 10_000, 0.08, "exact"),
        ("gpt-daybreak-red-latest", "default", 10_000, 0.2, "exact"),
        // With no known rate for the tier, or no word of the model that answered, the price is a guess.
        ("gpt-5.5", "warp", 10_000, 0.08, "estimated"),
        ("gpt-5.5", "ultrafast", 10_000, 0.08, "estimated"),
        ("gpt-6.3-astra", "flex", 10_000, 0.12, "estimated"),
        ("codex-auto-review", "default", 10_000, 0.0032, "estimated"),
    ]
    .into_iter()
    .enumerate()
    {
        let (thread, turn) = (format!("thread{number}"), format!("turn{number}"));
        let settings = json!({"model": model, "service_tier": tier});
        let lines = [
            line("session_meta", json!({"id": thread})),
            line("event_msg", json!({"type": "task_started", "turn_id": turn})),
            line("event_msg", json!({"type": "thread_settings_applied", "thread_settings": settings})),
            line(
                "token_usage_record",
                json!({"turn_id": turn, "response_id": turn, "model": model,
                "usage": {"input_tokens": input, "output_tokens": 1_000}}),
            ),
        ];
        let file = machine.write(format!(".codex/sessions/rollout-{number}.jsonl"), jsonl(&lines));
        let runs = machine.runs(&["--from", file.to_str().unwrap()]);
        assert_eq!(columns(&runs, "cost_usd basis"), json!([[dollars, basis]]), "{model} {tier}");
    }
}

#[test]
fn googles_long_prompts_cost_more() {
    let cached = |tokens: u64| json!({"cache_read_input_tokens": tokens});
    // 10,000 × 2 + 190,000 × 0.2 + 1,000 × 12; then the rates are 4, 0.4 and 18.
    assert_eq!(cost("gemini-3.1-pro-preview-customtools", cached(190_000)), 0.07);
    assert_eq!(cost("gemini-3.1-pro-preview-customtools", cached(200_000)), 0.138);
}

#[test]
fn a_model_named_by_a_path_leaves_no_folder_in_the_ledger_or_an_export() {
    let models = [r"C:\Users\zebra\models\qwen3.gguf", "/home/zebra/models/qwen3.gguf"];
    let machine = machine_with(&models.map(|model| plain(DECEMBER, model)));
    assert_eq!(columns(&machine.runs(&[]), "models"), json!([[["qwen3.gguf"]], [["qwen3.gguf"]]]));
    assert!(!machine.ok(&["export"]).contains("zebra"));
    for file in files_in(&machine.state()) {
        let bytes = std::fs::read(machine.state().join(&file)).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("zebra"), "{file:?}");
    }
}

#[test]
fn copilots_credits_beat_the_table_and_zero_credits_are_not_free() {
    for (nano_aiu, dollars) in [(7_000_000_000_u64, 0.07), (0, 0.045)] {
        let line = |kind, data| json!({"type": kind, "data": data, "id": kind, "timestamp": "2026-12-10T00:00:00.000Z"});
        let usage = json!({"model": "claude-sonnet-4.6", "inputTokens": 10_000, "outputTokens": 1_000,
            "cost": 1, "copilotUsage": {"totalNanoAiu": nano_aiu}});
        let lines = [
            line("session.start", json!({"sessionId": "s"})),
            line("user.message", json!({"content": "hello"})),
            line("session.usage_record", json!({"usage": usage})),
        ];
        let machine = Machine::new();
        machine.write(".copilot/session-state/s/events.jsonl", jsonl(&lines));
        assert_eq!(costs(&machine, &[]), json!([dollars]));
    }
}

#[test]
fn names_are_normalised_and_then_matched_exactly() {
    let models = [
        "eu.anthropic.claude-opus-4-5-20251101-v1:0",
        "gpt-4o-2024-08-06",
        "gpt-4o-2024-05-13",
        "claude-opus-5-9",
    ];
    let machine = machine_with(&models.map(|model| plain(DECEMBER, model)));
    assert_eq!(costs(&machine, &[]), json!([0.075, 0.035, 0.065, null]));
    let runs = machine.runs(&[]);
    assert_eq!(runs[0]["models"], json!(["claude-opus-4-5"]));
    assert_eq!(runs[3]["unpriced_calls"], 1);
}

fn machine_across_a_price_cut() -> Machine {
    machine_with(
        &["2026-08-20", "2026-08-21", "2026-11-30", "2026-12-01"].map(|day| plain(day, "gpt-5.6-sol")),
    )
}

#[test]
fn a_call_has_the_price_of_its_day() {
    assert_eq!(costs(&machine_across_a_price_cut(), &[]), json!([0.08, 0.06, 0.06, 0.08]));
}

#[test]
fn the_list_has_the_table_and_the_unpriced_models_in_every_format() {
    let machine = machine_with(&[plain(DECEMBER, "acme-1"), plain(DECEMBER, "acme-1")]);
    for format in ["table", "markdown", "csv", "json"] {
        let text = machine.ok(&["prices", "--format", format]);
        assert!(text.contains("claude-opus-5-6") && text.contains("acme-1"), "{text}");
    }
    let table = machine.ok(&["prices"]);
    assert!(table.contains("[prices.\"acme-1\"]"), "{table}");
    assert!(table.lines().all(|line| line.chars().count() <= 80 || line.contains("config.toml")), "{table}");

    let rows = machine.json(&["prices", "--model", "gpt-5.6-sol", "--model", "acme*"]);
    let brief = |row: &Value| json!([row["since"], row["source"], row["input"], row["unpriced_calls"]]);
    assert_eq!(
        rows.as_array().unwrap().iter().map(brief).collect::<Value>(),
        json!([
            [null, "built-in", 5.0, 0],
            ["2026-08-21", "built-in", 4.0, 0],
            ["2026-12-01", "built-in", 5.0, 0],
            [null, "unpriced", null, 2],
        ])
    );
}

#[test]
fn each_layer_beats_the_last_and_reprices_history_whose_transcript_is_gone() {
    let machine = machine_with(&[plain(DECEMBER, "claude-opus-5-6"), plain(DECEMBER, "acme-1")]);
    assert_eq!(costs(&machine, &[]), json!([0.06, null]));
    std::fs::remove_dir_all(machine.home().join(".claude")).unwrap();

    import(&machine, json!({"claude-opus-5-6": entry("anthropic", 1.0, 2.0)}));
    import(&machine, json!({"acme/acme-1": entry("acme", 3.0, 4.0)}));
    assert_eq!(costs(&machine, &["--no-scan"]), json!([0.012, 0.034]));

    machine.configure("[prices.claude-opus-5-6]\noutput = 70");
    assert_eq!(costs(&machine, &["--no-scan"]), json!([0.08, 0.034]));

    machine.configure("");
    std::fs::remove_file(machine.state().join("imported-prices")).unwrap();
    assert_eq!(costs(&machine, &["--no-scan"]), json!([0.06, null]));
}

#[test]
fn an_import_that_agrees_with_a_period_keeps_the_history() {
    let machine = machine_across_a_price_cut();
    import(&machine, json!({"gpt-5.6-sol": entry("openai", 1.0, 1.0)}));
    assert_eq!(costs(&machine, &[]), json!([0.011, 0.011, 0.011, 0.011]));
    for (input, output) in [(5.0, 30.0), (4.0, 20.0)] {
        let said = import(&machine, json!({"gpt-5.6-sol": entry("openai", input, output)}));
        assert!(said.contains("0 new or different, 1 as built in"), "{said}");
        assert_eq!(costs(&machine, &[]), json!([0.08, 0.06, 0.06, 0.08]));
    }
}

#[test]
fn an_import_prefers_makers_keeps_snapshots_apart_and_takes_no_zero() {
    let models = ["claude-opus-4-1", "claude-new", "acme-20260101", "acme-20260601", "acme", "llama9"];
    let machine = machine_with(&models.map(|model| plain(DECEMBER, model)));
    let list = json!({
        "sample_spec": {"input_cost_per_token": 0.0, "mode": "one of: chat, embedding"},
        "us.anthropic.claude-opus-4-1-20250805-v1:0": entry("bedrock", 99.0, 99.0),
        "x/claude-new": entry("openrouter", 99.0, 99.0),
        "anthropic/claude-new": entry("anthropic", 1.0, 1.0),
        "acme-20260101": entry("acme", 2.0, 2.0),
        "acme-20260601": entry("acme", 3.0, 3.0),
        "ollama/llama9": entry("ollama", 0.0, 0.0),
    });
    import(&machine, list);
    assert_eq!(costs(&machine, &[]), json!([0.225, 0.011, 0.022, 0.033, 0.033, null]));
}

#[test]
fn an_import_brings_cache_long_context_and_speed_rates() {
    let more = json!({"speed": "fast", "cache_read_input_tokens": 100_000, "cache_creation_input_tokens": 1_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 1_000}});
    let machine = machine_with(&[(DECEMBER, "claude-new", usage(more))]);
    let list = json!({"claude-new": {
        "input_cost_per_token": 1e-6, "output_cost_per_token": "5e-06", "cache_read_input_token_cost": 1e-7,
        "input_cost_per_token_above_100k_tokens": 2e-6, "output_cost_per_token_above_100k_tokens": 8e-6,
        "cache_read_input_token_cost_above_100k_tokens": 3e-7,
        "cache_creation_input_token_cost_above_100k_tokens": 2.5e-6, "provider_specific_entry": {"fast": 3},
    }});
    let file = machine.write("list.json", format!("\u{feff}{list:#}").replace('\n', "\r\n"));
    machine.ok(&["prices", "import", file.to_str().unwrap()]);
    // (10,000 × 2 + 1,000 × 8 + 100,000 × 0.3 + 1,000 × 4) × 3.
    assert_eq!(costs(&machine, &[]), json!([0.186]));
}

#[test]
fn a_bad_list_is_refused_and_loses_nothing() {
    let machine = machine_with(&[plain(DECEMBER, "acme-1")]);
    import(&machine, json!({"acme-1": entry("acme", 3.0, 4.0)}));
    for (text, cause) in [
        ("{\n\"acme-1\": {", "line 2"),
        ("[]", "an object"),
        (r#"{"name": "a package"}"#, "input_cost_per_token"),
        (r#"{"acme-1": {"input_cost_per_token": -1, "output_cost_per_token": 1}}"#, "acme-1"),
    ] {
        let done = machine.run(&["prices", "import", machine.write("bad.json", text).to_str().unwrap()]);
        assert_eq!(done.code, 2);
        assert!(done.stderr.contains("bad.json") && done.stderr.contains(cause), "{}", done.stderr);
    }
    assert_eq!(costs(&machine, &[]), json!([0.034]));
}

#[test]
fn damaged_imports_are_named_rather_than_used() {
    let machine = Machine::new();
    import(&machine, json!({"acme-1": entry("acme", 3.0, 4.0)}));
    machine.append(machine.state().join("imported-prices"), "x");
    let done = machine.run(&["prices"]);
    assert_eq!(done.code, 2);
    assert!(done.stderr.contains("imported-prices is damaged"), "{}", done.stderr);
}

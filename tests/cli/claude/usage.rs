use serde_json::json;

use super::transcript::{Transcript, machine, read};

fn asked() -> Transcript {
    Transcript::new("s").prompt("go")
}

#[test]
fn the_lines_of_one_message_are_one_call_with_the_largest_counts() {
    let file = asked().reply(2).again().usage(json!({"output_tokens": 300})).again();
    let file = file.usage(json!({"output_tokens": 7}));
    assert_eq!(read(&[&file], &["calls", "input", "output"]), json!([[1, 10, 300]]));
}

#[test]
fn a_later_line_raises_a_call_that_is_already_stored() {
    let early = asked().reply(2).with(json!({"message": {"stop_reason": null}}));
    let machine = machine(&[&early]);
    assert_eq!(machine.runs(&[])[0]["basis"], "partial");
    machine.write(early.path(), early.text() + &format!("{}\n", asked().reply(40).lines[1]));
    let run = &machine.runs(&[])[0];
    assert_eq!(json!([run["calls"], run["output"], run["basis"]]), json!([1, 40, "exact"]));
}

#[test]
fn a_placeholder_output_is_a_lower_bound_but_a_missing_stop_reason_alone_is_not() {
    let unstopped = json!({"message": {"stop_reason": null}});
    let file = asked().reply(3).with(unstopped.clone()).prompt("more").reply(412).with(unstopped);
    assert_eq!(read(&[&file], &["input", "basis"]), json!([[10, "partial"], [10, "exact"]]));
}

#[test]
fn a_call_needs_no_request_id() {
    let file = asked().reply(5).with(json!({"requestId": null})).again();
    assert_eq!(read(&[&file], &["calls", "output"]), json!([[1, 5]]));
}

#[test]
fn a_relay_that_repeats_one_short_id_loses_no_call() {
    let relayed = |file: Transcript, input: u64| {
        let fields = json!({"requestId": null, "message": {"id": "r1", "usage": {"input_tokens": input}}});
        file.reply(5).with(fields).again()
    };
    let first = relayed(relayed(asked(), 100), 200);
    let second = relayed(Transcript::new("t").wait(60).prompt("go"), 100);
    let files = [&first, &second, &first.fork("u")];
    assert_eq!(read(&files, &["calls", "input"]), json!([[2, 300], [1, 100]]));
}

#[test]
fn an_advisor_is_a_call_of_its_own_model_and_other_iterations_add_nothing() {
    let iterations = json!([
        {"type": "message", "input_tokens": 10, "output_tokens": 5},
        {"type": "advisor_message", "model": "claude-sonnet-5-6", "input_tokens": 1000, "output_tokens": 200},
    ]);
    let file = asked().reply(5).usage(json!({"iterations": iterations})).again();
    // 10 at $4 and 5 at $20, then 1,000 at $2 and 200 at $10, per million.
    assert_eq!(read(&[&file], &["calls", "input", "output", "cost_usd"]), json!([[2, 1010, 205, 0.00414]]));
}

#[test]
fn a_synthetic_reply_is_no_call_and_no_model() {
    let error = json!({"isApiErrorMessage": true, "message": {"model": "<synthetic>"}});
    let file = asked().tool("Read", "t1", json!({})).reply(0).with(error);
    let fields = ["calls", "models", "unpriced_calls", "outcome"];
    assert_eq!(read(&[&file], &fields), json!([[1, ["claude-opus-5-6"], 0, "failed"]]));
}

#[test]
fn cache_writes_are_priced_by_lifetime_and_last_five_minutes_unless_split() {
    let written = json!({"input_tokens": 0, "cache_creation_input_tokens": 1_000});
    let split =
        json!({"cache_creation": {"ephemeral_5m_input_tokens": 400, "ephemeral_1h_input_tokens": 600}});
    let file = asked().reply(0).usage(written.clone()).prompt("more").reply(0).usage(written).usage(split);
    assert_eq!(read(&[&file], &["cache_write", "cost_usd"]), json!([[1000, 0.005], [1000, 0.0068]]));
}

#[test]
fn speed_region_and_web_searches_each_raise_the_price_of_their_own_call() {
    let extras = [
        json!({"speed": "standard", "inference_geo": "not_available"}),
        json!({"speed": "fast"}),
        json!({"inference_geo": "us"}),
        json!({"server_tool_use": {"web_search_requests": 1}}),
    ];
    let file = extras.into_iter().fold(Transcript::new("s"), |file, extra| {
        file.prompt("go").reply(1000).with(json!({"message": {"model": "claude-opus-4-6"}})).usage(extra)
    });
    let costs: Vec<f64> =
        machine(&[&file]).runs(&[]).iter().map(|run| run["cost_usd"].as_f64().unwrap()).collect();
    assert!(costs.len() == 4 && costs[1..].iter().all(|&cost| cost > costs[0]), "{costs:?}");
}

#[test]
fn thinking_is_a_part_of_output() {
    let file = asked().reply(50).usage(json!({"output_tokens_details": {"thinking_tokens": 30}}));
    assert_eq!(read(&[&file], &["output", "reasoning"]), json!([[50, 30]]));
}

#[test]
fn usage_inside_a_tools_input_or_result_is_not_counted() {
    let lookalike = json!({"type": "assistant", "usage": {"output_tokens": 900}, "skill": 3});
    let file = asked().tool("Write", "t1", lookalike.clone()).result("t1", lookalike).reply(2);
    assert_eq!(read(&[&file], &["calls", "output"]), json!([[2, 3]]));
}

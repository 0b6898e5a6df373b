//! What a gateway or a cloud's profile does to ids, names and counts.

use serde_json::json;

use super::transcript::{MODEL, Transcript, read};

const PROFILE: &str = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3";

fn asked() -> Transcript {
    Transcript::new("s").command("build").prompt_id("p1")
}

fn with_id(file: Transcript, id: &str) -> Transcript {
    file.with(json!({"requestId": null, "message": {"id": id}}))
}

#[test]
fn a_total_under_the_name_that_was_asked_for_is_explained_by_the_replies() {
    let usage = json!({"modelUsage": {MODEL: null, PROFILE: {"inputTokens": 23, "outputTokens": 15}}});
    for requested in [json!(PROFILE), json!(null), json!("opus")] {
        let mark = json!({"requestedModel": requested});
        let file = asked().reply(5).with(mark.clone()).reply(6).with(mark).total(0, 0, 0).with(usage.clone());
        let rows = read(&[&file], &["kind", "models", "input", "output"]);
        assert_eq!(rows, json!([["command", [MODEL], 20, 11], ["unrecorded", [MODEL], 3, 4]]), "{requested}");
    }
}

#[test]
fn one_model_may_answer_for_several_names() {
    let file = asked().reply(5).with(json!({"requestedModel": "claude-haiku-5-5"})).reply(6).total(0, 10, 6);
    let file = file.with(json!({"modelUsage": {"claude-haiku-5-5": {"inputTokens": 10, "outputTokens": 5}}}));
    assert_eq!(read(&[&file], &["kind", "output"]), json!([["command", 11]]));
}

#[test]
fn a_finished_copy_corrects_an_opening_estimate_in_either_order() {
    let finished = asked().reply(50).usage(json!({"input_tokens": 3, "cache_read_input_tokens": 900}));
    let opened =
        asked().reply(1).usage(json!({"input_tokens": 950})).with(json!({"message": {"stop_reason": null}}));
    for (mut file, second) in [(finished.clone(), &opened), (opened.clone(), &finished)] {
        file.lines.push(second.lines[1].clone());
        assert_eq!(read(&[&file], &["input", "cache_read", "output"]), json!([[3, 900, 50]]));
    }
}

#[test]
fn an_id_that_a_gateway_repeats_loses_no_call() {
    for id in ["chatcmpl-123", "msg_0123456789abcdef01234567"] {
        let mut file = asked();
        for input in [10, 20, 30] {
            file = with_id(file.reply(5), id).usage(json!({"input_tokens": input})).again();
        }
        assert_eq!(read(&[&file, &file.fork("b")], &["calls", "input"]), json!([[3, 60]]), "{id}");
    }
}

#[test]
fn a_short_id_that_is_copied_into_a_subagents_file_counts_once() {
    for (file, fork) in [
        (with_id(asked().reply(5), "m1"), "aside_question-1f"),
        (with_id(asked().tool("Agent", "t1", json!({})).usage(json!({"output_tokens": 5})), "m1"), "a1"),
    ] {
        let mut agent = file.agent(fork);
        agent.lines.push(file.lines[1].clone());
        let agent = agent.with(json!({"isSidechain": true, "agentId": fork})).user("Go.").prompt_id("p1");
        assert_eq!(read(&[&file, &with_id(agent.reply(70), "m2")], &["calls", "output"]), json!([[2, 75]]));
    }
}

#[test]
fn a_declined_attempt_is_billed_if_it_wrote_or_its_category_is() {
    for (output, category, calls) in [(7, "cyber", 2), (0, "cyber", 1), (0, "bio", 2)] {
        let iterations = json!([
            {"type": "message", "model": "claude-sonnet-5-6", "input_tokens": 4, "output_tokens": output},
            {"type": "fallback_message", "model": MODEL, "input_tokens": 10, "output_tokens": 5},
        ]);
        let block = json!({"type": "fallback", "from": {"model": "claude-sonnet-5-6"}, "trigger": {"category": category}});
        let file = asked()
            .reply(5)
            .usage(json!({"iterations": iterations}))
            .with(json!({"message": {"content": [block]}}));
        assert_eq!(read(&[&file], &["calls", "output"]), json!([[calls, 5 + output]]));
    }
}

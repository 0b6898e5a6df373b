//! Which lines are calls, and what they cost.

use serde_json::{Value, json};

use super::rollout::{Rollout, id, read, usage};

fn turn() -> Rollout {
    Rollout::new(1).start(2).prompt("hello")
}

fn calls(rollout: &Rollout) -> Value {
    read(&[rollout], &["calls", "input"])
}

#[test]
fn a_repeated_total_is_no_call_whatever_its_last_usage() {
    let empty = json!({"type": "token_count", "info": null});
    let first = turn().event(empty).count(100, 100).count(100, 100).count(100, 70).complete();
    let rollout = first.start(3).prompt("more").count(100, 100).count(250, 150);
    assert_eq!(calls(&rollout), json!([[1, 100], [1, 150]]));
}

#[test]
fn a_stale_total_is_no_call_even_in_a_later_turn() {
    let first = turn().count(100, 100).count(300, 200).complete();
    let rollout = first.start(3).prompt("more").count(100, 100).count(700, 400);
    assert_eq!(calls(&rollout), json!([[2, 300], [1, 400]]));
}

#[test]
fn interleaved_counters_cause_no_spike() {
    let rollout = turn().count(100, 100).count(9_000_000, 500).count(300, 200).count(9_000_600, 600);
    assert_eq!(calls(&rollout), json!([[4, 1400]]));
    let close = turn().count(5000, 5000).count(100, 100).count(5700, 700).count(300, 200);
    assert_eq!(calls(&close), json!([[4, 6000]]));
}

#[test]
fn counting_goes_on_after_a_context_window_error_zeroes_the_total() {
    let overflow = json!({"input_tokens": 0, "total_tokens": 400_000});
    let first = turn().count(100, 100).count_of(overflow.clone(), overflow).complete();
    assert_eq!(calls(&first.start(3).prompt("again").count(100, 100)), json!([[1, 100], [1, 100]]));
}

#[test]
fn a_jump_in_the_total_is_the_interrupted_turns_lost_call() {
    let rollout = turn().count(100, 100).abort().start(3).prompt("go on").count(600, 300);
    assert_eq!(calls(&rollout), json!([[2, 300], [1, 300]]));
}

#[test]
fn a_total_that_advances_beside_a_stale_last_usage_counts_by_its_rise() {
    assert_eq!(calls(&turn().count(100, 100).count(350, 100)), json!([[2, 350]]));
    let recorded = turn().record("a", 100).count(100, 100).record("b", 250).count(350, 100);
    assert_eq!(calls(&recorded), json!([[2, 350]]));
}

#[test]
fn one_file_may_hold_both_eras_of_usage_lines() {
    let old = turn().count(100, 100).complete();
    let new = old.start(3).prompt("b").record("a", 200).count(300, 200).complete();
    let old_again = new.start(4).prompt("c").count(700, 400);
    assert_eq!(calls(&old_again), json!([[1, 100], [1, 200], [1, 400]]));
}

#[test]
fn a_record_whose_event_comes_in_the_next_turn_counts_once() {
    let rollout = turn().record("a", 100).abort().start(3).prompt("b").count(100, 100).record("b", 200);
    assert_eq!(calls(&rollout.count(300, 200)), json!([[1, 100], [1, 200]]));
}

#[test]
fn a_compaction_on_the_server_counts_by_its_record_alone() {
    let compacted = turn().record("a", 100).count(100, 100).record("b", 900).compacted("").count(100, 0);
    assert_eq!(calls(&compacted.record("c", 50).count(150, 50)), json!([[3, 1050]]));
}

#[test]
fn a_record_counts_once_however_often_it_is_written_or_quoted() {
    let quoted = json!({"response_id": "z", "turn_id": id(2), "usage": {"input_tokens": 7}});
    let rollout = turn()
        .record("a", 100)
        .record("a", 100)
        .line("compacted", json!({"message": "", "latest_token_usage_record": quoted}))
        .event(
            json!({"type": "raw_response_completed", "response_id": "y", "token_usage": {"input_tokens": 9}}),
        );
    assert_eq!(calls(&rollout), json!([[1, 100]]));
}

#[test]
fn cache_is_taken_out_of_input_and_reasoning_is_not_added() {
    let usage = json!({
        "input_tokens": 1000, "cached_input_tokens": 600, "cache_write_input_tokens": 50,
        "output_tokens": 80, "reasoning_output_tokens": 30,
    });
    let names = ["input", "cache_read", "cache_write", "output", "reasoning", "basis"];
    assert_eq!(
        read(&[&turn().count_of(usage.clone(), usage)], &names),
        json!([[350, 600, 50, 80, 30, "exact"]])
    );
}

#[test]
fn a_call_has_its_records_model_else_its_turns() {
    let record =
        json!({"turn_id": id(3), "response_id": "a", "model": "gpt-5-mini", "usage": {"input_tokens": 5}});
    let rollout = turn().count(9, 9).complete().start(3).prompt("b").line("token_usage_record", record);
    assert_eq!(read(&[&rollout], &["models"]), json!([[["gpt-5.5"]], [["gpt-5-mini"]]]));
}

#[test]
fn a_service_tier_holds_until_the_next_settings() {
    let tiers = [Some(json!("priority")), None, Some(json!("flex")), Some(json!("fast")), Some(json!(null))];
    let mut rollout = turn().record("a", 100_000).complete();
    for (turn, tier) in (3..).zip(tiers) {
        if let Some(tier) = tier {
            let settings = json!({"service_tier": tier});
            rollout = rollout.event(json!({"type": "thread_settings_applied", "thread_settings": settings}));
        }
        rollout = rollout.start(turn).prompt("more").record("a", 100_000).complete();
    }
    let costs: Vec<[f64; 1]> = serde_json::from_value(read(&[&rollout], &["cost_usd"])).unwrap();
    let [standard, priority, carried, flex, fast, reset] = costs[..] else { panic!("{costs:?}") };
    assert!(flex < standard && standard < priority, "{costs:?}");
    assert_eq!([carried, fast, reset], [priority, priority, standard]);
}

#[test]
fn a_record_and_its_event_are_one_call_in_any_order() {
    let events_first = turn().count(100, 100).count(300, 200).record("a", 100).record("b", 200);
    let records_first = turn().record("a", 100).record("b", 200).count(100, 100).count(300, 200);
    for rollout in [events_first.record("b", 200), records_first] {
        assert_eq!(calls(&rollout), json!([[2, 300]]));
    }
}

#[test]
fn an_event_needs_no_total() {
    let rollout = turn().count_of(json!(null), usage(100)).count_of(json!(null), usage(200));
    assert_eq!(calls(&rollout.count(700, 400)), json!([[3, 700]]));
}

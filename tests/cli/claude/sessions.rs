use serde_json::json;

use super::transcript::{Transcript, read};

const ROWS: [&str; 4] = ["session", "kind", "input", "output"];

fn original() -> Transcript {
    Transcript::new("m").command("build").reply(5)
}

#[test]
fn copied_history_counts_once_in_the_session_that_it_names() {
    let fork = original().fork("b").prompt("more").reply(6);
    let fork_of_fork = fork.fork("a").prompt("yet more").reply(7);
    let expected = json!([["m", "command", 10, 5], ["b", "prompt", 10, 6], ["a", "prompt", 10, 7]]);
    assert_eq!(read(&[&original(), &fork, &fork_of_fork], &ROWS), expected);
    assert_eq!(read(&[&fork_of_fork], &ROWS), expected);
}

#[test]
fn a_copy_that_names_no_origin_counts_once_in_the_smallest_session() {
    let copy = original().fork("b").with(json!({"requestSessionId": null}));
    assert_eq!(read(&[&original(), &copy], &ROWS), json!([["b", "command", 10, 5]]));
}

#[test]
fn a_copy_without_its_opening_line_stays_with_the_original_run() {
    let mut copy = original().fork("b");
    copy.lines.remove(0);
    let erased = copy.clone().usage(json!({"input_tokens": 0, "output_tokens": 0}));
    for fork in [copy.clone(), erased] {
        assert_eq!(read(&[&original(), &fork], &ROWS), json!([["m", "command", 10, 5]]));
    }
    assert_eq!(read(&[&copy], &ROWS), json!([["m", "prompt", 10, 5]]));
}

#[test]
fn a_fork_in_mid_turn_does_not_mark_the_original_run_interrupted() {
    let working = Transcript::new("m").command("build").tool("Read", "t1", json!({}));
    let fork = working.fork("b").wait(60).prompt("other").reply(1);
    assert_eq!(read(&[&working.reply(1), &fork], &["outcome"]), json!([["completed"], ["completed"]]));
}

#[test]
fn a_turn_that_goes_on_in_a_fork_is_one_run_and_explains_the_forks_total() {
    let working = Transcript::new("m").command("build").tool("Read", "t1", json!({})).total(0, 10, 1);
    let fork = working.fork("b").reply(6).total(0, 20, 7);
    assert_eq!(read(&[&working, &fork], &ROWS), json!([["m", "command", 20, 7]]));
}

#[test]
fn unrecorded_is_the_last_total_less_the_calls_before_it() {
    let resumed = original().total(0, 11, 6).prompt("more").reply(6).total(0, 23, 15);
    let then_killed = resumed.prompt("last").reply(100);
    let rows = read(&[&then_killed], &ROWS);
    assert_eq!(rows[2], json!(["m", "unrecorded", 3, 4]));
    assert_eq!(rows.as_array().unwrap().len(), 4);
}

#[test]
fn a_fork_adds_only_the_rise_of_its_inherited_total() {
    let parent = original().total(0, 13, 9);
    let fork = parent.fork("b").prompt("more").reply(6).total(0, 24, 17);
    let rows = read(&[&parent, &fork], &ROWS);
    assert_eq!([&rows[1], &rows[3]], [&json!(["m", "unrecorded", 3, 4]), &json!(["b", "unrecorded", 1, 2])]);
    // Without the parent's file, only the copied calls are known to be inherited.
    assert_eq!(read(&[&fork], &ROWS)[2], json!(["b", "unrecorded", 4, 6]));
}

#[test]
fn a_branch_inherits_nothing_though_it_holds_copied_calls() {
    let parent = original().total(0, 10, 5);
    let branch = parent.fork("b").wait(10).prompt("more").reply(6).total(5, 11, 8);
    assert_eq!(read(&[&parent, &branch], &ROWS)[2], json!(["b", "unrecorded", 1, 2]));
}

#[test]
fn a_copied_run_whose_calls_are_in_another_file_keeps_its_session() {
    let compacted = Transcript::new("m").local_command("compact");
    let with_id = |mut file: Transcript, id: &str| {
        file.lines.iter_mut().for_each(|line| line["promptId"] = json!(id));
        file
    };
    let fork = with_id(compacted.fork("b").wait(60).prompt("more"), "p9").reply(1).total(0, 10, 1);
    let compacted = with_id(compacted, "p1");
    for original in [compacted.clone().total(0, 0, 0), compacted.prompt("on").prompt_id("p2")] {
        assert_eq!(read(&[&original, &fork], &["session", "command"])[0], json!(["m", "compact"]));
    }
}

#[test]
fn a_total_needs_neither_its_session_nor_its_start() {
    for lacking in [json!({"sessionId": null}), json!({"sessionId": null, "startTime": null})] {
        let file = original().total(0, 13, 9).with(lacking);
        assert_eq!(read(&[&file], &ROWS), json!([["m", "command", 10, 5], ["m", "unrecorded", 3, 4]]));
    }
}

#[test]
fn lines_need_no_ids() {
    let mut file = Transcript::new("m");
    for line in original().reply(6).command("test").reply(7).lines {
        file.lines.push(line);
        file =
            file.with(json!({"sessionId": null, "uuid": null, "requestId": null, "message": {"id": null}}));
    }
    assert_eq!(read(&[&file], &ROWS), json!([["m", "command", 20, 11], ["m", "command", 10, 7]]));
}

#[test]
fn short_ids_join_copies_but_not_strangers() {
    let short = |file: Transcript| {
        file.command("build").with(json!({"uuid": "u1"})).reply(5).with(json!({"message": {"id": "m1"}}))
    };
    let (first, second) = (short(Transcript::new("m")), short(Transcript::new("n").wait(60)));
    let expected = json!([["m", "command", 10, 5], ["n", "command", 10, 5]]);
    assert_eq!(read(&[&first, &second, &first.fork("b")], &ROWS), expected);
}

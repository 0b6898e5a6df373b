//! Forks go on from their parent's running total.

use serde_json::Value;

use super::transcript::{Transcript, machine, read};
use crate::support::sum;

fn unmarked_fork(parent: &Transcript, session: &str) -> Transcript {
    let mut fork = parent.fork(session);
    fork.lines.iter_mut().for_each(|line| _ = line.as_object_mut().unwrap().shift_remove("requestSessionId"));
    fork
}

/// The output of each session's unrecorded row, in order of time.
fn unrecorded(files: &[&Transcript]) -> Vec<Value> {
    let rows = read(files, &["kind", "output"]);
    rows.as_array().unwrap().iter().filter(|row| row[0] == "unrecorded").map(|row| row[1].clone()).collect()
}

#[test]
fn forks_that_name_no_origin_add_only_their_own_rise_whichever_id_is_smallest() {
    for [first, second, third] in
        ["abc", "acb", "bac", "bca", "cab", "cba"].map(|ids| [0, 1, 2].map(|at| &ids[at..=at]))
    {
        let parent = Transcript::new(first).command("build").reply(100).total(0, 10, 101);
        let fork = unmarked_fork(&parent, second).wait(10).prompt("more").reply(200).total(0, 20, 303);
        let child = unmarked_fork(&fork, third).wait(10).prompt("more").reply(400).total(0, 30, 707);
        let sibling = unmarked_fork(&parent, third).wait(60).prompt("else").reply(400).total(0, 20, 505);
        for last in [child, sibling] {
            assert_eq!(unrecorded(&[&parent, &fork, &last]), [1, 2, 4], "{first} {second} {third}");
        }
        let resumed = parent.wait(2).prompt("on").reply(50).total(0, 20, 159);
        assert_eq!(unrecorded(&[&resumed, &fork]), [9, 2], "{first} {second}");
    }
}

#[test]
fn a_long_chain_of_forks_whose_ancestors_have_expired_counts_each_call_once() {
    let mut file = Transcript::new("s0").prompt("go").reply(500);
    for number in 1..100 {
        file = file.fork(&format!("s{number}")).prompt("go").reply(500);
    }
    let rows = machine(&[&file.total(0, 1000, 50_000)]).runs(&[]);
    assert_eq!((rows.len(), sum(&rows, "output")), (100, 50_000));
}

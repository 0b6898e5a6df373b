//! What a page claims of changes: from period to period, and from version to version.

use serde_json::{Value, json};

use super::{assert_says, section, team_page};
use crate::pages::run_on;
use crate::support::Machine;

const WEEK: [&str; 4] = ["--since", "2025-03-09", "--until", "2025-03-15"];

fn unpriced_on(day: u32, version: &str) -> Value {
    json!({"day": format!("2025-03-{day:02}"), "model": "home-made", "unpriced_calls": 1, "plugin_version": version})
}

#[test]
fn a_chosen_period_is_set_against_as_many_days_before_it() {
    let runs = [run_on(1, 100), run_on(2, 3), run_on(8, 5), run_on(9, 4), run_on(15, 6), run_on(16, 100)];
    let page = team_page(&Machine::new(), runs, &WEEK);
    assert_says(&page, "headline", "Spend $10.00 ▲ 25% from $8.00 in Mar 2 – Mar 8");
    assert_says(&page, "commands", "/kit:build 2 $10.00 100% $4.00 $6.00 1s 30 ▲ 25%");
    assert_says(&page, "spend", "Mon, Mar 10, 2025 $0.00");
}

#[test]
fn a_period_long_ago_is_named_by_its_dates_and_later_exports_are_not_stale() {
    let runs = || [run_on(1, 100), run_on(2, 8), run_on(15, 6)];
    let page = team_page(&Machine::new(), runs(), &[]);
    assert_says(&page, "headline", "Spend $114.00 ▼ 25% Mar 9 – Mar 15 $8.00 → $6.00");
    assert!(!section(&page, "headline").contains("last"));
    let stale = "Recent runs may be missing";
    assert!(page.contains(stale));
    assert!(!team_page(&Machine::new(), runs(), &["--until", "2025-03-10"]).contains(stale));
}

#[test]
fn a_short_base_period_and_a_new_command_are_said_in_words() {
    let of = |since| {
        let runs = [run_on(7, 1), run_on(12, 9)];
        team_page(&Machine::new(), runs, &["--since", since, "--until", "2025-03-15"])
    };
    let short = of("2025-03-09");
    assert_says(&short, "headline", "Records begin only on Mar 7, 2025");
    assert!(!short.contains('▲'));
    assert_says(&of("2025-03-01"), "headline", "no earlier period");

    let fresh = json!({"day": "2025-03-12", "dollars": 2, "command": "fresh"});
    let page = team_page(&Machine::new(), [run_on(1, 1), run_on(5, 1), fresh], &WEEK);
    assert_says(&page, "commands", "/fresh 1 $2.00 100% $2.00 $2.00 1s 15 new");
}

#[test]
fn every_clear_verdict_is_mentioned_however_cheap_its_command() {
    let dear =
        (0..8).map(|kind| json!({"day": "2025-03-01", "dollars": 900, "command": format!("dear{kind}")}));
    let versions = [("tiny", [1, 4]), ("trimmed", [4, 1]), ("level", [2, 2])].into_iter().flat_map(|(command, costs)| {
        let run = move |at: usize| json!({"day": "2025-03-02", "command": command, "dollars": costs[at % 2], "plugin_version": format!("{}.0", at % 2 + 1)});
        (0..20).map(run)
    });
    let page = team_page(&Machine::new(), dear.chain(versions), &[]);
    assert_says(&page, "headline", "/tiny 2.0 costs 300% more");
    assert_says(&page, "headline", "/trimmed 2.0 costs 75% less");
    assert!(!section(&page, "headline").contains("level"));
    assert_says(&page, "spreads", "/tiny 20 runs");
}

#[test]
fn a_version_without_a_price_is_shown_as_unpriced() {
    let page = team_page(&Machine::new(), [run_on(1, 3), unpriced_on(2, "2.0"), unpriced_on(3, "2.0")], &[]);
    assert_says(&page, "spreads", "2.0 2 runs · unpriced");
    assert!(!page.contains("Only one version ran"));
}

#[test]
fn usage_that_moved_to_an_unpriced_model_is_no_saving() {
    let before = (1..=8).map(|day| run_on(day, 5));
    let after = (9..=13).map(|day| unpriced_on(day, "1.0")).chain([run_on(14, 7)]);
    let page = team_page(&Machine::new(), before.chain(after), &WEEK);
    assert_says(&page, "headline", "Spend $7.00* unpriced from $35.00");
    assert_says(&page, "headline", "No change in dollars is claimed");
    assert!(!section(&page, "commands").contains('▼'));
}

#[test]
fn one_unpriced_call_does_not_hide_a_real_fall() {
    let runs = std::iter::repeat_n(run_on(2, 1), 100).chain(std::iter::repeat_n(run_on(10, 1), 25));
    let page = team_page(&Machine::new(), runs.chain([unpriced_on(10, "1.0")]), &WEEK);
    assert_says(&page, "headline", "Spend $25.00* ▼ 75%");
}

#[test]
fn where_nothing_has_a_price_the_page_is_of_tokens() {
    let page = team_page(&Machine::new(), [unpriced_on(1, "1.0"), unpriced_on(2, "1.0")], &[]);
    assert_says(&page, "headline", "Tokens 30");
    assert_says(&page, "spend", "Tokens per day");
    assert_says(&page, "spend", "Mar 2, 2025 15 /kit:build 15");
    assert_says(&page, "breakdowns", "By user ann 30 100%");
}

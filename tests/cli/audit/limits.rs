//! Budgets for plain prompts, and limits for a day or a month.

use super::*;
use crate::support::pick;
use crate::transcript::{Transcript, machine};

/// A dollar a run: two by ann on 1 November in the shop, and a day later one in the garden.
fn spender(limits: &str) -> Home {
    let home = Home::new();
    home.types("shop", "kit:wrap");
    let again = home.types("shop", "kit:pack")["transcript_path"].as_str().unwrap().to_owned();
    fs::write(&again, fs::read_to_string(&again).unwrap().replace("11-02T09", "11-01T23")).unwrap();
    home.types("garden", "kit:wrap");
    let prices = "[prices.claude-sonnet-4-6]\ninput = 0\noutput = 1000";
    home.machine.configure(format!("user = 'ann'\n[teams]\nweb = ['ann']\n{prices}\n{limits}"));
    home
}

fn passed(home: &Home, args: &[&str]) -> Value {
    let rows = home.rows("shop", args).into_iter().filter(|row| row["findings"] == json!(["over-limit"]));
    pick(&rows.collect(), &["limit_on", "limit_name", "limit_period", "cost_usd", "limit_usd"])
}

#[test]
fn a_passed_limit_fails_the_audit() {
    let home = spender(
        "[budgets.users]\n'*' = { day = 1.5 }\nann = { month = 3 }\n[budgets.teams]\nweb = { month = 2.5 }\n\
         [budgets.projects]\ngarden = { day = 0.5 }",
    );
    assert_eq!(
        passed(&home, &[]),
        json!([
            ["user", "ann", "2026-11-01", 2.0, 1.5],
            ["team", "web", "2026-11", 3.0, 2.5],
            ["project", "garden", "2026-11-03", 1.0, 0.5]
        ])
    );
    let done = home.audit("shop", &[]);
    assert!(done.stdout.contains("The user ann spent $2.00 on 2026-11-01, over the limit of $1.50 a day."));
    assert_eq!((done.code, done.stderr.as_str()), (1, "The audit failed. Found 3 over-limit.\n"));
}

#[test]
fn filters_choose_the_periods_but_hide_nothing_in_them() {
    let home = spender("[budgets.users]\nann = { day = 1.5, month = 2.5 }");
    let month = json!([["user", "ann", "2026-11", 3.0, 2.5]]);
    for filter in [["--since", "2026-11-03"], ["--project", "garden"], ["--timezone", "Asia/Tokyo"]] {
        assert_eq!(passed(&home, &filter), month, "{filter:?}");
    }
    assert_eq!(home.audit("shop", &["--since", "2026-12-01"]).code, 0);
}

#[test]
fn a_mistake_in_a_limit_names_its_line() {
    for (limits, message) in [
        ("[budgets.users]\nann = 20", "line 2: \"ann\" must be limits such as"),
        ("[budgets.teams]\nweb = { week = 20 }", "line 2: unknown key \"week\""),
        ("[budgets.projects]\nshop.io = { day = 1 }", "put a name that has dots in quotes"),
    ] {
        let machine = Machine::new();
        machine.configure(limits);
        let done = machine.run(&["audit"]);
        assert!(done.code == 2 && done.stderr.contains(message), "{done:?}");
    }
}

#[test]
fn plain_prompts_have_a_budget_of_their_own() {
    let machine =
        machine(&[&Transcript::new("s").prompt("Fix it.").reply(100_000).prompt("Thanks.").reply(1)]);
    let failing = ["audit", "--fail-on", "over-budget"];
    machine.configure("[budgets]\n'*' = 0.01");
    assert_eq!(machine.run(&failing).code, 0);
    machine.configure("[budgets]\n'(plain prompts)' = 0.5");
    assert_eq!(machine.run(&failing).code, 1);
    assert_eq!(
        pick(&machine.json(&["audit"]), &["command", "runs", "findings"]),
        json!([["(plain prompts)", 1, ["over-budget"]]])
    );
    assert_eq!(machine.ok(&["runs", "--all"]).matches("budget").count(), 1);
}

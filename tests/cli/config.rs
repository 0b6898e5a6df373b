use serde_json::{Value, json};

use crate::prices::{costs, machine_with, plain, usage};
use crate::support::Machine;

fn user(machine: &Machine) -> Value {
    machine.runs(&[])[0]["user"].clone()
}

#[test]
fn every_mistake_names_its_file_line_and_cause() {
    let machine = Machine::new();
    for (toml, line, cause) in [
        ("user = \"ann\"\nrecipt = \"all\"", 2, "unknown key \"recipt\""),
        ("\n[budget]\nbuild = 1", 2, "unknown key \"budget\""),
        ("receipt = \"sometimes\"", 1, "\"commands\", \"all\" or \"off\""),
        ("user = 7", 1, "a name"),
        ("# mine\nuser = ann", 2, "quoted"),
        ("[aliases]\n\"user\" = \"me\"\nreceipt = \"off\"", 3, "above the first [table]"),
        ("budgets = 3", 1, "a table"),
        ("[budgets]\na = 1\nb = -1", 3, "dollars a run"),
        ("[budgets]\na = nan", 2, "dollars a run"),
        ("[budgets]\na = 1\n\"/a\" = 2", 3, "another value"),
        ("[aliases]\na = \"b\"\nb = \"a\"", 3, "each other"),
        ("[teams]\n\"ann@*\" = \"*@web.example\"", 2, "no name for a team"),
        ("[teams]\nweb = [\n\"ann\",\n7]", 4, "a list of users"),
        ("[teams]\nann.lee = \"web\"", 2, "dots in quotes"),
        ("[prices.gpt-5.5]\ninput = 1", 1, "dots in quotes"),
        ("[prices.acme]\ninput = 1", 1, "both `input` and `output`"),
        ("[prices.gpt-5]\ninput = 1\nouput = 2", 3, "unknown key \"ouput\""),
        ("[prices.gpt-5]\ninput = \"1,5\"", 2, "dollars per million"),
        ("[prices.gpt-5]\nsince = \"01/02/2026\"", 2, "a date"),
        ("[prices.gpt-5]\nlong_context.input = 9", 1, "`above`"),
        ("[[prices.gpt-5]]\ninput = 1\n[[prices.gpt-5]]\ninput = 2", 3, "twice"),
    ] {
        machine.configure(toml);
        let done = machine.run(&["runs"]);
        assert_eq!(done.code, 2, "{toml}");
        let place = format!("config.toml, line {line}:");
        assert!(done.stderr.contains(&place) && done.stderr.contains(cause), "{toml}\n{}", done.stderr);
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let machine = machine_with(&[plain("2026-12-10", "acme")]);
    machine.configure("\u{feff}user = \"zoë\"\r\n\r\n[prices.acme]\r\ninput = 1\r\noutput = 2.5\r\n");
    assert_eq!(user(&machine), "zoë");
    assert_eq!(costs(&machine, &[]), json!([0.0125]));
}

#[test]
fn the_user_is_the_variable_else_the_setting_else_gits_address_else_the_login() {
    let machine =
        || machine_with(&[plain("2026-12-10", "gpt-5")]).env("PATH", &std::env::var("PATH").unwrap());
    assert_eq!(user(&machine()), "dev");

    let machine = machine();
    machine.write(".gitconfig", "[user]\nemail = dev@web.example\n");
    assert_eq!(user(&machine), "dev@web.example");
    machine.configure("user = \"configured\"");
    assert_eq!(user(&machine), "configured");
    assert_eq!(user(&machine.env("CMDMETER_USER", "variable")), "variable");
}

#[test]
fn an_override_changes_only_what_it_names_and_long_context_follows_in_proportion() {
    let cached = |tokens: u64| {
        ("2026-12-10", "claude-sonnet-4-5-20250929", usage(json!({"cache_read_input_tokens": tokens})))
    };
    let machine = machine_with(&[cached(100_000), cached(200_000)]);
    machine.configure("[prices.\"anthropic/claude-sonnet-4.5\"]\ninput = 1");
    // 10,000 × 1 + 100,000 × 0.3 + 1,000 × 15, and 10,000 × 2 + 200,000 × 0.6 + 1,000 × 22.5.
    assert_eq!(costs(&machine, &[]), json!([0.055, 0.1625]));
    machine.configure("[prices.claude-sonnet-4-5]\nlong_context = { above = 50_000, output = 100 }");
    // 10,000 × 6 + 1,000 × 100, and the cache at 0.6.
    assert_eq!(costs(&machine, &[]), json!([0.22, 0.28]));
}

#[test]
fn dated_overrides_hold_from_their_day_in_any_order() {
    let machine = machine_with(&["2026-09-30", "2026-10-01", "2026-11-01"].map(|day| plain(day, "acme")));
    machine.configure(
        "[[prices.acme]]\nsince = \"2026-11-01\"\ninput = 3\n[[prices.acme]]\nsince = 2026-10-01\ninput = 1\noutput = 2",
    );
    assert_eq!(costs(&machine, &[]), json!([null, 0.012, 0.032]));
}

#[test]
fn a_model_may_be_declared_free() {
    let machine = machine_with(&[plain("2026-12-10", "qwen3:0.6b")]);
    machine.configure("[prices.\"qwen3:0.6b\"]\ninput = 0\noutput = 0");
    assert_eq!(costs(&machine, &[]), json!([0.0]));
}

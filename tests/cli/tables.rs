//! How answers look: width, marks, and names that stay text.

use serde_json::Value;

use crate::planted::{Transcript, machine, words};
use crate::support::{Machine, fixture};

const ANSWERS: [&[&str]; 5] = [
    &["report"],
    &["report", "--by", "session,model"],
    &["runs", "--all"],
    &["show", "last"],
    &["compare", "build"],
];

fn widest(text: &str) -> usize {
    text.lines().map(console::measure_text_width).max().unwrap()
}

#[test]
fn every_answer_fits_its_width_and_has_no_colour_in_a_pipe() {
    for columns in [60, 80, 160] {
        let machine = Machine::with_home("demo").env("COLUMNS", &columns.to_string());
        for args in ANSWERS {
            let text = machine.ok(args);
            assert!(widest(&text) <= columns && !text.contains('\x1b'), "{columns}:\n{text}");
        }
        assert_eq!(machine.ok(&["report"]).contains("Time p95"), columns == 160);
    }
}

#[test]
fn columns_go_before_a_name_is_cut_and_wide_characters_count_twice() {
    let (long, huge) = ("工具:把旧的系统改写成新的系统并且检查它", "x".repeat(120) + "-end");
    let text = machine(&[&Transcript::new("s").command(long).reply(1)]).ok(&["report"]);
    assert!(widest(&text) <= 80 && text.contains(long) && !text.contains("Time"), "{text}");
    let text = machine(&[&Transcript::new("s").command(&huge).reply(1)]).ok(&["report"]);
    assert!(widest(&text) <= 80 && text.contains("x…x") && text.contains("x-end"), "{text}");
}

#[test]
fn a_long_name_takes_a_line_of_its_own_and_no_row_loses_its_share() {
    let file = Transcript::new("s").command("build").reply(3000).prompt("go");
    let name = "subagent-driven-development-of-everything";
    let machine = machine(&[&file.load(name, "1.0").reply(1000)]);
    let (label, text) = (format!("kit:{name} (skill)"), machine.ok(&["report"]));
    assert!(widest(&text) <= 80 && text.lines().any(|line| line == label), "{text}");
    assert!(words(&text).contains(&format!("{label} 1 1.0k $1.00 25% $1.00† $1.00†")), "{text}");
    let text = machine.env("COLUMNS", "120").ok(&["report"]);
    assert!(text.lines().any(|line| line.starts_with(&label) && line.contains("25%")), "{text}");
}

#[test]
fn a_bar_is_never_shown_without_the_share() {
    let text = Machine::with_home("demo").ok(&["report", "--by", "day,command,model"]);
    assert!(!text.contains("Share") && !text.contains(['▏', '▎', '█']), "{text}");
}

#[test]
fn an_unpriced_model_is_marked_and_never_free() {
    let file = Transcript::new("s").command("a").reply(100).command("a").reply(5).on("homemade");
    let text = words(&machine(&[&file.command("b").reply(5).on("homemade")]).ok(&["report"]));
    assert!(text.contains(" $0.10* ") && text.contains(" ?* ") && !text.contains("$0.00"), "{text}");
    assert_eq!(text.matches("* Unpriced: leaves out homemade.").count(), 1, "{text}");
}

#[test]
fn estimated_and_partial_figures_have_one_footnote_each() {
    let machine = Machine::new();
    let homes = fixture("corpus");
    let from = ["--from", homes.to_str().unwrap()];
    let (runs, text) = (machine.runs(&from), machine.ok(&[&["runs", "--all"], &from[..]].concat()));
    for (basis, mark, footnote) in [("estimated", "~$", "~ Estimated"), ("partial", "≥$", "≥ Partial")] {
        let run = runs.iter().find(|run| run["basis"] == basis && run["cost_usd"].is_number()).unwrap();
        let line = text.lines().find(|line| line.starts_with(&run["id"].as_str().unwrap()[..9])).unwrap();
        assert!(line.contains(mark), "{line}");
        assert_eq!(text.matches(footnote).count(), 1);
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let model = "m\u{1b}]0;x\u{7}\u{9b}31m\u{202e}|<b>[a](b)";
    let machine = machine(&[&Transcript::new("s").command("build").reply(1).on(model)]);
    for format in ["table", "markdown", "csv", "json"] {
        for args in ANSWERS {
            let text = machine.ok(&[args, &["--format", format]].concat());
            assert!(!text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{args:?} {format}");
        }
    }
    let json: Value = machine.json(&["report", "--by", "model"]);
    assert_eq!(json["rows"][0]["model"], model);
    assert!(
        machine.ok(&["report", "--by", "model", "--format", "markdown"]).contains(r"\|&lt;b&gt;\[a\](b) |")
    );
}

#[test]
fn csv_has_plain_full_numbers_and_no_total() {
    let machine = machine(&[&Transcript::new("s").command("build").reply(1_234_567)]);
    let csv = machine.ok(&["report", "--by", "client", "--format", "csv"]);
    assert_eq!(
        csv.lines().skip(1).collect::<Vec<_>>(),
        [
            "claude,1,1,0,10,0,0,1234567,0,1234.567,0,exact,1,1234.567,1234.567,1000,1000,1234.567,claude-opus-5-6,"
        ]
    );
}

//! Spend by team, user, project, client and model.

use minijinja::{Value, context};

use super::words;
use crate::render::report::key_name;
use crate::render::{Marks, human};
use crate::report::{By, Dashboard, Label, Report, Row};

/// So many are in view, and so many once the list is opened.
const FIRST_ROWS: usize = 6;
const MOST_ROWS: usize = 60;

pub fn section(dashboard: &Dashboard, marks: &mut Marks) -> Value {
    dashboard.breakdowns.iter().map(|report| breakdown(report, marks)).collect()
}

fn breakdown(report: &Report, marks: &mut Marks) -> Value {
    let (key, rows) = (report.keys[0], &report.rows);
    let noun = key_name(key);
    let [first, most] = [FIRST_ROWS, MOST_ROWS].map(|count| count.min(rows.len()));
    let mut lines = |rows: &[Row]| rows.iter().map(|row| line(report, row, marks)).collect::<Value>();
    context! {
        key => noun,
        first => lines(&rows[..first]),
        further => lines(&rows[first..most]),
        more => words::rest(&rows[first..], noun, marks),
        rest => words::rest(&rows[most..], noun, marks),
        lacks_teams => key == By::Team && rows.iter().all(|row| row.labels == [Label::None]),
    }
}

fn line(report: &Report, Row { labels, tally }: &Row, marks: &mut Marks) -> Value {
    let (name, cost) = (words::label(report.keys[0], &labels[0]), marks.cost(&tally.usage));
    let lines = [
        ("Runs", human::grouped(tally.runs)),
        ("Tokens", marks.tokens(&tally.usage)),
        ("p50", words::money(tally.costs.percentile(50))),
        ("p95", words::money(tally.costs.percentile(95))),
    ];
    context! { tip => words::tip(&format!("Spend\t{cost}"), &lines), name, cost, share => report.share(tally) }
}

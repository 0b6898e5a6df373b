//! The sortable table of commands.

use minijinja::{Value, context};

use super::axis::Unit;
use super::overview::Figures;
use super::{Page, cell, change, headline, words};
use crate::model::Usage;
use crate::render::human;
use crate::report::dashboard::Movement;
use crate::report::{By, Label, Row, Tally};

const COLUMNS: [&str; 9] =
    ["<Command", ">Runs", ">Spend", ">Share", ">p50", ">p95", ">Time p50", ">Tokens", ">Trend"];
/// In the units of the sparkline's own box.
const SPARK_STEP: usize = 4;
const SPARK_HEIGHT: f64 = 19.0;
/// Fewer points do not stretch to fill the box.
const FEWEST_SPARK_STEPS: usize = 14;

pub fn section(page: &Page, figures: &Figures) -> Value {
    let (dashboard, report) = (figures.dashboard, &figures.dashboard.whole.commands);
    let cells = |name: Value, tally: &Tally, trend: Value| {
        vec![
            name,
            cell::count(tally.runs),
            page.cost_cell(&tally.usage),
            cell::share(figures.share(&tally.usage)),
            cell::money(tally.cost.p50),
            cell::money(tally.cost.p95),
            cell::duration(tally.duration_ms.p50),
            page.tokens_cell(&tally.usage),
            trend,
        ]
    };
    let row = |Row { labels, tally }: &Row| {
        let (label, colour) = (&labels[0], figures.colour(&labels[0]));
        let spark = sparkline(figures.unit, &dashboard.daily.trend(label, figures.days));
        let name = context! { colour, ..page.label_cell(By::Command, label) };
        cells(name, tally, context! { spark, ..change(page, figures, label) })
    };
    let stretch = match figures.days.per_trend_point().unsigned_abs() {
        1 => "day".to_owned(),
        7 => "week".to_owned(),
        days if days % 7 == 0 => human::counted(days / 7, "week"),
        days => human::counted(days, "day"),
    };
    let against = match &dashboard.movement {
        Movement::Between { periods, .. } => {
            let [before, lately] = headline::days(page, periods).map(words::days_in_a_year);
            format!(", and its change from {before} to {lately}")
        }
        _ => String::new(),
    };
    let unlisted: Usage = report.rows.iter().skip(page.most_rows).map(|row| &row.tally.usage).sum();
    context! {
        about => format!(
            "p50 is the cost of the median run, and 95% of runs stay within p95. The trend is {} per {stretch}{against}.",
            figures.unit.noun().to_lowercase()
        ),
        sorted_by => if figures.unit == Unit::Tokens { 7 } else { 2 },
        total => cells(cell::text("Total"), &report.total, cell::text("")),
        rest => page.left_out(report.rows.len(), "command").map(|rest| format!("{rest}: {}", page.cost(&unlisted))),
        csv => page.link_to("report.csv", &[("by", "command")]),
        ..cell::table(&COLUMNS, report.rows.iter().take(page.most_rows).map(row))
    }
}

/// The change in a command's spend, and a tooltip that tells more runs from dearer ones.
fn change(page: &Page, figures: &Figures, label: &Label) -> Value {
    let Movement::Between { periods, previous, recent } = &figures.dashboard.movement else {
        return context! {};
    };
    let unused = Tally::default();
    let [previous, recent] = [previous, recent].map(|totals| {
        totals.commands.rows.iter().find(|row| row.labels[0] == *label).map_or(&unused, |row| &row.tally)
    });
    let both = |text: &dyn Fn(&Tally) -> String| [previous, recent].map(text).join(" → ");
    let [before, lately] = headline::days(page, periods).map(words::days_in_a_year);
    let lines = [
        (format!("{before} → {lately}"), String::new()),
        (figures.unit.noun().to_owned(), both(&|tally| figures.amount(page, &tally.usage))),
        ("Runs".to_owned(), both(&|tally| human::grouped(tally.runs))),
        ("p50".to_owned(), both(&|tally| words::money(tally.cost.p50))),
    ];
    let change = match figures.unit {
        Unit::Dollars => change::in_spend(&previous.usage, &recent.usage),
        Unit::Tokens => change::between(Unit::Tokens.of(&previous.usage), Unit::Tokens.of(&recent.usage)),
    };
    let key = change.as_ref().and_then(|change| change.get_attr("key").ok());
    context! { change, key, tip => words::tip(&words::label(By::Command, label), &lines) }
}

/// An upright stroke for each point, so that idle days show as gaps.
fn sparkline(unit: Unit, trend: &[Usage]) -> Value {
    let points: Vec<f64> = trend.iter().map(|usage| unit.of(usage).unwrap_or_default()).collect();
    let largest = points.iter().copied().fold(0.0, f64::max);
    let steps = points.len().max(FEWEST_SPARK_STEPS);
    let stroke = |(at, &point): (usize, &f64)| {
        let x = (steps - points.len() + at) * SPARK_STEP + SPARK_STEP / 2;
        (point > 0.0).then(|| format!("M{x} 20v-{}", (point / largest * SPARK_HEIGHT).ceil()))
    };
    context! { width => steps * SPARK_STEP, path => points.iter().enumerate().filter_map(stroke).collect::<String>() }
}

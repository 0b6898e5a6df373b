//! The sortable table of commands.

use minijinja::{Value, context};

use super::words;
use crate::model::Money;
use crate::render::{Marks, human};
use crate::report::{By, Dashboard, Label, Movement, Report, Row, Tally, Trend};

/// In the units of the sparkline's own box.
const SPARK_STEP: usize = 4;
const SPARK_HEIGHT: f64 = 19.0;
/// Fewer points do not stretch to fill the box.
const FEWEST_SPARK_STEPS: usize = 14;

pub fn section(dashboard: &Dashboard, marks: &mut Marks) -> Value {
    let report = &dashboard.whole.commands;
    let (listed, rest) = report.rows.split_at(dashboard.trends.len());
    let row = |(row, trend): (&Row, &Trend)| {
        let label = &row.labels[0];
        let (change, tip) = dashboard.movement.as_ref().map(|it| change(it, label, marks)).unzip();
        context! {
            name => words::label(By::Command, label),
            colour => words::colour(dashboard, label),
            trend => sparkline(trend),
            change => change.flatten(),
            tip,
            ..figures(report, &row.tally, marks)
        }
    };
    let stretch = match dashboard.trends.first().map_or(1, |trend| trend.days_per_point) {
        1 => "day".to_owned(),
        7 => "week".to_owned(),
        days if days % 7 == 0 => human::counted(days.unsigned_abs() / 7, "week"),
        days => human::counted(days.unsigned_abs(), "day"),
    };
    context! {
        stretch,
        rows => listed.iter().zip(&dashboard.trends).map(row).collect::<Value>(),
        rest => words::rest(rest, "command", marks),
        total => figures(report, &report.total, marks),
    }
}

/// A cell's text, and the number to sort it by.
fn cell(text: String, key: Option<impl ToString>) -> Value {
    context! { text, key => key.map(|key| key.to_string()).unwrap_or_default() }
}

fn figures(report: &Report, tally: &Tally, marks: &mut Marks) -> Value {
    let cost = |percent| {
        let cost = tally.costs.percentile(percent);
        cell(words::money(cost), cost.map(Money::dollars))
    };
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    let (runs, time) = (Some(tally.runs).filter(|&runs| runs > 0), tally.duration_ms.p50);
    context! {
        runs => cell(or_dash(runs.map(human::grouped)), runs),
        cost => cell(marks.cost(&tally.usage), tally.usage.cost.map(Money::dollars)),
        share => report.share(tally),
        p50 => cost(50),
        p95 => cost(95),
        time => cell(or_dash(time.map(human::duration)), time),
    }
}

/// The change in a command's spend, and a tooltip that tells more runs from dearer ones.
fn change(movement: &Movement, label: &Label, marks: &mut Marks) -> (Option<Value>, String) {
    let unused = Tally::default();
    let [previous, recent] = [&movement.previous, &movement.recent].map(|totals| {
        totals.commands.rows.iter().find(|row| row.labels[0] == *label).map_or(&unused, |row| &row.tally)
    });
    let both = |text: &mut dyn FnMut(&Tally) -> String| [previous, recent].map(text).join(" → ");
    let lines = [
        ("Spend", both(&mut |tally| words::spent(&tally.usage, marks))),
        ("Runs", both(&mut |tally| human::grouped(tally.runs))),
        ("p50", both(&mut |tally| words::money(tally.costs.percentile(50)))),
    ];
    let change = words::change(words::dollars(&previous.usage), words::dollars(&recent.usage));
    (change, words::tip("Previous period → latest", &lines))
}

/// An upright stroke for each point, so that idle days show as gaps.
fn sparkline(trend: &Trend) -> Value {
    let largest = trend.points.iter().copied().max().unwrap_or_default();
    let steps = trend.points.len().max(FEWEST_SPARK_STEPS);
    let stroke = |(at, point): (usize, &Money)| {
        let height = point.share_of(largest).filter(|&share| share > 0.0)? * SPARK_HEIGHT;
        let x = (steps - trend.points.len() + at) * SPARK_STEP + SPARK_STEP / 2;
        Some(format!("M{x} 20v-{}", height.ceil()))
    };
    context! {
        width => steps * SPARK_STEP,
        path => trend.points.iter().enumerate().filter_map(stroke).collect::<String>(),
    }
}

//! Spend over time, stacked by command.

use minijinja::{Value, context};

use super::axis::{Axis, Slots};
use super::overview::Figures;
use super::{Page, days, words};
use crate::render::human;
use crate::report::dashboard::{Bar, Days, Stretch, Timeline};
use crate::report::{By, Label};

const MOST_DATES: usize = 8;

pub fn section(page: &Page, figures: &Figures) -> Value {
    let rows = &figures.dashboard.whole.commands.rows;
    let entry = |(series, label): (usize, &Label)| {
        let is_drawn = rows.iter().any(|row| figures.series_of(&row.labels[0]) == series);
        let name = match label {
            Label::None => context! { text => "Other commands" },
            _ => page.label_cell(By::Command, label),
        };
        is_drawn.then(|| context! { colour => figures.colour(label), ..name })
    };
    let timelines = figures.dashboard.daily.timelines(figures.days);
    context! {
        noun => figures.unit.noun(),
        charts => timelines.iter().map(|timeline| chart(page, figures, timeline)).collect::<Value>(),
        legend => figures.series.iter().enumerate().filter_map(entry).collect::<Value>(),
        csv => page.link_to("report.csv", &[("by", "day,command")]),
    }
}

fn chart(page: &Page, figures: &Figures, timeline: &Timeline) -> Value {
    let (unit, short_date, long_date) = match timeline.unit {
        By::Day => ("day", "%b %-d", days::LONG_DATE),
        By::Week => ("week", "%b %-d, %Y", "Week of %b %-d, %Y"),
        _ => ("month", "%b %Y", "%B %Y"),
    };
    let count = timeline.bars.len();
    let heights = timeline.bars.iter().filter_map(|bar| figures.unit.of(&bar.stretch.total.usage));
    let axis = Axis::up_to(heights.fold(0.0, f64::max), figures.unit);
    let slots = Slots::new(count);
    let bar = |(at, Bar { start, days, stretch }): (usize, &Bar)| {
        context! {
            tip => days::tip(page, figures, &start.format(long_date).to_string(), stretch),
            href => page.link_days(*days),
            parts => stack(figures, stretch, &axis),
            ..slots.place(at)
        }
    };
    let date = |at: usize| timeline.bars[at].start.format(short_date).to_string();
    let about = if timeline.is_whole {
        "Stacked by command.".to_owned()
    } else {
        let first = timeline.bars.first().map_or(figures.days.first, |bar| bar.days.first);
        let days = words::days(Days { first, ..figures.days });
        format!("The {} of {days}, stacked by command.", human::counted(count as u64, unit))
    };
    context! {
        unit,
        about,
        ticks => axis.ticks(),
        labels => slots.labels(bars_per_date(timeline), date),
        bars => timeline.bars.iter().enumerate().map(bar).collect::<Value>(),
        ..slots.widths()
    }
}

/// Days a week or more apart fall on one weekday. Weeks have longer names, so fewer fit.
fn bars_per_date(timeline: &Timeline) -> usize {
    match (timeline.unit, timeline.bars.len().div_ceil(MOST_DATES).max(1)) {
        (By::Day, step @ 5..) => step.next_multiple_of(7),
        (By::Week, step) => step + step / 2,
        (_, step) => step,
    }
}

/// The topmost part first. Each is drawn down to the baseline and covered by the next, so no seam shows.
fn stack(figures: &Figures, stretch: &Stretch, axis: &Axis) -> Value {
    let mut heights = vec![0.0; figures.series.len()];
    for (label, sum) in stretch.commands.dearest_first() {
        heights[figures.series_of(label)] += figures.unit.of(&sum.usage).unwrap_or_default();
    }
    let mut top = 0.0;
    let part = |(height, label): (f64, &Label)| {
        top += height;
        context! { colour => figures.colour(label), top => axis.place(top) }
    };
    let parts: Vec<Value> =
        heights.into_iter().zip(&figures.series).filter(|(height, _)| *height > 0.0).map(part).collect();
    parts.into_iter().rev().collect()
}

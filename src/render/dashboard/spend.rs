//! Spend over time, stacked by command.

use chrono::NaiveDate;
use minijinja::{Value, context};

use super::axis::Axis;
use super::words;
use crate::model::{Money, Usage};
use crate::render::{Marks, human};
use crate::report::{By, Dashboard, Label, Timeline};

const MOST_DATES: usize = 8;
/// The part of its slot that a bar fills, and the most of the chart's width.
const BAR_FILL: f64 = 0.74;
const WIDEST_BAR: f64 = 0.08;

pub fn section(dashboard: &Dashboard, marks: &mut Marks) -> Value {
    let colours: Vec<String> = dashboard.series.iter().map(|label| words::colour(dashboard, label)).collect();
    let is_drawn = |series: usize| {
        let mut bars = dashboard.timelines.iter().flat_map(|timeline| timeline.bars.values());
        bars.any(|bar| is_used(&bar[series]))
    };
    let entry = |(series, label): (usize, &Label)| {
        let name = if *label == Label::None {
            "Other commands".to_owned()
        } else {
            words::label(By::Command, label)
        };
        is_drawn(series).then(|| context! { name, colour => &colours[series] })
    };
    context! {
        charts => dashboard.timelines.iter().map(|timeline| chart(timeline, &colours, marks)).collect::<Value>(),
        legend => dashboard.series.iter().enumerate().filter_map(entry).collect::<Value>(),
    }
}

fn is_used(usage: &Usage) -> bool {
    *usage != Usage::default()
}

fn chart(timeline: &Timeline, colours: &[String], marks: &mut Marks) -> Value {
    let (unit, short_date, long_date) = match timeline.unit {
        By::Day => ("day", "%b %-d", "%a, %b %-d, %Y"),
        By::Week => ("week", "%b %-d, %Y", "Week of %b %-d, %Y"),
        _ => ("month", "%b %Y", "%B %Y"),
    };
    let count = timeline.bars.len();
    let axis = Axis::up_to(
        timeline.bars.values().filter_map(|bar| bar.iter().sum::<Usage>().cost).max().unwrap_or_default(),
    );
    let slot_width = 1.0 / count as f64;
    let bar_width = (slot_width * BAR_FILL).min(WIDEST_BAR);
    let middle = |at: usize| (at as f64 + 0.5) * slot_width;
    let bar = |(at, (start, bar)): (usize, (&NaiveDate, &Vec<Usage>))| {
        context! {
            tip => format!("{}\t{}", start.format(long_date), words::spent(&bar.iter().sum(), marks)),
            slot => at as f64 * slot_width,
            x => middle(at) - bar_width / 2.0,
            parts => stack(bar, colours, &axis, marks),
        }
    };
    let date = |(at, start): (usize, &NaiveDate)| context! { at => middle(at), text => start.format(short_date).to_string() };
    let about = if timeline.is_whole {
        "Stacked by command.".to_owned()
    } else {
        format!("The last {}, stacked by command.", human::counted(count as u64, unit))
    };
    context! {
        unit,
        about,
        slot_width,
        bar_width,
        ticks => axis.ticks(),
        dates => timeline.bars.keys().enumerate().step_by(bars_per_date(timeline)).map(date).collect::<Value>(),
        bars => timeline.bars.iter().enumerate().map(bar).collect::<Value>(),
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

/// The topmost part first. Each is drawn down to the baseline and covered by the next, so no seam
/// shows. An unpriced part adds no height, but the tooltip still names it.
fn stack(bar: &[Usage], colours: &[String], axis: &Axis, marks: &mut Marks) -> Value {
    let mut top = Money::ZERO;
    let part = |(usage, colour): (&Usage, &String)| {
        top += usage.cost.unwrap_or_default();
        context! { colour, top => axis.place(top), cost => marks.cost(usage) }
    };
    let parts: Vec<Value> = bar.iter().zip(colours).filter(|(usage, _)| is_used(usage)).map(part).collect();
    parts.into_iter().rev().collect()
}

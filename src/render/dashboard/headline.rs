//! The headline figures, each against the previous period.

use minijinja::{Value, context};

use super::words;
use crate::model::{Money, Time};
use crate::render::{Marks, human};
use crate::report::{Dashboard, Days, Filter, Movement, Totals, Zone};

const DAY_MS: f64 = 86_400_000.0;

struct Figure {
    title: &'static str,
    is_cost: bool,
    value: Option<f64>,
    text: String,
}

fn figures(Totals { commands, users }: &Totals, marks: &mut Marks) -> [Figure; 5] {
    let (total, usage) = (&commands.total, &commands.total.usage);
    let median = total.costs.percentile(50);
    let cost = |title, value, text| Figure { title, is_cost: true, value, text };
    let count = |title, value: Option<u64>, text| Figure {
        title,
        is_cost: false,
        value: value.map(|count| count as f64),
        text,
    };
    [
        cost("Spend", words::dollars(usage), words::spent(usage, marks)),
        count("Runs", Some(total.runs), human::grouped(total.runs)),
        cost("Median run", median.map(Money::dollars), words::money(median)),
        count("Tokens", usage.knows_output().then(|| usage.tokens.total()), marks.tokens(usage)),
        count("Users", Some(*users), human::grouped(*users)),
    ]
}

pub fn section(dashboard: &Dashboard, filter: &Filter, now: Time, marks: &mut Marks) -> Value {
    let movement = dashboard.movement.as_ref();
    let compared = movement.map(|it| (figures(&it.previous, marks), figures(&it.recent, marks)));
    let [before, lately] = movement.map(|it| period_names(it, filter.zone)).unwrap_or_default();
    let tile = |(at, Figure { title, is_cost, text, .. }): (usize, Figure)| {
        let against = compared.as_ref().map(|(previous, recent)| {
            let (previous, recent) = (&previous[at], &recent[at]);
            context! {
                change => words::change(previous.value, recent.value),
                previous => &previous.text,
                recent => &recent.text,
                tip => words::tip(title, &[(&before, previous.text.clone()), (&lately, recent.text.clone())]),
            }
        });
        context! { title, is_cost, figure => text, against }
    };
    let is_all_time = filter.period.0 == Time::MIN;
    context! {
        tiles => figures(&dashboard.whole, marks).into_iter().enumerate().map(tile).collect::<Value>(),
        is_all_time,
        length => movement.map(length),
        caption => match movement {
            Some(movement) => caption(movement, is_all_time, filter.zone, now),
            None => "The records hold no earlier period to compare with.".to_owned(),
        },
    }
}

fn period_names(Movement { periods, .. }: &Movement, zone: Zone) -> [String; 2] {
    [periods.previous, periods.recent].map(|period| words::days(Days::of(period, zone)))
}

/// `14 days`, or just `day`.
fn length(movement: &Movement) -> String {
    let (start, end) = movement.periods.recent;
    let days = ((end.0 - start.0) as f64 / DAY_MS).round() as u64;
    if days > 1 { human::counted(days, "day") } else { "day".to_owned() }
}

fn caption(movement: &Movement, is_all_time: bool, zone: Zone, now: Time) -> String {
    let ([before, lately], length) = (period_names(movement, zone), length(movement));
    let mut caption = if is_all_time {
        format!("Large figures cover the whole period. Changes compare {lately} with the {length} before.")
    } else {
        format!("Changes are against the {length} before: {before}.")
    };
    let records_begin = zone.date(movement.records_begin);
    if records_begin > zone.date(movement.periods.previous.0) {
        let day = words::days(Days { first: records_begin, last: records_begin });
        caption += &format!(" Records begin only on {day}, so rises are overstated.");
    }
    if movement.periods.recent.1 > now {
        caption += " Today is not over yet.";
    }
    caption
}

//! The headline figures, each against the previous period.

use minijinja::{Value, context};

use super::axis::Unit;
use super::overview::Figures;
use super::{Page, change, words};
use crate::model::{Money, Time};
use crate::render::human;
use crate::report::dashboard::{Days, Movement, Periods, Totals};

const TITLES: [&str; 5] = ["Spend", "Runs", "Median run", "Tokens", "Users"];
const UNCLEAR: &str = "No change in dollars is claimed where usage without a price could explain it.";

fn texts(page: &Page, Totals { commands, users }: &Totals) -> [String; 5] {
    let (total, usage) = (&commands.total, &commands.total.usage);
    [
        page.cost(usage),
        human::grouped(total.runs),
        words::money(total.cost.p50),
        page.tokens(usage),
        human::grouped(*users),
    ]
}

fn changes(previous: &Totals, recent: &Totals) -> [Option<Value>; 5] {
    let [before, lately] = [previous, recent].map(|totals| &totals.commands.total);
    let counts = |before: u64, lately: u64| change::between(Some(before as f64), Some(lately as f64));
    let knows_tokens = before.usage.knows_output() && lately.usage.knows_output();
    [
        change::in_spend(&before.usage, &lately.usage),
        counts(before.runs, lately.runs),
        change::in_median([before, lately].map(|total| (total.cost.p50.map(Money::dollars), &total.usage))),
        counts(before.usage.tokens.total(), lately.usage.tokens.total()).filter(|_| knows_tokens),
        counts(previous.users, recent.users),
    ]
}

pub fn section(page: &Page, figures: &Figures) -> Value {
    let (dashboard, is_all_time) = (figures.dashboard, page.query.filter.period.0 == Time::MIN);
    let mut against: [Option<Value>; 5] = Default::default();
    let mut captions = vec![caption(page, &dashboard.movement, is_all_time)];
    if let Movement::Between { periods, previous, recent } = &dashboard.movement {
        let [before, lately] = days(page, periods).map(words::days_in_a_year);
        let rows = changes(previous, recent).into_iter().zip(texts(page, previous)).zip(texts(page, recent));
        for (against, ((change, previous), recent)) in against.iter_mut().zip(rows) {
            let (beside, beneath) = if is_all_time {
                (lately.clone(), format!("{previous} → {recent}"))
            } else {
                (format!("from {previous}"), format!("in {before}"))
            };
            if change.as_ref().is_some_and(change::is_unclear) && captions.len() == 1 {
                captions.push(UNCLEAR.to_owned());
            }
            *against = change.map(|change| context! { change, beside, beneath });
        }
    }
    let tile = |((title, figure), against): ((&str, String), Option<Value>)| {
        context! { title, figure, against, is_cost => matches!(title, "Spend" | "Median run") }
    };
    let mut tiles: Vec<Value> =
        TITLES.into_iter().zip(texts(page, &dashboard.whole)).zip(against).map(tile).collect();
    if figures.unit == Unit::Tokens {
        tiles.swap(0, 3);
        captions.insert(0, "No run here has a price, so the charts and shares are of tokens.".to_owned());
    }
    context! { tiles, captions }
}

pub fn days(page: &Page, periods: &Periods) -> [Days; 2] {
    [periods.previous, periods.recent].map(|period| Days::of(period, page.query.filter.zone))
}

fn caption(page: &Page, movement: &Movement, is_all_time: bool) -> String {
    match movement {
        Movement::Unknown => "The records hold no earlier period to compare with.".to_owned(),
        Movement::ShortBase(periods, begin) => format!(
            "Records begin only on {}: too little of {} is known to compare with.",
            words::days(Days::one(*begin)),
            words::days(days(page, periods)[0])
        ),
        Movement::Between { periods, .. } => {
            let [before, lately] = days(page, periods).map(words::days);
            let today = if periods.recent.1 > page.now { " Today is not over yet." } else { "" };
            if is_all_time {
                format!("Large figures cover the whole period. Changes compare {lately} with {before}.")
            } else {
                format!("Changes are against {before}.{today}")
            }
        }
    }
}

//! The names, dates and tooltips that several sections share.

use chrono::Datelike;

use crate::model::{Money, Name, Time};
use crate::render::human;
use crate::render::report::label_text;
use crate::report::dashboard::Days;
use crate::report::{By, Filter, Label};

const LONGEST_NAME: usize = 120;
const LONGEST_SENTENCE: usize = 800;

pub fn name(text: &str) -> String {
    shortened(text, LONGEST_NAME)
}

/// Text that has names in it.
pub fn sentence(text: &str) -> String {
    shortened(text, LONGEST_SENTENCE)
}

/// Counts characters, not columns: any number of accents fit in one column.
fn shortened(text: &str, most: usize) -> String {
    let text = human::inert(text);
    if text.chars().nth(most).is_none() {
        return text.into_owned();
    }
    let characters: Vec<char> = text.chars().collect();
    let (start, end) = (&characters[..most / 2], &characters[characters.len() + 1 - most / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}

pub fn names<'a>(all: impl IntoIterator<Item = &'a Name>) -> String {
    human::list(&all.into_iter().map(|one| name(one)).collect::<Vec<_>>())
}

pub fn label(key: By, label: &Label) -> String {
    name(&label_text(key, label))
}

/// `Dec 8 – Dec 21, 2026`.
pub fn days(days: Days) -> String {
    if days.first.year() == days.last.year() {
        format!("{}, {}", days_in_a_year(days), days.last.year())
    } else {
        [days.first, days.last].map(|day| day.format("%b %-d, %Y").to_string()).join(" – ")
    }
}

/// `Dec 8 – Dec 21`.
pub fn days_in_a_year(Days { first, last }: Days) -> String {
    let [start, end] = [first, last].map(|day| day.format("%b %-d"));
    if first == last { start.to_string() } else { format!("{start} – {end}") }
}

/// The days that the filters select, whether or not anything ran.
pub fn period(filter: &Filter, now: Time) -> String {
    let day = |time: Time| days(Days::one(filter.zone.date(time)));
    match filter.period {
        (Time::MIN, Time::MAX) => "All time".to_owned(),
        (Time::MIN, until) => format!("Up to {}", day(until.plus_ms(-1))),
        (since, Time::MAX) if since >= now => format!("From {}", day(since)),
        (since, Time::MAX) => days(Days::of((since, now), filter.zone)),
        period => days(Days::of(period, filter.zone)),
    }
}

pub fn money(amount: Option<Money>) -> String {
    amount.map_or_else(|| "-".to_owned(), human::money)
}

/// A heading, and under it a line for each label and its figure. A label without one is a heading too.
pub fn tip(heading: &str, lines: &[(impl AsRef<str>, String)]) -> String {
    lines.iter().fold(heading.to_owned(), |tip, (label, figure)| {
        let tab = if figure.is_empty() { "" } else { "\t" };
        format!("{tip}\n{}{tab}{figure}", label.as_ref())
    })
}

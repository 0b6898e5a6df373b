//! The names, dates, changes and tooltips that several sections share.

use chrono::Datelike;
use minijinja::{Value, context};

use crate::model::{Money, Name, Usage};
use crate::render::report::label_text;
use crate::render::{Marks, human};
use crate::report::{By, Dashboard, Days, Label, Row};

const LONGEST_NAME: usize = 72;
const LONGEST_SENTENCE: usize = 400;
/// A smaller change shows as none.
const SMALLEST_CHANGE: f64 = 0.005;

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
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= most {
        return text.into_owned();
    }
    let (start, end) = (&characters[..most / 2], &characters[characters.len() + 1 - most / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}

pub fn names<'a>(all: impl IntoIterator<Item = &'a Name>) -> String {
    human::list(&all.into_iter().map(|one| name(one)).collect::<Vec<_>>())
}

pub fn label(key: By, label: &Label) -> String {
    name(&label_text(key, label))
}

/// The CSS class that gives a command the same colour throughout the page.
pub fn colour(dashboard: &Dashboard, label: &Label) -> String {
    let place = dashboard.series_of(label);
    match dashboard.series[place] {
        Label::Command(..) => format!("c{place}"),
        Label::Prompts => "prompts".to_owned(),
        Label::Unrecorded => "unrecorded".to_owned(),
        _ => "others".to_owned(),
    }
}

/// `Dec 8 – Dec 21, 2026`.
pub fn days(Days { first, last }: Days) -> String {
    let full = "%b %-d, %Y";
    let start = first.format(if first.year() == last.year() { "%b %-d" } else { full });
    if first == last { last.format(full).to_string() } else { format!("{start} – {}", last.format(full)) }
}

pub fn money(amount: Option<Money>) -> String {
    amount.map_or_else(|| "-".to_owned(), human::money)
}

/// Rows that are not listed one by one, under a name such as `12 more users`.
pub fn rest(rows: &[Row], noun: &str, marks: &mut Marks) -> Option<Value> {
    let sum: Usage = rows.iter().map(|row| &row.tally.usage).sum();
    let name = human::counted(rows.len() as u64, &format!("more {noun}"));
    (!rows.is_empty()).then(|| context! { name, cost => marks.cost(&sum) })
}

/// A heading, and under it a line for each label and its figure.
pub fn tip(heading: &str, lines: &[(&str, String)]) -> String {
    lines.iter().fold(heading.to_owned(), |tip, (label, figure)| format!("{tip}\n{label}\t{figure}"))
}

/// `▲ 35%`, or just `▲` from zero, with the number to sort it by. Nothing where a figure is unknown,
/// or both are zero.
pub fn change(previous: Option<f64>, recent: Option<f64>) -> Option<Value> {
    let change = Some(recent? / previous? - 1.0).filter(|change| !change.is_nan())?;
    let size = human::percent(change.abs());
    let (direction, text) = match change {
        f64::INFINITY => ("up", "▲".to_owned()),
        10.0.. => ("up", format!("▲ {}×", human::count((change + 1.0).round() as u64))),
        SMALLEST_CHANGE.. => ("up", format!("▲ {size}")),
        _ if change <= -SMALLEST_CHANGE => ("down", format!("▼ {size}")),
        _ => ("level", "± 0%".to_owned()),
    };
    Some(context! { direction, text, key => format!("{:.4e}", change.min(1e99)) })
}

/// Nothing used is zero dollars; what has no price is unknown.
pub fn dollars(usage: &Usage) -> Option<f64> {
    usage.cost.map(Money::dollars).or((usage.calls == 0 && usage.tokens.is_zero()).then_some(0.0))
}

/// Like [`Marks::cost`], but with `$0.00` where nothing was used.
pub fn spent(usage: &Usage, marks: &mut Marks) -> String {
    if dollars(usage) == Some(0.0) && usage.cost.is_none() {
        human::money(Money::ZERO)
    } else {
        marks.cost(usage)
    }
}

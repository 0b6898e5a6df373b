//! The filters in force, and on a served page the bar that changes them.

use std::collections::BTreeSet;

use chrono::{Datelike, Months};
use minijinja::{Value, context};

use super::address::{Address, pattern};
use super::{Medium, Page, words};
use crate::config::Glob;
use crate::model::{Name, Time};
use crate::render::report::key_name;
use crate::report::dashboard::{Dashboard, Days};
use crate::report::{By, Filter, Label};

const KEYS: [By; 6] = [By::Team, By::User, By::Project, By::Client, By::Model, By::Command];
const PERIOD: [&str; 2] = ["since", "until"];

/// The names to choose from: all that were there at the start or have been on a page since, so that
/// narrowing it to one user does not hide the others.
#[derive(Default)]
pub struct Choices([BTreeSet<String>; KEYS.len()]);

impl Choices {
    pub fn learn(&mut self, dashboard: &Dashboard) {
        let sums =
            dashboard.breakdowns.iter().flat_map(|(key, sums)| sums.iter().map(|(label, _)| (*key, label)));
        let commands = dashboard.whole.commands.rows.iter().map(|row| (By::Command, &row.labels[0]));
        for (key, label) in sums.chain(commands) {
            if let Some((_, names)) = KEYS.iter().zip(&mut self.0).find(|(it, _)| **it == key) {
                names.extend(pattern(key, label));
            }
        }
    }
}

pub fn section(page: &Page) -> Value {
    let chip = |(flag, values): (&str, Vec<Name>)| {
        let without = page.address().map(|address| same_page(&address.without(&[flag]), &[]));
        (!values.is_empty())
            .then(|| context! { text => format!("{flag}: {}", words::names(&values)), without })
    };
    let filters: Value = lists(&page.query.filter).into_iter().filter_map(chip).collect();
    let Medium::Served(address, choices) = page.medium else { return context! { filters } };
    let chooser = |(key, names): (&By, &BTreeSet<String>)| chooser(address, *key, names);
    let choosers: Vec<(&str, Value)> = KEYS.iter().zip(&choices.0).filter_map(chooser).collect();
    let chosen: Vec<&str> = choosers.iter().map(|(flag, _)| *flag).collect();
    let tabs = [("Overview", "./"), ("Runs", "runs"), ("Audit", "audit")];
    context! {
        filters,
        tabs => tabs.map(|(text, path)| context! { text, href => address.to(path, &[]) }),
        unfiltered => address.unfiltered().to("./", &[]),
        beside_choosers => fields(&address.without(&chosen)),
        choosers => choosers.into_iter().map(|(_, chooser)| chooser).collect::<Value>(),
        ..periods(page, address)
    }
}

/// The filters other than the period, which a reader who did not type them has to be told.
fn lists(filter: &Filter) -> [(&'static str, Vec<Name>); 8] {
    let texts = |globs: &[Glob]| globs.iter().map(|glob| glob.to_string().into()).collect();
    [
        ("team", texts(&filter.teams)),
        ("user", texts(&filter.users)),
        ("project", texts(&filter.projects)),
        ("client", filter.clients.clone()),
        ("model", texts(&filter.models)),
        ("plugin", texts(&filter.plugins)),
        ("command", texts(&filter.commands)),
        ("session", filter.sessions.clone()),
    ]
}

/// None where several values are in force, or there are no teams.
fn chooser(address: &Address, key: By, names: &BTreeSet<String>) -> Option<(&'static str, Value)> {
    let flag = key_name(key);
    let chosen: Vec<&str> = address.values(flag).collect();
    let no_team = pattern(By::Team, &Label::None);
    if chosen.len() > 1 || (chosen.is_empty() && names.iter().all(|name| Some(name) == no_team.as_ref())) {
        return None;
    }
    let names: BTreeSet<&str> = names.iter().map(String::as_str).chain(chosen.iter().copied()).collect();
    let option =
        |name: &str| context! { value => name, text => words::name(name), is_chosen => chosen == [name] };
    Some((
        flag,
        context! { flag, is_set => !chosen.is_empty(), options => names.into_iter().map(option).collect::<Value>() },
    ))
}

fn fields(address: &Address) -> Value {
    address.0.iter().map(|(name, value)| context! { name, value }).collect()
}

fn periods(page: &Page, address: &Address) -> Value {
    let (zone, (since, until)) = (page.query.filter.zone, page.query.filter.period);
    let today = zone.date(page.now);
    let month = |back| today.with_day(1).and_then(|first| first.checked_sub_months(Months::new(back)));
    let [this_month, last_month] =
        [0, 1].map(|back| month(back).unwrap_or(today).format("%Y-%m").to_string());
    let presets = [
        ("Today", ["today", ""]),
        ("7 days", ["7d", ""]),
        ("30 days", ["30d", ""]),
        ("This month", [&this_month, ""]),
        ("Last month", [&last_month, &last_month]),
        ("All time", ["", ""]),
    ];
    let others = address.without(&PERIOD);
    let preset = |(text, ends): (&str, [&str; 2])| {
        let given: Vec<_> = PERIOD.into_iter().zip(ends).filter(|(_, end)| !end.is_empty()).collect();
        let is_chosen = PERIOD.map(|flag| address.values(flag).next().unwrap_or_default()) == ends;
        context! { text, is_chosen, href => same_page(&others, &given) }
    };
    let days = (since != Time::MIN)
        .then(|| Days::of((since, if until == Time::MAX { page.now } else { until }), zone));
    let days = days.filter(|days| days.count() > 0);
    let step =
        |days: Days| context! { text => words::days(days), href => same_page(&address.during(days), &[]) };
    context! {
        periods => presets.map(preset),
        beside_dates => fields(&others),
        since => if since == Time::MIN { String::new() } else { zone.date(since).to_string() },
        until => if until == Time::MAX { String::new() } else { zone.date(until.plus_ms(-1)).to_string() },
        earlier => days.and_then(|days| stepped(days, false)).map(step),
        later => days.and_then(|days| stepped(days, true)).filter(|days| days.first <= today).map(step),
    }
}

/// A calendar month steps to the next; other days to as many.
fn stepped(days: Days, is_later: bool) -> Option<Days> {
    let month_of = |day: chrono::NaiveDate| {
        let first = day.with_day(1)?;
        Some(Days { first, last: first.checked_add_months(Months::new(1))?.pred_opt()? })
    };
    match (month_of(days.first) == Some(days), is_later) {
        (true, true) => month_of(days.last.succ_opt()?),
        (true, false) => month_of(days.first.pred_opt()?),
        (false, true) => days.after(),
        (false, false) => days.before(),
    }
}

/// A link of nothing but a query stays on its page.
fn same_page(address: &Address, more: &[(&str, &str)]) -> String {
    Some(address.to("", more)).filter(|href| !href.is_empty()).unwrap_or_else(|| "?".to_owned())
}

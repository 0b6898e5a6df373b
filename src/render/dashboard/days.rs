//! What is behind a day's bar: its dearest commands, users and run.

use std::cmp::Reverse;

use chrono::{NaiveDate, NaiveTime};
use minijinja::{Value, context};

use super::overview::Figures;
use super::{Page, cell, words};
use crate::model::Usage;
use crate::render::human;
use crate::render::runs::title;
use crate::report::By;
use crate::report::Label;
use crate::report::dashboard::{Days, Stretch, Sum, Sums};

pub const LONG_DATE: &str = "%a, %b %-d, %Y";
const DEAREST: usize = 3;
const COMMANDS_IN_A_TIP: usize = 5;

pub fn section(page: &Page, figures: &Figures) -> Value {
    let mut days: Vec<_> = figures.dashboard.daily.0.iter().collect();
    days.sort_by_key(|(_, day)| Reverse((day.total.usage.cost, day.total.usage.tokens.total())));
    let dearest = |key: By, sums: &Sums| {
        let line = |(label, sum): (&Label, &Sum)| {
            let colour = (key == By::Command).then(|| figures.colour(label));
            context! { colour, figure => figures.amount(page, &sum.usage), ..page.label_cell(key, label) }
        };
        context! { lines => sums.dearest_first().into_iter().take(DEAREST).map(line).collect::<Value>() }
    };
    let row = |&(&date, day): &(&NaiveDate, &Stretch)| {
        let run = day.dearest_run().map(|run| {
            let name = context! { text => words::name(&title(run)), href => page.link_run(run.id) };
            vec![
                context! { figure => page.cost(&run.usage()), ..name },
                page.name_cell(By::User, run.user.as_ref()),
                page.id_cell(run.id),
            ]
        });
        let key = date.and_time(NaiveTime::MIN).and_utc().timestamp();
        let usage = &day.total.usage;
        vec![
            context! { text => date.format(LONG_DATE).to_string(), key, href => page.link_days(Days::one(date)), is_whole => true },
            cell::strong(context! { text => figures.amount(page, usage), key => figures.unit.of(usage) }),
            cell::count(day.total.runs),
            dearest(By::Command, &day.commands),
            dearest(By::User, &day.users),
            run.map_or_else(|| cell::text("-"), |lines| context! { lines }),
        ]
    };
    let amount = format!(">{}", figures.unit.noun());
    let columns = ["<Day", &amount, ">Runs", "<Dearest commands", "<Dearest users", "<Dearest run"];
    context! {
        sorted_by => 1,
        unsorted_from => 3,
        rest => page.left_out(days.len(), "day"),
        csv => page.link_to("report.csv", &[("by", "day")]),
        ..cell::table(&columns, days.iter().take(page.most_rows).map(row))
    }
}

/// A file that must be small names fewer.
pub fn tip(page: &Page, figures: &Figures, date: &str, stretch: &Stretch) -> String {
    let fewer = |usual: usize| usual.min(page.most_rows / 30);
    let lines = |key: By, sums: &Sums, most: usize| {
        let sums = sums.dearest_first();
        let (named, rest) =
            sums.split_at(if sums.len() == most + 1 && most > 0 { most + 1 } else { most.min(sums.len()) });
        let line =
            |(label, sum): &(&Label, &Sum)| (words::label(key, label), figures.amount(page, &sum.usage));
        let others: Usage = rest.iter().map(|(_, sum)| &sum.usage).sum();
        let others = (!rest.is_empty() && most > 0)
            .then(|| (format!("{} more", rest.len()), figures.amount(page, &others)));
        named.iter().map(line).chain(others).collect::<Vec<_>>()
    };
    let mut all = lines(By::Command, &stretch.commands, fewer(COMMANDS_IN_A_TIP));
    let users = lines(By::User, &stretch.users, fewer(DEAREST));
    if figures.dashboard.whole.users > 1 && !users.is_empty() {
        all.push(("Users".to_owned(), String::new()));
        all.extend(users);
    }
    if let Some(run) = stretch.dearest_run().filter(|_| fewer(1) > 0) {
        all.push((format!("Dearest run, {}", human::short_id(run.id)), String::new()));
        all.push((words::name(&title(run)), page.cost(&run.usage())));
    }
    words::tip(&format!("{date}\t{}", figures.amount(page, &stretch.total.usage)), &all)
}

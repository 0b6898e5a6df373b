//! Lists of runs: the dearest, and all of them a page at a time.

use anyhow::Result;
use clap::ValueEnum;
use minijinja::{Value, context};

use super::{Page, cell, words};
use crate::model::{Outcome, Run};
use crate::render::human;
use crate::report::dashboard::{RunList, SortBy};
use crate::report::{By, Direction};

const COLUMNS: [(&str, Option<SortBy>); 10] = [
    ("<Command", Some(SortBy::Command)),
    (">Cost", Some(SortBy::Cost)),
    ("<Started", Some(SortBy::Started)),
    ("<User", Some(SortBy::User)),
    ("<Project", Some(SortBy::Project)),
    ("<Client", Some(SortBy::Client)),
    (">Calls", Some(SortBy::Calls)),
    (">Tokens", Some(SortBy::Tokens)),
    (">Time", Some(SortBy::Time)),
    (">Run", None),
];

pub fn dearest(page: &Page, runs: &[Run]) -> Result<Value> {
    let table = cell::table(&COLUMNS.map(|(title, _)| title), rows(page, runs)?);
    Ok(context! { csv => page.link_to("runs.csv", &[]), ..table })
}

pub fn page(page: &Page, list: &RunList) -> Result<Value> {
    let link = |sort: SortBy, direction: Direction, number: usize| {
        let [sort, order] = [sort.to_possible_value()?, direction.to_possible_value()?];
        page.link_to(
            "runs",
            &[("sort", sort.get_name()), ("order", order.get_name()), ("page", &number.to_string())],
        )
    };
    let is_ascending = list.direction == Direction::Asc;
    let column = |(title, sort): (&str, Option<SortBy>)| {
        let is_sorted = sort == Some(list.sort);
        let turned = if is_ascending { Direction::Desc } else { Direction::Asc };
        context! {
            href => sort.and_then(|sort| link(sort, if is_sorted { turned } else { sort.usual_direction() }, 1)),
            order => is_sorted.then_some(if is_ascending { "ascending" } else { "descending" }),
            ..cell::column(title)
        }
    };
    let turn_to = |number: usize| {
        link(list.sort, list.direction, number).filter(|_| (1..=list.pages).contains(&number))
    };
    let usage = &list.total.usage;
    Ok(context! {
        list => context! {
            columns => COLUMNS.map(column),
            rows => rows(page, &list.runs)?,
            csv => page.link_to("runs.csv", &[]),
        },
        count => human::counted(list.total.runs, "run"),
        about => format!("{} and {} tokens in all.", page.cost(usage), page.tokens(usage)),
        place => (list.pages > 1).then(|| format!("Page {} of {}", human::grouped(list.page as u64), human::grouped(list.pages as u64))),
        previous_page => turn_to(list.page - 1),
        next_page => turn_to(list.page + 1),
    })
}

fn rows(page: &Page, runs: &[Run]) -> Result<Vec<Vec<Value>>> {
    let row = |run: &Run| {
        page.marks.borrow_mut().name_unpriced_in(&run.slices);
        // A budget is for the whole run under its real name, whatever the filters and aliases.
        let budget = page.query.ledger.run(run.id)?.and_then(|stored| page.query.overrun(&stored.run));
        let usage = run.usage();
        Ok(vec![
            context! { tags => tags(run, budget.is_some()), ..page.title_cell(run) },
            context! { href => page.link_run(run.id), ..page.cost_cell(&usage) },
            page.time_cell(run.started),
            page.name_cell(By::User, run.user.as_ref()),
            page.name_cell(By::Project, run.project.as_ref()),
            page.name_cell(By::Client, Some(&run.client)),
            cell::count(usage.calls),
            page.tokens_cell(&usage),
            cell::duration(run.duration_ms),
            page.id_cell(run.id),
        ])
    };
    runs.iter().map(row).collect()
}

pub fn tags(run: &Run, is_over_budget: bool) -> Vec<String> {
    let version = run.invocations().next().and_then(|(invoked, _)| invoked.version.as_deref());
    let outcome = match run.outcome {
        _ if run.stopped_by.is_some() => Some("stopped by the guard"),
        None | Some(Outcome::Completed) => None,
        Some(Outcome::Open) => Some("no recorded end"),
        Some(outcome) => Some(outcome.as_str()),
    };
    [version, outcome, is_over_budget.then_some("over budget")]
        .into_iter()
        .flatten()
        .map(words::name)
        .collect()
}

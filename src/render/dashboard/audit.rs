//! The audit: what ran without approval, the findings with the gravest first, and who has what.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use clap::ValueEnum;
use minijinja::{Value, context};

use super::{Page, cell, words};
use crate::audit::{Audit, Finding, Row, Unused};
use crate::model::{Name, Time, Trigger};
use crate::render::audit::{coverage_notes, over_limit};
use crate::render::human;
use crate::report::{By, Label};

const BY_GRAVITY: [Finding; Finding::ALL.len()] = [
    Finding::NotAllowed,
    Finding::OverLimit,
    Finding::OverBudget,
    Finding::Changed,
    Finding::Behind,
    Finding::NotInstalled,
    Finding::NeverRan,
];
const MOST_PLUGINS: usize = 12;
const NO_ALLOW_LIST: &str = "No allow list was given (--allow FILE), so nothing was checked against one.";

/// For the top of a page: each thing that ran without approval, with who ran it and when they last did.
pub fn unapproved(page: &Page, audit: &Audit) -> Option<Value> {
    let mut rows = having(audit, Finding::NotAllowed);
    rows.sort_by_key(|row| Reverse(row.last_run));
    let line = |row: &&Row| {
        let mut users: Vec<(&Name, &Time)> = row.users.iter().collect();
        users.sort_by_key(|(_, last)| Reverse(**last));
        let user = |(user, last): &(&Name, &Time)| context! { when => page.time_cell(**last), ..page.name_cell(By::User, Some(user)) };
        context! {
            client => words::name(&row.client),
            users => users.iter().take(page.most_rows / 5).map(user).collect::<Value>(),
            others => (users.len() > 1).then(|| human::counted(users.len() as u64 - 1, "more user")),
            is_cut => users.len() > page.most_rows / 5,
            ..command(page, row)
        }
    };
    (!rows.is_empty()).then(|| {
        context! {
            count => human::counted(rows.len() as u64, "command"),
            rows => rows.iter().take(page.most_rows).map(line).collect::<Value>(),
            rest => page.left_out(rows.len(), "command"),
            href => page.link_to("audit", &[]).unwrap_or_default() + "#not-allowed",
        }
    })
}

pub fn section(page: &Page, audit: &Audit, has_allow_list: bool) -> Value {
    let notes = coverage_notes(audit).into_iter().chain((!has_allow_list).then(|| NO_ALLOW_LIST.to_owned()));
    context! {
        findings => BY_GRAVITY.into_iter().filter_map(|one| finding(page, audit, one)).collect::<Value>(),
        rollouts => rollouts(page, audit),
        notes => notes.map(|note| words::sentence(&note)).collect::<Value>(),
        csv => page.link_to("audit.csv", &[]),
    }
}

pub fn page(page: &Page, audit: &Audit, has_allow_list: bool) -> Value {
    page.marks.borrow_mut().name_unpriced(audit.unpriced_models.iter().cloned());
    let name = |name: &Option<Name>| cell::text(words::name(name.as_deref().unwrap_or("-")));
    let row = |row: &Row| {
        let findings: Vec<&str> = row.findings.keys().map(|finding| finding.as_str()).collect();
        vec![
            context! { tags => findings, ..command(page, row) },
            page.name_cell(By::Client, Some(&row.client)),
            name(&row.version),
            name(&row.source),
            cell::count(row.typed),
            cell::count(row.loaded),
            cell::count(row.users.len() as u64),
            cell::count(row.holders.values().flatten().collect::<BTreeSet<_>>().len() as u64),
            page.cost_cell(&row.usage),
            row.last_run.map_or_else(|| cell::text("-"), |time| page.time_cell(time)),
        ]
    };
    let columns = [
        "<Command",
        "<Client",
        "<Version",
        "<Source",
        ">Typed",
        ">Loaded",
        ">Run by",
        ">Installed by",
        ">Cost",
        ">Last run",
    ];
    context! {
        unapproved => unapproved(page, audit),
        audit => section(page, audit, has_allow_list),
        inventory => context! {
            is_sortable => true,
            rest => page.left_out(audit.rows.len(), "row"),
            csv => page.link_to("audit.csv", &[]),
            ..cell::table(&columns, audit.rows.iter().take(page.most_rows).map(row))
        },
    }
}

fn having(audit: &Audit, finding: Finding) -> Vec<&Row> {
    audit.rows.iter().filter(|row| row.findings.contains_key(&finding)).collect()
}

/// What never ran has no page.
fn command(page: &Page, row: &Row) -> Value {
    let href = row.last_run.and(page.link(By::Command, &Label::Command(row.command.clone(), Trigger::Typed)));
    context! { text => words::name(&row.command), href }
}

fn finding(page: &Page, audit: &Audit, finding: Finding) -> Option<Value> {
    let mut rows = having(audit, finding);
    rows.sort_by_key(|row| Reverse(row.usage.cost));
    let sentences: Vec<String> = match finding {
        Finding::OverLimit => {
            audit.over_limits.iter().rev().map(|over| words::sentence(&over_limit(over))).collect()
        }
        _ => Vec::new(),
    };
    let count = Some(audit.count(finding)).filter(|&count| count > 0)?;
    Some(context! {
        name => finding.as_str(),
        meaning => finding.to_possible_value()?.get_help()?.to_string(),
        count => human::grouped(count),
        sums => if finding == Finding::NeverRan { unused(audit) } else { Vec::new() },
        sentences => sentences.into_iter().take(page.most_rows).collect::<Value>(),
        rows => rows.iter().take(page.most_rows).map(|row| chip(page, row)).collect::<Value>(),
        rest => page.left_out(count as usize, "finding"),
    })
}

fn unused(audit: &Audit) -> Vec<String> {
    let mut sums = audit.unused();
    sums.sort_by_key(|sum| Reverse(sum.unused));
    let text = |Unused { client, provider, unused, installed }: &Unused| {
        let [provider, client] = [provider, client].map(|name| words::name(name));
        format!("{provider} ({client}): {unused} of {} unused", human::counted(*installed, "skill"))
    };
    sums.iter().take(MOST_PLUGINS).map(text).collect()
}

/// A finding's reason is left out: it can hold a path, and the page is for passing on.
fn chip(page: &Page, row: &Row) -> Value {
    let origin = [("Version", &row.version), ("Source", &row.source)];
    let mut lines: Vec<_> =
        origin.into_iter().filter_map(|(label, name)| Some((label, words::name(name.as_ref()?)))).collect();
    if let Some(last) = row.last_run {
        lines.extend([
            ("Typed", human::grouped(row.typed)),
            ("Loaded", human::grouped(row.loaded)),
            ("Users", human::grouped(row.users.len() as u64)),
            ("Last run", page.query.filter.zone.minute(last)),
        ]);
    }
    context! { tip => words::tip(&words::name(&row.command), &lines), client => words::name(&row.client), ..command(page, row) }
}

/// For each version of each plugin, the members who have it.
fn rollouts(page: &Page, audit: &Audit) -> Value {
    let mut lines = Vec::new();
    for rollout in &audit.rollouts {
        for (version, users) in rollout.versions() {
            let newest = rollout.newest.as_ref().filter(|_| rollout.is_behind(version));
            let most = page.most_rows / 5;
            lines.push(context! {
                plugin => page.name_cell(By::Plugin, Some(&rollout.plugin)),
                version => words::name(version.map_or("no version", Name::as_str)),
                behind => newest.map(|newest| words::name(newest)),
                count => human::counted(users.len() as u64, "member"),
                users => users.iter().take(most).map(|user| page.name_cell(By::User, Some(user))).collect::<Value>(),
                more => users.len().saturating_sub(most),
            });
        }
    }
    context! { rest => page.left_out(lines.len(), "version"), lines => lines.into_iter().take(page.most_rows).collect::<Value>() }
}

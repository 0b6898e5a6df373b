//! What an audit says of a team: whom it covers, who has which version, and who passed a limit.

use std::collections::BTreeSet;

use crate::audit::{Audit, Coverage, Finding, OverLimit};
use crate::config::Per;
use crate::model::{Money, Name};
use crate::render::human::{counted, list, money};
use crate::render::{Column, Table};

/// Sentences on whom the findings are about, and whom they leave out.
pub fn coverage_notes(audit: &Audit) -> Vec<String> {
    let Coverage { has_imports, has_this_machine, is_filtered, members, unknown } = &audit.coverage;
    let mut notes = Vec::new();
    if !members.is_empty() {
        let own = if *has_this_machine { ", and this machine's" } else { "" };
        notes.push(format!(
            "What is installed goes by the exports of {}{own}.",
            counted(members.len() as u64, "member")
        ));
    } else if *has_imports && *has_this_machine {
        notes.push("This covers imported runs, but the inventory is this machine's.".to_owned());
    }
    if !unknown.is_empty() {
        notes.push(format!("Inventory unknown, since their exports carry none: {}.", everyone(unknown)));
    }
    let is_team = *has_imports || !members.is_empty();
    if audit.rows.iter().all(|row| row.holders.is_empty()) && (*has_this_machine || !members.is_empty()) {
        notes.push("No installed command or skill was found, so none can be never-ran.".to_owned());
    } else if audit.count(Finding::NeverRan) > 0 && *is_filtered {
        notes.push(
            "never-ran covers only the runs that the filters select; it may have run in others.".to_owned(),
        );
    } else if audit.count(Finding::NeverRan) > 0 && is_team {
        notes.push("never-ran means that nobody ran it, in the runs that were exported.".to_owned());
    }
    notes
}

/// These lists are for acting on, so none is cut short.
fn everyone(users: &BTreeSet<Name>) -> String {
    users.iter().map(Name::as_str).collect::<Vec<_>>().join(", ")
}

pub(super) fn rollouts(audit: &Audit) -> Table {
    let mut table = Table::new([
        Column::text("Plugin"),
        Column::text("Source").optional(1),
        Column::text("Version"),
        Column::text("Installed by"),
    ]);
    for rollout in &audit.rollouts {
        for (version, users) in rollout.versions() {
            let (version, users) = match (version, &rollout.newest) {
                (Some(version), Some(newest)) if rollout.is_behind(Some(version)) => {
                    (format!("{version}, behind {newest}"), everyone(users))
                }
                _ => (version.map_or("-", Name::as_str).to_owned(), list(&users.iter().collect::<Vec<_>>())),
            };
            let source = rollout.source.as_deref().unwrap_or("-").to_owned();
            table.row([rollout.plugin.to_string(), source, version, users]);
        }
    }
    table
}

/// `The user ann spent $31.20 on 2026-12-03, over the limit of $20.00 a day.`
pub fn over_limit(over: &OverLimit) -> String {
    let (when, per) = if over.per == Per::Day { ("on", "day") } else { ("in", "month") };
    format!(
        "The {} {} spent {} {when} {}, over the limit of {} a {per}.",
        over.spender.as_str(),
        over.name,
        money(over.usage.cost.unwrap_or(Money::ZERO)),
        over.period(),
        money(over.limit),
    )
}

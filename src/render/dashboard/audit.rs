//! The audit's findings, the gravest first.

use clap::ValueEnum;
use minijinja::{Value, context};

use super::words;
use crate::audit::{Audit, Finding, Row, Unused};
use crate::render::audit::coverage_notes;
use crate::render::human;
use crate::report::Zone;

const BY_GRAVITY: [Finding; Finding::ALL.len()] = [
    Finding::NotAllowed,
    Finding::OverLimit,
    Finding::OverBudget,
    Finding::Behind,
    Finding::Changed,
    Finding::NotInstalled,
    Finding::NeverRan,
];
const MOST_ROWS: usize = 30;
const MOST_PLUGINS: usize = 12;

pub fn section(audit: &Audit, has_allow_list: bool, zone: Zone) -> Value {
    let mut notes = coverage_notes(audit);
    if !has_allow_list {
        notes.push("No allow list was given (--allow FILE), so nothing was checked against one.".to_owned());
    }
    context! {
        findings => BY_GRAVITY.into_iter().filter_map(|one| finding(audit, one, zone)).collect::<Value>(),
        notes,
    }
}

fn finding(audit: &Audit, finding: Finding, zone: Zone) -> Option<Value> {
    let mut rows: Vec<&Row> = audit.rows.iter().filter(|row| row.findings.contains_key(&finding)).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.usage.cost));
    let more = rows.len().saturating_sub(MOST_ROWS);
    let meaning = finding.to_possible_value()?.get_help()?.to_string();
    (!rows.is_empty()).then(|| {
        context! {
            name => finding.as_str(),
            meaning,
            count => human::grouped(rows.len() as u64),
            sums => if finding == Finding::NeverRan { unused(audit) } else { Vec::new() },
            rows => rows.iter().take(MOST_ROWS).map(|row| chip(row, zone)).collect::<Value>(),
            more => (more > 0).then(|| format!("{} more", human::grouped(more as u64))),
        }
    })
}

fn unused(audit: &Audit) -> Vec<String> {
    let mut sums = audit.unused();
    sums.sort_by_key(|sum| std::cmp::Reverse(sum.unused));
    let text = |Unused { client, provider, unused, installed }: &Unused| {
        format!(
            "{} ({client}): {unused} of {} unused",
            words::name(provider),
            human::counted(*installed, "skill")
        )
    };
    sums.iter().take(MOST_PLUGINS).map(text).collect()
}

/// A finding's reason is left out: it can hold a path, and the page is for passing on.
fn chip(row: &Row, zone: Zone) -> Value {
    let origin = [("Version", &row.version), ("Source", &row.source)];
    let mut lines: Vec<_> =
        origin.into_iter().filter_map(|(label, name)| Some((label, words::name(name.as_ref()?)))).collect();
    if let Some(last) = row.last_run {
        lines.extend([
            ("Typed", human::grouped(row.typed)),
            ("Loaded", human::grouped(row.loaded)),
            ("Users", human::grouped(row.users.len() as u64)),
            ("Last run", zone.minute(last)),
        ]);
    }
    let name = words::name(&row.command);
    context! { tip => words::tip(&name, &lines), name, client => words::name(&row.client) }
}

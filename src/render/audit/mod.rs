//! The audit's rows and log.

mod team;

use std::collections::BTreeSet;
use std::io::{self, Write};

use comfy_table::presets;
use serde_json::Value;

pub use self::team::{coverage_notes, over_limit};
use super::human::{counted, grouped, inert, list, short_id};
use super::layout::GAP;
use super::{Column, Format, Marks, Record, Table, text};
use crate::audit::{Audit, Finding, Findings, OverLimit, Row, Use};
use crate::model::{Money, Name, Outcome};
use crate::report::Zone;

pub const LOG_FIELDS: [&str; 11] = [
    "started_at",
    "user",
    "client",
    "project",
    "command",
    "plugin_version",
    "revision",
    "trigger",
    "outcome",
    "run_id",
    "findings",
];

const LOG_TITLES: [&str; LOG_FIELDS.len()] = [
    "When", "Who", "Client", "Project", "Command", "Version", "Revision", "How", "Outcome", "Run", "Findings",
];

type LogLine = [String; LOG_FIELDS.len()];

fn text(name: &Option<Name>) -> Value {
    name.as_deref().into()
}

fn cell(name: &Option<Name>) -> String {
    name.as_deref().unwrap_or("-").to_owned()
}

fn names(findings: &Findings) -> Vec<&'static str> {
    findings.keys().map(|finding| finding.as_str()).collect()
}

fn people<'a>(users: impl IntoIterator<Item = &'a Name>) -> Value {
    users.into_iter().map(Name::as_str).collect()
}

/// The rows, then a record for each limit that was passed.
pub fn records(audit: &Audit) -> impl Iterator<Item = Record> {
    let over_limit = |over: &OverLimit| {
        let users = over.users.iter().map(|user| (user.clone(), Default::default())).collect();
        let findings = [(Finding::OverLimit, None)].into();
        record(&Row { users, usage: over.usage, findings, ..Row::default() }, Some(over))
    };
    audit.rows.iter().map(|row| record(row, None)).chain(audit.over_limits.iter().map(over_limit))
}

pub fn record(row: &Row, over: Option<&OverLimit>) -> Record {
    let known = |name: &Name| Some(name.as_str()).filter(|name| !name.is_empty()).into();
    let versions =
        row.holders.iter().filter_map(|(version, users)| Some((version.as_deref()?, people(users))));
    vec![
        ("client", known(&row.client)),
        ("command", known(&row.command)),
        ("plugin", text(&row.plugin)),
        ("plugin_version", text(&row.version)),
        ("source", text(&row.source)),
        ("installed", row.is_installed.into()),
        ("runs", row.typed.into()),
        ("skill_uses", row.loaded.into()),
        ("first_run_at", row.first_run.map(|time| time.to_string()).into()),
        ("last_run_at", row.last_run.map(|time| time.to_string()).into()),
        ("users", people(row.users.keys())),
        ("cost_usd", row.usage.cost.map(Money::dollars).into()),
        ("findings", names(&row.findings).into()),
        ("installed_by", people(holders(row))),
        ("installed_versions", versions.collect()),
        ("behind", people(&row.behind)),
        ("limit_on", over.map(|over| over.spender.as_str()).into()),
        ("limit_name", over.map(|over| over.name.as_str()).into()),
        ("limit_period", over.map(OverLimit::period).into()),
        ("limit_usd", over.map(|over| over.limit.dollars()).into()),
    ]
}

fn holders(row: &Row) -> BTreeSet<&Name> {
    row.holders.values().flatten().collect()
}

/// One user's name, or how many there are.
fn who<'a>(mut users: impl ExactSizeIterator<Item = &'a Name>) -> String {
    match users.len() {
        ..=1 => cell(&users.next().cloned()),
        several => counted(several as u64, "user"),
    }
}

pub fn write_tables(out: &mut dyn Write, format: Format, audit: &Audit, zone: Zone) -> io::Result<()> {
    if !audit.rollouts.is_empty() {
        team::rollouts(audit).write(out, format)?;
        text::gap(out, format)?;
    }
    if audit.rows.is_empty() {
        return audit.over_limits.iter().try_for_each(|over| text::paragraph(out, format, &over_limit(over)));
    }
    table(audit, zone).write(out, format)
}

fn table(audit: &Audit, zone: Zone) -> Table {
    let is_team = !audit.coverage.members.is_empty();
    let mut table = Table::new(
        [
            Column::text("Client"),
            Column::text("Command"),
            Column::text("Version").optional(3),
            Column::text("Source").optional(4),
            Column::number("Typed"),
            Column::number("Loaded"),
            Column::text("Last run").optional(1),
            Column::text("Users").optional(2),
            Column::number("Cost"),
        ]
        .into_iter()
        .chain(is_team.then(|| Column::text("Installed by").optional(2)))
        .chain([Column::text("Findings")]),
    );
    let mut marks = Marks::default();
    marks.name_unpriced(audit.unpriced_models.iter().cloned());
    for row in &audit.rows {
        table.row(
            [
                row.client.to_string(),
                row.command.to_string(),
                cell(&row.version),
                cell(&row.source),
                grouped(row.typed),
                grouped(row.loaded),
                row.last_run.map(|time| zone.date(time).to_string()).unwrap_or_else(|| cell(&None)),
                who(row.users.keys()),
                marks.cost(&row.usage),
            ]
            .into_iter()
            .chain(is_team.then(|| who(holders(row).into_iter())))
            .chain([names(&row.findings).join(", ")]),
        );
    }
    table.notes(audit.unused().iter().map(|sum| {
        format!(
            "{} ({}): {} of {} unused",
            sum.provider,
            sum.client,
            sum.unused,
            counted(sum.installed, "skill")
        )
    }));
    table.notes(reasons(audit));
    table.notes(audit.over_limits.iter().map(over_limit));
    table.notes([summary(audit, &Finding::ALL).unwrap_or_else(|| "No findings.".to_owned())]);
    table.notes(marks.notes());
    table.notes(coverage_notes(audit));
    table
}

fn reasons(audit: &Audit) -> impl Iterator<Item = String> {
    audit.rows.iter().flat_map(|row| {
        row.findings.iter().filter_map(|(finding, reason)| {
            Some(format!("{} ({}): {}, as {}", row.command, row.client, finding.as_str(), reason.as_ref()?))
        })
    })
}

/// `Found 2 changed and 1 not-allowed.`, unless there is none of these.
pub fn summary(audit: &Audit, findings: &[Finding]) -> Option<String> {
    let counts =
        Finding::ALL.into_iter().filter(|one| findings.contains(one)).map(|one| (audit.count(one), one));
    let parts: Vec<_> = counts
        .filter(|(count, _)| *count > 0)
        .map(|(count, one)| format!("{} {}", grouped(count), one.as_str()))
        .collect();
    (!parts.is_empty()).then(|| format!("Found {}.", list(&parts)))
}

pub fn log_record(Use { run, invocation, trigger, findings, .. }: &Use) -> Record {
    let values: [Value; LOG_FIELDS.len()] = [
        run.started.to_string().into(),
        text(&run.user),
        run.client.as_str().into(),
        text(&run.project),
        invocation.name.as_str().into(),
        text(&invocation.version),
        text(&invocation.revision),
        trigger.as_str().into(),
        run.outcome.map(Outcome::as_str).into(),
        run.id.to_string().into(),
        names(findings).into(),
    ];
    LOG_FIELDS.into_iter().zip(values).collect()
}

/// A log is evidence, so on a narrow terminal its lines run long rather than lose a column or a letter.
pub fn write_log_table(out: &mut dyn Write, format: Format, lines: Vec<LogLine>) -> io::Result<()> {
    if format == Format::Markdown {
        let mut table = Table::new(LOG_TITLES.map(Column::text));
        lines.into_iter().for_each(|line| table.row(line));
        return table.write(out, format);
    }
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING).set_header(LOG_TITLES);
    table.add_rows(lines.iter().map(|line| line.each_ref().map(|cell| inert(cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, GAP as u16)));
    writeln!(out, "{}", table.trim_fmt())
}

pub fn log_line(Use { run, invocation, trigger, findings, .. }: &Use, zone: Zone) -> LogLine {
    [
        zone.minute(run.started),
        cell(&run.user),
        run.client.to_string(),
        cell(&run.project),
        invocation.name.to_string(),
        cell(&invocation.version),
        cell(&invocation.revision),
        trigger.as_str().to_owned(),
        run.outcome.map_or("-", Outcome::as_str).to_owned(),
        short_id(run.id),
        names(findings).join(", "),
    ]
}

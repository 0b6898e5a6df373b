//! The audit's rows and log.

use std::io::{self, Write};

use comfy_table::presets;
use serde_json::Value;

use super::human::{counted, grouped, inert, list, short_id};
use super::layout::GAP;
use super::{Column, Format, Marks, Record, Table};
use crate::audit::{Audit, Finding, Findings, Row, Use};
use crate::model::{Money, Name, Outcome};
use crate::report::Zone;

pub const IMPORTS_NOTE: &str = "This covers everyone's imported runs, but the inventory is this machine's: \
    never-ran means that nobody ran it.";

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

pub fn record(row: &Row) -> Record {
    vec![
        ("client", row.client.as_str().into()),
        ("command", row.command.as_str().into()),
        ("plugin", text(&row.plugin)),
        ("plugin_version", text(&row.version)),
        ("source", text(&row.source)),
        ("installed", row.is_installed.into()),
        ("runs", row.typed.into()),
        ("skill_uses", row.loaded.into()),
        ("first_run_at", row.first_run.map(|time| time.to_string()).into()),
        ("last_run_at", row.last_run.map(|time| time.to_string()).into()),
        ("users", row.users.iter().map(Name::as_str).collect()),
        ("cost_usd", row.usage.cost.map(Money::dollars).into()),
        ("findings", names(&row.findings).into()),
    ]
}

pub fn table(audit: &Audit, zone: Zone) -> Table {
    let mut table = Table::new([
        Column::text("Client"),
        Column::text("Command"),
        Column::text("Version").optional(3),
        Column::text("Source").optional(4),
        Column::number("Typed"),
        Column::number("Loaded"),
        Column::text("Last run").optional(1),
        Column::text("Users").optional(2),
        Column::number("Cost"),
        Column::text("Findings"),
    ]);
    let mut marks = Marks::default();
    marks.name_unpriced(audit.unpriced_models.iter().cloned());
    for row in &audit.rows {
        let users = match row.users.len() {
            ..=1 => cell(&row.users.first().cloned()),
            several => counted(several as u64, "user"),
        };
        table.row([
            row.client.to_string(),
            row.command.to_string(),
            cell(&row.version),
            cell(&row.source),
            grouped(row.typed),
            grouped(row.loaded),
            row.last_run.map(|time| zone.date(time).to_string()).unwrap_or_else(|| cell(&None)),
            users,
            marks.cost(&row.usage),
            names(&row.findings).join(", "),
        ]);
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
    table.notes([summary(audit, &Finding::ALL).unwrap_or_else(|| "No findings.".to_owned())]);
    table.notes(marks.notes());
    table.notes(audit.has_imports.then(|| IMPORTS_NOTE.to_owned()));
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

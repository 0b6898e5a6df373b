//! A grouped report, in the four formats.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::runs::RunTable;
use super::{
    Column, Format, Marks, Record, Records, Table, heading, human, object, usage_fields, write_json,
};
use crate::model::{Kind, Money, Run, Trigger};
use crate::report::{By, Label, NO_TEAM, PLAIN_PROMPTS, Report, Row, Tally, UNRECORDED, Zone};

/// With fewer runs than this, the nearest rank of p95 is the last.
const RUNS_FOR_P95: u64 = 20;
const OVERVIEW_PROJECTS: usize = 10;

/// What the default report adds where few commands are typed.
pub struct Overview {
    pub projects: Report,
    pub dearest: Vec<Run>,
}

/// A key's field, its column's title, and what stands for no value.
fn names(key: By) -> (&'static str, &'static str, &'static str) {
    match key {
        By::Command => ("command", "Command", "-"),
        By::Plugin => ("plugin", "Plugin", "(no plugin)"),
        By::Version => ("version", "Version", "-"),
        By::Skill => ("skill", "Skill", "(no skill)"),
        By::Agent => ("agent", "Agent", "(no subagent)"),
        By::Client => ("client", "Client", "(unknown)"),
        By::Model => ("model", "Model", "(unknown)"),
        By::Project => ("project", "Project", "(unknown)"),
        By::Branch => ("branch", "Branch", "(no branch)"),
        By::User => ("user", "User", "(unknown)"),
        By::Team => ("team", "Team", NO_TEAM),
        By::Session => ("session", "Session", "(unknown)"),
        By::Hour => ("hour", "Hour", "-"),
        By::Day => ("day", "Day", "-"),
        By::Week => ("week", "Week of", "-"),
        By::Month => ("month", "Month", "-"),
    }
}

pub fn key_name(key: By) -> &'static str {
    names(key).0
}

fn value(key: By, label: &Label) -> Option<String> {
    match label {
        Label::Name(name) | Label::Command(name, _) => Some(name.to_string()),
        Label::Date(date) if key == By::Month => Some(date.format("%Y-%m").to_string()),
        Label::Date(date) => Some(date.to_string()),
        Label::Hour(hour) => Some(hour.format("%Y-%m-%dT%H:%M").to_string()),
        Label::Prompts | Label::Unrecorded | Label::None => None,
    }
}

/// A label as people read it.
pub fn label_text(key: By, label: &Label) -> String {
    match label {
        Label::Command(name, trigger) => human::command(name, *trigger),
        Label::Prompts => PLAIN_PROMPTS.to_owned(),
        Label::Unrecorded => UNRECORDED.to_owned(),
        Label::Hour(hour) => hour.format("%Y-%m-%d %H:%M").to_string(),
        _ => value(key, label).unwrap_or_else(|| names(key).2.to_owned()),
    }
}

fn row_record(report: &Report, row: &Row) -> Record {
    let mut record = Record::new();
    for (&key, label) in report.keys.iter().zip(&row.labels) {
        record.push((names(key).0, value(key, label).into()));
        if key == By::Command {
            let (trigger, kind) = match label {
                Label::Command(_, Trigger::Typed) => (Some(Trigger::Typed), Kind::Command),
                Label::Command(_, Trigger::Loaded) => (Some(Trigger::Loaded), Kind::Prompt),
                Label::Unrecorded => (None, Kind::Unrecorded),
                _ => (None, Kind::Prompt),
            };
            record.extend([("trigger", trigger.map(Trigger::as_str).into()), ("kind", kind.as_str().into())]);
        }
    }
    record.extend(tally_record(report, &row.tally));
    record
}

fn tally_record(report: &Report, tally: &Tally) -> Record {
    let mut record = vec![("runs", tally.runs.into())];
    record.extend(usage_fields(&tally.usage, true));
    record.extend([
        ("share", report.share(tally).into()),
        ("cost_p50_usd", tally.cost.p50.map(Money::dollars).into()),
        ("cost_p95_usd", tally.cost.p95.map(Money::dollars).into()),
        ("duration_p50_ms", tally.duration_ms.p50.into()),
        ("duration_p95_ms", tally.duration_ms.p95.into()),
    ]);
    record
}

/// CSV has no row for the total, so that its columns can be summed.
pub fn write_records(out: &mut dyn Write, format: Format, report: &Report) -> Result<()> {
    let rows = report.rows.iter().map(|row| row_record(report, row));
    if format == Format::Json {
        let rows: Value = rows.map(object).collect();
        return write_json(
            out,
            &json!({ "rows": rows, "total": object(tally_record(report, &report.total)) }),
        );
    }
    let blank = Row { labels: vec![Label::None; report.keys.len()], tally: Tally::default() };
    Records::write_all(out, format, &row_record(report, &blank), rows)
}

pub fn write_tables(
    out: &mut dyn Write,
    format: Format,
    report: &Report,
    overview: Option<&Overview>,
    zone: Zone,
) -> Result<()> {
    let mut marks = Marks::default();
    marks.name_unpriced(report.unpriced_models.iter().cloned());
    let mut last = table(report, &report.rows, &mut marks);
    let blanks = report.keys.iter().skip(1).map(|_| String::new());
    last.total(["Total".to_owned()].into_iter().chain(blanks).chain(figures(
        &report.total,
        None,
        &mut marks,
    )));
    if let Some(Overview { projects, dearest }) = overview {
        last.write(out, format)?;
        writeln!(out)?;
        let shown = &projects.rows[..projects.rows.len().min(OVERVIEW_PROJECTS)];
        let title = match projects.rows.len() {
            ..=OVERVIEW_PROJECTS => "Spend by project".to_owned(),
            all => format!("Spend by project (the top {} of {all}; --by project lists all)", shown.len()),
        };
        heading(out, format, &title)?;
        table(projects, shown, &mut marks).write(out, format)?;
        writeln!(out)?;
        heading(out, format, "The dearest runs (cmdmeter show RUN explains one)")?;
        let mut runs = RunTable::new(zone);
        dearest.iter().for_each(|run| runs.add(run, None, &mut marks));
        last = runs.finish();
    }
    last.notes(explanations(report, zone).chain(marks.notes()));
    Ok(last.write(out, format)?)
}

fn table(report: &Report, rows: &[Row], marks: &mut Marks) -> Table {
    let column = if report.keys == [By::Command] { Column::name } else { Column::text };
    let keys = report.keys.iter().map(|&key| column(names(key).1));
    let number = |title: &str, rank| Column::number(title).optional(rank);
    let mut table = Table::new(keys.chain([
        number("Runs", 0),
        number("Calls", 6),
        number("Tokens", 2),
        number("Cost", 0),
        number("Share", 3),
        Column::bar().optional(5),
        number("p50", 1),
        number("p95", 1),
        number("Time p50", 4),
        number("Time p95", 4),
    ]));
    for row in rows {
        let labels = report.keys.iter().zip(&row.labels).map(|(&key, label)| label_text(key, label));
        table.row(labels.chain(figures(&row.tally, report.share(&row.tally), marks)));
    }
    table
}

fn figures(tally: &Tally, share: Option<f64>, marks: &mut Marks) -> [String; 10] {
    let or_dash = |figure: Option<String>| figure.unwrap_or_else(|| "-".to_owned());
    let of_runs = |count: u64| or_dash((tally.runs > 0).then(|| human::grouped(count)));
    [
        of_runs(tally.runs),
        of_runs(tally.usage.calls),
        marks.tokens(&tally.usage),
        marks.cost(&tally.usage),
        share.map(human::percent).unwrap_or_default(),
        share.map(human::bar).unwrap_or_default(),
        or_dash(tally.cost.p50.map(human::money)),
        or_dash(tally.cost.p95.map(human::money)),
        or_dash(tally.duration_ms.p50.map(human::duration)),
        or_dash(tally.duration_ms.p95.map(human::duration)),
    ]
}

fn explanations(report: &Report, zone: Zone) -> impl Iterator<Item = String> {
    let has = |key| report.keys.contains(&key);
    let is_thin = report.rows.iter().any(|row| (1..RUNS_FOR_P95).contains(&row.tally.cost.count));
    let percentiles = format!(
        "p50 is the median run; 95% stay within p95{}.",
        if is_thin { format!(" (under {RUNS_FOR_P95} runs, it is the highest)") } else { String::new() }
    );
    let is_split = report.rows.iter().map(|row| row.tally.runs).sum::<u64>() > report.total.runs;
    let unrecorded = if has(By::Command) {
        "(unrecorded) is in the client's own session totals, but in none of its calls.".to_owned()
    } else {
        let tokens = || format!("{} tokens", human::count(report.unrecorded.tokens.total()));
        let amount = report.unrecorded.cost.map_or_else(tokens, human::money);
        format!("Includes {amount} of unrecorded usage, which belongs to no run.")
    };
    let has_no_teams = report.keys == [By::Team] && report.rows.iter().all(|row| row.labels == [Label::None]);
    [
        (report.total.cost.count > 0, percentiles),
        (is_split, "A run with parts in several rows counts in each, and once in the total.".to_owned()),
        (report.unrecorded.known.is_some(), unrecorded),
        (report.keys.iter().any(|key| key.is_period()), format!("Days are in {zone}.")),
        (has_no_teams, "Put users into teams under [teams] in config.toml.".to_owned()),
    ]
    .into_iter()
    .filter_map(|(applies, note)| applies.then_some(note))
}

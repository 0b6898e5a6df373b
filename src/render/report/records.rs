//! A report for programs.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::{key_name, value};
use crate::model::{Kind, Money, Name, Trigger};
use crate::render::{Format, Record, Records, limit_field, object, own_cost_field, usage_fields, write_json};
use crate::report::{By, Label, Report, Row, Tally};

/// CSV has no rows for the total and subtotals, so that its columns can be summed.
pub fn write_records(out: &mut dyn Write, format: Format, report: &Report) -> Result<()> {
    if format == Format::Json {
        let array = |rows: &[Row]| rows.iter().map(|row| object(row_record(report, row))).collect::<Value>();
        let mut document = json!({"rows": null, "total": object(tally_record(report, &report.total))});
        document["rows"] = array(&report.rows);
        if !report.subtotals.is_empty() {
            document["subtotals"] = array(&report.subtotals);
        }
        return write_json(out, &document);
    }
    let blank = Row { labels: vec![Label::None; report.keys.len()], tally: Tally::default() };
    let rows = report.rows.iter().map(|row| row_record(report, row));
    Records::write_all(out, format, &row_record(report, &blank), rows)
}

fn row_record(report: &Report, row: &Row) -> Record {
    let mut record = Record::new();
    for (&key, label) in report.keys.iter().zip(&row.labels) {
        record.push((key_name(key), value(key, label).into()));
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
        own_cost_field(&tally.usage),
        ("models", tally.models.iter().map(Name::as_str).collect()),
        limit_field(&tally.usage),
    ]);
    record.extend(report.total.invoice.map(|_| ("invoice_usd", tally.invoice.map(Money::dollars).into())));
    record
}

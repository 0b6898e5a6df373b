//! Rows for programs, streamed as a JSON array or as CSV.

use std::io::Write;

use anyhow::Result;
use serde_json::Value;

use super::Format;
use crate::model::{Kind, Money, Name, Outcome, Points, Run, Usage, is_active};
use crate::text::harmless_cell;

pub type Field = (&'static str, Value);
pub type Record = Vec<Field>;

pub struct Records<W: Write> {
    sink: Sink<W>,
}

enum Sink<W: Write> {
    Json { out: W, is_empty: bool },
    Csv(Box<csv::Writer<W>>),
}

impl<W: Write> Records<W> {
    /// `columns` are the names of every record's fields, which CSV needs even for no records.
    pub fn new<'a>(mut out: W, format: Format, columns: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let sink = if format == Format::Csv {
            let mut csv = csv::Writer::from_writer(out);
            csv.write_record(columns)?;
            Sink::Csv(Box::new(csv))
        } else {
            out.write_all(b"[")?;
            Sink::Json { out, is_empty: true }
        };
        Ok(Self { sink })
    }

    /// For records with the same fields as `sample`.
    pub fn like(out: W, format: Format, sample: &Record) -> Result<Self> {
        Self::new(out, format, sample.iter().map(|field| field.0))
    }

    pub fn write_all(
        out: W,
        format: Format,
        sample: &Record,
        rows: impl IntoIterator<Item = Record>,
    ) -> Result<()> {
        let mut records = Self::like(out, format, sample)?;
        rows.into_iter().try_for_each(|row| records.write(row))?;
        records.finish()
    }

    pub fn write(&mut self, record: Record) -> Result<()> {
        match &mut self.sink {
            Sink::Json { out, is_empty } => {
                out.write_all(if std::mem::take(is_empty) { b"\n" } else { b",\n" })?;
                out.write_all(inert_json(serde_json::to_string(&object(record))?).as_bytes())?;
            }
            Sink::Csv(csv) => csv.write_record(record.iter().map(|(_, value)| cell(value)))?,
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        match self.sink {
            Sink::Json { mut out, is_empty } => out.write_all(if is_empty { b"]\n" } else { b"\n]\n" })?,
            Sink::Csv(mut csv) => csv.flush()?,
        }
        Ok(())
    }
}

pub fn object(record: Record) -> Value {
    record.into_iter().collect()
}

/// Writes one JSON document.
pub fn write_json(out: &mut dyn Write, document: &Value) -> Result<()> {
    Ok(writeln!(out, "{}", inert_json(serde_json::to_string_pretty(document)?))?)
}

/// JSON must escape only the first 32 control characters, but a terminal acts on the others too.
fn inert_json(json: String) -> String {
    let is_raw = |character| character != '\n' && is_active(character);
    if !json.contains(is_raw) {
        return json;
    }
    let escape = |character| format!("\\u{:04x}", u32::from(character));
    json.chars()
        .map(|character| if is_raw(character) { escape(character) } else { character.into() })
        .collect()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => harmless_cell(text),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// The counts and cost that runs and report rows share.
pub fn usage_fields(usage: &Usage, counts_calls: bool) -> [Field; 10] {
    let [input, cache_read, cache_write, output, reasoning] =
        usage.token_columns().map(|(name, count)| (name, count.into()));
    [
        ("calls", counts_calls.then_some(usage.calls).into()),
        ("subagent_calls", counts_calls.then_some(usage.subagent_calls).into()),
        input,
        cache_read,
        cache_write,
        output,
        reasoning,
        ("cost_usd", usage.cost.map(Money::dollars).into()),
        ("unpriced_calls", usage.unpriced_calls.into()),
        ("basis", usage.basis.as_str().into()),
    ]
}

/// It is not among [`usage_fields`], since a CSV's newer columns come last.
pub fn own_cost_field(usage: &Usage) -> Field {
    ("own_cost_usd", usage.own_cost().map(Money::dollars).into())
}

pub fn limit_field(usage: &Usage) -> Field {
    ("limit_percent", usage.limit.map(Points::percent).into())
}

pub fn run_record(run: &Run) -> Record {
    let text = |name: Option<&Name>| Value::from(name.map(Name::as_str));
    let command = run.command.as_ref();
    let mut models: Vec<&str> =
        run.slices.iter().map(|slice| slice.model.as_str()).filter(|model| !model.is_empty()).collect();
    models.dedup();
    let mut record = vec![
        ("id", run.id.to_string().into()),
        ("client", run.client.as_str().into()),
        ("session", text(Some(&run.session).filter(|session| !session.is_empty()))),
        ("kind", run.kind.as_str().into()),
        ("command", text(command.map(|command| &command.name))),
        ("plugin", text(command.and_then(|command| command.plugin.as_ref()))),
        ("plugin_version", text(command.and_then(|command| command.version.as_ref()))),
        ("revision", text(command.and_then(|command| command.revision.as_ref()))),
        ("skills", run.skills.iter().map(|skill| skill.name.as_str()).collect()),
        ("follows", run.follows.map(|id| id.to_string()).into()),
        ("started_at", run.started.to_string().into()),
        ("duration_ms", run.duration_ms.into()),
        ("outcome", run.outcome.map(Outcome::as_str).into()),
        ("project", text(run.project.as_ref())),
        ("branch", text(run.branch.as_ref())),
        ("user", text(run.user.as_ref())),
        ("models", models.into()),
    ];
    record.extend(usage_fields(&run.usage(), run.kind != Kind::Unrecorded));
    record
}

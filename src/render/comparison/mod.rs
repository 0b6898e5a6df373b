//! A comparison of two sides, in the four formats.

mod caveats;
mod sentence;

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

pub use sentence::sentence;

use super::{
    Column, Format, Marks, Record, Records, Table, heading, human, layout, note, object, paragraph, text,
    write_json,
};
use crate::model::{Cause, Money, Name, Trigger};
use crate::report::{Along, Change, Comparison, Driver, Measure, Side, Source, Zone};

/// Below this, whole cents would hide a change.
const SMALL_COST: Money = Money::from_dollars(0.1);
/// Two of them and the other columns fit 80.
const WIDEST_NAME: usize = 18;
const CHANGE_FIELDS: [&str; 3] = ["change", "change_low", "change_high"];

/// A comparison with what it is of, and what it left out.
pub struct Sheet<'a> {
    pub command: &'a str,
    pub trigger: Trigger,
    pub along: Along,
    pub comparison: Comparison<'a>,
    pub unplaced: u64,
    pub unpriced: u64,
    /// The sides that were not chosen.
    pub others: Vec<&'a Name>,
    pub zone: Zone,
}

/// One row of a comparison.
#[derive(Clone, Copy)]
struct Line {
    title: &'static str,
    /// The start of the fields of the change, and the field of each side's figure.
    fields: [&'static str; 2],
    change: Change,
    text: fn(i64) -> String,
    value: fn(i64) -> Value,
}

/// Cost, tokens, calls, duration, own cost, and the mean of the measure.
fn lines(comparison: &Comparison) -> [Line; 6] {
    let [cost, tokens, calls, duration, own] = comparison.medians();
    let money = |title, fields, change| Line {
        title,
        fields,
        change,
        text: if comparison.median.base.max(comparison.median.head) < Some(SMALL_COST.0) {
            |nanos| human::fine_money(Money(nanos))
        } else {
            |nanos| human::money(Money(nanos))
        },
        value: |nanos| Money(nanos).dollars().into(),
    };
    let count = |title, fields, change, text: fn(i64) -> String| Line {
        title,
        fields,
        change,
        text,
        value: Value::from,
    };
    let mean = &comparison.mean;
    let mean = Change { base: mean.base, head: mean.head, change: mean.change, interval: None };
    [
        money("Cost", ["cost", "cost_p50_usd"], cost),
        count("Tokens", ["tokens", "tokens_p50"], tokens, |tokens| human::count(tokens.unsigned_abs())),
        count("Calls", ["calls", "calls_p50"], calls, |calls| human::grouped(calls.unsigned_abs())),
        count("Duration", ["duration", "duration_p50_ms"], duration, human::duration),
        money("Own cost", ["own_cost", "own_cost_p50_usd"], own),
        money(
            if comparison.measure == Measure::Own { "Mean own cost" } else { "Mean cost" },
            ["mean", "mean_usd"],
            mean,
        ),
    ]
}

pub(in crate::render) fn signed(change: f64) -> String {
    match change {
        0.0 => "0%".to_owned(),
        f64::INFINITY => "+∞".to_owned(),
        _ => format!(
            "{}{}",
            if change < 0.0 { '-' } else { '+' },
            human::percent(change.abs()).replace("<0.1", "0.0")
        ),
    }
}

impl Sheet<'_> {
    pub fn write(&self, out: &mut dyn Write, format: Format) -> Result<()> {
        match format {
            Format::Json => write_json(out, &self.document()),
            Format::Csv => {
                let rows = lines(&self.comparison).map(|line| self.record(&line));
                Records::write_all(out, format, &rows[0].clone(), rows)
            }
            Format::Table | Format::Markdown => self.write_for_people(out, format),
        }
    }

    fn document(&self) -> Value {
        let (comparison, lines) = (&self.comparison, lines(&self.comparison));
        let side = |side: &Side, figure: fn(&Change) -> Option<i64>| {
            let mut record = vec![("name", name_of(side)), ("runs", side.runs().into())];
            record.extend(lines.map(|line| (line.fields[1], figure(&line.change).map(line.value).into())));
            record.push(("models", side.model_shares().keys().map(Name::as_str).collect()));
            object(record)
        };
        let mut document = json!({
            "command": self.command,
            "trigger": self.trigger.as_str(),
            "base": side(comparison.base, |change| change.base),
            "head": side(comparison.head, |change| change.head),
            "measure": comparison.measure.as_str(),
            "verdict": comparison.verdict.as_str(),
            "driver": comparison.driver.as_ref().map(driver_value),
            "summary": sentence(comparison),
            "models_differ": comparison.models_differ,
            "prices_differ": !comparison.price_changes.is_empty(),
            "left_out": self.unplaced + self.unpriced,
            "notes": self.caveats().into_iter().chain(self.omissions()).collect::<Value>(),
        });
        let [medians @ .., _] = lines;
        for line in medians {
            for (field, value) in CHANGE_FIELDS.into_iter().zip(change_values(&line.change)) {
                document[format!("{}_{field}", line.fields[0])] = value;
            }
        }
        document["mean_change"] = comparison.mean.change.into();
        document["mean_clearly_rose"] = comparison.mean.clearly_rose.into();
        document
    }

    fn record(&self, line: &Line) -> Record {
        let Comparison { base, head, verdict, .. } = &self.comparison;
        let mut record = vec![
            ("command", self.command.into()),
            ("base", name_of(base)),
            ("head", name_of(head)),
            ("base_runs", base.runs().into()),
            ("head_runs", head.runs().into()),
            ("measure", line.fields[1].into()),
            ("base_value", line.change.base.map(line.value).into()),
            ("head_value", line.change.head.map(line.value).into()),
        ];
        record.extend(CHANGE_FIELDS.into_iter().zip(change_values(&line.change)));
        record.extend([
            ("verdict", verdict.as_str().into()),
            ("verdict_by", self.comparison.measure.as_str().into()),
        ]);
        record
    }

    fn write_for_people(&self, out: &mut dyn Write, format: Format) -> Result<()> {
        let Comparison { base, head, .. } = self.comparison;
        let mut marks = Marks::default();
        heading(out, format, &human::command(self.command, self.trigger))?;
        text::gap(out, format)?;
        if base.runs().min(head.runs()) > 0 {
            self.table(&mut marks).write(out, format)?;
            writeln!(out)?;
        }
        paragraph(out, format, &sentence(&self.comparison))?;
        self.caveats().iter().try_for_each(|caveat| paragraph(out, format, caveat))?;
        text::gap(out, format)?;
        let notes = [self.measure_note().into_iter().collect(), self.omissions(), marks.notes()].concat();
        Ok(notes.iter().try_for_each(|line| note(out, format, line))?)
    }

    fn table(&self, marks: &mut Marks) -> Table {
        let sides = [self.comparison.base, self.comparison.head];
        let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
        let [base, head] = sides.map(|side| Column::number(layout::without_middle(&side.name, WIDEST_NAME)));
        let mut table = Table::new([
            Column::text("Median run"),
            base,
            head,
            Column::number("Change"),
            Column::number("95% interval"),
        ]);
        let [cost, tokens, calls, duration, own, mean] = lines(&self.comparison);
        for Line { title, change, text, .. } in [cost, own, tokens, calls, duration, mean] {
            let interval = change.interval.map(|(low, high)| format!("{} to {}", signed(low), signed(high)));
            let mut figure = |value: Option<i64>, side: &Side| {
                value.map(|value| marks.thin(text(value), side.runs() as u64))
            };
            let cells = [
                figure(change.base, sides[0]),
                figure(change.head, sides[1]),
                change.change.map(signed),
                interval,
            ];
            table.row([title.to_owned()].into_iter().chain(cells.map(or_dash)));
        }
        table.total(
            ["Runs".to_owned()].into_iter().chain(sides.map(|side| human::grouped(side.runs() as u64))),
        );
        table
    }
}

fn driver_value(driver: &Driver) -> Value {
    let (cause, tool, kind, in_subagents) = match &driver.source {
        Source::Tool(name) => (Some(Cause::Work), Some(name), None, None),
        Source::Cause { cause, in_subagents } => (Some(*cause), None, None, Some(in_subagents)),
        Source::Tokens { kind, in_subagents } => (None, None, Some(kind.field()), Some(in_subagents)),
    };
    json!({"cause": cause.map(Cause::as_str), "tool": tool, "token_kind": kind, "in_subagents": in_subagents})
}

fn name_of(side: &Side) -> Value {
    Some(side.name.as_str()).filter(|name| !name.is_empty()).into()
}

fn change_values(change: &Change) -> [Value; 3] {
    let (low, high) = change.interval.unzip();
    [change.change, low, high].map(Value::from)
}

//! A comparison of two sides, in the four formats.

use std::io::Write;

use anyhow::Result;
use serde_json::Value;

use super::{
    Column, Format, Record, Records, Table, heading, human, layout, marks, note, object, paragraph, text,
    write_json,
};
use crate::model::{Money, Name, Trigger};
use crate::report::{Along, Change, Comparison, Driver, FEWEST_RUNS, Side, Verdict, Zone};

/// Below this, whole cents would hide a change.
const SMALL_COST: Money = Money::from_dollars(0.1);
/// Two of them and the other columns fit 80.
const WIDEST_NAME: usize = 20;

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

/// A measure's names and figures.
struct Measure {
    title: &'static str,
    /// Those of the median, the change, and the ends of its interval.
    fields: [&'static str; 4],
    change: Change,
    text: fn(i64) -> String,
    value: fn(i64) -> Value,
}

fn measures(comparison: &Comparison) -> [Measure; 4] {
    [
        Measure {
            title: "Cost",
            fields: ["cost_p50_usd", "cost_change", "cost_change_low", "cost_change_high"],
            change: comparison.cost,
            text: if comparison.cost.base.max(comparison.cost.head) < Some(SMALL_COST.0) {
                |nanos| human::fine_money(Money(nanos))
            } else {
                |nanos| human::money(Money(nanos))
            },
            value: |nanos| Money(nanos).dollars().into(),
        },
        Measure {
            title: "Tokens",
            fields: ["tokens_p50", "tokens_change", "tokens_change_low", "tokens_change_high"],
            change: comparison.tokens,
            text: |tokens| human::count(tokens.unsigned_abs()),
            value: Value::from,
        },
        Measure {
            title: "Calls",
            fields: ["calls_p50", "calls_change", "calls_change_low", "calls_change_high"],
            change: comparison.calls,
            text: |calls| human::grouped(calls.unsigned_abs()),
            value: Value::from,
        },
        Measure {
            title: "Duration",
            fields: ["duration_p50_ms", "duration_change", "duration_change_low", "duration_change_high"],
            change: comparison.duration_ms,
            text: human::duration,
            value: Value::from,
        },
    ]
}

/// The one sentence: "3.1.0 costs 35% more per run than 3.0.2 (22% to 51%; 41 and 38 runs); ...".
pub fn sentence(comparison: &Comparison) -> String {
    let Comparison { base, head, cost, verdict, .. } = comparison;
    let runs =
        format!("{} and {} runs", human::grouped(head.runs() as u64), human::grouped(base.runs() as u64));
    let (Some(change), Some((low, high))) = (cost.change, cost.interval) else {
        let has = |side: &Side| format!("{} has {}", side.name, human::counted(side.runs() as u64, "run"));
        let known: Vec<String> =
            [head, base].into_iter().filter(|side| !side.name.is_empty()).map(|side| has(side)).collect();
        let facts = match known.as_slice() {
            [] => "there is nothing to compare".to_owned(),
            [only] => format!("{only}, and there is no other to compare it with"),
            _ => format!("{}, and each needs at least {FEWEST_RUNS} runs", known.join(" and ")),
        };
        return format!("Cannot tell: {facts}.");
    };
    let (base, head, size) = (&base.name, &head.name, |change: f64| human::percent(change.abs()));
    let claim = match verdict {
        _ if change.is_infinite() => {
            format!("{head} costs more per run than {base}, which was free ({runs})")
        }
        Verdict::Dearer => format!(
            "{head} costs {} more per run than {base} ({} to {}; {runs})",
            size(change),
            size(low),
            size(high)
        ),
        Verdict::Cheaper => format!(
            "{head} costs {} less per run than {base} ({} to {}; {runs})",
            size(change),
            size(high),
            size(low)
        ),
        _ => format!(
            "No clear change in cost per run from {base} to {head} ({} to {}; {} and {} runs)",
            signed(low),
            signed(high),
            comparison.base.runs(),
            comparison.head.runs()
        ),
    };
    let Some(Driver { in_subagents, kind, is_most }) = comparison.driver else { return claim + "." };
    let extent = if is_most { "most" } else { "the largest part" };
    format!(
        "{claim}; {extent} of it is {} {}.",
        if in_subagents { "subagent" } else { "main-thread" },
        kind.noun()
    )
}

pub(super) fn signed(change: f64) -> String {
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
            Format::Json => write_json(out, &object(self.record())),
            Format::Csv => {
                let rows = measures(&self.comparison).map(|measure| self.measure_record(&measure));
                Records::write_all(out, format, &rows[0].clone(), rows)
            }
            Format::Table | Format::Markdown => self.write_for_people(out, format),
        }
    }

    fn record(&self) -> Record {
        let comparison = &self.comparison;
        let side = |side: &Side, median: fn(&Change) -> Option<i64>| {
            let mut record = vec![("name", name_of(side)), ("runs", side.runs().into())];
            record.extend(
                measures(comparison)
                    .map(|measure| (measure.fields[0], median(&measure.change).map(measure.value).into())),
            );
            record.push(("models", side.model_shares().keys().map(Name::as_str).collect()));
            object(record)
        };
        let mut record = vec![
            ("command", self.command.into()),
            ("trigger", self.trigger.as_str().into()),
            ("base", side(comparison.base, |change| change.base)),
            ("head", side(comparison.head, |change| change.head)),
        ];
        for measure in measures(comparison) {
            record.extend(measure.fields[1..].iter().copied().zip(change_values(&measure.change)));
        }
        record.extend([
            ("verdict", comparison.verdict.as_str().into()),
            ("summary", sentence(comparison).into()),
            ("models_differ", comparison.models_differ.into()),
            ("prices_differ", (!comparison.price_changes.is_empty()).into()),
            ("left_out", (self.unplaced + self.unpriced).into()),
            ("notes", self.caveats().into_iter().chain(self.omissions()).collect()),
        ]);
        record
    }

    fn measure_record(&self, measure: &Measure) -> Record {
        let Comparison { base, head, verdict, .. } = &self.comparison;
        let mut record = vec![
            ("command", self.command.into()),
            ("base", name_of(base)),
            ("head", name_of(head)),
            ("base_runs", base.runs().into()),
            ("head_runs", head.runs().into()),
            ("measure", measure.fields[0].into()),
            ("base_value", measure.change.base.map(measure.value).into()),
            ("head_value", measure.change.head.map(measure.value).into()),
        ];
        record
            .extend(["change", "change_low", "change_high"].into_iter().zip(change_values(&measure.change)));
        record.push(("verdict", verdict.as_str().into()));
        record
    }

    fn write_for_people(&self, out: &mut dyn Write, format: Format) -> Result<()> {
        let Comparison { base, head, .. } = self.comparison;
        heading(out, format, &human::command(self.command, self.trigger))?;
        text::gap(out, format)?;
        if base.runs().min(head.runs()) > 0 {
            self.table().write(out, format)?;
            writeln!(out)?;
        }
        paragraph(out, format, &sentence(&self.comparison))?;
        self.caveats().iter().try_for_each(|caveat| paragraph(out, format, caveat))?;
        text::gap(out, format)?;
        let mut notes = self.omissions();
        notes.push(marks::LIST_PRICES.to_owned());
        Ok(notes.iter().try_for_each(|line| note(out, format, line))?)
    }

    fn table(&self) -> Table {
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
        for Measure { title, change, text, .. } in measures(&self.comparison) {
            let interval = change.interval.map(|(low, high)| format!("{} to {}", signed(low), signed(high)));
            let cells = [change.base.map(text), change.head.map(text), change.change.map(signed), interval];
            table.row([title.to_owned()].into_iter().chain(cells.map(or_dash)));
        }
        table.total(
            ["Runs".to_owned()].into_iter().chain(sides.map(|side| human::grouped(side.runs() as u64))),
        );
        table
    }
}

fn name_of(side: &Side) -> Value {
    Some(side.name.as_str()).filter(|name| !name.is_empty()).into()
}

fn change_values(change: &Change) -> [Value; 3] {
    let (low, high) = change.interval.unzip();
    [change.change, low, high].map(Value::from)
}

//! The price table, and the models that are missing from it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::human::{count, grouped, inert};
use super::{Column, Format, Record, Records, Table};
use crate::model::{Money, Name, Time, Usage};
use crate::pricing::{CHECKED, Factor, KIND_NAMES, Period, Rates, Source};

const LONG_RATE_FIELDS: [&str; 5] =
    ["long_input", "long_output", "long_cache_read", "long_cache_write", "long_cache_write_1h"];

pub struct PriceSheet<'a> {
    pub priced: Vec<(&'a str, Vec<Period>)>,
    /// What was used of each model that has no price.
    pub unpriced: BTreeMap<Name, Usage>,
    pub config_file: &'a Path,
}

impl PriceSheet<'_> {
    pub fn write(&self, out: &mut dyn Write, format: Format) -> Result<()> {
        if format.is_for_programs() {
            let mut records = Records::like(out, format, &record("", None, 0))?;
            self.periods().try_for_each(|(model, period)| records.write(record(model, Some(period), 0)))?;
            for (model, usage) in &self.unpriced {
                records.write(record(model, None, usage.unpriced_calls))?;
            }
            return records.finish();
        }
        if self.priced.is_empty() {
            writeln!(out, "No model with a price matches.")?;
        } else {
            self.write_priced(out, format)?;
        }
        if self.unpriced.is_empty() { Ok(()) } else { self.write_unpriced(out, format) }
    }

    fn periods(&self) -> impl Iterator<Item = (&str, &Period)> {
        self.priced.iter().flat_map(|(model, periods)| periods.iter().map(move |period| (*model, period)))
    }

    fn write_priced(&self, out: &mut dyn Write, format: Format) -> Result<()> {
        let numbers = ["Input", "Output", "Read", "Write", "1 hour"].map(Column::number);
        let mut table = Table::new(["Model", "Since"].map(Column::text).into_iter().chain(numbers));
        for (model, period) in self.periods() {
            let mark = match period.source {
                Source::BuiltIn => "",
                Source::Imported => " (i)",
                Source::Configured => " (c)",
            };
            let texts = [format!("{model}{mark}"), since(period).unwrap_or_default()];
            table.row(texts.into_iter().chain(period.rates.tokens.values().map(rate)));
        }
        table.write(out, format)?;
        writeln!(out, "\nDollars per million tokens, at API list prices as of {CHECKED}. Read, Write and")?;
        writeln!(out, "1 hour are cache rates. `--format json` adds long-context and speed tiers.")?;
        if self.periods().any(|(_, period)| period.source != Source::BuiltIn) {
            writeln!(out, "(i) is imported; (c) is set in config.toml.")?;
        }
        Ok(())
    }

    fn write_unpriced(&self, out: &mut dyn Write, format: Format) -> Result<()> {
        writeln!(out, "\nUsed, but with no price, and so left out of every cost:\n")?;
        let mut table =
            Table::new([Column::text("Model"), Column::number("Calls"), Column::number("Tokens")]);
        for (model, usage) in &self.unpriced {
            let name = if model.is_empty() { "(not named by the client)" } else { model };
            table.row([name.to_owned(), grouped(usage.unpriced_calls), count(usage.tokens.total())]);
        }
        table.write(out, format)?;
        if let Some(model) = self.unpriced.keys().find(|model| !model.is_empty()) {
            writeln!(
                out,
                "\nRun `cmdmeter prices import FILE` on LiteLLM's price list, or put your rates in"
            )?;
            writeln!(out, "{}:\n", self.config_file.display())?;
            writeln!(out, "    [prices.{}]", Value::from(inert(model)))?;
            writeln!(out, "    input = 1.00    # dollars per million tokens\n    output = 5.00")?;
        }
        Ok(())
    }
}

fn since(period: &Period) -> Option<String> {
    (period.since > Time::MIN).then(|| period.since.utc().date_naive().to_string())
}

/// Cents always, and up to two more digits where they matter.
fn rate(amount: Money) -> String {
    let text = format!("{:.4}", amount.dollars());
    text.strip_suffix("00").or(text.strip_suffix('0')).unwrap_or(&text).to_owned()
}

fn record(model: &str, period: Option<&Period>, unpriced_calls: u64) -> Record {
    let rates = period.map(|period| period.rates);
    let long = rates.and_then(|rates| rates.long_context);
    let dollars = |names: [&'static str; 5], amounts: Option<[Money; 5]>| {
        names
            .into_iter()
            .enumerate()
            .map(move |(at, name)| (name, amounts.map(|all| all[at].dollars()).into()))
    };
    let factor = |of: fn(Rates) -> Factor| Value::from(rates.map(of).map(Factor::number));
    let mut record = vec![
        ("model", Some(model).filter(|model| !model.is_empty()).into()),
        ("source", period.map_or("unpriced", |period| period.source.as_str()).into()),
        ("since", period.and_then(since).into()),
    ];
    record.extend(dollars(KIND_NAMES, rates.map(|rates| rates.tokens.values())));
    record.push(("long_above", long.map(|long| long.above).into()));
    record.extend(dollars(LONG_RATE_FIELDS, long.map(|long| long.tokens.values())));
    record.extend([
        ("fast", factor(|rates| rates.fast)),
        ("priority", factor(|rates| rates.priority)),
        ("flex", factor(|rates| rates.flex)),
        ("regional", factor(|rates| rates.regional)),
        ("web_search", rates.map(|rates| rates.web_search.dollars()).into()),
        ("unpriced_calls", unpriced_calls.into()),
        ("ultrafast", factor(|rates| rates.ultrafast)),
    ]);
    record
}

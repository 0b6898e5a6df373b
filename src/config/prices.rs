//! One model's entry under `[prices]`.

use chrono::{NaiveDate, NaiveTime};

use super::entry::{Entry, Problem};
use crate::model::{Money, Time};
use crate::pricing::{ByKind, Factor, KIND_NAMES, Patch, Prices};

const OTHER_KEYS: [&str; 8] =
    ["since", "long_context", "fast", "priority", "ultrafast", "flex", "regional", "web_search"];

/// Reads a table of rates, or a list of them for a price that changed.
pub fn read(model: Entry, prices: &mut Prices) -> Result<(), Problem> {
    let mut patches = Vec::new();
    for table in model.list().unwrap_or_else(|| vec![model]) {
        patches.push((patch(table)?, table));
    }
    patches.sort_by_key(|((since, _), _)| *since);
    patches.into_iter().try_for_each(|((since, patch), table)| {
        let added = prices.add_override(model.key, since, patch);
        added.map_err(|reason| table.problem(format!("{:?} {reason}", model.key)))
    })
}

fn patch(table: Entry) -> Result<(Time, Patch), Problem> {
    let (mut since, mut patch) = (Time::MIN, Patch::default());
    for entry in table.table()? {
        let factor = || entry.number("a multiplier, such as 2 or 0.5").map(Factor::of);
        match entry.key {
            "since" => since = midnight(entry)?,
            "long_context" => long_context(entry, &mut patch)?,
            "fast" => patch.fast = Some(factor()?),
            "priority" => patch.priority = Some(factor()?),
            "ultrafast" => patch.ultrafast = Some(factor()?),
            "flex" => patch.flex = Some(factor()?),
            "regional" => patch.regional = Some(factor()?),
            "web_search" => {
                patch.web_search = Some(Money::from_dollars(entry.number("dollars a search, such as 0.01")?));
            }
            _ => token_rate(entry, &mut patch.tokens, &OTHER_KEYS)?,
        }
    }
    Ok((since, patch))
}

fn long_context(table: Entry, patch: &mut Patch) -> Result<(), Problem> {
    for entry in table.table()? {
        match entry.key {
            "above" => patch.long_above = Some(entry.number("a number of tokens, such as 200000")? as u64),
            _ => token_rate(entry, &mut patch.long_tokens, &["above"])?,
        }
    }
    Ok(())
}

fn token_rate(entry: Entry, rates: &mut ByKind<Option<Money>>, other_keys: &[&str]) -> Result<(), Problem> {
    let rate = match entry.key {
        "input" => &mut rates.input,
        "output" => &mut rates.output,
        "cache_read" => &mut rates.cache_read,
        "cache_write" => &mut rates.cache_write,
        "cache_write_1h" => &mut rates.cache_write_1h,
        // TOML reads `[prices.gpt-5.5]` as a table `5` inside `gpt-5`.
        key if entry.value.get_ref().is_table() && key.starts_with(|c: char| c.is_ascii_digit()) => {
            return Err(entry.problem(r#"put a model's name that has dots in quotes: [prices."gpt-5.5"]"#));
        }
        _ => return Err(entry.unknown(&[&KIND_NAMES, other_keys].concat())),
    };
    *rate = Some(Money::from_dollars(entry.number("dollars per million tokens, such as 2.50")?));
    Ok(())
}

/// The start, in UTC, of a date written with or without quotes.
fn midnight(entry: Entry) -> Result<Time, Problem> {
    let value = entry.value.get_ref();
    let text = value.as_datetime().map(ToString::to_string).or_else(|| value.as_str().map(str::to_owned));
    let date = text.and_then(|text| text.parse::<NaiveDate>().ok());
    date.and_then(|date| Time::from_millis(date.and_time(NaiveTime::MIN).and_utc().timestamp_millis()))
        .ok_or_else(|| entry.must_be("a date, such as 2026-12-01"))
}

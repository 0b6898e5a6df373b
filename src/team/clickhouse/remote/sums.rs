//! A [`Usage`] as columns that a query can sum, and sum again.

use anyhow::Result;

use super::Record;
use super::sql::list;
use crate::model::{Basis, Cause, Causes, Known, Money, Tokens, Usage};

const TOKENS: [&str; 7] =
    ["input", "cache_read", "cache_write", "cache_write_1h", "output", "reasoning", "web_searches"];
const COUNTS: [&str; 6] =
    ["calls", "subagent_calls", "unpriced_calls", "cost_nanos", "idle_miss_nanos", "model_miss_nanos"];
/// Of these a sum has the highest. Each is given for one slice.
const LEVELS: [(&str, &str); 3] = [
    ("is_priced", "isNotNull(cost_nanos)"),
    ("known", "if(is_idle, 0, 1 + isNotNull(output) + isNotNull(input))"),
    ("doubt", "(basis = 'estimated') + 2 * (basis = 'partial')"),
];
const KNOWN: [Option<Known>; 4] =
    [None, Some(Known::Nothing), Some(Known::OutputOnly), Some(Known::Everything)];

/// `other` has no column: it is what the rest leave of the cost.
pub fn explained() -> impl Iterator<Item = (Cause, String)> {
    let causes = Cause::ALL.into_iter().filter(|&cause| cause != Cause::Other);
    causes.map(|cause| (cause, format!("{}_nanos", cause.as_str())))
}

fn summed() -> impl Iterator<Item = String> {
    TOKENS.into_iter().chain(COUNTS).map(str::to_owned).chain(explained().map(|(_, column)| column))
}

/// Over rows of slices. Each sum is named `all_` and its column.
pub fn of_slices() -> String {
    let sums = summed().map(|column| format!("sum(ifNull({column}, 0)) AS all_{column}"));
    list(sums.chain(LEVELS.map(|(name, level)| format!("max({level}) AS all_{name}"))))
}

/// Over rows of sums, under the same names.
pub fn of_sums() -> String {
    let sums = summed().map(|column| format!("sum(all_{column}) AS all_{column}"));
    list(sums.chain(LEVELS.map(|(name, _)| format!("max(all_{name}) AS all_{name}"))))
}

pub fn usage(record: &Record) -> Result<Usage> {
    let count = |column: &str| record.number::<u64>(&format!("all_{column}"));
    let money = |column: &str| record.number(&format!("all_{column}")).map(Money);
    let (cost, mut causes) = (money("cost_nanos")?, Causes::default());
    for (cause, column) in explained() {
        causes[cause] = money(&column)?;
    }
    causes[Cause::Other] = cost - causes.total();
    (causes.idle_miss, causes.model_miss) = (money("idle_miss_nanos")?, money("model_miss_nanos")?);
    Ok(Usage {
        calls: count("calls")?,
        subagent_calls: count("subagent_calls")?,
        tokens: Tokens {
            input: count("input")?,
            cache_read: count("cache_read")?,
            cache_write: count("cache_write")?,
            cache_write_1h: count("cache_write_1h")?,
            output: count("output")?,
            reasoning: count("reasoning")?,
            web_searches: count("web_searches")?,
        },
        known: record.one_of("all_known", &KNOWN)?,
        cost: (count("is_priced")? > 0).then_some(cost),
        causes,
        limit: None,
        unpriced_calls: count("unpriced_calls")?,
        basis: record.one_of("all_doubt", &Basis::ALL)?,
    })
}

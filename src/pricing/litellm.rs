//! LiteLLM's `model_prices_and_context_window.json`, as changes to the built-in table.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, ensure};
use serde_json::{Map, Value};

use super::names::{canonical, snapshot};
use super::{ByKind, Factor, Patch, table};
use crate::model::{Money, Name};
use crate::text::BYTE_ORDER_MARK;

/// Providers that sell their own models. The others resell them, often at other prices.
const MAKERS: [&str; 9] =
    ["anthropic", "openai", "gemini", "deepseek", "minimax", "mistral", "moonshot", "xai", "zai"];

const INPUT: &str = "input_cost_per_token";

pub struct PriceList {
    /// What the list says of each model beyond the built-in table; `None` where they agree.
    pub changes: BTreeMap<Name, Option<Patch>>,
    /// The entries that were left out for a price that cannot be one, each with the cause.
    pub rejected: Vec<String>,
}

struct Offer<'a> {
    key: &'a str,
    is_resold: bool,
    patch: Patch,
}

impl PriceList {
    pub fn from_litellm(text: &str) -> anyhow::Result<Self> {
        let entries: Map<String, Value> = serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK))
            .context("expected LiteLLM's JSON, an object with an entry for each model")?;
        let (mut offers, mut rejected) = (Vec::new(), Vec::new());
        for (key, entry) in &entries {
            match offer(key, entry) {
                Ok(offer) => offers.extend(offer),
                Err(cause) => rejected.push(format!("{key}: {cause}")),
            }
        }
        ensure!(
            !offers.is_empty(),
            "{}",
            rejected
                .first()
                .map_or("no model in it has an input_cost_per_token and an output_cost_per_token", |first| {
                    first
                })
        );
        let changes = choose(offers).into_iter().map(|(name, patch)| {
            let patch = beyond_table(&canonical(&name), patch);
            (name, (patch != Patch::default()).then_some(patch))
        });
        Ok(Self { changes: changes.collect(), rejected })
    }
}

/// One offer for each name: its maker's, else that with the plainest key, which has no region in it.
fn choose(mut offers: Vec<Offer>) -> BTreeMap<Name, Patch> {
    let mut from_maker: BTreeSet<_> =
        offers.iter().filter(|offer| !offer.is_resold).map(|offer| canonical(offer.key)).collect();
    // Resellers go on listing retired models. Only a list of nothing else is meant to beat the table.
    if !from_maker.is_empty() {
        from_maker.extend(table::TABLE.iter().map(|row| Name::new_static(row.model)));
    }
    offers.retain(|offer| !offer.is_resold || !from_maker.contains(&canonical(offer.key)));
    offers.sort_by_key(|offer| (offer.key.len(), offer.key));
    let mut chosen = BTreeMap::new();
    for offer in offers {
        chosen.entry(snapshot(offer.key)).or_insert(offer.patch);
    }
    // The latest snapshot stands in for a model that is listed only with dates.
    for (name, patch) in chosen.clone().into_iter().rev() {
        chosen.entry(canonical(&name)).or_insert(patch);
    }
    chosen
}

/// The list has no dates. Where its rates are those of some period in the table, it describes that
/// period, and must not flatten the others.
fn beyond_table(model: &str, patch: Patch) -> Patch {
    let described = table::rows(model).filter(|row| {
        patch.tokens.input == Some(row.rates.tokens.input)
            && patch.tokens.output == Some(row.rates.tokens.output)
    });
    // Periods may differ in no more than a tier's factor.
    let mut changes = described.map(|row| patch.without(&row.rates)).collect::<Vec<_>>();
    changes.sort_by_key(|change| *change == Patch::default());
    changes.pop().unwrap_or(patch)
}

/// `None` for what is no language model or has no price; LiteLLM writes an unknown price as zero.
fn offer<'a>(key: &'a str, entry: &Value) -> Result<Option<Offer<'a>>, String> {
    let is_text =
        entry["mode"].as_str().is_none_or(|mode| ["chat", "responses", "completion"].contains(&mode));
    if !is_text || key.trim().is_empty() || key.contains(char::is_control) {
        return Ok(None);
    }
    let tokens = rates(entry, "")?;
    let (Some(input), Some(output)) = (tokens.input, tokens.output) else { return Ok(None) };
    if input + output == Money::ZERO {
        return Ok(None);
    }
    let tier = |suffix| -> Result<_, String> {
        let rate = rates(entry, suffix)?.input.filter(|_| input > Money::ZERO);
        Ok(rate.map(|rate| Factor::of(rate.dollars() / input.dollars())))
    };
    let factor = |name| Ok::<_, String>(number(&entry["provider_specific_entry"], name)?.map(Factor::of));
    let priority = tier("_priority")?;
    let thousands = long_context_thousands(entry);
    let patch = Patch {
        tokens,
        long_above: thousands.map(|thousands| u64::from(thousands) * 1000),
        long_tokens: match thousands {
            Some(thousands) => rates(entry, &format!("_above_{thousands}k_tokens"))?,
            None => ByKind::default(),
        },
        fast: factor("fast")?.or(priority),
        priority,
        flex: tier("_flex")?,
        ultrafast: tier("_ultrafast")?,
        regional: factor("us")?,
        web_search: number(&entry["search_context_cost_per_query"], "search_context_size_medium")?
            .map(Money::from_dollars),
    };
    let is_resold = snapshot(key) != key
        && entry["litellm_provider"].as_str().is_some_and(|provider| !MAKERS.contains(&provider));
    Ok(Some(Offer { key, is_resold, patch }))
}

/// The lowest `N` among fields named `input_cost_per_token_above_Nk_tokens`.
fn long_context_thousands(entry: &Value) -> Option<u32> {
    let threshold = |field: &String| {
        field.strip_prefix(INPUT)?.strip_prefix("_above_")?.strip_suffix("k_tokens")?.parse().ok()
    };
    entry.as_object()?.keys().filter_map(threshold).min()
}

/// The list has dollars per token, and a tier's fields have the same names with a suffix.
fn rates(entry: &Value, suffix: &str) -> Result<ByKind<Option<Money>>, String> {
    let per_million = |field: &str| -> Result<_, String> {
        Ok(number(entry, &format!("{field}{suffix}"))?.map(|dollars| Money::from_dollars(dollars * 1e6)))
    };
    Ok(ByKind {
        input: per_million(INPUT)?,
        output: per_million("output_cost_per_token")?,
        cache_read: per_million("cache_read_input_token_cost")?,
        // Zero here means no surcharge, not that the tokens are free.
        cache_write: per_million("cache_creation_input_token_cost")?.filter(|rate| *rate > Money::ZERO),
        cache_write_1h: per_million("cache_creation_input_token_cost_above_1hr")?
            .filter(|rate| *rate > Money::ZERO),
    })
}

/// Lists converted from LiteLLM's YAML have numbers such as `3e-06` in quotes.
fn number(entry: &Value, field: &str) -> Result<Option<f64>, String> {
    let value = &entry[field];
    match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
        Some(number) if (0.0..=1000.0).contains(&number) => Ok(Some(number)),
        _ if value.is_null() => Ok(None),
        _ => Err(format!("{field} is {value}, which is no price")),
    }
}

//! Copilot's usage figures, as its events and its store give them, and what they mean.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::jsonl::{Count, Text, Wide};
use crate::model::{Call, Known, Money, Name, Tokens};

/// An AI credit is 10⁹ nano-AIU and costs a cent.
const NANO_AIU_PER_NANO_DOLLAR: u64 = 100;

/// Zero is what a session with its own provider shows: unknown, not free.
pub fn money(nano_aiu: Wide) -> Option<Money> {
    let nanos = (nano_aiu.0 + NANO_AIU_PER_NANO_DOLLAR / 2) / NANO_AIU_PER_NANO_DOLLAR;
    (nanos > 0).then_some(Money(nanos.cast_signed()))
}

/// Takes the cache out of `prompt`, which includes it in all of Copilot's files.
fn disjoint(prompt: u64, cache_read: u64, cache_write: u64, output: u64, reasoning: u64) -> Tokens {
    let input = prompt.saturating_sub(cache_read + cache_write);
    Tokens { input, cache_read, cache_write, output, reasoning: reasoning.min(output), ..Tokens::default() }
}

/// `session.usage_record`.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub struct Record<'a> {
    pub usage: Usage<'a>,
}

/// `session.compaction_start` and `session.compaction_complete`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Compaction<'a> {
    pub trigger: Option<Text<'a>>,
    pub success: Option<bool>,
    pub compaction_tokens_used: Option<Usage<'a>>,
}

/// One call's figures.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Usage<'a> {
    model: Option<Text<'a>>,
    input_tokens: Option<Count>,
    output_tokens: Option<Count>,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    reasoning_tokens: Count,
    copilot_usage: Option<Bill<'a>>,
    pub parent_tool_call_id: Option<Text<'a>>,
    pub accounting: Option<Accounting<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Bill<'a> {
    total_nano_aiu: Wide,
    token_details: Option<Vec<BillItem<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct BillItem<'a> {
    token_type: Text<'a>,
    token_count: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Accounting<'a> {
    pub source_session_id: Option<Text<'a>>,
}

impl Usage<'_> {
    /// The call, still without its key, time and skill.
    pub fn call(&self, default_model: &Name) -> Call {
        let known = match (self.input_tokens, self.output_tokens) {
            (Some(_), Some(_)) => Known::Everything,
            (Some(_), None) => Known::PromptOnly,
            (None, Some(_)) => Known::OutputOnly,
            (None, None) => Known::Nothing,
        };
        // 1.0.74 reports a compaction's cache writes in its bill alone.
        let tokens = disjoint(
            self.input_tokens.unwrap_or_default().0,
            self.cache_read_tokens.0.max(self.billed_tokens("cache_read")),
            self.cache_write_tokens.0.max(self.billed_tokens("cache_write")),
            self.output_tokens.unwrap_or_default().0,
            self.reasoning_tokens.0,
        );
        Call {
            model: self.model.as_ref().map_or_else(|| default_model.clone(), Text::name),
            tokens,
            known,
            billed: self.copilot_usage.as_ref().and_then(|bill| money(bill.total_nano_aiu)),
            ..Call::default()
        }
    }

    fn billed_tokens(&self, kind: &str) -> u64 {
        let items = self.copilot_usage.iter().flat_map(|bill| bill.token_details.iter().flatten());
        items.filter(|item| &*item.token_type == kind).map(|item| item.token_count.0).sum()
    }
}

/// `session.shutdown` and `session.usage_checkpoint`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Rollup<'a> {
    pub shutdown_type: Option<Text<'a>>,
    pub total_nano_aiu: Wide,
    pub model_metrics: BTreeMap<Name, ModelMetrics>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelMetrics {
    pub requests: Requests,
    usage: Option<Sums>,
    token_details: Option<BilledSums>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Requests {
    pub count: Count,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sums {
    input_tokens: Wide,
    output_tokens: Wide,
    cache_read_tokens: Wide,
    cache_write_tokens: Wide,
    reasoning_tokens: Wide,
}

/// Disjoint, unlike [`Sums`], but optional, and with compactions mixed in.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BilledSums {
    input: BilledSum,
    cache_read: BilledSum,
    cache_write: BilledSum,
    output: BilledSum,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BilledSum {
    token_count: Wide,
}

impl ModelMetrics {
    /// The model's tokens, without compactions. The bill's split wins where it is of the same calls.
    pub fn tokens(&self) -> Tokens {
        let summed = self.usage.as_ref().map(|sums| {
            let Sums { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, .. } = sums;
            let reasoning = sums.reasoning_tokens.0;
            disjoint(input_tokens.0, cache_read_tokens.0, cache_write_tokens.0, output_tokens.0, reasoning)
        });
        let billed = self.token_details.as_ref().map(|sums| Tokens {
            input: sums.input.token_count.0,
            cache_read: sums.cache_read.token_count.0,
            cache_write: sums.cache_write.token_count.0,
            output: sums.output.token_count.0,
            ..summed.unwrap_or_default()
        });
        let of_the_same_calls = |billed: &Tokens| {
            summed.is_none_or(|summed| (summed.prompt(), summed.output) == (billed.prompt(), billed.output))
        };
        billed.filter(of_the_same_calls).or(summed).unwrap_or_default()
    }
}

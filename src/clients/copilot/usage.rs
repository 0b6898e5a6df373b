//! Copilot's usage figures, as its events and its store give them, and what they mean.

use std::collections::BTreeMap;

use crate::jsonl::{Count, Text, Wide, record};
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

record! {
    /// `session.usage_record`.
    pub struct Record<'a> {
        "usage" required => pub usage: Usage<'a>,
    }

    /// `session.compaction_start` and `session.compaction_complete`.
    pub struct Compaction<'a> {
        "trigger" => pub trigger: Option<Text<'a>>,
        "success" => pub success: Option<bool>,
        "compactionTokensUsed" => pub compaction_tokens_used: Option<Usage<'a>>,
    }

    /// One call's figures.
    pub struct Usage<'a> {
        "model" => model: Option<Text<'a>>,
        "inputTokens" => input_tokens: Option<Count>,
        "outputTokens" => output_tokens: Option<Count>,
        "cacheReadTokens" => cache_read_tokens: Count,
        "cacheWriteTokens" => cache_write_tokens: Count,
        "reasoningTokens" => reasoning_tokens: Count,
        "copilotUsage" => copilot_usage: Option<Bill<'a>>,
        "parentToolCallId" => pub parent_tool_call_id: Option<Text<'a>>,
        "accounting" => pub accounting: Option<Accounting<'a>>,
    }

    struct Bill<'a> {
        "totalNanoAiu" => total_nano_aiu: Wide,
        "tokenDetails" => token_details: Option<Vec<BillItem<'a>>>,
    }

    struct BillItem<'a> {
        "tokenType" => token_type: Text<'a>,
        "tokenCount" => token_count: Count,
    }

    pub struct Accounting<'a> {
        "sourceSessionId" => pub source_session_id: Option<Text<'a>>,
    }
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
            model: self.model.as_ref().map_or_else(|| default_model.clone(), Text::model),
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

record! {
    /// `session.shutdown` and `session.usage_checkpoint`.
    pub struct Rollup<'a> {
        "shutdownType" => pub shutdown_type: Option<Text<'a>>,
        "totalNanoAiu" => pub total_nano_aiu: Wide,
        "modelMetrics" => pub model_metrics: BTreeMap<Name, ModelMetrics>,
    }

    pub struct ModelMetrics {
        "requests" => pub requests: Requests,
        "usage" => usage: Option<Sums>,
        "tokenDetails" => token_details: Option<BilledSums>,
    }

    pub struct Requests {
        "count" => pub count: Count,
    }

    struct Sums {
        "inputTokens" => input_tokens: Wide,
        "outputTokens" => output_tokens: Wide,
        "cacheReadTokens" => cache_read_tokens: Wide,
        "cacheWriteTokens" => cache_write_tokens: Wide,
        "reasoningTokens" => reasoning_tokens: Wide,
    }

    /// Disjoint, unlike [`Sums`], but optional, and with compactions mixed in.
    struct BilledSums {
        "input" => input: BilledSum,
        "cache_read" => cache_read: BilledSum,
        "cache_write" => cache_write: BilledSum,
        "output" => output: BilledSum,
    }

    struct BilledSum {
        "tokenCount" => token_count: Wide,
    }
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

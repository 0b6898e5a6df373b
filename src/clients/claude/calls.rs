//! From a response's `usage` to calls.

use super::keys;
use super::wire::{Reply, Usage};
use crate::jsonl::Text;
use crate::model::{Call, Key, Known, Name, Outcome, Tier, Time, Tokens};

/// The output count that opens a stream stays below this. Up to 2.1.39 a finished call can lack its
/// `stop_reason` too, and only its larger count tells it apart.
const PLACEHOLDER_OUTPUT_LIMIT: u64 = 64;
/// The model of replies that the client makes up itself.
const SYNTHETIC: &str = "<synthetic>";

/// The call of a request, as far as its usage describes it.
pub fn call(key: Key, time: Time, model: Name, usage: &Usage, has_stopped: bool) -> Call {
    let tokens = tokens(usage);
    let is_final = has_stopped || tokens.output >= PLACEHOLDER_OUTPUT_LIMIT;
    Call {
        key,
        time,
        model,
        tier: match (usage.speed.as_deref(), usage.service_tier.as_deref()) {
            (Some("fast"), _) => Tier::Fast,
            (_, Some("priority")) => Tier::Priority,
            _ => Tier::Standard,
        },
        regional: !matches!(usage.inference_geo.as_deref(), None | Some("" | "global" | "not_available")),
        tokens,
        known: if is_final { Known::Everything } else { Known::PromptOnly },
        ..Call::default()
    }
}

fn tokens(usage: &Usage) -> Tokens {
    let split = usage.cache_creation.unwrap_or_default();
    let (for_minutes, for_an_hour) = (split.ephemeral_5m_input_tokens.0, split.ephemeral_1h_input_tokens.0);
    let output = usage.output_tokens.0;
    Tokens {
        input: usage.input_tokens.0,
        cache_read: usage.cache_read_input_tokens.0,
        cache_write: usage.cache_creation_input_tokens.0.max(for_minutes + for_an_hour),
        cache_write_1h: for_an_hour,
        output,
        reasoning: usage.output_tokens_details.unwrap_or_default().thinking_tokens.0.min(output),
        web_searches: usage.server_tool_use.unwrap_or_default().web_search_requests.0,
    }
}

impl Reply<'_> {
    pub fn is_synthetic(&self) -> bool {
        &*self.model == SYNTHETIC
    }

    /// The call that gave this reply, unless nothing was billed or this is a copy with its counts erased.
    pub fn call(&self, request_id: Option<&str>, uuid: &str, turn: Key, time: Time) -> Option<Call> {
        let usage = self.usage.as_ref().filter(|_| !self.is_synthetic())?;
        let mut call = call(Key::default(), time, self.model.name(), usage, self.stop_reason.is_some());
        let id = self.id.as_deref().or(request_id).unwrap_or(uuid);
        call.key = keys::call(id, &call.tokens, request_id, turn);
        (!call.tokens.is_zero()).then_some(call)
    }

    /// The calls to an advisor model that `of` made. Its own counts leave them out.
    pub fn advisor_calls(&self, of: &Call) -> Vec<Call> {
        let Some(Usage { iterations: Some(advice), .. }) = &self.usage else { return Vec::new() };
        let calls = advice.0.iter().zip(0..).map(|(usage, index)| {
            let model = usage.model.as_ref().map(Text::name).unwrap_or_default();
            let advice = call(of.key.and_number(index), of.time, model, usage, true);
            Call { regional: of.regional, skill: of.skill.clone(), claim: of.claim, ..advice }
        });
        calls.collect()
    }

    /// How the turn stands after this line. Without a `stop_reason`, text ends it until more comes.
    pub fn outcome(&self) -> Outcome {
        let is_closing = match self.stop_reason.as_deref() {
            Some(reason) => !matches!(reason, "tool_use" | "pause_turn"),
            None => self.blocks().last().is_some_and(|block| &*block.kind == "text"),
        };
        if is_closing { Outcome::Completed } else { Outcome::Open }
    }
}

//! From a response's `usage` to calls.

use super::usage::{Counts, Iteration};
use super::wire::{Reply, ReplyBlock};
use crate::jsonl::{self, Raw, Text, record};
use crate::model::{Call, Key, Known, Money, Name, Outcome, Time};

/// The output count that opens a stream stays below this. Up to 2.1.39 a finished call can lack its
/// `stop_reason` too, and only its larger count tells it apart.
const PLACEHOLDER_OUTPUT_LIMIT: u64 = 64;
/// The model of replies that the client makes up itself.
const SYNTHETIC: &str = "<synthetic>";
/// The categories in which a refusal is billed even if it comes before any output.
const BILLED_REFUSALS: [&str; 3] = ["bio", "frontier_llm", "reasoning_extraction"];

record! {
    /// Says who declined a request, or why.
    struct Refusal<'a> {
        "model" => model: Option<Text<'a>>,
        "category" => category: Option<Text<'a>>,
    }
}

impl<'a> Refusal<'a> {
    fn of(raw: Option<&Raw<'a>>) -> Self {
        raw.and_then(|raw| jsonl::parse(raw.0).ok()).unwrap_or_default()
    }

    fn is_billed(&self) -> bool {
        self.category.as_deref().is_some_and(|category| BILLED_REFUSALS.contains(&category))
    }
}

/// The call of a request, as far as its usage describes it.
pub fn call<I>(key: Key, time: Time, model: Name, usage: &Counts<I>, has_stopped: bool) -> Call {
    let tokens = usage.tokens();
    let is_final = has_stopped || tokens.output >= PLACEHOLDER_OUTPUT_LIMIT;
    Call {
        key,
        time,
        model,
        tier: usage.tier(),
        regional: usage.is_regional(),
        tokens,
        known: if is_final { Known::Everything } else { Known::PromptOnly },
        ..Call::default()
    }
}

impl Reply<'_> {
    pub fn is_synthetic(&self) -> bool {
        &*self.model == SYNTHETIC
    }

    /// The call that gave this reply, still without a key, unless none was made or this is a copy with
    /// its counts erased.
    pub fn call(&self, asked_model: Option<&Text>, time: Time) -> Option<Call> {
        let usage = self.usage.as_ref().filter(|_| !self.is_synthetic())?;
        let mut call = call(Key::default(), time, self.model.model(), usage, self.stop_reason.is_some());
        call.asked_model =
            asked_model.filter(|asked| **asked != self.model && !self.fell_back()).map(Text::model);
        let is_refusal = self.stop_reason.as_deref() == Some("refusal") && call.tokens.output == 0;
        if is_refusal && !Refusal::of(self.stop_details.as_ref()).is_billed() {
            call.billed = Some(Money::ZERO);
        }
        (!call.tokens.is_zero()).then_some(call)
    }

    fn fell_back(&self) -> bool {
        self.usage.as_ref().is_some_and(|usage| usage.iterations_of("fallback_message").next().is_some())
    }

    /// What was billed within the request of `main` and is left out of its counts: consultations of an
    /// advisor, compaction by the server, and the attempts of models that declined.
    pub fn inner_calls(&self, main: &Call) -> Vec<Call> {
        let Some(usage) = &self.usage else { return Vec::new() };
        let inner = |key: Key, time, usage: &Iteration| {
            let model = usage.model.as_ref().map(Text::model).unwrap_or_default();
            let call = call(key, time, model, usage, true);
            Call { regional: main.regional, skill: main.skill.clone(), claim: main.claim, ..call }
        };
        let of_kind = |kind| usage.iterations_of(kind).zip(0..);
        let mut calls: Vec<Call> = of_kind("advisor_message")
            .map(|(usage, index)| inner(main.key.and_number(index), main.time, usage))
            .collect();
        let before =
            |kind, index, usage| inner(main.key.and(kind).and_number(index), main.time.plus_ms(-1), usage);
        calls.extend(of_kind("compaction").map(|(usage, index)| Call {
            model: main.model.clone(),
            asked_model: main.asked_model.clone(),
            compaction: true,
            ..before("compaction", index, usage)
        }));
        if self.fell_back() {
            let attempts = of_kind("message").map(|(usage, index)| before("attempt", index, usage));
            calls
                .extend(attempts.filter(|call| call.tokens.output > 0 || self.bills_refusal_by(&call.model)));
        }
        calls
    }

    fn bills_refusal_by(&self, model: &str) -> bool {
        let is_by_model =
            |block: &&ReplyBlock| Refusal::of(block.from.as_ref()).model.as_deref() == Some(model);
        self.blocks().iter().filter(is_by_model).any(|block| Refusal::of(block.trigger.as_ref()).is_billed())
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

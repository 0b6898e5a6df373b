//! The running totals (`cost-state`) that the client writes on leaving a session.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::keys;
use super::wire::{CostState, ModelUsage};
use crate::jsonl::{BadLine, Text};
use crate::model::{Call, Facts, Key, Lineage, ModelTotal, Name, Time, Tokens, Total};

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    /// The latest time seen. A total has none of its own.
    clock: Time,
    /// The last total, until the session goes on and so ends its span.
    unbounded: Option<(Key, Name)>,
    /// The session from which the last copied call came.
    parent: Option<Name>,
    /// The main thread's calls, in the order of the sessions that made them.
    stretches: Vec<Stretch>,
    /// The last call and what was added for it, which its further lines replace.
    last_call: Option<(Key, Tokens)>,
}

/// Successive calls from one session.
#[derive(Serialize, Deserialize)]
struct Stretch {
    /// `None` where the lines name no other session.
    origin: Option<Name>,
    earliest: Time,
    latest: Time,
    by_model: BTreeMap<Name, Tokens>,
}

impl Totals {
    /// Notes a line of the conversation.
    pub fn advance(&mut self, time: Time, facts: &mut Facts) {
        if time > self.clock {
            if let Some((key, session)) = self.unbounded.take() {
                let through = Some(time.plus_ms(-1));
                facts.total(Total { key, session, time: self.clock, through, ..Total::default() });
            }
            self.clock = time;
        }
    }

    /// Notes the other session that a reply names as its origin, if any.
    pub fn note_origin(&mut self, origin: Option<&Text>) {
        if let Some(origin) = origin {
            self.parent = Some(origin.name());
        }
    }

    /// Notes one line of a call on the main thread.
    pub fn note_call(&mut self, origin: Option<&Text>, call: &Call) {
        let origin = origin.map(Text::name);
        if self.stretches.last().is_none_or(|stretch| stretch.origin != origin) {
            let by_model = BTreeMap::new();
            self.stretches.push(Stretch { origin, earliest: call.time, latest: call.time, by_model });
        }
        let Some(stretch) = self.stretches.last_mut() else { return };
        let counted = self.last_call.filter(|(key, _)| *key == call.key).unwrap_or_default().1;
        let tokens = Tokens { output: call.tokens.output.max(counted.output), ..call.tokens };
        self.last_call = Some((call.key, tokens));
        let sum =
            stretch.by_model.entry(call.asked_model.as_ref().unwrap_or(&call.model).clone()).or_default();
        *sum = sum.zip(counted, u64::saturating_sub);
        *sum += tokens;
        stretch.latest = stretch.latest.max(call.time);
    }

    fn sum(&self, is_wanted: impl Fn(&Stretch) -> bool) -> Vec<ModelTotal> {
        let mut sums = BTreeMap::<&Name, Tokens>::new();
        for (model, tokens) in self.stretches.iter().filter(|it| is_wanted(it)).flat_map(|it| &it.by_model) {
            *sums.entry(model).or_default() += *tokens;
        }
        sums.into_iter().map(|(model, tokens)| ModelTotal { model: model.clone(), tokens }).collect()
    }

    pub fn read(&mut self, line: &CostState, facts: &mut Facts) -> Result<(), BadLine> {
        let start = line.start_time.and_then(|start| Time::from_millis(start.0.cast_signed()));
        let (lineage, session) = (keys::lineage(start, &line.session_id), line.session_id.name());
        if start.is_none() && self.clock == Time::default() {
            return Err(BadLine);
        }
        let start = start.unwrap_or_default();
        // Of two totals with nothing between them, the second is the later.
        self.clock = self.clock.max(start).plus_ms(1);
        let key = lineage.and_number(self.clock.0);
        // `/branch` copies calls too, but starts a new total after them.
        let copied = self.sum(|stretch| stretch.origin.is_some() && stretch.latest >= start);
        let own = self.sum(|stretch| stretch.origin.is_none() && stretch.earliest >= start);
        facts.total(Total {
            key,
            session: session.clone(),
            time: self.clock,
            covers_compaction: true,
            models: line.model_usage.iter().map(|(model, usage)| model_total(model, usage)).collect(),
            lineage: Some(Lineage { key: lineage, parent: self.parent.clone(), copied, own }),
            ..Total::default()
        });
        self.unbounded = Some((key, session));
        Ok(())
    }
}

fn model_total(model: &str, usage: &ModelUsage) -> ModelTotal {
    let tokens = Tokens {
        input: usage.input_tokens.0,
        cache_read: usage.cache_read_input_tokens.0,
        cache_write: usage.cache_creation_input_tokens.0,
        cache_write_1h: usage.cache_creation_ephemeral_1h_input_tokens.0,
        output: usage.output_tokens.0,
        reasoning: usage.thinking_tokens.0,
        web_searches: usage.web_search_requests.0,
    };
    ModelTotal { model: Text(model.into()).model(), tokens }
}

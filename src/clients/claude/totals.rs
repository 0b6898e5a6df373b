//! The running totals (`cost-state`) that the client writes on leaving a session.

use serde::{Deserialize, Serialize};

use super::keys;
use super::wire::{CostState, ModelUsage};
use crate::jsonl::{BadLine, Text};
use crate::model::{Call, Facts, Key, Lineage, ModelTotal, Name, Time, Tokens, Total};

/// More than the sessions in a chain of forks, times their models.
const MAX_COPIED_SUMS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    /// The latest time seen. A total has none of its own.
    clock: Time,
    /// The last total, until the session goes on and so ends its span.
    unbounded: Option<(Key, Name)>,
    /// The session from which the last copied call came.
    parent: Option<Name>,
    copied: Vec<Copied>,
    /// The last copied call, whose further lines must not count again.
    last_copy: Option<(Key, Tokens)>,
}

/// The calls copied from one session, for one model.
#[derive(Serialize, Deserialize)]
struct Copied {
    session: Name,
    latest: Time,
    sum: ModelTotal,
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

    /// Notes a line that was copied from the session `origin`.
    pub fn note_copy(&mut self, origin: &Text, call: Option<&Call>) {
        let session = origin.name();
        self.parent = Some(session.clone());
        let Some(call) = call else { return };
        let counted = self.last_copy.filter(|(key, _)| *key == call.key).unwrap_or_default().1;
        self.last_copy = Some((call.key, counted.zip(call.tokens, u64::max)));
        let tokens = call.tokens.zip(counted, u64::saturating_sub);
        let has_room = self.copied.len() < MAX_COPIED_SUMS;
        match self
            .copied
            .iter_mut()
            .find(|copied| copied.session == session && copied.sum.model == call.model)
        {
            Some(copied) => {
                copied.sum.tokens += tokens;
                copied.latest = copied.latest.max(call.time);
            }
            None if has_room => {
                let sum = ModelTotal { model: call.model.clone(), tokens };
                self.copied.push(Copied { session, latest: call.time, sum });
            }
            None => {}
        }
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
        let inherited = self.copied.iter().filter(|copied| copied.latest >= start);
        let copied = inherited.map(|copied| copied.sum.clone()).collect();
        facts.total(Total {
            key,
            session: session.clone(),
            time: self.clock,
            covers_compaction: true,
            models: line.model_usage.iter().map(|(model, usage)| model_total(model, usage)).collect(),
            lineage: Some(Lineage { key: lineage, parent: self.parent.clone(), copied }),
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
    ModelTotal { model: Text(model.into()).name(), tokens }
}

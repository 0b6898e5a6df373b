use super::{Call, MINUTE_MS, Name, RunId, Time};

/// What some calls of a thread leave behind for the causes of later ones. Adding is the same in any order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// The first call's time, and its prompt less its turn's own text.
    pub first: Option<(Time, u64)>,
    pub least_prompt: Option<u64>,
    pub last: Option<LastCall>,
    /// When the cache was last written, and whether for an hour.
    pub last_write: Option<(Time, bool)>,
    pub compacted: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LastCall {
    pub time: Time,
    pub prompt: u64,
    /// What it left in the context: its prompt, and its output less its reasoning.
    pub carried: u64,
    pub model: Name,
    pub run: RunId,
}

impl Marks {
    /// Of one call, whose turn opened with so many tokens of text.
    pub fn of(call: &Call, run: RunId, opening_tokens: u64) -> Self {
        let &Call { time, tokens, .. } = call;
        if call.compaction {
            return Self { compacted: Some(time), ..Self::default() };
        }
        let prompt = tokens.prompt();
        let carried = prompt.saturating_add(tokens.output.saturating_sub(tokens.reasoning));
        Self {
            first: Some((time, prompt.saturating_sub(opening_tokens))),
            least_prompt: Some(prompt),
            last: Some(LastCall { time, prompt, carried, model: call.model.clone(), run }),
            last_write: (tokens.cache_write > 0).then_some((time, tokens.cache_write_1h > 0)),
            compacted: None,
        }
    }

    pub fn add(&mut self, Self { first, least_prompt, last, last_write, compacted }: Self) {
        self.first = self.first.into_iter().chain(first).min();
        self.least_prompt = self.least_prompt.into_iter().chain(least_prompt).min();
        self.last = self.last.take().max(last);
        self.last_write = self.last_write.max(last_write);
        self.compacted = self.compacted.max(compacted);
    }

    /// The tokens that the thread began with, which no later prompt can raise.
    pub fn startup(&self) -> u64 {
        self.first.map(|(_, tokens)| tokens).min(self.least_prompt).unwrap_or(0)
    }
}

/// How long a cache lasts after its last use.
pub fn cache_lifetime_ms(is_long_lived: bool) -> i64 {
    MINUTE_MS * if is_long_lived { 60 } else { 5 }
}

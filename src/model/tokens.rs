use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// What a request is billed for. `input`, `cache_read`, `cache_write` and `output` never overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tokens {
    /// Uncached input.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The part of `cache_write` kept for an hour; the rest is kept for five minutes.
    pub cache_write_1h: u64,
    pub output: u64,
    /// A part of `output`.
    pub reasoning: u64,
    /// Not tokens, but billed beside them.
    pub web_searches: u64,
}

impl Tokens {
    /// Everything that was sent to the model.
    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output)
    }

    pub fn is_zero(&self) -> bool {
        self.total() == 0 && self.web_searches == 0
    }

    /// Combines two sets count by count.
    #[must_use]
    pub fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            input: combine(self.input, other.input),
            cache_read: combine(self.cache_read, other.cache_read),
            cache_write: combine(self.cache_write, other.cache_write),
            cache_write_1h: combine(self.cache_write_1h, other.cache_write_1h),
            output: combine(self.output, other.output),
            reasoning: combine(self.reasoning, other.reasoning),
            web_searches: combine(self.web_searches, other.web_searches),
        }
    }

    /// Subtracts count by count, each stopping at zero.
    #[must_use]
    pub fn less(self, other: Self) -> Self {
        let mut rest = self.zip(other, u64::saturating_sub);
        rest.cache_write_1h = rest.cache_write_1h.min(rest.cache_write);
        rest.reasoning = rest.reasoning.min(rest.output);
        rest
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = self.zip(other, u64::saturating_add);
    }
}

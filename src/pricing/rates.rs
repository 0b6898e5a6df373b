//! What one model charges at one time, and the arithmetic on it.

use serde::{Deserialize, Serialize};

use crate::model::{Call, Money, Tier, Tokens};

const MILLION: i64 = 1_000_000;

/// The kinds of token as users write and read them, in the order of [`ByKind::values`].
pub const KIND_NAMES: [&str; 5] = ["input", "output", "cache_read", "cache_write", "cache_write_1h"];

/// One value for each kind of token that has a price of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByKind<T> {
    pub input: T,
    pub output: T,
    pub cache_read: T,
    pub cache_write: T,
    pub cache_write_1h: T,
}

impl<T: Copy> ByKind<T> {
    pub fn zip<U, V>(self, other: ByKind<U>, combine: impl Fn(T, U) -> V) -> ByKind<V> {
        ByKind {
            input: combine(self.input, other.input),
            output: combine(self.output, other.output),
            cache_read: combine(self.cache_read, other.cache_read),
            cache_write: combine(self.cache_write, other.cache_write),
            cache_write_1h: combine(self.cache_write_1h, other.cache_write_1h),
        }
    }

    pub fn values(self) -> [T; 5] {
        [self.input, self.output, self.cache_read, self.cache_write, self.cache_write_1h]
    }
}

/// The price of a million tokens of each kind.
pub type PerMillion = ByKind<Money>;

impl PerMillion {
    /// Anthropic charges 1.25 times the input rate to cache for five minutes, and twice for an hour.
    pub(super) const fn anthropic(input: Money, output: Money, cache_read: Money) -> Self {
        let (cache_write, cache_write_1h) = (Factor::of(1.25).times(input), Factor::of(2.0).times(input));
        Self { input, output, cache_read, cache_write, cache_write_1h }
    }

    /// Writing to the cache costs what any input does.
    pub(super) const fn plain(input: Money, output: Money, cache_read: Money) -> Self {
        Self { input, output, cache_read, cache_write: input, cache_write_1h: input }
    }

    fn cost(self, tokens: &Tokens) -> Money {
        let cache_write_1h = tokens.cache_write_1h.min(tokens.cache_write);
        let counts = ByKind {
            input: tokens.input,
            output: tokens.output,
            cache_read: tokens.cache_read,
            cache_write: tokens.cache_write - cache_write_1h,
            cache_write_1h,
        };
        let parts = self.zip(counts, |rate, count| i128::from(rate.0) * i128::from(count));
        divide(parts.values().into_iter().fold(0, i128::saturating_add), MILLION)
    }
}

/// A multiplier, in millionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Factor(i64);

impl Factor {
    pub const ONE: Self = Self(MILLION);

    pub const fn of(number: f64) -> Self {
        Self((number * MILLION as f64).round() as i64)
    }

    pub fn number(self) -> f64 {
        self.0 as f64 / MILLION as f64
    }

    pub(super) const fn times(self, amount: Money) -> Money {
        if self.0 == MILLION { amount } else { divide(amount.0 as i128 * self.0 as i128, MILLION) }
    }
}

/// To the nearest billionth of a dollar, saturating. Neither argument is ever negative.
pub(super) const fn divide(nanos: i128, by: i64) -> Money {
    let quotient = nanos.saturating_add(by as i128 / 2) / by as i128;
    Money(if quotient > i64::MAX as i128 { i64::MAX } else { quotient as i64 })
}

/// Dearer rates for the whole of a call whose prompt, cache included, has more than `above` tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct LongContext {
    pub above: u64,
    pub tokens: PerMillion,
}

/// All that a model charges. A tier for which no rate is published has the factor one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Rates {
    pub tokens: PerMillion,
    pub long_context: Option<LongContext>,
    pub fast: Factor,
    pub priority: Factor,
    pub flex: Factor,
    pub ultrafast: Factor,
    pub regional: Factor,
    /// For one search.
    pub web_search: Money,
}

impl Rates {
    pub(super) const fn flat(tokens: PerMillion) -> Self {
        Self {
            tokens,
            long_context: None,
            fast: Factor::ONE,
            priority: Factor::ONE,
            flex: Factor::ONE,
            ultrafast: Factor::ONE,
            regional: Factor::ONE,
            web_search: Money::ZERO,
        }
    }

    pub fn of_call(&self, call: &Call) -> Money {
        self.in_tier_and_region(call, self.of_tokens(&call.tokens)) + self.searches(&call.tokens)
    }

    /// What a call's long context adds to its price, and what its tier and region add to that.
    pub fn surcharges(&self, call: &Call) -> (Money, Money) {
        let plain = self.of_tokens(&call.tokens);
        (plain - self.tokens.cost(&call.tokens), self.in_tier_and_region(call, plain) - plain)
    }

    fn in_tier_and_region(&self, call: &Call, plain: Money) -> Money {
        let region = if call.regional { self.regional } else { Factor::ONE };
        region.times(self.factor(call.tier).times(plain))
    }

    fn of_tokens(&self, tokens: &Tokens) -> Money {
        let long_context = self.long_context.filter(|long| tokens.prompt() > long.above);
        long_context.map_or(self.tokens, |long| long.tokens).cost(tokens)
    }

    pub(super) fn factor(&self, tier: Tier) -> Factor {
        match tier {
            Tier::Standard | Tier::Unknown => Factor::ONE,
            Tier::Flex => self.flex,
            Tier::Priority => self.priority,
            Tier::Fast => self.fast,
            Tier::Ultrafast => self.ultrafast,
        }
    }

    pub fn of_sum(&self, tokens: &Tokens) -> Money {
        self.tokens.cost(tokens) + self.searches(tokens)
    }

    fn searches(&self, tokens: &Tokens) -> Money {
        Money(self.web_search.0.saturating_mul(tokens.web_searches.try_into().unwrap_or(i64::MAX)))
    }
}

//! Splitting a cost by the kind of token that it paid for.

use crate::attribute::apportion;
use crate::model::{Money, Time, Tokens, Usage};
use crate::pricing::Prices;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TokenKind {
    Input,
    CacheRead,
    CacheWrite,
    Output,
    /// Web searches, and what was billed for tokens that have no record or no list price.
    Other,
}

impl TokenKind {
    pub const ALL: [Self; 5] = [Self::Input, Self::CacheRead, Self::CacheWrite, Self::Output, Self::Other];

    pub fn field(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::CacheRead => "cache_read",
            Self::CacheWrite => "cache_write",
            Self::Output => "output",
            Self::Other => "other",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Input => "uncached input",
            Self::CacheRead => "cache reads",
            Self::CacheWrite => "cache writes",
            Self::Output => "output",
            Self::Other => "other or unknown",
        }
    }

    /// `None` where the client did not record it.
    pub fn count_in(self, usage: &Usage) -> Option<u64> {
        let is_known = if self == Self::Output { usage.knows_output() } else { usage.knows_prompt() };
        is_known.then(|| self.of(&usage.tokens).total())
    }

    /// The counts of this kind alone.
    pub fn of(self, tokens: &Tokens) -> Tokens {
        let (none, &Tokens { input, cache_read, cache_write, cache_write_1h, output, web_searches, .. }) =
            (Tokens::default(), tokens);
        match self {
            Self::Input => Tokens { input, ..none },
            Self::CacheRead => Tokens { cache_read, ..none },
            Self::CacheWrite => Tokens { cache_write, cache_write_1h, ..none },
            Self::Output => Tokens { output, ..none },
            Self::Other => Tokens { web_searches, ..none },
        }
    }
}

/// Splits one model's cost in the proportions of its list prices. The parts add up exactly, also
/// where a tier or the client's own bill set the cost.
pub fn cost_by_kind(
    prices: &Prices,
    model: &str,
    time: Time,
    usage: &Usage,
) -> impl Iterator<Item = (TokenKind, Money)> + use<> {
    let list_price =
        |kind: TokenKind| prices.of_sum(model, time, &kind.of(&usage.tokens)).unwrap_or_default();
    let mut weights = TokenKind::ALL.map(|kind| list_price(kind).0.unsigned_abs());
    let cost = usage.cost.unwrap_or_default().0.unsigned_abs();
    let listed = weights.iter().fold(0, |sum: u64, &weight| sum.saturating_add(weight));
    if listed == 0 || !usage.knows_prompt() {
        weights[TokenKind::Other as usize] += cost.saturating_sub(listed);
    }
    let parts = apportion(cost, &weights);
    TokenKind::ALL.into_iter().zip(parts.into_iter().map(|part| Money(part.cast_signed())))
}

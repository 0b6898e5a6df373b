//! Some of a model's rates, to be laid over what is already known of it.

use serde::{Deserialize, Serialize};

use super::rates::{ByKind, Factor, LongContext, PerMillion, Rates, divide};
use crate::model::Money;

/// What `config.toml` or an imported list says of a model. Its fields are the imports' stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub tokens: ByKind<Option<Money>>,
    pub long_above: Option<u64>,
    pub long_tokens: ByKind<Option<Money>>,
    pub fast: Option<Factor>,
    pub priority: Option<Factor>,
    pub flex: Option<Factor>,
    pub ultrafast: Option<Factor>,
    pub regional: Option<Factor>,
    pub web_search: Option<Money>,
}

impl Patch {
    /// `None` if the model is unknown and the patch lacks its input or output rate.
    pub(super) fn over(&self, model: &str, known: Option<Rates>) -> Option<Rates> {
        let known = known.or_else(|| self.usual_rates(model))?;
        let tokens = replace(known.tokens, self.tokens);
        let long_context = self.long_above.or(known.long_context.map(|long| long.above)).map(|above| {
            // Unless it is given, a long-context rate keeps its proportion to the base rate.
            let scaled = known.long_context.map_or(tokens, |long| {
                let changes = known.tokens.zip(tokens, |old, new| (old, new));
                long.tokens.zip(changes, |rate, (old, new)| scale(rate, old, new))
            });
            LongContext { above, tokens: replace(scaled, self.long_tokens) }
        });
        Some(Rates {
            tokens,
            long_context,
            fast: self.fast.unwrap_or(known.fast),
            priority: self.priority.unwrap_or(known.priority),
            flex: self.flex.unwrap_or(known.flex),
            ultrafast: self.ultrafast.unwrap_or(known.ultrafast),
            regional: self.regional.unwrap_or(known.regional),
            web_search: self.web_search.unwrap_or(known.web_search),
        })
    }

    /// Only what differs from these rates.
    pub(super) fn without(self, rates: &Rates) -> Self {
        fn differing<T: PartialEq>(given: Option<T>, known: T) -> Option<T> {
            given.filter(|given| *given != known)
        }
        let long = rates.long_context;
        Self {
            tokens: self.tokens.zip(rates.tokens, differing),
            long_above: self.long_above.filter(|above| long.is_none_or(|long| long.above != *above)),
            long_tokens: long.map_or(self.long_tokens, |long| self.long_tokens.zip(long.tokens, differing)),
            fast: differing(self.fast, rates.fast),
            priority: differing(self.priority, rates.priority),
            flex: differing(self.flex, rates.flex),
            ultrafast: differing(self.ultrafast, rates.ultrafast),
            regional: differing(self.regional, rates.regional),
            web_search: differing(self.web_search, rates.web_search),
        }
    }

    /// A new model's cache rates: Anthropic's usual proportions for Claude, else the input rate.
    fn usual_rates(&self, model: &str) -> Option<Rates> {
        let (input, output) = (self.tokens.input?, self.tokens.output?);
        Some(Rates::flat(if model.starts_with("claude-") {
            PerMillion::anthropic(input, output, Factor::of(0.1).times(input))
        } else {
            PerMillion::plain(input, output, input)
        }))
    }
}

/// Takes the rates that are given. Unless it is one of them, the hour's cache rate follows the short one.
fn replace(old: PerMillion, given: ByKind<Option<Money>>) -> PerMillion {
    let new = old.zip(given, |old, given| given.unwrap_or(old));
    let following = scale(old.cache_write_1h, old.cache_write, new.cache_write);
    PerMillion { cache_write_1h: given.cache_write_1h.unwrap_or(following), ..new }
}

/// Moves `rate` in the proportion in which another went from `old` to `new`.
fn scale(rate: Money, old: Money, new: Money) -> Money {
    if old == Money::ZERO { rate.max(new) } else { divide(i128::from(rate.0) * i128::from(new.0), old.0) }
}

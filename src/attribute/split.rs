//! Splitting one call's cost by cause, given how its prompt is layered.

use crate::model::{Call, Cause, Causes, Money};
use crate::pricing::Rates;

/// Places in a prompt, in tokens from its start. None lies beyond its end.
pub struct Layers {
    pub startup: u64,
    /// The end of the history; what follows is the run's own work.
    pub inherited: u64,
    /// The end of what was read from the cache, or should have been.
    pub cached: u64,
}

/// What a token of the prompt cost its layer, in billionths of a dollar.
#[derive(Clone, Copy, Default)]
pub struct TokenRates {
    pub cached: f64,
    pub fresh: f64,
}

/// The parts are worked out at list prices, then scaled so that they add up to `cost` exactly.
pub fn split(call: &Call, rates: &Rates, layers: &Layers, cost: Money) -> (Causes, TokenRates) {
    let (tokens, prompt) = (call.tokens, call.tokens.prompt());
    let nanos = |count: u64, per_million: Money| count as f64 * per_million.0 as f64 / 1e6;
    let (standard, for_an_hour) = (rates.tokens, tokens.cache_write_1h.min(tokens.cache_write));
    let uncached = nanos(tokens.input, standard.input)
        + nanos(tokens.cache_write - for_an_hour, standard.cache_write)
        + nanos(for_an_hour, standard.cache_write_1h);
    let fresh = uncached / tokens.input.saturating_add(tokens.cache_write).max(1) as f64;
    let cached = nanos(1, standard.cache_read);
    let layer = |from: u64, to: u64| {
        let line = layers.cached.clamp(from, to);
        (line - from) as f64 * cached + (to - line) as f64 * fresh
    };

    let (long_context, tier) = rates.surcharges(call);
    let parts = Cause::ALL.map(|cause| match cause {
        Cause::Startup => layer(0, layers.startup),
        Cause::History => layer(layers.startup, layers.inherited),
        Cause::Work => layer(layers.inherited, prompt),
        Cause::Output => nanos(tokens.output, standard.output),
        Cause::CacheMiss => layers.cached.saturating_sub(tokens.cache_read) as f64 * (fresh - cached),
        Cause::Compaction => 0.0,
        Cause::LongContext => long_context.0 as f64,
        Cause::Tier => tier.0 as f64,
        Cause::Other => tokens.web_searches as f64 * rates.web_search.0 as f64,
    });
    let parts = parts.map(|part| part.max(0.0));
    let listed: f64 = parts.iter().sum();
    if listed <= 0.0 {
        return (Causes::only(Cause::Other, cost), TokenRates::default());
    }
    let (scale, mut causes, mut left) = (cost.0 as f64 / listed, Causes::default(), cost);
    for (cause, part) in Cause::ALL.into_iter().zip(parts).filter(|&(_, part)| part > 0.0) {
        causes[cause] = Money((part * scale).round() as i64).min(left);
        left = left - causes[cause];
    }
    let largest = Cause::ALL.into_iter().max_by(|&a, &b| parts[a as usize].total_cmp(&parts[b as usize]));
    causes[largest.unwrap_or(Cause::Other)] += left;
    (causes, TokenRates { cached: cached * scale, fresh: fresh * scale })
}

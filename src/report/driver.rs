//! What a change in cost is mostly made of. Medians do not add up, so it is taken apart in the means.

use std::collections::BTreeMap;

use super::kinds::{TokenKind, cost_by_kind};
use super::{Measure, Side};
use crate::model::{Cause, Money, Name};
use crate::pricing::Prices;

#[derive(Clone, Debug, PartialEq)]
pub struct Driver {
    pub source: Source,
    /// Whether it is over half of the change.
    pub is_most: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// Its results, which are a part of [`Cause::Work`].
    Tool(Name),
    Cause {
        cause: Cause,
        in_subagents: bool,
    },
    /// Where a side's causes are not known.
    Tokens {
        kind: TokenKind,
        in_subagents: bool,
    },
}

/// What most makes one side dearer than the other.
pub(super) fn driver(prices: &Prices, measure: Measure, cheap: &Side, dear: &Side) -> Option<Driver> {
    let rises = |parts: &dyn Fn(&Side) -> Vec<(Source, Money)>| {
        let mut rises: BTreeMap<Source, f64> = BTreeMap::new();
        for (side, sign) in [(cheap, -1.0), (dear, 1.0)] {
            for (source, cost) in parts(side) {
                *rises.entry(source).or_default() += sign * cost.dollars() / side.runs() as f64;
            }
        }
        rises
    };
    let largest = |rises: BTreeMap<Source, f64>| rises.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
    let parts = if cheap.knows_own_cost() && dear.knows_own_cost() {
        rises(&|side| causes(side, measure))
    } else {
        rises(&|side| kinds(prices, side))
    };
    let whole: f64 = parts.values().sum();
    let (mut source, mut rise) = largest(parts)?;
    if let Source::Cause { cause: Cause::Work, .. } = source {
        let tools = rises(&|side| {
            side.tools.iter().map(|tool| (Source::Tool(tool.name.clone()), tool.cost)).collect()
        });
        (source, rise) = largest(tools).filter(|(_, part)| *part > rise / 2.0).unwrap_or((source, rise));
    }
    let is_unknown = matches!(
        source,
        Source::Tokens { kind: TokenKind::Other, .. } | Source::Cause { cause: Cause::Other, .. }
    );
    (whole > 0.0 && !is_unknown).then_some(Driver { source, is_most: rise > whole / 2.0 })
}

fn causes(side: &Side, measure: Measure) -> Vec<(Source, Money)> {
    let is_own = |cause| matches!(cause, Cause::Work | Cause::Output);
    let mut parts = Vec::new();
    for (&(_, in_subagents), usage) in &side.sums {
        for (cause, cost) in
            usage.causes.iter().filter(|&(cause, _)| measure == Measure::Cost || is_own(cause))
        {
            parts.push((Source::Cause { cause, in_subagents: in_subagents && is_own(cause) }, cost));
        }
    }
    parts
}

fn kinds(prices: &Prices, side: &Side) -> Vec<(Source, Money)> {
    let mut parts = Vec::new();
    for ((model, in_subagents), usage) in &side.sums {
        let costs = cost_by_kind(prices, model, side.last_used(), usage);
        parts.extend(costs.map(|(kind, cost)| (Source::Tokens { kind, in_subagents: *in_subagents }, cost)));
    }
    parts
}

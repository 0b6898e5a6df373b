//! Two sides set against each other: the change, its cause, and what else differs.

use std::collections::BTreeMap;

use super::bootstrap::Change;
use super::kinds::{TokenKind, cost_by_kind};
use super::sides::Side;
use crate::model::{Money, Name, Time, Usage};
use crate::pricing::Prices;

/// A model's share of the calls may move this far before the sides count as using other models.
const MODEL_SHIFT: f64 = 0.25;
/// A smaller difference in what the same tokens cost is not worth a word.
const PRICE_SHIFT: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Dearer,
    Cheaper,
    NoClearChange,
    TooFewRuns,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Dearer => "dearer",
            Self::Cheaper => "cheaper",
            Self::NoClearChange => "no-clear-change",
            Self::TooFewRuns => "too-few-runs",
        }
    }
}

/// The largest part of a change in the mean cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Driver {
    pub in_subagents: bool,
    pub kind: TokenKind,
    /// Whether it is over half of the change.
    pub is_most: bool,
}

pub struct Comparison<'a> {
    pub base: &'a Side,
    pub head: &'a Side,
    /// In billionths of a dollar.
    pub cost: Change,
    pub tokens: Change,
    pub calls: Change,
    pub duration_ms: Change,
    pub verdict: Verdict,
    pub driver: Option<Driver>,
    pub models_differ: bool,
    /// Models whose tokens cost another price on the head side, and by what fraction.
    pub price_changes: Vec<(Name, f64)>,
}

impl<'a> Comparison<'a> {
    pub fn new(prices: &Prices, base: &'a Side, head: &'a Side) -> Self {
        let change = |values: fn(&Side) -> &Vec<i64>| {
            Change::between(&values(base).clone().into(), &values(head).clone().into())
        };
        let cost = change(|side| &side.costs);
        let verdict = match cost.interval {
            None => Verdict::TooFewRuns,
            Some((low, _)) if low > 0.0 => Verdict::Dearer,
            Some((_, high)) if high < 0.0 => Verdict::Cheaper,
            Some(_) => Verdict::NoClearChange,
        };
        Self {
            base,
            head,
            cost,
            tokens: change(|side| &side.tokens),
            calls: change(|side| &side.calls),
            duration_ms: change(|side| &side.durations_ms),
            verdict,
            driver: driver(prices, base, head, verdict),
            models_differ: models_differ(base, head),
            price_changes: price_changes(prices, base, head),
        }
    }
}

impl Side {
    pub fn usage(&self) -> Usage {
        self.sums.values().sum()
    }

    /// Each model's share of the calls.
    pub fn model_shares(&self) -> BTreeMap<Name, f64> {
        let calls = self.usage().calls as f64;
        self.by_model().into_iter().map(|(model, usage)| (model, usage.calls as f64 / calls)).collect()
    }

    fn by_model(&self) -> BTreeMap<Name, Usage> {
        let mut models: BTreeMap<Name, Usage> = BTreeMap::new();
        for ((model, _), usage) in &self.sums {
            *models.entry(model.clone()).or_default() += usage;
        }
        models
    }

    fn last_used(&self) -> Time {
        self.span.unwrap_or_default().1
    }
}

/// Medians do not add up, so the change is taken apart in the means.
fn driver(prices: &Prices, base: &Side, head: &Side, verdict: Verdict) -> Option<Driver> {
    let direction = match verdict {
        Verdict::Dearer => 1.0,
        Verdict::Cheaper => -1.0,
        Verdict::NoClearChange | Verdict::TooFewRuns => return None,
    };
    let mut parts: BTreeMap<(bool, TokenKind), f64> = BTreeMap::new();
    for (side, sign) in [(base, -direction), (head, direction)] {
        for ((model, in_subagents), usage) in &side.sums {
            for (kind, cost) in cost_by_kind(prices, model, side.last_used(), usage) {
                *parts.entry((*in_subagents, kind)).or_default() +=
                    sign * cost.dollars() / side.runs() as f64;
            }
        }
    }
    let whole: f64 = parts.values().sum();
    let ((in_subagents, kind), part) = parts.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (whole > 0.0 && kind != TokenKind::Other).then_some(Driver {
        in_subagents,
        kind,
        is_most: part > whole / 2.0,
    })
}

fn models_differ(base: &Side, head: &Side) -> bool {
    let (base, head) = (base.model_shares(), head.model_shares());
    let has_moved = |(base, head): (&f64, &f64)| (base - head).abs() > MODEL_SHIFT;
    !(base.is_empty() || head.is_empty())
        && (base.keys().ne(head.keys()) || base.values().zip(head.values()).any(has_moved))
}

/// Holds what each side paid against one price list, which shows a changed price, a dearer tier
/// and a client's own billing alike.
fn price_changes(prices: &Prices, base: &Side, head: &Side) -> Vec<(Name, f64)> {
    let level = |model: &str, usage: &Usage| {
        let list = prices.of_sum(model, head.last_used(), &usage.tokens)?;
        usage.cost.filter(|&cost| cost > Money::ZERO && usage.unpriced_calls == 0)?.share_of(list)
    };
    let before = base.by_model();
    let change = |(model, usage): (Name, Usage)| {
        let change = level(&model, &usage)? / level(&model, before.get(&model)?)? - 1.0;
        (change.abs() > PRICE_SHIFT).then_some((model, change))
    };
    head.by_model().into_iter().filter_map(change).collect()
}

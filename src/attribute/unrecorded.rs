//! What a client's own totals show beyond a session's calls.

use std::collections::BTreeMap;

use anyhow::Result;

use super::settle::apportion;
use crate::ledger::Ledger;
use crate::model::{
    Key, Kind, Known, ModelTotal, Money, Name, Run, RunId, Slice, Time, Tokens, Total, Usage,
};
use crate::pricing::{Prices, canonical};

/// Less than this is the rounding of billed amounts, not usage.
const ROUNDING: Money = Money(10_000);

#[derive(Default)]
pub struct Unrecorded {
    /// By model: what the totals report, and what calls or a parent session explain.
    models: BTreeMap<Name, (Tokens, Tokens)>,
    money: Money,
    /// Calls have taken all of some billed total, so list prices here would count it twice.
    pub money_was_shared: bool,
}

impl Unrecorded {
    pub fn report(&mut self, model: Name, tokens: Tokens) {
        self.models.entry(model).or_default().0 += tokens;
    }

    pub fn explain(&mut self, model: Name, tokens: Tokens) {
        self.models.entry(model).or_default().1 += tokens;
    }

    pub fn add_money(&mut self, money: Money) {
        self.money += money;
    }

    /// `totals` are the session's, oldest first; `latest` is its last run.
    pub fn into_run(self, prices: &Prices, totals: &[Total], latest: Option<Run>) -> Run {
        let (last, latest) = (totals.last().cloned().unwrap_or_default(), latest.unwrap_or_default());
        let slice = |model, tokens, cost| {
            let usage = Usage { tokens, cost, known: Some(Known::Everything), ..Usage::default() };
            Slice { model, usage, ..Slice::default() }
        };
        let mut slices = Vec::new();
        for (model, (reported, explained)) in self.models {
            let tokens = reported.less(explained);
            if !tokens.is_zero() {
                let cost = prices.of_sum(&model, last.time, &tokens);
                slices.push(slice(model, tokens, cost));
            }
        }
        let money = if self.money >= ROUNDING { self.money } else { Money::ZERO };
        if money > Money::ZERO && slices.is_empty() {
            slices.push(slice(Name::default(), Tokens::default(), None));
        }
        if money > Money::ZERO || self.money_was_shared {
            let weights: Vec<u64> =
                slices.iter().map(|slice| slice.usage.cost.unwrap_or_default().0.unsigned_abs()).collect();
            for (slice, share) in slices.iter_mut().zip(apportion(money.0.unsigned_abs(), &weights)) {
                slice.usage.cost = Some(Money(share.cast_signed()));
            }
        }
        Run {
            id: RunId(Key::of("unrecorded").and(last.client.as_str()).and(last.session.as_str())),
            client: last.client,
            session: last.session,
            kind: Kind::Unrecorded,
            started: last.time,
            project: latest.project,
            branch: latest.branch,
            slices,
            ..Run::default()
        }
    }
}

/// Orders totals as they were written: a running total written in the same instant is larger.
pub fn recency(total: &Total) -> (Time, u64, Key) {
    let size = total.models.iter().fold(0, |sum: u64, model| sum.saturating_add(model.tokens.total()));
    (total.time, size, total.key)
}

pub fn by_model(models: &[ModelTotal]) -> BTreeMap<Name, Tokens> {
    let mut sums: BTreeMap<Name, Tokens> = BTreeMap::new();
    for model in models {
        *sums.entry(canonical(&model.model)).or_default() += model.tokens;
    }
    sums
}

/// The part of a running total that a fork took over: the last total that its parent wrote before
/// the fork's first call of its own. `own` are all the session's totals, oldest first.
pub fn inherited(
    ledger: &Ledger,
    own: &[Total],
    last: &Total,
    first_call: Option<Time>,
) -> Result<Vec<ModelTotal>> {
    let Some(lineage) = &last.lineage else { return Ok(Vec::new()) };
    let in_lineage = |total: &Total| total.lineage.as_ref().is_some_and(|other| other.key == lineage.key);
    let first = own.iter().find(|total| in_lineage(total)).unwrap_or(last);
    let own_start = by_model(&first.models);
    // A running total only grows, which tells a parent from a child or a sibling.
    let could_precede = |total: &Total| {
        let is_earlier = match first_call {
            Some(first_call) => total.time < first_call,
            None => total.time <= first.time && (lineage.parent.is_some() || total.time < first.time),
        };
        is_earlier
            && by_model(&total.models).into_iter().all(|(model, tokens)| {
                tokens.less(own_start.get(&model).copied().unwrap_or_default()).is_zero()
            })
    };
    let mut candidates = Vec::new();
    for session in ledger.sessions_of_lineage(lineage.key)? {
        if session != last.session_key() {
            candidates.extend(
                ledger.totals(session)?.into_iter().filter(|total| in_lineage(total) && could_precede(total)),
            );
        }
    }
    let is_parents = |total: &Total| lineage.parent.as_ref() == Some(&total.session);
    let best = candidates.into_iter().max_by_key(|total| (is_parents(total), recency(total)));
    let copied = Total { models: lineage.copied.clone(), ..Total::default() };
    Ok(match best {
        Some(total) if is_parents(&total) || recency(&total).1 >= recency(&copied).1 => total.models,
        _ => copied.models,
    })
}

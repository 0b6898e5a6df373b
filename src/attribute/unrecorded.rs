//! What a client's own totals show beyond a session's calls.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use anyhow::Result;

use super::settle::apportion;
use crate::ledger::Ledger;
use crate::model::{
    Cause, Causes, Key, KeyMap, Session, Kind, Known, ModelTotal, Money, Name, Run, RunId, Slice, Time, Tokens, Total, Usage,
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
        for Slice { usage, .. } in &mut slices {
            usage.causes = Causes::only(Cause::Other, usage.cost.unwrap_or_default());
        }
        Run {
            reader: last.reader,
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

/// Finds what forks have inherited. A session can have thousands, so each list of totals is read once.
pub struct Ancestors<'a> {
    ledger: &'a Ledger,
    /// By session or lineage, oldest first, each with its size.
    totals: KeyMap<Vec<(Total, u64)>>,
}

impl<'a> Ancestors<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        Self { ledger, totals: KeyMap::default() }
    }

    /// The part of a running total that a fork took over: the last total that its parent wrote before
    /// the fork's first call of its own. `own` are all the session's totals, oldest first.
    pub fn inherited(&mut self, own: &[Total], last: &Total, first_call: Option<Time>) -> Result<Vec<ModelTotal>> {
        let Some(lineage) = &last.lineage else { return Ok(Vec::new()) };
        let in_lineage = |total: &Total| total.lineage.as_ref().is_some_and(|other| other.key == lineage.key);
        let first = own.iter().find(|total| in_lineage(total)).unwrap_or(last);
        let (own_start, own_size) = (by_model(&first.models), recency(first).1);
        let before = first_call.unwrap_or(first.time.plus_ms(lineage.parent.is_some().into()));
        let is_sibling = |total: &Total| lineage.parent.is_some() && total.lineage.as_ref().is_some_and(|other| other.parent == lineage.parent);
        // A running total only grows, which tells a parent from a child.
        let could_precede = |(total, size): &&(Total, u64)| {
            let fits = |(model, tokens): (Name, Tokens)| tokens.less(own_start.get(&model).copied().unwrap_or_default()).is_zero();
            *size <= own_size && !is_sibling(total) && total.session != last.session && in_lineage(total) && by_model(&total.models).into_iter().all(fits)
        };
        let latest = |totals: &[(Total, u64)]| {
            totals[..totals.partition_point(|(total, _)| total.time < before)].iter().rfind(could_precede).cloned()
        };
        if let Some(parent) = lineage.parent.as_ref().map(|parent| Session::key(&last.client, parent))
            && let Some((total, _)) = latest(self.load(parent, Ledger::totals)?)
        {
            return Ok(total.models);
        }
        let copied = Total { models: lineage.copied.clone(), ..Total::default() };
        let best = latest(self.load(lineage.key, Ledger::totals_of_lineage)?).filter(|&(_, size)| size >= recency(&copied).1);
        Ok(best.map_or(copied.models, |(total, _)| total.models))
    }

    fn load(&mut self, key: Key, read: fn(&Ledger, Key) -> Result<Vec<Total>>) -> Result<&[(Total, u64)]> {
        Ok(match self.totals.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let mut totals = read(self.ledger, key)?;
                totals.sort_by_cached_key(recency);
                slot.insert(totals.into_iter().map(|total| (recency(&total).1, total)).map(|(size, total)| (total, size)).collect())
            }
        })
    }
}

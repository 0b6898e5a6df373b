//! What part of a running total a fork took over from the session that it copied.

use std::collections::hash_map::Entry;

use anyhow::Result;

use super::unrecorded::{by_model, recency};
use crate::ledger::Ledger;
use crate::model::{Key, KeyMap, Lineage, ModelTotal, Name, Session, Time, Tokens, Total};

#[derive(Default)]
pub struct Inheritance {
    pub models: Vec<ModelTotal>,
    /// Where the copies name no origin, they pass for the fork's own calls: up to when, and their sums.
    pub unmarked: Option<(Time, Vec<ModelTotal>)>,
}

/// A session can have thousands of forks, so each list of totals is read once.
pub struct Ancestors<'a> {
    ledger: &'a Ledger,
    /// By session or lineage, oldest first, each with its size.
    totals: KeyMap<Vec<(Total, u64)>>,
}

impl<'a> Ancestors<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        Self { ledger, totals: KeyMap::default() }
    }

    /// The last total that the session's parent wrote before the fork. `totals` are the session's, oldest
    /// first, and `calls` the times and outputs of its main thread's calls, in order.
    pub fn inherited(
        &mut self,
        totals: &[Total],
        last: &Total,
        calls: &[(Time, u64)],
    ) -> Result<Inheritance> {
        let Some(lineage) = &last.lineage else { return Ok(Inheritance::default()) };
        let in_lineage = |total: &Total| total.lineage.as_ref().is_some_and(|other| other.key == lineage.key);
        let first = totals.iter().find(|total| in_lineage(total)).unwrap_or(last);
        let (start, start_size) = (by_model(&first.models), recency(first).1);
        let is_unmarked = lineage.parent.is_none() && own_output(first) > 0;
        let first_call = calls.first().filter(|_| !is_unmarked).map(|&(time, _)| time);
        let before = first_call.unwrap_or(first.time.plus_ms(lineage.parent.is_some().into()));

        // An ancestor's calls and those made since are all in the fork's file. A sibling's are not.
        let is_sibling = |total: &Total| match &lineage.parent {
            Some(_) => total.lineage.as_ref().is_some_and(|other| other.parent == lineage.parent),
            None => {
                let since = calls.iter().rev().take_while(|(time, _)| *time > total.time);
                let since = since.filter(|(time, _)| *time <= first.time).map(|&(_, output)| output);
                is_unmarked && since.fold(own_output(total), u64::saturating_add) > own_output(first)
            }
        };
        // A running total only grows, which tells a parent from a child.
        let fits = |(model, tokens): (Name, Tokens)| {
            tokens.less(start.get(&model).copied().unwrap_or_default()).is_zero()
        };
        let could_precede = |(total, size): &&(Total, u64)| {
            *size <= start_size
                && total.session != last.session
                && !is_sibling(total)
                && in_lineage(total)
                && by_model(&total.models).into_iter().all(fits)
        };
        let latest = |totals: &[(Total, u64)]| {
            let earlier = &totals[..totals.partition_point(|(total, _)| total.time < before)];
            earlier.iter().rfind(could_precede).cloned()
        };

        if let Some(parent) = lineage.parent.as_ref().map(|parent| Session::key(&last.client, parent))
            && let Some((total, _)) = latest(self.load(parent, Ledger::totals)?)
        {
            return Ok(Inheritance { models: total.models, unmarked: None });
        }
        let copied = Total { models: lineage.copied.clone(), ..Total::default() };
        let best = latest(self.load(lineage.key, Ledger::totals_of_lineage)?);
        let (Total { models, time, lineage, .. }, _) =
            best.filter(|&(_, size)| size >= recency(&copied).1).unwrap_or((copied, 0));
        Ok(Inheritance { models, unmarked: lineage.filter(|_| is_unmarked).map(|it| (time, it.own)) })
    }

    fn load(&mut self, key: Key, read: fn(&Ledger, Key) -> Result<Vec<Total>>) -> Result<&[(Total, u64)]> {
        Ok(match self.totals.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let mut totals = read(self.ledger, key)?;
                totals.sort_by_cached_key(recency);
                let sizes: Vec<u64> = totals.iter().map(|total| recency(total).1).collect();
                slot.insert(totals.into_iter().zip(sizes).collect())
            }
        })
    }
}

fn own_output(total: &Total) -> u64 {
    let own = total.lineage.iter().flat_map(|Lineage { own, .. }| own);
    own.map(|sum| sum.tokens.output).fold(0, u64::saturating_add)
}

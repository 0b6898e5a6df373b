//! What a client's own totals show beyond a session's calls.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::settle::apportion;
use crate::model::{
    Cause, Causes, Key, Kind, Known, ModelTotal, Money, Name, Run, RunId, Slice, Time, Tokens, Total, Usage,
};
use crate::pricing::{Prices, canonical};

/// Less than this is the rounding of billed amounts, not usage.
const ROUNDING: Money = Money(10_000);

/// What is known under one name of a model, as the totals spell it.
#[derive(Default)]
pub struct Account {
    pub reported: Tokens,
    /// From the session that this one was forked from.
    pub inherited: Tokens,
    pub recorded: Tokens,
    /// The model that answered, where a gateway or a profile stands between.
    pub answered_by: Option<Name>,
}

impl Account {
    fn rest(&self) -> Tokens {
        self.reported.less(self.inherited).less(self.recorded)
    }
}

#[derive(Default)]
pub struct Unrecorded {
    accounts: BTreeMap<Name, Account>,
    money: Money,
    /// Calls have taken all of some billed total, so list prices here would count it twice.
    pub money_was_shared: bool,
}

impl Unrecorded {
    pub fn account(&mut self, model: Name) -> &mut Account {
        self.accounts.entry(model).or_default()
    }

    /// Calls of a model that no total names were asked for under a name that no call has. They go to
    /// the smallest such name that can hold them, else to all, the largest first.
    fn match_names(&mut self) {
        let strays: Vec<_> = self.accounts.extract_if(.., |_, account| account.reported.is_zero()).collect();
        let mut vacant: Vec<_> = self.accounts.values_mut().filter(|it| it.recorded.is_zero()).collect();
        for (model, Account { recorded: mut left, inherited, .. }) in strays {
            left += inherited;
            let room = vacant.iter().map(|account| account.rest().output).fold(0, u64::saturating_add);
            if room < left.output {
                continue;
            }
            vacant.sort_by_key(|account| match account.rest() {
                rest if rest.output >= left.output => Ok(rest.output),
                rest => Err(Reverse(rest.output)),
            });
            for account in &mut vacant {
                let taken = left.zip(account.rest(), u64::min);
                account.recorded += taken;
                account.answered_by = Some(model.clone());
                left = left.less(taken);
                if left.output == 0 {
                    break;
                }
            }
        }
    }

    pub fn add_money(&mut self, money: Money) {
        self.money += money;
    }

    /// `totals` are the session's, oldest first; `latest` is its last run.
    pub fn into_run(mut self, prices: &Prices, totals: &[Total], latest: Option<Run>) -> Run {
        let (last, latest) = (totals.last().cloned().unwrap_or_default(), latest.unwrap_or_default());
        let slice = |model, tokens, cost| {
            let usage = Usage { tokens, cost, known: Some(Known::Everything), ..Usage::default() };
            Slice { model, usage, ..Slice::default() }
        };
        self.match_names();
        let mut rests = BTreeMap::<Name, Tokens>::new();
        for (name, account) in &self.accounts {
            *rests.entry(account.answered_by.as_ref().unwrap_or(name).clone()).or_default() += account.rest();
        }
        let mut slices = Vec::new();
        for (model, tokens) in rests.into_iter().filter(|(_, tokens)| !tokens.is_zero()) {
            let cost = prices.of_sum(&model, last.time, &tokens);
            slices.push(slice(model, tokens, cost));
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

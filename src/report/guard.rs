//! Past runs replayed against the guard's limits, and against others that might be chosen.

use std::cmp::Reverse;

use anyhow::Result;
use chrono::NaiveDate;
use rustc_hash::FxHashMap;

use super::{Moment, Query, Samples, Zone};
use crate::guard::{Excess, Stop, limits_of};
use crate::ledger::{Ledger, Order, StoredRun};
use crate::model::{Kind, Money, Name, Run};

/// How many other limits are tried for each setting.
const CANDIDATES: usize = 5;

/// What the runs have cost that started on this machine today, in its own time zone.
pub fn spend_today(ledger: &Ledger) -> Result<Money> {
    ledger.spend_since(Moment::Today.as_start(Zone::local()))
}

#[derive(Default)]
pub struct Replay {
    /// Those with a price.
    pub runs: u64,
    pub cost: Money,
    pub warned: u64,
    /// Runs that the guard did stop.
    pub stopped: u64,
    /// Largest saving first.
    pub cuts: Vec<Cut>,
    pub candidates: Vec<Candidate>,
}

/// A run that the limits would have ended early, or refused.
pub struct Cut {
    pub run: Run,
    pub stop: Stop,
    pub limit: Money,
    /// At most: the call that crosses a limit is paid for in full.
    pub saving: Money,
}

/// What one limit would have done alone.
pub struct Candidate {
    pub stop: Stop,
    pub limit: Money,
    /// The runs, or the days, that went over it.
    pub over: u64,
    pub out_of: u64,
    pub saving: Money,
}

/// One user's day.
#[derive(Default)]
struct Day {
    cost: Money,
    /// With the limits in force.
    guarded_cost: Money,
}

impl Replay {
    pub fn of(query: &Query) -> Result<Self> {
        let (mut replay, mut costs) = (Self::default(), Vec::new());
        let mut days = FxHashMap::<(Option<Name>, NaiveDate), Day>::default();
        query.each_stored(Order::OldestFirst, |StoredRun { run, .. }| {
            let limits = limits_of(&run, query.config);
            let Some(cost) = run.cost() else { return Ok(()) };
            let mut run = query.present(run);
            if query.filter.splits_runs() && !query.filter.narrow(&mut run.clone()) {
                return Ok(());
            }
            let day = days.entry((run.user.clone(), query.filter.zone.date(run.started))).or_default();
            replay.cost += cost;
            day.cost += cost;
            day.guarded_cost += cost;
            if run.kind == Kind::Unrecorded {
                return Ok(());
            }
            costs.push(cost);
            replay.warned += u64::from(Excess::of(cost, limits.warn).is_some());
            replay.stopped += u64::from(run.stopped_by.is_some());
            let excesses = [
                (Stop::Day, Excess::of(day.guarded_cost, query.config.guard.stop_day)),
                (Stop::Run, Excess::of(cost, limits.stop)),
            ];
            let excesses = excesses.into_iter().filter_map(|(stop, excess)| Some((stop, excess?)));
            if let Some((stop, excess)) = excesses.max_by_key(|(_, excess)| excess.amount()) {
                let saving = excess.amount().min(cost);
                day.guarded_cost = day.guarded_cost - saving;
                run.slices.iter_mut().for_each(|slice| slice.tools = Vec::new());
                replay.cuts.push(Cut { run, stop, limit: excess.limit, saving });
            }
            Ok(())
        })?;
        replay.runs = costs.len() as u64;
        replay.cuts.sort_by_key(|cut| Reverse(cut.saving));
        replay.candidates = candidates(Stop::Run, costs);
        replay.candidates.extend(candidates(Stop::Day, days.into_values().map(|day| day.cost).collect()));
        Ok(replay)
    }

    pub fn saving(&self) -> Money {
        self.cuts.iter().map(|cut| cut.saving).sum()
    }
}

/// The highest round amounts that some of the costs exceed, down to their median. Lowest first.
fn candidates(stop: Stop, costs: Vec<Money>) -> Vec<Candidate> {
    let costs = Samples::from(costs);
    let (median, costs) = (costs.percentile(50), costs.values());
    let cent = Money::from_dollars(0.01).0;
    let round = (0..9).flat_map(|power| [1, 2, 5].map(|digit| Money(digit * 10_i64.pow(power) * cent)));
    let mut found = Vec::new();
    for limit in round.rev().filter(|limit| costs.last() > Some(limit)).take(CANDIDATES) {
        let over = &costs[costs.partition_point(|&cost| cost <= limit)..];
        let saving = over.iter().map(|&cost| cost - limit).sum();
        found.push(Candidate { stop, limit, over: over.len() as u64, out_of: costs.len() as u64, saving });
        if Some(limit) < median {
            break;
        }
    }
    found.reverse();
    found
}

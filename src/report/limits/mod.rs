//! A subscription's limits: how far its windows are used, by which runs, and five-hour blocks.

mod blocks;
mod shares;
mod window;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;

pub use blocks::{Block, blocks};
pub use shares::{Share, Shares, share_of};
pub use window::Window;

use super::{Filter, Query};
use crate::attribute::apportion;
use crate::ledger::{Ledger, Order, RunState};
use crate::model::{Limit, MINUTE_MS, Name, Points, Run, Time, Trigger, Usage};

/// How long before a span of time a run may have started, and still be found at work in it.
const LONGEST_RUN_MS: i64 = 12 * 60 * MINUTE_MS;

/// The window that each limit is in at `now`, by client and then shortest first. A limit has none
/// if it has not been read since it was reset.
pub fn current(ledger: &Ledger, client: Option<&str>, now: Time) -> Result<Vec<Window>> {
    let mut windows = Vec::new();
    for (limit, first_reset) in ledger.limits()? {
        if client.is_none_or(|client| limit.client == client) {
            let known = Window::around(ledger, &limit, first_reset, (now, now), now)?;
            windows.extend(known.into_iter().rfind(|window| window.resets > now));
        }
    }
    Ok(windows)
}

/// A window, and what the selected runs used of it.
pub struct WindowUse {
    pub window: Window,
    /// Largest first.
    pub owners: Vec<OwnerUse>,
    /// What no run on this machine accounts for.
    pub elsewhere: Points,
}

#[derive(Default)]
pub struct OwnerUse {
    /// `None` for plain prompts.
    pub owner: Option<(Name, Trigger)>,
    pub runs: u64,
    /// Of the whole runs, even where one began in an earlier window.
    pub usage: Usage,
    pub points: Points,
}

impl WindowUse {
    pub fn of(query: &Query, window: Window) -> Result<Self> {
        let span = (window.opened.plus_ms(-window::SLACK_MS), window.level().last);
        let runs_in = &mut |period| query.ledger.activity(&window.limit.client, period);
        let shares = shares::in_windows(std::slice::from_ref(&window), span, runs_in)?;
        let elsewhere = Points(window.used().0.saturating_sub(shares.values().copied().sum::<Points>().0));
        let period = (span.0.plus_ms(-LONGEST_RUN_MS), span.1.plus_ms(1));
        let clients = vec![window.limit.client.clone()];
        let in_window = query.with_filter(Filter { period, clients, ..query.filter.clone() });
        let mut owners = BTreeMap::<_, OwnerUse>::new();
        in_window.each_stored(Order::Any, |stored| {
            let is_selected = query.selects(&stored.run, RunState::Live);
            let Some(&points) = shares.get(&stored.run.id.0).filter(|_| is_selected) else { return Ok(()) };
            let mut run = query.present(stored.run);
            spread(points, &mut run);
            let mut counted = Vec::new();
            for slice in run.slices.iter().filter(|slice| query.filter.selects_slice(&run, slice)) {
                let owner = run.owner(slice).map(|(owner, trigger)| (owner.name.clone(), trigger));
                let used = owners.entry(owner.clone()).or_default();
                used.usage += &slice.usage;
                used.points += slice.usage.limit.unwrap_or_default();
                used.runs += u64::from(!counted.contains(&owner));
                counted.push(owner);
            }
            Ok(())
        })?;
        let mut owners: Vec<_> = owners.into_iter().map(|(owner, used)| OwnerUse { owner, ..used }).collect();
        owners.sort_by_key(|used| Reverse((used.points, used.usage.cost)));
        Ok(Self { window, owners, elsewhere })
    }
}

/// The limits that have readings, and no current window.
pub fn lapsed(ledger: &Ledger, current: &[Window]) -> Result<Vec<Limit>> {
    let limits = ledger.limits()?.into_iter().map(|(limit, _)| limit);
    Ok(limits.filter(|limit| current.iter().all(|window| window.limit != *limit)).collect())
}

/// Shares a run's points out over its slices, by cost.
fn spread(points: Points, run: &mut Run) {
    let costs = run.slices.iter().map(|slice| slice.usage.cost.unwrap_or_default().0.unsigned_abs());
    let parts = apportion(points.0, &costs.collect::<Vec<_>>());
    for (slice, part) in run.slices.iter_mut().zip(parts) {
        slice.usage.limit = Some(Points(part));
    }
}

//! Sharing each rise of a window out over the runs that were at work during it, by cost.

use std::collections::hash_map::Entry;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::window::{SLACK_MS, Window};
use super::{LONGEST_RUN_MS, spread};
use crate::attribute::apportion;
use crate::ledger::{Activity, Ledger};
use crate::model::{DAY_MS, KeyMap, Limit, Points, Run, Time};

/// What a run used of the shortest window that has readings from its time. It is an estimate.
#[derive(Clone, Debug)]
pub struct Share {
    pub points: Points,
    pub limit: Limit,
}

/// One run's share, from the readings and runs around it alone.
pub fn share_of(ledger: &Ledger, run: &Run) -> Result<Option<Share>> {
    let limits = ledger.limits()?;
    let (period, activity) =
        ((run.started, run.started.plus_ms(1)), &mut |period| ledger.activity(&run.client, period));
    let shares = of_runs_started(ledger, &limits, &run.client, period, activity)?;
    Ok(shares.get(&run.id.0).map(|&(points, at)| Share { points, limit: limits[at].0.clone() }))
}

/// Shares for many runs, worked out a day at a time as they are asked for.
pub struct Shares<'a> {
    ledger: &'a Ledger,
    limits: Vec<(Limit, Time)>,
    /// By the place in `limits` of a client's first limit, and the day.
    days: FxHashMap<(usize, i64), ByRun>,
    /// By the same. A rise can last for days, and each of them needs the runs of all.
    activity: FxHashMap<(usize, i64), Vec<Activity>>,
}

/// Gives one client's runs that started in a period, oldest first.
type RunsIn<'a> = &'a mut dyn FnMut((Time, Time)) -> Result<Vec<Activity>>;

/// Each run's points, and the place of their limit in the list of limits.
type ByRun = KeyMap<(Points, usize)>;

impl<'a> Shares<'a> {
    pub fn new(ledger: &'a Ledger) -> Result<Self> {
        Ok(Self {
            ledger,
            limits: ledger.limits()?,
            days: FxHashMap::default(),
            activity: FxHashMap::default(),
        })
    }

    /// Gives each slice of a whole run its part of the run's share.
    pub fn fill(&mut self, run: &mut Run) -> Result<()> {
        let Self { ledger, limits, days, activity } = self;
        let Some(client) = limits.iter().position(|(limit, _)| limit.client == run.client) else {
            return Ok(());
        };
        let mut runs_in = |(from, until): (Time, Time)| {
            let mut runs = Vec::new();
            for day in day_of(from)..=day_of(until.plus_ms(-1)) {
                let of_day = match activity.entry((client, day)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(slot) => slot.insert(ledger.activity(&run.client, whole(day))?),
                };
                runs.extend(of_day.iter().filter(|run| (from..until).contains(&run.started)));
            }
            Ok(runs)
        };
        let day = day_of(run.started);
        let shares = match days.entry((client, day)) {
            Entry::Occupied(shares) => shares.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(of_runs_started(ledger, limits, &run.client, whole(day), &mut runs_in)?)
            }
        };
        if let Some(&(points, _)) = shares.get(&run.id.0) {
            spread(points, run);
        }
        Ok(())
    }
}

fn day_of(time: Time) -> i64 {
    time.0.div_euclid(DAY_MS)
}

fn whole(day: i64) -> (Time, Time) {
    (Time(day * DAY_MS), Time((day + 1) * DAY_MS))
}

fn of_runs_started(
    ledger: &Ledger,
    limits: &[(Limit, Time)],
    client: &str,
    period: (Time, Time),
    runs_in: RunsIn,
) -> Result<ByRun> {
    let covers_all = |limit: &Limit| limit.client == client && limit.scope.is_empty();
    let mut shares = ByRun::default();
    let mut waiting = None;
    for (at, (limit, first_reset)) in limits.iter().enumerate().filter(|(_, (limit, _))| covers_all(limit)) {
        let reach = (period.0, period.1.plus_ms(LONGEST_RUN_MS));
        let windows = Window::around(ledger, limit, *first_reset, reach, Time::MAX)?;
        if windows.is_empty() {
            continue;
        }
        let waiting = match &mut waiting {
            Some(runs) => runs,
            unread => unread.insert(runs_in(period)?),
        };
        let Some(end) = waiting.iter().map(|run| run.last_call).max() else { break };
        let found = in_windows(&windows, (begin(&waiting[0]), end), runs_in)?;
        shares.extend(waiting.iter().filter_map(|run| Some((run.run.0, (*found.get(&run.run.0)?, at)))));
        waiting.retain(|run| !found.contains_key(&run.run.0));
    }
    Ok(shares)
}

/// Points that were used after `from`, up to and including `through`.
struct Rise {
    from: Time,
    through: Time,
    points: Points,
    /// It is what a window had at its first reading, which is ours only if a run here opened it.
    is_opening: bool,
}

/// Each run's points from those rises of one limit's windows that touch a span of time.
pub(super) fn in_windows(
    windows: &[Window],
    (from, through): (Time, Time),
    runs_in: RunsIn,
) -> Result<KeyMap<Points>> {
    let touches = |rise: &Rise| rise.from < through && rise.through > from;
    let rises: Vec<Rise> = windows.iter().flat_map(rises).filter(touches).collect();
    let mut shares = KeyMap::<Points>::default();
    let earliest = rises.iter().map(|rise| rise.from).min();
    let Some((earliest, latest)) = earliest.zip(rises.iter().map(|rise| rise.through).max()) else {
        return Ok(shares);
    };
    let period = (earliest.plus_ms(-LONGEST_RUN_MS), latest.plus_ms(1));
    let mut runs = runs_in(period)?;
    runs.retain(|run| run.last_call > earliest);
    let mut latest_call = Time::MIN;
    let latest_calls: Vec<Time> = runs
        .iter()
        .map(|run| {
            latest_call = latest_call.max(run.last_call);
            latest_call
        })
        .collect();
    for rise in &rises {
        let first = latest_calls.partition_point(|&call| call <= rise.from);
        let at_work: Vec<(&Activity, u64)> = runs[first..]
            .iter()
            .take_while(|run| run.started <= rise.through)
            .filter_map(|run| Some((run, spent_during(run, rise)?)))
            .collect();
        if rise.is_opening
            && at_work.first().is_none_or(|(run, _)| run.started > rise.from.plus_ms(2 * SLACK_MS))
        {
            continue;
        }
        let weights: Vec<u64> = at_work.iter().map(|&(_, spent)| spent).collect();
        for ((run, _), part) in at_work.iter().zip(apportion(rise.points.0, &weights)) {
            *shares.entry(run.run.0).or_default() += Points(part);
        }
    }
    Ok(shares)
}

fn rises(window: &Window) -> Vec<Rise> {
    let rise = |from, through, points| Rise { from, through, points: Points(points), is_opening: false };
    let (first, last) = (window.levels[0], window.level());
    let opening =
        Rise { is_opening: true, ..rise(window.opened.plus_ms(-SLACK_MS), first.first, first.used.0) };
    let mut rises = Vec::from_iter(window.has_forerunner.then_some(opening));
    for (lower, higher) in window.levels.iter().zip(&window.levels[1..]) {
        // Readings are whole percents, so up to one point may have been used while they stood still.
        let points = higher.used.0 - lower.used.0;
        let hidden = points.min(Points::ONE.0);
        rises.push(rise(lower.first, higher.first, hidden));
        rises.extend((points > hidden).then(|| rise(lower.last, higher.first, points - hidden)));
    }
    // A run that did not move the reading is known to have used next to nothing.
    rises.push(rise(last.first, last.last, 0));
    rises.retain(|rise| rise.from < rise.through);
    rises
}

/// A run's cost is taken as spent evenly from its start to its last call. `None` if none of that is in the rise.
fn spent_during(run: &Activity, rise: &Rise) -> Option<u64> {
    let overlap = run.last_call.min(rise.through).0 - begin(run).max(rise.from).0;
    let part = overlap as f64 / (run.last_call.0 - begin(run).0) as f64;
    let is_found = overlap > 0 && run.started >= rise.from.plus_ms(-LONGEST_RUN_MS);
    is_found.then(|| (run.cost.unwrap_or_default().0 as f64 * part) as u64)
}

/// The instant after which a run's calls fall, even if it took no time.
fn begin(run: &Activity) -> Time {
    run.started.min(run.last_call.plus_ms(-1))
}

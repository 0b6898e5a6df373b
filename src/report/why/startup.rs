//! Whether sessions start heavy, and the day on which they began to.

use chrono::NaiveDate;

use super::{Advice, Evidence, Toll, Topic};
use crate::model::{Money, Name};
use crate::report::Samples;

/// About what a client sends with nothing installed. No start-up is expected to get below it.
pub const LEAN_STARTUP: u64 = 15_000;
const HEAVY_STARTUP: u64 = 25_000;
/// A smaller rise, in tokens or in proportion, is the usual drift.
const LEAST_RISE: u64 = 3_000;
const LEAST_RISE_SHARE: f64 = 0.2;
/// Projects meet one change on different days, as each is next worked on.
const SAME_CHANGE_DAYS: i64 = 7;

#[derive(Clone, Copy, Debug)]
pub struct Growth {
    pub day: NaiveDate,
    /// The usual sizes in tokens.
    pub before: u64,
    pub after: u64,
    /// What the added tokens have cost since.
    pub cost: Money,
}

/// One project's start-up on one day.
struct Day<'a> {
    client: &'a Name,
    project: &'a Option<Name>,
    date: NaiveDate,
    tokens: u64,
    toll: &'a Toll,
}

/// For the client in which most could be saved.
pub(super) fn advice(evidence: &Evidence) -> Option<Advice> {
    let days: Vec<Day> = (evidence.startups.iter())
        .map(|((client, project, date), (tokens, toll))| Day {
            client,
            project,
            date: *date,
            tokens: *tokens,
            toll,
        })
        .collect();
    days.chunk_by(|a, b| a.client == b.client).filter_map(of_client).max_by_key(|advice| advice.saving)
}

fn of_client(days: &[Day]) -> Option<Advice> {
    // Projects differ in their start-up, so a change of project must not pass for a rise.
    let rises: Vec<Growth> = days.chunk_by(|a, b| a.project == b.project).filter_map(rise).collect();
    let growth = rises.iter().max_by_key(|rise| rise.cost).map(|&largest| {
        let same = rises.iter().filter(|rise| (rise.day - largest.day).num_days().abs() <= SAME_CHANGE_DAYS);
        let day = same.clone().map(|rise| rise.day).fold(largest.day, NaiveDate::min);
        Growth { day, cost: same.map(|rise| rise.cost).sum(), ..largest }
    });
    let tokens = typical(days);
    if growth.is_none() && tokens < HEAVY_STARTUP {
        return None;
    }
    let mut toll = Toll::default();
    days.iter().for_each(|day| toll.merge(day.toll));
    let saving = cost_above(days, LEAN_STARTUP).max(growth.map_or(Money::ZERO, |growth| growth.cost));
    Some(Advice {
        topic: Topic::Startup { tokens, growth },
        saving,
        toll,
        client: days.first()?.client.clone(),
    })
}

/// The size at or below which half of the money was spent.
fn typical(days: &[Day]) -> u64 {
    let mut sizes: Vec<(u64, Money)> = days.iter().map(|day| (day.tokens, day.toll.cost)).collect();
    sizes.sort_unstable();
    let mut half_left = sizes.iter().map(|&(_, cost)| cost).sum::<Money>().0 / 2;
    let middle = sizes.into_iter().find(|(_, cost)| {
        half_left -= cost.0;
        half_left <= 0
    });
    middle.map_or(0, |(tokens, _)| tokens)
}

/// Splits one project's days where two levels fit them best, by least squares.
fn rise(days: &[Day]) -> Option<Growth> {
    let (count, all) = (days.len() as f64, days.iter().map(|day| day.tokens as f64).sum::<f64>());
    let mut before = 0.0;
    let fits = (1..days.len()).map(|at| {
        before += days[at - 1].tokens as f64;
        let (left, right) = (at as f64, count - at as f64);
        (at, ((all - before) / right - before / left) * (left * right).sqrt())
    });
    let (earlier, later) = days.split_at(fits.max_by(|a, b| a.1.total_cmp(&b.1))?.0);
    let level =
        |days: &[Day]| Samples::from(days.iter().map(|day| day.tokens).collect::<Vec<_>>()).percentile(50);
    let (before, after) = (level(earlier)?, level(later)?);
    let rise = after.saturating_sub(before);
    (rise >= LEAST_RISE && rise as f64 >= before as f64 * LEAST_RISE_SHARE).then(|| Growth {
        day: later[0].date,
        before,
        after,
        cost: cost_above(later, before),
    })
}

/// What the start-up's tokens beyond a size cost.
fn cost_above(days: &[Day], size: u64) -> Money {
    let part = |day: &Day| day.tokens.saturating_sub(size) as f64 / day.tokens as f64;
    days.iter().map(|day| Money((day.toll.cost.0 as f64 * part(day)) as i64)).sum()
}

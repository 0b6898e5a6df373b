//! From readings, which repeat, lag and wobble, to windows whose use only rises.

use anyhow::Result;

use crate::ledger::Ledger;
use crate::model::{Limit, LimitReading, MINUTE_MS, Points, Time};

/// How far readings of one window may disagree on its reset, and a call's time on its opening.
pub(super) const SLACK_MS: i64 = 5 * MINUTE_MS;
const FULL: Points = Points(100 * Points::ONE.0);

/// One period of a limit, from its opening to its reset.
#[derive(Clone, Debug)]
pub struct Window {
    pub limit: Limit,
    pub opened: Time,
    pub resets: Time,
    /// Rising, and never empty.
    pub(super) levels: Vec<Level>,
    /// An earlier window of the limit has readings too.
    pub(super) has_forerunner: bool,
}

/// A figure of use, from its first reading to its last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub used: Points,
    pub first: Time,
    pub last: Time,
}

impl Window {
    /// The windows in and next to a span of time, oldest first, as they were known at `now`.
    pub(super) fn around(
        ledger: &Ledger,
        limit: &Limit,
        first_reset: Time,
        (from, through): (Time, Time),
        now: Time,
    ) -> Result<Vec<Self>> {
        let length = limit.length_ms();
        let mut readings = ledger.readings(limit, from.plus_ms(-length), through.plus_ms(2 * length))?;
        readings.retain(|reading| reading.first <= now);
        let mut windows: Vec<Self> = Vec::new();
        for readings in readings.chunk_by_mut(|a, b| b.resets <= a.resets.plus_ms(SLACK_MS)) {
            let has_forerunner = first_reset < readings[0].resets;
            let resets = readings[readings.len() - 1].resets;
            let levels = levels(readings, now.min(resets));
            // A window that was reset early opened after the last one's latest rise.
            let before = windows.last().map(|last| last.level().first).filter(|&at| at < levels[0].first);
            let opened = resets.plus_ms(-length).max(before.unwrap_or(Time::MIN)).min(levels[0].first);
            windows.push(Self { limit: limit.clone(), opened, resets, levels, has_forerunner });
        }
        Ok(windows)
    }

    pub(super) fn level(&self) -> Level {
        self.levels[self.levels.len() - 1]
    }

    pub fn used(&self) -> Points {
        self.level().used
    }

    pub fn read_at(&self) -> Time {
        self.level().last
    }

    /// When it is used up at the pace of its last fifth, or of all of it so far if that is faster.
    /// `None` if it resets first.
    pub fn runs_out(&self, now: Time) -> Option<Time> {
        let (used, length) = (self.used(), self.limit.length_ms());
        if used >= FULL {
            return self.levels.iter().find(|level| level.used >= FULL).map(|level| level.first);
        }
        let lately = now.plus_ms(-length / 5).max(self.levels[0].first);
        let then = self.levels.iter().rfind(|level| level.first <= lately).map_or(used, |level| level.used);
        // A burst of a few seconds is no pace.
        let pace = |rise: u64, since: Time| rise as f64 / (now.0 - since.0).max(length / 60) as f64;
        let pace = pace(used.0, self.opened).max(pace(used.0 - then.0, lately));
        let left_ms = (FULL.0 - used.0) as f64 / pace;
        Some(now.plus_ms(left_ms as i64)).filter(|&time| time < self.resets)
    }
}

/// An idle session repeats what it last heard, so a reading below an earlier one says nothing.
fn levels(readings: &mut [LimitReading], end: Time) -> Vec<Level> {
    readings.sort_by_key(|reading| (reading.first, reading.used));
    let mut levels: Vec<Level> = Vec::new();
    for &mut LimitReading { used, first, last, .. } in readings {
        let last = last.min(end).max(first);
        match levels.last_mut() {
            Some(top) if used < top.used => {}
            Some(top) if used == top.used => top.last = top.last.max(last),
            top => {
                if let Some(outlived) = top.filter(|top| top.last >= first) {
                    outlived.last = outlived.first;
                }
                levels.push(Level { used, first, last });
            }
        }
    }
    levels
}

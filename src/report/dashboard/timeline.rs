//! Each day's sums, and the weeks and months that are made of them.

use std::collections::BTreeMap;

use chrono::{NaiveDate, TimeDelta};

use super::{Days, Sum, Sums};
use crate::model::{Run, Slice, Usage};
use crate::report::{By, Dearest, Label, Query};

/// Enough for three years of weeks.
const MOST_BARS: usize = 160;
const MOST_TREND_POINTS: i64 = 32;

/// What ran in a day, a week or a month.
pub struct Stretch {
    pub total: Sum,
    pub commands: Sums,
    pub users: Sums,
    dearest: Dearest,
}

impl Default for Stretch {
    fn default() -> Self {
        Self {
            total: Sum::default(),
            commands: Sums::default(),
            users: Sums::default(),
            dearest: Dearest::new(1),
        }
    }
}

impl Stretch {
    pub(super) fn add(&mut self, query: &Query, run: &Run, usage: &Usage) {
        self.total.add(run, usage);
        self.users.entry(By::User.label(query, run, &Slice::default())).add(run, usage);
        for slice in &run.slices {
            self.commands.entry(By::Command.label(query, run, slice)).add(run, &slice.usage);
        }
        self.dearest.add(run);
    }

    fn merge(&mut self, other: &Self) {
        self.total.merge(&other.total);
        self.commands.merge(&other.commands);
        self.users.merge(&other.users);
        other.dearest_run().into_iter().for_each(|run| self.dearest.add(run));
    }

    pub fn dearest_run(&self) -> Option<&Run> {
        self.dearest.first()
    }
}

/// The days on which something ran.
#[derive(Default)]
pub struct Daily(pub BTreeMap<NaiveDate, Stretch>);

/// The latest days, weeks or months, oldest first and with no gaps.
pub struct Timeline {
    pub unit: By,
    pub bars: Vec<Bar>,
    /// Whether it reaches back to the first day.
    pub is_whole: bool,
}

pub struct Bar {
    /// The first day of its week or month, which may lie before `days`.
    pub start: NaiveDate,
    pub days: Days,
    pub stretch: Stretch,
}

impl Daily {
    pub(super) fn span(&self) -> Option<Days> {
        Some(Days { first: *self.0.first_key_value()?.0, last: *self.0.last_key_value()?.0 })
    }

    pub(super) fn sum(&self, days: Days) -> Stretch {
        let mut sum = Stretch::default();
        self.0.range(days.first..=days.last).for_each(|(_, day)| sum.merge(day));
        sum
    }

    /// By day, and then by longer units until one covers all the days.
    pub fn timelines(&self, days: Days) -> Vec<Timeline> {
        let mut timelines: Vec<Timeline> = Vec::new();
        for unit in [By::Day, By::Week, By::Month] {
            if timelines.last().is_none_or(|shorter| !shorter.is_whole) {
                timelines.push(self.timeline(unit, days));
            }
        }
        timelines
    }

    fn timeline(&self, unit: By, all: Days) -> Timeline {
        let ending = |last: NaiveDate| Some((unit.first_day(last)?, last)).filter(|_| last >= all.first);
        let mut spans = std::iter::successors(ending(all.last), |(start, _)| ending(start.pred_opt()?));
        let bar = |(start, last): (NaiveDate, NaiveDate)| {
            let days = Days { first: start.max(all.first), last };
            Bar { start, days, stretch: self.sum(days) }
        };
        let mut bars: Vec<Bar> = spans.by_ref().take(MOST_BARS).map(bar).collect();
        bars.reverse();
        Timeline { unit, bars, is_whole: spans.next().is_none() }
    }

    /// One command's usage in equal stretches that end on the last day, oldest first.
    pub fn trend(&self, command: &Label, days: Days) -> Vec<Usage> {
        let length = days.per_trend_point();
        let point = |from_the_end: i64| {
            let last = days.last - TimeDelta::days(from_the_end * length);
            let first = last.checked_sub_signed(TimeDelta::days(length - 1)).unwrap_or(NaiveDate::MIN);
            self.0.range(first..=last).filter_map(|(_, day)| Some(&day.commands.get(command)?.usage)).sum()
        };
        (0..=(days.count() - 1) / length).rev().map(point).collect()
    }
}

impl Days {
    pub fn per_trend_point(self) -> i64 {
        match (self.count() - 1) / MOST_TREND_POINTS {
            short @ ..2 => short + 1,
            // Whole weeks, or the weekends would show as waves.
            long => (long / 7 + 1) * 7,
        }
    }
}

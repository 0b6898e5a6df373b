//! Spend over time, in a number of sums that does not grow with the runs.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::Days;
use crate::model::{Money, Usage};
use crate::report::By;

/// Enough for three years of weeks.
const MOST_BARS: usize = 160;
const MOST_TREND_POINTS: i64 = 32;

/// The latest days, weeks or months, each split into the same series.
pub struct Timeline {
    pub unit: By,
    /// By their first day, with no gaps.
    pub bars: BTreeMap<NaiveDate, Vec<Usage>>,
    /// Whether it reaches back to the first day.
    pub is_whole: bool,
}

impl Timeline {
    /// By day, and then by longer units until one covers all the days.
    pub(super) fn covering(days: Days, series: usize) -> Vec<Self> {
        let mut timelines: Vec<Self> = Vec::new();
        for unit in [By::Day, By::Week, By::Month] {
            if timelines.last().is_none_or(|shorter| !shorter.is_whole) {
                timelines.push(Self::new(unit, days, series));
            }
        }
        timelines
    }

    fn new(unit: By, days: Days, series: usize) -> Self {
        let earlier = |start: &NaiveDate| unit.first_day(start.pred_opt().filter(|&day| day >= days.first)?);
        let mut starts = std::iter::successors(unit.first_day(days.last), earlier);
        let bars =
            starts.by_ref().take(MOST_BARS).map(|start| (start, vec![Usage::default(); series])).collect();
        Self { unit, bars, is_whole: starts.next().is_none() }
    }

    pub(super) fn add(&mut self, day: NaiveDate, series: usize, usage: &Usage) {
        if let Some(bar) = self.unit.first_day(day).and_then(|start| self.bars.get_mut(&start)) {
            bar[series] += usage;
        }
    }
}

/// One command's spend in equal stretches of days that end on the last day.
#[derive(Clone)]
pub struct Trend {
    last: NaiveDate,
    pub days_per_point: i64,
    /// Oldest first.
    pub points: Vec<Money>,
}

impl Trend {
    pub(super) fn new(days: Days) -> Self {
        let days_per_point = match (days.count() - 1) / MOST_TREND_POINTS {
            short @ ..2 => short + 1,
            // Whole weeks, or the weekends would show as waves.
            long => (long / 7 + 1) * 7,
        };
        let points = vec![Money::ZERO; ((days.count() - 1) / days_per_point + 1) as usize];
        Self { last: days.last, days_per_point, points }
    }

    pub(super) fn add(&mut self, day: NaiveDate, cost: Money) {
        let from_the_end = (self.last - day).num_days() / self.days_per_point;
        if let Some(point) = self.points.iter_mut().nth_back(from_the_end as usize) {
            *point += cost;
        }
    }
}

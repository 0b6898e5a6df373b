//! Sums and percentiles over runs.

use std::ops::Add;

use rayon::slice::ParallelSliceMut;

use crate::model::{Kind, Money, Name, Run, Time, Usage};

/// Values in ascending order.
#[derive(Clone, Debug, Default)]
pub struct Samples<T>(Vec<T>);

impl<T: Copy + Ord + Send> From<Vec<T>> for Samples<T> {
    fn from(mut values: Vec<T>) -> Self {
        values.par_sort_unstable();
        Self(values)
    }
}

impl<T: Copy> Samples<T> {
    pub fn values(&self) -> &[T] {
        &self.0
    }

    /// By nearest rank, so always a value that occurred.
    pub fn percentile(&self, percent: usize) -> Option<T> {
        self.0.get((self.0.len() * percent).div_ceil(100).saturating_sub(1)).copied()
    }

    pub fn spread(&self) -> Spread<T> {
        Spread { count: self.0.len() as u64, p50: self.percentile(50), p95: self.percentile(95) }
    }
}

/// What a report says of some values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread<T> {
    pub count: u64,
    pub p50: Option<T>,
    pub p95: Option<T>,
}

/// What some runs, or their parts in one row, come to.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Unrecorded usage is no run.
    pub runs: u64,
    pub usage: Usage,
    /// Sorted, without the unknown one.
    pub models: Vec<Name>,
    /// Of the runs that have calls and a price.
    pub cost: Spread<Money>,
    pub duration_ms: Spread<i64>,
    /// The values behind `cost`, for drawing. Empty where a server did the grouping.
    pub costs: Samples<Money>,
    /// In a report by session, for its table: when the last run started, and in which project.
    pub latest: Option<(Time, Option<Name>)>,
    /// Its part of a real bill.
    pub invoice: Option<Money>,
}

/// What the percentiles need of one run's part in a row.
#[derive(Default)]
pub(super) struct Part {
    is_run: bool,
    has_calls: bool,
    cost: Option<Money>,
    duration_ms: Option<i64>,
}

impl Part {
    pub fn charge(&mut self, usage: &Usage) {
        self.has_calls |= usage.calls > 0;
        self.cost = self.cost.into_iter().chain(usage.cost).reduce(Add::add);
    }

    /// A part has no duration of its own, so it takes its run's.
    pub fn count_in(&mut self, run: &Run) {
        self.is_run |= run.kind != Kind::Unrecorded;
        self.duration_ms = self.duration_ms.into_iter().chain(run.duration_ms).reduce(i64::saturating_add);
    }
}

/// A [`Tally`] in the making.
#[derive(Default)]
pub(super) struct Counter {
    runs: u64,
    pub usage: Usage,
    models: Vec<Name>,
    costs: Vec<Money>,
    durations_ms: Vec<i64>,
    pub latest: Option<(Time, Option<Name>)>,
}

impl Counter {
    pub fn count(&mut self, part: &Part) {
        self.runs += u64::from(part.is_run);
        if let Some(cost) = part.cost.filter(|_| part.is_run && part.has_calls) {
            self.costs.push(cost);
            self.durations_ms.extend(part.duration_ms);
        }
    }

    pub fn add_model(&mut self, model: &Name) {
        if !model.is_empty() && !self.models.contains(model) {
            self.models.push(model.clone());
        }
    }

    pub fn finish(mut self) -> Tally {
        self.models.sort();
        let costs = Samples::from(self.costs);
        Tally {
            runs: self.runs,
            usage: self.usage,
            models: self.models,
            cost: costs.spread(),
            duration_ms: Samples::from(self.durations_ms).spread(),
            costs,
            latest: self.latest,
            invoice: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Samples;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let of = |count: i64| {
            let samples = Samples::from((1..=count).rev().collect::<Vec<_>>());
            (samples.percentile(50), samples.percentile(95))
        };
        assert_eq!(of(0), (None, None));
        assert_eq!(of(1), (Some(1), Some(1)));
        assert_eq!(of(4), (Some(2), Some(4)));
        assert_eq!(of(20), (Some(10), Some(19)));
        assert_eq!(of(21), (Some(11), Some(20)));
    }
}

//! Sums and percentiles over runs.

use crate::model::{Money, Usage};

/// Values in ascending order.
#[derive(Clone, Debug, Default)]
pub struct Samples<T>(Vec<T>);

impl<T: Copy + Ord> From<Vec<T>> for Samples<T> {
    fn from(mut values: Vec<T>) -> Self {
        values.sort_unstable();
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
}

/// What some runs, or their parts in one row, come to.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Unrecorded usage is no run.
    pub runs: u64,
    pub usage: Usage,
    /// Of the runs that have calls and a price.
    pub costs: Samples<Money>,
    pub durations_ms: Samples<i64>,
}

/// One run's part in a row.
#[derive(Default)]
pub(super) struct Part {
    pub is_run: bool,
    pub usage: Usage,
    pub duration_ms: Option<i64>,
}

/// A [`Tally`] in the making.
#[derive(Default)]
pub(super) struct Counter {
    runs: u64,
    usage: Usage,
    costs: Vec<Money>,
    durations_ms: Vec<i64>,
}

impl Counter {
    pub fn add(&mut self, part: &Part) {
        self.runs += u64::from(part.is_run);
        self.usage += &part.usage;
        if let Some(cost) = part.usage.cost.filter(|_| part.is_run && part.usage.calls > 0) {
            self.costs.push(cost);
            self.durations_ms.extend(part.duration_ms);
        }
    }

    pub fn finish(self) -> Tally {
        Tally {
            runs: self.runs,
            usage: self.usage,
            costs: self.costs.into(),
            durations_ms: self.durations_ms.into(),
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

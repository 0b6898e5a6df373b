//! Runs and usage by one key, without the percentiles that make a [`Grouping`](crate::report::Grouping)
//! too slow to keep eight of.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{Kind, Run, RunId, Usage};
use crate::report::Label;

#[derive(Clone, Default)]
pub struct Sum {
    pub runs: u64,
    pub usage: Usage,
    last: Option<RunId>,
}

impl Sum {
    /// A run's parts must come one after the other, to count as one run.
    pub(super) fn add(&mut self, run: &Run, usage: &Usage) {
        self.runs += u64::from(self.last.replace(run.id) != Some(run.id) && run.kind != Kind::Unrecorded);
        self.usage += usage;
    }

    /// The two must have no run in common.
    pub(super) fn merge(&mut self, other: &Self) {
        self.runs += other.runs;
        self.usage += &other.usage;
    }
}

#[derive(Default)]
pub struct Sums(FxHashMap<Label, Sum>);

impl Sums {
    pub(super) fn entry(&mut self, label: Label) -> &mut Sum {
        self.0.entry(label).or_default()
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(label, sum)| self.entry(label.clone()).merge(sum));
    }

    pub fn get(&self, label: &Label) -> Option<&Sum> {
        self.0.get(label)
    }

    /// In any order.
    pub fn iter(&self) -> impl Iterator<Item = (&Label, &Sum)> {
        self.0.iter()
    }

    /// In the order of a report's rows.
    pub fn dearest_first(&self) -> Vec<(&Label, &Sum)> {
        let mut sums: Vec<_> = self.iter().collect();
        sums.sort_unstable_by_key(|(label, sum)| {
            (Reverse((sum.usage.cost, sum.usage.tokens.total())), *label)
        });
        sums
    }
}

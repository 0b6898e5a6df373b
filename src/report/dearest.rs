//! The dearest of a stream of runs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{Kind, Money, Run, RunId};

pub struct Dearest {
    limit: usize,
    runs: BTreeMap<(Reverse<Money>, RunId), Run>,
}

impl Dearest {
    pub fn new(limit: usize) -> Self {
        Self { limit, runs: BTreeMap::new() }
    }

    pub fn add(&mut self, run: &Run) {
        let Some(cost) = run.cost().filter(|_| run.kind != Kind::Unrecorded) else { return };
        let place = (Reverse(cost), run.id);
        if self.runs.len() < self.limit || self.runs.last_key_value().is_some_and(|(last, _)| place < *last) {
            self.runs.insert(place, run.clone());
        }
        if self.runs.len() > self.limit {
            self.runs.pop_last();
        }
    }

    pub fn first(&self) -> Option<&Run> {
        self.runs.values().next()
    }

    /// Dearest first.
    pub fn finish(self) -> Vec<Run> {
        self.runs.into_values().collect()
    }
}

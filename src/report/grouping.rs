//! Summing runs into rows. One pass over the runs can feed any number of groupings.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::tally::{Counter, Part};
use super::{By, Label, Query, Tally};
use crate::model::{Kind, Name, Run, Slice, Usage};

#[derive(Debug)]
pub struct Report {
    pub keys: Vec<By>,
    /// Key by key: periods in time order, the rest dearest first.
    pub rows: Vec<Row>,
    pub total: Tally,
    /// The part of the total that belongs to no run.
    pub unrecorded: Usage,
    pub unpriced_models: BTreeSet<Name>,
}

#[derive(Debug)]
pub struct Row {
    /// One for each key.
    pub labels: Vec<Label>,
    pub tally: Tally,
}

impl Report {
    /// A row's part of the total cost, from 0 to 1.
    pub fn share(&self, tally: &Tally) -> Option<f64> {
        tally.usage.cost?.share_of(self.total.usage.cost?)
    }
}

pub struct Grouping<'a> {
    query: &'a Query<'a>,
    keys: Vec<By>,
    places: FxHashMap<Vec<Label>, usize>,
    counters: Vec<Counter>,
    total: Counter,
    unrecorded: Usage,
    unpriced_models: BTreeSet<Name>,
    /// Kept from run to run, so that adding one allocates nothing.
    labels: Vec<Label>,
    parts: Vec<Pending>,
}

/// The part in one row of the runs being added.
struct Pending {
    place: usize,
    part: Part,
    /// The last of them whose duration is in the part.
    timed: Option<usize>,
}

impl<'a> Grouping<'a> {
    pub fn new(query: &'a Query<'a>, keys: &[By]) -> Self {
        let mut distinct = Vec::new();
        for &key in keys {
            // Two plugins' versions 1.0 have nothing in common.
            if key == By::Version
                && !keys.contains(&By::Command)
                && !keys.contains(&By::Plugin)
                && !distinct.contains(&key)
            {
                distinct.push(By::Plugin);
            }
            if !distinct.contains(&key) {
                distinct.push(key);
            }
        }
        Self {
            query,
            labels: vec![Label::None; distinct.len()],
            keys: distinct,
            places: FxHashMap::default(),
            counters: Vec::new(),
            total: Counter::default(),
            unrecorded: Usage::default(),
            unpriced_models: BTreeSet::new(),
            parts: Vec::new(),
        }
    }

    /// Adds a run as [`Query::each`] gives it.
    pub fn add(&mut self, run: &Run) {
        self.add_as_one(std::slice::from_ref(run));
    }

    /// Adds runs that count as one: a command and its follow-ups.
    pub fn add_as_one(&mut self, runs: &[Run]) {
        let mut whole = Part::default();
        for (number, run) in runs.iter().enumerate() {
            self.split(number, run);
            let usage = run.usage();
            if run.kind == Kind::Unrecorded {
                self.unrecorded += &usage;
            }
            whole.usage += &usage;
            count_in(&mut whole, run);
        }
        self.total.add(&whole);
        for Pending { place, part, .. } in self.parts.drain(..) {
            self.counters[place].add(&part);
        }
    }

    fn split(&mut self, number: usize, run: &Run) {
        let idle = Slice::default();
        self.relabel(run, &idle, |key| !key.splits_runs());
        for slice in &run.slices {
            self.charge(number, run, slice);
            if slice.is_unpriced() {
                self.unpriced_models.insert(slice.model.clone());
            }
        }
        // A command or skill that made no call still ran, though on no model.
        let filter = &self.query.filter;
        if self.keys.contains(&By::Model) || !filter.models.is_empty() {
            return;
        }
        let mut is_counted = !run.slices.is_empty();
        for skill in &run.skills {
            if run.slices.iter().all(|slice| slice.skill.as_ref() != Some(&skill.name))
                && !self.keys.contains(&By::Agent)
            {
                let idle = Slice { skill: Some(skill.name.clone()), ..Slice::default() };
                if filter.selects_slice(run, &idle) {
                    self.charge(number, run, &idle);
                    is_counted = true;
                }
            }
        }
        if !is_counted {
            self.charge(number, run, &idle);
        }
    }

    fn relabel(&mut self, run: &Run, slice: &Slice, which: impl Fn(By) -> bool) {
        for (label, key) in self.labels.iter_mut().zip(&self.keys).filter(|(_, key)| which(**key)) {
            *label = key.label(self.query, run, slice);
        }
    }

    fn charge(&mut self, number: usize, run: &Run, slice: &Slice) {
        self.relabel(run, slice, By::splits_runs);
        let place = self.places.get(&self.labels).copied().unwrap_or_else(|| {
            self.places.insert(self.labels.clone(), self.counters.len());
            self.counters.push(Counter::default());
            self.counters.len() - 1
        });
        let at = self.parts.iter().position(|pending| pending.place == place).unwrap_or_else(|| {
            self.parts.push(Pending { place, part: Part::default(), timed: None });
            self.parts.len() - 1
        });
        let Pending { part, timed, .. } = &mut self.parts[at];
        part.usage += &slice.usage;
        if timed.replace(number) != Some(number) {
            count_in(part, run);
        }
    }

    pub fn finish(mut self) -> Report {
        let row = |(labels, place): (Vec<Label>, usize)| Row {
            labels,
            tally: std::mem::take(&mut self.counters[place]).finish(),
        };
        let rows = self.places.into_iter().map(row).collect();
        Report {
            rows: sorted(rows, &self.keys, 0),
            keys: self.keys,
            total: self.total.finish(),
            unrecorded: self.unrecorded,
            unpriced_models: self.unpriced_models,
        }
    }
}

/// A part has no duration of its own, so it takes its run's.
fn count_in(part: &mut Part, run: &Run) {
    part.is_run |= run.kind != Kind::Unrecorded;
    part.duration_ms = part.duration_ms.into_iter().chain(run.duration_ms).reduce(i64::saturating_add);
}

/// Orders rows that agree in the keys before `depth`.
fn sorted(rows: Vec<Row>, keys: &[By], depth: usize) -> Vec<Row> {
    let Some(key) = keys.get(depth).filter(|_| rows.len() > 1) else { return rows };
    let mut groups: FxHashMap<Label, Vec<Row>> = FxHashMap::default();
    for row in rows {
        groups.entry(row.labels[depth].clone()).or_insert_with(|| Vec::with_capacity(1)).push(row);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_cached_key(|(label, rows)| {
        let sum: Usage = rows.iter().filter(|_| !key.is_period()).map(|row| &row.tally.usage).sum();
        (Reverse((sum.cost, sum.tokens.total())), label.clone())
    });
    groups.into_iter().flat_map(|(_, rows)| sorted(rows, keys, depth + 1)).collect()
}

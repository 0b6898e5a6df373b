//! Summing runs into rows. One pass over the runs can feed any number of groupings.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::tally::{Counter, Part};
use super::{By, Label, Query, Tally};
use crate::model::{Kind, Name, Run, Slice, Usage};

#[derive(Debug, Default)]
pub struct Report {
    pub keys: Vec<By>,
    /// Key by key: periods in time order, the rest dearest first.
    pub rows: Vec<Row>,
    /// With several keys, and where asked for: the rows of a report by the first one, or the first few.
    pub subtotals: Vec<Row>,
    pub total: Tally,
    /// The part of the total that belongs to no run.
    pub unrecorded: Usage,
    pub unpriced_models: BTreeSet<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Direction {
    Asc,
    Desc,
}

#[derive(Debug)]
pub struct Row {
    /// One for each key.
    pub labels: Vec<Label>,
    pub tally: Tally,
}

impl Report {
    /// Puts the rows into their usual order, or turns it: that of the periods, or failing those of the
    /// first key's costs.
    pub fn sort(&mut self, direction: Option<Direction>) {
        let has_period = self.keys.iter().any(|key| key.is_period());
        let is_turned = |(at, key): (usize, &By)| match direction {
            Some(Direction::Desc) => key.is_period(),
            Some(Direction::Asc) => !has_period && at == 0,
            None => false,
        };
        let keys: Vec<(By, bool)> =
            self.keys.iter().enumerate().map(|key| (*key.1, is_turned(key))).collect();
        self.rows = sorted(std::mem::take(&mut self.rows), &keys, 0);
        let depth = self.subtotal_keys();
        self.subtotals = sorted(std::mem::take(&mut self.subtotals), &keys[..depth], 0);
    }

    /// How many of the keys the subtotals go by.
    pub fn subtotal_keys(&self) -> usize {
        self.subtotals.first().map_or(0, |row| row.labels.len())
    }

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
    subtotals: Option<Box<Self>>,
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
        Self::by_exactly(query, By::completed(keys))
    }

    /// Also sums by so many of the first keys alone, unless that is none.
    #[must_use]
    pub fn with_subtotals(self, keys: usize) -> Self {
        let subtotals =
            (keys > 0).then(|| Box::new(Self::by_exactly(self.query, self.keys[..keys].to_vec())));
        Self { subtotals, ..self }
    }

    fn by_exactly(query: &'a Query<'a>, keys: Vec<By>) -> Self {
        Self {
            query,
            labels: vec![Label::None; keys.len()],
            keys,
            subtotals: None,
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
        for run in runs {
            run.slices.iter().for_each(|slice| whole.charge(&slice.usage));
            if run.kind == Kind::Unrecorded {
                self.unrecorded += &run.usage();
            }
            whole.count_in(run);
        }
        self.total.count(&whole);
        self.add_to_rows(runs);
    }

    /// Like [`Grouping::add_as_one`], where the total is not needed.
    pub fn add_to_rows(&mut self, runs: &[Run]) {
        if let Some(subtotals) = &mut self.subtotals {
            subtotals.add_to_rows(runs);
        }
        runs.iter().enumerate().for_each(|(number, run)| self.split(number, run));
        for Pending { place, part, .. } in self.parts.drain(..) {
            self.counters[place].count(&part);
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
        let counter = &mut self.counters[place];
        counter.usage += &slice.usage;
        counter.add_model(&slice.model);
        if self.keys.contains(&By::Session) {
            counter.latest = counter.latest.take().max(Some((run.started, run.project.clone())));
        }
        let at = self.parts.iter().position(|pending| pending.place == place).unwrap_or_else(|| {
            self.parts.push(Pending { place, part: Part::default(), timed: None });
            self.parts.len() - 1
        });
        let Pending { part, timed, .. } = &mut self.parts[at];
        part.charge(&slice.usage);
        if timed.replace(number) != Some(number) {
            part.count_in(run);
        }
    }

    pub fn finish(mut self) -> Report {
        let row = |(labels, place): (Vec<Label>, usize)| Row {
            labels,
            tally: std::mem::take(&mut self.counters[place]).finish(),
        };
        let rows: Vec<Row> = self.places.into_iter().map(row).collect();
        self.total.usage = rows.iter().map(|row| &row.tally.usage).sum();
        rows.iter().flat_map(|row| &row.tally.models).for_each(|model| self.total.add_model(model));
        let mut report = Report {
            rows,
            subtotals: self.subtotals.map(|subtotals| subtotals.finish().rows).unwrap_or_default(),
            keys: self.keys,
            total: self.total.finish(),
            unrecorded: self.unrecorded,
            unpriced_models: self.unpriced_models,
        };
        report.sort(None);
        report
    }
}

/// Orders rows that agree in the keys before `depth`. With each key goes whether its order is turned.
fn sorted(rows: Vec<Row>, keys: &[(By, bool)], depth: usize) -> Vec<Row> {
    let Some(&(key, is_turned)) = keys.get(depth).filter(|_| rows.len() > 1) else { return rows };
    let mut groups: FxHashMap<Label, Vec<Row>> = FxHashMap::default();
    for row in rows {
        groups.entry(row.labels[depth].clone()).or_insert_with(|| Vec::with_capacity(1)).push(row);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_cached_key(|(label, rows)| {
        let sum: Usage = rows.iter().filter(|_| !key.is_period()).map(|row| &row.tally.usage).sum();
        (Reverse((sum.cost, sum.tokens.total())), label.clone())
    });
    if is_turned {
        groups.reverse();
    }
    groups.into_iter().flat_map(|(_, rows)| sorted(rows, keys, depth + 1)).collect()
}

//! Pricing a run's calls in order, and summing them into slices.
//!
//! A long run saves the state of this fold shortly before its end, as a checkpoint. While nothing before
//! that changes, the next fold goes on from there.

use std::collections::BTreeSet;

use super::gather::{Entry, Gathered};
use super::shared_skills;
use super::walk::Walk;
use crate::ledger::{StoredRun, layout};
use crate::model::{Basis, Context, Key, KeyMap, Known, Marks, Miss, Name, Run, Slice, Tier, Time, Usage};
use crate::pricing::Prices;

/// A checkpoint leaves out this many calls, since the latest ones still change.
const OPEN_CALLS: usize = 40;

/// Whether the run may have a checkpoint, which saves asking for that of every other.
pub fn is_long(stored: &StoredRun) -> bool {
    !stored.imported && stored.run.usage().calls >= 2 * OPEN_CALLS as u64
}

#[derive(Debug)]
pub struct PricedCall {
    pub time: Time,
    /// The call as a slice of its own.
    pub slice: Slice,
    pub compaction: bool,
    pub tier: Tier,
    pub miss: Option<Miss>,
    /// Tells one subagent's task from another; `None` on the main thread.
    pub task: Option<Key>,
    /// The task of the subagent that gave this task, if it was not the main thread.
    pub caller: Option<Key>,
}

/// The fold of a run's calls up to a time.
#[derive(Clone, Default)]
pub struct Checkpoint {
    pub until: Time,
    slices: Vec<Slice>,
    last_call: Option<Time>,
    context: Option<Context>,
    walks: KeyMap<Walk>,
    legs: KeyMap<Marks>,
    /// Whether it is a row, and the output, of each call that a usage log and a transcript do not both have.
    unpaired: BTreeSet<(bool, u64)>,
}

layout!(Checkpoint: until, slices, last_call, context, walks, legs, unpaired);

impl Checkpoint {
    pub fn slices(&self) -> &[Slice] {
        &self.slices
    }

    pub fn legs(&self) -> &KeyMap<Marks> {
        &self.legs
    }

    pub fn may_hold_twin_of(&self, entry: &Entry) -> bool {
        self.unpaired.contains(&(!entry.is_row, entry.call.tokens.output))
    }

    /// Folds in the next call. `slice` is the one to add it to.
    fn add(
        &mut self,
        gathered: &Gathered,
        entry: &Entry,
        prices: &Prices,
        slice: &mut Slice,
    ) -> Option<Miss> {
        let (call, thread, run) = (&entry.call, &entry.thread, gathered.run.id);
        let copied = thread.copy_of.and_then(|parent| self.walks.get(&parent)).map(Walk::copied);
        let walk = self.walks.entry(thread.id).or_insert_with(|| copied.unwrap_or_default());
        if let Some((leg, marks)) = thread.leg.zip(entry.marks(run)) {
            let first = || {
                walk.learn(gathered.before.get(&leg).cloned().unwrap_or_default(), call.time);
                Marks::default()
            };
            self.legs.entry(leg).or_insert_with(first).add(marks);
        }
        let rates = prices.rates(&call.model, call.time);
        let listed =
            || rates.as_ref().filter(|_| call.known > Known::Nothing).map(|rates| rates.of_call(call));
        let price = call.billed.or_else(listed);
        let cost = price.or(call.estimate);
        let step = walk.step(entry, run, rates.as_ref(), cost.unwrap_or_default(), &mut slice.tools);
        self.context = self.context.or(step.context.filter(|_| thread.agent.is_none()));
        self.last_call = self.last_call.max((!entry.forgotten).then_some(call.time));
        slice.usage += &Usage {
            calls: 1,
            subagent_calls: slice.agent.is_some().into(),
            tokens: call.tokens,
            known: Some(Known::of(call.known > Known::OutputOnly, call.known > Known::Nothing)),
            cost,
            causes: step.causes,
            limit: None,
            unpriced_calls: cost.is_none().into(),
            basis: match call.known {
                Known::Everything if cost != price => Basis::Estimated,
                Known::Everything if call.billed.is_none() && prices.is_guess(call) => Basis::Estimated,
                Known::Everything => entry.share.unwrap_or_default(),
                _ => Basis::Partial,
            },
        };
        step.miss
    }

    fn add_all(&mut self, gathered: &Gathered, entries: &[Entry], prices: &Prices) {
        let mut slices = std::mem::take(&mut self.slices);
        for series in entries.chunk_by(|a, b| slicing(a) == slicing(b)) {
            let mut slice = slice_for(&series[0], prices);
            let slice = if series[0].forgotten { &mut slice } else { slice.place_in(&mut slices) };
            series.iter().for_each(|entry| _ = self.add(gathered, entry, prices, slice));
        }
        self.slices = slices;
    }
}

/// The call's model, skill and agent, and whether it is left out. A compaction is no subagent's.
fn slicing(Entry { call, thread, forgotten, .. }: &Entry) -> (&Name, &Option<Name>, Option<&Name>, bool) {
    let agent = thread.agent.as_ref().filter(|_| !call.compaction).map(|(_, kind)| kind);
    (&call.model, &call.skill, agent, *forgotten)
}

fn slice_for(entry: &Entry, prices: &Prices) -> Slice {
    let (model, skill, agent, _) = slicing(entry);
    Slice { model: prices.canonical(model), skill: skill.clone(), agent: agent.cloned(), ..Slice::default() }
}

/// The run, and a new checkpoint if one is due.
pub fn fold(gathered: &mut Gathered, prices: &Prices) -> (Run, Option<Checkpoint>) {
    let mut folded = gathered.checkpoint.take().unwrap_or_default();
    let (mut entries, mut checkpoint) = (&gathered.entries[..], None);
    if let Some((count, until)) = cut(entries) {
        let (closed, open) = entries.split_at(count);
        folded.add_all(gathered, closed, prices);
        let unpaired = closed.iter().filter(|entry| entry.twin.is_none());
        folded.unpaired.extend(unpaired.map(|entry| (entry.is_row, entry.call.tokens.output)));
        (entries, checkpoint) = (open, Some(Checkpoint { until, ..folded.clone() }));
    }
    folded.add_all(gathered, entries, prices);

    let duration_ms = folded.last_call.map(|last| last.0.saturating_sub(gathered.run.started.0).max(0));
    let mut run = Run {
        duration_ms,
        context: folded.context,
        slices: folded.slices,
        ..std::mem::take(&mut gathered.run)
    };
    shared_skills::share(&mut run, &gathered.skill_loads);
    if run.missing_agents > 0 {
        // Without a call of its own, the run still has usage that is not known.
        if run.slices.is_empty() {
            let usage = Usage { known: Some(Known::Nothing), ..Usage::default() };
            run.slices.push(Slice { model: Name::default(), usage, ..Slice::default() });
        }
        let launchers = run.slices.iter_mut().filter(|slice| slice.agent.is_none());
        launchers.for_each(|slice| slice.usage.basis = Basis::Partial);
        if let Some(slice) = run.slices.first_mut().filter(|slice| slice.agent.is_some()) {
            slice.usage.basis = Basis::Partial;
        }
    }
    (run, checkpoint)
}

/// How many entries a new checkpoint can take in, and up to what time. It never parts a call from its row.
fn cut(entries: &[Entry]) -> Option<(usize, Time)> {
    if entries.len() < 2 * OPEN_CALLS {
        return None;
    }
    let times = |entry: &Entry| [entry.call.time, entry.twin.unwrap_or(entry.call.time)];
    let (mut latest, mut earliest) = (Time::MIN, Time::MAX);
    let mut latest_by = Vec::with_capacity(entries.len());
    for entry in entries {
        latest = times(entry).into_iter().fold(latest, Time::max);
        latest_by.push(latest);
    }
    (1..entries.len()).rev().find_map(|count| {
        earliest = times(&entries[count]).into_iter().fold(earliest, Time::min);
        (count + OPEN_CALLS <= entries.len() && latest_by[count - 1] < earliest)
            .then(|| (count, latest_by[count - 1]))
    })
}

/// Each call of a run that was gathered whole.
pub fn priced_calls(gathered: &Gathered, prices: &Prices) -> Vec<PricedCall> {
    let mut folded = Checkpoint::default();
    let priced = |entry: &Entry| {
        let mut slice = slice_for(entry, prices);
        let miss = folded.add(gathered, entry, prices, &mut slice);
        let Entry { call, thread, .. } = entry;
        let task = thread.agent.as_ref().filter(|_| !call.compaction).map(|(task, _)| *task);
        let (caller, compaction) = (thread.caller.filter(|_| task.is_some()), call.compaction);
        (!entry.forgotten).then_some(PricedCall {
            time: call.time,
            slice,
            compaction,
            tier: call.tier,
            miss,
            task,
            caller,
        })
    };
    gathered.entries.iter().filter_map(priced).collect()
}

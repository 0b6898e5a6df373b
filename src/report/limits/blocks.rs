//! Five-hour blocks: a plan's own windows where they were read, else from the hour of a first call.

use std::collections::BTreeMap;

use anyhow::Result;

use super::LONGEST_RUN_MS;
use super::window::{SLACK_MS, Window};
use crate::attribute;
use crate::ledger::{Ledger, Order, RunState};
use crate::model::{Kind, MINUTE_MS, Money, Name, Points, Run, Slice, Time, Usage};
use crate::report::{Filter, Query};

const HOUR_MS: i64 = 60 * MINUTE_MS;
const BLOCK_MS: i64 = 5 * HOUR_MS;

#[derive(Default)]
pub struct Block {
    pub client: Name,
    pub user: Name,
    pub started: Time,
    pub ends: Time,
    /// What the account used of it, where it is a window that was read.
    pub used: Option<Points>,
    pub work: Work,
}

/// The selected usage in a stretch of time.
#[derive(Default)]
pub struct Work {
    /// Those whose first selected call is in it.
    pub runs: u64,
    pub usage: Usage,
    /// From its first run's start, or first call, to its last call.
    pub span: Option<(Time, Time)>,
}

impl Work {
    fn add(&mut self, runs: u64, usage: &Usage, span: Option<(Time, Time)>) {
        self.runs += runs;
        self.usage += usage;
        self.span = self.span.into_iter().chain(span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
}

impl Block {
    pub fn is_active(&self, now: Time) -> bool {
        (self.started..self.ends).contains(&now)
    }

    /// The cost of an hour, from when the work began until it ended or, in an active block, until now.
    pub fn burn_rate(&self, now: Time) -> Option<Money> {
        let (first, last) = self.work.span?;
        let end = if self.is_active(now) { now.max(last) } else { last };
        // A burst of a few seconds is no pace.
        let hours = (end.0 - first.0).max(SLACK_MS) as f64 / HOUR_MS as f64;
        Some(Money::from_dollars(self.work.usage.cost?.dollars() / hours))
    }

    /// What an active block will have cost by its end, at that rate.
    pub fn projection(&self, now: Time) -> Option<Money> {
        let hours_left = self.is_active(now).then(|| (self.ends.0 - now.0) as f64 / HOUR_MS as f64)?;
        Some(self.work.usage.cost? + Money::from_dollars(self.burn_rate(now)?.dollars() * hours_left))
    }
}

/// The blocks that start in the query's period, oldest first. Its other filters choose what is counted
/// in a block, and move no edge.
pub fn blocks(query: &Query) -> Result<Vec<Block>> {
    let (from, until) = query.filter.period;
    let period = (after_a_pause(query, from)?.plus_ms(-LONGEST_RUN_MS), until.plus_ms(BLOCK_MS));
    let all =
        query.with_filter(Filter { period, clients: query.filter.clients.clone(), ..Filter::default() });
    let wanted = query.with_filter(Filter { period, ..query.filter.clone() });
    let mut accounts = BTreeMap::<(Name, Name), Account>::new();
    for window in five_hour_windows(query.ledger, period)? {
        accounts.entry((window.limit.client.clone(), query.owner.clone())).or_default().windows.push(window);
    }
    all.each_stored(Order::Any, |stored| {
        let is_selected = wanted.selects(&stored.run, RunState::Live);
        let run = wanted.present(stored.run);
        let account = accounts.entry((run.client.clone(), run.user.clone().unwrap_or_default())).or_default();
        account.add(&wanted, &run, is_selected)
    })?;
    let mut blocks: Vec<Block> =
        accounts.into_iter().flat_map(|(who, account)| account.blocks(who)).collect();
    blocks.retain(|block| block.work.span.is_some() && (from..until).contains(&block.started));
    blocks.sort_by_key(|block| block.started);
    Ok(blocks)
}

/// Each block's start depends on the one before, back to a pause as long as a block.
fn after_a_pause(query: &Query, from: Time) -> Result<Time> {
    let mut earliest = from;
    for client in crate::clients::ALL.iter().filter(|_| from > Time::MIN) {
        let mut start = from;
        loop {
            let quiet_from = start.plus_ms(-BLOCK_MS);
            let period = (quiet_from.plus_ms(-LONGEST_RUN_MS), start);
            let runs = query.ledger.activity(client.name(), period)?;
            let Some(run) = runs.into_iter().find(|run| run.last_call > quiet_from) else { break };
            start = run.started;
        }
        earliest = earliest.min(start);
    }
    Ok(earliest)
}

fn five_hour_windows(ledger: &Ledger, period: (Time, Time)) -> Result<Vec<Window>> {
    let mut windows = Vec::new();
    for (limit, first_reset) in ledger.limits()? {
        if limit.length_ms() == BLOCK_MS && limit.scope.is_empty() {
            let mut read = Window::around(ledger, &limit, first_reset, period, Time::MAX)?;
            read.sort_by_key(|window| window.opened);
            // Until a window has been used, its reset moves on with the clock.
            read.dedup_by(|next, unused| {
                let is_replaced = unused.used() == Points::default() && next.opened < unused.resets;
                if is_replaced {
                    *unused = Window { opened: unused.opened, ..next.clone() };
                }
                is_replaced
            });
            windows.append(&mut read);
        }
    }
    Ok(windows)
}

/// One user's use of one client.
#[derive(Default)]
struct Account {
    /// In the order of their opening.
    windows: Vec<Window>,
    /// Stretches of time within which no block can begin or end, by their start.
    stretches: BTreeMap<Time, Work>,
    /// It has no time of its own, so it goes to the block that came last before it was noted.
    unrecorded: Vec<(Time, Usage)>,
}

impl Account {
    fn add(&mut self, query: &Query, run: &Run, is_selected: bool) -> Result<()> {
        let selects = |slice: &&Slice| is_selected && query.filter.selects_slice(run, slice);
        if run.kind == Kind::Unrecorded {
            self.unrecorded.extend(run.slices.iter().filter(selects).map(|slice| (run.started, slice.usage)));
            return Ok(());
        }
        let is_in_one_stretch = self.stretch_of(run.started) == self.stretch_of(run.ended());
        let mut calls = match is_in_one_stretch {
            true => Vec::new(),
            false => attribute::explain(query.ledger, query.config, run.id)?.calls,
        };
        calls.iter_mut().for_each(|call| query.present_slice(run.command.as_ref(), &mut call.slice));
        // An imported run has no calls to go by.
        let whole =
            run.slices.iter().filter(|_| calls.is_empty()).map(|slice| (slice, (run.started, run.ended())));
        let mut runs = 1;
        for (slice, span) in calls.iter().map(|call| (&call.slice, (call.time, call.time))).chain(whole) {
            let stretch = self.stretch_of(span.0);
            let work = self.stretches.entry(stretch).or_default();
            if selects(&slice) {
                work.add(std::mem::take(&mut runs), &slice.usage, Some(span));
            }
        }
        Ok(())
    }

    /// The latest hour or edge of a window at or before a time.
    fn stretch_of(&self, time: Time) -> Time {
        let next = self.windows.partition_point(|window| lead_in(window) <= time);
        let near = self.windows[next.saturating_sub(2)..next].iter();
        let edges = near.flat_map(|window| [lead_in(window), window.opened, window.resets]);
        edges.filter(|&edge| edge <= time).fold(hour_of(time), Time::max)
    }

    fn blocks(mut self, (client, user): (Name, Name)) -> Vec<Block> {
        let mut blocks: Vec<Block> = Vec::new();
        let open = |time, earliest| Block {
            client: client.clone(),
            user: user.clone(),
            ..block_at(&self.windows, time, earliest)
        };
        for (&start, work) in &self.stretches {
            let free_from = blocks.last().map_or(Time::MIN, |block| block.ends);
            blocks.extend((start >= free_from).then(|| open(start, free_from)));
            if let Some(block) = blocks.last_mut() {
                block.work.add(work.runs, &work.usage, work.span);
            }
        }
        self.unrecorded.sort_by_key(|&(time, _)| time);
        for (time, usage) in &self.unrecorded {
            blocks.extend(blocks.is_empty().then(|| open(*time, Time::MIN)));
            let at = blocks.partition_point(|block| block.started <= *time).saturating_sub(1);
            let span = blocks[at].work.span.or(Some((*time, *time)));
            blocks[at].work.add(0, usage, span);
        }
        blocks
    }
}

/// The block that a call opens, no earlier than the last one's end.
fn block_at(windows: &[Window], time: Time, earliest: Time) -> Block {
    let next = windows.partition_point(|window| lead_in(window) <= time);
    let window = windows[..next].last().filter(|window| time < window.resets);
    let started = window.map_or(hour_of(time), |window| window.opened).max(earliest);
    let ends = window.map_or(hour_of(time).plus_ms(BLOCK_MS), |window| window.resets);
    let ends = windows.get(next).map_or(ends, |next| ends.min(next.opened));
    Block { started, ends, used: window.map(Window::used), ..Block::default() }
}

/// The call that opened a window may bear a time just before it.
fn lead_in(window: &Window) -> Time {
    window.opened.plus_ms(-SLACK_MS)
}

fn hour_of(time: Time) -> Time {
    Time(time.0 - time.0.rem_euclid(HOUR_MS))
}

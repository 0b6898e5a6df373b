//! The sums from which all advice is made.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use crate::model::{Cause, Kind, Money, Name, Run, RunId, Time, Tokens, Trigger, Usage};

/// A run that starts with this many tokens of history starts deep in its session.
pub const DEEP_HISTORY: u64 = 30_000;
/// A run is far above its command's usual cost at more than this many times the median.
pub const FAR_ABOVE: i64 = 4;
/// How many runs are named for each thing found.
pub const EXAMPLES: usize = 3;

/// The first part of each key is the client.
#[derive(Debug, Default, PartialEq)]
pub struct Evidence {
    pub runs: u64,
    pub usage: Usage,
    pub unpriced_models: BTreeSet<Name>,
    /// When the last run started. Models are compared at the prices of that time.
    pub latest: Time,
    pub signs: BTreeMap<(Name, Sign), Toll>,
    /// By tool: its uses, and the tokens and cost of its results.
    pub tools: BTreeMap<(Name, Name), (u64, Toll)>,
    /// By project and day, of the runs whose start-up is over 0: its median size, and its cost.
    pub startups: BTreeMap<(Name, Option<Name>, NaiveDate), (u64, Toll)>,
    /// By model and whether the calls were a subagent's, of the slices with a cost.
    pub models: BTreeMap<(Name, Name, bool), (Tokens, Toll)>,
    /// By owner, where it has at least five uses with calls and a price, and some are [`FAR_ABOVE`] the
    /// median: that median, and what those cost above it. A use's cost is its own cost, where known.
    pub outliers: BTreeMap<(Name, Name, Trigger), (Money, Toll)>,
}

/// What one thing cost, over the runs in which it cost anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Toll {
    pub runs: u64,
    pub cost: Money,
    /// Of a tool's results, or of the history that runs started with; else 0.
    pub tokens: u64,
    /// The [`EXAMPLES`] in which it cost most: dearest first, then by id.
    pub dearest: Vec<(Money, RunId)>,
}

impl Toll {
    pub fn add(&mut self, run: RunId, cost: Money, tokens: u64) {
        self.tokens = self.tokens.saturating_add(tokens);
        if cost > Money::ZERO {
            self.runs += 1;
            self.cost += cost;
            self.offer(cost, run);
        }
    }

    /// A run that is in both counts twice in `runs`, and is named once.
    pub fn merge(&mut self, other: &Self) {
        self.runs += other.runs;
        self.cost += other.cost;
        self.tokens = self.tokens.saturating_add(other.tokens);
        for &(cost, run) in &other.dearest {
            if self.dearest.iter().all(|&(_, named)| named != run) {
                self.offer(cost, run);
            }
        }
    }

    fn offer(&mut self, cost: Money, run: RunId) {
        let place = self.dearest.partition_point(|&(other, id)| (Reverse(other), id) < (Reverse(cost), run));
        if place < EXAMPLES {
            self.dearest.insert(place, (cost, run));
            self.dearest.truncate(EXAMPLES);
        }
    }
}

/// A cost that could have been avoided, and that one run shows by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    IdleMiss,
    ModelMiss,
    OtherMiss,
    /// The history carried by a typed command that started deep in its session.
    DeepCommand,
    /// The same for a plain prompt.
    DeepPrompt,
    LongContext,
    Tier,
}

impl Sign {
    pub const ALL: [Self; 7] = [
        Self::IdleMiss,
        Self::ModelMiss,
        Self::OtherMiss,
        Self::DeepCommand,
        Self::DeepPrompt,
        Self::LongContext,
        Self::Tier,
    ];

    /// Its cost and tokens in a run with this usage.
    pub(super) fn in_run(self, run: &Run, Usage { causes, .. }: &Usage) -> (Money, u64) {
        let history = run.context.map_or(0, |context| context.history);
        let deep = |kind| {
            let applies = run.kind == kind && history >= DEEP_HISTORY;
            if applies { (causes[Cause::History], history) } else { (Money::ZERO, 0) }
        };
        match self {
            Self::IdleMiss => (causes.idle_miss, 0),
            Self::ModelMiss => (causes.model_miss, 0),
            Self::OtherMiss => (causes[Cause::CacheMiss] - causes.idle_miss - causes.model_miss, 0),
            Self::DeepCommand => deep(Kind::Command),
            Self::DeepPrompt => deep(Kind::Prompt),
            Self::LongContext => (causes[Cause::LongContext], 0),
            Self::Tier => (causes[Cause::Tier], 0),
        }
    }
}

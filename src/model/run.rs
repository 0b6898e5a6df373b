use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

use super::{
    Cause, Causes, Context, Invocation, Known, Money, Name, Outcome, Points, RunId, Time, Tokens, ToolCost,
};

/// One thing the user typed and all that it caused, or a session's unrecorded usage.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub client: Name,
    pub session: Name,
    pub kind: Kind,
    pub command: Option<Invocation>,
    /// Sorted by name, each once, without the run's own command.
    pub skills: Vec<Invocation>,
    pub follows: Option<RunId>,
    pub started: Time,
    /// To the last call; unknown without one.
    pub duration_ms: Option<i64>,
    /// Unknown for unrecorded usage.
    pub outcome: Option<Outcome>,
    /// The guard's limit that ended it, such as `stop_run`.
    pub stopped_by: Option<Name>,
    pub continuations: u32,
    /// Subagents that it launched whose transcripts are missing.
    pub missing_agents: u32,
    /// What their parents recorded of them. Mostly a bare count, so it is in no slice and has no price.
    pub missing_tokens: u64,
    /// Unknown where no prompt of its main thread is on record.
    pub context: Option<Context>,
    /// The version of the reader that counted it. A later reader's figures correct an earlier one's.
    pub reader: u8,
    pub project: Option<Name>,
    pub branch: Option<Name>,
    /// `None` stands for whoever owns the ledger.
    pub user: Option<Name>,
    /// Sorted by model, skill and agent.
    pub slices: Vec<Slice>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Command,
    #[default]
    Prompt,
    Unrecorded,
}

/// A run's calls summed by model, skill and agent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slice {
    /// In its canonical spelling; empty when the client did not say.
    pub model: Name,
    pub skill: Option<Name>,
    /// Set exactly when the calls are a subagent's.
    pub agent: Option<Name>,
    pub usage: Usage,
    /// Sorted by name.
    pub tools: Vec<ToolCost>,
}

/// How a command or skill came to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trigger {
    Typed,
    Loaded,
}

/// How far a figure can be trusted, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    #[default]
    Exact,
    /// A known total was shared out over calls whose input is unknown, or a cost is the client's own estimate.
    Estimated,
    /// A lower bound.
    Partial,
}

/// A sum of calls.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub calls: u64,
    pub subagent_calls: u64,
    pub tokens: Tokens,
    /// The most that is known of any call; `None` for an empty sum.
    pub known: Option<Known>,
    /// `None` when nothing in it has a price.
    pub cost: Option<Money>,
    pub causes: Causes,
    pub unpriced_calls: u64,
    pub basis: Basis,
    /// Its part of a plan's shortest window. Never stored: a query works it out from readings.
    pub limit: Option<Points>,
}

impl Usage {
    /// False when there are calls, and none has its input or cache counts written down.
    pub fn knows_prompt(&self) -> bool {
        self.known.is_none_or(|known| known > Known::OutputOnly)
    }

    /// The part of the cost that does not depend on where in a session the calls were made. `None` where
    /// no prompt is on record.
    pub fn own_cost(&self) -> Option<Money> {
        let (other, compaction) = (self.causes[Cause::Other], self.causes[Cause::Compaction]);
        let is_explained = self.cost? > other + compaction || other == Money::ZERO;
        is_explained.then(|| self.causes[Cause::Work] + self.causes[Cause::Output])
    }

    pub fn knows_output(&self) -> bool {
        self.known != Some(Known::Nothing)
    }
}

impl AddAssign<&Usage> for Usage {
    fn add_assign(&mut self, other: &Usage) {
        self.calls = self.calls.saturating_add(other.calls);
        self.subagent_calls = self.subagent_calls.saturating_add(other.subagent_calls);
        self.tokens += other.tokens;
        self.known = self.known.max(other.known);
        if let Some(cost) = other.cost {
            *self.cost.get_or_insert_default() += cost;
        }
        if let Some(points) = other.limit {
            *self.limit.get_or_insert_default() += points;
        }
        self.causes += &other.causes;
        self.unpriced_calls = self.unpriced_calls.saturating_add(other.unpriced_calls);
        self.basis = self.basis.max(other.basis);
    }
}

impl Slice {
    /// What tells a run's slices apart, and orders them.
    pub fn key(&self) -> (&str, Option<&str>, Option<&str>) {
        (&self.model, self.skill.as_deref(), self.agent.as_deref())
    }

    /// The slice with this one's key in a sorted list, where it is put if there is none.
    pub fn place_in(self, slices: &mut Vec<Self>) -> &mut Self {
        let at = slices.binary_search_by(|slice| slice.key().cmp(&self.key())).unwrap_or_else(|at| {
            slices.insert(at, self);
            at
        });
        &mut slices[at]
    }

    /// Whether its tokens are known and its model has no price.
    pub fn is_unpriced(&self) -> bool {
        self.usage.cost.is_none() && !self.usage.tokens.is_zero()
    }
}

impl<'a> Sum<&'a Usage> for Usage {
    fn sum<I: Iterator<Item = &'a Usage>>(mut parts: I) -> Self {
        let mut sum = parts.next().copied().unwrap_or_default();
        parts.for_each(|part| sum += part);
        sum
    }
}

impl Run {
    pub fn usage(&self) -> Usage {
        self.slices.iter().map(|slice| &slice.usage).sum()
    }

    /// That of [`Run::usage`].
    pub fn cost(&self) -> Option<Money> {
        self.slices.iter().filter_map(|slice| slice.usage.cost).reduce(Add::add)
    }

    pub fn ended(&self) -> Time {
        self.started.plus_ms(self.duration_ms.unwrap_or(0))
    }

    pub fn skill(&self, name: &str) -> Option<&Invocation> {
        self.skills.iter().find(|skill| skill.name == name)
    }

    /// Whom a slice is charged to: the run's command, else the slice's skill, else nobody.
    pub fn owner(&self, slice: &Slice) -> Option<(&Invocation, Trigger)> {
        match &self.command {
            Some(command) => Some((command, Trigger::Typed)),
            None => Some((self.skill(slice.skill.as_ref()?)?, Trigger::Loaded)),
        }
    }

    /// The typed command and each loaded skill.
    pub fn invocations(&self) -> impl Iterator<Item = (&Invocation, Trigger)> {
        let typed = self.command.iter().map(|command| (command, Trigger::Typed));
        typed.chain(self.skills.iter().map(|skill| (skill, Trigger::Loaded)))
    }
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Command, Self::Prompt, Self::Unrecorded];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Prompt => "prompt",
            Self::Unrecorded => "unrecorded",
        }
    }
}

impl Trigger {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Typed => "typed",
            Self::Loaded => "loaded",
        }
    }
}

impl Basis {
    pub const ALL: [Self; 3] = [Self::Exact, Self::Estimated, Self::Partial];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Estimated => "estimated",
            Self::Partial => "partial",
        }
    }
}

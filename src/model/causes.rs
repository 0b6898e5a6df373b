//! Why money was spent: see `docs/why.md`.

use std::ops::{AddAssign, Index, IndexMut};

use super::{Money, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    Work,
    Output,
    Startup,
    History,
    CacheMiss,
    Compaction,
    LongContext,
    Tier,
    Other,
}

impl Cause {
    pub const ALL: [Self; 9] = [
        Self::Work,
        Self::Output,
        Self::Startup,
        Self::History,
        Self::CacheMiss,
        Self::Compaction,
        Self::LongContext,
        Self::Tier,
        Self::Other,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Output => "output",
            Self::Startup => "startup",
            Self::History => "history",
            Self::CacheMiss => "cache_miss",
            Self::Compaction => "compaction",
            Self::LongContext => "long_context",
            Self::Tier => "tier",
            Self::Other => "other",
        }
    }
}

/// A cost split by [`Cause`]. The parts add up to it, and none is negative.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Causes {
    parts: [Money; Cause::ALL.len()],
    /// The part of [`Cause::CacheMiss`] that followed a pause longer than the cache's lifetime.
    pub idle_miss: Money,
    /// The part of [`Cause::CacheMiss`] that followed a change of model.
    pub model_miss: Money,
}

impl Causes {
    /// A cost that has one cause.
    pub fn only(cause: Cause, cost: Money) -> Self {
        let mut causes = Self::default();
        causes[cause] = cost;
        causes
    }

    pub fn iter(&self) -> impl Iterator<Item = (Cause, Money)> + use<> {
        Cause::ALL.into_iter().zip(self.parts)
    }

    pub fn total(&self) -> Money {
        self.parts.into_iter().sum()
    }
}

impl Index<Cause> for Causes {
    type Output = Money;

    fn index(&self, cause: Cause) -> &Money {
        &self.parts[cause as usize]
    }
}

impl IndexMut<Cause> for Causes {
    fn index_mut(&mut self, cause: Cause) -> &mut Money {
        &mut self.parts[cause as usize]
    }
}

impl AddAssign<&Causes> for Causes {
    fn add_assign(&mut self, other: &Causes) {
        self.parts.iter_mut().zip(other.parts).for_each(|(sum, part)| *sum += part);
        self.idle_miss += other.idle_miss;
        self.model_miss += other.model_miss;
    }
}

/// Tokens that had been sent before, and were paid for in full again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miss {
    pub tokens: u64,
    pub reason: MissReason,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MissReason {
    Model,
    Idle,
    Unknown,
}

/// What the context held when a run made its first call on the main thread, in tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Context {
    pub startup: u64,
    pub history: u64,
    /// No call of the thread came before.
    pub opens_session: bool,
}

/// What one tool's results added to the context, and what carrying them cost as [`Cause::Work`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCost {
    /// An MCP tool's is `mcp__SERVER__TOOL`, in every client.
    pub name: Name,
    pub uses: u64,
    pub tokens: u64,
    pub cost: Money,
}

impl ToolCost {
    /// A tool's place in a list that is sorted by name and has each name once. The list gains it if need be.
    pub fn in_list<'a>(sums: &'a mut Vec<Self>, name: &Name) -> &'a mut Self {
        let at = sums.binary_search_by(|sum| sum.name.cmp(name)).unwrap_or_else(|at| {
            sums.insert(at, Self { name: name.clone(), ..Self::default() });
            at
        });
        &mut sums[at]
    }

    pub fn add_to(&self, sums: &mut Vec<Self>) {
        let sum = Self::in_list(sums, &self.name);
        sum.uses = sum.uses.saturating_add(self.uses);
        sum.tokens = sum.tokens.saturating_add(self.tokens);
        sum.cost += self.cost;
    }
}

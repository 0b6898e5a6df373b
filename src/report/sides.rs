//! The uses of one command or skill, sorted into the sides that can be compared.

use std::collections::{BTreeMap, BTreeSet};

use super::{FEWEST_RUNS, Measure, Use};
use crate::model::{Name, Time, ToolCost, Usage};

/// What tells one side from another.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Along {
    #[default]
    Version,
    Revision,
    Client,
    Model,
}

impl Along {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Version => "version",
            Self::Revision => "revision",
            Self::Client => "client",
            Self::Model => "model",
        }
    }
}

impl<'a> Use<'a> {
    pub fn side(self, along: Along) -> Option<&'a Name> {
        match along {
            Along::Version => self.invoked.version.as_ref(),
            Along::Revision => self.invoked.revision.as_ref(),
            Along::Client => Some(&self.run.client),
            // A subagent's small model is a part of what the main model costs.
            Along::Model => {
                let main =
                    self.slices().max_by_key(|slice| (slice.agent.is_none(), slice.usage.cost, &slice.model));
                main.map(|slice| &slice.model).filter(|model| !model.is_empty())
            }
        }
    }
}

/// Uses that have calls and a price.
#[derive(Clone, Debug, Default)]
pub struct Side {
    pub name: Name,
    /// When its first and last use started.
    pub span: Option<(Time, Time)>,
    pub clients: BTreeSet<Name>,
    pub(super) costs: Vec<i64>,
    /// Of the uses in which it is known.
    pub(super) own_costs: Vec<i64>,
    /// Whether a use is not known to have opened its session.
    pub(super) has_later_runs: bool,
    pub(super) tools: Vec<ToolCost>,
    pub(super) tokens: Vec<i64>,
    pub(super) calls: Vec<i64>,
    pub(super) durations_ms: Vec<i64>,
    /// By model, and whether the calls were a subagent's.
    pub(super) sums: BTreeMap<(Name, bool), Usage>,
}

impl Side {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn runs(&self) -> usize {
        self.costs.len()
    }

    /// In billionths of a dollar, in no order.
    pub fn values(&self, measure: Measure) -> &[i64] {
        if measure == Measure::Own { &self.own_costs } else { &self.costs }
    }

    /// A few runs without one do not spoil the others.
    pub(super) fn knows_own_cost(&self) -> bool {
        self.own_costs.len() >= self.runs().min(FEWEST_RUNS).max(self.runs().div_ceil(2))
    }

    pub(super) fn last_used(&self) -> Time {
        self.span.unwrap_or_default().1
    }

    fn add(&mut self, used: Use, usage: &Usage) {
        let count = |count: u64| i64::try_from(count).unwrap_or(i64::MAX);
        self.costs.push(usage.cost.unwrap_or_default().0);
        self.own_costs.extend(usage.own_cost().map(|cost| cost.0));
        self.has_later_runs |= !used.run.context.is_some_and(|context| context.opens_session);
        self.tokens.push(count(usage.tokens.total()));
        self.calls.push(count(usage.calls));
        self.durations_ms.extend(used.run.duration_ms);
        let (first, last) = self.span.unwrap_or((Time::MAX, Time::MIN));
        self.span = Some((first.min(used.run.started), last.max(used.run.started)));
        self.clients.insert(used.run.client.clone());
        for slice in used.slices() {
            *self.sums.entry((slice.model.clone(), slice.agent.is_some())).or_default() += &slice.usage;
            slice.tools.iter().for_each(|tool| tool.add_to(&mut self.tools));
        }
    }
}

#[derive(Debug, Default)]
pub struct Sides {
    sides: BTreeMap<Name, Side>,
    /// Uses left out for want of a version, or of whatever tells the sides apart.
    pub unplaced: u64,
    /// Uses left out for want of a call with a price.
    pub unpriced: u64,
}

impl Sides {
    pub fn add(&mut self, used: Use, side: Option<&Name>) {
        let usage = used.usage();
        match side {
            None => self.unplaced += 1,
            Some(_) if usage.calls == 0 || usage.cost.is_none() => self.unpriced += 1,
            Some(name) => {
                let side = self.sides.entry(name.clone()).or_insert_with(|| Side::named(name));
                side.add(used, &usage);
            }
        }
    }

    /// In the order in which the last two are the ones to compare: numbered versions by number,
    /// clients and models with the two most used last, and otherwise by first use.
    pub fn ordered(&self, along: Along) -> Vec<&Side> {
        let mut sides: Vec<&Side> = self.sides.values().collect();
        sides.sort_by_key(|side| side.span);
        match along {
            Along::Version if sides.iter().all(|side| version_number(&side.name).is_some()) => {
                sides.sort_by_cached_key(|side| version_number(&side.name));
            }
            Along::Version | Along::Revision => {}
            Along::Client | Along::Model => {
                sides.sort_by_key(|side| side.runs());
                let others = sides.len().saturating_sub(2);
                sides[others..].sort_by_key(|side| side.span);
            }
        }
        sides
    }
}

/// The numbers of `v3.10.0-rc1`, and whether it is a release. `None` for a commit's hash.
fn version_number(version: &str) -> Option<(Vec<u32>, bool)> {
    let version = version.trim_start_matches('v').split('+').next()?;
    let numbers = version.split('-').next()?;
    let parsed = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    Some((parsed, numbers == version))
}

#[cfg(test)]
mod tests {
    use super::version_number;

    #[test]
    fn versions_go_by_number() {
        let numbers = ["2", "3.9.1", "v3.10.0-rc1", "3.10.0+build.5", "10.0"]
            .map(|version| version_number(version).unwrap());
        assert!(numbers.is_sorted_by(|a, b| a < b));
        assert_eq!(version_number("3f9a1c07b2de"), None);
    }
}

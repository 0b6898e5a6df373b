//! Finding the command or skill that the user means, and gathering its uses.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{Query, Sides, Use};
use crate::config::Glob;
use crate::ledger::Order;
use crate::model::{Money, Name, RunId, Time, Trigger};

/// The uses of each command and skill that a pattern could mean.
#[derive(Default)]
pub struct Uses(BTreeMap<(Name, Trigger), Sides>);

impl Uses {
    /// `add` puts a use into its side. A pattern also matches names without their plugin.
    pub fn gather(query: &Query, pattern: &Glob, mut add: impl FnMut(&mut Sides, Use)) -> Result<Self> {
        let mut uses = Self::default();
        query.each(Order::Any, |run| {
            for used in Use::all_in(run) {
                let name = &used.invoked.name;
                if pattern.matches(name)
                    || name.split_once(':').is_some_and(|(_, bare)| pattern.matches(bare))
                {
                    add(uses.0.entry((name.clone(), used.trigger)).or_default(), used);
                }
            }
            Ok(())
        })?;
        Ok(uses)
    }

    /// The names that the pattern means: those that it matches whole, if there are any.
    pub fn names<'a>(all: &[&'a Self], pattern: &Glob) -> Vec<&'a Name> {
        let names: BTreeSet<&Name> =
            all.iter().flat_map(|uses| uses.0.keys()).map(|(name, _)| name).collect();
        let (whole, bare): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| pattern.matches(name));
        if whole.is_empty() { bare } else { whole }
    }

    pub fn of(&self, name: &Name, trigger: Trigger) -> Option<&Sides> {
        self.0.get(&(name.clone(), trigger))
    }
}

/// The runs of the side gathered before. A later export of one ledger repeats the earlier one's.
#[derive(Default)]
pub struct Seen(FxHashSet<(RunId, Time, Option<Money>)>);

impl Seen {
    /// All of a ledger's uses as one side, less those seen before unless it has no others.
    pub fn gather(&mut self, query: &Query, pattern: &Glob, side: &Name) -> Result<Uses> {
        let before = std::mem::take(&mut self.0);
        let fresh = Uses::gather(query, pattern, |sides, used| {
            let identity = (used.run.id, used.run.started, used.run.cost());
            if !before.contains(&identity) {
                self.0.insert(identity);
                sides.add(used, Some(side));
            }
        })?;
        if self.0.is_empty() {
            Uses::gather(query, pattern, |sides, used| sides.add(used, Some(side)))
        } else {
            Ok(fresh)
        }
    }
}

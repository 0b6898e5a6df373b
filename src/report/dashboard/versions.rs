//! The uses of every command and skill, by version.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::model::{Money, Name, Run, Trigger};
use crate::report::{Along, Filter, Samples, Side, Sides, Use};

#[derive(Default)]
pub struct Versions {
    pub sides: Sides,
    /// How many of each version's uses made calls, none of which has a price.
    pub unpriced: BTreeMap<Name, u64>,
}

#[derive(Default)]
pub struct AllVersions(pub FxHashMap<(Name, Trigger), Versions>);

impl AllVersions {
    pub(super) fn add(&mut self, filter: &Filter, run: &Run) {
        for used in Use::all_in(run).filter(|used| filter.selects_owner(Some(used.invoked))) {
            let versions = self.0.entry((used.invoked.name.clone(), used.trigger)).or_default();
            let version = used.side(Along::Version);
            versions.sides.add(used, version);
            if let Some(version) = version
                && used.slices().all(|slice| slice.usage.cost.is_none())
                && used.slices().next().is_some()
            {
                *versions.unpriced.entry(version.clone()).or_default() += 1;
            }
        }
    }
}

impl Side {
    pub fn costs(&self) -> Samples<Money> {
        self.costs.iter().copied().map(Money).collect::<Vec<_>>().into()
    }
}

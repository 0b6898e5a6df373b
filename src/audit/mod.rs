//! What is installed, joined with what ran.

mod allow;
mod auditing;
mod finding;
mod limits;
mod members;
mod row;
mod scope;
mod stock;
mod uses;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

pub use self::allow::AllowList;
pub use self::auditing::Auditing;
pub use self::finding::{Finding, Findings};
pub use self::limits::OverLimit;
pub use self::members::Rollout;
pub use self::row::Row;
pub use self::scope::{Scope, inventory_to_share};
pub use self::uses::Use;
use crate::ledger::{Order, StoredRun};
use crate::model::Name;
use crate::report::Query;

pub struct Audit {
    /// Sorted by client and command.
    pub rows: Vec<Row>,
    /// Who has which version of each plugin, by name. Empty without the members' inventories.
    pub rollouts: Vec<Rollout>,
    pub over_limits: Vec<OverLimit>,
    pub coverage: Coverage,
    /// Files of the inventory that could not be understood, each named.
    pub warnings: Vec<String>,
    /// The models that the rows' costs leave out.
    pub unpriced_models: BTreeSet<Name>,
}

/// Whose runs and whose inventories the findings are about.
pub struct Coverage {
    /// Whether some of the runs were made on other machines.
    pub has_imports: bool,
    /// Whether this machine's inventory is among them.
    pub has_this_machine: bool,
    /// Whether the filters leave out runs in which something that never ran may have run.
    pub is_filtered: bool,
    /// The selected users whose exports carry an inventory.
    pub members: BTreeSet<Name>,
    /// The users of selected runs whose exports carry none.
    pub unknown: BTreeSet<Name>,
}

/// How much of a plugin, or of the personal or the project's folder, never ran.
pub struct Unused<'a> {
    pub client: &'a str,
    pub provider: &'a str,
    pub unused: u64,
    pub installed: u64,
}

impl Audit {
    pub fn of(query: &Query, scope: &Scope) -> Result<Self> {
        Self::logging(query, scope, Order::Any, &mut |_| Ok(()))
    }

    /// Like [`Audit::of`], and gives `log` each use on the way.
    pub fn logging(
        query: &Query,
        scope: &Scope,
        order: Order,
        log: &mut dyn FnMut(&Use) -> Result<()>,
    ) -> Result<Self> {
        let mut auditing = Auditing::new(query, scope)?;
        query.each_stored(order, |StoredRun { run, imported, .. }| {
            for used in auditing.uses_in(&run, imported) {
                log(&used)?;
                auditing.count(used);
            }
            Ok(())
        })?;
        auditing.finish()
    }

    /// How many rows have the finding, or how many limits were passed.
    pub fn count(&self, finding: Finding) -> u64 {
        let rows = self.rows.iter().filter(|row| row.findings.contains_key(&finding));
        (if finding == Finding::OverLimit { self.over_limits.len() } else { rows.count() }) as u64
    }

    /// Only what has something that never ran, by client and name.
    pub fn unused(&self) -> Vec<Unused<'_>> {
        let mut sums = BTreeMap::new();
        for row in self.rows.iter().filter(|row| row.is_installed) {
            let Some(provider) = row.plugin.as_deref().or(row.source.as_deref()) else { continue };
            let client = row.client.as_str();
            let sum = sums.entry((client, provider)).or_insert(Unused {
                client,
                provider,
                unused: 0,
                installed: 0,
            });
            sum.installed += 1;
            sum.unused += u64::from(row.findings.contains_key(&Finding::NeverRan));
        }
        sums.into_values().filter(|sum| sum.unused > 0).collect()
    }
}

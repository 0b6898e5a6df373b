//! What is installed, joined with what ran.

mod allow;
mod finding;
mod row;
mod stock;
mod uses;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

pub use self::allow::AllowList;
pub use self::finding::{Finding, Findings};
pub use self::row::Row;
use self::row::Tally;
use self::stock::Stock;
pub use self::uses::Use;
use crate::clients;
use crate::config::Env;
use crate::ledger::{Order, StoredRun};
use crate::model::Name;
use crate::report::Query;

/// What the runs are held against.
pub struct Scope {
    homes: Vec<Env>,
    /// The folder whose project's commands count as installed.
    folder: PathBuf,
    pub allowed: Option<AllowList>,
}

impl Scope {
    /// The current folder, and the homes among the paths of `--from`; failing those, the user's own.
    pub fn new(env: &Env, from: &[PathBuf]) -> Result<Self> {
        let mut homes =
            from.iter().map(|path| Ok(Env::at(&std::path::absolute(path)?))).collect::<Result<Vec<_>>>()?;
        homes.retain(|home| clients::ALL.iter().any(|client| client.folder(home).is_dir()));
        if homes.is_empty() {
            homes.push(env.clone());
        }
        Ok(Self { homes, folder: std::env::current_dir()?, allowed: None })
    }
}

pub struct Audit {
    /// Sorted by client and command.
    pub rows: Vec<Row>,
    /// Files of the inventory that could not be understood, each named.
    pub warnings: Vec<String>,
    /// Whether some of the runs were made on other machines.
    pub has_imports: bool,
    /// The models that the rows' costs leave out.
    pub unpriced_models: BTreeSet<Name>,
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
        let mut stock = Stock::take(scope, &query.filter.clients);
        let mut tallies: BTreeMap<(Name, Name), Tally> = BTreeMap::new();
        let (mut has_imports, mut unpriced_models) = (false, BTreeSet::new());
        query.each_stored(order, |StoredRun { run, imported, .. }| {
            has_imports |= imported;
            for used in Use::all_in(&run, imported, query, scope, &mut stock) {
                log(&used)?;
                if used.usage.unpriced_calls > 0 {
                    let unpriced = run.slices.iter().filter(|slice| slice.is_unpriced());
                    unpriced_models.extend(unpriced.map(|slice| slice.model.clone()));
                }
                tallies.entry((run.client.clone(), used.shown_as.clone())).or_default().count(used);
            }
            Ok(())
        })?;
        for (client, installed) in stock.installed() {
            let shown_as = query.config.renamed(&installed.invocation.name);
            let is_selected = uses::is_selected(&query.filter, &installed.invocation, &shown_as);
            let key = (Name::new_static(client), shown_as);
            if is_selected || tallies.contains_key(&key) {
                tallies.entry(key).or_default().installed.push(installed.clone());
            }
        }
        let rows =
            tallies.into_iter().filter_map(|((client, command), tally)| tally.into_row(client, command));
        Ok(Self { rows: rows.collect(), warnings: stock.warnings, has_imports, unpriced_models })
    }

    /// How many rows have the finding.
    pub fn count(&self, finding: Finding) -> u64 {
        self.rows.iter().filter(|row| row.findings.contains_key(&finding)).count() as u64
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

//! Single values that describe the ledger.

use anyhow::Result;
use rusqlite::ToSql;
use rusqlite::types::FromSql;

use super::{Ledger, StoredRun};
use crate::model::{Key, RunId, Time};

impl Ledger {
    pub(super) fn meta<T: FromSql>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.column("SELECT value FROM meta WHERE name = ?", [name])?.pop())
    }

    pub(super) fn set_meta(&self, name: &str, value: impl ToSql) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value)).map(drop)
    }

    /// The fingerprint of the prices that all runs were folded with.
    pub fn priced_with(&self) -> Result<Option<Key>> {
        self.meta("prices")
    }

    pub fn set_priced_with(&self, fingerprint: Key) -> Result<()> {
        self.set_meta("prices", fingerprint)
    }

    /// Tells the SQL views who the user is where a run does not say. A new name is a change to those
    /// runs, so that it reaches the copies that were exported or pushed under the old one.
    pub fn set_owner(&self, owner: &str) -> Result<()> {
        self.transaction(|| {
            if self.owner()?.is_some_and(|former| former != owner) {
                let changed = self.next_change()?;
                for key in self.column("SELECT key FROM run_rows WHERE user IS NULL", [])? {
                    if let Some(stored) = self.run(RunId(key))? {
                        self.replace_run(Some(&stored), &StoredRun { changed, ..stored.clone() })?;
                    }
                }
            }
            self.set_meta("owner", owner)
        })
    }

    pub fn owner(&self) -> Result<Option<String>> {
        self.meta("owner")
    }

    /// A stamp for the changes of one transaction: the time, but later than any stamp before it
    /// even if the clock has gone back.
    pub fn next_change(&self) -> Result<Time> {
        let last: Option<Time> = self.meta("changed")?;
        let next = Time::now().max(last.unwrap_or_default().plus_ms(1));
        self.set_meta("changed", next)?;
        Ok(next)
    }
}

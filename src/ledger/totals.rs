//! The clients' own totals.

use anyhow::Result;

use super::Ledger;
use super::codec::encode;
use crate::model::{Key, Time, Total};

impl Ledger {
    pub fn totals(&self, session: Key) -> Result<Vec<Total>> {
        self.records("SELECT record FROM totals WHERE session = ?", [session])
    }

    pub fn total(&self, session: Key, key: Key) -> Result<Option<Total>> {
        Ok(self.records("SELECT record FROM totals WHERE session = ? AND key = ?", [session, key])?.pop())
    }

    pub fn save_total(&self, total: &Total) -> Result<()> {
        let lineage = total.lineage.as_ref().map(|lineage| lineage.key);
        let values = (total.session_key(), total.key, lineage, total.time, encode(total));
        self.execute("INSERT OR REPLACE INTO totals VALUES (?, ?, ?, ?, ?)", values).map(drop)
    }

    pub fn totals_of_lineage(&self, lineage: Key) -> Result<Vec<Total>> {
        self.records("SELECT record FROM totals WHERE lineage = ?", [lineage])
    }

    /// The sessions of a lineage that wrote a total at `since` or later.
    pub fn sessions_of_lineage(&self, lineage: Key, since: Time) -> Result<Vec<Key>> {
        self.column("SELECT session FROM totals WHERE lineage = ? AND time >= ?", (lineage, since))
    }
}

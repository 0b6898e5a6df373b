//! Finding runs by the start of their id, and erasing names that no report shows.

use anyhow::Result;

use super::{Ledger, StoredRun};
use crate::model::RunId;

impl Ledger {
    /// Up to `limit` runs, in any state, whose ids lie in a range; the live ones first.
    pub fn runs_between(&self, first: RunId, last: RunId, limit: u32) -> Result<Vec<StoredRun>> {
        let sql = "SELECT * FROM run_rows WHERE key BETWEEN ? AND ? ORDER BY state, key LIMIT ?";
        let mut runs = Vec::new();
        self.stream(sql, (first.0, last.0, limit), |run| {
            runs.push(run);
            Ok(true)
        })?;
        Ok(runs)
    }
}

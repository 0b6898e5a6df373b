//! Finding a session by the start of its id.

use anyhow::Result;

use super::Ledger;
use crate::model::Name;

impl Ledger {
    /// The first two ids that begin so, of sessions that have live runs.
    pub fn sessions_starting(&self, start: &str) -> Result<Vec<Name>> {
        let sql = "SELECT DISTINCT session FROM run_rows
                   WHERE session >= ? AND session < ? AND state = 0 ORDER BY session LIMIT 2";
        let ids: Vec<String> = self.column(sql, (start, format!("{start}{}", char::MAX)))?;
        Ok(ids.into_iter().map(Name::from).collect())
    }
}

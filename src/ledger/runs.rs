//! Reading runs back.

use anyhow::Result;

use super::written::As;
use super::{Ledger, StoredRun};
use crate::model::{Key, RunId, Time};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// The fastest.
    Any,
    OldestFirst,
    /// Each command with its follow-ups right after it.
    WithFollowUps,
}

impl Ledger {
    /// The run with this id, in any state.
    pub fn run(&self, id: RunId) -> Result<Option<StoredRun>> {
        if self.surely_lacks(As::Run, id.0) {
            return Ok(None);
        }
        self.first("SELECT * FROM run_rows WHERE key = ?", [id.0], StoredRun::from_row)
    }

    /// Streams the runs, in any state, that started in `from..until`.
    pub fn each_run(
        &self,
        (from, until): (Time, Time),
        order: Order,
        mut each: impl FnMut(StoredRun) -> Result<()>,
    ) -> Result<()> {
        let sql = match order {
            Order::Any => "SELECT * FROM run_rows WHERE started >= ? AND started < ?",
            Order::OldestFirst => {
                "SELECT * FROM run_rows WHERE started >= ? AND started < ? ORDER BY started, key"
            }
            Order::WithFollowUps => {
                "SELECT * FROM run_rows WHERE started >= ? AND started < ?
                 ORDER BY coalesce(follows, key), follows"
            }
        };
        if order != Order::Any {
            self.make_room()?;
        }
        self.stream(sql, [from, until], |run| each(run).map(|()| true))
    }

    /// Streams a session's live local runs, newest first, until `each` returns false.
    pub fn each_run_in(&self, session: Key, mut each: impl FnMut(StoredRun) -> bool) -> Result<()> {
        if self.surely_lacks(As::SessionWithRuns, session) {
            return Ok(());
        }
        let sql =
            "SELECT * FROM run_rows WHERE session_key = ? AND state = 0 ORDER BY started DESC, key DESC";
        self.stream(sql, [session], |run| Ok(each(run)))
    }

    pub fn has_runs(&self) -> Result<bool> {
        Ok(self.first("SELECT 1 FROM run_rows WHERE state = 0 LIMIT 1", [], |_| Ok(()))?.is_some())
    }

    /// When the earliest live run started.
    pub fn first_start(&self) -> Result<Option<Time>> {
        Ok(self
            .first("SELECT min(started) FROM run_rows WHERE state = 0", [], |row| Ok(row.get(0)?))?
            .flatten())
    }

    pub(super) fn stream(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        mut goes_on: impl FnMut(StoredRun) -> Result<bool>,
    ) -> Result<()> {
        let mut query = self.db.prepare_cached(sql)?;
        let mut rows = query.query(params)?;
        while let Some(row) = rows.next()?
            && goes_on(StoredRun::from_row(row)?)?
        {}
        Ok(())
    }

    /// Rewrites the file, so that no deleted name lingers in a free page or the log.
    pub fn scrub(&self) -> Result<()> {
        Ok(self.db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}

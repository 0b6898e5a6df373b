//! Reading runs back. Each way to select them has an index, so a question costs what it selects.

use anyhow::Result;
use rusqlite::Row;

use super::{Input, Ledger, Stored, StoredRun};
use crate::model::{Name, RunId, Time};

/// Runs' records, by conditions on the columns of `run_rows`.
pub(super) const BY_ROW: &str =
    "SELECT record, serial FROM run_rows CROSS JOIN run_records USING (started, key)";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// The fastest.
    Any,
    OldestFirst,
    /// Each command with its follow-ups right after it.
    WithFollowUps,
}

/// Where the runs of a question are to be found. It may hold more than the question is about.
#[derive(Clone, Debug, Default)]
pub enum Among {
    #[default]
    All,
    Sessions(Vec<Name>),
    /// The runs that typed or loaded one of these.
    Uses(Vec<Name>),
}

#[derive(Clone, Debug)]
pub struct Selection {
    /// Runs that started from the first instant and before the second.
    pub period: (Time, Time),
    pub among: Among,
    /// Otherwise the slices come without their tools, and sooner.
    pub with_tools: bool,
}

impl StoredRun {
    /// Reads a row whose first column is a run's record.
    pub(super) fn from_row(row: &Row) -> Result<Self> {
        Ok(super::codec::decode(row.get_ref(0)?.as_blob()?)?)
    }
}

impl Ledger {
    /// The run with this id, in any state.
    pub fn run(&self, id: RunId) -> Result<Option<StoredRun>> {
        let sql =
            "SELECT record FROM run_rows CROSS JOIN run_records USING (started, key) WHERE run_rows.key = ?";
        self.first(sql, [id.0], StoredRun::from_row)
    }

    /// Up to `limit` runs, in any state, whose ids lie in a range; the live ones first.
    pub fn runs_between(&self, first: RunId, last: RunId, limit: u32) -> Result<Vec<StoredRun>> {
        self.records(
            &format!("{BY_ROW} WHERE key BETWEEN ? AND ? ORDER BY state, key LIMIT ?"),
            (first.0, last.0, limit),
        )
    }

    /// Streams the runs, in any state, that started in a period.
    pub fn each_run(
        &self,
        period: (Time, Time),
        order: Order,
        mut each: impl FnMut(StoredRun) -> Result<()>,
    ) -> Result<()> {
        let selection = Selection { period, among: Among::All, with_tools: true };
        self.each_selected(&selection, order, |stored| each(std::mem::take(stored)))
    }

    /// Lends the selected runs, in any state. Each is decoded over the last.
    pub fn each_selected(
        &self,
        Selection { period: (from, until), among, with_tools }: &Selection,
        order: Order,
        mut each: impl FnMut(&mut StoredRun) -> Result<()>,
    ) -> Result<()> {
        let period = "started >= ?1 AND started < ?2";
        let (condition, names) = match among {
            Among::All => (format!("{period} AND ?3 = '[]'"), &[][..]),
            Among::Sessions(ids) => {
                let rows = "json_each(?3) CROSS JOIN run_rows ON session = value";
                (
                    format!(
                        "(run_records.started, run_records.key) IN (SELECT started, run_rows.key FROM {rows} WHERE {period})"
                    ),
                    &ids[..],
                )
            }
            Among::Uses(names) => {
                let uses = "uses WHERE name IN (SELECT value FROM json_each(?3)) AND typed IN (0, 1)";
                (
                    format!(
                        "(run_records.started, run_records.key) IN (SELECT started, key FROM {uses} AND {period})"
                    ),
                    &names[..],
                )
            }
        };
        let (join, order) = match order {
            Order::Any | Order::OldestFirst => ("", "started, key"),
            Order::WithFollowUps => {
                ("CROSS JOIN run_rows USING (started, key)", "coalesce(follows, key), follows")
            }
        };
        let mut query = self.db.prepare_cached(&format!(
            "SELECT record FROM run_records {join} WHERE {condition} ORDER BY {order}"
        ))?;
        let (mut rows, mut stored) =
            (query.query((from, until, serde_json::to_string(names)?))?, StoredRun::default());
        while let Some(row) = rows.next()? {
            stored
                .retake(&mut Input { skips_tools: !with_tools, ..Input::of(row.get_ref(0)?.as_blob()?)? })?;
            each(&mut stored)?;
        }
        Ok(())
    }

    /// Streams a session's live local runs, newest first, until `each` returns false.
    pub fn each_run_in(
        &self,
        client: &str,
        session: &str,
        mut each: impl FnMut(StoredRun) -> bool,
    ) -> Result<()> {
        let sql = "SELECT record FROM run_rows CROSS JOIN run_records USING (started, key)
                   WHERE session = ? AND client = ? AND state = 0 AND session_key NOT NULL
                   ORDER BY run_rows.started DESC, run_rows.key DESC";
        let mut query = self.db.prepare_cached(sql)?;
        let mut rows = query.query([session, client])?;
        while let Some(row) = rows.next()?
            && each(StoredRun::from_row(row)?)
        {}
        Ok(())
    }

    /// Every command and skill that has run, sorted. It takes one lookup for each.
    pub fn used_names(&self) -> Result<Vec<Name>> {
        let sql = "WITH RECURSIVE names (last) AS (
                       SELECT min(name) FROM uses
                       UNION ALL SELECT (SELECT min(name) FROM uses WHERE name > last) FROM names WHERE last NOT NULL)
                   SELECT last FROM names WHERE last NOT NULL";
        Ok(self.column::<String>(sql, [])?.into_iter().map(Name::from).collect())
    }

    pub fn has_runs(&self) -> Result<bool> {
        Ok(self.first_start()?.is_some())
    }

    /// When the earliest live run started.
    pub fn first_start(&self) -> Result<Option<Time>> {
        let sql = "SELECT started FROM run_records CROSS JOIN run_rows USING (started, key) WHERE state = 0
                   ORDER BY run_records.started LIMIT 1";
        Ok(self.column(sql, [])?.pop())
    }

    /// Rewrites the file, so that no deleted name lingers in a free page or the log.
    pub fn scrub(&self) -> Result<()> {
        Ok(self.db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}

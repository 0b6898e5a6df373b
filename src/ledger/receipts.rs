//! What the hook asks and remembers. No query here grows with the ledger.

use anyhow::Result;

use super::run_row::QUARTER_HOUR_MS;
use super::{Ledger, StoredRun};
use crate::model::{Key, Money, Run, Time};

/// How many of a command's latest runs its median is taken over.
const RECENT_RUNS: u32 = 1000;
/// How many of the latest prompts that loaded a skill its median is taken over.
const RECENT_LOADS: u32 = 200;

/// One stop of one turn, as a hook saw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EndingMark {
    pub ending: Key,
    /// The event that the hook ran for, where events can be told apart.
    pub firing: Option<Key>,
}

impl Ledger {
    /// The costs of a command's latest priced runs.
    pub fn recent_costs(&self, command: &str) -> Result<Vec<Money>> {
        let sql = "SELECT cost FROM uses WHERE name = ? AND typed = 1 AND cost NOT NULL ORDER BY started DESC LIMIT ?";
        Ok(self.column(sql, (command, RECENT_RUNS))?.into_iter().map(Money).collect())
    }

    /// The latest priced plain prompts that loaded a skill.
    pub fn recent_loads(&self, skill: &str) -> Result<Vec<Run>> {
        let sql = "SELECT record FROM uses CROSS JOIN run_records USING (started, key)
                   WHERE name = ? AND typed = 0 AND cost NOT NULL ORDER BY uses.started DESC LIMIT ?";
        Ok(self
            .records(sql, (skill, RECENT_LOADS))?
            .into_iter()
            .map(|stored: StoredRun| stored.run)
            .collect())
    }

    /// What the local runs have cost that started since the beginning of a day, in any time zone.
    pub fn spend_since(&self, day: Time) -> Result<Money> {
        self.total_cost(
            "SELECT total(cost) FROM spend WHERE quarter >= ?",
            [day.0.div_euclid(QUARTER_HOUR_MS)],
        )
    }

    pub fn spend_in(&self, client: &str, session: &str) -> Result<Money> {
        self.total_cost(
            "SELECT total(cost) FROM run_rows WHERE session = ? AND client = ?",
            [session, client],
        )
    }

    fn total_cost(&self, sql: &str, params: impl rusqlite::Params) -> Result<Money> {
        Ok(Money(self.column::<f64>(sql, params)?.pop().unwrap_or_default() as i64))
    }

    pub fn last_ending(&self, thread: Key) -> Result<Option<EndingMark>> {
        self.first("SELECT ending, firing FROM endings WHERE thread = ?", [thread], |row| {
            Ok(EndingMark { ending: row.get(0)?, firing: row.get(1)? })
        })
    }

    /// Returns false if the receipt for this ending has been shown: of several hooks, one gets true.
    pub fn note_ending(&self, thread: Key, mark: EndingMark, shows_receipt: bool) -> Result<bool> {
        let sql = "INSERT INTO endings VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE SET ending = ?2, firing = ?3, shown = ?4 WHERE ending <> ?2 OR NOT shown";
        Ok(self.execute(sql, (thread, mark.ending, mark.firing, shows_receipt))? == 1)
    }

    pub fn moment(&self, key: Key) -> Result<Option<Time>> {
        Ok(self.column("SELECT time FROM moments WHERE key = ?", [key])?.pop())
    }

    pub fn note_moment(&self, key: Key, time: Time) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO moments VALUES (?, ?)", (key, time)).map(drop)
    }

    /// Returns false if it has come before: of several hooks, one gets true.
    pub fn note_first_moment(&self, key: Key) -> Result<bool> {
        Ok(self.execute("INSERT OR IGNORE INTO moments VALUES (?, ?)", (key, Time::now()))? == 1)
    }

    pub fn note_guard_ran(&self) -> Result<()> {
        self.set_meta("guard", Time::now())
    }

    pub fn guard_last_ran(&self) -> Result<Option<Time>> {
        self.meta("guard")
    }

    pub fn note_hook_ran(&self, client: &str) -> Result<()> {
        self.set_meta(&format!("{client} hook"), Time::now())
    }

    pub fn hook_last_ran(&self, client: &str) -> Result<Option<Time>> {
        self.meta(&format!("{client} hook"))
    }
}

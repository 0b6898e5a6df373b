//! What the hook asks and remembers. No query here grows with the ledger.

use anyhow::Result;

use super::Ledger;
use crate::model::{Key, Money, Run, Time};

/// How many of a command's latest runs its median is taken over.
const RECENT_RUNS: u32 = 1000;
/// How many of the latest prompts that loaded any skill are searched for one skill.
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
        let sql = "SELECT cost FROM run_rows INDEXED BY run_rows_by_command
                   WHERE command = ? AND state = 0 AND cost IS NOT NULL AND coalesce(command, skills) IS NOT NULL
                   ORDER BY started DESC LIMIT ?";
        Ok(self.column(sql, (command, RECENT_RUNS))?.into_iter().map(Money).collect())
    }

    /// The latest priced plain prompts that loaded a skill, and perhaps some with a similar name.
    pub fn recent_loads(&self, skill: &str) -> Result<Vec<Run>> {
        let sql = "SELECT * FROM (
                       SELECT * FROM run_rows INDEXED BY run_rows_by_command
                       WHERE command IS NULL AND state = 0 AND cost IS NOT NULL
                           AND coalesce(command, skills) IS NOT NULL
                       ORDER BY started DESC LIMIT ?)
                   WHERE instr(skills, json_quote(?))";
        let mut runs = Vec::new();
        self.stream(sql, (RECENT_LOADS, skill), |stored| {
            runs.push(stored.run);
            Ok(true)
        })?;
        Ok(runs)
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

    pub fn note_hook_ran(&self, client: &str) -> Result<()> {
        self.set_meta(&format!("{client} hook"), Time::now())
    }

    pub fn hook_last_ran(&self, client: &str) -> Result<Option<Time>> {
        self.meta(&format!("{client} hook"))
    }
}

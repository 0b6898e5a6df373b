//! Turns with their calls, the names that link them, and the clients' own totals.

use anyhow::Result;

use super::Ledger;
use crate::model::{Alias, Key, Time, Total, Turn};

/// Stands for "no turn" in a primary key, and loses every tie.
const VACANT: Key = Key(i64::MIN);

#[derive(Debug, Default)]
pub struct StoredTurn {
    pub turn: Turn,
    /// The turn that its causes resolve to.
    pub parent: Option<Key>,
}

impl Ledger {
    pub fn turn(&self, key: Key) -> Result<Option<StoredTurn>> {
        self.first("SELECT parent, facts FROM turns WHERE key = ?", [key], |row| {
            Ok(StoredTurn { parent: row.get(0)?, turn: postcard::from_bytes(row.get_ref(1)?.as_blob()?)? })
        })
    }

    pub fn save_turn(&self, key: Key, stored: &StoredTurn) -> Result<()> {
        let values = (key, stored.parent, stored.turn.session_key(), postcard::to_stdvec(&stored.turn)?);
        self.execute("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?)", values).map(drop)
    }

    pub fn children(&self, parent: Key) -> Result<Vec<Key>> {
        self.column("SELECT key FROM turns WHERE parent = ? ORDER BY key", [parent])
    }

    pub fn turns_in(&self, session: Key) -> Result<Vec<Key>> {
        self.column("SELECT key FROM turns WHERE session = ?", [session])
    }

    pub fn sessions(&self) -> Result<Vec<Key>> {
        self.column(
            "SELECT session FROM turns WHERE session IS NOT NULL UNION SELECT session FROM totals",
            [],
        )
    }

    /// Makes `turn` the holder of a call that has none; otherwise returns the holder.
    pub fn claim(&self, call: Key, turn: Key) -> Result<Option<Key>> {
        if self.execute("INSERT OR IGNORE INTO holders VALUES (?, ?)", [call, turn])? == 1 {
            return Ok(None);
        }
        Ok(self.column("SELECT turn FROM holders WHERE call = ?", [call])?.pop())
    }

    pub fn hand_over(&self, call: Key, turn: Key) -> Result<()> {
        self.execute("UPDATE holders SET turn = ? WHERE call = ?", [turn, call]).map(drop)
    }

    /// Returns whether the alias is new.
    pub fn add_alias(&self, alias: Alias) -> Result<bool> {
        let values = (alias.name, alias.time, alias.turn.unwrap_or(VACANT));
        Ok(self.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?, ?)", values)? == 1)
    }

    /// The turn that `name` means at `time`: see [`Alias`].
    pub fn resolve(&self, name: Key, time: Time) -> Result<Option<Key>> {
        let sql = "SELECT coalesce(
            (SELECT turn FROM aliases WHERE name = ?1 AND time <= ?2 ORDER BY time DESC, turn DESC LIMIT 1),
            (SELECT turn FROM aliases WHERE name = ?1 AND time > ?2 ORDER BY time, turn LIMIT 1))";
        let turn: Option<Key> = self.column(sql, (name, time))?.pop().flatten();
        Ok(turn.filter(|&turn| turn != VACANT))
    }

    pub fn add_cause(&self, name: Key, time: Time, turn: Key) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO causes VALUES (?, ?, ?)", (name, time, turn)).map(drop)
    }

    /// The turns whose causes may resolve differently now that `name` has an alias at `time`.
    pub fn affected_by_alias(&self, name: Key, time: Time) -> Result<Vec<Key>> {
        let sql = "SELECT turn FROM causes WHERE name = ?1
                   AND time >= iif(EXISTS (SELECT 1 FROM aliases WHERE name = ?1 AND time < ?2), ?2, ?3)";
        self.column(sql, (name, time, Time::MIN))
    }

    pub fn totals(&self, session: Key) -> Result<Vec<Total>> {
        let blobs: Vec<Vec<u8>> = self.column("SELECT facts FROM totals WHERE session = ?", [session])?;
        Ok(blobs.iter().map(|blob| postcard::from_bytes(blob)).collect::<Result<_, _>>()?)
    }

    pub fn total(&self, session: Key, key: Key) -> Result<Option<Total>> {
        self.first("SELECT facts FROM totals WHERE session = ? AND key = ?", [session, key], |row| {
            Ok(postcard::from_bytes(row.get_ref(0)?.as_blob()?)?)
        })
    }

    pub fn save_total(&self, total: &Total) -> Result<()> {
        let lineage = total.lineage.as_ref().map(|lineage| lineage.key);
        let values = (total.session_key(), total.key, lineage, postcard::to_stdvec(total)?);
        self.execute("INSERT OR REPLACE INTO totals VALUES (?, ?, ?, ?)", values).map(drop)
    }

    pub fn sessions_of_lineage(&self, lineage: Key) -> Result<Vec<Key>> {
        self.column("SELECT DISTINCT session FROM totals WHERE lineage = ?", [lineage])
    }
}

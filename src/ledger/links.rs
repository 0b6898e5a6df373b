//! What ties facts together across sources: which turn holds a call, and which turn a name means.

use anyhow::Result;

use super::Ledger;
use crate::model::{Alias, Key, Time};

/// Stands for "no turn" in a primary key, and loses every tie.
const VACANT: Key = Key(i64::MIN);

impl Ledger {
    /// Makes each turn the holder of its call. Returns the claims that came too late.
    pub fn claim(&self, claims: &[(Key, Key)]) -> Result<Vec<(Key, Key)>> {
        let mut insert = self.db.prepare_cached("INSERT OR IGNORE INTO holders VALUES (?, ?)")?;
        let mut late = Vec::new();
        for &claim in claims {
            if insert.execute(claim)? == 0 {
                late.push(claim);
            }
        }
        Ok(late)
    }

    pub fn holder(&self, call: Key) -> Result<Option<Key>> {
        Ok(self.column("SELECT turn FROM holders WHERE call = ?", [call])?.pop())
    }

    pub fn hand_over(&self, call: Key, turn: Key) -> Result<()> {
        self.execute("UPDATE holders SET turn = ? WHERE call = ?", [turn, call]).map(drop)
    }

    /// Returns those of the aliases that are new.
    pub fn add_aliases(&self, mut aliases: Vec<Alias>) -> Result<Vec<Alias>> {
        let mut insert = self.db.prepare_cached("INSERT OR IGNORE INTO aliases VALUES (?, ?, ?)")?;
        aliases.sort_unstable();
        aliases.dedup();
        let mut new = Vec::with_capacity(aliases.len());
        for alias @ Alias { name, time, turn } in aliases {
            if insert.execute((name, time, turn.unwrap_or(VACANT)))? == 1 {
                new.push(alias);
            }
        }
        Ok(new)
    }

    pub fn has_alias(&self, name: Key) -> Result<bool> {
        Ok(self.first("SELECT 1 FROM aliases WHERE name = ?", [name], |_| Ok(()))?.is_some())
    }

    /// The turn that `name` means at `time`: see [`Alias`].
    pub fn resolve(&self, name: Key, time: Time) -> Result<Option<Key>> {
        let sql = "SELECT coalesce(
            (SELECT turn FROM aliases WHERE name = ?1 AND time <= ?2 ORDER BY time DESC, turn DESC LIMIT 1),
            (SELECT turn FROM aliases WHERE name = ?1 AND time > ?2 ORDER BY time, turn LIMIT 1))";
        let turn: Option<Key> = self.column(sql, (name, time))?.pop().flatten();
        Ok(turn.filter(|&turn| turn != VACANT))
    }

    /// Notes that the turn, begun at that time, has a cause of that name.
    pub fn add_cause(&self, name: Key, time: Time, turn: Key) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO causes VALUES (?, ?, ?)", (name, time, turn)).map(drop)
    }

    /// Those of the sorted names that some turn has as a cause. Each lookup passes all names below the cause it finds.
    pub fn awaited(&self, mut names: &[Key]) -> Result<Vec<Key>> {
        let mut next = self.db.prepare_cached("SELECT min(name) FROM causes WHERE name >= ?")?;
        let mut awaited = Vec::new();
        while let Some(&first) = names.first()
            && let Some(cause) = next.query_row([first], |row| row.get::<_, Option<Key>>(0))?
        {
            let passed;
            (passed, names) = names.split_at(names.partition_point(|&name| name <= cause));
            awaited.extend(passed.last().filter(|&&name| name == cause));
        }
        Ok(awaited)
    }

    /// The turns whose causes may resolve differently now that `name` has new aliases from `time` on.
    pub fn affected_by_alias(&self, name: Key, time: Time) -> Result<Vec<Key>> {
        let sql = "SELECT turn FROM causes WHERE name = ?1
                   AND time >= iif(EXISTS (SELECT 1 FROM aliases WHERE name = ?1 AND time < ?2), ?2, ?3)";
        self.column(sql, (name, time, Time::MIN))
    }
}

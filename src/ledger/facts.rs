//! Turns with their calls, the names that link them, and the clients' own totals.

use anyhow::Result;

use super::Ledger;
use super::written::As;
use crate::model::{Alias, Key, Time, Total, Turn};

/// Stands for "no turn" in a primary key, and loses every tie.
const VACANT: Key = Key(i64::MIN);
const ROWS_PER_INSERT: usize = 32;
const USUAL_TURN_BYTES: usize = 400;
const USUAL_CALL_BYTES: usize = 40;

#[derive(Debug, Default)]
pub struct StoredTurn {
    pub turn: Turn,
    /// The turn that its causes resolve to.
    pub parent: Option<Key>,
}

impl Ledger {
    pub fn turn(&self, key: Key) -> Result<Option<StoredTurn>> {
        if self.surely_lacks(As::Turn, key) {
            return Ok(None);
        }
        self.first("SELECT parent, facts FROM turns WHERE key = ?", [key], |row| {
            Ok(StoredTurn { parent: row.get(0)?, turn: postcard::from_bytes(row.get_ref(1)?.as_blob()?)? })
        })
    }

    pub fn save_turn(&self, key: Key, stored: &StoredTurn) -> Result<()> {
        self.note(As::Turn, key);
        stored.parent.inspect(|&parent| self.note(As::Parent, parent));
        let room = Vec::with_capacity(USUAL_TURN_BYTES + USUAL_CALL_BYTES * stored.turn.calls.len());
        let values =
            (key, stored.parent, stored.turn.session_key(), postcard::to_extend(&stored.turn, room)?);
        self.execute("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?)", values).map(drop)
    }

    pub fn children(&self, parent: Key) -> Result<Vec<Key>> {
        if self.surely_lacks(As::Parent, parent) {
            return Ok(Vec::new());
        }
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

    /// Makes each turn the holder of its call. Returns the claims that may have come too late.
    pub fn claim(&self, claims: &[[Key; 2]]) -> Result<Vec<[Key; 2]>> {
        self.add_rows("holders", claims)
    }

    pub fn holder(&self, call: Key) -> Result<Option<Key>> {
        Ok(self.column("SELECT turn FROM holders WHERE call = ?", [call])?.pop())
    }

    pub fn hand_over(&self, call: Key, turn: Key) -> Result<()> {
        self.execute("UPDATE holders SET turn = ? WHERE call = ?", [turn, call]).map(drop)
    }

    pub fn add_aliases(&self, aliases: &[Alias]) -> Result<()> {
        let row = |alias: &Alias| [alias.name, Key(alias.time.0), alias.turn.unwrap_or(VACANT)];
        self.add_rows("aliases", &aliases.iter().map(row).collect::<Vec<_>>()).map(drop)
    }

    /// The turn that `name` means at `time`: see [`Alias`].
    pub fn resolve(&self, name: Key, time: Time) -> Result<Option<Key>> {
        let sql = "SELECT coalesce(
            (SELECT turn FROM aliases WHERE name = ?1 AND time <= ?2 ORDER BY time DESC, turn DESC LIMIT 1),
            (SELECT turn FROM aliases WHERE name = ?1 AND time > ?2 ORDER BY time, turn LIMIT 1))";
        let turn: Option<Key> = self.column(sql, (name, time))?.pop().flatten();
        Ok(turn.filter(|&turn| turn != VACANT))
    }

    /// Notes that each turn, begun at that time, has a cause of that name.
    pub fn add_causes(&self, causes: &[(Key, Time, Key)]) -> Result<()> {
        causes.iter().for_each(|&(name, ..)| self.note(As::Cause, name));
        let rows: Vec<_> = causes.iter().map(|&(name, time, turn)| [name, Key(time.0), turn]).collect();
        self.add_rows("causes", &rows).map(drop)
    }

    /// Those of the names that some turn has as a cause.
    pub fn awaited(&self, names: &[Key]) -> Result<Vec<Key>> {
        let sql = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM causes WHERE name = value)";
        let possible = names.iter().filter(|&&name| !self.surely_lacks(As::Cause, name));
        self.column(sql, [serde_json::to_string(&possible.map(|name| name.0).collect::<Vec<_>>())?])
    }

    /// The turns whose causes may resolve differently now that `name` has an alias at `time`.
    pub fn affected_by_alias(&self, name: Key, time: Time) -> Result<Vec<Key>> {
        let sql = "SELECT turn FROM causes WHERE name = ?1
                   AND time >= iif(EXISTS (SELECT 1 FROM aliases WHERE name = ?1 AND time < ?2), ?2, ?3)";
        self.column(sql, (name, time, Time::MIN))
    }

    pub fn totals(&self, session: Key) -> Result<Vec<Total>> {
        if self.surely_lacks(As::SessionWithTotals, session) {
            return Ok(Vec::new());
        }
        let blobs: Vec<Vec<u8>> = self.column("SELECT facts FROM totals WHERE session = ?", [session])?;
        Ok(blobs.iter().map(|blob| postcard::from_bytes(blob)).collect::<Result<_, _>>()?)
    }

    pub fn total(&self, session: Key, key: Key) -> Result<Option<Total>> {
        self.first("SELECT facts FROM totals WHERE session = ? AND key = ?", [session, key], |row| {
            Ok(postcard::from_bytes(row.get_ref(0)?.as_blob()?)?)
        })
    }

    pub fn save_total(&self, total: &Total) -> Result<()> {
        self.note(As::SessionWithTotals, total.session_key());
        let lineage = total.lineage.as_ref().map(|lineage| lineage.key);
        let values = (total.session_key(), total.key, lineage, postcard::to_stdvec(total)?);
        self.execute("INSERT OR REPLACE INTO totals VALUES (?, ?, ?, ?)", values).map(drop)
    }

    pub fn sessions_of_lineage(&self, lineage: Key) -> Result<Vec<Key>> {
        self.column("SELECT DISTINCT session FROM totals WHERE lineage = ?", [lineage])
    }

    /// Inserts rows many to a statement, and returns those of every statement that met one it had.
    fn add_rows<const N: usize>(&self, table: &str, rows: &[[Key; N]]) -> Result<Vec<[Key; N]>> {
        let mut doubtful = Vec::new();
        let (whole, rest) = rows.split_at(rows.len() - rows.len() % ROWS_PER_INSERT);
        for (rows, count) in
            [(whole, ROWS_PER_INSERT), (rest, 1)].into_iter().filter(|(rows, _)| !rows.is_empty())
        {
            let values = vec![format!("({})", ["?"; N].join(",")); count].join(",");
            let mut insert =
                self.db.prepare_cached(&format!("INSERT OR IGNORE INTO {table} VALUES {values}"))?;
            for chunk in rows.chunks(count) {
                if insert.execute(rusqlite::params_from_iter(chunk.as_flattened()))? < count {
                    doubtful.extend(chunk);
                }
            }
        }
        Ok(doubtful)
    }
}

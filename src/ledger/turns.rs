//! Turns with their calls. A long turn keeps its older calls on shelves, which are written once, so that
//! adding a call to it costs no more than adding one to a short turn.

use anyhow::Result;

use super::Ledger;
use super::codec::{decode, encode};
use crate::model::{Key, KeySet, Origin, Time, Turn};

/// A turn with twice this many calls shelves all but these.
const UNSHELVED_CALLS: usize = 128;

#[derive(Debug, Default)]
pub struct StoredTurn {
    /// Without the calls and tools that are shelved.
    pub turn: Turn,
    /// The turn that its causes resolve to.
    pub parent: Option<Key>,
    /// The turn that opened its run, unless it did so itself.
    pub root: Option<Key>,
    /// The calls up to this time are shelved.
    pub shelved: Option<Time>,
    /// The shelves have been read into `turn`, and are replaced when it is saved.
    has_stale_shelves: bool,
}

impl Ledger {
    pub fn turn(&self, key: Key) -> Result<Option<StoredTurn>> {
        self.first("SELECT record, parent, root, shelved FROM turns WHERE key = ?", [key], |row| {
            let turn = decode(row.get_ref(0)?.as_blob()?)?;
            Ok(StoredTurn {
                turn,
                parent: row.get(1)?,
                root: row.get(2)?,
                shelved: row.get(3)?,
                has_stale_shelves: false,
            })
        })
    }

    /// Gives a turn all its calls.
    pub fn unshelve(&self, key: Key, stored: &mut StoredTurn) -> Result<()> {
        if stored.shelved.take().is_some() {
            for mut shelf in self.records::<Turn>("SELECT record FROM shelves WHERE turn = ?", [key])? {
                stored.turn.calls.append(&mut shelf.calls);
                stored.turn.tools.append(&mut shelf.tools);
            }
            stored.turn.tidy();
            stored.has_stale_shelves = true;
        }
        Ok(())
    }

    pub fn save_turn(&self, key: Key, stored: &mut StoredTurn) -> Result<()> {
        if std::mem::take(&mut stored.has_stale_shelves) {
            self.execute("DELETE FROM shelves WHERE turn = ?", [key])?;
        }
        if let Some((until, shelf)) = take_older_calls(&mut stored.turn) {
            self.execute("INSERT INTO shelves VALUES (?, ?)", (key, encode(&shelf)))?;
            stored.shelved = stored.shelved.max(Some(until));
        }
        let StoredTurn { turn, parent, root, shelved, .. } = &*stored;
        let row_time =
            turn.calls.iter().map(|call| call.time).max().filter(|_| turn.origin == Origin::LogRow);
        let values =
            (key, parent, root, turn.session_key(), row_time.unwrap_or(Time::MAX), shelved, encode(turn));
        self.execute("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    pub fn children(&self, parent: Key) -> Result<Vec<Key>> {
        self.column("SELECT key FROM turns WHERE parent = ?", [parent])
    }

    /// A run's turns but its root. Rows of a usage log are many, so only those after a time are listed.
    pub fn turns_under(&self, root: Key, rows_after: Time) -> Result<Vec<Key>> {
        self.column("SELECT key FROM turns WHERE root = ? AND row_time > ?", (root, rows_after))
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
}

/// The calls that a long turn can spare, with their tools and the time of the last.
fn take_older_calls(turn: &mut Turn) -> Option<(Time, Turn)> {
    // Without a start, a turn is dated by its first call.
    if turn.calls.len() < 2 * UNSHELVED_CALLS || turn.start.is_none() {
        return None;
    }
    let mut times: Vec<Time> = turn.calls.iter().map(|call| call.time).collect();
    let kept_from = *times.select_nth_unstable(turn.calls.len() - UNSHELVED_CALLS).1;
    let calls: Vec<_> = turn.calls.extract_if(.., |call| call.time < kept_from).collect();
    let until = calls.iter().map(|call| call.time).max()?;
    let keys: KeySet = calls.iter().map(|call| call.key).collect();
    let tools =
        turn.tools.extract_if(.., |tool| tool.call.map_or(tool.time <= until, |call| keys.contains(&call)));
    Some((until, Turn { calls, tools: tools.collect(), ..Turn::default() }))
}

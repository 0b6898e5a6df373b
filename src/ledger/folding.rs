//! What folding keeps so that it need not start over: the legs of main threads, and long runs' checkpoints.

use anyhow::Result;

use super::Ledger;
use super::codec::{decode, encode};
use crate::model::{Key, Marks, RunId, Time};

/// One turn's stretch of a session's main thread.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Leg {
    pub began: Time,
    pub turn: Key,
    pub run: RunId,
    /// The turn that it continues, where that is another session's.
    pub forked_from: Option<Key>,
    /// What the legs before it have left.
    pub before: Marks,
    pub own: Marks,
}

const LEG: &str = "SELECT began, turn, run, forked_from, record FROM legs WHERE session = ?";

impl Ledger {
    /// A session's legs that began at `since` or later, in order.
    pub fn legs_since(&self, session: Key, since: Time) -> Result<Vec<Leg>> {
        self.legs(&format!("{LEG} AND began >= ? ORDER BY began, turn"), (session, since))
    }

    pub fn last_leg_before(&self, session: Key, time: Time) -> Result<Option<Leg>> {
        Ok(self
            .legs(&format!("{LEG} AND began < ? ORDER BY began DESC, turn DESC LIMIT 1"), (session, time))?
            .pop())
    }

    fn legs(&self, sql: &str, params: (Key, Time)) -> Result<Vec<Leg>> {
        let leg = |row: &rusqlite::Row| {
            let (before, own) = decode(row.get_ref(4)?.as_blob()?)?;
            Ok(Leg {
                began: row.get(0)?,
                turn: row.get(1)?,
                run: RunId(row.get(2)?),
                forked_from: row.get(3)?,
                before,
                own,
            })
        };
        self.db.prepare_cached(sql)?.query_and_then(params, leg)?.collect()
    }

    /// The turns that continue this one in other sessions.
    pub fn forks_of(&self, turn: Key) -> Result<Vec<Key>> {
        self.column("SELECT turn FROM legs WHERE forked_from = ?", [turn])
    }

    pub fn save_leg(&self, session: Key, leg: &Leg) -> Result<()> {
        let record = encode(&(leg.before.clone(), leg.own.clone()));
        let values = (session, leg.began, leg.turn, leg.run.0, leg.forked_from, record);
        self.execute("INSERT OR REPLACE INTO legs VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    pub fn drop_leg(&self, session: Key, leg: &Leg) -> Result<()> {
        let sql = "DELETE FROM legs WHERE session = ? AND began = ? AND turn = ?";
        self.execute(sql, (session, leg.began, leg.turn)).map(drop)
    }

    /// Only the release that wrote a checkpoint reads it, so its layout is free to change.
    pub fn checkpoint<T: super::Stored>(&self, run: RunId) -> Result<Option<T>> {
        let sql = "SELECT record FROM checkpoints WHERE run = ? AND release = ?";
        self.first(sql, (run.0, env!("CARGO_PKG_VERSION")), |row| Ok(decode(row.get_ref(0)?.as_blob()?).ok()))
            .map(Option::flatten)
    }

    pub fn save_checkpoint(&self, run: RunId, checkpoint: &impl super::Stored) -> Result<()> {
        let values = (run.0, env!("CARGO_PKG_VERSION"), encode(checkpoint));
        self.execute("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)", values).map(drop)
    }

    pub fn drop_checkpoint(&self, run: RunId) -> Result<()> {
        self.execute("DELETE FROM checkpoints WHERE run = ?", [run.0]).map(drop)
    }
}

//! What has been handed to others, and what has come from them.

use anyhow::{Context, Result};

use super::runs::BY_ROW;
use super::{Ledger, StoredRun};
use crate::model::{Key, Name, Time};

/// The place of a run's last write among all writes to this ledger, imports included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Serial(pub i64);

/// Addresses and users are stored as hashes, so that `forget` has no name to erase here.
fn entry(kind: &str, name: &[u8]) -> String {
    format!("{kind} {:016x}", Key::of(kind).and(name).0)
}

impl Ledger {
    /// Twelve random hex digits, drawn at first use so that containers of one image do not share them.
    pub fn id(&self) -> Result<String> {
        self.execute("INSERT OR IGNORE INTO meta VALUES ('id', lower(hex(randomblob(6))))", [])?;
        self.meta("id")?.context("the ledger has no id")
    }

    /// The last write that has reached a file or a server.
    pub fn delivered(&self, address: &[u8]) -> Result<Serial> {
        Ok(self.meta(&entry("delivered", address))?.unwrap_or_default())
    }

    pub fn set_delivered(&self, address: &[u8], serial: Serial) -> Result<()> {
        self.set_meta(&entry("delivered", address), serial)
    }

    /// The first `limit` runs, in any state, that were written after `serial`.
    pub fn written_after(&self, serial: Serial, limit: u32) -> Result<Vec<(Serial, StoredRun)>> {
        let mut query = self.db.prepare(&format!("{BY_ROW} WHERE serial > ? ORDER BY serial LIMIT ?"))?;
        let read = |row: &rusqlite::Row| Ok((row.get("serial")?, StoredRun::from_row(row)?));
        query.query_and_then((serial, limit), read)?.collect()
    }

    /// Each month, in UTC, in which a local run started: its span, and the last write to such a run.
    pub fn local_months(&self) -> Result<Vec<((Time, Time), Serial)>> {
        let mut query = self.db.prepare(
            "SELECT unixepoch(month) * 1000, unixepoch(month, '+1 month') * 1000, last
             FROM (SELECT date(started / 1000, 'unixepoch', 'start of month') AS month, max(serial) AS last
                   FROM run_rows NOT INDEXED WHERE session_key IS NOT NULL GROUP BY month)",
        )?;
        query.query_and_then([], |row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?)))?.collect()
    }

    /// The users of the live imported runs, sorted.
    pub fn imported_users(&self) -> Result<Vec<Name>> {
        let sql =
            "SELECT DISTINCT user FROM run_rows WHERE session_key IS NULL AND state = 0 AND user NOT NULL";
        let mut users: Vec<Name> = self.column::<String>(sql, [])?.into_iter().map(Name::from).collect();
        users.sort_unstable();
        Ok(users)
    }

    /// When the latest imported file with runs of this user was exported.
    pub fn last_export_of(&self, user: &str) -> Result<Option<Time>> {
        self.meta(&entry("exported", user.as_bytes()))
    }

    /// The earliest of all users' latest exports.
    pub fn stalest_export(&self) -> Result<Option<Time>> {
        Ok(self.column("SELECT min(value) FROM meta WHERE name GLOB 'exported *'", [])?.pop().flatten())
    }

    pub fn note_export_of(&self, user: &str, exported: Time) -> Result<()> {
        self.set_meta(&entry("exported", user.as_bytes()), self.last_export_of(user)?.max(Some(exported)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Run, RunId};

    #[test]
    fn every_write_comes_after_all_before_it() {
        let ledger = Ledger::throwaway().unwrap();
        let mut seen = Serial::default();
        for id in [1, 2, 2, 2, 1] {
            let run = Run { id: RunId(Key(id)), ..Run::default() };
            ledger.save_run(&StoredRun { run: run.clone(), ..StoredRun::default() }).unwrap();
            ledger.scrub().unwrap();
            let [(serial, stored)] = &ledger.written_after(seen, 9).unwrap()[..] else { panic!("one write") };
            assert_eq!(stored.run, run);
            seen = *serial;
        }
    }
}

//! What has been handed to others, and what has come from them.

use anyhow::{Context, Result};

use super::runs::BY_ROW;
use super::{Ledger, StoredRun};
use crate::model::{Key, Name, Time};

/// The place of a run's last write among all writes to this ledger, imports included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Serial(pub i64);

/// The local runs, in any state, that started in one month of UTC.
#[derive(Default)]
pub struct LocalMonth {
    pub span: (Time, Time),
    pub last_write: Serial,
    /// A run whose start moves to another month leaves no write behind.
    pub count: i64,
}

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

    /// The last write that has reached a server.
    pub fn delivered(&self, address: &[u8]) -> Result<Serial> {
        Ok(self.meta(&entry("delivered", address))?.unwrap_or_default())
    }

    pub fn set_delivered(&self, address: &[u8], serial: Serial) -> Result<()> {
        self.set_meta(&entry("delivered", address), serial)
    }

    /// A hash of a file in the shared folder as it was written, and of what it was written from.
    pub fn seal(&self, address: &[u8]) -> Result<Option<Key>> {
        self.meta(&entry("delivered", address))
    }

    pub fn set_seal(&self, address: &[u8], seal: Key) -> Result<()> {
        self.set_meta(&entry("delivered", address), seal)
    }

    /// The last `limit` runs, in any state, that have not been written since `serial`.
    pub fn written_up_to(&self, serial: Serial, limit: u32) -> Result<Vec<StoredRun>> {
        let mut query =
            self.db.prepare(&format!("{BY_ROW} WHERE serial <= ? ORDER BY serial DESC LIMIT ?"))?;
        query.query_and_then((serial, limit), StoredRun::from_row)?.collect()
    }

    pub fn has_local_runs(&self) -> Result<bool> {
        Ok(self
            .first("SELECT 1 FROM run_rows WHERE session_key IS NOT NULL LIMIT 1", [], |_| Ok(()))?
            .is_some())
    }

    /// The first `limit` runs, in any state, that were written after `serial`.
    pub fn written_after(&self, serial: Serial, limit: u32) -> Result<Vec<(Serial, StoredRun)>> {
        let mut query = self.db.prepare(&format!("{BY_ROW} WHERE serial > ? ORDER BY serial LIMIT ?"))?;
        let read = |row: &rusqlite::Row| Ok((row.get("serial")?, StoredRun::from_row(row)?));
        query.query_and_then((serial, limit), read)?.collect()
    }

    /// Oldest first.
    pub fn local_months(&self) -> Result<Vec<LocalMonth>> {
        let mut query = self.db.prepare(
            "SELECT unixepoch(month) * 1000, unixepoch(month, '+1 month') * 1000, last, runs
             FROM (SELECT date(started / 1000, 'unixepoch', 'start of month') AS month, max(serial) AS last,
                          count(*) AS runs
                   FROM run_rows NOT INDEXED WHERE session_key IS NOT NULL GROUP BY month)
             ORDER BY month",
        )?;
        let read = |row: &rusqlite::Row| {
            Ok(LocalMonth { span: (row.get(0)?, row.get(1)?), last_write: row.get(2)?, count: row.get(3)? })
        };
        query.query_and_then([], read)?.collect()
    }

    /// The users of the live imported runs, sorted.
    pub fn imported_users(&self) -> Result<Vec<Name>> {
        let sql = "SELECT min(user) FROM run_rows WHERE session_key IS NULL AND state = 0 AND user > ?";
        let mut users: Vec<Name> = Vec::new();
        while let Some(Some(next)) =
            self.column::<Option<String>>(sql, [users.last().map_or("", Name::as_str)])?.pop()
        {
            users.push(next.into());
        }
        Ok(users)
    }

    /// When the latest imported file with runs of this user was exported.
    pub fn last_export_of(&self, user: &str) -> Result<Option<Time>> {
        self.meta(&entry("exported", user.as_bytes()))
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

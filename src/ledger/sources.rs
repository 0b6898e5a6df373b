//! How far each source has been read.

use anyhow::Result;

use super::Ledger;
use crate::model::{Key, KeyMap};

#[derive(Clone, Debug, Default)]
pub struct Cursor {
    pub reader: u8,
    /// A hash of the file's size and times when it was opened.
    pub stamp: Key,
    /// False if reading stopped early.
    pub finished: bool,
    /// The file's size when it was opened, and a hash of its bytes at both ends of that size.
    pub size: u64,
    pub fingerprint: Key,
    /// The next byte to read.
    pub position: u64,
    pub skipped: u64,
    /// The client's own: its reader's state, or its place among rows. Without it, a changed source is read
    /// from the start.
    pub state: Option<Vec<u8>>,
}

/// Every source that has a cursor, with the reader's version and its stamp if it was read to its end.
pub type KnownSources = KeyMap<Option<(u8, Key)>>;

#[derive(Debug, Default)]
pub struct SourceCounts {
    pub sources: u64,
    pub skipped_lines: u64,
}

impl Ledger {
    pub fn known_sources(&self) -> Result<KnownSources> {
        let mut query = self.db.prepare("SELECT key, finished, reader, stamp FROM sources")?;
        let rows = query.query_map([], |row| {
            Ok((row.get(0)?, row.get::<_, bool>(1)?.then_some((row.get(2)?, row.get(3)?))))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn cursor(&self, source: Key) -> Result<Option<Cursor>> {
        let sql = "SELECT reader, stamp, finished, size, fingerprint, position, skipped, state
                   FROM sources WHERE key = ?";
        self.first(sql, [source], |row| {
            let number = |column| row.get(column).map(i64::cast_unsigned);
            Ok(Cursor {
                reader: row.get(0)?,
                stamp: row.get(1)?,
                finished: row.get(2)?,
                size: number(3)?,
                fingerprint: row.get(4)?,
                position: number(5)?,
                skipped: number(6)?,
                state: row.get(7)?,
            })
        })
    }

    pub fn save_cursor(&self, source: Key, client: &str, cursor: &Cursor) -> Result<()> {
        let Cursor { reader, stamp, finished, size, fingerprint, position, skipped, state } = cursor;
        let [size, position, skipped] = [size, position, skipped].map(|number| number.cast_signed());
        let values = (source, client, reader, stamp, finished, size, fingerprint, position, skipped, state);
        self.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    /// What has ever been read of one client, deleted transcripts included.
    pub fn source_counts(&self, client: &str) -> Result<SourceCounts> {
        let sql = "SELECT count(*), coalesce(sum(skipped), 0) FROM sources WHERE client = ?";
        let counts = self.first(sql, [client], |row| {
            let number = |column| row.get(column).map(i64::cast_unsigned);
            Ok(SourceCounts { sources: number(0)?, skipped_lines: number(1)? })
        });
        Ok(counts?.unwrap_or_default())
    }

    /// Drops the readers' saved states, which may hold names.
    pub fn drop_reader_states(&self) -> Result<()> {
        self.execute("UPDATE sources SET state = NULL", []).map(drop)
    }
}

//! The SQLite ledger: all SQL on our own database is in this folder.

mod backup;
mod copies;
mod draft;
mod facts;
mod limits;
mod lookup;
mod meta;
mod open;
mod receipts;
mod run_row;
mod runs;
mod session_ids;
mod sharing;
mod sources;
mod written;

use anyhow::Result;
use rusqlite::types::{FromSql, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, ToSql, Transaction, TransactionBehavior};

pub use copies::Rank;
pub use draft::Draft;
pub use facts::StoredTurn;
pub use limits::Activity;
pub use open::{NeedsMigration, advice, checkpoint};
pub use receipts::EndingMark;
pub use run_row::{RunState, StoredRun};
pub use runs::Order;
pub use rusqlite::InterruptHandle as Stop;
pub use sharing::Serial;
pub use sources::{Cursor, KnownSources};

use crate::model::{Key, Time};

pub struct Ledger {
    db: Connection,
    /// `None` where other processes may write too.
    written: Option<written::Written>,
}

/// The right to write. Unless it is committed, dropping it undoes what was written.
pub struct Writing<'a>(Transaction<'a>);

impl Writing<'_> {
    pub fn commit(self) -> Result<()> {
        Ok(self.0.commit()?)
    }
}

impl Ledger {
    /// Runs `work` as the only writer; all of it is saved or none.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let writing = self.begin()?;
        let result = work()?;
        writing.commit().map(|()| result)
    }

    pub fn begin(&self) -> Result<Writing<'_>> {
        Ok(Writing(Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?))
    }

    /// Lets another thread make the query in progress fail.
    pub fn stopper(&self) -> Stop {
        self.db.get_interrupt_handle()
    }

    fn execute(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    /// The first column of every row.
    fn column<T: FromSql>(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The first row, if there is one.
    fn first<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnOnce(&rusqlite::Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.db.prepare_cached(sql)?.query(params)?.next()?.map(read).transpose()
    }
}

macro_rules! stored_as_integer {
    ($($name:ident),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                Ok(self.0.into())
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    )*};
}

stored_as_integer!(Key, Serial, Time);

//! The SQLite ledger: all SQL on our own database is in this folder.

mod backup;
mod codec;
mod copies;
mod folding;
mod inventories;
mod layouts;
mod limits;
mod links;
mod meta;
mod migrations;
mod open;
mod receipts;
mod run_row;
mod runs;
mod session_ids;
mod sharing;
mod sources;
mod totals;
mod turns;
mod varint;
mod waiting;

use anyhow::Result;
use rusqlite::types::{FromSql, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, ToSql, Transaction, TransactionBehavior};

pub(crate) use codec::layout;
pub use codec::{Input, Stored};
pub use copies::Rank;
pub use folding::Leg;
pub use inventories::{InventoryItem, MemberInventory};
pub use limits::Activity;
pub use open::{NeedsMigration, advice};
pub use receipts::EndingMark;
pub use run_row::{RunState, StoredRun};
pub use runs::{Among, Order, Selection};
pub use sharing::{LocalMonth, Serial};
pub use sources::{Cursor, KnownSources};
pub use turns::StoredTurn;

use crate::model::{Key, Time};

pub struct Ledger {
    db: Connection,
    waiting: waiting::Waiting,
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
        let begin = || Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate);
        Ok(Writing(self.waiting.during(begin)?))
    }

    fn execute(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    /// The first column of every row.
    fn column<T: FromSql>(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The record in the first column of every row.
    fn records<T: Stored>(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<T>> {
        let record = |row: &rusqlite::Row| Ok(codec::decode(row.get_ref(0)?.as_blob()?)?);
        self.db.prepare_cached(sql)?.query_and_then(params, record)?.collect()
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

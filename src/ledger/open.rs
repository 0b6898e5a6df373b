//! Opening, creating and migrating the ledger, without ever harming one that cannot be used.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB};
use rusqlite_migration::{M, Migrations};

use super::written::Written;
use super::{Ledger, draft};
use crate::files::{create_private_folder, private_file};

/// Append only: a released migration never changes.
const MIGRATIONS: &[M] = &[M::up(include_str!("migrations/001-first.sql"))];
/// One pass over a table needs no more, and fresh memory costs more than reading into used memory.
const SMALL_CACHE_KILOBYTES: i32 = 200;
/// Holds the indexes of a gigabyte of transcripts, and bounds the memory of any larger scan.
const CACHE_KILOBYTES: i32 = 8000;
/// Holds the index of a million runs' ids, which each batch of an import goes through.
const IMPORT_CACHE_KILOBYTES: i32 = 48_000;
const CLI_PATIENCE: Duration = Duration::from_secs(10);
/// Each hook replays the write-ahead log as it opens, so past this size one pays for a checkpoint.
const HOOK_LOG_LIMIT_BYTES: u64 = 512 << 10;

/// The ledger is in an older format, and a hook has no time to migrate it.
#[derive(Debug)]
pub struct NeedsMigration;

impl std::fmt::Display for NeedsMigration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the ledger must be migrated by `cmdmeter scan`")
    }
}

impl std::error::Error for NeedsMigration {}

impl Ledger {
    /// Opens the ledger, creating or migrating it as needed.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let mut db = connect(path, CLI_PATIENCE)?;
            draft::discard_beside(path);
            upgrade(&mut db, path, MIGRATIONS)?;
            size_cache(&db, SMALL_CACHE_KILOBYTES)?;
            // A checkpoint waits for the disk twice, and a long scan would rewrite the same pages in each.
            db.pragma_update(None, "wal_autocheckpoint", 65_536)?;
            anyhow::Ok(Self { db, written: None })
        };
        open().with_context(|| format!("cannot open the ledger {}", path.display()))
    }

    /// Opens or creates the ledger, waiting at most `patience` for each lock. Fails with
    /// [`NeedsMigration`] where [`Ledger::open`] would migrate.
    pub fn open_briefly(path: &Path, patience: Duration) -> Result<Self> {
        let mut db = connect(path, patience)?;
        if (1..MIGRATIONS.len()).contains(&format_of(&db)?) {
            bail!(NeedsMigration);
        }
        upgrade(&mut db, path, MIGRATIONS)?;
        let log_bytes = fs::metadata(path.with_extension("db-wal")).map_or(0, |log| log.len());
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, log_bytes < HOOK_LOG_LIMIT_BYTES)?;
        Ok(Self { db, written: None })
    }

    /// For much writing, or a sort.
    pub fn make_room(&self) -> Result<()> {
        size_cache(&self.db, CACHE_KILOBYTES)
    }

    pub fn make_room_for_import(&self) -> Result<()> {
        size_cache(&self.db, IMPORT_CACHE_KILOBYTES)
    }

    /// A ledger that is gone once dropped.
    pub fn throwaway() -> Result<Self> {
        Self::unshared(Connection::open("")?)
    }

    pub(super) fn unshared(empty: Connection) -> Result<Self> {
        let mut db = tuned(empty)?;
        Migrations::from_slice(MIGRATIONS).to_latest(&mut db)?;
        Ok(Self { db, written: Some(Written::nothing()) })
    }
}

/// Does on this thread, beside an open ledger's reading, the copying and waiting for the disk that
/// closing it would. Whatever fails here is left for then.
pub fn checkpoint(path: &Path) {
    _ = connect(path, Duration::ZERO).map(|db| db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)"));
}

fn connect(path: &Path, patience: Duration) -> Result<Connection> {
    if !path.exists() {
        create_private_folder(path.parent().context("it has no folder")?)?;
        // SQLite gives its other files the mode of this one.
        private_file().append(true).open(path)?;
    }
    let db = tuned(Connection::open(path)?)?;
    db.busy_timeout(patience)?;
    db.pragma_update(None, "synchronous", "NORMAL")?;
    // A turn that joins a forgotten run is saved with its names before they are erased.
    db.pragma_update(None, "secure_delete", "FAST")?;
    Ok(db)
}

fn tuned(db: Connection) -> Result<Connection> {
    db.set_prepared_statement_cache_capacity(64);
    // Otherwise a statement is planned anew for each value bound to it.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(db)
}

fn size_cache(db: &Connection, kilobytes: i32) -> Result<()> {
    Ok(db.pragma_update(None, "cache_size", -kilobytes)?)
}

fn format_of(db: &Connection) -> Result<usize> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize)
}

fn upgrade(db: &mut Connection, path: &Path, migrations: &[M]) -> Result<()> {
    if format_of(db)? == migrations.len() {
        return Ok(());
    }
    // SQLite's own locks do not cover the switch to WAL, or the backup.
    let lock = private_file().append(true).open(path.with_extension("lock"))?;
    lock.lock()?;
    match format_of(db)? {
        format if format == migrations.len() => return Ok(()),
        format if format > migrations.len() => bail!(
            "it is from a newer release (format {format}; this one reads up to {}) and was left as it is; \
             upgrade cmdmeter",
            migrations.len()
        ),
        0 => {
            if db.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get::<_, i64>(0))? > 0 {
                bail!("it is another program's database and was left as it is; set CMDMETER_HOME elsewhere");
            }
            db.pragma_update(None, "journal_mode", "WAL")?;
        }
        format => {
            let backup = path.with_extension(format!("format-{format}.db"));
            private_file().append(true).open(&backup)?;
            db.backup(MAIN_DB, &backup, None::<fn(_)>).context("cannot back it up before migrating it")?;
        }
    }
    Ok(Migrations::from_slice(migrations).to_latest(db)?)
}

/// What the user can do about an error, if it came from the ledger.
pub fn advice(error: &anyhow::Error) -> Option<&'static str> {
    const DAMAGED: &str = "The ledger is damaged, and was left as it is. Put a backup in its place with \
        `cmdmeter restore FILE`, never by copying. Without one, move ledger.db aside together with ledger.db-wal \
        (`sqlite3 FILE .recover` may salvage it): a new one is then built from the transcripts that remain.";
    error.chain().find_map(|cause| {
        if cause.is::<postcard::Error>() {
            return Some(DAMAGED);
        }
        match cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()? {
            ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt => Some(DAMAGED),
            ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked => {
                Some("Another program holds the ledger's lock. Close it and try again, or read with --no-scan.")
            }
            ErrorCode::DiskFull | ErrorCode::SystemIoFailure => {
                Some("The ledger's disk is full or failing. Nothing stored was lost; make room and try again.")
            }
            ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied => {
                Some("The ledger or its folder is read-only or out of reach. Check its permissions and CMDMETER_HOME.")
            }
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn migrate_with(step: &'static str) -> (tempfile::TempDir, Result<()>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let mut db = Ledger::open(&path).unwrap().db;
        db.execute("INSERT INTO meta VALUES ('kept', 1)", []).unwrap();
        let result = upgrade(&mut db, &path, &[MIGRATIONS, &[M::up(step)]].concat());
        (folder, result)
    }

    fn format_and_rows(path: &Path) -> (usize, i64) {
        let db = Connection::open(path).unwrap();
        let rows = db.query_row("SELECT count(*) FROM meta WHERE name = 'kept'", [], |row| row.get(0));
        (format_of(&db).unwrap(), rows.unwrap())
    }

    #[test]
    fn a_migration_is_preceded_by_a_backup() {
        let (folder, result) = migrate_with("DELETE FROM meta");
        result.unwrap();
        let today = MIGRATIONS.len();
        assert_eq!(format_and_rows(&folder.path().join("ledger.db")), (today + 1, 0));
        assert_eq!(format_and_rows(&folder.path().join(format!("ledger.format-{today}.db"))), (today, 1));
    }

    #[test]
    fn a_migration_that_fails_halfway_changes_nothing() {
        let (folder, result) = migrate_with("DELETE FROM meta; DELETE FROM no_such_table");
        assert!(result.is_err());
        assert_eq!(format_and_rows(&folder.path().join("ledger.db")), (MIGRATIONS.len(), 1));
    }
}

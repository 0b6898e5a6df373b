//! Opening, creating and migrating the ledger, without ever harming one that cannot be used.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB};

use super::Ledger;
use super::migrations::{FORMAT, migrate};
use super::waiting::Waiting;
use crate::files::{create_private_folder, private_file};

/// One pass over a table needs no more, and fresh memory costs more than reading into used memory.
const SMALL_CACHE_KILOBYTES: i32 = 200;
/// What a scan's cache starts with.
const FIRST_CACHE_KILOBYTES: i32 = 8_000;
/// Holds the indexes of a million runs. SQLite takes only as much of it as the ledger needs.
const CACHE_KILOBYTES: i32 = 200_000;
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
            // A first scan keeps even readers out until it sees one waiting.
            let _waiting = Waiting::beside(path).join();
            let ledger = Self { db: connect(path, CLI_PATIENCE)?, waiting: Waiting::beside(path) };
            let is_new = format_of(&ledger.db)? == 0;
            ledger.upgrade(path)?;
            if !is_new {
                ledger.use_log();
            }
            size_cache(&ledger.db, SMALL_CACHE_KILOBYTES)?;
            // Copying the log back waits for the disk twice, and a long scan would copy the same pages each time.
            ledger.db.pragma_update(None, "wal_autocheckpoint", 65_536)?;
            anyhow::Ok(ledger)
        };
        open().with_context(|| format!("cannot open the ledger {}", path.display()))
    }

    /// Opens or creates the ledger, waiting at most `patience` for each lock. Fails with
    /// [`NeedsMigration`] where [`Ledger::open`] would migrate.
    pub fn open_briefly(path: &Path, patience: Duration) -> Result<Self> {
        let join = || Waiting::beside(path).join();
        // A first scan keeps even readers out. But a new ledger's folder is made only by connecting.
        let waiting = join();
        let ledger =
            Self { db: connect(path, patience)?, waiting: waiting.or_else(join).unwrap_or_default() };
        if (1..FORMAT).contains(&format_of(&ledger.db)?) {
            bail!(NeedsMigration);
        }
        ledger.upgrade(path)?;
        ledger.use_log();
        let log_bytes = fs::metadata(path.with_extension("db-wal")).map_or(0, |log| log.len());
        ledger
            .db
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, log_bytes < HOOK_LOG_LIMIT_BYTES)?;
        Ok(ledger)
    }

    /// For a process that is about to end. Unless a checkpoint is due, closing would only free memory.
    pub fn leave(self) {
        if self.db.db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE) == Ok(true) {
            std::mem::forget(self);
        }
    }

    /// Turns the write-ahead log on, so that readers and the writer do not wait for each other. A new ledger
    /// goes without while its first scan has it alone, which is then written once and not twice.
    pub fn use_log(&self) {
        // This fails while another process is at work. The ledger is as safe without, and the next one tries again.
        _ = self.db.pragma_update(None, "journal_mode", "WAL");
    }

    /// Sizes the cache for the indexes, which are up to a third of the ledger. The rest is written only once.
    pub fn fit_cache(&self) -> Result<()> {
        let sql = "SELECT page_count * page_size / 3000 FROM pragma_page_count, pragma_page_size";
        let kilobytes: i32 = self.db.query_row(sql, [], |row| row.get(0))?;
        size_cache(&self.db, kilobytes.clamp(FIRST_CACHE_KILOBYTES, CACHE_KILOBYTES))
    }

    /// For much writing in one transaction.
    pub fn make_room(&self) -> Result<()> {
        size_cache(&self.db, CACHE_KILOBYTES)
    }

    /// A ledger that is gone once dropped.
    pub fn throwaway() -> Result<Self> {
        let ledger = Self { db: tuned(Connection::open("")?)?, waiting: Waiting::default() };
        migrate(&ledger, 0).map(|()| ledger)
    }

    fn upgrade(&self, path: &Path) -> Result<()> {
        let db = &self.db;
        if format_of(db)? == FORMAT {
            return Ok(());
        }
        // SQLite's own locks do not cover the backup.
        let lock = private_file().read(true).append(true).open(path.with_extension("lock"))?;
        lock.lock()?;
        let format = format_of(db)?;
        match format {
            FORMAT => return Ok(()),
            _ if format > FORMAT => bail!(
                "it is from a newer release (format {format}; this one reads up to {FORMAT}) and was left as it is; \
                 upgrade cmdmeter"
            ),
            0 => {
                if db.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get::<_, i64>(0))? > 0 {
                    bail!(
                        "it is another program's database and was left as it is; set CMDMETER_HOME elsewhere"
                    );
                }
            }
            _ => {
                let backup = backup_of(path, format);
                private_file().append(true).open(&backup)?;
                db.backup(MAIN_DB, &backup, None::<fn(_)>)
                    .context("cannot back it up before migrating it")?;
            }
        }
        migrate(self, format)
    }

    /// Removes the copies that were made before migrations, which hold whatever has been forgotten since.
    pub fn remove_backups(&self) -> Result<()> {
        let Some(path) = self.db.path().filter(|path| !path.is_empty()) else { return Ok(()) };
        let mut backups =
            (1..FORMAT).map(|format| backup_of(Path::new(path), format)).filter(|backup| backup.exists());
        Ok(backups.try_for_each(fs::remove_file)?)
    }
}

fn backup_of(ledger: &Path, format: usize) -> PathBuf {
    ledger.with_extension(format!("format-{format}.db"))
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
    db.set_prepared_statement_cache_capacity(96);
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

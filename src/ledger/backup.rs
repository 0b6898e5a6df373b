//! Checking the ledger's pages, and copying it out and back.
//!
//! Hooks leave their latest writes in `ledger.db-wal`. A plain copy lacks those, and SQLite replays them
//! onto whatever file is put in the ledger's place.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rusqlite::{Connection, ErrorCode, MAIN_DB, ffi};

use super::Ledger;
use crate::files::{create_private_folder, private_file, replace_with_copy};
use crate::model::Time;

impl Ledger {
    /// Reads every page and index. Damage is the error that a query would give on meeting it.
    pub fn check_pages(&self) -> Result<()> {
        let finding: String = self.db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        let damage = format!("its pages are damaged: {}", finding.lines().last().unwrap_or_default());
        ensure!(
            finding == "ok",
            rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(damage))
        );
        Ok(())
    }

    /// Writes all of the ledger to one file, while hooks may go on writing.
    pub fn back_up(&self, file: &Path) -> Result<()> {
        self.check_pages()?;
        let scratch = tempfile::NamedTempFile::new()?.into_temp_path();
        self.db.backup(MAIN_DB, &scratch, None::<fn(_)>)?;
        replace_with_copy(file, &scratch)
    }

    /// Makes the ledger at `path` a copy of a sound backup, and returns where the old one is kept.
    pub fn restore(path: &Path, backup: &Path) -> Result<Option<PathBuf>> {
        let folder = path.parent().context("the ledger has no folder")?;
        create_private_folder(folder)?;
        let scratch = tempfile::Builder::new().prefix("ledger.restoring-").tempdir_in(folder)?;
        let staged = scratch.path().join("ledger.db");
        // The causes are flattened, since the advice for a damaged ledger does not fit a damaged backup.
        stage(backup, &staged).map_err(|error| {
            anyhow!("cannot restore {}, so nothing was changed: {error:#}", backup.display())
        })?;

        let kept = path.exists().then(|| path.with_extension(format!("replaced-{}.db", Time::now().0)));
        if let Some(kept) = &kept {
            copy_with_log(path, kept)
                .with_context(|| format!("cannot keep the old ledger as {}", kept.display()))?;
            // Where SQLite can write the pages itself, its locks keep hooks out meanwhile.
            match Connection::open(path).and_then(|mut db| db.restore(MAIN_DB, &staged, None::<fn(_)>)) {
                Ok(()) => return Ok(Some(kept.clone())),
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                    return Err(error.into());
                }
                Err(_) => {}
            }
        }
        for suffix in ["-wal", "-shm"] {
            or_absent(fs::remove_file(beside(path, suffix)))?;
        }
        fs::rename(&staged, path)?;
        Ok(kept)
    }
}

/// Makes a checked copy in today's format, all in one file.
fn stage(backup: &Path, staged: &Path) -> Result<()> {
    copy_with_log(backup, staged)?;
    ensure!(fs::metadata(staged)?.len() > 0, "it is empty");
    let ledger = Ledger::open(staged).map_err(|error| anyhow!("{}", error.root_cause()))?;
    ledger.check_pages()?;
    ensure!(ledger.id().is_ok(), "it is not a ledger");
    Ok(ledger.db.pragma_update(None, "journal_mode", "WAL")?)
}

/// The copy is for its owner alone, whatever the mode of the source.
fn copy_with_log(from: &Path, to: &Path) -> io::Result<()> {
    let copy = |from: &Path, to: &Path| {
        let mut source = fs::File::open(from)?;
        io::copy(&mut source, &mut private_file().write(true).truncate(true).open(to)?).map(drop)
    };
    copy(from, to)?;
    or_absent(copy(&beside(from, "-wal"), &beside(to, "-wal")))
}

fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn or_absent(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

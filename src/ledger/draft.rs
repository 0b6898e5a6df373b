//! A first ledger is written under another name, and takes its own once it is whole. Until then
//! nobody reads it and nothing in it can be lost, so it needs no log: each page is written once.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::{io, thread};

use anyhow::{Result, anyhow};
use rusqlite::Connection;
use tempfile::TempPath;

use super::Ledger;
use crate::files::{create_private_folder, private_file};

pub struct Draft {
    pub ledger: Ledger,
    file: Arc<File>,
    early_saving: OnceCell<JoinHandle<io::Result<()>>>,
    /// Last, so that the file is closed before it is removed.
    path: TempPath,
    destination: PathBuf,
}

impl Draft {
    /// `None` if there is a ledger or another draft, or for a fault that [`Ledger::open`] will name.
    pub fn start(destination: &Path) -> Option<Self> {
        // SQLite would replay a former ledger's log over the new one.
        let is_there = |extension| fs::symlink_metadata(destination.with_extension(extension)).is_ok();
        if ["db", "db-wal", "db-journal"].into_iter().any(is_there) {
            return None;
        }
        create_private_folder(destination.parent()?).ok()?;
        let path = path_beside(destination);
        let file = Arc::new(private_file().write(true).create_new(true).open(&path).ok()?);
        let path = TempPath::try_from_path(path).ok()?;
        let db = Connection::open(&path).ok()?;
        db.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE",
        )
        .ok()?;
        let ledger = Ledger::unshared(db).ok()?;
        Some(Self { ledger, file, early_saving: OnceCell::new(), path, destination: destination.to_owned() })
    }

    /// Has the disk take what is written so far, so that less is awaited at the end. Only the first call counts.
    pub fn start_saving(&self) {
        self.early_saving.get_or_init(|| self.save());
    }

    fn save(&self) -> JoinHandle<io::Result<()>> {
        let file = Arc::clone(&self.file);
        thread::spawn(move || file.sync_data())
    }

    /// Makes it the ledger, and has it read while the disk is awaited. `None` if a hook has made a
    /// ledger in the meantime, which stays.
    pub fn publish<T>(self, read: impl FnOnce(&Ledger) -> T) -> Result<Option<T>> {
        let saving = self.save();
        let answer = read(&self.ledger);
        for saving in self.early_saving.into_inner().into_iter().chain([saving]) {
            saving.join().map_err(|_| anyhow!("cannot save the ledger"))??;
        }
        self.ledger.db.pragma_update(None, "journal_mode", "WAL")?;
        drop(self.ledger);
        self.file.sync_all()?;
        // Closing it later would release the locks that SQLite then holds on the same file.
        drop(self.file);
        Ok(self.path.persist_noclobber(self.destination).ok().map(|()| answer))
    }
}

/// Removes what an interrupted first scan has left. The ledger must exist, so that a draft which is
/// still being written has already lost.
pub(super) fn discard_beside(ledger: &Path) {
    _ = fs::remove_file(path_beside(ledger));
}

fn path_beside(ledger: &Path) -> PathBuf {
    ledger.with_extension("draft")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_ledger_that_a_hook_made_in_the_meantime_stays() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let draft = Draft::start(&path).unwrap();
        assert!(Draft::start(&path).is_none());
        let hooks = Ledger::open_briefly(&path, Duration::ZERO).unwrap();
        hooks.db.execute("INSERT INTO meta VALUES ('kept', 1)", []).unwrap();
        assert_eq!(draft.publish(|_| ()).unwrap(), None);
        assert!(!path_beside(&path).exists());
        let kept = "SELECT count(*) FROM meta WHERE name = 'kept'";
        assert_eq!(Ledger::open(&path).unwrap().db.query_row(kept, [], |row| row.get(0)), Ok(1));
    }
}

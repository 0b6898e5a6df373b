//! Lets a long scan see that another process needs the ledger. Each commit rewrites much of every index, so a
//! scan commits rarely, but a hook can wait only a moment.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::Ledger;
use crate::files::private_file;

/// A file beside the ledger. A hook holds a shared lock on it while it runs, and a command while it waits.
#[derive(Default)]
pub struct Waiting {
    /// Without it, others only wait for longer.
    file: Option<File>,
    is_joined: bool,
}

impl Waiting {
    pub fn beside(ledger: &Path) -> Self {
        let file = private_file().read(true).append(true).open(ledger.with_extension("waiting")).ok();
        Self { file, is_joined: false }
    }

    /// Until it is dropped.
    pub fn join(self) -> Option<Self> {
        self.file.as_ref()?.lock_shared().ok().map(|()| Self { is_joined: true, ..self })
    }

    pub fn during<T>(&self, wait: impl FnOnce() -> T) -> T {
        let held = self.file.as_ref().filter(|file| !self.is_joined && file.lock_shared().is_ok());
        let outcome = wait();
        _ = held.map(File::unlock);
        outcome
    }
}

impl Ledger {
    /// Whether another process holds that lock. Not for hooks to ask.
    pub fn is_awaited(&self) -> bool {
        self.waiting.file.as_ref().is_some_and(|file| match file.try_lock() {
            Ok(()) => file.unlock().is_err(),
            Err(error) => matches!(error, TryLockError::WouldBlock),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_command_is_seen_only_while_it_waits_to_write_and_a_hook_until_it_ends() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let (scan, command) = (Ledger::open(&path).unwrap(), Ledger::open(&path).unwrap());
        let writing = scan.begin().unwrap();
        assert!(!scan.is_awaited());
        let command = thread::spawn(move || command.transaction(|| Ok(())).map(|()| command));
        while !scan.is_awaited() {
            assert!(!command.is_finished(), "it gave up unnoticed");
            thread::sleep(Duration::from_millis(5));
        }
        drop(writing);
        let _still_open = command.join().unwrap().unwrap();
        assert!(!scan.is_awaited());

        let hook = Ledger::open_briefly(&path, Duration::ZERO).unwrap();
        hook.transaction(|| Ok(())).unwrap();
        assert!(scan.is_awaited());
    }
}

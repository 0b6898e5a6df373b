//! Lets a long scan see that another process needs the ledger. Each commit rewrites much of every index, so a
//! scan commits rarely, but a hook can wait only a moment.

use std::fs::File;
use std::path::Path;

use super::Ledger;
use crate::files::private_file;

/// A file beside the ledger, on which a hook holds a shared lock while it runs, and a command while it opens.
pub struct Waiting(File);

impl Waiting {
    /// Without it, hooks only wait for longer.
    pub fn beside(ledger: &Path) -> Option<Self> {
        private_file().read(true).append(true).open(ledger.with_extension("waiting")).ok().map(Self)
    }

    pub fn join(self) -> Option<Self> {
        self.0.lock_shared().ok().map(|()| self)
    }
}

impl Ledger {
    /// Whether another process holds that lock. Not for hooks to ask.
    pub fn is_awaited(&self) -> bool {
        self.waiting.as_ref().is_some_and(|Waiting(file)| match file.try_lock() {
            Ok(()) => file.unlock().is_err(),
            Err(error) => matches!(error, std::fs::TryLockError::WouldBlock),
        })
    }
}

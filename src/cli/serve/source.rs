//! The ledger behind the pages, which each request brings up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use crate::attribute;
use crate::cli::App;
use crate::cli::reading::{self, SourceArgs};
use crate::ledger::Ledger;

/// A file's size, and when it was last written.
type Stamp = (u64, SystemTime);

pub struct Source {
    pub args: SourceArgs,
    ledger: Option<Ledger>,
    /// The exports that are in the ledger of `--from`.
    exports: BTreeMap<PathBuf, Stamp>,
}

impl Source {
    pub fn new(args: SourceArgs) -> Self {
        Self { args, ledger: None, exports: BTreeMap::new() }
    }

    /// Reads only what has changed since the last time.
    pub fn caught_up(&mut self, app: &App) -> Result<&Ledger> {
        if self.args.from.is_empty() {
            return Ok(self.ledger.insert(self.args.open(app)?));
        }
        // Merging only ever adds, so what was taken out of the folder needs a fresh start.
        if self.exports.iter().any(|(path, (size, _))| stamp(path).is_none_or(|(now, _)| now < *size)) {
            (self.ledger, self.exports) = (None, BTreeMap::new());
        }
        let ledger = self.ledger.take().map_or_else(Ledger::throwaway, Ok)?;
        let ledger = self.ledger.insert(ledger);
        attribute::reprice(ledger, &app.config)?;
        let mut changed = Vec::new();
        reading::read_paths(app, ledger, &self.args.from, &mut |export| {
            let now = stamp(export);
            let is_new = now.is_none() || now.as_ref() != self.exports.get(export);
            changed.extend(now.filter(|_| is_new).map(|now| (export.to_owned(), now)));
            is_new
        })?;
        self.exports.extend(changed);
        Ok(ledger)
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}

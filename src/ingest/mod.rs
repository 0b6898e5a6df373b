//! Sources into the ledger: one path for the hook and the scan.

mod discover;
mod project;
mod read;
mod summary;
mod writer;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

pub use discover::{Found, Source, head};
pub use project::Projects;
pub use summary::{ClientStats, Summary};

use crate::config::Config;
use crate::ledger::{Cursor, Ledger};
use writer::Writer;

/// Pieces that readers may get ahead of the writer.
const QUEUED_PIECES: usize = 64;
/// The writer does not keep the lock while it waits for a slow disk.
const IDLE_TIME: Duration = Duration::from_millis(100);

/// Reads the new bytes of all sources in parallel. `progress` gets the bytes read and to read.
pub fn scan(ledger: &Ledger, config: &Config, found: Found, progress: &dyn Fn(u64, u64)) -> Result<Summary> {
    let finished = ledger.finished_sources()?;
    let changed = found.sources.iter().filter(|source| finished.get(&source.key) != Some(&source.version()));
    let jobs: Vec<(&Source, Option<Cursor>)> =
        changed.map(|source| Ok((source, ledger.cursor(source.key)?))).collect::<Result<_>>()?;
    let unread = |(source, cursor): &(&Source, Option<Cursor>)| {
        source.size.saturating_sub(cursor.as_ref().map_or(0, |cursor| cursor.position))
    };
    let to_read = jobs.iter().map(unread).sum();
    let mut writer = Writer::new(ledger, config, &found);
    if !jobs.is_empty() {
        let (sender, pieces) = mpsc::sync_channel(QUEUED_PIECES);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                // In the order found, so that parents tend to come before their children.
                jobs.into_iter().par_bridge().for_each(|(source, cursor)| {
                    read::read(source, cursor, None, &mut |piece| sender.send(piece).is_ok());
                });
            });
            // Moved here, so that readers see the receiver go when the writer fails.
            let pieces = pieces;
            loop {
                match pieces.recv_timeout(IDLE_TIME) {
                    Ok(piece) => writer.add(piece)?,
                    Err(RecvTimeoutError::Timeout) => writer.commit()?,
                    Err(RecvTimeoutError::Disconnected) => return anyhow::Ok(()),
                }
                progress(writer.bytes_read(), to_read);
            }
        })?;
    }
    writer.finish()
}

/// Reads the new bytes of a few sources on this thread, and stops reading at `deadline`. What was
/// read is saved, and the next call goes on from there.
pub fn catch_up(ledger: &Ledger, config: &Config, found: &Found, deadline: Instant) -> Result<Summary> {
    let mut writer = Writer::new(ledger, config, found);
    for source in &found.sources {
        let cursor = ledger.cursor(source.key)?;
        if cursor
            .as_ref()
            .is_some_and(|cursor| cursor.finished && (cursor.reader, cursor.stamp) == source.version())
        {
            continue;
        }
        let mut outcome = Ok(());
        read::read(source, cursor, Some(deadline), &mut |piece| {
            outcome = writer.add(piece);
            outcome.is_ok()
        });
        outcome?;
    }
    writer.finish()
}

//! Sources into the ledger: one path for the hook and the scan.

mod discover;
mod project;
mod read;
mod summary;
mod writer;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

pub use discover::{Found, Source, head};
pub use project::Projects;
pub use summary::{ClientStats, Summary};

use crate::config::Config;
use crate::ledger::{Cursor, Ledger};
use read::Piece;
use writer::Writer;

/// Pieces that readers may get ahead of the writer.
const QUEUED_PIECES: usize = 64;
/// The writer does not keep the lock while it waits for a slow disk.
const IDLE_TIME: Duration = Duration::from_millis(100);
/// Pieces gather meanwhile, so that readers do not have to wake the writer for each.
const NAP_TIME: Duration = Duration::from_millis(1);

/// Reads the new bytes of all sources in parallel. `progress` gets the bytes read and to read.
pub fn scan(ledger: &Ledger, config: &Config, found: Found, progress: &dyn Fn(u64, u64)) -> Result<Summary> {
    let finished = ledger.finished_sources()?;
    let changed = found.beyond(&finished);
    let jobs: Vec<(&Source, Option<Cursor>)> =
        changed.map(|source| Ok((source, ledger.cursor(source.key)?))).collect::<Result<_>>()?;
    let unread = |(source, cursor): &(&Source, Option<Cursor>)| {
        source.size.saturating_sub(cursor.as_ref().map_or(0, |cursor| cursor.position))
    };
    let to_read = jobs.iter().map(unread).sum();
    let mut writer = Writer::new(ledger, config, &found);
    if !jobs.is_empty() {
        ledger.make_room()?;
        let (sender, pieces) = mpsc::sync_channel(QUEUED_PIECES);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                // In the order found, so that parents tend to come before their children.
                jobs.into_iter().par_bridge().for_each(|(source, cursor)| {
                    read::read(source, cursor, None, &mut |piece| sender.send(piece).is_ok());
                });
            });
            write_all(pieces, &mut writer, |read| progress(read, to_read))
        })?;
    }
    writer.finish()
}

/// Takes the receiver, so that readers see it go when the writer fails.
fn write_all<'a>(pieces: Receiver<Piece<'a>>, writer: &mut Writer<'a>, progress: impl Fn(u64)) -> Result<()> {
    loop {
        match pieces.recv_timeout(IDLE_TIME) {
            Ok(first) => {
                for piece in std::iter::once(first).chain(pieces.try_iter()) {
                    writer.add(piece)?;
                    progress(writer.bytes_read());
                }
                std::thread::sleep(NAP_TIME);
            }
            Err(RecvTimeoutError::Timeout) => writer.commit()?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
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

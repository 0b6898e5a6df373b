//! Sources into the ledger: one path for the hook and the scan.

mod companions;
mod discover;
mod project;
mod read;
mod summary;
mod writer;

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;

pub use discover::{Found, Source, head};
pub use project::Projects;
pub use summary::{ClientStats, Summary};

use crate::config::Config;
use crate::ledger::{Cursor, Ledger};
use read::Piece;
use writer::Writer;

/// Pieces that readers may get ahead of the writer.
const QUEUED_PIECES: usize = 256;
/// The writer does not keep the lock while it waits for other threads.
const IDLE_TIME: Duration = Duration::from_millis(100);

type Job<'a> = (&'a Source, Option<Cursor>);

/// Reads the new bytes of all sources in parallel. `progress` gets the bytes read and to read.
pub fn scan(ledger: &Ledger, config: &Config, found: &Found, progress: &dyn Fn(u64, u64)) -> Result<Summary> {
    let known = ledger.known_sources()?;
    let cursor = |key| if known.contains_key(&key) { ledger.cursor(key) } else { Ok(None) };
    let jobs: Vec<Job> = found
        .beyond(&known)
        .into_iter()
        .map(|source| Ok((source, cursor(source.key)?)))
        .collect::<Result<_>>()?;
    let unread = |(source, cursor): &Job| {
        source.size.saturating_sub(cursor.as_ref().map_or(0, |cursor| cursor.position))
    };
    let to_read = jobs.iter().map(unread).sum();
    let mut writer = Writer::new(ledger, config, found);
    if !jobs.is_empty() {
        ledger.fit_cache()?;
        let jobs = Mutex::new(jobs.into_iter());
        let next_job = &|| jobs.lock().ok()?.next();
        rayon::in_place_scope(|scope| {
            let (sender, pieces) = mpsc::sync_channel(QUEUED_PIECES);
            // This thread is one of the readers, and the writer.
            for sender in std::iter::repeat_n(sender, rayon::current_num_threads().max(2) - 1) {
                scope.spawn(move |_| {
                    while let Some((source, cursor)) = next_job() {
                        read::read(source, cursor, None, &mut |piece| sender.send(piece).is_ok());
                    }
                });
            }
            write_all(pieces, next_job, &mut writer, |read| progress(read, to_read))
        })?;
    }
    writer.finish()
}

/// Writes what the other threads read, and reads too while they cannot keep it busy. Takes the
/// receiver, so that they see it go when the writer fails.
fn write_all<'a>(
    pieces: Receiver<Piece<'a>>,
    next_job: impl Fn() -> Option<Job<'a>>,
    writer: &mut Writer<'a>,
    progress: impl Fn(u64),
) -> Result<()> {
    let add_with_waiting = |writer: &mut Writer<'a>, piece| {
        for piece in std::iter::once(piece).chain(pieces.try_iter()) {
            writer.add(piece)?;
            writer.give_way()?;
            progress(writer.bytes_read());
        }
        anyhow::Ok(())
    };
    loop {
        match pieces.recv_timeout(IDLE_TIME) {
            Ok(first) => {
                add_with_waiting(writer, first)?;
                // Only after another thread's first piece, so a lone source is read beside its writing.
                while let Some(job) = next_job() {
                    read_into(job, None, |piece| add_with_waiting(writer, piece))?;
                }
            }
            Err(RecvTimeoutError::Timeout) => writer.commit()?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

fn read_into<'a>(
    (source, cursor): Job<'a>,
    deadline: Option<Instant>,
    mut add: impl FnMut(Piece<'a>) -> Result<()>,
) -> Result<()> {
    let mut outcome = Ok(());
    read::read(source, cursor, deadline, &mut |piece| {
        outcome = add(piece);
        outcome.is_ok()
    });
    outcome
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
        read_into((source, cursor), Some(deadline), |piece| writer.add(piece))?;
    }
    writer.finish()
}

//! The one writer: saves facts with their cursors, in batches.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::project::Projects;
use super::read::Piece;
use super::{Found, Source, Summary};
use crate::attribute::{self, Backlog};
use crate::config::Config;
use crate::ledger::{Cursor, Ledger, Writing};
use crate::model::{Facts, Key};

/// Bounds the facts held in memory.
const BATCH_WEIGHT: usize = 6000;
/// Each commit rewrites most pages of the indexes, so batches share one; but hooks wait for the lock.
const TRANSACTION_TIME: Duration = Duration::from_millis(300);
/// Bounds the backlog held in memory.
const BACKLOG_ROWS: usize = 50_000;
/// What is unsaved when the reading ends is saved on one thread. So a ledger that nobody waits for is
/// committed each time that the unread bytes have shrunk by this factor, while enough are left.
const SHRINKAGE: u64 = 4;
const LEAST_UNREAD_BYTES: u64 = 64 << 20;

pub struct Writer<'a> {
    ledger: &'a Ledger,
    config: &'a Config,
    projects: Projects,
    facts: Facts,
    /// Each with the turn at which its reader stands.
    cursors: Vec<(&'a Source, Cursor, Option<Key>)>,
    weight: usize,
    backlog: Backlog,
    unread: u64,
    unread_at_commit: u64,
    writing: Option<(Writing<'a>, Instant)>,
    summary: Summary,
}

impl<'a> Writer<'a> {
    pub fn new(ledger: &'a Ledger, config: &'a Config, found: &Found) -> Self {
        let summary = Summary::of(found);
        Self {
            ledger,
            config,
            projects: Projects::default(),
            facts: Facts::default(),
            cursors: Vec::new(),
            weight: 0,
            backlog: Backlog::default(),
            unread: 0,
            unread_at_commit: 0,
            writing: None,
            summary,
        }
    }

    pub fn expecting(self, bytes: u64) -> Self {
        Self { unread: bytes, unread_at_commit: bytes, ..self }
    }

    pub fn add(&mut self, mut piece: Piece<'a>) -> Result<()> {
        self.summary.count(&piece);
        for turn in piece.facts.turns.values_mut() {
            if let Some(folder) = turn.folder.take() {
                turn.project = turn.project.take().max(self.projects.of(folder));
            }
        }
        self.unread = self.unread.saturating_sub(piece.work.bytes);
        self.weight += 1 + piece.facts.weight();
        let latest = piece.facts.turns.iter().map(|(&key, turn)| (turn.began(), key)).max();
        self.facts.append(piece.facts);
        self.cursors.extend(piece.cursor.map(|cursor| (piece.source, cursor, latest.map(|(_, turn)| turn))));
        if self.is_commit_due() {
            self.commit()
        } else if self.weight >= BATCH_WEIGHT {
            // A backlog would keep the lock, or a hook, for longer than either may take.
            self.write_batch(self.ledger.is_shared())
        } else {
            Ok(())
        }
    }

    fn is_commit_due(&self) -> bool {
        if self.ledger.is_shared() {
            return self.writing.as_ref().is_some_and(|(_, began)| began.elapsed() >= TRANSACTION_TIME);
        }
        self.backlog.len() >= BACKLOG_ROWS
            || (LEAST_UNREAD_BYTES..self.unread_at_commit / SHRINKAGE).contains(&self.unread)
    }

    pub fn bytes_read(&self) -> u64 {
        self.summary.clients.values().map(|stats| stats.bytes).sum()
    }

    pub fn finish(mut self) -> Result<Summary> {
        self.commit().map(|()| self.summary)
    }

    /// Saves all that was added, and lets other writers in.
    pub fn commit(&mut self) -> Result<()> {
        if !self.cursors.is_empty() || self.backlog.len() > 0 {
            self.write_batch(true)?;
        }
        self.unread_at_commit = self.unread;
        self.writing.take().map_or(Ok(()), |(writing, _)| writing.commit())
    }

    fn write_batch(&mut self, with_backlog: bool) -> Result<()> {
        if self.writing.is_none() {
            self.writing = Some((self.ledger.begin()?, Instant::now()));
        }
        self.weight = 0;
        let facts = std::mem::take(&mut self.facts);
        let forgotten =
            attribute::absorb_batch(self.ledger, self.config, facts, &mut self.backlog, with_backlog)?;
        for (source, mut cursor, latest) in self.cursors.drain(..) {
            // A reader that stands in a forgotten run holds its names.
            if latest.is_some_and(|turn| forgotten.contains(&turn)) {
                cursor.state = None;
            }
            self.ledger.save_cursor(source.key, source.client.name(), &cursor)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::ingest::read::read;
    use crate::ledger::{Order, RunState, StoredRun};
    use crate::model::{Run, Time};

    /// The runs of `sources`, with a batch for each piece, and how many batches left a backlog.
    fn runs_by_piece(ledger: &Ledger, sources: &[&Source]) -> (Vec<Run>, usize) {
        let config = Config::default();
        let (mut writer, mut backlogs) = (Writer::new(ledger, &config, &Found::default()), 0);
        for source in sources {
            read(source, None, None, &mut |piece| {
                writer.add(piece).unwrap();
                writer.write_batch(ledger.is_shared()).unwrap();
                backlogs += usize::from(writer.backlog.len() > 0);
                true
            });
        }
        writer.finish().unwrap();
        let mut runs = Vec::new();
        let keep = |stored: StoredRun| {
            runs.extend((stored.state == RunState::Live).then_some(stored.run));
            Ok(())
        };
        ledger.each_run((Time::MIN, Time::MAX), Order::Any, keep).unwrap();
        runs.sort_by_key(|run| run.id);
        (runs, backlogs)
    }

    #[test]
    fn the_shortcuts_of_an_unshared_ledger_change_no_run() {
        let found = Found::at(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/corpus")).unwrap();
        let mut sources: Vec<&Source> = found.sources.iter().collect();
        let folder = tempfile::tempdir().unwrap();
        let (expected, backlogs) =
            runs_by_piece(&Ledger::open(&folder.path().join("ledger.db")).unwrap(), &sources);
        assert!(expected.len() > 100 && backlogs == 0);
        for seed in 0..4 {
            sources.sort_by_key(|source| source.key.and_number(seed));
            let (runs, backlogs) = runs_by_piece(&Ledger::throwaway().unwrap(), &sources);
            assert!(backlogs > sources.len() / 2);
            assert!(runs == expected, "seed {seed}");
        }
    }
}

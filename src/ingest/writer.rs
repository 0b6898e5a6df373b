//! The one writer: saves facts with their cursors. Pieces are folded in batches, and batches share a transaction.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::project::Projects;
use super::read::Piece;
use super::{Found, Source, Summary};
use crate::attribute;
use crate::config::Config;
use crate::ledger::{Cursor, Ledger, Writing};
use crate::model::{Facts, Key};

/// Bounds the facts held in memory.
const BATCH_WEIGHT: usize = 6000;
/// A commit rewrites much of every index, so commits get rarer as a scan goes on: a transaction lasts
/// as long as all before it, within these bounds. The longest is the most that an interruption loses.
const TRANSACTION_TIME: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(30)];
/// However many hooks come, a scan works for this long at a stretch and waits for no longer than that.
const TURN_TIME: Duration = Duration::from_millis(150);

pub struct Writer<'a> {
    ledger: &'a Ledger,
    config: &'a Config,
    projects: Projects,
    facts: Facts,
    /// Each with the turn at which its reader stands.
    cursors: Vec<(&'a Source, Cursor, Option<Key>)>,
    weight: usize,
    batch_weight: usize,
    began: Instant,
    writing: Option<(Writing<'a>, Instant)>,
    summary: Summary,
}

impl<'a> Writer<'a> {
    pub fn new(ledger: &'a Ledger, config: &'a Config, found: &Found) -> Self {
        Self {
            ledger,
            config,
            projects: Projects::default(),
            facts: Facts::default(),
            cursors: Vec::new(),
            weight: 0,
            batch_weight: BATCH_WEIGHT,
            began: Instant::now(),
            writing: None,
            summary: Summary::of(found),
        }
    }

    pub fn add(&mut self, mut piece: Piece<'a>) -> Result<()> {
        self.summary.count(&piece);
        for turn in piece.facts.turns.values_mut() {
            if let Some(folder) = turn.folder.take() {
                turn.project = turn.project.take().max(self.projects.of(folder));
            }
        }
        self.weight += 1 + piece.facts.weight();
        let latest = piece.facts.turns.iter().map(|(&key, turn)| (turn.began(), key)).max();
        self.facts.append(piece.facts);
        self.cursors.extend(piece.cursor.map(|cursor| (piece.source, cursor, latest.map(|(_, turn)| turn))));
        if self.weight >= self.batch_weight { self.write_batch() } else { Ok(()) }
    }

    /// For a long scan to call between pieces: commits when it is time, or when another process needs the ledger.
    pub fn give_way(&mut self) -> Result<()> {
        let Some(&(_, since)) = self.writing.as_ref() else { return Ok(()) };
        let [shortest, longest] = TRANSACTION_TIME;
        let is_awaited = since.elapsed() >= TURN_TIME && self.ledger.is_awaited();
        if is_awaited || since.elapsed() >= (since - self.began).clamp(shortest, longest) {
            self.end_transaction()?;
            self.ledger.fit_cache()?;
            if is_awaited {
                self.ledger.use_log();
            }
            let paused = Instant::now();
            while self.ledger.is_awaited() && paused.elapsed() < TURN_TIME {
                thread::sleep(TURN_TIME / 30);
            }
        }
        Ok(())
    }

    pub fn bytes_read(&self) -> u64 {
        self.summary.counts().bytes
    }

    pub fn finish(mut self) -> Result<Summary> {
        self.commit().map(|()| self.summary)
    }

    /// Saves all that was added, and lets other writers in.
    pub fn commit(&mut self) -> Result<()> {
        if !self.cursors.is_empty() {
            self.write_batch()?;
        }
        self.end_transaction().map(|()| self.ledger.use_log())
    }

    fn end_transaction(&mut self) -> Result<()> {
        self.writing.take().map_or(Ok(()), |(writing, _)| writing.commit())
    }

    fn write_batch(&mut self) -> Result<()> {
        if self.writing.is_none() {
            self.writing = Some((self.ledger.begin()?, Instant::now()));
        }
        let absorbed = attribute::absorb(self.ledger, self.config, std::mem::take(&mut self.facts))?;
        // A batch that adds to a huge run or session has to go through much of it. Larger batches then keep
        // the whole scan's work in proportion to its input.
        (self.weight, self.batch_weight) = (0, absorbed.weight.saturating_sub(self.weight).max(BATCH_WEIGHT));
        for (source, mut cursor, latest) in self.cursors.drain(..) {
            // A reader that stands in a forgotten run holds its names.
            if latest.is_some_and(|turn| absorbed.forgotten.contains(&turn)) {
                cursor.state = None;
            }
            self.ledger.save_cursor(source.key, source.client.name(), &cursor)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_scan_turns_the_log_on_only_for_another_process() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let (ledger, config) = (Ledger::open(&path).unwrap(), Config::default());
        let mut writer = Writer::new(&ledger, &config, &Found::default());
        let mut logs_after_a_long_transaction = || {
            writer.writing = Some((ledger.begin().unwrap(), Instant::now() - TRANSACTION_TIME[1]));
            writer.give_way().unwrap();
            assert!(writer.writing.is_none());
            let reader = rusqlite::Connection::open(&path).unwrap();
            reader.pragma_query_value(None, "journal_mode", |row| row.get(0)) == Ok("wal".to_owned())
        };
        assert!(!logs_after_a_long_transaction());
        let other = std::fs::File::open(path.with_extension("waiting")).unwrap();
        other.lock_shared().unwrap();
        assert!(logs_after_a_long_transaction());
    }
}

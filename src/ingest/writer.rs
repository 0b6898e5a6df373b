//! The one writer: saves facts with their cursors, in batches.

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
/// Each commit rewrites most pages of the indexes, so batches share one; but hooks wait for the lock.
const TRANSACTION_TIME: Duration = Duration::from_millis(300);

pub struct Writer<'a> {
    ledger: &'a Ledger,
    config: &'a Config,
    projects: Projects,
    facts: Facts,
    /// Each with the turn at which its reader stands.
    cursors: Vec<(&'a Source, Cursor, Option<Key>)>,
    weight: usize,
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
            writing: None,
            summary,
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
        if self.weight >= BATCH_WEIGHT {
            self.write_batch()?;
        }
        let is_due = self.writing.as_ref().is_some_and(|(_, began)| began.elapsed() >= TRANSACTION_TIME);
        if is_due { self.commit() } else { Ok(()) }
    }

    pub fn bytes_read(&self) -> u64 {
        self.summary.clients.values().map(|stats| stats.bytes).sum()
    }

    pub fn finish(mut self) -> Result<Summary> {
        if !self.cursors.is_empty() {
            self.write_batch()?;
        }
        self.commit().map(|()| self.summary)
    }

    /// Saves the batches written so far, and lets other writers in.
    pub fn commit(&mut self) -> Result<()> {
        self.writing.take().map_or(Ok(()), |(writing, _)| writing.commit())
    }

    fn write_batch(&mut self) -> Result<()> {
        if self.writing.is_none() {
            self.writing = Some((self.ledger.begin()?, Instant::now()));
        }
        self.weight = 0;
        let forgotten = attribute::absorb(self.ledger, self.config, std::mem::take(&mut self.facts))?;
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

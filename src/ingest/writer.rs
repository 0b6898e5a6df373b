//! The one writer: saves facts with their cursors, a batch to a transaction.

use anyhow::Result;

use super::project::Projects;
use super::read::Piece;
use super::{Found, Source, Summary};
use crate::attribute;
use crate::config::Config;
use crate::ledger::{Cursor, Ledger};
use crate::model::{Facts, Key};

/// A batch holds the ledger's lock for some tens of milliseconds, so a hook can always get in.
const BATCH_WEIGHT: usize = 16_000;

pub struct Writer<'a> {
    ledger: &'a Ledger,
    config: &'a Config,
    projects: Projects,
    facts: Facts,
    /// Each with the turn at which its reader stands.
    cursors: Vec<(&'a Source, Cursor, Option<Key>)>,
    weight: usize,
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
        if self.weight >= BATCH_WEIGHT { self.commit() } else { Ok(()) }
    }

    pub fn bytes_read(&self) -> u64 {
        self.summary.clients.values().map(|stats| stats.bytes).sum()
    }

    pub fn finish(mut self) -> Result<Summary> {
        if !self.cursors.is_empty() {
            self.commit()?;
        }
        Ok(self.summary)
    }

    fn commit(&mut self) -> Result<()> {
        self.weight = 0;
        self.ledger.transaction(|| {
            attribute::absorb(self.ledger, self.config, std::mem::take(&mut self.facts))?;
            let mut cursors = self.cursors.drain(..);
            cursors.try_for_each(|(source, mut cursor, latest)| {
                // A reader that stands in a forgotten run holds its names.
                if let Some(turn) = latest
                    && self.ledger.turn(turn)?.is_some_and(|stored| stored.turn.forgotten)
                {
                    cursor.state = None;
                }
                self.ledger.save_cursor(source.key, source.client.name(), &cursor)
            })
        })
    }
}

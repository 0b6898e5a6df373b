use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::Found;
use super::read::Piece;
use crate::jsonl::{LineCounts, MAX_LINE_BYTES};
use crate::text::counted;

/// What one ingest did.
#[derive(Debug, Default)]
pub struct Summary {
    pub clients: BTreeMap<&'static str, ClientStats>,
    /// Sources that were left for later because the deadline came.
    pub is_cut_short: bool,
    problems: Vec<String>,
    /// The pieces in which lines were skipped, summed by file.
    skipped: BTreeMap<PathBuf, LineCounts>,
}

#[derive(Debug, Default)]
pub struct ClientStats {
    pub files_found: u64,
    /// Those with something new, read to their end.
    pub files_read: u64,
    pub counts: LineCounts,
    /// Spent reading and parsing, summed over threads.
    pub time: Duration,
}

impl Summary {
    pub(super) fn of(found: &Found) -> Self {
        let mut summary = Self { problems: found.problems.clone(), ..Self::default() };
        for source in &found.sources {
            summary.clients.entry(source.client.name()).or_default().files_found += 1;
        }
        summary
    }

    pub(super) fn count(&mut self, piece: &Piece) {
        let stats = self.clients.entry(piece.source.client.name()).or_default();
        stats.files_read += u64::from(piece.cursor.as_ref().is_some_and(|cursor| cursor.finished));
        stats.counts += piece.counts;
        stats.time += piece.time;
        self.is_cut_short |= piece.is_cut_short;
        self.problems.extend(piece.problem.clone());
        if piece.counts.skipped > 0 {
            *self.skipped.entry(piece.source.path.clone()).or_default() += piece.counts;
        }
    }

    /// Of all clients.
    pub fn counts(&self) -> LineCounts {
        let mut all = LineCounts::default();
        self.clients.values().for_each(|stats| all += stats.counts);
        all
    }

    /// The files and folders that could not be read, each named.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    /// One line for each file that could not be read, or had lines skipped.
    pub fn warnings(&self) -> Vec<String> {
        let skipped = self.skipped.iter().map(|(path, &LineCounts { skipped, too_long, .. })| {
            let size = if too_long > 0 {
                format!(" ({too_long} over {} MB)", MAX_LINE_BYTES >> 20)
            } else {
                String::new()
            };
            format!("skipped {}{size} in {}", counted(skipped, "bad line"), path.display())
        });
        self.problems.iter().cloned().chain(skipped).collect()
    }
}

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::Found;
use super::read::Piece;
use crate::jsonl::MAX_LINE_BYTES;
use crate::text::counted;

/// What one ingest did.
#[derive(Debug, Default)]
pub struct Summary {
    pub clients: BTreeMap<&'static str, ClientStats>,
    /// Sources that were left for later because the deadline came.
    pub is_cut_short: bool,
    problems: Vec<String>,
    /// By file: the lines skipped, and how many of them for their size.
    skipped: BTreeMap<PathBuf, (u64, u64)>,
}

#[derive(Debug, Default)]
pub struct ClientStats {
    pub files_found: u64,
    /// Those with something new, read to their end.
    pub files_read: u64,
    pub bytes: u64,
    pub lines: u64,
    pub skipped_lines: u64,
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
        stats.bytes += piece.work.bytes;
        stats.lines += piece.work.lines;
        stats.skipped_lines += piece.work.skipped;
        stats.time += piece.work.time;
        self.is_cut_short |= piece.is_cut_short;
        self.problems.extend(piece.problem.clone());
        if piece.work.skipped > 0 {
            let (skipped, too_long) = self.skipped.entry(piece.source.path.clone()).or_default();
            *skipped += piece.work.skipped;
            *too_long += piece.work.too_long;
        }
    }

    /// The files and folders that could not be read, each named.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    pub fn has_read(&self) -> bool {
        self.clients.values().any(|stats| stats.lines > 0)
    }

    /// One line for each file that could not be read, or had lines skipped.
    pub fn warnings(&self) -> Vec<String> {
        let skipped = self.skipped.iter().map(|(path, &(skipped, too_long))| {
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

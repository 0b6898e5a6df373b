//! Where a client puts what it reads of a source that is not made of lines.

use crate::jsonl::{BadLine, LineCounts};
use crate::model::{Facts, Name};

/// Takes what is read from a source, and saves it piece by piece.
pub trait Intake {
    fn facts(&mut self) -> &mut Facts;

    /// A hook wants only its session, with its subagents. The cursor is then that session's own.
    fn only_session(&self) -> Option<Name> {
        None
    }

    /// Counts a row as read or, on an error, as skipped.
    fn count(&mut self, row: &[u8], outcome: Result<(), BadLine>);

    /// How many threads may read for it at once, each into an [`Aside`].
    fn threads(&self) -> usize {
        1
    }

    fn take_over(&mut self, aside: Aside) {
        self.facts().append(aside.facts);
    }

    /// Marks a point from which reading could go on later. If a piece is due, it is saved with the
    /// `cursor`. False if reading must stop here.
    fn checkpoint(&mut self, cursor: &dyn Fn() -> Vec<u8>) -> bool;
}

/// Keeps what another thread reads, until the source's own [`Intake`] takes it over.
#[derive(Default)]
pub struct Aside {
    pub facts: Facts,
    pub counts: LineCounts,
}

impl Intake for Aside {
    fn facts(&mut self) -> &mut Facts {
        &mut self.facts
    }

    fn count(&mut self, row: &[u8], outcome: Result<(), BadLine>) {
        self.counts.add(row, outcome);
    }

    fn checkpoint(&mut self, _cursor: &dyn Fn() -> Vec<u8>) -> bool {
        true
    }
}

//! What has been written to a ledger that began empty and has no other writer. Nearly every lookup of a
//! first scan finds nothing, and this tells so without a query.

use std::cell::Cell;

use crate::model::Key;

/// 128 kB. Past some hundred thousand keys it fills up, and only stops helping.
const WORDS: usize = 1 << 14;

/// What a key is looked up as.
#[derive(Clone, Copy)]
pub enum As {
    Turn,
    Parent,
    Cause,
    SessionWithTotals,
    Run,
    SessionWithRuns,
}

/// One bit for each key, which others may share.
pub struct Written(Vec<Cell<u64>>);

impl Written {
    pub fn nothing() -> Self {
        Self(vec![Cell::new(0); WORDS])
    }

    fn bit(&self, role: As, key: Key) -> (&Cell<u64>, u64) {
        let number = (key.0 as usize).wrapping_add(role as usize);
        (&self.0[number / 64 % WORDS], 1 << (number % 64))
    }
}

impl super::Ledger {
    /// Whether other processes may be writing too.
    pub fn is_shared(&self) -> bool {
        self.written.is_none()
    }

    pub(super) fn note(&self, role: As, key: Key) {
        if let Some((word, bit)) = self.written.as_ref().map(|written| written.bit(role, key)) {
            word.set(word.get() | bit);
        }
    }

    pub(super) fn surely_lacks(&self, role: As, key: Key) -> bool {
        self.written
            .as_ref()
            .map(|written| written.bit(role, key))
            .is_some_and(|(word, bit)| word.get() & bit == 0)
    }
}

//! Which copy of a run counts, where several ledgers have read it or one has read it several times.

use super::{RunState, StoredRun};
use crate::model::{Kind, Outcome, Time};

/// Exports of format 1 do not name their reader.
const FIRST_READER: u8 = 1;

/// Of two copies the greater counts. The order is total, so they can arrive in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// A later reader corrects an earlier one, even to a smaller figure.
    pub reader: u8,
    /// How much of its transcripts a copy has seen. A half-synced one has seen less.
    pub fullness: i64,
    /// Of two equally full copies, the later has the newer prices and names.
    pub changed: Time,
}

impl StoredRun {
    pub fn rank(&self) -> Rank {
        let reader = if self.state == RunState::Forgotten { u8::MAX } else { self.run.reader };
        let fullness = self.fullness().max(self.high_water);
        Rank { reader: reader.max(FIRST_READER), fullness, changed: self.changed }
    }

    /// Whether this copy counts in place of `other`. A local one wins a tie, since it has single calls.
    pub fn supersedes(&self, other: &Self) -> bool {
        let order = |copy: &Self| {
            let Rank { reader, fullness, changed } = copy.rank();
            (reader, fullness, !copy.imported, changed)
        };
        order(self) > order(other)
    }

    /// This copy as the successor of `earlier` in one ledger. It outranks that one even where it has
    /// rightly shrunk, as when some of its calls turn out to be another run's.
    #[must_use]
    pub fn succeeding(mut self, earlier: &Self) -> Self {
        if self.state != RunState::Live {
            self.run.reader = self.run.reader.max(earlier.run.reader);
        }
        let before = earlier.rank();
        let has_shrunk = self.rank().reader == before.reader && self.fullness() < before.fullness;
        Self { high_water: if has_shrunk { before.fullness } else { 0 }, ..self }
    }

    /// Exports and ClickHouse hold these numbers, so their layout may never change.
    fn fullness(&self) -> i64 {
        let (run, usage) = (&self.run, self.run.usage());
        let (second, tokens) = (run.started.utc().timestamp().unsigned_abs(), usage.tokens.total());
        // Unrecorded usage shrinks as records turn up, and grows only with a later total. A run that has
        // merged is at the end of that road, and beyond any count of calls.
        let explained =
            |rest: u64| packed([(1, 1), (second, 32), (((1 << 30) - 1_u64).saturating_sub(rest), 30)]);
        match (self.state, run.kind) {
            (RunState::Merged | RunState::Forgotten, _) => explained(0),
            (RunState::Live, Kind::Unrecorded) => explained(tokens.saturating_add(1)),
            (RunState::Live, Kind::Command | Kind::Prompt) => packed([
                (usage.calls, 22),
                (tokens, 38),
                ((run.missing_agents == 0).into(), 1),
                ((run.outcome != Some(Outcome::Open)).into(), 1),
            ]),
        }
    }
}

/// Values, each cut to its width in bits, as one number that sorts by the first, then the next.
fn packed<const N: usize>(fields: [(u64, u32); N]) -> i64 {
    fields
        .into_iter()
        .fold(0, |number, (value, bits)| number << bits | value.min((1 << bits) - 1))
        .cast_signed()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Run, Slice, Tokens, Usage};

    fn copy(calls: u64, output: u64, changed: i64) -> StoredRun {
        let usage = Usage { calls, tokens: Tokens { output, ..Tokens::default() }, ..Usage::default() };
        let run = Run { slices: vec![Slice { usage, ..Slice::default() }], ..Run::default() };
        StoredRun { run, imported: true, changed: Time(changed), ..StoredRun::default() }
    }

    fn with(mut copy: StoredRun, change: impl FnOnce(&mut StoredRun)) -> StoredRun {
        change(&mut copy);
        copy
    }

    fn assert_ascending(copies: &[StoredRun]) {
        for (at, pair) in copies.windows(2).enumerate() {
            assert!(pair[1].supersedes(&pair[0]) && !pair[0].supersedes(&pair[1]), "after copy {at}");
        }
    }

    #[test]
    fn the_reader_counts_first_then_fullness_then_time() {
        assert_ascending(&[
            copy(2, 900, 9),
            copy(10, 50, 8),
            with(copy(10, 60, 7), |open| open.run.outcome = Some(Outcome::Open)),
            copy(10, 60, 5),
            copy(10, 60, 6),
            with(copy(10, 60, 1), |local| local.imported = false),
            copy(u64::MAX, u64::MAX, 1),
            with(copy(0, 0, 1), |merged| merged.state = RunState::Merged),
            with(copy(1, 1, 1), |corrected| corrected.run.reader = 2),
            with(copy(0, 0, 0), |forgotten| forgotten.state = RunState::Forgotten),
        ]);
    }

    #[test]
    fn unrecorded_usage_goes_by_the_later_total_then_the_smaller_rest() {
        let rest = |second: i64, output, state| {
            with(copy(0, output, 1), |copy| {
                (copy.run.kind, copy.run.started, copy.state) =
                    (Kind::Unrecorded, Time(second * 1000), state);
            })
        };
        let (live, merged) = (RunState::Live, RunState::Merged);
        assert_ascending(&[rest(1, 80, live), rest(1, 20, live), rest(1, 0, merged), rest(2, 90, live)]);
    }

    #[test]
    fn in_one_ledger_each_copy_outranks_the_last_however_small() {
        let mut history = vec![copy(10, 60, 1)];
        for next in [copy(4, 20, 2), with(copy(0, 0, 3), |it| it.state = RunState::Merged), copy(1, 1, 4)] {
            history.push(next.succeeding(history.last().unwrap()));
        }
        assert_ascending(&history);
    }
}

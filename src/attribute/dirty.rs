//! What a batch of facts has changed, and from what time on.

use crate::model::{Key, KeyMap, KeySet, Time, Turn};

/// Keys, each with the earliest time that a change bears on.
#[derive(Default)]
pub struct Since(pub KeyMap<Time>);

impl Since {
    pub fn note(&mut self, key: Key, time: Time) {
        self.0.entry(key).and_modify(|since| *since = time.min(*since)).or_insert(time);
    }
}

#[derive(Default)]
pub struct Dirty {
    /// Turns whose runs must be folded again.
    pub turns: Since,
    /// The roots of runs that turns have left, perhaps those roots themselves.
    pub former_roots: KeySet,
    /// Sessions whose main threads may have lost a turn.
    pub threads: Since,
    /// Sessions whose totals must be settled again.
    pub sessions: KeySet,
}

impl Dirty {
    /// Every call of these turns' runs.
    pub fn whole(turns: impl IntoIterator<Item = Key>) -> Self {
        Self { turns: Since(turns.into_iter().map(|key| (key, Time::MIN)).collect()), ..Self::default() }
    }

    /// Notes that a turn is leaving or taking its place in a run or a thread.
    pub fn displace(&mut self, key: Key, turn: &Turn) {
        self.turns.note(key, turn.began().unwrap_or(Time::MAX));
        if let Some((session, began)) = turn.session_key().zip(turn.began()) {
            self.threads.note(session, began);
        }
    }
}

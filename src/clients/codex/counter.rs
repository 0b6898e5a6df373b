//! Finds the calls in `token_count` events, whose running total repeats, resets, steps back and is
//! inherited, and which also tell of calls that have a record of their own.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::wire::Totals;
use crate::model::{Key, Tokens};

/// Enough to know a stale line, or a second counter interleaved with the first.
const REMEMBERED_TOTALS: usize = 32;
/// How far apart the record and the event of one call may be.
const REMEMBERED_CALLS: usize = 16;
/// For an event that does not give the model's own.
const LARGEST_CONTEXT_WINDOW: u64 = 2_000_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Counter {
    /// Hashes of the latest totals.
    known: VecDeque<Key>,
    previous: Option<Tokens>,
    previous_last: Option<Tokens>,
    /// The previous total was another thread's, so this thread did not pay for a gap after it.
    inherited: bool,
    /// This turn's events, until a record has told of the same call.
    events: Vec<Tokens>,
    /// Records, until an event has told of the same call.
    records: Vec<Tokens>,
    last_record: Option<Key>,
    /// The latest of them is of this turn, so the next new total is its event whatever it says.
    awaits_event: bool,
}

/// The calls that one event shows. Their keys are unique within one running total.
pub struct Counted {
    pub call: (Key, Tokens),
    /// An earlier call that had no event, and shows only as a jump in the total.
    pub gap: Option<(Key, Tokens)>,
}

impl Counter {
    pub fn is_fresh(&self) -> bool {
        self.previous.is_none()
    }

    /// Takes in a record, and returns whether its call is yet to be counted.
    pub fn recorded(&mut self, call: Key, tokens: Tokens) -> bool {
        if self.last_record.replace(call) == Some(call) {
            return false;
        }
        if let Some(at) = self.events.iter().position(|event| *event == tokens) {
            self.events.remove(at);
            return false;
        }
        remember(&mut self.records, tokens);
        self.awaits_event = true;
        true
    }

    pub fn begin_turn(&mut self) {
        self.awaits_event = false;
        self.events.clear();
    }

    /// Returns whether a record was still waiting for its event.
    pub fn stop_waiting(&mut self) -> bool {
        std::mem::take(&mut self.awaits_event)
    }

    /// Moves on to a total that another thread ran up, and returns the call that it shows.
    pub fn inherit(&mut self, totals: &Totals) -> Option<(Key, Tokens)> {
        let counted = self.count(totals);
        self.inherited = true;
        self.events.clear();
        Some(counted?.call)
    }

    pub fn count(&mut self, totals: &Totals) -> Option<Counted> {
        let last = totals.last_token_usage.as_ref().map(|last| last.tokens());
        let total = match &totals.total_token_usage {
            Some(total) => total.tokens(),
            None => self.previous.unwrap_or_default().zip(last?, u64::saturating_add),
        };
        if total.is_zero() {
            // A context-window error starts the count again.
            self.known.clear();
        }
        let key = hash(total);
        if self.known.contains(&key) {
            return None;
        }
        if self.known.len() == REMEMBERED_TOTALS {
            self.known.pop_front();
        }
        self.known.push_back(key);

        let previous = self.previous.replace(total);
        let last_is_stale = std::mem::replace(&mut self.previous_last, last) == last;
        let inherited = std::mem::take(&mut self.inherited);
        let rise = previous.and_then(|previous| rise(previous, total));
        let Some(last) = last else {
            return self.unless_recorded(key, rise.unwrap_or(total), None);
        };
        let window = totals.model_context_window.map_or(LARGEST_CONTEXT_WINDOW, |window| window.0);
        let continues_known = self.known.contains(&hash(total.less(last)));
        match rise.filter(|_| !continues_known && !inherited) {
            Some(rise) if last_is_stale && !last.is_zero() && rise.prompt() <= window => {
                self.unless_recorded(key, rise, None)
            }
            // A jump too big for one call is a change of counter.
            rise => {
                let gap = rise.and_then(|rise| self::rise(last, rise));
                self.unless_recorded(key, last, gap.filter(|gap| (1..=window).contains(&gap.prompt())))
            }
        }
    }

    fn unless_recorded(&mut self, key: Key, tokens: Tokens, gap: Option<Tokens>) -> Option<Counted> {
        if tokens.is_zero() {
            return None;
        }
        if let Some(at) = self.records.iter().position(|record| *record == tokens) {
            // Events keep their order, so earlier records will get none.
            self.records.drain(..=at);
            self.awaits_event &= !self.records.is_empty();
            return None;
        }
        let gap = gap.filter(|_| self.records.is_empty());
        self.records.clear();
        if self.stop_waiting() {
            return None;
        }
        gap.into_iter().chain([tokens]).for_each(|call| remember(&mut self.events, call));
        Some(Counted { call: (key, tokens), gap: gap.map(|gap| (key.and("gap"), gap)) })
    }
}

fn remember(unmatched: &mut Vec<Tokens>, call: Tokens) {
    if unmatched.len() == REMEMBERED_CALLS {
        unmatched.remove(0);
    }
    unmatched.push(call);
}

/// `None` if any count has fallen.
fn rise(from: Tokens, to: Tokens) -> Option<Tokens> {
    from.less(to).is_zero().then(|| to.less(from))
}

pub fn hash(tokens: Tokens) -> Key {
    let counts = [tokens.input, tokens.cache_read, tokens.cache_write, tokens.output];
    Key::default().and(counts.map(u64::to_le_bytes).as_flattened())
}

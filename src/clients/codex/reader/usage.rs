//! The lines of a rollout that tell of calls.

use super::{At, Rollout};
use crate::clients::codex::counter::{self, Counted};
use crate::clients::codex::limits;
use crate::clients::codex::turn::Current;
use crate::clients::codex::wire::{Boundary, TokenCount, UsageRecord};
use crate::model::{Claim, Facts};

impl Rollout {
    pub(super) fn usage_record(&mut self, (at, record): (At, UsageRecord), facts: &mut Facts) {
        let tokens = record.usage.tokens();
        if tokens.is_zero() || self.thread.copied_from(record.thread_id.as_deref()) {
            return;
        }
        let start =
            Boundary { turn_id: record.turn_id, root_turn_id: record.root_turn_id, ..Boundary::default() };
        if self.turn.is_none() {
            self.begin(at, &start, facts);
        }
        let mut is_stray = start.turn_id.as_ref().is_some_and(|id| !self.is_current(id));
        // A turn that a bare prompt opened learns its id from its records.
        if let (Some(id), Some(Current { identity, ended: false, .. })) = (&start.turn_id, &self.turn)
            && identity.is_root
            && !identity.has_id
            && start.root_turn_id.as_ref().is_none_or(|root| root == id)
        {
            facts.alias(self.thread.turn_key(id), at.time, identity.key);
            is_stray = false;
        }
        let mut stray = if is_stray { self.sight(at, &start, facts) } else { None };
        let Some(turn) = (if is_stray { &mut stray } else { &mut self.turn }) else { return };
        // Other providers may give every response the same id, or none.
        let id = counter::hash(tokens).and(record.response_id.unwrap_or_default());
        let mut call = turn.draft(id, tokens, at.time, &self.setting);
        if let Some(model) = record.model {
            call.model = model.model();
        }
        if self.counter.recorded(call.key, tokens) {
            turn.call(call, &self.setting, facts);
        }
    }

    pub(super) fn token_count(&mut self, (at, event): (At, TokenCount), facts: &mut Facts) {
        // A copy has a new time, at which its reading was long out of date.
        if !self.in_copy && self.turn.as_ref().is_none_or(|turn| turn.identity.claim <= Claim::MainThread) {
            limits::read(&event.rate_limits, at.time, facts);
        }
        let Some(totals) = event.info else { return };
        if self.turn.is_none() && !self.in_copy {
            self.begin(at, &Boundary::default(), facts);
        }
        // Before a fork's first call, a broken stream or a compaction repeats its parent's last event.
        let is_first_of_fork = self.thread.has_base && self.counter.is_fresh();
        let is_own = |turn: &&mut Current| !is_first_of_fork || (self.answered && !turn.keeps_records);
        let Some(turn) = self.turn.as_mut().filter(is_own) else {
            let turn = self.turn.as_ref().filter(|turn| !turn.keeps_records && !turn.is_unused());
            let shown = self.counter.inherit(&totals).zip(turn);
            self.doubtful = shown.map(|((id, tokens), turn)| turn.draft(id, tokens, at.time, &self.setting));
            return;
        };
        let Some(Counted { call: (id, tokens), gap }) = self.counter.count(&totals) else { return };
        // A second call with no answer shows a rollout that leaves answers out.
        if let Some(call) = self.doubtful.take().filter(|_| !self.answered) {
            turn.call(call, &self.setting, facts);
        }
        match (gap, self.interrupted.take()) {
            (Some((id, tokens)), Some(mut earlier)) => earlier.late_call(id, tokens, &self.setting, facts),
            (Some((id, tokens)), None) => {
                turn.call(turn.draft(id, tokens, at.time, &self.setting), &self.setting, facts)
            }
            (None, _) => {}
        }
        turn.call(turn.draft(id, tokens, at.time, &self.setting), &self.setting, facts);
    }
}

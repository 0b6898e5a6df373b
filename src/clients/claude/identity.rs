//! Which lines are the same call. The API's message ids settle that, but a gateway's can repeat.

use serde::{Deserialize, Serialize};

use super::keys;
use super::wire::Assistant;
use crate::model::{Call, Key, Tokens};

/// The last reply line of a thread.
#[derive(Default, Serialize, Deserialize)]
pub struct LastReply {
    mark: Mark,
    call: Key,
    /// Its id has served for more than one call, whatever it looks like.
    is_id_reused: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Mark {
    id: Key,
    request: Option<Key>,
    turn: Key,
    prompt: [u64; 3],
    has_stopped: bool,
    uses_tool: bool,
}

impl LastReply {
    /// The key of a line's call. `is_quotable` is for a subagent's own calls, of which `progress`
    /// lines repeat single lines: those cannot be known by the time of their first.
    pub fn key(&mut self, line: &Assistant, call: &Call, turn: Key, is_quotable: bool) -> Key {
        let (id, request) = (line.call_id(), line.request_id.as_deref());
        let mark = Mark {
            id: keys::call(id),
            request: request.map(keys::call),
            turn,
            prompt: prompt_counts(&call.tokens),
            has_stopped: line.message.stop_reason.is_some(),
            uses_tool: line.message.tools().next().is_some(),
        };
        let has_same_id = mark.id == self.mark.id;
        let is_unique = keys::is_unique(id) && !(has_same_id && self.is_id_reused);
        if !has_same_id || self.mark.is_other_call_than(&mark, is_unique) {
            self.is_id_reused = has_same_id;
            self.call = match (is_unique && !has_same_id, is_quotable) {
                (true, _) => mark.id,
                (false, true) => keys::call_by_counts(id, &call.tokens, request, turn),
                (false, false) => keys::call_by_time(id, &call.tokens, call.time),
            };
        }
        self.mark = mark;
        self.call
    }
}

impl Mark {
    /// For two successive lines with one id. Counts alone prove nothing: a stream can open with an estimate.
    fn is_other_call_than(&self, next: &Self, is_id_unique: bool) -> bool {
        let has_other_counts = self.prompt != next.prompt;
        let has_other_request = self.request.zip(next.request).is_some_and(|(this, next)| this != next);
        let have_stopped = self.has_stopped && next.has_stopped;
        if is_id_unique {
            has_other_counts && (has_other_request || (have_stopped && next.request.is_none()))
        } else {
            let has_ended = self.has_stopped || (self.uses_tool && next.request.is_none());
            has_other_request || self.turn != next.turn || (has_other_counts && has_ended)
        }
    }
}

fn prompt_counts(tokens: &Tokens) -> [u64; 3] {
    [tokens.input, tokens.cache_read, tokens.cache_write]
}

//! Calls that have no assistant line of their own in a source: compactions, and the subagent
//! replies that `progress` lines quote.

use serde::{Deserialize, Serialize};

use super::calls;
use super::keys::{self, rank};
use super::thread::turn_at;
use super::wire::{AgentProgress, ModelCall, User};
use crate::model::{Call, Claim, Facts, Key, Name, Origin, Outcome, Time, Turn};

/// The agent id on the lines of `model-calls/calls.jsonl.record`.
const RECORDER: &str = "model-calls";

/// A request in that record: what was sent, a user line with the turn's prompt id, and what came.
#[derive(Default, Serialize, Deserialize)]
pub struct Request {
    model: Name,
    prompt: Option<Key>,
    awaits_prompt: bool,
}

impl Request {
    pub fn owns(&self, line: &User) -> bool {
        self.awaits_prompt || line.agent_id.as_deref() == Some(RECORDER)
    }

    pub fn read_prompt(&mut self, line: &User) {
        self.awaits_prompt = false;
        self.prompt = line.prompt_id.as_ref().map(|id| keys::prompt(&line.session_id, id));
    }

    pub fn read(&mut self, line: &ModelCall, facts: &mut Facts) {
        if let Some(sent) = &line.attachment.sent {
            *self = Self { model: sent.model.model(), prompt: None, awaits_prompt: true };
        }
        let Some(came) = &line.attachment.came else { return };
        self.awaits_prompt = false;
        let Some(usage) = &came.usage else { return };
        let key = keys::turn(&line.uuid);
        let call = calls::call(key, line.timestamp.0, self.model.clone(), usage, came.stop_reason.is_some());
        if call.tokens.is_zero() {
            return;
        }
        let compaction = line.attachment.source.as_deref().is_none_or(|source| source == "compact");
        let mut causes = vec![(rank::MAIN_THREAD, keys::main_thread(&line.session_id))];
        causes.extend(self.prompt.map(|prompt| (rank::PROMPT, prompt)));
        let agent = line.attachment.source.as_ref().filter(|_| !compaction).map(|source| source.name());
        // As a task it takes its cause's skill, and has no say in the run's outcome.
        let outcome = Some((line.timestamp.0, Outcome::Completed));
        facts.turn(key, Turn { causes, agent, outcome, ..turn_at(&line.place(), Origin::Task) });
        facts.call(key, Call { compaction, ..call });
    }
}

/// From 2.1.12 to 2.1.49. The quote counts where the subagent's own file is gone.
pub fn read_quoted(line: &AgentProgress, facts: &mut Facts) {
    let (session, quoted) = (&*line.session_id, &line.data.message);
    let tool_use = line.parent_tool_use_id.as_deref();
    let key = keys::first_task(session, line.data.agent_id.as_deref().or(tool_use).unwrap_or_default());
    let uuid = quoted.uuid.as_ref().unwrap_or(&line.uuid);
    let Some(mut call) = quoted.message.call(None, line.timestamp.0) else { return };
    let request = quoted.request_id.as_deref();
    let id = quoted.message.id.as_deref().or(request).unwrap_or(uuid);
    call.key = keys::call(id);
    if !keys::is_unique(id) {
        call.key = keys::call_by_counts(id, &call.tokens, request, key);
        facts.retire(key, keys::former_call(id, &call.tokens, request, key));
    }
    let mut causes = vec![(rank::MAIN_THREAD, keys::main_thread(session))];
    causes.extend(tool_use.and_then(|id| keys::tool_use(session, id)).map(|name| (rank::TOOL_USE, name)));
    // The closing reply is never quoted, and a quoted subagent ends before its parent does.
    let outcome = Some((Time::MIN, Outcome::Completed));
    facts.turn(key, Turn { causes, outcome, ..turn_at(&line.place(), Origin::Task) });
    facts.call(key, Call { claim: Claim::Copy, ..call });
}

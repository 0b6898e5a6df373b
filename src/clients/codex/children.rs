//! What a rollout shows of the subagents that it launched. Each gets a stand-in, which makes its run
//! partial for as long as the child's own rollout is missing.

use super::thread::thread_alias;
use super::wire::{AgentActivity, ReviewerUsage};
use crate::jsonl::{Raw, Text, parse, record};
use crate::model::{Call, Claim, Facts, Key, Origin, Time, Turn};

/// The name of the turn that launched a thread, which that thread's tasks have as a cause.
pub fn launcher(child: &str) -> Key {
    thread_alias(child).and("launcher")
}

/// The name that the tasks of a thread's approval reviewers have as a cause.
pub fn guarded(parent: &str) -> Key {
    thread_alias(parent).and("guarded")
}

/// `names` lead to the turn, and no task has one as its cause but the child's.
pub fn stand_in(key: Key, names: impl IntoIterator<Item = Key>, time: Time, facts: &mut Facts) {
    let causes = (0..).zip(names).collect();
    let turn = Turn { origin: Origin::Task, is_stand_in: true, start: Some(time), causes, ..Turn::default() };
    facts.turn(key, turn);
}

fn launch(child: &str, turn: Key, time: Time, facts: &mut Facts) {
    let name = launcher(child);
    facts.alias(name, time, turn);
    stand_in(name, [name], time, facts);
}

pub fn note_activity(activity: &AgentActivity, turn: Key, time: Time, facts: &mut Facts) {
    let started = activity.agent_thread_id.iter().filter(|_| activity.kind.as_deref() == Some("started"));
    let is_spawn = activity.tool.as_deref() == Some("spawn_agent");
    let spawned = activity.receiver_thread_ids.iter().flatten().filter(|_| is_spawn);
    for child in started.chain(spawned).chain(&activity.new_thread_id) {
        launch(child, turn, time, facts);
    }
}

/// In legacy history the result of `spawn_agent` may be all that names the child.
pub fn note_spawn_result(Raw(output): &Raw, turn: Key, time: Time, facts: &mut Facts) {
    record! {
        struct Spawned<'a> {
            "agent_id" required => agent_id: Text<'a>,
        }
    }

    let Ok(text) = parse::<Text>(output) else { return };
    if let Ok(spawned) = parse::<Spawned>(text.as_bytes()) {
        launch(&spawned.agent_id, turn, time, facts);
    }
}

/// A parent repeats the usage of its approval reviewer.
pub fn note_reviewer(event: &ReviewerUsage, thread: &str, turn: Key, time: Time, facts: &mut Facts) {
    let is_reviewers = !matches!(event.guardian.0, b"" | b"null" | b"false");
    let Some(usage) = event.token_usage.as_ref().filter(|_| is_reviewers) else { return };
    let (name, key) = (guarded(thread), turn.and("guardian"));
    facts.alias(name, time, turn);
    stand_in(key, [name], time, facts);
    let call = key.and(event.response_id.as_deref().unwrap_or_default());
    facts.call(key, Call { key: call, time, tokens: usage.tokens(), claim: Claim::Sole, ..Call::default() });
}

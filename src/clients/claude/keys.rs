//! The keys of Claude Code's turns and calls, and the names by which turns refer to each other.
//! All are stored, so a change here needs a new reader version.

use crate::model::{Key, Time, Tokens};

/// Ids that the API makes are longer than this. A relay's can be short, and repeat.
pub const SHORTEST_UNIQUE_ID: usize = 12;
/// A gateway's own ids are trusted from this length on, their prefix aside. Ollama's is a number below 999.
const SHORTEST_RANDOM_PART: usize = 16;
/// What tools that publish transcripts put in place of an id.
const SCRUBBED_ID: &str = "REDACTED";

/// The order in which a turn's causes are tried.
pub mod rank {
    pub const TOOL_USE: u8 = 0;
    pub const TEAMMATE: u8 = 0;
    pub const AGENT: u8 = 1;
    pub const TASK: u8 = 2;
    pub const PROMPT: u8 = 3;
    pub const MAIN_THREAD: u8 = 4;
    /// Listed to be shared with a stand-in, more than to be tried.
    pub const LAUNCH: u8 = 5;
}

/// The turn that opens at a line. The line's `uuid` survives every kind of copy.
pub fn turn(uuid: &str) -> Key {
    Key::of("claude turn").and(uuid)
}

/// A turn that has no opening line of its own, by its first call.
pub fn turn_of_call(call: Key) -> Key {
    Key::of("claude turn of call").and_number(call.0)
}

/// A subagent's first turn, which other files describe too.
pub fn first_task(session: &str, agent: &str) -> Key {
    Key::of("claude first task").and(session).and(agent)
}

/// What a parent recorded of a subagent. Add the subagent's id.
pub fn stand_in(within: Key) -> Key {
    Key::of("claude stand-in").and_number(within.0)
}

/// Whether no other call can have this message id.
pub fn is_unique(id: &str) -> bool {
    match id.split_once(['-', '_']) {
        Some(("msg" | "req", _)) => id.len() >= SHORTEST_UNIQUE_ID,
        parts => parts.map_or(id, |(_, random)| random).len() >= SHORTEST_RANDOM_PART,
    }
}

/// A call with a unique id.
pub fn call(id: &str) -> Key {
    Key::of("claude call").and(id)
}

/// A call whose id may repeat, by its first line. A copy keeps the time, but not the turn or the request id.
pub fn call_by_time(id: &str, tokens: &Tokens, time: Time) -> Key {
    with_counts(id, tokens).and("at").and_number(time.0)
}

/// A call whose id may repeat, by what all its lines share.
pub fn call_by_counts(id: &str, tokens: &Tokens, request: Option<&str>, turn: Key) -> Key {
    let key = with_counts(id, tokens);
    request.map_or(key.and_number(turn.0), |request| key.and(request))
}

/// The key that version 1 of the reader gave a call whose id may repeat.
pub fn former_call(id: &str, tokens: &Tokens, request: Option<&str>, turn: Key) -> Key {
    if id.len() >= SHORTEST_UNIQUE_ID { call(id) } else { call_by_counts(id, tokens, request, turn) }
}

fn with_counts(id: &str, tokens: &Tokens) -> Key {
    let counts = [tokens.input, tokens.cache_read, tokens.cache_write];
    counts.iter().fold(call(id), |key, count| key.and(count.to_le_bytes()))
}

/// The running total that a client process began at `start`; without one, the session's own.
pub fn lineage(start: Option<Time>, session: &str) -> Key {
    let key = Key::of("claude lineage");
    start.map_or(key.and(session), |start| key.and_number(start.0))
}

/// Names the turn that used a tool.
pub fn tool_use(session: &str, id: &str) -> Option<Key> {
    (id != SCRUBBED_ID).then(|| lasting("claude tool use", session, id))
}

/// Names a subagent's latest turn.
pub fn agent(session: &str, id: &str) -> Key {
    lasting("claude agent", session, id)
}

/// A name that holds across sessions if its id is unique, since background work outlives `/clear`.
fn lasting(namespace: &str, session: &str, id: &str) -> Key {
    Key::of(namespace).and(if id.len() >= SHORTEST_UNIQUE_ID { "" } else { session }).and(id)
}

/// Names the turn that started a subagent or other background work.
pub fn task(session: &str, id: &str) -> Key {
    Key::of("claude task").and(session).and(id)
}

pub fn prompt(session: &str, id: &str) -> Key {
    Key::of("claude prompt").and(session).and(id)
}

/// Names the latest turn of a session's main thread.
pub fn main_thread(session: &str) -> Key {
    Key::of("claude main thread").and(session)
}

/// Names the turn that last gave a teammate a task. `group` is its team, or its lead's session.
pub fn teammate(group: &str, name: &str) -> Key {
    Key::of("claude teammate").and(group).and(name)
}

/// Names the turn that scheduled a prompt. A durable one fires in later sessions too.
pub fn schedule(id: &str) -> Key {
    Key::of("claude schedule").and(id)
}

/// Names the last turn of a session that scheduled a prompt, in any way.
pub fn last_schedule(session: &str) -> Key {
    Key::of("claude last schedule").and(session)
}

/// Names the last turn of a session that asked to be woken.
pub fn last_wakeup(session: &str) -> Key {
    Key::of("claude last wakeup").and(session)
}

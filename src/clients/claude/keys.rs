//! The keys of Claude Code's turns and calls, and the names by which turns refer to each other.
//! All are stored, so a change here needs a new reader version.

use crate::model::{Key, Time, Tokens};

/// Ids that the API makes are longer than this. A relay's can be short, and repeat.
pub const SHORTEST_UNIQUE_ID: usize = 12;
/// What tools that publish transcripts put in place of an id.
const SCRUBBED_ID: &str = "REDACTED";

/// The order in which a turn's causes are tried.
pub mod rank {
    pub const TOOL_USE: u8 = 0;
    pub const AGENT: u8 = 1;
    pub const TASK: u8 = 2;
    pub const PROMPT: u8 = 3;
    pub const MAIN_THREAD: u8 = 4;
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

/// A call, by its message id. A short id is told apart by the prompt's counts, and by its request
/// id or else its turn.
pub fn call(id: &str, tokens: &Tokens, request: Option<&str>, turn: Key) -> Key {
    let key = Key::of("claude call").and(id);
    if id.len() >= SHORTEST_UNIQUE_ID {
        return key;
    }
    let counts = [tokens.input, tokens.cache_read, tokens.cache_write];
    let key = counts.iter().fold(key, |key, count| key.and(count.to_le_bytes()));
    request.map_or(key.and_number(turn.0), |request| key.and(request))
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

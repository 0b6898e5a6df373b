//! The keys of Gemini CLI's turns and calls, and the names by which turns refer to each other.
//! All are stored, so a change here needs a new reader version.

use crate::model::{Key, Time};

/// Subagents of 0.38 have ids of six characters.
const SHORTEST_UNIQUE_ID: usize = 12;

/// The order in which a subagent's causes are tried.
pub mod rank {
    pub const AGENT: u8 = 0;
    pub const MAIN_THREAD: u8 = 1;
}

/// A message, and the call that gave it. Every copy keeps its id and its time.
pub fn message(id: &str, time: Time) -> Key {
    let key = Key::of("gemini message").and(id);
    if id.len() >= SHORTEST_UNIQUE_ID { key } else { key.and_number(time.0) }
}

/// The turn that opens at a message.
pub fn turn(message: Key) -> Key {
    Key::of("gemini turn").and_number(message.0)
}

/// A subagent's one turn, and the name of the turn that launched it.
pub fn task(parent_session: &str, agent: &str) -> Key {
    Key::of("gemini task").and(if agent.len() >= SHORTEST_UNIQUE_ID { "" } else { parent_session }).and(agent)
}

/// What a parent recorded of the subagent that a use of a tool launched.
pub fn stand_in(tool_use: Key) -> Key {
    Key::of("gemini stand-in").and_number(tool_use.0)
}

/// Names the latest turn of a session's main thread.
pub fn main_thread(session: &str) -> Key {
    Key::of("gemini main thread").and(session)
}

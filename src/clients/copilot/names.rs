//! The names by which Copilot's files refer to one another's turns.

use crate::model::{Facts, Key, Time};

/// The turn that holds a session's main thread.
pub fn main_thread(session: &str) -> Key {
    Key::of("copilot main thread").and(session)
}

/// The task that a subagent is at. Up to 1.0.78 its id is a tool call's, which sessions may share.
pub fn agent(session: &str, id: &str) -> Key {
    Key::of("copilot agent").and(session).and(id)
}

/// The turn that last gave work to a subagent.
pub fn giver(session: &str, agent: &str) -> Key {
    Key::of("copilot giver").and(session).and(agent)
}

/// The turn that left a shell running.
pub fn shell(session: &str, id: &str) -> Key {
    Key::of("copilot shell").and(session).and(id)
}

/// The turn in which a session's latest compaction started.
pub fn compaction(session: &str) -> Key {
    Key::of("copilot compaction").and(session)
}

/// The store's latest row that answers a user's message.
pub fn prompt_row(session: &str) -> Key {
    Key::of("copilot prompt row").and(session)
}

/// The turn that started or resumed an Ultracode workflow.
pub fn workflow(id: &str) -> Key {
    Key::of("copilot workflow").and(id)
}

/// A name for a turn whose key the reader holds.
pub fn direct(turn: Key, time: Time, facts: &mut Facts) -> Key {
    facts.alias(turn, time, turn);
    turn
}

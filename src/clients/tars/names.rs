//! The names by which TARS's files refer to each other's turns.

use crate::model::Key;

/// The turn that a session is working on.
pub fn at_work(session: &str) -> Key {
    Key::of("tars at work").and(session)
}

/// The turn that a session has only just answered.
pub fn just_ended(session: &str) -> Key {
    Key::of("tars just ended").and(session)
}

/// A subagent's run or a scheduled job. Run ids count up from 1, so alone they are not unique.
pub fn job(session: &str, run: &str) -> Key {
    Key::of("tars job").and(session).and(run)
}

/// The subagent that works in a session, for a call that names no run.
pub fn agent_in(session: &str) -> Key {
    Key::of("tars agent").and(session)
}

/// The causes of what a session did: `first` if anything holds that name, else the session's turn.
pub fn causes(session: &str, first: Option<Key>) -> Vec<(u8, Key)> {
    first.map(|name| (0, name)).into_iter().chain([(1, at_work(session)), (2, just_ended(session))]).collect()
}

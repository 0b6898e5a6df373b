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

/// The task of a subagent's run, for a call that names no session. An id can be used again after a restart.
pub fn run(id: &str) -> Key {
    Key::of("tars run").and(id)
}

/// The turn whose tool started a subagent, by the id of that one's run or session.
pub fn launcher(id: &str) -> Key {
    Key::of("tars launcher").and(id)
}

/// The turn that a summary is being written for. Its call names no session.
pub fn compacting() -> Key {
    Key::of("tars compacting")
}

/// The causes of what a session did: `first` if anything holds that name, else the session's turn.
pub fn causes(session: &str, first: Option<Key>) -> Vec<(u8, Key)> {
    first.map(|name| (0, name)).into_iter().chain([(1, at_work(session)), (2, just_ended(session))]).collect()
}

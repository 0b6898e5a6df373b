//! The names by which Copilot's files refer to one another's turns.

use crate::model::{Call, Facts, Key, Time};

/// How coarse the time in a call's name is: far less than a rewind takes.
const CALL_TICK_MS: i64 = 512;
/// How far apart a call's event and its row in the store may be stamped.
const CALL_SKEW_MS: i64 = 50;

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

/// A rewound command, by the second in which its first call began.
pub fn rewound(session: &str, began: Time) -> Key {
    Key::of("copilot rewound").and(session).and_number(began.0 / 1000)
}

/// The turn that made a call on the main thread at about `time`. Output is the one count that every
/// version's events have. A subagent's rows need no such name, as they carry the agent's id.
pub fn call(session: &str, call: &Call, time: Time) -> Key {
    let kind = if call.compaction { "copilot compaction call" } else { "copilot call" };
    Key::of(kind).and(session).and_number(call.tokens.output.cast_signed()).and_number(time.0 / CALL_TICK_MS)
}

/// Gives a turn each name that the row of its call may ask for, from before the call began.
pub fn offer_call(session: &str, made: &Call, since: Time, turn: Key, facts: &mut Facts) {
    let [early, late] =
        [-CALL_SKEW_MS, CALL_SKEW_MS].map(|skew| call(session, made, made.time.plus_ms(skew)));
    facts.alias(early, since, turn);
    if late != early {
        facts.alias(late, since, turn);
    }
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

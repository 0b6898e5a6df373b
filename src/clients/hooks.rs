//! What a client's hooks send, and what they may print.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::settings::Settings;
use crate::config::Env;
use crate::model::{Key, Name, Time};

pub trait Hooks {
    fn hooking(&self) -> Hooking {
        Hooking::None
    }
}

/// What `cmdmeter-hook` does for a client.
#[derive(Clone, Copy)]
pub enum Hooking {
    /// The client has no hooks, and is only scanned.
    None,
    /// The hook keeps what it is told, for a scan to read. It prints nothing and leaves the ledger
    /// alone. An error is logged, so it must not quote the payload.
    Spool(fn(env: &Env, event: &str, payload: &mut dyn Read) -> anyhow::Result<()>),
    /// The hook reads the session's transcripts and shows a receipt.
    Live(&'static dyn Live),
}

impl Hooking {
    pub fn live(self) -> Option<&'static dyn Live> {
        if let Self::Live(live) = self { Some(live) } else { None }
    }
}

/// A client whose hooks point at its transcripts.
pub trait Live: Settings + Sync {
    /// Whether the payload bears this client's marks. Clients run each other's hook files.
    fn has_sent(&self, _payload: &Payload) -> bool {
        false
    }

    /// A session's transcript, for a payload without a usable path. The id is a plain file name.
    fn find_transcript(&self, env: &Env, session: &str) -> Option<PathBuf>;

    /// The other files and folders that hold the session's usage.
    fn companions(&self, env: &Env, payload: &Payload, transcript: &Path) -> Vec<PathBuf>;

    /// Which turn of the main thread is ending; `None` if the event is a subagent's.
    fn ending_turn(&self, payload: &Payload, transcript: &Path) -> Option<TurnNames>;

    fn lag(&self, env: &Env) -> Lag;

    /// Aliases of the session's agents that are still at work, where the payload lists them.
    fn busy_agents(&self, _payload: &Payload) -> Option<Vec<Key>> {
        None
    }

    /// What a command is typed with.
    fn sigil(&self) -> char {
        '/'
    }

    /// The output that shows a line to the user and keeps it from the model.
    fn notice(&self, line: &str) -> Value;
}

/// Aliases by which the ledger knows the turn that is ending.
pub struct TurnNames {
    /// From an id in the payload.
    pub exact: Option<Key>,
    /// The session's main thread.
    pub latest: Key,
}

/// How much of a turn the transcript can lack when the turn's hook starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lag {
    None,
    ClosingReply,
    WholeTurn,
}

/// The ids and paths in a hook's input, in each client's spelling. Its texts are never read.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    #[serde(alias = "sessionId", deserialize_with = "or_none")]
    pub session_id: Option<Name>,
    #[serde(alias = "transcriptPath", deserialize_with = "or_none")]
    pub transcript_path: Option<PathBuf>,
    #[serde(deserialize_with = "or_none")]
    pub agent_transcript_path: Option<PathBuf>,
    #[serde(deserialize_with = "or_none")]
    pub cwd: Option<PathBuf>,
    #[serde(deserialize_with = "or_none")]
    pub prompt_id: Option<Name>,
    #[serde(deserialize_with = "or_none")]
    pub turn_id: Option<Name>,
    #[serde(deserialize_with = "moment")]
    pub timestamp: Option<Time>,
    /// Another hook has already forced this turn to go on.
    #[serde(deserialize_with = "or_none")]
    pub stop_hook_active: Option<bool>,
    #[serde(deserialize_with = "or_none")]
    pub background_tasks: Option<Vec<BackgroundTask>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct BackgroundTask {
    pub id: Name,
    pub r#type: Name,
    pub status: Name,
}

/// One member of an unexpected type does not spoil the rest.
fn or_none<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Option<T>, D::Error> {
    Ok(T::deserialize(Value::deserialize(input)?).ok())
}

fn moment<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Time>, D::Error> {
    Ok(match Value::deserialize(input)? {
        Value::String(text) => Time::parse(&text),
        number => number.as_i64().and_then(Time::from_millis),
    })
}

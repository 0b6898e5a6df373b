//! What happens in a client, and what a hook may answer, in words that all clients share.
//!
//! Each client turns its own [`Payload`] into an [`Event`], and an [`Answer`] into its own reply.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use super::payload::Payload;
use super::settings::Settings;
use crate::config::Env;
use crate::model::{Key, LimitReading, Name, Time};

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
    /// The hook reads the session's transcripts and answers.
    Live(&'static dyn Live),
}

impl Hooking {
    pub fn live(self) -> Option<&'static dyn Live> {
        if let Self::Live(live) = self { Some(live) } else { None }
    }
}

/// A client whose hooks point at its transcripts.
pub trait Live: Settings + Sync {
    /// Its names for its events. At any other the hook only reads the session.
    fn steps(&self) -> &'static [(&'static str, Step)];

    /// Whether the payload is certainly this client's. Clients run each other's hook files.
    fn has_sent(&self, _env: &Env, _payload: &Payload) -> bool {
        false
    }

    /// `name` is spelled as in [`Live::steps`].
    fn event(&self, env: &Env, name: &str, payload: &Payload) -> Event;

    /// The lines of output that give the answer. None if this event cannot: a later one then does.
    fn reply(&self, name: &str, event: &Event, answer: Answer) -> Vec<Value>;

    /// A session's transcript, for an event without a usable path. The id is a plain file name.
    fn find_transcript(&self, env: &Env, session: &str) -> Option<PathBuf>;

    /// The other files and folders that hold the session's usage.
    fn companions(&self, env: &Env, event: &Event, transcript: &Path) -> Vec<PathBuf>;

    /// What the payload of its status line says, beyond the event.
    fn status(&self, _payload: &Payload) -> Status {
        Status::default()
    }

    /// What a command is typed with.
    fn sigil(&self) -> char {
        '/'
    }
}

/// How far a run has come when an event fires.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// A prompt is about to be sent. It is not in the transcript yet.
    Prompt,
    /// The model is about to be called, and the prompt is in the transcript. A dear command's notice
    /// comes at its first call, so a client with this step leaves [`Event::commands`] empty.
    Call,
    /// A tool is about to run, or has run.
    Tool,
    TurnEnded,
    /// The turn failed or was interrupted. It gets no receipt.
    TurnBroke,
    SessionEnded,
    Other,
}

impl Step {
    /// Whether the guard checks at it.
    pub fn is_guarded(self) -> bool {
        matches!(self, Self::Prompt | Self::Call | Self::Tool)
    }
}

/// The ids and paths that came with an event.
#[derive(Debug, Default)]
pub struct Event {
    /// The session that the user types in, also inside a subagent.
    pub session: Option<Name>,
    pub transcript: Option<PathBuf>,
    /// A subagent's own file, where the payload names it.
    pub agent_transcript: Option<PathBuf>,
    /// The working directory.
    pub folder: Option<PathBuf>,
    pub time: Option<Time>,
    /// The turn in which it fires.
    pub turn: Option<TurnNames>,
    pub turn_began: Option<Time>,
    pub is_in_subagent: bool,
    pub lag: Lag,
    /// Another hook has already forced this turn to go on.
    pub is_forced: bool,
    /// Aliases of the session's agents that are still at work, where the payload lists them.
    pub busy_agents: Option<Vec<Key>>,
    /// What may be the command of a [`Step::Prompt`], the likeliest first. Never stored.
    pub commands: Vec<Name>,
}

/// Aliases by which the ledger knows a turn.
#[derive(Clone, Copy, Debug)]
pub struct TurnNames {
    /// From an id in the payload.
    pub exact: Option<Key>,
    /// Names the latest turn of its thread: the subagent's if the payload says which, else the main one.
    pub latest: Key,
}

/// How much of a turn the transcript can lack when the turn's hook starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Lag {
    #[default]
    None,
    ClosingReply,
    WholeTurn,
}

/// What the hook has to say, with one line of text for the user.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer<'a> {
    /// Changes nothing, and must not reach the model.
    Notice(&'a str),
    /// Ends the run. It is given again at each of the run's events, a subagent's and its parent's.
    Stop(&'a str),
    /// Keeps a prompt from being sent.
    Refusal(&'a str),
}

/// How a session stands, as its client tells the status line.
#[derive(Default)]
pub struct Status {
    pub model: Option<Name>,
    /// How full the context is, from 0 to 1.
    pub context_share: Option<f64>,
    /// What the next prompt will send again.
    pub context_tokens: Option<u64>,
    pub cache: Option<Cache>,
    pub readings: Vec<LimitReading>,
}

/// The model's cache of a session's context.
#[derive(Clone, Copy)]
pub struct Cache {
    pub expires: Time,
    /// It is written for an hour, which costs more.
    pub is_long_lived: bool,
}

/// The name after the slash that a prompt begins with.
pub fn typed_command(prompt: &str) -> Option<Name> {
    prompt.strip_prefix('/')?.split(|next: char| next == '"' || next.is_whitespace()).next().map(Name::new)
}

/// An id becomes part of a path, which it must not be able to leave.
pub fn is_plain_name(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

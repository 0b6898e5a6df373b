//! What a `user` message is. Nothing marks those that the client writes itself.

use serde::{Deserialize, Serialize};

use super::wire::{self, Record};
use crate::jsonl::Text;
use crate::model::{Key, Name, Time};

const NEVER_TYPED: [&str; 5] = [
    "<session_context>",
    "<state_snapshot>",
    "System: Potential loop detected",
    "System: Please continue.",
    "User steering update:",
];
/// Two expansions of one command begin alike, whatever they quote further on.
const OPENING_BYTES: usize = 24;

/// A message with text, which opens a turn if a call answers it. It holds hashes of the text, and no more.
#[derive(Clone, Serialize, Deserialize)]
pub struct Prompt {
    pub key: Key,
    pub time: Time,
    pub command: Option<Name>,
    pub bytes: u64,
    /// What the user typed; `None` if a tool's result is shown in its place.
    typed: Option<Key>,
    /// How the text that was sent begins.
    opening: Key,
    /// Whether the text that was sent differs from what was typed from its first word on.
    is_reworded: bool,
    /// The client says this too, if it is set to check whether the model has finished.
    pub is_please_continue: bool,
}

impl Prompt {
    /// `None` for tools' results, and for text that only the client writes.
    pub fn of(message: &Record, key: Key, time: Time) -> Option<Self> {
        let sent = wire::texts(message.content);
        let first = sent.iter().map(|text| text.trim_start()).find(|text| !text.is_empty())?;
        if NEVER_TYPED.iter().any(|opening| first.starts_with(opening)) {
            return None;
        }
        let shown = message.display_content.map(|shown| wire::texts(Some(shown)).into_iter().next());
        let typed = shown.as_ref().map_or(Some(first), |shown| shown.as_deref().map(str::trim_start));
        let word = typed.and_then(|typed| typed.split_whitespace().next());
        let is_reworded = word.is_none_or(|word| !first.starts_with(word));
        let command = word.filter(|_| is_reworded).and_then(|word| word.strip_prefix('/'));
        let command = command.filter(|name| !name.is_empty() && !name.contains('/'));
        Some(Self {
            key,
            time,
            command: command.map(|name| Text(name.into()).name()),
            bytes: sent.iter().map(|text| text.len() as u64).sum(),
            typed: typed.map(|typed| Key::of(typed.trim_end())),
            opening: Key::of(&first[..first.floor_char_boundary(OPENING_BYTES)]),
            is_reworded,
            is_please_continue: first == "Please continue." && shown.is_none(),
        })
    }

    /// A hook's reason is shown as the request before it: the prompt, or else a tool's result.
    pub fn is_reason_after(&self, answered: Option<&Self>) -> bool {
        let repeats = |prompt: &Self| self.typed == prompt.typed && self.opening != prompt.opening;
        self.typed.is_none() || (self.is_reworded && answered.is_some_and(repeats))
    }
}

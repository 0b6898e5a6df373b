//! The parts of a rollout's lines that are read. Each struct is the payload of one kind of line.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::jsonl::{Count, Stamp, Text, Wide};
use crate::model::Tokens;

#[derive(Deserialize)]
pub struct Line<P> {
    pub timestamp: Stamp,
    pub ordinal: Option<Wide>,
    pub payload: P,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct SessionMeta<'a> {
    pub id: Text<'a>,
    /// The root thread.
    pub session_id: Option<Text<'a>>,
    pub parent_thread_id: Option<Text<'a>>,
    pub forked_from_id: Option<Text<'a>>,
    /// A word such as `"cli"`, or an object that describes a subagent.
    #[serde(default)]
    pub source: serde_json::Value,
    pub cli_version: Option<Text<'a>>,
    pub history_mode: Option<Text<'a>>,
    pub history_base: Option<IgnoredAny>,
    pub subagent_history_start_ordinal: Option<Wide>,
    pub cwd: Option<Text<'a>>,
    pub git: Option<Git<'a>>,
}

#[derive(Deserialize)]
pub struct Git<'a> {
    #[serde(borrow)]
    pub branch: Option<Text<'a>>,
}

/// A `turn_context`, or the settings of a thread.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Context<'a> {
    pub turn_id: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub cwd: Option<Text<'a>>,
    pub service_tier: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Settings<'a> {
    #[serde(borrow)]
    pub thread_settings: Context<'a>,
}

/// An event at the start or the end of a turn.
#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Boundary<'a> {
    pub turn_id: Option<Text<'a>>,
    pub root_turn_id: Option<Text<'a>>,
    /// In seconds. A copy keeps it, unlike the line's timestamp.
    pub started_at: Option<Wide>,
    pub error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Completed<I> {
    pub item: I,
}

#[derive(Deserialize)]
pub struct PromptEvent<'a> {
    #[serde(borrow)]
    pub message: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    #[serde(default)]
    content: Vec<Part<'a>>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    metadata: Option<Metadata<'a>>,
}

#[derive(Deserialize)]
struct Part<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Metadata<'a> {
    #[serde(borrow)]
    content_item_kinds: Option<Vec<Text<'a>>>,
}

impl Message<'_> {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.content.iter().filter_map(|part| part.text.as_deref())
    }

    /// Whether Codex says that the message holds this kind of content; 0.148 never says.
    pub fn is_tagged(&self, kind: &str) -> bool {
        self.metadata.iter().flat_map(|tags| &tags.content_item_kinds).flatten().any(|tag| &**tag == kind)
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ToolCall<'a> {
    pub name: Text<'a>,
    /// JSON for a function, JavaScript for `exec`.
    #[serde(alias = "arguments")]
    pub input: Text<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct CommandRan<'a> {
    #[serde(default)]
    pub parsed_cmd: Vec<Action<'a>>,
    pub cwd: Option<Text<'a>>,
    pub exit_code: Option<f64>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Action<'a> {
    #[serde(rename = "type")]
    pub verb: Text<'a>,
    pub path: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Compacted<'a> {
    /// The summary; empty when the server did the compacting.
    pub message: Option<Text<'a>>,
    pub compaction_response_id: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct UsageRecord<'a> {
    pub thread_id: Option<Text<'a>>,
    pub turn_id: Option<Text<'a>>,
    pub root_turn_id: Option<Text<'a>>,
    pub response_id: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub usage: Usage<Count>,
}

#[derive(Deserialize)]
pub struct TokenCount {
    pub info: Option<Totals>,
}

#[derive(Deserialize)]
pub struct Totals {
    pub total_token_usage: Option<Usage<Wide>>,
    pub last_token_usage: Option<Usage<Count>>,
    pub model_context_window: Option<Wide>,
}

/// As the API reports it: input includes both cache figures, and output includes reasoning.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Usage<C: Default> {
    input_tokens: C,
    cached_input_tokens: C,
    cache_write_input_tokens: C,
    output_tokens: C,
    reasoning_output_tokens: C,
}

impl<const MAX: u64> Usage<Count<MAX>> {
    pub fn tokens(&self) -> Tokens {
        let (cache_read, cache_write) = (self.cached_input_tokens.0, self.cache_write_input_tokens.0);
        Tokens {
            input: self.input_tokens.0.saturating_sub(cache_read + cache_write),
            cache_read,
            cache_write,
            output: self.output_tokens.0,
            reasoning: self.reasoning_output_tokens.0.min(self.output_tokens.0),
            ..Tokens::default()
        }
    }
}

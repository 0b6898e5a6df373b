//! The parts of a rollout's lines that are read. Each struct is the payload of one kind of line.

use crate::jsonl::{Count, Ignored, Prose, Raw, Stamp, Text, Wide, record};
use crate::model::Tokens;

record! {
    pub struct Line<P> {
        "timestamp" required => pub timestamp: Stamp,
        "ordinal" => pub ordinal: Option<Wide>,
        "type",
        "payload" required => pub payload: P,
    }

    pub struct SessionMeta<'a> {
        "id" required => pub id: Text<'a>,
        // The root thread.
        "session_id" => pub session_id: Option<Text<'a>>,
        "parent_thread_id" => pub parent_thread_id: Option<Text<'a>>,
        "forked_from_id" => pub forked_from_id: Option<Text<'a>>,
        // A word such as `"cli"`, or an object that describes a subagent.
        "source" => pub source: serde_json::Value,
        "cli_version" => pub cli_version: Option<Text<'a>>,
        "history_mode" => pub history_mode: Option<Text<'a>>,
        "history_base" => pub history_base: Option<Ignored>,
        "subagent_history_start_ordinal" => pub subagent_history_start_ordinal: Option<Wide>,
        "cwd" => pub cwd: Option<Text<'a>>,
        "git" => pub git: Option<Git<'a>>,
    }

    pub struct Git<'a> {
        "branch" => pub branch: Option<Text<'a>>,
    }

    /// A `turn_context`, or the settings of a thread.
    pub struct Context<'a> {
        "turn_id" => pub turn_id: Option<Text<'a>>,
        "model" => pub model: Option<Text<'a>>,
        "cwd" => pub cwd: Option<Text<'a>>,
        "service_tier" => pub service_tier: Option<Text<'a>>,
    }

    pub struct Settings<'a> {
        "thread_settings" required => pub thread_settings: Context<'a>,
    }

    /// An event at the start or the end of a turn.
    pub struct Boundary<'a> {
        "turn_attribution" => pub attribution: Option<Attribution<'a>>,
        "turn_id" => pub turn_id: Option<Text<'a>>,
        "root_turn_id" => pub root_turn_id: Option<Text<'a>>,
        // In seconds. A copy keeps it, unlike the line's timestamp.
        "started_at" => pub started_at: Option<Wide>,
        "error" => pub error: Option<Ignored>,
    }

    pub struct Attribution<'a> {
        "turn_trigger" => pub trigger: Option<Text<'a>>,
    }

    pub struct GoalUpdate<'a> {
        "turnId" => pub turn_id: Option<Ignored>,
        "goal" required => pub goal: Goal<'a>,
    }

    pub struct Goal<'a> {
        "objective" => pub objective: Text<'a>,
        "status" => pub status: Text<'a>,
        "createdAt" => pub created_at: Wide,
    }

    /// Any of the events and items that tell of a subagent.
    pub struct AgentActivity<'a> {
        "kind" => pub kind: Option<Text<'a>>,
        "agent_thread_id" => pub agent_thread_id: Option<Text<'a>>,
        "tool" => pub tool: Option<Text<'a>>,
        "receiver_thread_ids" => pub receiver_thread_ids: Option<Vec<Text<'a>>>,
        "new_thread_id" => pub new_thread_id: Option<Text<'a>>,
    }

    pub struct ReviewerUsage<'a> {
        "response_id" => pub response_id: Option<Text<'a>>,
        "guardian" => pub guardian: Raw<'a>,
        "token_usage" => pub token_usage: Option<Usage<Count>>,
    }

    pub struct Completed<I> {
        "item" required => pub item: I,
    }

    pub struct PromptEvent<'a> {
        "message" => pub message: Option<Text<'a>>,
    }

    pub struct Message<'a> {
        "content" => content: Vec<Part<'a>>,
        "internal_chat_message_metadata_passthrough" => metadata: Option<Metadata<'a>>,
    }

    struct Part<'a> {
        "text" => text: Option<Prose<'a>>,
    }

    struct Metadata<'a> {
        "content_item_kinds" => content_item_kinds: Option<Vec<Text<'a>>>,
    }
}

impl Message<'_> {
    pub fn texts(&self) -> impl Iterator<Item = &Prose<'_>> {
        self.content.iter().filter_map(|part| part.text.as_ref())
    }

    /// Whether Codex says that the message holds this kind of content; 0.148 never says.
    pub fn is_tagged(&self, kind: &str) -> bool {
        self.metadata.iter().flat_map(|tags| &tags.content_item_kinds).flatten().any(|tag| &**tag == kind)
    }
}

record! {
    pub struct ToolCall<'a> {
        "type",
        "id",
        "name" required => pub name: Text<'a>,
        "namespace" => pub namespace: Option<Text<'a>>,
        // JSON for a function, JavaScript for `exec`.
        "input" | "arguments" required => pub input: Prose<'a>,
        "call_id" => pub call_id: Option<Text<'a>>,
    }

    /// A tool's result, or a call that has no name.
    pub struct ToolItem<'a> {
        "type",
        "id",
        "call_id" => pub call_id: Option<Text<'a>>,
        "output" | "tools" => pub output: Raw<'a>,
    }

    pub struct CommandRan<'a> {
        "parsed_cmd" => pub parsed_cmd: Vec<Action<'a>>,
        "cwd" => pub cwd: Option<Text<'a>>,
        "exit_code" => pub exit_code: Option<f64>,
    }

    pub struct Action<'a> {
        "type" required => pub verb: Text<'a>,
        "path" => pub path: Option<Text<'a>>,
    }

    pub struct Compacted<'a> {
        // The summary; empty when the server did the compacting.
        "message" => pub message: Option<Text<'a>>,
        "compaction_response_id" => pub compaction_response_id: Option<Ignored>,
    }

    pub struct UsageRecord<'a> {
        "thread_id" => pub thread_id: Option<Text<'a>>,
        "turn_id" => pub turn_id: Option<Text<'a>>,
        "root_turn_id" => pub root_turn_id: Option<Text<'a>>,
        "response_id" => pub response_id: Option<Text<'a>>,
        "model" => pub model: Option<Text<'a>>,
        "usage" required => pub usage: Usage<Count>,
    }

    pub struct TokenCount<'a> {
        "type",
        "info" => pub info: Option<Totals>,
        "rate_limits" => pub rate_limits: Raw<'a>,
    }

    pub struct Totals {
        "total_token_usage" => pub total_token_usage: Option<Usage<Wide>>,
        "last_token_usage" => pub last_token_usage: Option<Usage<Count>>,
        "model_context_window" => pub model_context_window: Option<Wide>,
    }

    /// As the API reports it: input includes both cache figures, and output includes reasoning.
    pub struct Usage<C> {
        "input_tokens" => input_tokens: C,
        "cached_input_tokens" => cached_input_tokens: C,
        "cache_write_input_tokens" => cache_write_input_tokens: C,
        "output_tokens" => output_tokens: C,
        "reasoning_output_tokens" => reasoning_output_tokens: C,
        "total_tokens",
    }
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

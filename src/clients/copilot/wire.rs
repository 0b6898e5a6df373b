//! The parts of Copilot's events that are read. Usage figures are in [`super::usage`].

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::jsonl::{self, BadLine, Count, Stamp, Text};
use crate::model::{Key, Time};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event<'a, D> {
    #[serde(borrow)]
    r#type: Text<'a>,
    #[serde(borrow)]
    id: Option<Text<'a>>,
    timestamp: Stamp,
    #[serde(borrow)]
    pub agent_id: Option<Text<'a>>,
    pub data: D,
}

/// An event's key and time, which a fork's copy of it shares.
#[derive(Clone, Copy)]
pub struct Moment {
    pub key: Key,
    pub time: Time,
}

impl<'a, D: Deserialize<'a>> Event<'a, D> {
    pub fn parse(line: &'a [u8]) -> Result<Self, BadLine> {
        jsonl::parse(line)
    }
}

impl<D> Event<'_, D> {
    pub fn time(&self) -> Time {
        self.timestamp.0
    }

    pub fn moment(&self) -> Moment {
        let time = self.time();
        let key = match &self.id {
            Some(id) => Key::of("copilot event").and(id),
            None => Key::of(&self.r#type).and(self.agent_id.as_deref().unwrap_or_default()),
        };
        Moment { key: key.and_number(time.0), time }
    }

    /// The subagent that wrote it. Before `agentId` existed, `data` named the tool call that started it.
    pub fn agent_or<'s>(&'s self, tool_call: &'s Option<Text>) -> Option<&'s str> {
        self.agent_id.as_deref().or(tool_call.as_deref())
    }
}

/// `session.start` and `session.resume`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Process<'a> {
    pub session_id: Option<Text<'a>>,
    pub copilot_version: Option<Text<'a>>,
    pub selected_model: Option<Text<'a>>,
    pub context: Option<Context<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub struct Context<'a> {
    pub cwd: Option<Text<'a>>,
    pub branch: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct ModelChange<'a> {
    pub new_model: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Info<'a> {
    pub info_type: Option<Text<'a>>,
    pub message: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct UserMessage<'a> {
    pub content: Text<'a>,
    pub transformed_content: Option<Text<'a>>,
    pub source: Option<Text<'a>>,
    pub delivery: Option<Text<'a>>,
    pub agent_mode: Option<Text<'a>>,
    pub is_autopilot_continuation: Option<bool>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub struct Notification<'a> {
    #[serde(default)]
    pub kind: Notice<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Notice<'a> {
    pub r#type: Option<Text<'a>>,
    pub agent_id: Option<Text<'a>>,
    pub shell_id: Option<Text<'a>>,
}

/// `assistant.turn_start` and `assistant.turn_end`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Step<'a> {
    pub parent_tool_call_id: Option<Text<'a>>,
}

/// `assistant.message`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Reply<'a> {
    pub model: Option<Text<'a>>,
    pub output_tokens: Option<Count>,
    pub tool_requests: Option<Vec<IgnoredAny>>,
    pub parent_tool_call_id: Option<Text<'a>>,
    pub api_call_id: Option<Text<'a>>,
    #[serde(default)]
    pub chunk_index: Count,
    #[serde(default)]
    pub chunk_count: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Skill<'a> {
    pub name: Text<'a>,
    pub path: Option<Text<'a>>,
    pub source: Option<Text<'a>>,
    pub plugin_name: Option<Text<'a>>,
    pub plugin_version: Option<Text<'a>>,
    pub trigger: Option<Text<'a>>,
}

/// The `subagent.*` events, and others that end a turn.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Agent<'a> {
    pub tool_call_id: Option<Text<'a>>,
    pub agent_name: Option<Text<'a>>,
    pub parent_id: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub cancelled: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct ToolStart<'a> {
    pub tool_call_id: Text<'a>,
    pub tool_name: Text<'a>,
    pub parent_tool_call_id: Option<Text<'a>>,
    pub arguments: Option<Arguments<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'a")]
pub struct Arguments<'a> {
    pub skill: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
    pub agent_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct ToolComplete<'a> {
    pub tool_call_id: Text<'a>,
    pub parent_tool_call_id: Option<Text<'a>>,
    pub success: Option<bool>,
    #[serde(default)]
    pub result: ToolResult<'a>,
    #[serde(default)]
    pub tool_telemetry: Telemetry<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct ToolResult<'a> {
    pub content: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Telemetry<'a> {
    pub properties: Properties<'a>,
    pub restricted_properties: Properties<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Properties<'a> {
    /// Only on the call that starts a shell, not on those that read it later.
    pub execution_mode: Option<IgnoredAny>,
    pub plugin_name: Option<Text<'a>>,
    pub plugin_version: Option<Text<'a>>,
}

/// `hook.start` and `hook.end`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct Hook<'a> {
    pub hook_type: Text<'a>,
    pub input: Option<HookInput<'a>>,
    pub output: Option<HookOutput<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub struct HookInput<'a> {
    pub session_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub struct HookOutput<'a> {
    pub decision: Option<Text<'a>>,
    pub reason: Option<Text<'a>>,
}

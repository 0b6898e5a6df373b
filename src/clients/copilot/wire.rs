//! The parts of Copilot's events that are read. Usage figures are in [`super::usage`].

use crate::jsonl::{self, BadLine, Count, Ignored, Parse, Prose, Raw, Stamp, Text, record};
use crate::model::{Key, Time};

record! {
    pub struct Event<'a, D> {
        "type" required => r#type: Text<'a>,
        "data" required => pub data: D,
        "agentId" => pub agent_id: Option<Text<'a>>,
        "id" => id: Option<Text<'a>>,
        "timestamp" required => timestamp: Stamp,
        "parentId",
    }
}

/// An event's key and time, which a fork's copy of it shares.
#[derive(Clone, Copy)]
pub struct Moment {
    pub key: Key,
    pub time: Time,
}

impl<'a, D: Parse<'a>> Event<'a, D> {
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

record! {
    /// `session.start` and `session.resume`.
    pub struct Process<'a> {
        "sessionId" => pub session_id: Option<Text<'a>>,
        "copilotVersion" => pub copilot_version: Option<Text<'a>>,
        "selectedModel" => pub selected_model: Option<Text<'a>>,
        "context" => pub context: Option<Context<'a>>,
    }

    pub struct Context<'a> {
        "cwd" => pub cwd: Option<Text<'a>>,
        "branch" => pub branch: Option<Text<'a>>,
    }

    pub struct ModelChange<'a> {
        "newModel" => pub new_model: Option<Text<'a>>,
    }

    pub struct Info<'a> {
        "infoType" => pub info_type: Option<Text<'a>>,
        "message" => pub message: Option<Text<'a>>,
    }

    pub struct UserMessage<'a> {
        "content" => pub content: Text<'a>,
        "transformedContent" => pub transformed_content: Option<Prose<'a>>,
        "source" => pub source: Option<Text<'a>>,
        "delivery" => pub delivery: Option<Text<'a>>,
        "agentMode" => pub agent_mode: Option<Text<'a>>,
        "isAutopilotContinuation" => pub is_autopilot_continuation: Option<bool>,
    }

    pub struct Notification<'a> {
        "kind" => pub kind: Notice<'a>,
    }

    pub struct Notice<'a> {
        "type" => pub r#type: Option<Text<'a>>,
        "agentId" => pub agent_id: Option<Text<'a>>,
        "shellId" => pub shell_id: Option<Text<'a>>,
    }

    /// `assistant.turn_start` and `assistant.turn_end`.
    pub struct Step<'a> {
        "parentToolCallId" => pub parent_tool_call_id: Option<Text<'a>>,
    }

    /// `assistant.message`.
    pub struct Reply<'a> {
        "messageId",
        "model" => pub model: Option<Text<'a>>,
        "content",
        "toolRequests" => pub tool_requests: Option<Vec<Ignored>>,
        "interactionId",
        "turnId",
        "reasoningOpaque",
        "reasoningText",
        "outputTokens" => pub output_tokens: Option<Count>,
        "requestId",
        "clientRequestId",
        "serviceRequestId",
        "apiCallId" => pub api_call_id: Option<Text<'a>>,
        "parentToolCallId" => pub parent_tool_call_id: Option<Text<'a>>,
        "chunkIndex" => pub chunk_index: Count,
        "chunkCount" => pub chunk_count: Count,
    }

    pub struct Skill<'a> {
        "name" required => pub name: Text<'a>,
        "path" => pub path: Option<Text<'a>>,
        "source" => pub source: Option<Text<'a>>,
        "pluginName" => pub plugin_name: Option<Text<'a>>,
        "pluginVersion" => pub plugin_version: Option<Text<'a>>,
        "trigger" => pub trigger: Option<Text<'a>>,
        "content" => pub content: Option<Prose<'a>>,
    }

    /// The `subagent.*` events, and others that end a turn.
    pub struct Agent<'a> {
        "toolCallId" => pub tool_call_id: Option<Text<'a>>,
        "agentName" => pub agent_name: Option<Text<'a>>,
        "parentId" => pub parent_id: Option<Text<'a>>,
        "model" => pub model: Option<Text<'a>>,
        "cancelled" => pub cancelled: Option<bool>,
    }

    pub struct ToolStart<'a> {
        "toolCallId" required => pub tool_call_id: Text<'a>,
        "toolName" required => pub tool_name: Text<'a>,
        "mcpServerName" => pub mcp_server_name: Option<Text<'a>>,
        "mcpToolName" => pub mcp_tool_name: Option<Text<'a>>,
        "parentToolCallId" => pub parent_tool_call_id: Option<Text<'a>>,
        // Each tool has its own, so they are parsed only once it is known.
        "arguments" => pub arguments: Raw<'a>,
    }

    pub struct Arguments<'a> {
        "skill" => pub skill: Option<Text<'a>>,
        "name" => pub name: Option<Text<'a>>,
        "agent_id" => pub agent_id: Option<Text<'a>>,
    }

    pub struct ToolComplete<'a> {
        "toolCallId" required => pub tool_call_id: Text<'a>,
        "parentToolCallId" => pub parent_tool_call_id: Option<Text<'a>>,
        "success" => pub success: Option<bool>,
        "result" => pub result: ToolResult<'a>,
        "toolTelemetry" => pub tool_telemetry: Telemetry<'a>,
    }

    pub struct ToolResult<'a> {
        "content" => pub content: Prose<'a>,
    }

    pub struct Telemetry<'a> {
        "properties" => pub properties: Properties<'a>,
        "restrictedProperties" => pub restricted_properties: Properties<'a>,
    }

    pub struct Properties<'a> {
        // Only on the call that starts a shell, not on those that read it later.
        "executionMode" => pub execution_mode: Option<Ignored>,
        "pluginName" => pub plugin_name: Option<Text<'a>>,
        "pluginVersion" => pub plugin_version: Option<Text<'a>>,
    }

    /// `hook.start` and `hook.end`.
    pub struct Hook<'a> {
        "hookType" required => pub hook_type: Text<'a>,
        "input" => pub input: Option<HookInput<'a>>,
        "output" => pub output: Option<HookOutput<'a>>,
    }

    pub struct HookInput<'a> {
        "sessionId" => pub session_id: Option<Text<'a>>,
    }

    pub struct HookOutput<'a> {
        "decision" => pub decision: Option<Text<'a>>,
        "reason" => pub reason: Option<Text<'a>>,
    }
}

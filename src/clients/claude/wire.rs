//! The parts of Claude Code's lines that matter. Unknown keys are ignored.

use std::collections::BTreeMap;

use super::ids::Ids;
use super::usage::Usage;
use crate::jsonl::{BadLine, Ignored, Parse, Prose, Raw, Scanner, Stamp, Text, Wide, record};
use crate::model::{Name, Time};

record! {
    pub struct Typed<'a> {
        "type" required => pub kind: Text<'a>,
    }
}

/// Where and when a conversation line was written.
pub struct Place<'a> {
    pub time: Time,
    pub session: &'a Text<'a>,
    pub folder: Option<&'a Raw<'a>>,
    pub branch: Option<&'a Text<'a>>,
}

/// Declares a conversation line, with the keys that all of them end with.
macro_rules! conversation_line {
    ($name:ident { $($fields:tt)* }) => {
        record! {
            pub struct $name<'a> {
                $($fields)*
                "uuid" => pub uuid: Text<'a>,
                "timestamp" required => pub timestamp: Stamp,
                "userType",
                "entrypoint",
                // Raw, since few lines open a turn and a Windows path is full of escapes.
                "cwd" => cwd: Option<Raw<'a>>,
                "sessionId" => pub session_id: Text<'a>,
                "version",
                "gitBranch" => git_branch: Option<Text<'a>>,
                "slug",
            }
        }

        impl $name<'_> {
            pub fn identified(&mut self, ids: &mut Ids) -> &Self {
                ids.complete(&mut self.session_id, &mut self.uuid, self.timestamp.0);
                self
            }

            pub fn place(&self) -> Place<'_> {
                Place {
                    time: self.timestamp.0,
                    session: &self.session_id,
                    folder: self.cwd.as_ref(),
                    branch: self.git_branch.as_ref(),
                }
            }
        }
    };
}

conversation_line!(User {
    "parentUuid" => pub parent_uuid: Option<Text<'a>>,
    "isSidechain" => pub is_sidechain: Option<bool>,
    "teamName" => pub team_name: Option<Text<'a>>,
    "agentName" => pub agent_name: Option<Text<'a>>,
    "promptId" => pub prompt_id: Option<Text<'a>>,
    "turnPromptId" => pub turn_prompt_id: Option<Text<'a>>,
    "agentId" => pub agent_id: Option<Text<'a>>,
    "type",
    "message" required => pub message: UserMessage<'a>,
    "promptSource" => pub prompt_source: Option<Text<'a>>,
    "origin" => pub origin: Option<Sender<'a>>,
    "forkedFrom" => pub forked_from: Option<ForkedFrom<'a>>,
    "sourceToolUseID" => pub source_tool_use_id: Option<Text<'a>>,
    "isMeta" => pub is_meta: Option<bool>,
    "isCompactSummary" => pub is_compact_summary: Option<bool>,
    "turnOrigin" => pub turn_origin: Option<Text<'a>>,
    "scheduledTaskId" => pub scheduled_task_id: Option<Text<'a>>,
    "toolEndsTurn" => pub tool_ends_turn: Option<bool>,
    "stackedExpansion" => pub stacked_expansion: Option<bool>,
});

conversation_line!(Assistant {
    "parentUuid",
    "isSidechain" => pub is_sidechain: Option<bool>,
    "agentId" => pub agent_id: Option<Text<'a>>,
    "message" required => pub message: Reply<'a>,
    "requestId" => pub request_id: Option<Text<'a>>,
    "requestedModel" => pub requested_model: Option<Text<'a>>,
    "requestSessionId" => pub request_session_id: Option<Text<'a>>,
    "forkedFrom" => pub forked_from: Option<ForkedFrom<'a>>,
    "attributionAgent" => pub attribution_agent: Option<Text<'a>>,
    "attributionSkill" => pub attribution_skill: Option<Text<'a>>,
    "attributionPlugin" => pub attribution_plugin: Option<Text<'a>>,
    "isApiErrorMessage" => pub is_api_error_message: Option<bool>,
    "type" required => pub kind: Text<'a>,
});

impl Assistant<'_> {
    pub fn call_id(&self) -> &str {
        self.message.id.as_ref().or(self.request_id.as_ref()).unwrap_or(&self.uuid)
    }
}

conversation_line!(AgentProgress {
    "data" required => pub data: QuotedReply<'a>,
    "parentToolUseID" => pub parent_tool_use_id: Option<Text<'a>>,
});

conversation_line!(ModelCall {
    "attachment" required => pub attachment: ModelCallPart<'a>,
});

record! {
    pub struct System<'a> {
        "timestamp" required => pub timestamp: Stamp,
        "sessionId" => pub session_id: Text<'a>,
        "content" => pub content: Option<Text<'a>>,
        "taskId" => pub task_id: Option<Text<'a>>,
        "isSidechain" => pub is_sidechain: Option<bool>,
    }

    pub struct Subtyped<'a> {
        "subtype" => pub subtype: Option<Text<'a>>,
    }

    pub struct Sender<'a> {
        "kind" => pub kind: Option<Text<'a>>,
    }

    pub struct ForkedFrom<'a> {
        "sessionId" => pub session_id: Option<Text<'a>>,
    }

    pub struct UserMessage<'a> {
        "content" required => pub content: Content<UserBlock<'a>>,
    }

    pub struct UserBlock<'a> {
        "tool_use_id" => pub tool_use_id: Option<Text<'a>>,
        "type" => pub kind: Option<Text<'a>>,
        "text" => pub text: Option<Prose<'a>>,
        "content" => pub content: Option<Raw<'a>>,
        "is_error" => pub is_error: Option<bool>,
    }

    pub struct ResultPart<'a> {
        "type",
        "text" => pub text: Option<Prose<'a>>,
        "source" => pub source: Option<Ignored>,
    }

    pub struct Reply<'a> {
        "model" => pub model: Text<'a>,
        "id" => pub id: Option<Text<'a>>,
        "type",
        "role",
        "content" => pub content: Option<Content<ReplyBlock<'a>>>,
        "stop_reason" => pub stop_reason: Option<Text<'a>>,
        "stop_sequence",
        "stop_details" => pub stop_details: Option<Raw<'a>>,
        "usage" => pub usage: Option<Usage<'a>>,
        "diagnostics",
    }
}

impl Reply<'_> {
    pub fn blocks(&self) -> &[ReplyBlock<'_>] {
        self.content.as_ref().map_or(&[], |content| &content.0)
    }

    /// The place among the blocks, the id and the name of each tool that is asked for.
    pub fn tools(&self) -> impl Iterator<Item = (usize, &str, &str)> {
        let blocks = self.blocks().iter().enumerate();
        blocks.filter_map(|(index, block)| Some((index, block.id.as_deref()?, block.name.as_deref()?)))
    }
}

record! {
    pub struct ReplyBlock<'a> {
        "type" => pub kind: Text<'a>,
        "id" => pub id: Option<Text<'a>>,
        "name" => pub name: Option<Text<'a>>,
        "input",
        "caller",
        "text",
        "thinking",
        "signature",
        // Of a `fallback` block: the model that declined, and why.
        "from" => pub from: Option<Raw<'a>>,
        "trigger" => pub trigger: Option<Raw<'a>>,
    }
}

/// A message's blocks. A plain string is read as one block of text.
#[derive(Default)]
pub struct Content<B>(pub Vec<B>);

impl<'a> From<Prose<'a>> for UserBlock<'a> {
    fn from(text: Prose<'a>) -> Self {
        Self { text: Some(text), ..Self::default() }
    }
}

impl<'a> From<Prose<'a>> for ReplyBlock<'a> {
    fn from(_: Prose<'a>) -> Self {
        Self { kind: Text("text".into()), ..Self::default() }
    }
}

impl<'a, B: Parse<'a> + From<Prose<'a>>> Parse<'a> for Content<B> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        if scanner.peek()? == b'[' {
            return self.0.read(scanner);
        }
        scanner.value::<Prose>().map(|text| self.0.push(text.into()))
    }
}

impl Letter<'_> {
    pub fn to(&self) -> Option<&str> {
        self.to.as_deref().or(self.recipient.as_deref())
    }
}

record! {
    /// An assistant line once more, for the input of a tool that we know. Other tools' has any shape.
    pub struct Requests<'a> {
        "message" required => pub message: RequestBlocks<'a>,
    }

    pub struct RequestBlocks<'a> {
        "content" required => pub content: Vec<RequestBlock<'a>>,
    }

    pub struct RequestBlock<'a> {
        "input" => pub input: Option<Raw<'a>>,
    }

    pub struct SkillInput<'a> {
        // It was `command` in 2.0.
        "skill" | "command" required => pub skill: Text<'a>,
    }

    pub struct Letter<'a> {
        "to" => to: Option<Text<'a>>,
        "recipient" => recipient: Option<Text<'a>>,
    }

    pub struct QueuedNotice<'a> {
        "attachment" required => pub attachment: QueuedPrompt<'a>,
        "timestamp" required => pub timestamp: Stamp,
    }

    pub struct QueuedPrompt<'a> {
        "prompt" required => pub prompt: Prose<'a>,
    }

    pub struct Progress<D> {
        "data" required => pub data: D,
    }

    pub struct Quote<'a> {
        "message" required => pub message: Typed<'a>,
    }

    pub struct QuotedReply<'a> {
        "agentId" => pub agent_id: Option<Text<'a>>,
        "message" required => pub message: QuotedLine<'a>,
    }

    pub struct QuotedLine<'a> {
        "uuid" => pub uuid: Option<Text<'a>>,
        "message" required => pub message: Reply<'a>,
        "requestId" => pub request_id: Option<Text<'a>>,
    }

    pub struct Attachment<'a> {
        "attachment" required => pub attachment: Typed<'a>,
    }

    pub struct ModelCallPart<'a> {
        "source" => pub source: Option<Text<'a>>,
        "sent" => pub sent: Option<Reply<'a>>,
        "came" => pub came: Option<Came<'a>>,
    }

    pub struct Came<'a> {
        "stop_reason" => pub stop_reason: Option<Text<'a>>,
        "usage" => pub usage: Option<Usage<'a>>,
    }

    pub struct CostState<'a> {
        "sessionId" => pub session_id: Text<'a>,
        "startTime" => pub start_time: Option<Wide>,
        "modelUsage" required => pub model_usage: BTreeMap<Name, ModelUsage>,
    }

    pub struct ModelUsage {
        "inputTokens" => pub input_tokens: Wide,
        "cacheReadInputTokens" => pub cache_read_input_tokens: Wide,
        "cacheCreationInputTokens" => pub cache_creation_input_tokens: Wide,
        "cacheCreationEphemeral1hInputTokens" => pub cache_creation_ephemeral_1h_input_tokens: Wide,
        "outputTokens" => pub output_tokens: Wide,
        "thinkingTokens" => pub thinking_tokens: Wide,
        "webSearchRequests" => pub web_search_requests: Wide,
    }

    pub struct AgentMeta<'a> {
        "agentType" => pub agent_type: Option<Text<'a>>,
        "toolUseId" => pub tool_use_id: Option<Text<'a>>,
    }
}

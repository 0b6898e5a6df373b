//! The parts of Claude Code's lines that matter. Unknown keys are ignored.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::ids::Ids;
use crate::jsonl::{self, BadLine, Count, Parse, Prose, Raw, Scanner, Stamp, Text, Wide, record};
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
    "stackedExpansion" => pub stacked_expansion: Option<bool>,
});

conversation_line!(Assistant {
    "parentUuid",
    "isSidechain" => pub is_sidechain: Option<bool>,
    "agentId" => pub agent_id: Option<Text<'a>>,
    "message" required => pub message: Reply<'a>,
    "requestId" => pub request_id: Option<Text<'a>>,
    "requestSessionId" => pub request_session_id: Option<Text<'a>>,
    "forkedFrom" => pub forked_from: Option<ForkedFrom<'a>>,
    "attributionAgent" => pub attribution_agent: Option<Text<'a>>,
    "attributionSkill" => pub attribution_skill: Option<Text<'a>>,
    "attributionPlugin" => pub attribution_plugin: Option<Text<'a>>,
    "isApiErrorMessage" => pub is_api_error_message: Option<bool>,
    "type" required => pub kind: Text<'a>,
});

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
        "type" => pub kind: Option<Text<'a>>,
        "text" => pub text: Option<Prose<'a>>,
        "tool_use_id" => pub tool_use_id: Option<Text<'a>>,
        "is_error" => pub is_error: Option<bool>,
    }

    pub struct Reply<'a> {
        "model" => pub model: Text<'a>,
        "id" => pub id: Option<Text<'a>>,
        "type",
        "role",
        "content" => pub content: Option<Content<ReplyBlock<'a>>>,
        "stop_reason" => pub stop_reason: Option<Text<'a>>,
        "stop_sequence",
        "stop_details",
        "usage" => pub usage: Option<Usage<'a>>,
        "diagnostics",
    }
}

impl Reply<'_> {
    pub fn blocks(&self) -> &[ReplyBlock<'_>] {
        self.content.as_ref().map_or(&[], |content| &content.0)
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

record! {
    pub struct Usage<'a> {
        "input_tokens" => pub input_tokens: Count,
        "cache_creation_input_tokens" => pub cache_creation_input_tokens: Count,
        "cache_read_input_tokens" => pub cache_read_input_tokens: Count,
        "output_tokens" => pub output_tokens: Count,
        "output_tokens_details" => pub output_tokens_details: Option<OutputDetails>,
        "server_tool_use" => pub server_tool_use: Option<ServerToolUse>,
        "service_tier" => pub service_tier: Option<Text<'a>>,
        "cache_creation" => pub cache_creation: Option<CacheCreation>,
        "inference_geo" => pub inference_geo: Option<Text<'a>>,
        "iterations" => pub iterations: Option<Advice<'a>>,
        "speed" => pub speed: Option<Text<'a>>,
        // Of an iteration.
        "type" => pub kind: Option<Text<'a>>,
        "model" => pub model: Option<Text<'a>>,
    }
}

/// The iterations that went to an advisor model. The others repeat the usage, and are mostly alone.
#[derive(Default)]
pub struct Advice<'a>(pub Vec<Usage<'a>>);

impl<'a> Parse<'a> for Advice<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        const KIND: &str = "advisor_message";
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KIND));
        let Raw(list) = scanner.value()?;
        if FINDER.find(list).is_some() {
            self.0 = jsonl::parse(list)?;
            self.0.retain(|usage| usage.kind.as_deref() == Some(KIND));
        }
        Ok(())
    }
}

record! {
    #[derive(Clone, Copy)]
    pub struct CacheCreation {
        "ephemeral_1h_input_tokens" => pub ephemeral_1h_input_tokens: Count,
        "ephemeral_5m_input_tokens" => pub ephemeral_5m_input_tokens: Count,
    }

    #[derive(Clone, Copy)]
    pub struct OutputDetails {
        "thinking_tokens" => pub thinking_tokens: Count,
    }

    #[derive(Clone, Copy)]
    pub struct ServerToolUse {
        "web_search_requests" => pub web_search_requests: Count,
        "web_fetch_requests",
    }

    /// An assistant line once more, for the input of its skill tools. Other tools' input has any shape.
    pub struct SkillRequests<'a> {
        "message" required => pub message: SkillRequestBlocks<'a>,
    }

    pub struct SkillRequestBlocks<'a> {
        "content" required => pub content: Vec<SkillRequestBlock<'a>>,
    }

    pub struct SkillRequestBlock<'a> {
        "input" => pub input: Option<Raw<'a>>,
    }

    pub struct SkillInput<'a> {
        // It was `command` in 2.0.
        "skill" | "command" required => pub skill: Text<'a>,
    }

    /// A tool result's line once more, for the work that it started. Most results have another shape.
    pub struct ToolReport<'a> {
        "toolUseResult" required => pub tool_use_result: StartedWork<'a>,
    }

    pub struct StartedWork<'a> {
        "agentId" => pub agent_id: Option<Text<'a>>,
        "backgroundTaskId" => pub background_task_id: Option<Text<'a>>,
        "taskId" => pub task_id: Option<Text<'a>>,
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

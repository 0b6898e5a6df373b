//! The parts of Claude Code's lines that matter. Unknown keys are ignored.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};

use super::ids::Ids;
use crate::jsonl::{self, Count, Raw, Stamp, Text, Wide};
use crate::model::{Name, Time};

#[derive(Deserialize)]
pub struct Typed<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Text<'a>,
}

/// Where and when a conversation line was written.
pub struct Place<'a> {
    pub time: Time,
    pub session: &'a Text<'a>,
    pub folder: Option<&'a Raw<'a>>,
    pub branch: Option<&'a Text<'a>>,
}

/// Declares a conversation line with the keys that all of them have. `#[serde(flatten)]` would do
/// the same by buffering the whole line.
macro_rules! conversation_line {
    ($name:ident { $($fields:tt)* }) => {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
        pub struct $name<'a> {
            pub timestamp: Stamp,
            #[serde(default)]
            pub session_id: Text<'a>,
            #[serde(default)]
            pub uuid: Text<'a>,
            /// Raw, since few lines open a turn and a Windows path is full of escapes.
            cwd: Option<Raw<'a>>,
            git_branch: Option<Text<'a>>,
            $($fields)*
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
    pub parent_uuid: Option<Text<'a>>,
    pub message: UserMessage<'a>,
    pub agent_id: Option<Text<'a>>,
    pub prompt_id: Option<Text<'a>>,
    pub turn_prompt_id: Option<Text<'a>>,
    pub prompt_source: Option<Text<'a>>,
    pub origin: Option<Sender<'a>>,
    pub forked_from: Option<ForkedFrom<'a>>,
    #[serde(rename = "sourceToolUseID")]
    pub source_tool_use_id: Option<Text<'a>>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub stacked_expansion: Option<bool>,
});

conversation_line!(Assistant {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub message: Reply<'a>,
    pub agent_id: Option<Text<'a>>,
    pub request_id: Option<Text<'a>>,
    pub request_session_id: Option<Text<'a>>,
    pub forked_from: Option<ForkedFrom<'a>>,
    pub attribution_skill: Option<Text<'a>>,
    pub attribution_plugin: Option<Text<'a>>,
    pub attribution_agent: Option<Text<'a>>,
    pub is_sidechain: Option<bool>,
    pub is_api_error_message: Option<bool>,
});

conversation_line!(AgentProgress {
    pub data: QuotedReply<'a>,
    #[serde(rename = "parentToolUseID")]
    pub parent_tool_use_id: Option<Text<'a>>,
});

conversation_line!(ModelCall {
    pub attachment: ModelCallPart<'a>,
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct System<'a> {
    pub timestamp: Stamp,
    #[serde(default)]
    pub session_id: Text<'a>,
    pub content: Option<Text<'a>>,
    pub is_sidechain: Option<bool>,
}

#[derive(Deserialize)]
pub struct Subtyped<'a> {
    #[serde(borrow)]
    pub subtype: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Sender<'a> {
    #[serde(borrow)]
    pub kind: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ForkedFrom<'a> {
    #[serde(borrow)]
    pub session_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct UserMessage<'a> {
    #[serde(borrow)]
    pub content: Content<UserBlock<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct UserBlock<'a> {
    #[serde(rename = "type")]
    pub kind: Option<Text<'a>>,
    pub text: Option<Text<'a>>,
    pub tool_use_id: Option<Text<'a>>,
    pub is_error: Option<bool>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Reply<'a> {
    pub id: Option<Text<'a>>,
    #[serde(default)]
    pub model: Text<'a>,
    pub content: Option<Content<ReplyBlock<'a>>>,
    pub stop_reason: Option<Text<'a>>,
    pub usage: Option<Usage<'a>>,
}

impl Reply<'_> {
    pub fn blocks(&self) -> &[ReplyBlock<'_>] {
        self.content.as_ref().map_or(&[], |content| &content.0)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ReplyBlock<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub id: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
}

/// A message's blocks. A plain string is read as one block of text.
pub struct Content<B>(pub Vec<B>);

impl<'de: 'a, 'a> From<Text<'de>> for UserBlock<'a> {
    fn from(text: Text<'de>) -> Self {
        Self { text: Some(text), ..Self::default() }
    }
}

impl<'de: 'a, 'a> From<Text<'de>> for ReplyBlock<'a> {
    fn from(_: Text<'de>) -> Self {
        Self { kind: Text("text".into()), ..Self::default() }
    }
}

impl<'de, B: Deserialize<'de> + From<Text<'de>>> Deserialize<'de> for Content<B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Blocks<B>(PhantomData<B>);

        impl<'de, B: Deserialize<'de> + From<Text<'de>>> Visitor<'de> for Blocks<B> {
            type Value = Vec<B>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string or a list of blocks")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(vec![Text::lossy(bytes).into()])
            }

            fn visit_byte_buf<E>(self, bytes: Vec<u8>) -> Result<Self::Value, E> {
                Ok(vec![Text::owning(bytes).into()])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(blocks))
            }
        }

        deserializer.deserialize_bytes(Blocks(PhantomData)).map(Self)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Usage<'a> {
    pub input_tokens: Count,
    pub cache_read_input_tokens: Count,
    pub cache_creation_input_tokens: Count,
    pub cache_creation: Option<CacheCreation>,
    pub output_tokens: Count,
    pub output_tokens_details: Option<OutputDetails>,
    pub server_tool_use: Option<ServerToolUse>,
    pub service_tier: Option<Text<'a>>,
    pub speed: Option<Text<'a>>,
    pub inference_geo: Option<Text<'a>>,
    pub iterations: Option<Advice<'a>>,
    /// Of an iteration.
    #[serde(rename = "type")]
    pub kind: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
}

/// The iterations that went to an advisor model. The others repeat the usage, and are mostly alone.
pub struct Advice<'a>(pub Vec<Usage<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for Advice<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const KIND: &str = "advisor_message";
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KIND));
        let Raw(list) = Raw::deserialize(deserializer)?;
        let mut iterations: Vec<Usage> = match FINDER.find(list) {
            Some(_) => jsonl::parse(list).map_err(D::Error::custom)?,
            None => Vec::new(),
        };
        iterations.retain(|usage| usage.kind.as_deref() == Some(KIND));
        Ok(Self(iterations))
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct CacheCreation {
    pub ephemeral_5m_input_tokens: Count,
    pub ephemeral_1h_input_tokens: Count,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct OutputDetails {
    pub thinking_tokens: Count,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct ServerToolUse {
    pub web_search_requests: Count,
}

/// An assistant line once more, for the input of its skill tools. Other tools' input has any shape.
#[derive(Deserialize)]
pub struct SkillRequests<'a> {
    #[serde(borrow)]
    pub message: SkillRequestBlocks<'a>,
}

#[derive(Deserialize)]
pub struct SkillRequestBlocks<'a> {
    #[serde(borrow)]
    pub content: Vec<SkillRequestBlock<'a>>,
}

#[derive(Deserialize)]
pub struct SkillRequestBlock<'a> {
    #[serde(borrow)]
    pub input: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub struct SkillInput<'a> {
    /// It was `command` in 2.0.
    #[serde(borrow, alias = "command")]
    pub skill: Text<'a>,
}

/// A tool result's line once more, for the work that it started. Most results have another shape.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolReport<'a> {
    #[serde(borrow)]
    pub tool_use_result: StartedWork<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct StartedWork<'a> {
    pub agent_id: Option<Text<'a>>,
    pub background_task_id: Option<Text<'a>>,
    pub task_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Progress<D> {
    pub data: D,
}

#[derive(Deserialize)]
pub struct Quote<'a> {
    #[serde(borrow)]
    pub message: Typed<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct QuotedReply<'a> {
    pub agent_id: Option<Text<'a>>,
    pub message: QuotedLine<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct QuotedLine<'a> {
    pub uuid: Option<Text<'a>>,
    pub message: Reply<'a>,
    pub request_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Attachment<'a> {
    #[serde(borrow)]
    pub attachment: Typed<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ModelCallPart<'a> {
    pub source: Option<Text<'a>>,
    pub sent: Option<Reply<'a>>,
    pub came: Option<Came<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Came<'a> {
    pub stop_reason: Option<Text<'a>>,
    pub usage: Option<Usage<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CostState<'a> {
    #[serde(borrow, default)]
    pub session_id: Text<'a>,
    pub start_time: Option<Wide>,
    pub model_usage: BTreeMap<Name, ModelUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelUsage {
    pub input_tokens: Wide,
    pub cache_read_input_tokens: Wide,
    pub cache_creation_input_tokens: Wide,
    pub cache_creation_ephemeral_1h_input_tokens: Wide,
    pub output_tokens: Wide,
    pub thinking_tokens: Wide,
    pub web_search_requests: Wide,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct AgentMeta<'a> {
    pub agent_type: Option<Text<'a>>,
    pub tool_use_id: Option<Text<'a>>,
}

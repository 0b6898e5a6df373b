//! What OpenCode writes of sessions, messages and their parts, as far as it bears on cost.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::jsonl::{Count, Text};
use crate::model::{Name, Time, Tokens};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Session {
    pub id: Name,
    #[serde(rename = "parentID")]
    pub parent: Option<Name>,
    pub directory: Option<Name>,
    /// Of the client that began it.
    pub version: Option<Name>,
    pub time: Created,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Created {
    pub created: Time,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub struct Message<'a> {
    pub role: Role,
    pub time: Span,
    pub agent: Option<Text<'a>>,
    /// The user message that a reply belongs to.
    #[serde(rename = "parentID")]
    pub prompt: Option<Text<'a>>,
    #[serde(rename = "modelID")]
    pub model: Option<Text<'a>>,
    #[serde(rename = "providerID")]
    pub provider: Option<Text<'a>>,
    /// `true` on a compaction's reply. On a user message it is an object.
    summary: Option<&'a RawValue>,
    pub finish: Option<Text<'a>>,
    pub error: Option<Named<'a>>,
    /// Those of its last call.
    pub tokens: Option<Usage>,
    pub cost: Option<f64>,
}

impl Message<'_> {
    pub fn is_summary(&self) -> bool {
        self.summary.is_some_and(|summary| summary.get() == "true")
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Deserialize)]
pub struct Span {
    pub created: Millis,
    pub completed: Option<Millis>,
}

/// An impossible time makes its record bad.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Millis(pub Time);

impl TryFrom<f64> for Millis {
    type Error = &'static str;

    fn try_from(ms: f64) -> Result<Self, Self::Error> {
        Time::from_millis(ms as i64).map(Self).ok_or("an impossible time")
    }
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub struct Named<'a> {
    pub name: Option<Text<'a>>,
}

/// The fields of all kinds of part together.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub struct Part<'a> {
    #[serde(rename = "type")]
    pub kind: Kind,
    #[serde(alias = "prompt")]
    pub text: Option<Text<'a>>,
    pub synthetic: Option<bool>,
    metadata: Option<&'a RawValue>,
    pub command: Option<Text<'a>>,
    pub auto: Option<bool>,
    pub overflow: Option<bool>,
    pub tool: Option<Text<'a>>,
    #[serde(rename = "callID")]
    pub tool_id: Option<Text<'a>>,
    pub state: Option<ToolState<'a>>,
    pub reason: Option<Text<'a>>,
    pub tokens: Option<Usage>,
    pub cost: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Subtask,
    Compaction,
    Tool,
    StepFinish,
    #[serde(other)]
    Other,
}

impl Part<'_> {
    /// False for a call whose counts are not where we know them.
    pub fn is_sound(&self) -> bool {
        self.kind != Kind::StepFinish || self.tokens.is_some()
    }

    /// The name that our plugin has put on a command's text.
    pub fn stamp(&self) -> Option<Name> {
        #[derive(Deserialize)]
        struct Metadata<'a> {
            #[serde(borrow)]
            cmdmeter: Stamp<'a>,
        }
        #[derive(Deserialize)]
        struct Stamp<'a> {
            #[serde(borrow)]
            command: Text<'a>,
        }
        narrow(self.metadata).map(|metadata: Metadata| metadata.cmdmeter.command.name())
    }
}

/// Every tool has its own kind of input and metadata, so those are parsed only once the tool is known.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub struct ToolState<'a> {
    status: Option<Text<'a>>,
    input: Option<&'a RawValue>,
    metadata: Option<&'a RawValue>,
    output: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct ToolMetadata<'a> {
    #[serde(rename = "sessionId")]
    child: Option<Text<'a>>,
    dir: Option<Text<'a>>,
}

impl<'a> ToolState<'a> {
    pub fn is_completed(&self) -> bool {
        self.status.as_deref() == Some("completed")
    }

    pub fn result_size(&self) -> Option<u64> {
        self.output.or(self.error).map(|result| result.get().len() as u64)
    }

    /// Of the `skill` tool: the skill's name, and its folder.
    pub fn skill(&self) -> Option<(Name, Option<Text<'a>>)> {
        let name = narrow::<Named>(self.input)?.name?.name();
        Some((name, narrow::<ToolMetadata>(self.metadata).and_then(|metadata| metadata.dir)))
    }

    /// Of the `task` tool: the session that does it.
    pub fn child(&self) -> Option<Name> {
        Some(narrow::<ToolMetadata>(self.metadata)?.child?.name())
    }
}

fn narrow<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

#[derive(Deserialize)]
pub struct Usage {
    total: Option<Count>,
    /// So that a renamed count is an error, and not a zero.
    #[serde(deserialize_with = "Count::deserialize")]
    input: Count,
    #[serde(deserialize_with = "Count::deserialize")]
    output: Count,
    reasoning: Count,
    cache: Cache,
}

#[derive(Deserialize)]
struct Cache {
    read: Count,
    write: Count,
}

impl Usage {
    /// Up to 1.2 `output` includes `reasoning`, and later it does not. The total tells which, since a session
    /// can outlive an upgrade. Only the earliest versions have none.
    pub fn tokens(&self, version: Option<&str>) -> Tokens {
        let mut tokens = Tokens {
            input: self.input.0,
            cache_read: self.cache.read.0,
            cache_write: self.cache.write.0,
            output: self.output.0,
            reasoning: self.reasoning.0,
            ..Tokens::default()
        };
        let is_early =
            |version: &str| ["0.", "1.0.", "1.1.", "1.2."].iter().any(|it| version.starts_with(it));
        let is_included =
            self.total.map_or_else(|| version.is_some_and(is_early), |total| total.0 == tokens.total());
        if !is_included || tokens.reasoning > tokens.output {
            tokens.output += tokens.reasoning;
        }
        tokens
    }
}

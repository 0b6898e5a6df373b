//! The parts of Gemini CLI's records that matter. Unknown keys are ignored.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::jsonl::{BadLine, Count, Text};
use crate::model::{Time, Tokens};

/// Any line, or a whole older document: a header, a message, or a change to the history.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Record<'a> {
    pub session_id: Option<Text<'a>>,
    pub start_time: Option<Text<'a>>,
    #[serde(rename = "kind")]
    pub session_kind: Option<Text<'a>>,
    pub messages: Option<Vec<&'a RawValue>>,

    pub id: Option<Text<'a>>,
    pub timestamp: Option<Text<'a>>,
    #[serde(rename = "type")]
    pub speaker: Option<Text<'a>>,
    pub content: Option<&'a RawValue>,
    /// What was typed, where the model was sent something else.
    pub display_content: Option<&'a RawValue>,
    pub tokens: Option<Usage>,
    pub model: Option<Text<'a>>,
    pub tool_calls: Option<Vec<ToolCall<'a>>>,

    #[serde(rename = "$set")]
    pub set: Option<Set<'a>>,
    #[serde(rename = "$patch", alias = "$rewindTo")]
    pub edit: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Set<'a> {
    /// Written at a resume and at a compression.
    pub session_id: Option<Text<'a>>,
    pub messages: Option<Vec<&'a RawValue>>,
}

/// The API's own figures: `input` includes `cached`, while `tool` and `thoughts` stand apart.
#[derive(Deserialize)]
pub struct Usage {
    /// So that a renamed count is an error, and not a zero.
    #[serde(deserialize_with = "Count::deserialize")]
    input: Count,
    #[serde(default)]
    output: Count,
    #[serde(default)]
    cached: Count,
    #[serde(default)]
    thoughts: Count,
    #[serde(default)]
    tool: Count,
}

impl Usage {
    pub fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input.0.saturating_sub(self.cached.0) + self.tool.0,
            cache_read: self.cached.0,
            output: self.output.0 + self.thoughts.0,
            reasoning: self.thoughts.0,
            ..Tokens::default()
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct ToolCall<'a> {
    pub id: Text<'a>,
    pub name: Text<'a>,
    pub args: Option<&'a RawValue>,
    pub status: Text<'a>,
    pub timestamp: Option<Text<'a>>,
    pub display_name: Option<Text<'a>>,
    pub result: Option<&'a RawValue>,
    pub result_display: Option<&'a RawValue>,
    pub agent_id: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Arguments<'a> {
    /// Of `activate_skill`.
    pub name: Option<Text<'a>>,
    /// Of `invoke_agent`.
    pub agent_name: Option<Text<'a>>,
}

/// The `resultDisplay` of a subagent.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct AgentProgress<'a> {
    pub is_subagent_progress: bool,
    pub agent_name: Text<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    text: Option<Text<'a>>,
}

pub fn time(text: Option<&Text>) -> Result<Time, BadLine> {
    text.and_then(|text| Time::parse(text)).ok_or(BadLine)
}

/// A value of any shape, if it has this one.
pub fn inside<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

/// The texts of a content: a string, a part, or a list of either.
pub fn texts(content: Option<&RawValue>) -> Vec<Text<'_>> {
    match content.and_then(|raw| raw.get().bytes().next()) {
        Some(b'"') => inside(content).into_iter().collect(),
        Some(b'{') => inside::<Part>(content).and_then(|part| part.text).into_iter().collect(),
        // The usual form, in one pass: a tool's result is long.
        _ if let Some(parts) = inside::<Vec<Part>>(content) => {
            parts.into_iter().filter_map(|part| part.text).collect()
        }
        _ => {
            let parts: Vec<&RawValue> = inside(content).unwrap_or_default();
            let plain = parts.into_iter().filter(|part| !part.get().starts_with('['));
            plain.flat_map(|part| texts(Some(part))).collect()
        }
    }
}

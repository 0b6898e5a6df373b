//! Tells the kinds of event apart, by a line's head where the client's own layout allows.

use crate::jsonl::{self, BadLine, Text, record, string_after};

pub const OPENING: &[u8] = br#"{"type":""#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Start,
    Resume,
    ContextChanged,
    ModelChanged,
    Info,
    Checkpoint,
    Shutdown,
    UserMessage,
    Notification,
    StepStart,
    StepEnd,
    Reply,
    UsageRecord,
    CompactionStart,
    CompactionComplete,
    SkillInvoked,
    AgentStarted,
    AgentCompleted,
    ToolStart,
    ToolComplete,
    HookStart,
    HookEnd,
    TaskComplete,
    Abort,
    Failure,
    Other,
}

impl Kind {
    pub fn of(line: &[u8]) -> Result<Self, BadLine> {
        match Head::of(line) {
            Some(head) => Ok(head.kind),
            None => Self::parse(line),
        }
    }

    /// Reads the whole line, so it fails on one that is no event.
    pub fn parse(line: &[u8]) -> Result<Self, BadLine> {
        record! {
            struct Typed<'a> {
                "type" required => r#type: Text<'a>,
            }
        }

        jsonl::parse(line).map(|event: Typed| Self::named(event.r#type.as_bytes()))
    }

    fn named(name: &[u8]) -> Self {
        match name {
            b"session.start" => Self::Start,
            b"session.resume" => Self::Resume,
            b"session.context_changed" => Self::ContextChanged,
            b"session.model_change" => Self::ModelChanged,
            b"session.info" => Self::Info,
            b"session.usage_checkpoint" => Self::Checkpoint,
            b"session.shutdown" => Self::Shutdown,
            b"user.message" => Self::UserMessage,
            b"system.notification" => Self::Notification,
            b"assistant.turn_start" => Self::StepStart,
            b"assistant.turn_end" => Self::StepEnd,
            b"assistant.message" => Self::Reply,
            b"session.usage_record" => Self::UsageRecord,
            b"session.compaction_start" => Self::CompactionStart,
            b"session.compaction_complete" => Self::CompactionComplete,
            b"skill.invoked" | b"skill.invoked_ref" => Self::SkillInvoked,
            b"subagent.started" => Self::AgentStarted,
            b"subagent.completed" => Self::AgentCompleted,
            b"tool.execution_start" => Self::ToolStart,
            b"tool.execution_complete" => Self::ToolComplete,
            b"hook.start" => Self::HookStart,
            b"hook.end" => Self::HookEnd,
            b"session.task_complete" => Self::TaskComplete,
            b"abort" => Self::Abort,
            b"session.error" | b"subagent.failed" => Self::Failure,
            _ => Self::Other,
        }
    }
}

/// A line that begins as the client writes it, read as far as its type.
pub struct Head<'a> {
    pub kind: Kind,
    rest: &'a [u8],
}

impl<'a> Head<'a> {
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let (name, rest) = string_after(OPENING, line)?;
        Some(Self { kind: Kind::named(name), rest })
    }

    pub fn hook_type(&self) -> Option<&'a [u8]> {
        let (_, rest) = string_after(br#","data":{"hookInvocationId":""#, self.rest)?;
        Some(string_after(br#","hookType":""#, rest)?.0)
    }

    pub fn tool_call(&self) -> Option<&'a [u8]> {
        Some(string_after(br#","data":{"toolCallId":""#, self.rest)?.0)
    }
}

//! Tells what a line of a rollout is: by its head where it has the usual shape, else by parsing it.

use crate::jsonl::{BadLine, Ignored, Parse, Text, parse, record, string_after};

pub const OPENING: &[u8] = br#"{"timestamp":""#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    SessionMeta,
    TurnContext,
    Settings,
    TurnStarted,
    TurnComplete,
    TurnAborted,
    Error,
    /// The event that follows typed text.
    Prompt(Shape),
    /// Anything sent to the model in the user's role, typed or not.
    UserMessage,
    Reply,
    ToolCall,
    /// A call of a tool whose lines have a type of their own, in place of this name.
    BuiltInCall(&'static str),
    ToolOutput,
    AgentActivity(Shape),
    ReviewerUsage,
    GoalUpdated,
    CommandRan(Shape),
    ReviewEntered,
    Compacted,
    UsageRecord,
    TokenCount,
    Other,
}

/// Legacy history has an event of its own where paginated history has an `item_completed`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Event,
    Item,
}

/// The fields that tell kinds apart, asked for from the outside in.
trait Tags {
    fn line(&mut self) -> Option<&[u8]>;
    fn payload(&mut self) -> Option<&[u8]>;
    fn role(&mut self) -> Option<&[u8]>;
    fn item(&mut self) -> Option<&[u8]>;
}

impl Kind {
    /// The kind, if the line begins exactly as Codex writes it. The rest is not looked at.
    pub fn by_head(line: &[u8]) -> Option<Self> {
        Self::by(&mut Head(line))
    }

    /// The kind of any line. One that is of no interest is still checked to be JSON.
    pub fn of(line: &[u8]) -> Result<Self, BadLine> {
        let wanted = Self::by_head(line).filter(|&kind| kind != Self::Other);
        wanted.or_else(|| Self::by(&mut Parsed { line, tag: Text::default() })).ok_or(BadLine)
    }

    fn by(tags: &mut impl Tags) -> Option<Self> {
        Some(match tags.line()? {
            b"session_meta" => Self::SessionMeta,
            b"turn_context" => Self::TurnContext,
            b"token_usage_record" => Self::UsageRecord,
            b"compacted" => Self::Compacted,
            b"response_item" => match tags.payload()? {
                b"function_call" | b"custom_tool_call" => Self::ToolCall,
                b"function_call_output" | b"custom_tool_call_output" | b"tool_search_output" => {
                    Self::ToolOutput
                }
                b"tool_search_call" => Self::BuiltInCall("tool_search"),
                b"local_shell_call" => Self::BuiltInCall("local_shell"),
                b"message" => match tags.role()? {
                    b"user" => Self::UserMessage,
                    b"assistant" => Self::Reply,
                    _ => Self::Other,
                },
                _ => Self::Other,
            },
            b"event_msg" => match tags.payload()? {
                b"token_count" => Self::TokenCount,
                b"task_started" | b"turn_started" => Self::TurnStarted,
                b"task_complete" | b"turn_complete" => Self::TurnComplete,
                b"turn_aborted" => Self::TurnAborted,
                b"error" => Self::Error,
                b"thread_settings_applied" => Self::Settings,
                b"user_message" => Self::Prompt(Shape::Event),
                b"exec_command_end" => Self::CommandRan(Shape::Event),
                b"entered_review_mode" => Self::ReviewEntered,
                b"sub_agent_activity" | b"collab_agent_spawn_end" => Self::AgentActivity(Shape::Event),
                b"raw_response_completed" => Self::ReviewerUsage,
                b"thread_goal_updated" => Self::GoalUpdated,
                b"item_completed" => match tags.item()? {
                    b"UserMessage" => Self::Prompt(Shape::Item),
                    b"CommandExecution" => Self::CommandRan(Shape::Item),
                    b"SubAgentActivity" | b"CollabAgentToolCall" => Self::AgentActivity(Shape::Item),
                    b"EnteredReviewMode" => Self::ReviewEntered,
                    _ => Self::Other,
                },
                _ => Self::Other,
            },
            _ => Self::Other,
        })
    }
}

/// The unread part of a line. It is matched key by key from the first byte, so content cannot fake it.
struct Head<'a>(&'a [u8]);

impl<'a> Head<'a> {
    /// Moves past `lead` and the string that it opens.
    #[inline(always)]
    fn string(&mut self, lead: &[u8]) -> Option<&'a [u8]> {
        let value;
        (value, self.0) = string_after(lead, self.0)?;
        Some(value)
    }
}

impl Tags for Head<'_> {
    fn line(&mut self) -> Option<&[u8]> {
        self.string(OPENING)?;
        if let Some(rest) = self.0.strip_prefix(br#","ordinal":"#) {
            self.0 = &rest[rest.iter().position(|byte| !byte.is_ascii_digit())?..];
        }
        self.string(br#","type":""#)
    }

    fn payload(&mut self) -> Option<&[u8]> {
        self.string(br#","payload":{"type":""#)
    }

    fn role(&mut self) -> Option<&[u8]> {
        self.string(br#","id":""#);
        self.string(br#","role":""#)
    }

    fn item(&mut self) -> Option<&[u8]> {
        self.string(br#","thread_id":""#);
        self.string(br#","turn_id":""#);
        self.string(br#","item":{"type":""#)
    }
}

/// Parses once for each tag, since a key's type is known only when the tags outside it are.
struct Parsed<'a> {
    line: &'a [u8],
    tag: Text<'a>,
}

record! {
    struct Tagged<'a> {
        "type" required => tag: Text<'a>,
    }
}

impl<'a> Parsed<'a> {
    fn in_payload<P: Parse<'a>>(&mut self, tag: impl FnOnce(P) -> Text<'a>) -> Option<&[u8]> {
        record! {
            struct Outer<P> {
                "payload" required => payload: P,
            }
        }
        self.tag = tag(parse::<Outer<P>>(self.line).ok()?.payload);
        Some(self.tag.as_bytes())
    }
}

impl Tags for Parsed<'_> {
    fn line(&mut self) -> Option<&[u8]> {
        record! {
            struct Outer<'a> {
                "type" => tag: Option<Text<'a>>,
                "id" => id: Option<Ignored>,
                "record_type" => record_type: Option<Ignored>,
            }
        }
        let outer: Outer = parse(self.line).ok()?;
        // The earliest rollouts, which hold no usage, have a header and state lines without a type.
        self.tag = outer.tag.or_else(|| outer.id.or(outer.record_type).map(|_| Text::default()))?;
        Some(self.tag.as_bytes())
    }

    fn payload(&mut self) -> Option<&[u8]> {
        self.in_payload(|payload: Tagged| payload.tag)
    }

    fn role(&mut self) -> Option<&[u8]> {
        record! {
            struct Message<'a> {
                "role" required => role: Text<'a>,
            }
        }
        self.in_payload(|message: Message| message.role)
    }

    fn item(&mut self) -> Option<&[u8]> {
        self.in_payload(|completed: super::wire::Completed<Tagged>| completed.item.tag)
    }
}

//! What the first bytes of a line show for certain. Anything unusual shows nothing, and is parsed.

use super::report;
use super::wire::UserBlock;
use crate::jsonl::{self, Ignored, Scanner, record};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    User,
    Assistant,
    System,
    Progress,
    Attachment,
    CostState,
    Other,
}

impl Kind {
    pub fn named(name: &[u8]) -> Self {
        match name {
            b"user" => Self::User,
            b"assistant" => Self::Assistant,
            b"system" => Self::System,
            b"progress" => Self::Progress,
            b"attachment" => Self::Attachment,
            b"cost-state" => Self::CostState,
            _ => Self::Other,
        }
    }
}

/// The members of an object up to the first that is not a plain string, a boolean or null.
pub struct Head<'a> {
    /// The value of `type`, if it is among them.
    kind: Option<&'a [u8]>,
    /// The value of `isSidechain`, if it is in its usual place.
    pub is_side: Option<bool>,
    /// The object from the member at which the look ended.
    rest: &'a [u8],
}

impl<'a> Head<'a> {
    pub fn of_line(line: &'a [u8]) -> Self {
        let mut rest = line.strip_prefix(b"{").unwrap_or_default();
        // Comparing with the usual keys is quicker than finding each key's end.
        rest = past(br#""parentUuid":"#, rest);
        let is_side = rest.strip_prefix(br#""isSidechain":"#).map(|value| value.starts_with(b"true"));
        rest = past(br#""isSidechain":"#, rest);
        rest = past(br#""promptId":"#, rest);
        if let Some(key) = rest.strip_prefix(br#""userType":"external","#) {
            rest = past(br#""cwd":"#, key);
            rest = past(br#""sessionId":"#, rest);
            rest = past(br#""version":"#, rest);
            rest = past(br#""gitBranch":"#, rest);
        }
        Self { is_side, ..Self::from_member(rest) }
    }

    fn of(object: &'a [u8]) -> Self {
        Self::from_member(object.strip_prefix(b"{").unwrap_or_default())
    }

    fn from_member(rest: &'a [u8]) -> Self {
        let mut head = Self { kind: None, is_side: None, rest };
        while let Some((key, value, rest)) = plain_member(head.rest) {
            head.rest = rest;
            if key == b"type" {
                head.kind = Some(value);
                break;
            }
        }
        head
    }

    pub fn kind(&self) -> Option<Kind> {
        self.kind.map(Kind::named)
    }

    /// The head of the object under `key`, if that comes next.
    fn inside(&self, key: &[u8]) -> Option<Self> {
        let (found, value) = plain_string(self.rest)?;
        (found == key).then_some(Self::of(value.strip_prefix(b":")?))
    }

    /// True for a kind of line that never holds a fact.
    pub fn is_idle(&self) -> bool {
        let is_not =
            |head: Option<Self>, kind: &[u8]| head.and_then(|head| head.kind).is_some_and(|is| is != kind);
        match self.kind() {
            Some(Kind::Other) => true,
            Some(Kind::Progress) => {
                let data = self.inside(b"data");
                let quoted = data.as_ref().and_then(|data| data.inside(b"message"));
                is_not(data, b"agent_progress") || is_not(quoted, b"assistant")
            }
            Some(Kind::Attachment) | None => {
                let kind = self.inside(b"attachment").and_then(|attachment| attachment.kind);
                kind.is_some_and(|kind| kind != b"model_call" && kind != b"queued_command")
            }
            _ => false,
        }
    }

    /// The results in a line that reports no subagent and no background work. Their text is passed
    /// over, and so is the rest of the line.
    pub fn plain_tool_results(&self) -> Option<Vec<UserBlock<'a>>> {
        let blocks = self.rest.strip_prefix(br#""message":{"role":"user","content":"#)?;
        let is_result = Head::of(blocks.strip_prefix(b"[")?).kind == Some(b"tool_result");
        let mut scanner = (self.kind() == Some(Kind::User) && is_result).then(|| Scanner::new(blocks))?;
        scanner.value().ok().filter(|_| !report::may_name_work(scanner.rest))
    }
}

/// Whether Claude Code wrote the line, which may be cut short.
pub fn is_claudes(line: &[u8]) -> bool {
    record! {
        struct Marks {
            "isSidechain" => is_sidechain: Option<Ignored>,
            "sessionId" => session_id: Option<Ignored>,
            "message" => message: Option<Ignored>,
        }
    }

    let opens_a_session = [&b"queue-operation"[..], b"file-history-snapshot", b"api-request-route"];
    line.starts_with(br#"{"parentUuid":"#)
        || Head::of_line(line).kind.is_some_and(|kind| opens_a_session.contains(&kind))
        || jsonl::parse::<Marks>(line)
            .is_ok_and(|marks| marks.session_id.is_some() && marks.is_sidechain.or(marks.message).is_some())
}

/// Splits `"key":value,` into the key, the value and what follows the comma.
fn plain_member(bytes: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let (key, rest) = plain_string(bytes)?;
    plain_value(rest.strip_prefix(b":")?).map(|(value, rest)| (key, value, rest))
}

/// What follows a plain member with this key, if one comes first; else all.
#[inline(always)]
fn past<'a>(key: &[u8], bytes: &'a [u8]) -> &'a [u8] {
    bytes.strip_prefix(key).and_then(plain_value).map_or(bytes, |(_, rest)| rest)
}

#[inline(always)]
fn plain_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (value, rest) = plain_string(bytes).or_else(|| {
        let words = [&b"false"[..], b"true", b"null"];
        words.into_iter().find_map(|word| Some((word, bytes.strip_prefix(word)?)))
    })?;
    Some((value, rest.strip_prefix(b",")?))
}

/// Splits off a leading string, with any escapes as they are: a Windows path is plain enough.
#[inline(always)]
fn plain_string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    jsonl::string_after(b"\"", bytes)
}

//! What a user line is. The client writes many besides those that the user typed.

use super::wire::User;
use crate::jsonl::{Prose, Text};
use crate::model::{Name, Outcome};

pub const BEFORE_FOLDER: &str = "Base directory for this skill: ";

pub enum Said<'a> {
    Prompt,
    /// A command or skill that expands into a prompt.
    Command(Name),
    /// A further command on the same typed line.
    StackedCommand(Name),
    /// A built-in that runs in the client. Most call no model.
    LocalCommand(Name),
    /// A bare `/name`: after a caveat, a typed `context: fork` skill; otherwise a plain prompt.
    Slash(Name),
    /// `!cmd`, which newer versions answer.
    ShellCommand,
    /// Background work has something to report.
    Notification(Notice<'a>),
    /// A message from this teammate, or from the team's lead.
    Teammate(&'a str),
    /// A message from another session or from a chat channel, which nobody typed here.
    Outsider,
    /// A further task for a subagent.
    Coordinator,
    ToolResults,
    /// The text of a skill that was just loaded, and its folder.
    SkillText(String),
    StopBlocked,
    Interrupt,
    /// The warning that comes before a local command.
    Caveat,
    LocalOutput,
    LocalError,
    /// Other text that the client gives the model.
    Meta,
    /// Shell output, a compaction's summary and the like.
    Nothing,
}

/// The report of background work.
pub struct Notice<'a> {
    pub tool_use: Option<&'a str>,
    pub task: Option<&'a str>,
    /// How the work ended, if it has.
    pub outcome: Option<Outcome>,
    /// The size of a subagent's last call.
    pub tokens: Option<u64>,
}

impl<'a> Notice<'a> {
    pub const OPENING: &'static str = "<task-notification>";

    pub fn read(text: &'a str) -> Self {
        // The summary and the result could imitate what comes before and after them.
        let ids =
            ["<summary>", "<result>"].iter().fold(text, |text, tag| text.split(tag).next().unwrap_or(text));
        let usage = text.rsplit("</result>").next().and_then(|tail| between(tail, "<usage>", "</usage>"));
        let tokens = usage.and_then(|usage| between(usage, "_tokens>", "<")?.parse::<u32>().ok());
        Self {
            tool_use: between(ids, "<tool-use-id>", "</tool-use-id>"),
            task: between(ids, "<task-id>", "</task-id>"),
            outcome: match between(ids, "<status>", "</status>") {
                Some("completed") => Some(Outcome::Completed),
                Some("failed") => Some(Outcome::Failed),
                Some("killed" | "stopped") => Some(Outcome::Interrupted),
                _ => None,
            },
            tokens: tokens.filter(|&tokens| tokens > 0).map(u64::from),
        }
    }
}

impl<'a> Said<'a> {
    pub fn by(line: &'a User) -> Self {
        let blocks = &line.message.content.0;
        if blocks
            .first()
            .is_some_and(|block| block.tool_use_id.is_some() || block.kind.as_deref() == Some("tool_result"))
        {
            return Self::ToolResults;
        }
        // Images and an editor's context come before what was typed.
        let text = blocks.iter().rev().find_map(|block| block.text.as_ref());
        let sender = line.origin.as_ref().and_then(|origin| origin.kind.as_deref());
        let is_meta = line.is_meta == Some(true);
        let is_typed = line.prompt_source.as_deref().is_some_and(|source| source != "system");
        if let Some(teammate) = text.filter(|_| !is_typed).and_then(teammate_in) {
            return Self::Teammate(teammate);
        }
        match sender {
            Some("coordinator") => Self::Coordinator,
            Some("task-notification") => Self::Notification(Notice::read(text.map_or("", Prose::text))),
            Some("peer" | "channel") => Self::Outsider,
            _ if line.is_compact_summary == Some(true) => Self::Nothing,
            _ if is_meta => text.and_then(Self::injected).unwrap_or(Self::Meta),
            _ if is_typed => Self::Prompt,
            _ => text
                .and_then(|text| Self::injected(text).or_else(|| Self::unmarked(text, line)))
                .unwrap_or(Self::Prompt),
        }
    }

    /// Text of the client's, which older versions do not mark as such.
    fn injected(text: &Prose) -> Option<Self> {
        if text.starts_with(BEFORE_FOLDER)
            && let Some(folder) = skill_folder(text)
        {
            return Some(Self::SkillText(folder.to_owned()));
        }
        let openings = [
            ("Stop hook feedback:", Self::StopBlocked),
            ("[Request interrupted by user", Self::Interrupt),
            ("<local-command-caveat>", Self::Caveat),
            ("<local-command-stdout>", Self::LocalOutput),
            ("<local-command-stderr>", Self::LocalError),
            ("<bash-stdout>", Self::Nothing),
            ("<bash-stderr>", Self::Nothing),
            ("<user-memory-input>", Self::Nothing),
            ("<user-prompt-submit-hook>", Self::Nothing),
        ];
        openings.into_iter().find_map(|(opening, said)| text.starts_with(opening).then_some(said))
    }

    fn unmarked(text: &'a Prose, line: &User) -> Option<Self> {
        let name = || between(text.text(), "<command-name>", "</command-name>").and_then(command_name);
        if text.starts_with("<command-message>") {
            name().map(if line.stacked_expansion == Some(true) {
                Self::StackedCommand
            } else {
                Self::Command
            })
        } else if text.starts_with("<command-name>") {
            // No built-in has a colon in its name.
            name().map(|name| if name.contains(':') { Self::Command(name) } else { Self::LocalCommand(name) })
        } else if text.starts_with("/") {
            command_name(text.text()).map(Self::Slash)
        } else if text.starts_with(Notice::OPENING) {
            Some(Self::Notification(Notice::read(text.text())))
        } else {
            text.starts_with("<bash-input>").then_some(Self::ShellCommand)
        }
    }
}

/// The folder that the text of a skill opens with.
pub fn skill_folder(text: &str) -> Option<&str> {
    text.strip_prefix(BEFORE_FOLDER)?.lines().next().map(str::trim)
}

/// The sender of a message that opens with its tag, perhaps after one line of the client's.
fn teammate_in<'a>(text: &'a Prose) -> Option<&'a str> {
    const TAG: &str = "<teammate-message ";
    let is_introduced =
        ["Another Claude session sent", "A peer session sent"].iter().any(|words| text.starts_with(words));
    let message = if is_introduced {
        text.split_once('\n')?.1.trim_start()
    } else {
        text.starts_with(TAG).then(|| text.text())?
    };
    between(message.strip_prefix(TAG)?.split('>').next()?, "teammate_id=\"", "\"")
}

/// The name in `/name arguments` or `name`. A path is none.
pub fn command_name(text: &str) -> Option<Name> {
    let word = text.split_whitespace().next()?;
    let name = word.strip_prefix('/').unwrap_or(word);
    (!name.is_empty() && !name.contains('/')).then(|| Text(name.into()).name())
}

pub fn between<'a>(text: &'a str, opening: &str, closing: &str) -> Option<&'a str> {
    Some(text.split_once(opening)?.1.split_once(closing)?.0)
}

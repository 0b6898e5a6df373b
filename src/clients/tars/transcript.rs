//! A session's messages. They hold no usage: they only say which turn was at work, and when.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::inventory::{MIRROR, slug};
use super::names;
use super::workspace::{Skill, Workspace};
use crate::clients::Reader;
use crate::jsonl::{BadLine, Text};
use crate::model::{Facts, Invocation, Key, Name, Origin, Outcome, Session, SkillUse, Time, ToolUse, Turn};

/// How long after its reply a session's last turn still takes calls.
const AFTERMATH_MS: i64 = 15_000;
/// A prompt that comes later than this after a summary did not set it off.
const COMPACTION_MS: i64 = 120_000;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    role: Text<'a>,
    content: Option<Text<'a>>,
    timestamp: Text<'a>,
    tool_name: Option<Text<'a>>,
    tool_args: Option<Text<'a>>,
    tool_is_error: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Transcript {
    session: Name,
    turn: Option<Current>,
    /// When a summary was begun. It stands first in the file, though the prompt that set it off comes later.
    summarised: Option<Time>,
    #[serde(skip)]
    workspace: Arc<Workspace>,
}

#[derive(Serialize, Deserialize)]
struct Current {
    key: Key,
    start: Time,
    /// A hash of the slug of the skill that was typed, or of a slash word that may be one.
    typed: Option<Key>,
    is_command: bool,
    has_loaded_skill: bool,
    tools: i64,
    /// When it let go of the session, once it has replied.
    released: Option<Time>,
}

impl Reader for Transcript {
    const OPENING: &'static [u8] = br#"{"role":"#;

    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let message: Message = serde_json::from_slice(line).map_err(|_| BadLine)?;
        let time = Time::parse(&message.timestamp).ok_or(BadLine)?;
        match &*message.role {
            "user" => self.prompt(message.text(), time, facts),
            "assistant" => self.reply(time, facts),
            "system" if message.text().contains("[COMPACTION SUMMARY]") => self.summarised = Some(time),
            "tool" => {
                self.tool(&message, time, facts);
                if let Some(slug) = message.skill_read() {
                    self.skill_read(slug, time, facts);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Transcript {
    pub fn new(session: &str) -> Self {
        Self { session: Name::new(session), turn: None, summarised: None, workspace: Arc::default() }
    }

    pub fn within(self, workspace: Arc<Workspace>) -> Self {
        Self { workspace, ..self }
    }

    /// A subagent's task and a scheduled prompt look like typed ones, and their calls go elsewhere. So
    /// a turn is `Typed` only on evidence; any other is a run once it has a call.
    fn prompt(&mut self, text: &str, time: Time, facts: &mut Facts) {
        let key = Key::of("tars turn").and(self.session.as_str()).and_number(time.0);
        let at_work = names::at_work(&self.session);
        let is_typed_into = !self.workspace.is_subagent(&self.session);
        match &self.turn {
            // Usage from before the first prompt is of turns that were compacted away.
            None => [at_work, names::just_ended(&self.session)]
                .into_iter()
                .for_each(|name| facts.vacate(name, Time(0))),
            // No turn is missing between these two, so the gap is not left vacant.
            Some(Current { key: last, released: Some(released), .. }) => {
                facts.alias(at_work, *released, if *released < time { *last } else { key });
            }
            Some(unanswered) if is_typed_into => {
                let outcome = Some((time, Outcome::Failed));
                facts.turn(unanswered.key, Turn { origin: Origin::Typed, outcome, ..Turn::default() });
            }
            Some(_) => {}
        }
        facts.alias(at_work, time, key);
        if let Some(upstream) = self.workspace.upstream(&self.session) {
            facts.drive(upstream, time, Some(key));
        }
        let summarised = self.summarised.take_if(|summarised| *summarised <= time);
        if let Some(summarised) = summarised.filter(|began| time <= began.plus_ms(COMPACTION_MS)) {
            facts.vacate(names::compacting(), Time(0));
            facts.alias(names::compacting(), summarised, key);
            facts.vacate(names::compacting(), time.plus_ms(1));
        }

        let word = slash_word(text).filter(|_| is_typed_into);
        let skill = word.and_then(|word| self.workspace.invoked_by(word));
        let opened = Turn {
            session: Some(Session::Origin(self.session.clone())),
            start: Some(time),
            opening_bytes: text.len() as u64,
            folder: self.workspace.working_folder(&self.session),
            notes: skill.and_then(|skill| skill.note_at(time)).into_iter().collect(),
            ..skill.map(Skill::identity).map(command).unwrap_or_default()
        };
        facts.turn(key, opened);
        let typed = word.map(|word| hash(&skill.map_or_else(|| slug(word), |skill| skill.slug.clone())));
        let is_command = skill.is_some();
        self.turn = Some(Current {
            key,
            start: time,
            typed,
            is_command,
            has_loaded_skill: false,
            tools: 0,
            released: None,
        });
    }

    /// The turn lets go of the session, since the next may be compacted away before it is ever read.
    fn reply(&mut self, time: Time, facts: &mut Facts) {
        let (at_work, just_ended) = (names::at_work(&self.session), names::just_ended(&self.session));
        let (outcome, released) = (Some((time, Outcome::Completed)), time.plus_ms(1));
        facts.vacate(at_work, released);
        let Some(turn) = &mut self.turn else {
            // Compaction has cut this reply from its prompt, which an earlier scan may have seen.
            let causes = names::causes(&self.session, None);
            let ending = Turn { start: Some(time), causes, outcome, ..Turn::default() };
            return facts.turn(Key::of("tars reply").and(self.session.as_str()).and_number(time.0), ending);
        };
        if let Some(earlier) = turn.released.replace(released).filter(|&earlier| earlier < released) {
            facts.alias(at_work, earlier, turn.key);
        }
        facts.alias(just_ended, time, turn.key);
        facts.vacate(just_ended, time.plus_ms(AFTERMATH_MS));
        facts.turn(turn.key, Turn { outcome, ..Turn::default() });
    }

    /// A tool's line does not say which call asked for it, so it has uses and no cost.
    fn tool(&mut self, message: &Message, time: Time, facts: &mut Facts) {
        let (Some(turn), Some(name)) = (&mut self.turn, &message.tool_name) else { return };
        turn.tools += 1;
        let key = turn.key.and_number(turn.tools);
        facts.tool(turn.key, ToolUse { key, name: name.name(), time, ..ToolUse::default() });
        for launcher in message.launched().map(names::launcher) {
            facts.vacate(launcher, Time(0));
            facts.alias(launcher, turn.start, turn.key);
        }
    }

    fn skill_read(&mut self, slug: Name, time: Time, facts: &mut Facts) {
        let Some(turn) = &mut self.turn else { return };
        let (key, installed) = (hash(&slug), self.workspace.with_slug(&slug));
        let skill = installed.map_or_else(|| Invocation::named(slug), Skill::identity);
        if turn.typed == Some(key) && turn.is_command {
            return;
        }
        // This confirms a command that is no longer installed.
        if turn.typed == Some(key) && installed.is_none_or(Skill::is_invocable) {
            return facts.turn(turn.key, command(skill));
        }
        // Tool lines bear the time of the turn's end. Models read a skill first, so the first takes the turn.
        let time = if std::mem::replace(&mut turn.has_loaded_skill, true) { time } else { turn.start };
        let notes = installed.and_then(|skill| skill.note_at(turn.start)).into_iter().collect();
        facts.turn(turn.key, Turn { skills: vec![SkillUse { key, time, skill }], notes, ..Turn::default() });
    }
}

impl Message<'_> {
    fn text(&self) -> &str {
        self.content.as_deref().unwrap_or_default()
    }

    /// The ids of the runs and sessions that this tool started. Its result may be cut short, so it is not parsed.
    fn launched(&self) -> impl Iterator<Item = &str> {
        let tool = self.tool_name.as_deref().unwrap_or_default();
        let is_spawn = tool.starts_with("session") && self.text().starts_with(r#"{"accepted":true"#);
        let result = if is_spawn || tool.starts_with("subagents") { self.text() } else { "" };
        let values = [r#""run_id":""#, r#""session_id":""#].map(|key| result.split(key).skip(1));
        values.into_iter().flatten().filter_map(|rest| Some(rest.split_once('"')?.0))
    }

    /// The slug of the skill whose copy this tool call read. The arguments may be cut short, so they
    /// are not parsed.
    fn skill_read(&self) -> Option<Name> {
        // 0.28 has no flag, and gives a message in place of the file.
        let has_failed = || self.tool_is_error == Some(true) || self.text().starts_with(r#"{"message":"#);
        if self.tool_name.as_deref()? != "read_file" || has_failed() {
            return None;
        }
        let (_, below) = self.tool_args.as_deref()?.split_once(MIRROR)?;
        let mut parts = below.split(['/', '\\', '"']).filter(|part| !part.is_empty());
        let folder = Text(parts.next()?.into()).name();
        (parts.next()? == "SKILL.md").then(|| slug(&folder))
    }
}

fn slash_word(text: &str) -> Option<&str> {
    text.split_whitespace().next()?.strip_prefix('/').filter(|word| !word.contains('/'))
}

fn hash(slug: &str) -> Key {
    Key::of("tars skill").and(slug)
}

fn command(skill: Invocation) -> Turn {
    Turn { origin: Origin::Typed, command: Some(skill), ..Turn::default() }
}

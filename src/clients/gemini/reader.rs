//! Where the turns of a session's file begin, and what caused each.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::keys::{self, rank};
use super::places::{self, Workplace};
use super::prompt::Prompt;
use super::thread::{Thread, call_of};
use super::wire::{self, Record, ToolCall};
use crate::clients::{Reader, Skim};
use crate::jsonl::{BadLine, Text};
use crate::model::{Call, Claim, Facts, Invocation, Key, Name, Origin, Outcome, Session, Time, Turn};

/// The client's own "Please continue." comes sooner after a reply than anyone reads it and types.
const NUDGE_MS: i64 = 10_000;
/// A hook's reason follows the warning of its block at once. A block of another event has none.
const REASON_MS: i64 = 2_000;

/// Reads a line file line by line, or an older document as one record.
#[derive(Default, Serialize, Deserialize)]
pub struct Chat {
    session: Name,
    /// What is older than this was imported from another session.
    began: Option<Time>,
    /// The name of the file's folder, which for a subagent is its parent's session.
    folder: Option<Name>,
    is_subagent: bool,
    #[serde(skip)]
    workplace: Workplace,
    thread: Option<Thread>,
    /// The prompt of that turn, until the session is resumed or compressed.
    answered: Option<Prompt>,
    /// Opens a turn if a call comes next. The history that a compression writes again never gets one.
    waiting: Option<Prompt>,
    /// A skill that was typed, which is loaded just before its prompt.
    typed_skill: Option<Invocation>,
    blocked: Option<Time>,
    /// When the main thread's name last changed hands.
    named: Time,
}

impl Reader for Chat {
    const OPENING: &'static [u8] = br#"{"id":""#;

    /// What an edit removes was billed all the same.
    fn skim(&mut self, line: &[u8], _facts: &mut Facts) -> Skim {
        Skim::skipped_if(line.starts_with(br#"{"$patch":"#))
    }

    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let text = Text::lossy(line);
        let record: Record = serde_json::from_str(&text).map_err(|_| BadLine)?;
        if record.edit.is_some() {
            Ok(())
        } else if let Some(set) = &record.set {
            if let Some(session) = &set.session_id {
                (self.session, self.answered, self.blocked) = (session.name(), None, None);
            }
            set.messages.as_ref().map_or(Ok(()), |history| self.read_history(history, facts))
        } else if let Some(session) = record.session_id.as_ref().filter(|_| record.speaker.is_none()) {
            self.session = session.name();
            self.began = wire::time(record.start_time.as_ref()).ok();
            self.is_subagent = record.session_kind.map_or(self.is_subagent, |kind| &*kind == "subagent");
            self.read_messages(record.messages.as_deref().unwrap_or_default(), facts)
        } else {
            self.read_message(&record, facts)
        }
    }
}

impl Chat {
    /// The path stands in for a header that is torn.
    pub fn at(path: &Path) -> Self {
        let folder = places::parent_session(path).map(Name::new);
        Self {
            session: Name::new(path.file_stem().unwrap_or_default().to_string_lossy()),
            is_subagent: folder.is_some() && places::chats_above(path).is_some(),
            folder,
            ..Self::default()
        }
    }

    pub fn in_project(self, workplace: Workplace) -> Self {
        Self { workplace, ..self }
    }

    /// One bad message is reported, and costs none of the others.
    fn read_messages(&mut self, messages: &[&RawValue], facts: &mut Facts) -> Result<(), BadLine> {
        let mut outcome = Ok(());
        for &message in messages {
            let message = wire::inside(Some(message)).ok_or(BadLine);
            outcome = outcome.and(message.and_then(|message| self.read_message(&message, facts)));
        }
        outcome
    }

    /// A whole history, of which any part may have been read before.
    fn read_history(&mut self, history: &[&RawValue], facts: &mut Facts) -> Result<(), BadLine> {
        let mut again = Self {
            session: self.session.clone(),
            began: self.began,
            folder: self.folder.clone(),
            is_subagent: self.is_subagent,
            workplace: self.workplace.clone(),
            ..Self::default()
        };
        let outcome = again.read_messages(history, facts);
        if again.thread.as_ref().map(Thread::clock) > self.thread.as_ref().map(Thread::clock) {
            *self = again;
        } else {
            (self.waiting, self.named) = (again.waiting.or(self.waiting.take()), self.named.max(again.named));
            if self.waiting.is_none() {
                self.keep_turn(self.named, facts);
            }
        }
        outcome
    }

    fn read_message(&mut self, message: &Record, facts: &mut Facts) -> Result<(), BadLine> {
        let time = wire::time(message.timestamp.as_ref())?;
        let key = keys::message(message.id.as_deref().unwrap_or_default(), time);
        match message.speaker.as_deref().ok_or(BadLine)? {
            "gemini" => self.read_reply(message, key, time, facts),
            // Usage under a name that we do not know must not be lost in silence.
            _ if message.tokens.is_some() => return Err(BadLine),
            "user" => {
                if let Some(prompt) = Prompt::of(message, key, time) {
                    self.read_prompt(prompt, facts);
                }
            }
            speaker => self.read_notice(speaker, &wire::texts(message.content), time, facts),
        }
        Ok(())
    }

    fn read_notice(&mut self, speaker: &str, texts: &[Text], time: Time, facts: &mut Facts) {
        let says = |opening| texts.first().is_some_and(|text| text.starts_with(opening));
        let Some(thread) = self.thread.as_mut().filter(|_| self.waiting.is_none()) else { return };
        if says("Agent execution blocked") {
            self.blocked = Some(time);
        } else if says("Request cancelled") || says("Agent execution stopped") {
            thread.cut_short(Outcome::Interrupted, facts);
        } else if speaker == "error" {
            thread.cut_short(Outcome::Failed, facts);
        }
    }

    fn read_prompt(&mut self, prompt: Prompt, facts: &mut Facts) {
        let was_blocked = self.blocked.take().is_some_and(|time| prompt.time <= time.plus_ms(REASON_MS));
        if self.is_subagent {
            self.waiting.get_or_insert(prompt);
            return;
        }
        if let Some(thread) = self.thread.as_mut().filter(|_| self.waiting.is_none()) {
            let answered = self.answered.as_ref().filter(|_| thread.outcome == Outcome::Completed);
            if was_blocked || prompt.is_reason_after(answered) {
                return thread.force_on(facts);
            }
            if answered.is_some()
                && prompt.is_please_continue
                && prompt.time <= thread.clock().plus_ms(NUDGE_MS)
            {
                return;
            }
        }
        // The guard is asked before the first call, and must not take the last run for this one.
        self.named = prompt.time.max(self.named.plus_ms(1));
        let name = keys::main_thread(&self.session);
        if prompt.command.is_some() {
            facts.turn(keys::turn(prompt.key), self.turn_of(&prompt));
            facts.alias(name, self.named, keys::turn(prompt.key));
        } else {
            facts.vacate(name, self.named);
        }
        self.waiting = Some(prompt);
    }

    fn read_reply(&mut self, message: &Record, key: Key, time: Time, facts: &mut Facts) {
        let called = message.tokens.as_ref().map(|_| time);
        let (typed, tools): (Vec<&ToolCall>, _) =
            message.tool_calls.iter().flatten().partition(|tool| tool.is_typed_skill(called));
        if let Some(skill) = typed.last().and_then(|tool| tool.loaded_skill()) {
            self.typed_skill = Some(skill);
        }
        let is_made_up =
            called.is_none() && (message.model.is_none() || (tools.is_empty() && !typed.is_empty()));
        if is_made_up {
            if self.waiting.take().is_some() {
                self.keep_turn(time, facts);
            }
            return;
        }
        let is_rewritten =
            self.thread.as_ref().and_then(|thread| thread.last.as_ref()).map(|last| last.key) == Some(key);
        if !is_rewritten {
            let since =
                self.waiting.as_ref().map(|prompt| prompt.time).or(self.thread.as_ref().map(|it| it.start));
            if let Some(thread) = self.thread.as_ref().filter(|_| Some(time) < since) {
                // A message of an earlier turn has changed.
                let copy = call_of(message, key, time).map(|call| Call { claim: Claim::Copy, ..call });
                return copy.into_iter().for_each(|copy| facts.call(thread.turn, copy));
            }
            self.open(key, time, facts);
        }
        if let Some(thread) = &mut self.thread {
            thread.reply(message, key, time, &tools, facts);
        }
    }

    /// Opens the turn that a new reply belongs to, unless it is open already.
    fn open(&mut self, reply: Key, time: Time, facts: &mut Facts) {
        let prompt = self.waiting.take();
        self.blocked = None;
        if self.thread.is_some() && (self.is_subagent || prompt.is_none()) {
            return;
        }
        let (key, mut turn, claim) = match &prompt {
            _ if self.is_subagent => self.task(prompt.as_ref(), time),
            Some(prompt) => (
                keys::turn(prompt.key),
                Turn { origin: Origin::Typed, ..self.turn_of(prompt) },
                Claim::MainThread,
            ),
            // Its prompt is not in this source.
            None => (keys::turn(reply), self.turn_at(time), Claim::Copy),
        };
        if let Some(earlier) = &mut self.thread {
            earlier.cut_short(Outcome::Interrupted, facts);
            turn.previous = Some(earlier.turn).filter(|&earlier| earlier != key);
        }
        let thread = Thread::open(key, turn, claim, facts);
        let start = thread.start;
        (self.thread, self.answered, self.typed_skill) = (Some(thread), prompt, None);
        self.keep_turn(start, facts);
    }

    /// Gives the main thread's name to the turn in progress.
    fn keep_turn(&mut self, time: Time, facts: &mut Facts) {
        if let Some(thread) = self.thread.as_ref().filter(|_| !self.is_subagent) {
            self.named = time.max(self.named.plus_ms(1));
            facts.alias(keys::main_thread(&self.session), self.named, thread.turn);
        }
    }

    /// The parent names a subagent only once it has ended, and 0.38 never does.
    fn task(&self, prompt: Option<&Prompt>, time: Time) -> (Key, Turn, Claim) {
        let parent = self.folder.as_ref().unwrap_or(&self.session);
        let key = keys::task(parent, &self.session);
        let turn = Turn {
            origin: Origin::Task,
            session: Some(Session::FoundIn(parent.clone())),
            causes: vec![(rank::AGENT, key), (rank::MAIN_THREAD, keys::main_thread(parent))],
            ..self.turn_at(self.began.or(prompt.map(|prompt| prompt.time)).unwrap_or(time))
        };
        (key, turn, Claim::SideThread)
    }

    /// Until a call makes it a typed one, no report shows it.
    fn turn_of(&self, prompt: &Prompt) -> Turn {
        let command = prompt.command.as_ref().map(|name| match &self.typed_skill {
            Some(skill) if skill.name == *name => skill.clone(),
            _ => Invocation::named(name.clone()),
        });
        Turn { command, opening_bytes: prompt.bytes, ..self.turn_at(prompt.time) }
    }

    fn turn_at(&self, time: Time) -> Turn {
        let is_imported = self.began.is_none_or(|began| time < began);
        let session = if is_imported { Session::FoundIn } else { Session::Origin };
        let Workplace { folder, project } = self.workplace.clone();
        Turn {
            session: Some(session(self.session.clone())),
            start: Some(time),
            folder,
            project,
            ..Turn::default()
        }
    }
}

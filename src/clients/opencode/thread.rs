//! One session's messages, in the order of their creation, into facts.
//!
//! Each user message is a turn. Rows change in place and the log comes late, so a turn is called typed only
//! on evidence: until then it continues the run before it.

use serde::{Deserialize, Serialize};

use super::wire::{Kind, Message, Part, Role, Session, ToolState, Usage};
use crate::clients::{Reader, SkillPath};
use crate::jsonl::{BadLine, Text};
use crate::model::{self, Call, Claim, Facts, Invocation, Key, Money, Name, Origin, Outcome};
use crate::model::{SkillUse, Time, ToolUse, Turn};

/// How a background subagent's result begins, when it wakes its parent.
const WAKE_UP: &str = "<task id=\"";

/// A session, or one of its messages with all its parts, as [`super::feed`] writes it.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Record<'a> {
    id: Text<'a>,
    session: Option<Session>,
    /// For a fork: the original of the last user message that it has copied.
    continues: Option<Text<'a>>,
    message: Option<Message<'a>>,
    #[serde(default)]
    parts: Vec<Part<'a>>,
    /// The session's latest command in the log, with its time.
    logged: Option<(Time, Text<'a>)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Thread {
    session: Session,
    /// The latest user message's turn, and its time.
    turn: Option<Key>,
    prompted: Time,
    /// When the latest reply began and ended. One that never ended has [`Time::MAX`].
    replied: Time,
    busy_until: Time,
    /// A prompt that came during a reply with no end. It steers if that reply is still going on, and was
    /// typed anew if the client died in it.
    undecided: Option<(Key, Time)>,
    /// The turn that is at work, and when it last showed that.
    unfinished: Option<(Key, Time)>,
    /// The latest compaction's turn, and why it was made.
    compaction: Option<(Key, Compaction)>,
    /// The next user message is the client's copy of a prompt that overflowed.
    is_replay_due: bool,
    skill: Option<Name>,
    /// The sessions that were given a task, for whoever feeds the thread.
    #[serde(skip)]
    pub children: Vec<Name>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Compaction {
    Typed,
    Automatic,
    Overflow,
}

/// The alias of a session's latest run, or of a subagent's latest task.
pub fn latest_turn_in(session: &str) -> Key {
    Key::of("opencode thread").and(session)
}

/// The alias of the turn that last gave a task to a child session.
fn caller_of(child: &str) -> Key {
    Key::of("opencode caller").and(child)
}

fn turn_key(user_message: &str) -> Key {
    Key::of("opencode turn").and(user_message)
}

impl Reader for Thread {
    const OPENING: &'static [u8] = br#"{"id":"#;

    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let line = Text::lossy(line);
        let record: Record = serde_json::from_str(&line).map_err(|_| BadLine)?;
        if !record.parts.iter().all(Part::is_sound) {
            return Err(BadLine);
        }
        match &record.message {
            None => {
                self.session = record.session.ok_or(BadLine)?;
                self.turn = self.turn.or(record.continues.as_deref().map(turn_key));
            }
            // A fork's copy keeps its time.
            Some(message) if message.time.created.0 < self.session.time.created => {}
            Some(message) if message.role == Role::User => self.prompt(&record, message, facts),
            Some(message) => self.reply(&record, message, message.prompt.as_deref().ok_or(BadLine)?, facts),
        }
        Ok(())
    }
}

impl Thread {
    /// When the latest reply began. No message before that one will change.
    pub fn replied(&self) -> Time {
        self.replied
    }

    fn blank_turn(&self) -> Turn {
        let session = Some(model::Session::Origin(self.session.id.clone()));
        Turn { session, folder: self.session.directory.clone(), ..Turn::default() }
    }

    fn prompt(&mut self, record: &Record, message: &Message, facts: &mut Facts) {
        let (key, time) = (turn_key(&record.id), message.time.created.0);
        let texts = || record.parts.iter().filter_map(|part| part.text.as_deref());
        let opening_bytes = texts().map(|text| text.len() as u64).sum();
        let mut turn = Turn { start: Some(time), opening_bytes, ..self.blank_turn() };
        let is_during_reply = time < self.busy_until;
        let is_replay = !is_during_reply && std::mem::take(&mut self.is_replay_due);
        let compaction = record.parts.iter().find(|part| part.kind == Kind::Compaction).map(Compaction::of);
        self.compaction = compaction.map(|why| (key, why)).or(self.compaction);
        let is_users = match compaction {
            Some(why) => why == Compaction::Typed,
            None => !is_replay && record.parts.iter().any(|part| part.synthetic != Some(true)),
        };
        if let Some(parent) = &self.session.parent {
            turn.causes = vec![(0, caller_of(&self.session.id)), (1, latest_turn_in(parent))];
            (turn.previous, turn.agent) = (self.turn, message.agent.as_ref().map(Text::name));
            let skill = self.skill.take().filter(|_| !is_users && !record.parts.is_empty());
            self.open(key, time, Origin::Task, Outcome::Completed, facts);
            self.skill = skill;
        } else {
            // Only a fork's first turn follows one of another session.
            turn.previous = self.turn.filter(|_| self.prompted == Time::default());
            turn.command = is_users.then(|| self.command(record, compaction.is_some())).flatten();
            if is_users && (turn.command.is_some() || !is_during_reply) {
                let is_takeover = is_during_reply && self.busy_until != Time::MAX;
                let earlier = if is_takeover { Outcome::Completed } else { Outcome::Interrupted };
                self.open(key, time, Origin::Typed, earlier, facts);
            } else {
                let waker = texts().find_map(|text| text.strip_prefix(WAKE_UP)?.split('"').next());
                turn.causes.extend(waker.filter(|_| !is_users).map(|child| (0, caller_of(child))));
                turn.causes.push((1, latest_turn_in(&self.session.id)));
                self.skill.take_if(|_| waker.is_some() || record.parts.is_empty());
                if is_users && self.busy_until == Time::MAX {
                    self.undecided = Some((key, time));
                }
            }
        }
        facts.turn(key, turn);
        (self.turn, self.prompted) = (Some(key), time);
    }

    /// The database has only a command's text. A command in the log names the user message that follows it.
    fn command(&self, record: &Record, is_compaction: bool) -> Option<Invocation> {
        if is_compaction {
            return Some(Invocation::built_in("compact"));
        }
        let own = |part: &Part| match part.kind {
            Kind::Subtask => part.command.as_ref().map(Text::name),
            _ => part.stamp(),
        };
        let logged = record.logged.as_ref().filter(|(time, _)| *time > self.prompted);
        let name = record.parts.iter().find_map(own).or_else(|| logged.map(|(_, name)| name.name()));
        name.filter(|name| !name.is_empty()).map(Invocation::named)
    }

    /// Begins a run or a task. If the one before it has no end on record, that ended as `earlier`.
    fn open(&mut self, key: Key, time: Time, origin: Origin, earlier: Outcome, facts: &mut Facts) {
        if let Some((turn, last_seen)) = self.unfinished.replace((key, time)) {
            facts.outcome(turn, last_seen, earlier);
        }
        facts.turn(key, Turn { origin, ..Turn::default() });
        facts.alias(latest_turn_in(&self.session.id), time, key);
        (self.skill, self.undecided) = (None, None);
    }

    fn reply(&mut self, record: &Record, message: &Message, prompt: &str, facts: &mut Facts) {
        let (turn, began) = (turn_key(prompt), message.time.created.0);
        if let Some((key, time)) = self.undecided {
            self.open(key, time, Origin::Typed, Outcome::Interrupted, facts);
        }
        if self.turn != Some(turn) {
            facts.turn(turn, self.blank_turn());
            (self.turn, self.skill) = (Some(turn), None);
        }
        let ended = message.time.completed.map(|time| time.0);
        (self.replied, self.busy_until) = (began, ended.unwrap_or(Time::MAX));

        // A step's parts end with its call. Those of an aborted one have none.
        let mut calls = 0;
        for step in record.parts.split_inclusive(|part| part.kind == Kind::StepFinish) {
            let key = Key::of("opencode call").and(&record.id).and_number(calls);
            let end = step.last().filter(|part| part.kind == Kind::StepFinish);
            let call =
                end.and_then(|end| self.call(key, message, end.tokens.as_ref()?, end.cost, &end.reason));
            calls += i64::from(call.is_some());
            let asker = call.as_ref().map(|call| call.key);
            call.into_iter().for_each(|call| facts.call(turn, call));
            for part in step.iter().filter(|part| part.kind == Kind::Tool) {
                self.tool(part, &record.id, turn, asker, began, facts);
            }
        }
        if calls == 0
            && let Some(call) = self.repeated_call(record, message)
        {
            facts.call(turn, call);
            calls = 1;
        }
        self.note_ending(turn, message, calls > 0, facts);
    }

    /// A message repeats its call, which serves if the part is lost.
    fn repeated_call(&self, record: &Record, message: &Message) -> Option<Call> {
        let key = Key::of("opencode call").and(&record.id).and_number(0);
        let call = self.call(key, message, message.tokens.as_ref()?, message.cost, &message.finish)?;
        // The message's own parts may have loaded a skill since.
        let has_loaded = record.parts.iter().any(|part| part.tool.as_deref() == Some("skill"));
        Some(Call { skill: call.skill.clone().filter(|_| !has_loaded), ..call })
    }

    fn call(
        &self,
        key: Key,
        message: &Message,
        usage: &Usage,
        cost: Option<f64>,
        reason: &Option<Text>,
    ) -> Option<Call> {
        let tokens =
            Some(usage.tokens(self.session.version.as_deref())).filter(|tokens| !tokens.is_zero())?;
        // A message ends only when its tools have, which can be long after its call.
        let ended = message.time.completed.filter(|_| reason.as_deref() != Some("tool-calls"));
        // The client writes 0 for a model that it has no price for.
        let cost = cost.map(Money::from_dollars).filter(|&cost| cost > Money::ZERO);
        let is_billed = message.provider.as_ref().is_some_and(|it| it.starts_with("github-copilot"));
        Some(Call {
            key,
            time: ended.unwrap_or(message.time.created).0,
            model: message.model.as_ref().map(Text::model).unwrap_or_default(),
            skill: self.skill.clone(),
            tokens,
            billed: cost.filter(|_| is_billed),
            estimate: cost,
            compaction: message.is_summary(),
            claim: Claim::Sole,
            ..Call::default()
        })
    }

    fn tool(
        &mut self,
        part: &Part,
        reply: &str,
        turn: Key,
        call: Option<Key>,
        time: Time,
        facts: &mut Facts,
    ) {
        let (Some(name), Some(state)) = (&part.tool, &part.state) else { return };
        let key = Key::of("opencode tool").and(reply).and(part.tool_id.as_deref().unwrap_or(name));
        if call.is_some() {
            facts
                .tool(turn, ToolUse { key, name: name.name(), call, time, result_size: state.result_size() });
        }
        if &**name == "task" {
            self.give_task(key, state, turn, time, facts);
        } else if &**name == "skill"
            && state.is_completed()
            && let Some((name, folder)) = state.skill()
        {
            let skill = SkillPath::parse(folder.as_deref().unwrap_or_default()).invocation(&name);
            self.skill = Some(skill.name.clone());
            facts.turn(turn, Turn { skills: vec![SkillUse { key, time, skill }], ..Turn::default() });
        }
    }

    fn give_task(&mut self, key: Key, state: &ToolState, turn: Key, time: Time, facts: &mut Facts) {
        let Some(child) = state.child() else { return };
        facts.alias(caller_of(&child), time, turn);
        if state.is_completed() {
            let (origin, causes) = (Origin::Task, vec![(0, caller_of(&child))]);
            facts.turn(key, Turn { origin, causes, start: Some(time), is_stand_in: true, ..Turn::default() });
        }
        self.children.push(child);
    }

    fn note_ending(&mut self, turn: Key, message: &Message, has_called: bool, facts: &mut Facts) {
        let time = message.time.completed.unwrap_or(message.time.created).0;
        let compaction = self.compaction.filter(|&(key, _)| key == turn).map(|(_, why)| why);
        let outcome =
            match (message.error.as_ref().map(|error| error.name.as_deref()), message.finish.as_deref()) {
                (Some(Some("MessageAbortedError")), _) => Outcome::Interrupted,
                (Some(_), _) | (_, Some("error")) => Outcome::Failed,
                (_, None | Some("tool-calls" | "unknown")) => Outcome::Open,
                _ => Outcome::Completed,
            };
        let is_summarised = message.is_summary() && outcome == Outcome::Completed;
        self.is_replay_due |= is_summarised && compaction == Some(Compaction::Overflow);
        let goes_on = is_summarised && compaction != Some(Compaction::Typed);
        if outcome != Outcome::Open && !goes_on {
            facts.outcome(turn, time, outcome);
            self.unfinished = None;
        } else if has_called {
            // A shell command that the user ran is a reply too, but no work of the model's.
            self.unfinished = Some((turn, time));
        }
    }
}

impl Compaction {
    fn of(part: &Part) -> Self {
        match (part.auto, part.overflow) {
            (Some(false), _) => Self::Typed,
            (_, Some(true)) => Self::Overflow,
            _ => Self::Automatic,
        }
    }
}

//! The state machine over one rollout.

mod usage;

use serde::{Deserialize, Serialize};

use super::counter::Counter;
use super::goal::Goal;
use super::kind::{self, Kind, Shape};
use super::thread::Thread;
use super::turn::{Current, Setting};
use super::wire::{
    AgentActivity, Boundary, CommandRan, Compacted, Completed, Context, Line, Message, PromptEvent,
    SessionMeta, Settings, ToolCall, ToolItem,
};
use super::{children, tools};
use crate::clients::{Reader, Skim, shell};
use crate::jsonl::{BadLine, Ignored, Parse, Prose, Text, parse};
use crate::model::{Call, Facts, Name, Outcome, Tier, Time};

#[derive(Default, Serialize, Deserialize)]
pub struct Rollout {
    thread: Thread,
    setting: Setting,
    counter: Counter,
    goal: Goal,
    /// `None` before the first turn, and within copied history.
    turn: Option<Current>,
    in_copy: bool,
    /// The turn before, if it was interrupted: its last call may show only in the next total.
    interrupted: Option<Current>,
    was_aborted: bool,
    /// The model has answered in this file, so a total need not be the inherited one.
    answered: bool,
    /// A fork's first event, which came after a prompt but before any answer.
    doubtful: Option<Call>,
}

/// Where a line stands in its rollout.
#[derive(Clone, Copy)]
struct At {
    time: Time,
    ordinal: Option<u64>,
}

fn payload<'a, P: Parse<'a>>(line: &'a [u8]) -> Result<(At, P), BadLine> {
    let Line { timestamp, ordinal, payload } = parse(line)?;
    Ok((At { time: timestamp.0, ordinal: ordinal.map(|ordinal| ordinal.0) }, payload))
}

fn in_shape<'a, P: Parse<'a>>(shape: Shape, line: &'a [u8]) -> Result<(At, P), BadLine> {
    match shape {
        Shape::Event => payload(line),
        Shape::Item => payload(line).map(|(at, Completed { item })| (at, item)),
    }
}

impl Reader for Rollout {
    const OPENING: &'static [u8] = kind::OPENING;

    fn skim(&mut self, line: &[u8], _facts: &mut Facts) -> Skim {
        Skim::skipped_if(Kind::by_head(line).is_some_and(|kind| !self.wants(kind, line)))
    }

    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        match Kind::of(line)? {
            Kind::Other => {}
            kind if !self.wants(kind, line) => _ = parse::<Ignored>(line)?,
            Kind::SessionMeta => self.session_meta(payload(line)?, facts),
            Kind::GoalUpdated => {
                self.goal.update(&payload(line)?.1, self.turn.as_ref().is_none_or(|turn| turn.ended))
            }
            Kind::Settings => self.settings(&payload::<Settings>(line)?.1.thread_settings),
            Kind::TurnContext => self.turn_context(payload(line)?, facts),
            Kind::TurnStarted => self.turn_started(payload(line)?, facts),
            Kind::ReviewEntered => self.review_entered(payload(line)?, facts),
            Kind::TurnComplete => self.turn_ended(payload(line)?, Outcome::Completed, facts),
            Kind::TurnAborted => self.turn_ended(payload(line)?, Outcome::Interrupted, facts),
            Kind::Prompt(Shape::Event) => {
                let (at, event) = payload::<PromptEvent>(line)?;
                self.prompt(at, event.message.as_deref().into_iter(), facts);
            }
            Kind::Prompt(Shape::Item) => {
                let (at, Completed::<Message> { item }) = payload(line)?;
                self.prompt(at, item.texts().map(Prose::text), facts);
            }
            Kind::UsageRecord => self.usage_record(payload(line)?, facts),
            Kind::TokenCount => self.token_count(payload(line)?, facts),
            kind => self.within_turn(kind, line, facts)?,
        }
        Ok(())
    }
}

impl Rollout {
    /// `thread` stands in until a `session_meta` is read.
    pub fn new(thread: &str) -> Self {
        Self { thread: Thread::named(thread), ..Self::default() }
    }

    fn wants(&self, kind: Kind, line: &[u8]) -> bool {
        let turn = self.turn.as_ref();
        let watches_model = turn.is_some_and(|turn| !turn.marked || (self.thread.has_base && !self.answered));
        match kind {
            Kind::Other => false,
            Kind::Reply => watches_model,
            Kind::CommandRan(_) => turn.is_some() && shell::names_skill_file(line),
            Kind::ToolOutput => {
                turn.is_some_and(|turn| turn.skills.awaits_output() || turn.tools.needs_results())
            }
            Kind::ToolCall | Kind::BuiltInCall(_) | Kind::AgentActivity(_) | Kind::ReviewerUsage => {
                turn.is_some()
            }
            Kind::UserMessage | Kind::Compacted | Kind::Error => turn.is_some(),
            _ => true,
        }
    }

    fn session_meta(&mut self, (at, meta): (At, SessionMeta), facts: &mut Facts) {
        if self.thread.describe(&meta) {
            self.thread.mark_fork_point(at.time, facts);
            self.set_folder(meta.cwd.as_deref());
            if let Some(git) = &meta.git {
                self.setting.branch = git.branch.as_ref().map(Text::name);
            }
        }
    }

    fn set_folder(&mut self, folder: Option<&str>) {
        self.setting.folder = folder.map(Name::new).or(self.setting.folder.take());
    }

    fn settings(&mut self, settings: &Context) {
        self.setting.tier = match Tier::named(settings.service_tier.as_deref().unwrap_or_default()) {
            // OpenAI sells one tier under both names.
            Tier::Fast => Tier::Priority,
            tier => tier,
        };
        // A compaction caused by a change of model goes to the old one, so the turn's context decides.
        if let Some(model) = settings.model.as_ref().filter(|_| self.setting.model.is_empty()) {
            self.setting.model = model.model();
        }
    }

    fn turn_context(&mut self, (at, context): (At, Context), facts: &mut Facts) {
        let key = context.turn_id.as_ref().map(|id| self.thread.turn_key(id));
        let lost_its_start =
            self.turn.as_ref().is_none_or(|turn| turn.yields_to_context() && Some(turn.identity.key) != key);
        if key.is_some() && lost_its_start && !self.in_copy {
            self.begin(at, &Boundary { turn_id: context.turn_id, ..Boundary::default() }, facts);
        }
        if let Some(model) = context.model {
            self.setting.model = model.model();
        }
        if !self.in_copy {
            self.set_folder(context.cwd.as_deref());
        }
        if let Some(turn) = &mut self.turn {
            turn.place(&self.setting, facts);
        }
    }

    fn is_current(&self, id: &str) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.identity.key == self.thread.turn_key(id))
    }

    /// Reports a turn, unless it is a copy.
    fn sight(&mut self, at: At, start: &Boundary, facts: &mut Facts) -> Option<Current> {
        let identity = self.thread.admit(start, at.ordinal)?;
        facts.turn(identity.key, self.thread.sighting(identity, start, at.time));
        Some(Current::new(identity, start.root_turn_id.is_some(), at.time))
    }

    fn begin(&mut self, at: At, start: &Boundary, facts: &mut Facts) {
        if let Some(turn) = &mut self.turn {
            if !turn.ended {
                turn.expect_reviewer(&self.thread.id, false, at.time.plus_ms(-1), facts);
            }
            turn.give_way(&self.setting, facts);
        }
        self.interrupted = self.turn.take().filter(|_| std::mem::take(&mut self.was_aborted));
        self.counter.begin_turn();
        self.doubtful = None;
        self.turn = self.sight(at, start, facts);
        self.in_copy = self.turn.is_none();
        if let Some(Current { identity, .. }) = self.turn {
            for name in self.thread.aliases(identity, start) {
                facts.alias(name, at.time, identity.key);
            }
        }
    }

    fn turn_started(&mut self, (at, start): (At, Boundary), facts: &mut Facts) {
        let under_other_root = start.root_turn_id.as_ref().is_some_and(|root| !self.is_current(root));
        let is_repeated = start.turn_id.as_ref().is_some_and(|id| self.is_current(id));
        if let Some(turn) = self.turn.as_mut().filter(|turn| !turn.ended) {
            if is_repeated {
                return;
            }
            if !under_other_root && turn.start_reviewer() {
                if let Some(id) = &start.turn_id {
                    facts.alias(*turn.reviewer.insert(self.thread.turn_key(id)), at.time, turn.identity.key);
                }
                return;
            }
        }
        self.begin(at, &start, facts);
        if let Some(turn) = &mut self.turn {
            turn.marked = true;
            if start.attribution.and_then(|attribution| attribution.trigger).as_deref() == Some("goal") {
                turn.pursue(&mut self.goal, facts);
            }
        }
    }

    fn review_entered(&mut self, (at, start): (At, Boundary), facts: &mut Facts) {
        let has_begun = match &start.turn_id {
            Some(id) => self.is_current(id),
            None => self.turn.as_ref().is_some_and(Current::is_unused),
        };
        if !has_begun {
            self.begin(at, &start, facts);
        }
        if let Some(turn) = &mut self.turn {
            turn.place(&self.setting, facts);
            turn.enter_review(facts);
        }
    }

    fn turn_ended(&mut self, (at, end): (At, Boundary), outcome: Outcome, facts: &mut Facts) {
        let names_another = end.turn_id.as_ref().is_some_and(|id| !self.is_current(id));
        if let Some(turn) =
            self.turn.as_mut().filter(|turn| !(turn.ended || turn.identity.has_id && names_another))
        {
            turn.failing |= end.error.is_some();
            // A turn that succeeds has called the model, so a broken stream would have an answer after it.
            let is_own = outcome == Outcome::Completed && !turn.failing && !self.answered;
            if let Some(call) = self.doubtful.take().filter(|_| is_own) {
                turn.call(call, &self.setting, facts);
            }
            if turn.is_unprompted() && self.goal.is_active() {
                turn.pursue(&mut self.goal, facts);
            }
            turn.expect_reviewer(
                &self.thread.id,
                outcome == Outcome::Completed && !turn.failing,
                at.time,
                facts,
            );
            turn.end(outcome, at.time, &self.setting, facts);
            self.was_aborted = outcome == Outcome::Interrupted;
        }
    }

    fn prompt<'a>(&mut self, at: At, texts: impl Iterator<Item = &'a str>, facts: &mut Facts) {
        if !self.in_copy && !self.turn.as_ref().is_some_and(Current::takes_prompt) {
            self.begin(at, &Boundary::default(), facts);
        }
        if let Some(turn) = &mut self.turn {
            turn.prompt(texts, &mut self.goal, facts);
        }
    }

    /// Reads the kinds of line that only add to the current turn.
    fn within_turn(&mut self, kind: Kind, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let Some(turn) = &mut self.turn else { return Ok(()) };
        let (key, is_old) = (turn.identity.key, !self.thread.marks_turns);
        match kind {
            Kind::UserMessage => {
                let (at, message) = payload(line)?;
                turn.message(&message, at.time, &mut self.goal, facts);
            }
            Kind::Reply => {
                let (at, Ignored) = payload(line)?;
                self.answered = true;
                turn.infer(Outcome::Completed, at.time, facts);
            }
            Kind::ToolCall => {
                let (at, call) = payload::<ToolCall>(line)?;
                self.answered = true;
                turn.infer(Outcome::Open, at.time, facts);
                turn.skills.asked_for(&call, self.thread.paginated, at.time);
                for name in tools::called_by_script(&call).chain([&*call.name]) {
                    self.goal.note_tool(name, key);
                }
                let id = call.call_id.as_deref().unwrap_or_default();
                turn.tools.ask(id, tools::name_of(&call), is_old, key, facts);
            }
            Kind::BuiltInCall(name) => {
                let (_, call) = payload::<ToolItem>(line)?;
                turn.tools.ask(&call.call_id.unwrap_or_default(), Name::new_static(name), is_old, key, facts);
            }
            Kind::AgentActivity(shape) => {
                let (at, activity) = in_shape::<AgentActivity>(shape, line)?;
                children::note_activity(&activity, key, at.time, facts);
            }
            Kind::ReviewerUsage => {
                let (at, usage) = payload(line)?;
                children::note_reviewer(&usage, &self.thread.id, key, at.time, facts);
            }
            Kind::CommandRan(shape) => {
                let (at, ran) = in_shape::<CommandRan>(shape, line)?;
                turn.skills.ran(&ran, at.time);
                turn.skills.check_output(line);
            }
            Kind::ToolOutput => {
                let (at, ToolItem { call_id, output }) = payload(line)?;
                turn.skills.check_output(line);
                let tool = turn.tools.answer(&call_id.unwrap_or_default(), output.0.len(), key, facts);
                if tool.is_some_and(tools::starts_agent) {
                    children::note_spawn_result(&output, key, at.time, facts);
                }
            }
            Kind::Compacted => {
                let (_, compacted) = payload::<Compacted>(line)?;
                // A compaction on the server has a record but no event, and in 0.148 neither.
                let has_record = self.counter.stop_waiting() || compacted.compaction_response_id.is_some();
                turn.compaction(
                    has_record || compacted.message.is_some_and(|summary| !summary.is_empty()),
                    facts,
                );
            }
            Kind::Error => {
                parse::<Ignored>(line)?;
                turn.failing = true;
            }
            _ => {}
        }
        Ok(())
    }
}

//! The turn in progress: its calls, its tools and how it stands.

use serde::{Deserialize, Serialize};

use super::keys::{self, rank};
use super::wire::{self, Record, ToolCall};
use crate::jsonl::Text;
use crate::model::{
    Call, Claim, Facts, Invocation, Key, Name, Origin, Outcome, Session, SkillUse, Time, ToolUse, Turn,
};

/// A subagent's way of ending.
const CLOSING_TOOL: &str = "complete_task";

#[derive(Serialize, Deserialize)]
pub struct Thread {
    pub turn: Key,
    pub start: Time,
    session: Session,
    claim: Claim,
    pub last: Option<Reply>,
    pub outcome: Outcome,
    continuations: u32,
    /// The skill that the next call will carry.
    skill: Option<Name>,
}

/// The latest message of the model's. It is written again, whole, whenever one of its tools moves on.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub key: Key,
    pub time: Time,
    skill: Option<Name>,
}

impl Thread {
    pub fn open(key: Key, turn: Turn, claim: Claim, facts: &mut Facts) -> Self {
        let start = turn.start.unwrap_or_default();
        let session = turn.session.clone().unwrap_or(Session::FoundIn(Name::default()));
        facts.turn(key, turn);
        Self {
            turn: key,
            start,
            session,
            claim,
            last: None,
            outcome: Outcome::Open,
            continuations: 0,
            skill: None,
        }
    }

    /// When the model last wrote, or else when the turn began.
    pub fn clock(&self) -> Time {
        self.last.as_ref().map_or(self.start, |last| last.time)
    }

    fn stand(&mut self, outcome: Outcome, time: Time, facts: &mut Facts) {
        self.outcome = outcome;
        facts.outcome(self.turn, time, outcome);
    }

    /// Ends a turn that is still open. The verdict is dated as early as can be, so that it yields to
    /// the original where this source is a copy made in mid-turn.
    pub fn cut_short(&mut self, outcome: Outcome, facts: &mut Facts) {
        if self.outcome == Outcome::Open {
            self.stand(outcome, self.clock().plus_ms(1), facts);
        }
    }

    pub fn force_on(&mut self, facts: &mut Facts) {
        self.continuations = self.continuations.saturating_add(1);
        facts.turn(self.turn, Turn { continuations: self.continuations, ..Turn::default() });
        self.stand(Outcome::Open, self.clock().plus_ms(1), facts);
    }

    /// Reads a message of the model's, of which `tools` are the uses that it asked for itself.
    pub fn reply(&mut self, message: &Record, key: Key, time: Time, tools: &[&ToolCall], facts: &mut Facts) {
        if self.last.as_ref().is_none_or(|last| last.key != key) {
            self.last = Some(Reply { key, time, skill: self.skill.clone() });
        }
        let call = call_of(message, key, time);
        for tool in tools {
            self.use_tool(tool, key, call.is_some(), time, facts);
        }
        if let Some(call) = call {
            let skill = self.last.as_ref().and_then(|last| last.skill.clone());
            facts.call(self.turn, Call { skill, claim: self.claim, ..call });
        }
        // A message is first written without its tools, so the word that has them must be the later.
        if tools.is_empty() {
            self.stand(Outcome::Completed, time, facts);
        } else if tools.iter().any(|tool| &*tool.name == CLOSING_TOOL && tool.has_succeeded()) {
            self.stand(Outcome::Completed, time.plus_ms(1), facts);
        } else {
            self.stand(Outcome::Open, time.plus_ms(1), facts);
        }
    }

    fn use_tool(&mut self, tool: &ToolCall, message: Key, is_billed: bool, time: Time, facts: &mut Facts) {
        let (key, call) = (message.and(&tool.id), is_billed.then_some(message));
        // An MCP tool's name is not certain until it has been shown.
        if tool.has_ended() {
            let (name, result_size) = (tool.common_name(), tool.result_size());
            facts.tool(self.turn, ToolUse { key, name, call, time, result_size });
        }
        let ended = wire::time(tool.timestamp.as_ref()).unwrap_or(time);
        if let Some(skill) = tool.loaded_skill() {
            self.load(key, ended, skill, facts);
        }
        if let Some(agent) = tool.agent().filter(|_| tool.has_ended()) {
            self.launched(tool, keys::stand_in(key), agent, (time, ended), facts);
        }
    }

    fn load(&mut self, key: Key, time: Time, skill: Invocation, facts: &mut Facts) {
        self.skill = Some(skill.name.clone());
        facts.turn(self.turn, Turn { skills: vec![SkillUse { key, time, skill }], ..Turn::default() });
    }

    /// A subagent's own file does not name its kind, and may be missing.
    fn launched(
        &self,
        tool: &ToolCall,
        key: Key,
        kind: Name,
        (asked, ended): (Time, Time),
        facts: &mut Facts,
    ) {
        let cause = match &tool.agent_id {
            Some(id) => {
                let task = keys::task(self.session.id(), id);
                let outcome = Some((ended, Outcome::Completed));
                facts.turn(task, Turn { agent: Some(kind.clone()), outcome, ..Turn::default() });
                facts.alias(task, self.start, self.turn);
                (rank::AGENT, task)
            }
            // It was refused or misnamed, and never began.
            None if !tool.has_succeeded() => return,
            None => (rank::MAIN_THREAD, keys::main_thread(self.session.id())),
        };
        let stand_in = Turn {
            origin: Origin::Task,
            is_stand_in: true,
            session: Some(self.session.clone()),
            start: Some(asked),
            outcome: Some((asked, Outcome::Completed)),
            causes: vec![cause],
            agent: Some(kind),
            ..Turn::default()
        };
        facts.turn(key, stand_in);
    }
}

pub fn call_of(message: &Record, key: Key, time: Time) -> Option<Call> {
    let tokens = message.tokens.as_ref()?.tokens();
    let model = message.model.as_ref().map(Text::model).unwrap_or_default();
    (!tokens.is_zero()).then(|| Call { key, time, model, tokens, ..Call::default() })
}

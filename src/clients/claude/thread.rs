//! The turn in progress in a thread: its calls, the tools that start other work, and its outcome.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::report::Report;
use super::skills::{self, Role, Skills};
use super::tools::Tools;
use super::wire::{self, Assistant, Place, User};
use super::{keys, places, said};
use crate::jsonl::{self, Parse, Text};
use crate::model::{Call, Claim, Facts, Invocation, Key, Name, Origin, Outcome, Session, Time, Turn};

static BACKGROUND: LazyLock<Finder> = LazyLock::new(|| Finder::new("run_in_background"));

#[derive(Serialize, Deserialize)]
pub struct Thread {
    pub turn: Key,
    pub start: Time,
    /// The session in which the turn's calls were made.
    pub session: Name,
    pub skills: Skills,
    pub tools: Tools,
    /// `Copy` where the turn's opening line is not in this source.
    pub claim: Claim,
    pub outcome: Outcome,
    /// Whether the turn has done its job without a call, should the next one begin first.
    pub may_be_silent: bool,
    /// When the model last wrote, or else when the turn began.
    pub last_reply: Time,
    /// The last call asked for a tool whose result may say more than its head shows.
    pub awaits_report: bool,
    outcome_time: Time,
    last_call: Option<Key>,
    continuations: u32,
}

/// A turn that begins at a line.
pub fn turn_at(place: &Place, origin: Origin) -> Turn {
    Turn {
        origin,
        session: Some(Session::FoundIn(place.session.name())),
        start: Some(place.time),
        folder: place
            .folder
            .and_then(|folder| jsonl::parse(folder.0).ok())
            .map(|folder: Text| Name::new(places::outside_worktree(&folder))),
        // The client writes HEAD outside a repository, too.
        branch: place.branch.filter(|branch| !matches!(&***branch, "" | "HEAD")).map(Text::name),
        ..Turn::default()
    }
}

impl Thread {
    pub fn open(key: Key, turn: Turn, claim: Claim, facts: &mut Facts) -> Self {
        let start = turn.start.unwrap_or_default();
        let session = turn.session.as_ref().map(|session| session.id().clone()).unwrap_or_default();
        facts.turn(key, turn);
        Self {
            turn: key,
            start,
            session,
            skills: Skills::default(),
            tools: Tools::default(),
            last_reply: start,
            awaits_report: false,
            claim,
            outcome: Outcome::Open,
            may_be_silent: false,
            outcome_time: start,
            last_call: None,
            continuations: 0,
        }
    }

    pub fn has_calls(&self) -> bool {
        self.last_call.is_some()
    }

    pub fn is_working(&self) -> bool {
        self.has_calls() && self.outcome == Outcome::Open
    }

    /// Reports a change of outcome. Each is dated after the last, since lines can share a time.
    pub fn stand(&mut self, outcome: Outcome, time: Time, facts: &mut Facts) {
        if outcome != self.outcome {
            (self.outcome, self.outcome_time) = (outcome, time.max(self.outcome_time.plus_ms(1)));
            facts.outcome(self.turn, self.outcome_time, outcome);
        }
    }

    /// Ends the turn because another begins. The verdict is dated as early as can be, so that it
    /// yields to the original where this source is a copy made in mid-turn.
    pub fn give_way(&mut self, facts: &mut Facts) {
        if self.outcome == Outcome::Open {
            let is_done = self.may_be_silent && !self.has_calls();
            self.stand(if is_done { Outcome::Completed } else { Outcome::Interrupted }, Time::MIN, facts);
        }
    }

    pub fn force_on(&mut self, time: Time, facts: &mut Facts) {
        self.continuations = self.continuations.saturating_add(1);
        facts.turn(self.turn, Turn { continuations: self.continuations, ..Turn::default() });
        self.stand(Outcome::Open, time, facts);
    }

    /// Reads one line of a reply; `bytes` is that line.
    pub fn reply(&mut self, line: &Assistant, bytes: &[u8], mut call: Call, facts: &mut Facts) {
        // A compaction writes the messages that it keeps once more, after later lines.
        let is_replay = call.time < self.start;
        call.claim = if is_replay { Claim::Copy } else { self.claim };
        if self.last_call != Some(call.key) && !is_replay {
            if !self.has_calls() && line.attribution_agent.is_some() {
                let agent = line.attribution_agent.as_ref().map(Text::name);
                facts.turn(self.turn, Turn { agent, ..Turn::default() });
            }
            (self.last_call, self.awaits_report) = (Some(call.key), false);
            call.skill = self.skills.attribute(self.turn, line, facts);
        }
        // A fork agent's file opens with a copy of the very tool use that started it.
        let is_own = !is_replay && (self.claim != Claim::Copy || line.is_sidechain != Some(true));
        if is_own {
            self.last_reply = call.time;
            self.tools.request(self.turn, &call, line.message.blocks(), facts);
            self.note_tool_uses(line, bytes, facts);
        }
        let inner_calls = line.message.inner_calls(&call);
        for call in [call].into_iter().chain(inner_calls) {
            facts.call(self.turn, call);
        }
        if !is_replay {
            self.stand(line.message.outcome(), line.timestamp.0, facts);
        }
    }

    fn note_tool_uses(&mut self, line: &Assistant, bytes: &[u8], facts: &mut Facts) {
        for (index, id, tool) in line.message.tools() {
            self.awaits_report |= matches!(tool, "Agent" | "Task" | "CronCreate" | "StructuredOutput");
            let may_start_work = match tool {
                "Skill" | "SlashCommand" => {
                    let input = input_of::<wire::SkillInput>(bytes, index);
                    if let Some(name) = input.and_then(|input| said::command_name(&input.skill)) {
                        self.skills.request(id, name);
                    }
                    true
                }
                "Agent" | "Task" | "SendMessage" | "Workflow" | "Monitor" => true,
                "Bash" | "PowerShell" => BACKGROUND.find(bytes).is_some(),
                _ => false,
            };
            if may_start_work && let Some(name) = keys::tool_use(&line.session_id, id) {
                facts.alias(name, line.timestamp.0, self.turn);
            }
        }
    }

    pub fn results(&mut self, line: &User, work: &Report, facts: &mut Facts) {
        let (time, session) = (line.timestamp.0, &*line.session_id);
        if self.awaits_report && line.tool_ends_turn == Some(true) {
            self.stand(Outcome::Completed, time, facts);
        }
        // The to-do tools number their items, and call those tasks too.
        let task = work.task_id.as_ref().filter(|id| !id.bytes().all(|byte| byte.is_ascii_digit()));
        let started = work.agent_id.as_ref().or(work.background_task_id.as_ref()).or(task);
        if let Some(task) = started {
            facts.alias(keys::task(session, task), time, self.turn);
            if self.session != session {
                facts.alias(keys::task(&self.session, task), time, self.turn);
            }
        }
        for block in &line.message.content.0 {
            let Some(id) = &block.tool_use_id else { continue };
            // A command can go to the background after it has begun.
            if work.background_task_id.is_some()
                && let Some(name) = keys::tool_use(session, id)
            {
                facts.alias(name, time, self.turn);
            }
            let Some(name) = self.skills.answer(id).filter(|_| block.is_error != Some(true)) else {
                continue;
            };
            let skill = Invocation::named(name);
            match &work.agent_id {
                // The subagent's own lines add to this one use: the model may have left out the prefix.
                Some(agent) => {
                    let key = keys::first_task(&self.session, agent);
                    let causes = keys::tool_use(session, id)
                        .map(|name| (keys::rank::TOOL_USE, name))
                        .into_iter()
                        .collect();
                    let outcome =
                        Some((Time::MIN, Outcome::Completed)).filter(|_| work.background != Some(true));
                    facts.turn(key, Turn { causes, outcome, ..turn_at(&line.place(), Origin::Task) });
                    skills::report(key, Role::Forked, time, skill, facts);
                }
                None => self.skills.load(self.turn, Role::Skill(skills::load_key(id)), time, skill, facts),
            }
        }
    }
}

/// The input of the tool that a block of an assistant line asks for.
pub fn input_of<'a, T: Parse<'a>>(line: &'a [u8], block: usize) -> Option<T> {
    let requests: wire::Requests = jsonl::parse(line).ok()?;
    jsonl::parse(requests.message.content.get(block)?.input.as_ref()?.0).ok()
}

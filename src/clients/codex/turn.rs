//! The turn that a rollout has reached.

use serde::{Deserialize, Serialize};

use super::children;
use super::goal::Goal;
use super::skills::{Block, Skills};
use super::thread::{Identity, thread_alias};
use super::tools::Tools;
use super::wire::Message;
use crate::model::{Call, Claim, Facts, Invocation, Key, Name, Origin, Outcome, Tier, Time, Tokens, Turn};

/// How the message begins with which Codex opens a turn for a goal, in one version or another.
const GOAL_OPENINGS: [&str; 2] = [r#"<codex_internal_context source="goal">"#, "<goal_context>"];

/// The settings in force, which usage lines do not repeat.
#[derive(Default, Serialize, Deserialize)]
pub struct Setting {
    pub model: Name,
    pub tier: Tier,
    pub folder: Option<Name>,
    pub branch: Option<Name>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Stage {
    /// No prompt so far; a compaction can come first.
    Begun,
    /// Between the prompt and the first call, where the blocks of its skills come.
    Prompted,
    Working,
    /// `/review`, which repeats the start and the prompt of its reviewer's turn.
    Review {
        reviewer_started: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Current {
    pub identity: Identity,
    /// Events mark its start and end. In old rollouts a turn just runs from one prompt to the next.
    pub marked: bool,
    /// It names its root turn, as only versions that write usage records do.
    pub keeps_records: bool,
    pub ended: bool,
    /// An error event is the latest news of it.
    pub failing: bool,
    pub skills: Skills,
    pub tools: Tools,
    /// In a review, the key of the reviewer's turn.
    pub reviewer: Option<Key>,
    opening_bytes: u64,
    stage: Stage,
    placed: bool,
    /// A compaction is the latest thing that it did.
    compacted: bool,
    continuations: u32,
    last_call: Option<Call>,
    last_active: Time,
}

impl Current {
    pub fn new(identity: Identity, keeps_records: bool, time: Time) -> Self {
        Self {
            identity,
            marked: identity.has_id,
            keeps_records,
            ended: false,
            failing: false,
            skills: Skills::default(),
            tools: Tools::default(),
            reviewer: None,
            opening_bytes: 0,
            stage: Stage::Begun,
            placed: false,
            compacted: false,
            continuations: 0,
            last_call: None,
            last_active: time,
        }
    }

    fn report(&self, found: Turn, facts: &mut Facts) {
        if found != Turn::default() {
            facts.turn(self.identity.key, found);
        }
    }

    /// A turn that may be a copy is not called typed, so it vanishes if the original takes its calls.
    fn typed(&self, command: Option<&str>, facts: &mut Facts) {
        if self.identity.is_root {
            let is_original = self.identity.claim <= Claim::MainThread;
            let origin = if is_original { Origin::Typed } else { Origin::Continued };
            self.report(
                Turn { origin, command: command.map(Invocation::built_in), ..Turn::default() },
                facts,
            );
        }
    }

    /// Says once where the turn ran, which is not yet known as it begins.
    pub fn place(&mut self, setting: &Setting, facts: &mut Facts) {
        if !std::mem::replace(&mut self.placed, true) {
            let (folder, branch) = (setting.folder.clone(), setting.branch.clone());
            self.report(Turn { folder, branch, ..Turn::default() }, facts);
        }
    }

    /// Whether a prompt now belongs to this turn: as its first, or typed into it while it runs.
    pub fn takes_prompt(&self) -> bool {
        !self.ended && (self.marked || self.is_unused() || self.is_review())
    }

    fn is_review(&self) -> bool {
        matches!(self.stage, Stage::Review { .. })
    }

    /// Whether a context under another id begins a new turn. In a review it is the reviewer's.
    pub fn yields_to_context(&self) -> bool {
        self.ended || (self.identity.has_id && !self.is_unused() && !self.is_review())
    }

    pub fn is_unused(&self) -> bool {
        !self.ended && self.stage == Stage::Begun && self.last_call.is_none()
    }

    pub fn prompt<'a>(&mut self, texts: impl Iterator<Item = &'a str>, goal: &mut Goal, facts: &mut Facts) {
        self.tools.part_from_last_call();
        if self.stage == Stage::Begun {
            self.stage = Stage::Prompted;
            for text in texts {
                self.skills.note_mentions(text);
                self.open_with(text, facts);
            }
            self.typed(None, facts);
            goal.note_prompt(self.identity.key);
        }
    }

    fn open_with(&mut self, text: &str, facts: &mut Facts) {
        self.opening_bytes = self.opening_bytes.saturating_add(text.len() as u64);
        self.report(Turn { opening_bytes: self.opening_bytes, ..Turn::default() }, facts);
    }

    /// Codex started this turn for the thread's goal. The first such turn is the run of `/goal`.
    pub fn pursue(&mut self, goal: &mut Goal, facts: &mut Facts) {
        if self.stage != Stage::Begun || !self.identity.is_root || !self.identity.has_id {
            return;
        }
        self.stage = Stage::Working;
        let Some(owner) = goal.pursue(self.identity.key) else { return self.typed(Some("goal"), facts) };
        self.continuations = 1;
        self.report(Turn { causes: vec![(0, owner)], continuations: 1, ..Turn::default() }, facts);
    }

    /// Whether the model has worked though nothing was typed.
    pub fn is_unprompted(&self) -> bool {
        self.stage == Stage::Begun && self.last_call.is_some() && !self.compacted
    }

    pub fn enter_review(&mut self, facts: &mut Facts) {
        self.stage = Stage::Review { reviewer_started: false };
        self.typed(Some("review"), facts);
    }

    /// Whether a turn that starts now is the reviewer's; only one is.
    pub fn start_reviewer(&mut self) -> bool {
        let is_awaited = !self.ended && self.stage == Stage::Review { reviewer_started: false };
        if is_awaited {
            (self.stage, self.marked) = (Stage::Review { reviewer_started: true }, true);
        }
        is_awaited
    }

    /// A review's calls are all in its reviewer's rollout.
    pub fn expect_reviewer(&self, thread: &str, is_complete: bool, time: Time, facts: &mut Facts) {
        let Stage::Review { reviewer_started } = self.stage else { return };
        if self.last_call.is_none() && (reviewer_started || is_complete) {
            let names = self.reviewer.into_iter().chain([self.identity.key, thread_alias(thread)]);
            children::stand_in(self.identity.key.and("reviewer"), names, time, facts);
        }
    }

    pub fn message(&mut self, message: &Message, time: Time, goal: &mut Goal, facts: &mut Facts) {
        if self.ended || message.is_tagged("user.text") {
            return;
        }
        self.tools.part_from_last_call();
        if let Some(text) = message.texts().find(|text| GOAL_OPENINGS.iter().any(|it| text.starts_with(it))) {
            if self.last_call.is_none() {
                self.open_with(text, facts);
            }
            self.pursue(goal, facts);
        }
        let mut found = Turn::default();
        if message.texts().any(|text| text.starts_with("<hook_prompt")) && self.last_call.is_some() {
            self.continuations = self.continuations.saturating_add(1);
            found.continuations = self.continuations;
        }
        // Without a tag, only its place tells a real block from a pasted one.
        let follows_prompt = self.stage == Stage::Prompted;
        if follows_prompt || message.is_tagged("skills.selected_skill_instructions") {
            for (block, text) in message.texts().filter_map(|text| Some((Block::parse(text, time)?, text))) {
                if self.stage != Stage::Working {
                    self.open_with(text, facts);
                }
                if self.identity.is_root && self.stage != Stage::Working {
                    self.skills.typed(block, &mut found);
                } else {
                    self.skills.load(block, &mut found);
                }
            }
        }
        self.report(found, facts);
    }

    /// A call of this turn, without its skill. `id` need only be unique within the turn.
    pub fn draft(&self, id: Key, tokens: Tokens, time: Time, setting: &Setting) -> Call {
        Call {
            key: self.identity.calls.and_number(id.0),
            time,
            model: setting.model.clone(),
            tier: setting.tier,
            tokens,
            claim: self.identity.claim,
            ..Call::default()
        }
    }

    pub fn call(&mut self, mut call: Call, setting: &Setting, facts: &mut Facts) {
        self.place(setting, facts);
        let mut found = Turn::default();
        call.skill = self.skills.for_call(&mut found);
        self.report(found, facts);
        if self.stage == Stage::Prompted {
            self.stage = Stage::Working;
        }
        (self.compacted, self.failing, self.last_active) = (false, false, call.time);
        facts.call(self.identity.key, call.clone());
        self.tools.give_to(call.key, call.time, self.identity.key, facts);
        self.last_call = Some(call);
    }

    /// Adds a call that was made just before the turn was interrupted, and came to light later.
    pub fn late_call(&mut self, id: Key, tokens: Tokens, setting: &Setting, facts: &mut Facts) {
        self.call(self.draft(id, tokens, self.last_active, setting), setting, facts);
    }

    pub fn compaction(&mut self, was_last_call: bool, facts: &mut Facts) {
        self.compacted = true;
        self.tools.part_from_last_call();
        if let Some(call) = self.last_call.as_mut().filter(|_| was_last_call) {
            call.compaction = true;
            facts.call(self.identity.key, call.clone());
        }
    }

    /// A turn with no closing event stands as the model's latest output leaves it.
    pub fn infer(&mut self, outcome: Outcome, time: Time, facts: &mut Facts) {
        if !self.marked && !self.ended {
            facts.outcome(self.identity.key, time, outcome);
            if outcome == Outcome::Completed && self.is_review() {
                self.stage = Stage::Working;
            }
        }
    }

    pub fn end(&mut self, outcome: Outcome, time: Time, setting: &Setting, facts: &mut Facts) {
        self.settle(setting, facts);
        (self.ended, self.last_active) = (true, time);
        let outcome = if self.failing && outcome == Outcome::Completed { Outcome::Failed } else { outcome };
        // `/compact` leaves no text. Only its end shows that no prompt follows the compaction.
        if self.stage == Stage::Begun && self.compacted && outcome == Outcome::Completed {
            self.typed(Some("compact"), facts);
        }
        facts.outcome(self.identity.key, time, outcome);
    }

    /// Another turn begins. If this one lacks its closing event, the client was killed.
    pub fn give_way(&mut self, setting: &Setting, facts: &mut Facts) {
        if self.marked && !self.ended {
            self.end(Outcome::Interrupted, self.last_active, setting, facts);
        } else {
            self.settle(setting, facts);
        }
    }

    fn settle(&mut self, setting: &Setting, facts: &mut Facts) {
        self.place(setting, facts);
        let mut found = Turn::default();
        self.skills.settle(&mut found);
        self.report(found, facts);
    }
}

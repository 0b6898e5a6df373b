//! The main thread and the subagents of one session, whose events are interleaved in its file.

use serde::{Deserialize, Serialize};

use super::skills::{bare_name, is_typed_as};
use super::wire::Moment;
use super::{names, ultracode};
use crate::model::{Call, Facts, Invocation, Key, Name, Origin, Outcome, Session, SkillUse, Time, Turn};

/// Far more than run at once. One that is heard from after so many others is found by its name.
const MAX_AGENTS: usize = 128;
/// The birth of a fork whose copied history has not ended yet.
const UNBORN: Time = Time(i64::MAX);

/// A thread's current turn.
#[derive(Default, Serialize, Deserialize)]
pub struct Thread {
    pub turn: Key,
    /// The model has not given its closing reply yet.
    pub running: bool,
    /// A fork's copy of its parent's turn.
    copied: bool,
    /// The kind of subagent, and the model that it was given.
    pub agent: Option<Name>,
    pub model: Option<Name>,
    /// The `/word` that opened the turn, which the file may yet show to be a command.
    pub typed: Option<Key>,
    pub compacting: Option<Compacting>,
    /// Its latest reply asked for more than one tool.
    pub has_several_tools: bool,
    skill: Option<Name>,
    replies: u32,
    continuations: u32,
}

/// A compaction under way, and the turn that it belongs to.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Compacting {
    pub turn: Key,
    pub is_typed: bool,
}

impl Thread {
    pub fn tell(&self, sighting: Turn, facts: &mut Facts) {
        facts.turn(self.turn, sighting);
    }

    /// Says how the turn stands. Only a running turn can end.
    pub fn report(&mut self, time: Time, outcome: Outcome, facts: &mut Facts) {
        let running = outcome == Outcome::Open;
        if self.running != running {
            self.running = running;
            facts.outcome(self.turn, time, outcome);
        }
    }

    pub fn reply(&mut self, time: Time, is_closing: bool, facts: &mut Facts) {
        self.replies = self.replies.wrapping_add(1);
        if is_closing {
            self.running = true;
        }
        self.report(time, if is_closing { Outcome::Completed } else { Outcome::Open }, facts);
    }

    pub fn force_on(&mut self, time: Time, facts: &mut Facts) {
        self.continuations = self.continuations.saturating_add(1);
        self.tell(Turn { continuations: self.continuations, ..Turn::default() }, facts);
        self.report(time, Outcome::Open, facts);
    }

    pub fn call(&self, call: Call, facts: &mut Facts) {
        facts.call(self.turn, Call { skill: self.skill.clone(), ..call });
    }

    /// Loads a skill. If it is the one that the turn's first word names, it is the turn's command.
    pub fn load(&mut self, time: Time, skill: Invocation, facts: &mut Facts) {
        let is_command = self.typed.is_some_and(|typed| is_typed_as(&skill, typed));
        // The tool's result and the `skill.invoked` after it are one load, and no reply parts them.
        let key = Key::of("copilot skill").and(bare_name(&skill.name)).and_number(self.replies.into());
        self.skill = Some(skill.name.clone());
        let command = is_command.then(|| skill.clone());
        let skills = vec![SkillUse { key, time, skill }];
        self.tell(Turn { command, skills, ..Turn::default() }, facts);
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Threads {
    pub session: Name,
    /// When the session began. A fork's file holds copies of older events.
    pub born: Option<Time>,
    /// The file's first turn, until something shows whether it is a copy.
    unclaimed: Option<Key>,
    /// The session is an Ultracode worker.
    pub is_child: bool,
    pub folder: Option<Name>,
    pub branch: Option<Name>,
    pub main: Option<Thread>,
    /// By [`names::agent`], oldest first.
    agents: Vec<(Key, Thread)>,
}

impl Threads {
    pub fn new(session: Name, is_child: bool) -> Self {
        Self { session, is_child, ..Self::default() }
    }

    pub fn is_copy(&self, time: Time) -> bool {
        self.born.is_some_and(|born| time < born)
    }

    /// Takes all that follows for a copy, in a fork that has kept its parent's starting time.
    pub fn enter_copy(&mut self) {
        (self.born, self.unclaimed) = (Some(UNBORN), None);
    }

    /// Ends what `enter_copy` began.
    pub fn leave_copy(&mut self, time: Time) {
        if self.born == Some(UNBORN) {
            self.born = Some(time);
        }
    }

    /// The first turn got this far without a record that names another session, so it is this one's.
    pub fn claim(&mut self, facts: &mut Facts) {
        if let Some(turn) = self.unclaimed.take() {
            facts
                .turn(turn, Turn { session: Some(Session::Origin(self.session.clone())), ..Turn::default() });
        }
    }

    /// Reports a new turn, which no thread holds yet.
    pub fn begin(&mut self, at: Moment, turn: Turn, facts: &mut Facts) -> Thread {
        self.claim(facts);
        let copied = self.is_copy(at.time);
        self.unclaimed = (!copied && self.main.is_none()).then_some(at.key);
        let is_own = !copied && self.unclaimed.is_none();
        let session = if is_own { Session::Origin } else { Session::FoundIn }(self.session.clone());
        let turn = Turn {
            session: Some(session),
            start: Some(at.time),
            outcome: Some((at.time, Outcome::Open)),
            folder: self.folder.clone(),
            branch: self.branch.clone(),
            ..turn
        };
        facts.turn(at.key, turn);
        Thread { turn: at.key, running: true, copied, ..Thread::default() }
    }

    /// Gives the main thread to a new turn. All that an Ultracode worker does is one task.
    pub fn open_main(&mut self, at: Moment, turn: Turn, facts: &mut Facts) -> &mut Thread {
        let mut thread = if self.is_child {
            let (key, task) = ultracode::task(&self.session);
            self.begin(Moment { key, ..at }, task, facts)
        } else {
            let previous = self.main.as_ref().filter(|main| main.copied).map(|main| main.turn);
            self.begin(at, Turn { previous, ..turn }, facts)
        };
        facts.alias(names::main_thread(&self.session), at.time, thread.turn);
        thread.compacting = self.main.as_ref().and_then(|previous| previous.compacting);
        self.main.insert(thread)
    }

    /// Gives a subagent a new task.
    pub fn open_task(&mut self, id: &str, at: Moment, task: Turn, facts: &mut Facts) -> &mut Thread {
        let agent = task.agent.clone();
        let thread = Thread { agent, ..self.begin(at, Turn { origin: Origin::Task, ..task }, facts) };
        facts.alias(names::agent(&self.session, id), at.time, thread.turn);
        self.keep(id, thread)
    }

    /// A subagent's thread, or the main one, if the file has shown it.
    pub fn find(&mut self, agent: Option<&str>) -> Option<&mut Thread> {
        match agent {
            Some(id) => self.position(id).map(|at| &mut self.agents[at].1),
            None => self.main.as_mut(),
        }
    }

    /// As `find`, but opens a turn for a thread whose beginning is lost, so that its calls count.
    pub fn get(&mut self, agent: Option<&str>, at: Moment, facts: &mut Facts) -> &mut Thread {
        let Some(id) = agent else {
            return match self.main.take() {
                Some(main) => self.main.insert(main),
                None => self.open_main(at, Turn::default(), facts),
            };
        };
        if let Some(known) = self.position(id) {
            return &mut self.agents[known].1;
        }
        let causes = vec![(0, names::agent(&self.session, id)), (1, names::main_thread(&self.session))];
        let thread = self.begin(at, Turn { origin: Origin::Task, causes, ..Turn::default() }, facts);
        self.keep(id, thread)
    }

    /// A name for a subagent's current task or, if the file has not shown it, the main thread's turn.
    pub fn name_of(&mut self, agent: Option<&str>, at: Moment, facts: &mut Facts) -> Key {
        match agent.and_then(|id| self.find(Some(id))) {
            Some(thread) => names::direct(thread.turn, at.time, facts),
            None => names::main_thread(&self.session),
        }
    }

    /// Ends what was still running when the process ended. A copied turn goes on in the parent.
    pub fn stop_all(&mut self, time: Time, outcome: Outcome, facts: &mut Facts) {
        self.claim(facts);
        let is_copy = self.is_copy(time);
        for thread in self.main.iter_mut().chain(self.agents.iter_mut().map(|(_, thread)| thread)) {
            thread.running &= thread.copied == is_copy;
            thread.compacting = None;
            thread.report(time, outcome, facts);
        }
    }

    fn position(&self, id: &str) -> Option<usize> {
        let name = names::agent(&self.session, id);
        self.agents.iter().rposition(|(known, _)| *known == name)
    }

    fn keep(&mut self, id: &str, thread: Thread) -> &mut Thread {
        let full = (self.agents.len() == MAX_AGENTS).then_some(0);
        if let Some(old) = self.position(id).or(full) {
            self.agents.remove(old);
        }
        &mut self.agents.push_mut((names::agent(&self.session, id), thread)).1
    }
}

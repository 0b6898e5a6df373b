//! Which messages begin a run. Hooks, the autopilot, skills and agents write `user.message` too.

use serde::{Deserialize, Serialize};

use super::skills::{bare_name, invocation, is_typed_as, plugin_goal, typed_invocation, typed_key};
use super::threads::Threads;
use super::wire::{Event, Hook, Notification, Skill, Step, UserMessage};
use super::{names, push_bounded};
use crate::model::{Facts, Invocation, Key, Origin, Outcome, Session, Time, Turn};

/// From loading a typed skill to calling the model. Hooks run in between.
const SECONDS_TO_FIRST_CALL: i64 = 3;

#[derive(Default, Serialize, Deserialize)]
pub struct Messages {
    /// Skills that the client has loaded for the message that it is about to write.
    invoked: Vec<Invocation>,
    /// When the first of them was, and the bytes of their texts.
    invoked_at: Time,
    invoked_bytes: u64,
    /// The reasons of blocked stops. Each comes back as a message that looks typed.
    reasons: Vec<Key>,
    /// Whether the main thread is in a step, which the client calls an assistant's turn. Followed only
    /// where messages have no `delivery` (1.0.63): one that comes during a step steers.
    in_step: Option<bool>,
    /// A plugin's `goal` command that nothing has confirmed yet. `copilot -p` loads no skill for
    /// it, so the loop that it starts is the proof.
    goal: Option<Invocation>,
}

impl Messages {
    pub fn skill_invoked(&mut self, event: &Event<Skill>, threads: &mut Threads, facts: &mut Facts) {
        let skill = invocation(&event.data);
        let agent = event.agent_id.as_deref();
        if agent.is_none() && event.data.trigger.as_deref() == Some("user-invoked") {
            if self.invoked.is_empty() {
                (self.invoked_at, self.invoked_bytes) = (event.time(), 0);
            }
            self.invoked_bytes += event.data.content.as_ref().map_or(0, |text| text.written.len() as u64);
            push_bounded(&mut self.invoked, skill);
        } else if let Some(thread) = threads.find(agent) {
            thread.load(event.time(), skill, facts);
        }
    }

    /// A rewind leaves the skill of the first command that it undid. The store's rows of that command take
    /// its name from this turn, unless its message was read before.
    pub fn name_rewound(self, threads: &Threads, facts: &mut Facts) {
        let (session, time) = (&threads.session, self.invoked_at);
        let Some(command) = self.invoked.into_iter().next().filter(|_| !threads.is_copy(time)) else {
            return;
        };
        let key = names::rewound(session, time).and("turn");
        let turn = Turn {
            origin: Origin::LogRow,
            session: Some(Session::Origin(session.clone())),
            start: Some(time),
            command: Some(command),
            folder: threads.folder.clone(),
            branch: threads.branch.clone(),
            ..Turn::default()
        };
        facts.turn(key, turn);
        for second in 0..=SECONDS_TO_FIRST_CALL {
            facts.alias(names::rewound(session, time.plus_ms(second * 1000)), time, key);
        }
    }

    pub fn follows_steps(&self) -> bool {
        self.in_step.is_some()
    }

    pub fn step(&mut self, event: &Event<Step>, begins: bool) {
        if self.follows_steps() && event.agent_or(&event.data.parent_tool_call_id).is_none() {
            self.in_step = Some(begins);
        }
    }

    pub fn hook_ended(&mut self, hook: &Hook) {
        if let Some(output) = &hook.output
            && let (Some("block"), Some(reason)) = (output.decision.as_deref(), &output.reason)
        {
            push_bounded(&mut self.reasons, reason_key(reason));
        }
    }

    pub fn message(&mut self, event: &Event<UserMessage>, threads: &mut Threads, facts: &mut Facts) {
        let (message, agent) = (&event.data, event.agent_id.as_deref());
        if self.is_forced(message) {
            let thread = threads.get(agent, event.moment(), facts);
            thread.force_on(event.time(), facts);
            if agent.is_none() {
                thread.tell(Turn { command: self.goal.take(), ..Turn::default() }, facts);
            }
        } else if let Some(agent) = agent {
            give_task(agent, event, threads, facts);
        } else if is_a_request(message) {
            self.request(event, threads, facts);
        }
    }

    fn is_forced(&mut self, message: &UserMessage) -> bool {
        let source = message.source.as_deref();
        let by_autopilot = source == Some("autopilot")
            || message.is_autopilot_continuation == Some(true)
            // 1.0.34 marks it in no other way.
            || (source.is_none()
                && message.content.is_empty()
                && message.agent_mode.as_deref() == Some("autopilot"));
        let reason = reason_key(&message.content);
        let blocked = self.reasons.iter().position(|known| *known == reason);
        blocked.map(|at| self.reasons.remove(at)).is_some() || by_autopilot
    }

    fn request(&mut self, event: &Event<UserMessage>, threads: &mut Threads, facts: &mut Facts) {
        let (message, time) = (&event.data, event.time());
        let word = message.content.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
        let mut skills = std::mem::take(&mut self.invoked);
        let skill_bytes = if skills.is_empty() { 0 } else { self.invoked_bytes };
        let named = word.and_then(|word| skills.iter().position(|skill| is_typed_as(skill, typed_key(word))));
        let command = named.map(|at| skills.remove(at)).or_else(|| command_without_event(word, message));

        let steers = threads.main.as_ref().is_some_and(|main| match message.delivery.as_deref() {
            Some(delivery) => delivery == "steering",
            None => main.running && self.in_step == Some(true),
        });
        self.in_step = message.delivery.is_none().then_some(steers);

        if command.is_some() || !steers {
            if let Some(previous) = &mut threads.main {
                previous.report(time, if steers { Outcome::Interrupted } else { Outcome::Completed }, facts);
            }
            self.goal = word.filter(|_| command.is_none()).and_then(plugin_goal);
            let sent = message.transformed_content.as_ref().map_or(0, |text| text.written.len() as u64);
            let opening_bytes = sent.max(message.content.len() as u64 + skill_bytes);
            let turn = Turn { origin: Origin::Typed, command, opening_bytes, ..Turn::default() };
            threads.open_main(event.moment(), turn, facts).typed = word.map(typed_key);
        }
        let main = threads.get(None, event.moment(), facts);
        main.report(time, Outcome::Open, facts);
        for skill in skills {
            main.load(time, skill, facts);
        }
    }
}

/// False for what the client adds to a turn on its own, such as reminders and a skill's text.
fn is_a_request(message: &UserMessage) -> bool {
    match message.source.as_deref() {
        None | Some("user" | "autopilot-objective") => true,
        Some(source) if source == "system" || source.starts_with("skill-") => false,
        // A schedule or another session.
        Some(_) => message.delivery.as_deref() == Some("idle"),
    }
}

/// The command of a message that no `skill.invoked` precedes.
fn command_without_event(word: Option<&str>, message: &UserMessage) -> Option<Invocation> {
    if message.source.as_deref() == Some("autopilot-objective") {
        return Some(Invocation::built_in("goal"));
    }
    let (word, sent) = (word?, message.transformed_content.as_ref()?.text());
    // Up to 1.0.69 the client asks the model to load the skill.
    let asked = format!("Use the skill tool to invoke the \"{}\" skill", bare_name(word));
    let expanded = format!("The user explicitly invoked the \"/{word}\" skill");
    (sent.contains(&asked) || sent.contains(&expanded)).then(|| typed_invocation(word))
}

fn reason_key(text: &str) -> Key {
    Key::of("copilot reason").and(text.trim())
}

/// A message to a subagent that has finished is a new task, of the run that sent it.
fn give_task(id: &str, event: &Event<UserMessage>, threads: &mut Threads, facts: &mut Facts) {
    let at = event.moment();
    let thread = threads.get(Some(id), at, facts);
    let sender = event.data.source.as_deref().and_then(|source| source.strip_prefix("agent-"));
    let Some(sender) = sender.filter(|_| !thread.running) else { return };
    let (agent, model, previous) = (thread.agent.clone(), thread.model.clone(), Some(thread.turn));
    let causes = vec![(0, names::giver(&threads.session, id)), (1, threads.name_of(Some(sender), at, facts))];
    threads.open_task(id, at, Turn { agent, causes, previous, ..Turn::default() }, facts).model = model;
}

/// Finished background work wakes an idle main thread, for the run that started that work.
pub fn notify(event: &Event<Notification>, threads: &mut Threads, facts: &mut Facts) {
    let notice = &event.data.kind;
    let is_idle = threads.main.as_ref().is_none_or(|main| !main.running);
    if event.agent_id.is_some() || !is_idle || notice.r#type.as_deref() == Some("instruction_discovered") {
        return;
    }
    let (at, session) = (event.moment(), &threads.session);
    let mut causes = match (&notice.agent_id, &notice.shell_id) {
        (Some(id), _) => vec![(0, names::agent(session, id)), (1, names::giver(session, id))],
        (None, Some(id)) => vec![(0, names::shell(session, id))],
        (None, None) => Vec::new(),
    };
    causes.extend(threads.main.as_ref().map(|main| (2, names::direct(main.turn, at.time, facts))));
    threads.open_main(at, Turn { causes, ..Turn::default() }, facts);
}

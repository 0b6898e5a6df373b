//! Gathering a run's turns into one list of calls, each once.

use anyhow::Result;

use super::graph::Graph;
use super::log_rows::add_logged;
use crate::ledger::{RunState, StoredRun};
use crate::model::{Basis, Call, Invocation, Key, Kind, Name, Origin, Outcome, Run, RunId, Time, Turn};

const UNNAMED_AGENT: Name = Name::new_static("subagent");

/// A call in its place in a run.
pub struct Entry {
    pub call: Call,
    pub session: Option<Key>,
    pub thread: Thread,
    /// Set once a total has been shared out to it.
    pub share: Option<Basis>,
    pub forgotten: bool,
}

/// What a turn's calls take from the turns above it.
#[derive(Clone, Default)]
pub struct Thread {
    /// The subagent's task and kind; `None` on the main thread.
    pub agent: Option<(Key, Name)>,
    /// The task of the subagent that started this one.
    pub caller: Option<Key>,
    pub skill: Option<Name>,
}

/// A run before pricing.
#[derive(Default)]
pub struct Draft {
    /// Without slices, duration or `follows`.
    pub run: Run,
    pub stored: Option<StoredRun>,
    pub entries: Vec<Entry>,
    pub agent_outcomes: Vec<Outcome>,
    /// False for a forgotten run, and for loose turns that made no call.
    pub is_shown: bool,
    /// When each turn began, in which session.
    pub beginnings: Vec<(Key, Time)>,
}

impl Draft {
    /// Walks the run from its root. Turns that have joined a forgotten one are forgotten on the way.
    pub fn gather(graph: &mut Graph, root: Key) -> Result<Self> {
        let stored = graph.ledger.run(RunId(root))?;
        let was_forgotten = stored.as_ref().is_some_and(|stored| stored.state == RunState::Forgotten);
        let mut gathering = Gathering::default();
        let mut waiting = vec![(root, None::<(Key, Thread)>, was_forgotten)];
        while let Some((key, above, forget)) = waiting.pop() {
            if forget && !graph.get(key)?.turn.forgotten {
                let turn = &mut graph.edit(key)?.turn;
                turn.forgotten = true;
                turn.tidy();
            }
            let thread = thread_of(graph, key, above)?;
            let children = graph.ledger.children(key)?;
            let turn = &graph.get(key)?.turn;
            gathering.add(turn, &thread, key == root);
            let children = children.into_iter().filter(|&child| child != root);
            waiting.extend(children.map(|child| (child, Some((key, thread.clone())), turn.forgotten)));
        }
        Ok(gathering.finish(root, &graph.get(root)?.turn, stored))
    }
}

fn thread_of(graph: &mut Graph, key: Key, above: Option<(Key, Thread)>) -> Result<Thread> {
    let turn = &graph.get(key)?.turn;
    let (origin, began, kind) = (turn.origin, turn.began(), turn.agent.clone());
    let mut thread = Thread::default();
    if let Some((parent, inherited)) = above.filter(|_| matches!(origin, Origin::Task | Origin::LogRow)) {
        let mut loaded = graph.get(parent)?.turn.skills.iter().rev();
        let last = loaded.find(|used| Some(used.time) <= began);
        thread = Thread { skill: last.map(|used| used.skill.name.clone()).or(inherited.skill), ..inherited };
    }
    if origin == Origin::Task || (origin == Origin::LogRow && thread.agent.is_none() && kind.is_some()) {
        thread.caller = thread.agent.replace((key, kind.unwrap_or(UNNAMED_AGENT))).map(|(task, _)| task);
    }
    Ok(thread)
}

#[derive(Default)]
struct Gathering {
    draft: Draft,
    logged: Vec<Entry>,
    is_log_only: bool,
    started: Option<Time>,
    outcome: Option<(Time, Outcome)>,
    skills: Vec<(Time, Invocation)>,
    notes: Vec<Invocation>,
}

impl Gathering {
    fn add(&mut self, turn: &Turn, thread: &Thread, is_root: bool) {
        let (session, began) = (turn.session_key(), turn.began());
        self.draft.beginnings.extend(session.zip(began));
        let entries = if turn.origin == Origin::LogRow { &mut self.logged } else { &mut self.draft.entries };
        entries.extend(turn.calls.iter().map(|call| Entry {
            call: call.clone(),
            session,
            thread: thread.clone(),
            share: None,
            forgotten: turn.forgotten,
        }));
        if turn.forgotten {
            return;
        }
        let run = &mut self.draft.run;
        run.continuations = run.continuations.saturating_add(turn.continuations);
        run.project = run.project.take().or_else(|| Some(turn.project.as_ref()?.name().clone()));
        run.branch = run.branch.take().or_else(|| turn.branch.clone());
        self.skills.extend(turn.skills.iter().map(|used| (used.time, used.skill.clone())));
        self.notes.extend(turn.notes.iter().cloned());
        // A row is stamped apart from the event that it repeats, and must not move the run's start.
        if is_root || turn.origin != Origin::LogRow {
            self.started = self.started.into_iter().chain(began).min();
        }
        if turn.origin == Origin::Task {
            let open = turn.start.map(|_| Outcome::Open);
            self.draft.agent_outcomes.extend(turn.outcome.map(|(_, outcome)| outcome).or(open));
        }
        // A run that only a log knows of has nothing but its rows to tell how it ended.
        self.is_log_only |= is_root && turn.origin == Origin::LogRow;
        if is_root || turn.origin == Origin::Continued || (self.is_log_only && turn.origin == Origin::LogRow)
        {
            let is_at_work = is_root || turn.calls.iter().any(|call| !call.compaction);
            let open = began.filter(|_| is_at_work).map(|began| (began, Outcome::Open));
            self.outcome = self.outcome.max(turn.outcome.or(open));
        }
    }

    fn finish(mut self, key: Key, root: &Turn, stored: Option<StoredRun>) -> Draft {
        add_logged(&mut self.draft.entries, self.logged);
        let mut command = root.command.clone();
        self.skills
            .sort_unstable_by(|(a_time, a), (b_time, b)| (&a.name, a_time, a).cmp(&(&b.name, b_time, b)));
        let mut skills: Vec<Invocation> = Vec::new();
        for (_, skill) in self.skills {
            match command.iter_mut().chain(skills.last_mut()).find(|known| known.name == skill.name) {
                Some(known) => known.fill_from(&skill),
                None => skills.push(skill),
            }
        }
        for entry in self.draft.entries.iter_mut().filter(|entry| !entry.forgotten) {
            let skill = entry.call.skill.take().or_else(|| entry.thread.skill.clone());
            entry.call.skill =
                skill.filter(|skill| command.as_ref().is_none_or(|command| command.name != *skill));
            if let Some(name) = &entry.call.skill
                && let Err(at) = skills.binary_search_by(|known| known.name.cmp(name))
            {
                skills.insert(at, Invocation::named(name.clone()));
            }
        }
        for used in command.iter_mut().chain(&mut skills) {
            if let Some(note) = self.notes.iter().find(|note| note.name == used.name) {
                used.fill_from(note);
                // Claude Code calls whatever precedes a colon a plugin, even a folder of commands.
                if used.is_loose() {
                    used.plugin = None;
                }
            }
        }
        let has_calls = self.draft.entries.iter().any(|entry| !entry.forgotten);
        let is_shown =
            !root.forgotten && self.started.is_some() && (root.origin == Origin::Typed || has_calls);
        let run = Run {
            id: RunId(key),
            client: root.client.clone(),
            session: root.session.as_ref().map(|session| session.id().clone()).unwrap_or_default(),
            kind: if command.is_some() { Kind::Command } else { Kind::Prompt },
            command,
            skills,
            started: self.started.unwrap_or_default(),
            outcome: Some(self.outcome.unwrap_or_default().1),
            ..self.draft.run
        };
        Draft { run, stored, is_shown, ..self.draft }
    }
}

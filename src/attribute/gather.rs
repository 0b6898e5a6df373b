//! Gathering a run's turns into one list of calls, each once.

use std::rc::Rc;

use anyhow::Result;
use smallvec::SmallVec;

use super::description::Description;
use super::fold::{Checkpoint, is_long};
use super::graph::Graph;
use super::log_rows::add_logged;
use crate::ledger::{RunState, StoredRun};
use crate::model::{
    Basis, Call, Claim, Key, KeyMap, Known, Marks, Name, Origin, Run, RunId, Time, ToolUse, Turn,
};

const UNNAMED_AGENT: Name = Name::new_static("subagent");
const BYTES_PER_TOKEN: u64 = 4;

/// A call in its place in a run.
#[derive(Default)]
pub struct Entry {
    pub call: Call,
    pub session: Option<Key>,
    pub thread: Rc<Thread>,
    /// The tools that it asked for, with the sizes of their results.
    pub tools: SmallVec<[(Name, Option<u64>); 1]>,
    /// Set once a total has been shared out to it.
    pub share: Option<Basis>,
    pub has_shared_prompt: bool,
    pub is_row: bool,
    /// The time of the usage log's row that is the same call.
    pub twin: Option<Time>,
    pub forgotten: bool,
}

impl Entry {
    /// What it leaves for later calls; `None` if its prompt is not on record.
    pub fn marks(&self, run: RunId) -> Option<Marks> {
        let call = &self.call;
        let has_prompt =
            call.known > Known::OutputOnly && !self.has_shared_prompt && call.tokens.prompt() > 0;
        (has_prompt || call.compaction).then(|| Marks::of(call, run, self.thread.opening_tokens))
    }
}

/// What a turn's calls take from it, and from the turns above it.
#[derive(Clone, Default)]
pub struct Thread {
    /// The session on a main thread; else the subagent's first task.
    pub id: Key,
    /// On a main thread, the turn whose leg this is.
    pub leg: Option<Key>,
    pub opening_tokens: u64,
    /// The thread with a copy of whose context this one began.
    pub copy_of: Option<Key>,
    /// The subagent's task and kind; `None` on the main thread.
    pub agent: Option<(Key, Name)>,
    /// The task of the subagent that started this one.
    pub caller: Option<Key>,
    pub skill: Option<Name>,
}

/// A turn of a main thread.
pub struct MainTurn {
    pub key: Key,
    pub session: Key,
    pub began: Time,
    pub previous: Option<Key>,
}

/// A run before pricing.
#[derive(Default)]
pub struct Gathered {
    /// Without slices, duration, context or `follows`.
    pub run: Run,
    pub stored: Option<StoredRun>,
    /// Stands for the calls up to its time, which are then not among the entries.
    pub checkpoint: Option<Checkpoint>,
    /// In the order of time.
    pub entries: Vec<Entry>,
    pub main_turns: Vec<MainTurn>,
    /// For each of those, what its thread held when it began.
    pub before: KeyMap<Marks>,
    /// The names of the skills that each turn loaded, in order, where there were several.
    pub skill_loads: Vec<Vec<Name>>,
    pub has_busy_agents: bool,
    /// False for a forgotten run, and for loose turns that made no call.
    pub is_shown: bool,
    /// When each turn after the checkpoint began, in which session.
    pub beginnings: Vec<(Key, Time)>,
}

impl Gathered {
    /// Nothing before `changed` is new since the run was last folded.
    pub fn of(graph: &mut Graph, root: Key, changed: Time) -> Result<Self> {
        let stored = graph.ledger.run(RunId(root))?;
        let checkpoint = if stored.as_ref().is_some_and(is_long) {
            graph.ledger.checkpoint::<Checkpoint>(RunId(root))?
        } else {
            None
        };
        let mut gathered =
            Self { stored, checkpoint: checkpoint.filter(|it| it.until < changed), ..Self::default() };
        while !gathered.gather(graph, root)? {
            gathered = Self { stored: gathered.stored, ..Self::default() };
        }
        Ok(gathered)
    }

    /// Walks the run from its root. Turns that have joined a forgotten one are forgotten on the way.
    /// False if a new call turns out to bear on one that the checkpoint stands for.
    fn gather(&mut self, graph: &mut Graph, root: Key) -> Result<bool> {
        let until = self.checkpoint.as_ref().map_or(Time::MIN, |checkpoint| checkpoint.until);
        let mut children = children_in(graph, root, until)?;
        let (mut description, mut rows, mut tools) = (Description::default(), Vec::new(), Vec::new());
        let (mut threads, client, mut drives) =
            (KeyMap::default(), graph.get(root)?.turn.client.clone(), false);
        let was_forgotten = self.stored.as_ref().is_some_and(|stored| stored.state == RunState::Forgotten);
        let mut waiting = vec![(root, None, was_forgotten)];
        while let Some((key, parent, forget)) = waiting.pop() {
            let must_forget = forget && !graph.get(key)?.turn.forgotten;
            if must_forget || graph.get(key)?.shelved > Some(until) {
                graph.unshelve(key)?;
            }
            if must_forget {
                let turn = &mut graph.edit(key)?.turn;
                turn.forgotten = true;
                turn.tidy();
            }
            let thread = Rc::new(thread_of(graph, key, parent, &threads)?);
            let turn = &graph.get(key)?.turn;
            description.add(turn, key == root);
            drives |= turn.client != client && !turn.calls.is_empty();
            if !turn.is_stand_in {
                self.add(key, turn, &thread, until, &mut rows);
                tools.reserve(turn.tools.len());
                tools.extend(
                    turn.tools
                        .iter()
                        .filter(|tool| !tool.name.is_empty())
                        .map(|tool| (thread.id, tool.clone())),
                );
            }
            let below = children.remove(&key).into_iter().flatten();
            waiting.extend(below.map(|child| (child, Some(key), turn.forgotten)));
            threads.insert(key, thread);
        }
        rows.retain(|row| !drives || row.call.claim != Claim::Copy);
        if let Some(checkpoint) = &self.checkpoint
            && self.entries.iter().chain(&rows).any(|entry| checkpoint.may_hold_twin_of(entry))
        {
            return Ok(false);
        }
        add_logged(&mut self.entries, rows);
        self.entries.sort_by_cached_key(|Entry { call, .. }| (call.time, call.tokens.prompt(), call.key));
        let is_equipped = self.equip(tools, until);
        description.finish(RunId(root), &graph.get(root)?.turn, self);
        Ok(is_equipped)
    }

    fn add(&mut self, key: Key, turn: &Turn, thread: &Rc<Thread>, until: Time, rows: &mut Vec<Entry>) {
        let (session, is_row) = (turn.session_key(), turn.origin == Origin::LogRow);
        if let Some((session, began)) = session.zip(turn.began()) {
            self.beginnings.extend((began > until).then_some((session, began)));
            if thread.leg == Some(key) {
                self.main_turns.push(MainTurn { key, session, began, previous: turn.previous });
            }
        }
        let entry = |call: &Call| Entry {
            call: call.clone(),
            session,
            thread: thread.clone(),
            tools: SmallVec::new(),
            share: None,
            has_shared_prompt: false,
            is_row,
            twin: None,
            forgotten: turn.forgotten,
        };
        let entries = if is_row { rows } else { &mut self.entries };
        entries.reserve(turn.calls.len());
        entries.extend(turn.calls.iter().filter(|call| call.time > until).map(entry));
    }

    /// Gives each tool to the call that asked for it. False if that may be one before the checkpoint.
    fn equip(&mut self, tools: Vec<(Key, ToolUse)>, until: Time) -> bool {
        if tools.is_empty() {
            return true;
        }
        let places: KeyMap<usize> = self.entries.iter().map(|entry| entry.call.key).zip(0..).collect();
        let mut timelines = KeyMap::<Vec<usize>>::default();
        let needs_timelines = tools.iter().any(|(_, tool)| tool.call.is_none());
        for (at, entry) in self.entries.iter().enumerate().filter(|_| needs_timelines) {
            timelines.entry(entry.thread.id).or_default().extend((!entry.call.compaction).then_some(at));
        }
        for (thread, tool) in tools {
            let latest = || {
                let timeline = timelines.get(&thread)?;
                timeline[..timeline.partition_point(|&at| self.entries[at].call.time <= tool.time)].last()
            };
            match tool.call.map_or_else(latest, |call| places.get(&call)) {
                Some(&at) => self.entries[at].tools.push((tool.name, tool.result_size)),
                None if self.checkpoint.is_some() && tool.call.is_none() && tool.time > until => {
                    return false;
                }
                None => {}
            }
        }
        true
    }
}

/// The run's turns by parent. Rows up to `until` are left out, unless a turn stands below them.
fn children_in(graph: &mut Graph, root: Key, until: Time) -> Result<KeyMap<Vec<Key>>> {
    let (mut waiting, mut parents) = (graph.ledger.turns_under(root, until)?, KeyMap::default());
    while let Some(key) = waiting.pop() {
        if let Some(parent) = graph.get(key)?.parent.filter(|_| key != root)
            && parents.insert(key, parent).is_none()
        {
            waiting.push(parent);
        }
    }
    let mut children = KeyMap::<Vec<Key>>::default();
    parents.into_iter().for_each(|(key, parent)| children.entry(parent).or_default().push(key));
    // The last is walked first: so the oldest, and a subagent's first task before its next.
    for keys in children.values_mut().filter(|keys| keys.len() > 1) {
        let mut dated =
            keys.iter().map(|&key| Ok((graph.get(key)?.turn.began(), key))).collect::<Result<Vec<_>>>()?;
        dated.sort_unstable();
        *keys = dated.into_iter().rev().map(|(_, key)| key).collect();
    }
    Ok(children)
}

/// `walked` has the threads of the turns above and before this one.
fn thread_of(
    graph: &mut Graph,
    key: Key,
    parent: Option<Key>,
    walked: &KeyMap<Rc<Thread>>,
) -> Result<Thread> {
    let turn = &graph.get(key)?.turn;
    let (origin, began, previous, kind) = (turn.origin, turn.began(), turn.previous, turn.agent.clone());
    let opening_tokens = turn.opening_bytes / BYTES_PER_TOKEN;
    let mut thread = Thread {
        id: turn.session_key().unwrap_or_default(),
        leg: Some(key),
        opening_tokens,
        ..Thread::default()
    };
    if let Some(parent) = parent.filter(|_| matches!(origin, Origin::Task | Origin::LogRow)) {
        thread = walked.get(&parent).map(|above| Thread::clone(above)).unwrap_or_default();
        let mut loaded = graph.get(parent)?.turn.skills.iter().rev();
        thread.skill =
            loaded.find(|used| Some(used.time) <= began).map(|used| used.skill.name.clone()).or(thread.skill);
    }
    if origin == Origin::Task || (origin == Origin::LogRow && thread.agent.is_none() && kind.is_some()) {
        let caller = thread.agent.take().map(|(task, _)| task);
        let earlier = previous.and_then(|previous| walked.get(&previous));
        let (id, copy_of) = match earlier {
            Some(earlier) if earlier.agent.is_some() && previous != parent => (earlier.id, None),
            _ => (key, earlier.map(|earlier| earlier.id)),
        };
        let agent = Some((key, kind.unwrap_or(UNNAMED_AGENT)));
        thread = Thread { id, leg: None, opening_tokens, copy_of, agent, caller, skill: thread.skill };
    }
    Ok(thread)
}

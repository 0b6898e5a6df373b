use serde::{Deserialize, Serialize};

use super::{Call, Invocation, Key, KeySet, Name, SkillUse, Time, ToolUse, sort_by_time};

/// A stretch of one thread with one cause: a typed prompt, a wake-up, a subagent's task or a row
/// of a usage log.
///
/// Readers report what they learn as partial turns, which [`Turn::merge`] combines in any order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    pub origin: Origin,
    pub session: Option<Session>,
    pub start: Option<Time>,
    /// Names of [`Alias`]es, tried in the order of their rank, lowest first.
    pub causes: Vec<(u8, Key)>,
    /// The turn before it in its thread, as its source shows: how a fork continues what it copied. For a
    /// subagent's first task, the parent's turn whose context it starts with a copy of.
    pub previous: Option<Key>,
    /// The size of what was typed, with the command's body, in bytes.
    pub opening_bytes: u64,
    /// What a parent recorded of a subagent that it launched. Unless another task of the run shares one
    /// of its causes, that subagent is missing, and these calls' tokens are the least that it used.
    pub is_stand_in: bool,
    pub command: Option<Invocation>,
    pub skills: Vec<SkillUse>,
    /// The kind of subagent that does a [`Origin::Task`].
    pub agent: Option<Name>,
    /// The latest word on how the turn stands.
    pub outcome: Option<(Time, Outcome)>,
    /// How often a hook or an autopilot has forced the turn to go on, so far.
    pub continuations: u32,
    /// The working directory. The ingest turns it into `project`, and it is never stored.
    pub folder: Option<Name>,
    pub project: Option<Project>,
    pub branch: Option<Name>,
    pub calls: Vec<Call>,
    pub tools: Vec<ToolUse>,
    /// Keys under which an older reader stored calls here that now have other keys, or none. Never stored.
    pub retired: Vec<Key>,
    /// The guard's limit that ended the run. Like `notes`, it comes from a hook.
    pub stopped_by: Option<Name>,
    /// Installed versions and revisions that the hook saw live. They only fill gaps.
    pub notes: Vec<Invocation>,
    /// Its names are erased for good; its counts still keep session totals honest.
    pub forgotten: bool,
    /// The client and the version of its reader; set by the ingest.
    pub client: Name,
    pub reader: u8,
}

/// Why a turn began. Where sightings disagree, the later variant wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    /// More of the main thread's work for its cause: a wake-up, a compaction. Also what a partial
    /// turn says when it does not know.
    #[default]
    Continued,
    /// A row of a usage log. It takes the agent and skill of the turn that it resolves to, and a
    /// call in its run with the same counts is the same call.
    LogRow,
    /// A subagent's task.
    Task,
    /// The user typed it. It opens a run, whatever causes it lists, unless another client drives its session.
    Typed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Outcome {
    #[default]
    Open,
    Completed,
    Interrupted,
    Failed,
}

impl Outcome {
    pub const ALL: [Self; 4] = [Self::Open, Self::Completed, Self::Interrupted, Self::Failed];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Completed => "completed",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
        }
    }
}

/// The session of a turn. The least wins: one that a copy names as its origin, else the smallest id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Session {
    Origin(Name),
    FoundIn(Name),
}

impl Session {
    pub fn id(&self) -> &Name {
        let (Self::Origin(id) | Self::FoundIn(id)) = self;
        id
    }

    pub fn key(client: &str, id: &str) -> Key {
        Key::of("session").and(client).and(id)
    }
}

/// The greatest wins: a folder that has since been deleted no longer shows its repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Project {
    Folder(Name),
    Repository(Name),
}

impl Project {
    pub fn name(&self) -> &Name {
        let (Self::Folder(name) | Self::Repository(name)) = self;
        name
    }
}

/// A name by which other turns refer to a turn, from `time` on.
///
/// A cause resolves to the latest alias of its name at or before the caused turn's start, else to
/// the first after. An alias without a turn says that nobody holds the name, so the next cause is
/// tried. A turn whose causes all fail is a run of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alias {
    pub name: Key,
    pub time: Time,
    pub turn: Option<Key>,
}

impl Turn {
    pub fn session_key(&self) -> Option<Key> {
        self.session.as_ref().map(|session| Session::key(&self.client, session.id()))
    }

    /// When it began, or failing that when it made its first call.
    pub fn began(&self) -> Option<Time> {
        self.start.or_else(|| self.calls.iter().map(|call| call.time).min())
    }

    /// In a tidy turn.
    pub fn call(&self, key: Key) -> Option<&Call> {
        self.calls.binary_search_by_key(&key, |call| call.key).ok().map(|at| &self.calls[at])
    }

    /// In a tidy turn.
    pub fn tool(&self, key: Key) -> Option<&ToolUse> {
        self.tools.binary_search_by_key(&key, |tool| tool.key).ok().map(|at| &self.tools[at])
    }

    /// A rough measure of the work and memory that it stands for.
    pub fn weight(&self) -> usize {
        4 + self.calls.len()
    }

    /// Merges another sighting. No call is dropped, since its source may be gone. A newer reader that has
    /// seen the turn begin replaces an older one's description of it; but a task's comes from several
    /// sources, not all of which may be left.
    pub fn merge(&mut self, mut other: Self) {
        if other.reader > self.reader {
            std::mem::swap(self, &mut other);
            std::mem::swap(&mut self.notes, &mut other.notes);
        }
        let is_older = other.reader < self.reader;
        let is_replaced = is_older && self.began().is_some() && other.origin != Origin::Task;
        if is_older && self.began().is_none() && other.began().is_some() {
            self.reader = other.reader;
        }
        // Every field is named, so that a new one cannot be overlooked.
        #[rustfmt::skip]
        let Self {
            forgotten, notes, stopped_by, outcome, calls, tools, retired, reader: _, origin, session,
            start, previous, opening_bytes, is_stand_in, causes, command, skills, agent, continuations, folder,
            project, branch, client,
        } = other;
        self.forgotten |= forgotten;
        for note in notes {
            if self.notes.iter().all(|known| known.name != note.name) {
                self.notes.push(note);
            }
        }
        self.stopped_by = least(self.stopped_by.take(), stopped_by);
        self.outcome = self.outcome.max(outcome);
        append(&mut self.calls, calls);
        append(&mut self.tools, tools);
        append(&mut self.retired, retired);
        if is_replaced {
            return;
        }
        self.origin = self.origin.max(origin);
        self.session = least(self.session.take(), session);
        self.start = least(self.start, start);
        self.previous = least(self.previous, previous);
        self.opening_bytes = self.opening_bytes.max(opening_bytes);
        self.is_stand_in |= is_stand_in;
        self.causes.extend(causes);
        self.causes.sort_unstable();
        self.causes.dedup();
        if let Some(command) = command {
            self.command.get_or_insert_default().merge(command);
        }
        for used in skills {
            match self.skills.iter_mut().find(|known| known.key == used.key) {
                Some(known) => known.merge(used),
                None => self.skills.push(used),
            }
        }
        self.agent = self.agent.take().max(agent);
        self.continuations = self.continuations.max(continuations);
        self.folder = least(self.folder.take(), folder);
        self.project = self.project.take().max(project);
        self.branch = least(self.branch.take(), branch);
        if self.client.is_empty() {
            self.client = client;
        }
    }

    /// Brings a merged turn into its one canonical form: a call a key, and no forgotten name.
    pub fn tidy(&mut self) {
        let retired: KeySet = std::mem::take(&mut self.retired).into_iter().collect();
        self.calls.retain(|call| call.reader >= self.reader || !retired.contains(&call.key));
        self.calls.sort_by_cached_key(|call| call.key);
        self.calls.dedup_by(|copy, call| {
            let same = copy.key == call.key;
            if same {
                call.merge(std::mem::take(copy));
            }
            same
        });
        self.tools.sort_by_key(|tool| tool.key);
        self.tools.dedup_by(|copy, tool| {
            let same = copy.key == tool.key;
            if same {
                tool.merge(std::mem::take(copy));
            }
            same
        });
        sort_by_time(&mut self.skills, |used| (used.time, used.key));
        if self.forgotten {
            (self.command, self.agent, self.project, self.branch) = (None, None, None, None);
            self.skills.clear();
            self.notes.clear();
            self.tools.clear();
            for call in &mut self.calls {
                call.skill = None;
            }
        }
    }
}

fn least<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.into_iter().chain(b).min()
}

/// Most sightings are a turn's first, and need not be copied.
fn append<T>(list: &mut Vec<T>, mut more: Vec<T>) {
    if list.is_empty() { *list = more } else { list.append(&mut more) }
}

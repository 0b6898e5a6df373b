//! Whose rollout a file is, and which of its turns are only copies of another thread's.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::children;
use super::wire::{Boundary, SessionMeta};
use crate::jsonl::Text;
use crate::model::{Claim, Facts, Key, Name, Origin, Session, Time, Turn};

/// The earliest version, 0.N, known to begin every turn with an event.
const MARKS_TURNS_SINCE: u32 = 118;
const UUID_LENGTH: usize = 36;

#[derive(Default, Serialize, Deserialize)]
pub struct Thread {
    pub id: Name,
    /// The id is from a `session_meta`, not merely from the file's name.
    described: bool,
    session: Name,
    pub subagent: Option<Subagent>,
    /// The oldest known thread whose history this file may repeat.
    ancestor: Option<Name>,
    copied_headers: u8,
    /// Lines before this ordinal are copies.
    first_own_ordinal: u64,
    /// A turn of its own has begun, and copies only ever come first.
    past_copies: bool,
    pub marks_turns: bool,
    pub paginated: bool,
    /// It goes on from another file's history and total without repeating them.
    pub has_base: bool,
    turns_without_id: i64,
    /// The turn whose context the next one begins with, where its session does not tell.
    previous: Option<Key>,
}

#[derive(Serialize, Deserialize)]
pub struct Subagent {
    parent: Option<Name>,
    role: Option<Name>,
}

/// How a turn that is no proven copy is known in the ledger.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Identity {
    pub key: Key,
    pub has_id: bool,
    /// The start of its calls' keys, the same in every file that may hold them.
    pub calls: Key,
    /// Anything after `MainThread` says that it may yet be a copy, and then yields to the original.
    pub claim: Claim,
    /// It can open a run: it is no subagent's, and names no other turn as its root.
    pub is_root: bool,
}

impl Thread {
    pub fn named(id: &str) -> Self {
        Self { id: id.into(), session: id.into(), ..Self::default() }
    }

    /// Takes in a `session_meta`, and returns whether it is this thread's. The first one is.
    pub fn describe(&mut self, meta: &SessionMeta) -> bool {
        let id = meta.id.name();
        if self.described {
            let is_own = id == self.id;
            if !is_own && !self.past_copies && self.copied_headers < u8::MAX {
                self.copied_headers +=
                    u8::from(self.copied_headers == 0 || self.ancestor.as_ref() != Some(&id));
                self.ancestor = Some(id);
            }
            return is_own;
        }
        let subagent = Subagent::of(meta);
        let parent = subagent.as_ref().and_then(|subagent| subagent.parent.clone());
        let minor = meta.cli_version.as_ref().and_then(|version| version.split('.').nth(1)?.parse().ok());
        *self = Self {
            session: meta.session_id.as_ref().map(Text::name).or(parent).unwrap_or_else(|| id.clone()),
            id,
            described: true,
            subagent,
            ancestor: meta.forked_from_id.as_ref().map(Text::name),
            first_own_ordinal: meta.subagent_history_start_ordinal.unwrap_or_default().0,
            marks_turns: minor >= Some(MARKS_TURNS_SINCE),
            paginated: meta.history_mode.as_deref() == Some("paginated"),
            has_base: meta.history_base.is_some(),
            ..Self::default()
        };
        true
    }

    /// A fork that copies nothing names no turn of its parent's. An empty turn in the parent's session marks
    /// the time of the fork, and the fork goes on from that.
    pub fn mark_fork_point(&mut self, time: Time, facts: &mut Facts) {
        let is_fork = self.has_base && self.subagent.is_none() && !self.past_copies;
        let Some(parent) = self.ancestor.clone().filter(|_| is_fork) else { return };
        let key = *self.previous.insert(thread_alias(&self.id).and("fork point"));
        facts.turn(
            key,
            Turn { session: Some(Session::FoundIn(parent)), start: Some(time), ..Turn::default() },
        );
    }

    /// Whether a line that names `thread` as its writer was copied from there.
    pub fn copied_from(&self, thread: Option<&str>) -> bool {
        self.may_hold_copies() && thread.is_some_and(|thread| thread != self.id)
    }

    fn may_hold_copies(&self) -> bool {
        self.ancestor.is_some() || self.subagent.is_some()
    }

    /// Admits a turn that begins here; `None` if it is a copy.
    pub fn admit(&mut self, start: &Boundary, ordinal: Option<u64>) -> Option<Identity> {
        let id = start.turn_id.as_deref();
        if !self.past_copies {
            match self.is_copy(start, ordinal) {
                Some(true) => {
                    self.previous =
                        id.filter(|id| is_unique(id)).map(|id| self.turn_key(id)).or(self.previous);
                    return None;
                }
                Some(false) => self.past_copies = true,
                None => {}
            }
        }
        let key = match id {
            Some(id) => self.turn_key(id),
            None => {
                self.turns_without_id += 1;
                Key::of("codex unmarked turn").and(&*self.id).and_number(self.turns_without_id)
            }
        };
        let is_root =
            self.subagent.is_none() && start.root_turn_id.as_deref().is_none_or(|root| Some(root) == id);
        if id.is_some_and(is_unique) {
            return Some(Identity { key, has_id: true, calls: key, claim: Claim::Sole, is_root });
        }
        let claim = match self.copied_headers {
            _ if self.past_copies || self.ancestor.is_none() => Claim::MainThread,
            0 | 1 => Claim::SideThread,
            _ => Claim::Copy,
        };
        let calls = Key::of("codex lineage").and(self.ancestor.as_deref().unwrap_or(&self.id));
        Some(Identity { key, has_id: id.is_some(), calls, claim, is_root })
    }

    /// `None` where the file does not show it. Timestamps are no test, since copies get new ones.
    fn is_copy(&self, start: &Boundary, ordinal: Option<u64>) -> Option<bool> {
        if !self.may_hold_copies() {
            return None;
        }
        let Some(ordinal) = ordinal.filter(|_| self.first_own_ordinal > 0) else {
            return match start.turn_id {
                Some(_) => self.is_older(start),
                None => (self.marks_turns && self.ancestor.is_some() && !self.has_base).then_some(true),
            };
        };
        // `codex migrate-rollouts` puts a child's first ordinal past its last line.
        Some(ordinal < self.first_own_ordinal && self.is_older(start).unwrap_or(self.ancestor.is_some()))
    }

    /// Whether the turn began before this thread did.
    fn is_older(&self, start: &Boundary) -> Option<bool> {
        let born = minted_ms(&self.id)?;
        match start.turn_id.as_deref().and_then(minted_ms) {
            Some(minted) => Some(minted < born),
            None => start.started_at.filter(|at| at.0 != born / 1000).map(|at| at.0 < born / 1000),
        }
    }

    pub fn turn_key(&self, id: &str) -> Key {
        turn_key(&self.id, id)
    }

    /// The names by which later turns refer to one that begins here.
    pub fn aliases(&self, identity: Identity, start: &Boundary) -> impl Iterator<Item = Key> {
        let thread = thread_alias(&self.id);
        let exact = match self.subagent {
            Some(_) => start.root_turn_id.as_ref().map(|root| thread.and(root)),
            None => identity.has_id.then_some(identity.key),
        };
        exact.into_iter().chain([thread])
    }

    /// What is known of a turn as it begins.
    pub fn sighting(&mut self, identity: Identity, start: &Boundary, time: Time) -> Turn {
        let mut turn = Turn {
            session: Some(Session::FoundIn(self.session.clone())),
            start: Some(time),
            previous: self.previous.take().filter(|&previous| previous != identity.key),
            ..Turn::default()
        };
        self.previous = self.subagent.is_some().then_some(identity.key);
        if identity.is_root {
            return turn;
        }
        let root = start.root_turn_id.as_ref();
        let root_turn = root.map(|root| turn_key(&self.session, root));
        let Some(Subagent { parent, role }) = &self.subagent else {
            turn.causes.extend(root_turn.map(|name| (0, name)));
            return turn;
        };
        let parent_thread = parent.as_deref().map(thread_alias);
        let is_nested = parent.as_ref() != Some(&self.session);
        let causes = [
            // The parent's own task for that root, whose skill and place in the tree this one takes.
            parent_thread.zip(root).filter(|_| is_nested).map(|(thread, root)| thread.and(root)),
            root_turn,
            // The parent's file has the id of a reviewer's turn, even where neither names the other.
            (role.as_deref() == Some("review")).then_some(identity.key),
            parent_thread,
            (is_nested && self.session != self.id).then(|| thread_alias(&self.session)),
            Some(children::launcher(&self.id)),
            parent.as_deref().filter(|_| role.as_deref() == Some("guardian")).map(children::guarded),
        ];
        turn.causes.extend((0..).zip(causes).filter_map(|(rank, name)| Some((rank, name?))));
        Turn { origin: Origin::Task, agent: role.clone(), ..turn }
    }
}

impl Subagent {
    fn of(meta: &SessionMeta) -> Option<Self> {
        let source = &meta.source["subagent"];
        let spawn = &source["thread_spawn"];
        let name = |value: &Value| value.as_str().map(|text| Text(text.into()).name());
        let parent =
            meta.parent_thread_id.as_ref().map(Text::name).or_else(|| name(&spawn["parent_thread_id"]));
        let role = [source, &source["other"], &spawn["agent_role"]].into_iter().find_map(name);
        (parent.is_some() || !source.is_null()).then_some(Self { parent, role })
    }
}

pub fn thread_alias(thread: &str) -> Key {
    Key::of("codex thread").and(thread)
}

/// Any id but a UUID is a count within its thread.
pub fn turn_key(thread: &str, id: &str) -> Key {
    Key::of("codex turn").and(if is_unique(id) { "" } else { thread }).and(id)
}

fn is_unique(id: &str) -> bool {
    id.len() == UUID_LENGTH
}

/// The time in a version 7 UUID.
pub fn minted_ms(id: &str) -> Option<u64> {
    let mut groups = id.split('-');
    let high = u32::from_str_radix(groups.next()?, 16).ok()?;
    let low = u16::from_str_radix(groups.next()?, 16).ok()?;
    (is_unique(id) && groups.next()?.starts_with('7')).then(|| u64::from(high) << 16 | u64::from(low))
}

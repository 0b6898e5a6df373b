//! A thread's goal, for which Codex starts one turn after another by itself.

use serde::{Deserialize, Serialize};

use super::wire::GoalUpdate;
use crate::model::Key;

#[derive(Default, Serialize, Deserialize)]
pub struct Goal {
    /// A hash of the goal, while it is on record as active.
    active: Option<Key>,
    /// The turn whose run set it going.
    owner: Option<Key>,
    /// The user has set it while the thread was idle, and no turn has begun for it yet.
    is_new: bool,
}

impl Goal {
    pub fn is_active(&self) -> bool {
        self.active.is_some() || self.owner.is_some()
    }

    /// Only the user's changes name no turn. Setting or resuming a goal is a new request.
    pub fn update(&mut self, GoalUpdate { turn_id, goal }: &GoalUpdate, is_idle: bool) {
        let hash = Key::of(&goal.objective).and_number(goal.created_at.0.cast_signed());
        let active = (&*goal.status == "active").then_some(hash);
        if active.is_some() && active != self.active && turn_id.is_none() {
            (self.owner, self.is_new) = (None, is_idle);
        }
        self.is_new &= active.is_some();
        self.active = active;
    }

    /// The model can set and close a goal too, and its tools are then the only trace.
    pub fn note_tool(&mut self, name: &str, turn: Key) {
        if name.ends_with("create_goal") {
            self.owner = Some(turn);
        } else if name.ends_with("update_goal") {
            *self = Self::default();
        }
    }

    /// A prompt that comes with a new goal is its first turn.
    pub fn note_prompt(&mut self, turn: Key) {
        if std::mem::take(&mut self.is_new) {
            self.owner = Some(turn);
        }
    }

    /// Takes a turn that Codex started for the goal, and returns the one whose run it continues.
    pub fn pursue(&mut self, turn: Key) -> Option<Key> {
        self.is_new = false;
        Some(*self.owner.get_or_insert(turn)).filter(|&owner| owner != turn)
    }
}

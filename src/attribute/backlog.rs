//! Claims and aliases are many, tiny and in no order. Saved a batch at a time, each lands on a page of
//! its index that the processor no longer has at hand; so they wait, and are saved together.
//!
//! Facts may come in any order, which makes waiting harmless, but none may wait beyond its transaction.

use crate::model::{Alias, Facts, Key, KeySet};

#[derive(Default)]
pub struct Backlog {
    /// Calls, each with a turn that has it.
    pub(super) claims: Vec<[Key; 2]>,
    aliases: Vec<Alias>,
}

impl Backlog {
    pub fn len(&self) -> usize {
        self.claims.len() + self.aliases.len()
    }

    /// Takes in the aliases of `facts`, and gives up those that its turns ask for, or else `all`.
    pub(super) fn due_aliases(&mut self, facts: &mut Facts, all: bool) -> Vec<Alias> {
        self.aliases.append(&mut facts.aliases);
        let causes: KeySet =
            facts.turns.values().flat_map(|turn| &turn.causes).map(|&(_, name)| name).collect();
        self.aliases.extract_if(.., |alias| all || causes.contains(&alias.name)).collect()
    }
}

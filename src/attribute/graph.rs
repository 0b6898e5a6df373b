//! The turns that one transaction works on, each loaded once.

use std::collections::hash_map::Entry;

use anyhow::Result;

use crate::ledger::{Ledger, StoredTurn};
use crate::model::{Key, KeyMap, KeySet};

pub struct Graph<'a> {
    pub ledger: &'a Ledger,
    nodes: KeyMap<StoredTurn>,
    unsaved: KeySet,
}

impl<'a> Graph<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        Self { ledger, nodes: KeyMap::default(), unsaved: KeySet::default() }
    }

    pub fn reserve(&mut self, turns: usize) {
        self.nodes.reserve(turns);
    }

    /// The turn, which is empty if nothing is known of it yet.
    pub fn get(&mut self, key: Key) -> Result<&StoredTurn> {
        self.load(key).map(|node| &*node)
    }

    pub fn edit(&mut self, key: Key) -> Result<&mut StoredTurn> {
        self.unsaved.insert(key);
        self.load(key)
    }

    fn load(&mut self, key: Key) -> Result<&mut StoredTurn> {
        Ok(match self.nodes.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.ledger.turn(key)?.unwrap_or_default()),
        })
    }

    /// The turn that opened the run. Should causes ever go round, the circle's least key stands in.
    pub fn root(&mut self, mut key: Key) -> Result<Key> {
        let mut path = Vec::new();
        while let Some(parent) = self.get(key)?.parent {
            path.push(key);
            if let Some(at) = path.iter().position(|&seen| seen == parent) {
                return Ok(path[at..].iter().copied().fold(parent, Key::min));
            }
            key = parent;
        }
        Ok(key)
    }

    pub fn forgotten(&self) -> KeySet {
        self.nodes.iter().filter(|(_, node)| node.turn.forgotten).map(|(&key, _)| key).collect()
    }

    pub fn save(&mut self) -> Result<()> {
        let mut keys: Vec<Key> = self.unsaved.drain().collect();
        keys.sort_unstable();
        for (key, node) in keys.into_iter().filter_map(|key| Some((key, self.nodes.get(&key)?))) {
            self.ledger.save_turn(key, node)?;
        }
        Ok(())
    }
}

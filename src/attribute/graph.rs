//! The turns that one batch works on, each loaded once.

use std::collections::hash_map::Entry;

use anyhow::Result;

use crate::ledger::{Ledger, StoredTurn};
use crate::model::{Key, KeyMap, KeySet};

pub struct Graph<'a> {
    pub ledger: &'a Ledger,
    nodes: KeyMap<Box<StoredTurn>>,
    unsaved: KeySet,
}

impl<'a> Graph<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        Self { ledger, nodes: KeyMap::default(), unsaved: KeySet::default() }
    }

    /// The turn, which is empty if nothing is known of it yet.
    pub fn get(&mut self, key: Key) -> Result<&StoredTurn> {
        self.load(key).map(|node| &*node)
    }

    pub fn edit(&mut self, key: Key) -> Result<&mut StoredTurn> {
        self.unsaved.insert(key);
        self.load(key)
    }

    /// From here on the turn has all its calls.
    pub fn unshelve(&mut self, key: Key) -> Result<()> {
        self.ledger.unshelve(key, self.load(key)?)
    }

    fn load(&mut self, key: Key) -> Result<&mut StoredTurn> {
        Ok(match self.nodes.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Box::new(self.ledger.turn(key)?.unwrap_or_default())),
        })
    }

    /// The turn that opened the run.
    pub fn root(&mut self, key: Key) -> Result<Key> {
        Ok(self.get(key)?.root.unwrap_or(key))
    }

    pub fn forgotten(&self) -> KeySet {
        self.nodes.iter().filter(|(_, node)| node.turn.forgotten).map(|(&key, _)| key).collect()
    }

    /// How much has been loaded, on the scale of [`Facts::weight`](crate::model::Facts::weight).
    pub fn weight(&self) -> usize {
        self.nodes.values().map(|node| node.turn.weight()).sum()
    }

    pub fn save(&mut self) -> Result<()> {
        for key in std::mem::take(&mut self.unsaved) {
            self.ledger.save_turn(key, self.load(key)?)?;
        }
        Ok(())
    }
}

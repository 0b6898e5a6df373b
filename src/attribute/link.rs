//! Resolving causes to the turns that they name.

use anyhow::Result;

use super::Dirty;
use super::graph::Graph;
use crate::ledger::Ledger;
use crate::model::{Alias, Key, KeySet, Origin, Turn};

pub fn link(graph: &mut Graph, mut aliases: Vec<Alias>, changed: KeySet, dirty: &mut Dirty) -> Result<()> {
    let ledger = graph.ledger;
    let mut unlinked = changed.clone();
    aliases.sort_unstable();
    aliases.dedup();
    for same_name in aliases.chunk_by(|a, b| a.name == b.name) {
        let mut earliest_new = None;
        for &alias in same_name {
            if ledger.add_alias(alias)? {
                earliest_new.get_or_insert(alias);
            }
        }
        if let Some(alias) = earliest_new {
            unlinked.extend(ledger.affected_by_alias(alias.name, alias.time)?);
        }
    }

    let mut moves = Vec::new();
    for key in unlinked {
        let node = graph.get(key)?;
        if let Some(time) = node.turn.began().filter(|_| changed.contains(&key)) {
            for &(_, name) in &node.turn.causes {
                ledger.add_cause(name, time, key)?;
            }
        }
        let parent = parent_of(ledger, key, &node.turn)?;
        if parent != node.parent {
            moves.push((key, parent));
        }
    }
    // Old roots are found before any link moves. A new turn has no run here, but may have an imported one.
    for &(key, _) in &moves {
        dirty.former_roots.insert(graph.root(key)?);
    }
    for (key, parent) in moves {
        graph.edit(key)?.parent = parent;
        dirty.turns.insert(key);
    }
    Ok(())
}

fn parent_of(ledger: &Ledger, key: Key, turn: &Turn) -> Result<Option<Key>> {
    let Some(time) = turn.began().filter(|_| turn.origin != Origin::Typed) else { return Ok(None) };
    for &(_, name) in &turn.causes {
        if let Some(parent) = ledger.resolve(name, time)?.filter(|&parent| parent != key) {
            return Ok(Some(parent));
        }
    }
    Ok(None)
}

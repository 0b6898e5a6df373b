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
    ledger.add_aliases(&aliases)?;
    aliases.dedup_by_key(|alias| alias.name);
    for name in ledger.awaited(&aliases.iter().map(|alias| alias.name).collect::<Vec<_>>())? {
        let earliest = aliases[aliases.partition_point(|alias| alias.name < name)];
        unlinked.extend(ledger.affected_by_alias(name, earliest.time)?);
    }

    let (mut causes, mut moves) = (Vec::new(), Vec::new());
    for key in unlinked {
        let node = graph.get(key)?;
        if let Some(time) = node.turn.began().filter(|_| changed.contains(&key)) {
            causes.extend(node.turn.causes.iter().map(|&(_, name)| (name, time, key)));
        }
        let parent = parent_of(ledger, key, &node.turn)?;
        if parent != node.parent {
            moves.push((key, parent));
        }
    }
    ledger.add_causes(&causes)?;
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

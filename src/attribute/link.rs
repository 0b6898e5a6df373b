//! Resolving causes to the turns that they name.

use anyhow::Result;

use super::Dirty;
use super::graph::Graph;
use crate::ledger::Ledger;
use crate::model::{Alias, Key, KeyMap, KeySet, Origin, Time, Turn, root_of};

/// `changed` are the turns whose own causes or times are new.
pub fn link(graph: &mut Graph, aliases: Vec<Alias>, changed: KeySet, dirty: &mut Dirty) -> Result<()> {
    let ledger = graph.ledger;
    let mut earliest = super::dirty::Since::default();
    let aliases = ledger.add_aliases(aliases)?;
    aliases.iter().for_each(|alias| earliest.note(alias.name, alias.time));
    let names: Vec<Key> = aliases.iter().map(|alias| alias.name).collect();
    let mut unlinked = changed.clone();
    for name in ledger.awaited(&names)? {
        unlinked.extend(ledger.affected_by_alias(name, earliest.0[&name])?);
    }

    let (mut moved, mut driven) = (Vec::new(), KeyMap::default());
    for key in unlinked {
        let node = graph.get(key)?;
        if let Some(time) = node.turn.began().filter(|_| changed.contains(&key)) {
            node.turn.causes.iter().try_for_each(|&(_, name)| ledger.add_cause(name, time, key))?;
        }
        let parent = parent_of(ledger, key, &node.turn, &mut driven)?;
        if parent != node.parent {
            graph.edit(key)?.parent = parent;
            moved.push(key);
        }
    }
    reroot(graph, moved, dirty)
}

/// `driven` remembers for each session whether another client has ever driven it.
fn parent_of(ledger: &Ledger, key: Key, turn: &Turn, driven: &mut KeyMap<bool>) -> Result<Option<Key>> {
    let Some(time) = turn.began() else { return Ok(None) };
    if turn.origin == Origin::Typed {
        let Some(session) = turn.session_key() else { return Ok(None) };
        let is_driven = driven.get(&session).copied().map_or_else(|| ledger.has_alias(session), Ok)?;
        driven.insert(session, is_driven);
        return if is_driven { ledger.resolve(session, time) } else { Ok(None) };
    }
    for &(_, name) in &turn.causes {
        if let Some(parent) = ledger.resolve(name, time)?.filter(|&parent| parent != key) {
            return Ok(Some(parent));
        }
    }
    Ok(None)
}

/// Puts the turns that have a new parent, and all below them, into their new runs.
fn reroot(graph: &mut Graph, mut waiting: Vec<Key>, dirty: &mut Dirty) -> Result<()> {
    let mut moving = KeySet::default();
    while let Some(key) = waiting.pop() {
        if moving.insert(key) {
            waiting.extend(graph.ledger.children(key)?);
        }
    }
    let mut roots = KeyMap::default();
    for &key in &moving {
        // A turn that stays knows its root, so the way up is short.
        let above =
            |key| graph.get(key).map(|node| if moving.contains(&key) { node.parent } else { node.root });
        let root = root_of(key, &mut roots, above)?;
        let former = graph.root(key)?;
        let node = graph.edit(key)?;
        node.root = (root != key).then_some(root);
        // A new turn has no run here, but may have an imported one.
        dirty.former_roots.insert(former);
        dirty.turns.note(former, node.turn.began().unwrap_or(Time::MAX));
        dirty.displace(key, &node.turn);
    }
    Ok(())
}

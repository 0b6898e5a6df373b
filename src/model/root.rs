use super::{Key, KeyMap};

/// The turn that opened a turn's run, by following `parent_of`. Should parents ever go round, the circle's
/// least key stands in. `known` has the roots found so far, so that a long chain is followed once.
pub fn root_of<E>(
    mut key: Key,
    known: &mut KeyMap<Key>,
    mut parent_of: impl FnMut(Key) -> Result<Option<Key>, E>,
) -> Result<Key, E> {
    let mut steps = KeyMap::default();
    let root = loop {
        if let Some(&root) = known.get(&key) {
            break root;
        }
        if let Some(&circle) = steps.get(&key) {
            break steps
                .iter()
                .filter(|&(_, &step)| step >= circle)
                .fold(key, |least, (&key, _)| least.min(key));
        }
        steps.insert(key, steps.len());
        match parent_of(key)? {
            Some(parent) => key = parent,
            None => break key,
        }
    };
    known.extend(steps.into_keys().map(|key| (key, root)));
    Ok(root)
}

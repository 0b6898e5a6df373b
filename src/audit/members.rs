//! Who in a team has what installed, and who is behind on a version.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Invocation, Name};

/// The users who have each version; `None` is a version that is not on record.
pub type Holders = BTreeMap<Option<Name>, BTreeSet<Name>>;

/// One plugin across the team, whatever the client.
#[derive(Debug, Default)]
pub struct Rollout {
    pub plugin: Name,
    pub source: Option<Name>,
    pub holders: Holders,
    /// The highest version that anyone has, also among those whom the filters leave out.
    pub newest: Option<Name>,
}

impl Rollout {
    pub fn is_behind(&self, version: Option<&Name>) -> bool {
        order(version).is_some_and(|order_of_it| Some(order_of_it) < order(self.newest.as_ref()))
    }

    /// Newest first.
    pub fn versions(&self) -> Vec<(Option<&Name>, &BTreeSet<Name>)> {
        let mut versions: Vec<_> =
            self.holders.iter().map(|(version, users)| (version.as_ref(), users)).collect();
        versions.sort_by_key(|(version, _)| std::cmp::Reverse(order(*version)));
        versions
    }
}

/// By plugin and marketplace: two marketplaces' plugins may share a name and nothing else.
#[derive(Default)]
pub struct Rollouts(BTreeMap<(Name, Option<Name>), Rollout>);

impl Rollouts {
    fn entry(&mut self, installed: &Invocation) -> Option<&mut Rollout> {
        let (plugin, source) = (installed.plugin.clone()?, installed.source.clone());
        let key = (plugin.clone(), source.clone());
        Some(self.0.entry(key).or_insert_with(|| Rollout { plugin, source, ..Rollout::default() }))
    }

    pub fn note_version(&mut self, installed: &Invocation) {
        if let Some(rollout) = self.entry(installed)
            && order(installed.version.as_ref()) > order(rollout.newest.as_ref())
        {
            rollout.newest.clone_from(&installed.version);
        }
    }

    /// Says whether the user is behind the versions noted.
    pub fn add_holder(&mut self, user: &Name, installed: &Invocation) -> bool {
        self.entry(installed).is_some_and(|rollout| {
            rollout.holders.entry(installed.version.clone()).or_default().insert(user.clone());
            rollout.is_behind(installed.version.as_ref())
        })
    }

    pub fn finish(self) -> Vec<Rollout> {
        self.0.into_values().filter(|rollout| !rollout.holders.is_empty()).collect()
    }
}

/// Sorts `v3.10` after `3.9.1`, and `3.0-rc1` before `3.0`. `None` for what has no order, such as a commit.
pub fn order(version: Option<&Name>) -> Option<(Vec<u64>, bool)> {
    let version = version?.trim_start_matches('v').split('+').next()?;
    let release = version.split('-').next()?;
    let mut numbers: Vec<u64> =
        release.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    // A commit's hash can be all digits.
    if numbers.len() == 1 && release.len() > 6 {
        return None;
    }
    while numbers.pop_if(|last| *last == 0).is_some() {}
    Some((numbers, release == version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_go_by_their_numbers() {
        let of = |version: &str| order(Some(&version.into()));
        let ascending = ["0.9", "3", "3.9.1", "3.10.0-rc1", "v3.10", "2026.1"].map(of);
        assert!(ascending[0].is_some() && ascending.is_sorted_by(|a, b| a < b));
        assert_eq!(of("3.10"), of("3.10.0+build5"));
        assert_eq!(["unknown", "a1b2c3d", "123456789012", ""].map(of), [None, None, None, None]);
    }
}

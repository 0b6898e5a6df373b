//! All that is known of one command or skill in one client.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::{Finding, Findings};
use super::members::{self, Holders};
use super::stock::{Presence, is_from, loose_source};
use super::uses::Use;
use crate::clients::inventory::Installed;
use crate::model::{Invocation, Name, RunId, Time, Trigger, Usage};

#[derive(Debug, Default)]
pub struct Row {
    pub client: Name,
    pub command: Name,
    pub plugin: Option<Name>,
    /// The highest installed version, else that of the last use.
    pub version: Option<Name>,
    pub source: Option<Name>,
    pub is_installed: bool,
    pub typed: u64,
    pub loaded: u64,
    pub first_run: Option<Time>,
    pub last_run: Option<Time>,
    /// Each with the last time.
    pub users: BTreeMap<Name, Time>,
    /// Who has it installed, by version.
    pub holders: Holders,
    pub behind: BTreeSet<Name>,
    pub usage: Usage,
    pub findings: Findings,
}

/// A row in the making.
#[derive(Default)]
pub struct Tally {
    row: Row,
    /// This machine's first, in the client's order of precedence. Renames can bring several names together.
    installed: Vec<Installed>,
    /// Every way in which it was seen to run, with the last time.
    seen: BTreeMap<Invocation, Time>,
    /// The names of those that ran on this machine and are gone.
    missing: BTreeSet<Name>,
    last_counted: Option<RunId>,
}

impl Tally {
    pub fn install(&mut self, user: &Name, one: Installed, is_behind: bool) {
        self.row.holders.entry(one.invocation.version.clone()).or_default().insert(user.clone());
        if is_behind {
            self.row.behind.insert(user.clone());
            self.row.findings.insert(Finding::Behind, None);
        }
        if !self.installed.contains(&one) {
            self.installed.push(one);
        }
    }

    pub fn count(&mut self, used: Use) {
        let (row, started) = (&mut self.row, used.run.started);
        // A command that loads itself under another name is one use.
        if self.last_counted.replace(used.run.id) != Some(used.run.id) {
            *(if used.trigger == Trigger::Typed { &mut row.typed } else { &mut row.loaded }) += 1;
        }
        row.first_run = Some(row.first_run.map_or(started, |first| first.min(started)));
        row.last_run = row.last_run.max(Some(started));
        if let Some(user) = &used.run.user {
            let last = row.users.entry(user.clone()).or_insert(started);
            *last = started.max(*last);
        }
        row.usage += &used.usage;
        for (finding, reason) in used.findings {
            let kept = row.findings.entry(finding).or_default();
            *kept = kept.take().max(reason);
        }
        row.is_installed |= used.presence == Presence::Installed;
        if used.presence == Presence::Missing {
            self.missing.insert(used.invocation.name.clone());
        }
        let last = self.seen.entry(used.invocation).or_insert(started);
        *last = started.max(*last);
    }

    /// `None` for what did not run and is nobody's to remove: a built-in, or something switched off.
    pub fn into_row(mut self, client: Name, command: Name) -> Option<Row> {
        self.installed.sort_by_key(|one| (!one.is_enabled, one.invocation.name != command));
        let (change, is_gone) = (self.unversioned_change(), self.is_gone());
        let mut row = Row { client, command, ..self.row };
        let mut seen: Vec<_> = self.seen.iter().collect();
        seen.sort_by_key(|(_, last)| std::cmp::Reverse(**last));
        let described = match self.installed.first() {
            Some(first) => {
                if seen.is_empty() {
                    if !first.is_enabled || is_from(&first.invocation, Invocation::BUILT_IN) {
                        return None;
                    }
                    row.findings.insert(Finding::NeverRan, None);
                }
                row.is_installed = true;
                first.invocation.clone()
            }
            None => seen.into_iter().map(|(used, _)| used.clone()).reduce(|mut latest, earlier| {
                if loose_source(&latest).is_none() && loose_source(&earlier).is_none() {
                    latest.fill_from(&earlier);
                }
                latest
            })?,
        };
        if is_gone {
            row.findings.insert(Finding::NotInstalled, None);
        }
        if change.is_some() {
            row.findings.insert(Finding::Changed, change);
        }
        let is_same_plugin =
            |it: &&Invocation| (&it.plugin, &it.source) == (&described.plugin, &described.source);
        let others = self
            .installed
            .iter()
            .filter(|one| one.is_enabled)
            .map(|one| &one.invocation)
            .filter(is_same_plugin);
        let highest = others.chain([&described]).max_by_key(|it| members::order(it.version.as_ref()));
        let version = highest.and_then(|it| it.version.clone());
        Some(Row { plugin: described.plugin, version, source: described.source, ..row })
    }

    /// What was renamed, as the settings say, is not gone.
    fn is_gone(&self) -> bool {
        self.missing.iter().any(|name| self.installed.iter().all(|one| one.invocation.name == *name))
    }

    /// Looks for one version of a plugin with several definitions, among the runs and on disk.
    fn unversioned_change(&self) -> Option<String> {
        let mut revisions: BTreeMap<_, BTreeSet<Name>> = BTreeMap::new();
        for used in self.seen.keys().filter(|used| used.plugin.is_some()) {
            if let Some(revision) = &used.revision {
                revisions.entry((&used.name, &used.version)).or_default().insert(revision.clone());
            }
        }
        revisions.into_iter().find_map(|((name, version), ran)| {
            let at = version
                .as_ref()
                .map_or_else(|| "with no version".to_owned(), |version| format!("as version {version}"));
            if ran.len() > 1 {
                return Some(format!("{} definitions ran {at}", ran.len()));
            }
            let is_same = |it: &Invocation| it.plugin.is_some() && (&it.name, &it.version) == (name, version);
            let on_disk = self.installed.iter().find(|one| is_same(&one.invocation))?;
            (!ran.contains(&on_disk.with_revision().revision?))
                .then(|| format!("{} is not what ran {at}", on_disk.definition.display()))
        })
    }
}

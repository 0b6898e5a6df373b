//! Replacing the stored runs with freshly folded ones.

use std::collections::BTreeMap;

use anyhow::Result;

use super::affected::Affected;
use super::{fold, follow_ups};
use crate::config::Config;
use crate::ledger::{Ledger, RunState, StoredRun};
use crate::model::{KeyMap, Name, Run, Time};

/// The changes to one session's runs.
struct Changes {
    /// The earliest start among the changed runs, before or after the change.
    since: Time,
    runs: Vec<Run>,
}

#[derive(Default)]
struct Publication {
    /// By client and session.
    sessions: BTreeMap<(Name, Name), Changes>,
    withdrawn: Vec<Run>,
    /// What is stored of each run that changes.
    stale: KeyMap<Option<StoredRun>>,
}

pub fn publish(ledger: &Ledger, config: &Config, affected: Affected) -> Result<()> {
    let mut publication = Publication::default();
    for id in affected.merged {
        publication.withdraw(ledger.run(id)?);
    }
    for mut gathered in affected.runs.into_values() {
        let (id, stored) = (gathered.run.id, gathered.stored.take());
        let was_long = stored.as_ref().is_some_and(fold::is_long);
        let goes_on = gathered.checkpoint.is_some();
        let mut checkpoint = None;
        if gathered.is_shown {
            let run;
            (run, checkpoint) = fold::fold(&mut gathered, &config.prices);
            publication.offer(run, stored, config);
        } else {
            publication.withdraw(stored.filter(|stored| !stored.imported));
        }
        match checkpoint {
            Some(checkpoint) => ledger.save_checkpoint(id, &checkpoint)?,
            None if was_long && !goes_on => ledger.drop_checkpoint(id)?,
            None => {}
        }
    }
    for run in affected.unrecorded {
        let stored = ledger.run(run.id)?;
        if run.slices.is_empty() {
            publication.withdraw(stored);
        } else {
            publication.offer(run, stored, config);
        }
    }
    publication.save(ledger, config)
}

impl Publication {
    fn touch(&mut self, run: &Run) -> &mut Changes {
        let changes = self.sessions.entry((run.client.clone(), run.session.clone()));
        let changes = changes.or_insert_with(|| Changes { since: Time::MAX, runs: Vec::new() });
        changes.since = changes.since.min(run.started);
        changes
    }

    fn offer(&mut self, run: Run, stored: Option<StoredRun>, config: &Config) {
        let mut fresh = StoredRun { run: Run { user: config.user.clone(), ..run }, ..StoredRun::default() };
        if let Some(stored) = &stored {
            if stored.state == RunState::Forgotten || (stored.imported && !fresh.supersedes(stored)) {
                return;
            }
            if !stored.imported {
                fresh.run.user = stored.run.user.clone().or(fresh.run.user);
                fresh.run.follows = stored.run.follows;
                if stored.state == RunState::Live && fresh.run == stored.run {
                    return;
                }
                self.touch(&stored.run);
            }
        }
        self.stale.insert(fresh.run.id.0, stored);
        self.touch(&fresh.run).runs.push(fresh.run);
    }

    fn withdraw(&mut self, stored: Option<StoredRun>) {
        if let Some(stored) = stored.filter(|stored| stored.state == RunState::Live) {
            self.touch(&stored.run);
            // No filter can select this row for `forget`, so it keeps no name of the work.
            let Run { id, client, started, user, .. } = stored.run.clone();
            self.withdrawn.push(Run { id, client, started, user, ..Run::default() });
            self.stale.insert(id.0, Some(stored));
        }
    }

    fn save(self, ledger: &Ledger, config: &Config) -> Result<()> {
        if self.sessions.is_empty() {
            return Ok(());
        }
        if ledger.priced_with()?.is_none() {
            ledger.set_priced_with(config.prices.fingerprint())?;
        }
        let changed = ledger.next_change()?;
        let save = |run: Run, state| {
            let former = self.stale.get(&run.id.0).cloned().map_or_else(|| ledger.run(run.id), Ok)?;
            let stored = StoredRun { run, state, changed, ..StoredRun::default() };
            let stored = former.iter().filter(|former| !former.imported).fold(stored, StoredRun::succeeding);
            ledger.replace_run(former.as_ref(), &stored)
        };
        self.withdrawn.into_iter().try_for_each(|run| save(run, RunState::Merged))?;
        for ((client, session), Changes { since, runs }) in self.sessions {
            let is_stale = |run: &Run| self.stale.contains_key(&run.id.0);
            let runs = follow_ups::rechain(ledger, (&client, &session), since, runs, is_stale)?;
            runs.into_iter().try_for_each(|run| save(run, RunState::Live))?;
        }
        Ok(())
    }
}

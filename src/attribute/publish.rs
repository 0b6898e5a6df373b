//! Replacing the stored runs with freshly folded ones.

use std::collections::BTreeMap;

use anyhow::Result;

use super::drafts::Drafts;
use super::{fold, follow_ups};
use crate::config::Config;
use crate::ledger::{Ledger, RunState, StoredRun};
use crate::model::{Key, KeySet, Run, Session, Time};

/// The changes to one session's runs.
struct Changes {
    /// The earliest start among the changed runs, before or after the change.
    since: Time,
    runs: Vec<Run>,
}

#[derive(Default)]
struct Publication {
    sessions: BTreeMap<Key, Changes>,
    withdrawn: Vec<StoredRun>,
    /// The runs whose stored rows are out of date.
    stale: KeySet,
}

pub fn publish(ledger: &Ledger, config: &Config, drafts: Drafts) -> Result<()> {
    let mut publication = Publication::default();
    for id in drafts.merged {
        publication.withdraw(ledger.run(id)?);
    }
    for draft in drafts.runs.into_values() {
        if draft.is_shown {
            publication.offer(fold::fold(&draft, &config.prices), draft.stored, config);
        } else {
            publication.withdraw(draft.stored.filter(|stored| !stored.imported));
        }
    }
    for run in drafts.unrecorded {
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
        self.stale.insert(run.id.0);
        let changes = self.sessions.entry(Session::key(&run.client, &run.session));
        let changes = changes.or_insert_with(|| Changes { since: Time::MAX, runs: Vec::new() });
        changes.since = changes.since.min(run.started);
        changes
    }

    fn offer(&mut self, mut run: Run, stored: Option<StoredRun>, config: &Config) {
        run.user.clone_from(&config.user);
        if let Some(stored) = &stored {
            let import_knows_more = stored.imported && run.slices.is_empty() && !stored.run.slices.is_empty();
            if stored.state == RunState::Forgotten || import_knows_more {
                return;
            }
            if !stored.imported {
                run.user = stored.run.user.clone().or(run.user);
                run.follows = stored.run.follows;
                if stored.state == RunState::Live && run == stored.run {
                    return;
                }
                self.touch(&stored.run);
            }
        }
        self.touch(&run).runs.push(run);
    }

    fn withdraw(&mut self, stored: Option<StoredRun>) {
        if let Some(stored) = stored.filter(|stored| stored.state == RunState::Live) {
            self.touch(&stored.run);
            // No filter can select this row for `forget`, so it keeps no name of the work.
            let Run { id, client, started, user, .. } = stored.run;
            let run = Run { id, client, started, user, ..Run::default() };
            self.withdrawn.push(StoredRun { run, state: RunState::Merged, ..stored });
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
        for stored in self.withdrawn {
            ledger.save_run(&StoredRun { changed, imported: false, ..stored })?;
        }
        for (session, Changes { since, runs }) in self.sessions {
            for run in follow_ups::rechain(ledger, session, since, runs, &self.stale)? {
                ledger.save_run(&StoredRun {
                    run,
                    state: RunState::Live,
                    imported: false,
                    changed,
                    high_water: 0,
                })?;
            }
        }
        Ok(())
    }
}

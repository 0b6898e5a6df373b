use anyhow::Result;

use super::gather::Gathered;
use super::graph::Graph;
use crate::ledger::{Ledger, RunState, StoredRun};
use crate::model::{Run, RunId, Time};

/// Erases the runs' names and hides them. Their keys and counts stay, so nothing brings them back.
pub fn forget(ledger: &Ledger, ids: &[RunId]) -> Result<()> {
    ledger.make_room()?;
    ledger.transaction(|| {
        let changed = ledger.next_change()?;
        for &id in ids {
            let Some(StoredRun { run, imported, .. }) = ledger.run(id)? else { continue };
            let run = Run {
                id,
                client: run.client,
                started: run.started,
                duration_ms: run.duration_ms,
                ..Run::default()
            };
            ledger.save_run(&StoredRun {
                run,
                state: RunState::Forgotten,
                imported,
                changed,
                high_water: 0,
            })?;
            // Gathering a forgotten run erases the names in its turns.
            let mut graph = Graph::new(ledger);
            Gathered::of(&mut graph, id.0, Time::MIN)?;
            ledger.drop_checkpoint(id)?;
            graph.save()?;
        }
        ledger.drop_reader_states()
    })?;
    ledger.remove_backups()?;
    ledger.scrub()
}

//! An export is parsed on one thread while another writes its runs.

use std::io::Read;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, anyhow};

use super::format::{self, ExportedRun};

/// Ids are hashes. In their order, a batch meets each page of their index once, however large that is.
const BATCH_RUNS: usize = 1 << 15;

/// As [`format::read`], but the runs of each batch come in the order of their ids.
pub fn each_run(input: impl Read + Send, mut each: impl FnMut(ExportedRun) -> Result<()>) -> Result<()> {
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(0);
        let parsing = scope.spawn(move || {
            let send = |mut batch: Vec<ExportedRun>| {
                // Stable, so copies of a run keep their order.
                batch.sort_by_cached_key(|run| run.stored.run.id);
                sender.send(batch).map_err(|_| anyhow!("the import was given up"))
            };
            let mut batch = Vec::new();
            format::read(input, |run| {
                batch.push(run);
                if batch.len() < BATCH_RUNS { Ok(()) } else { send(std::mem::take(&mut batch)) }
            })?;
            send(batch)
        });
        batches.into_iter().flatten().try_for_each(&mut each)?;
        parsing.join().map_err(|_| anyhow!("cannot parse it"))?
    })
}

//! Decoding runs is half of a large report's work, so a second thread does it while this one reads and sums.

use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use rusqlite::Rows;

use super::StoredRun;
use super::codec::{Input, Stored};

/// Few enough to stay in the processor's cache.
const BATCH_RUNS: usize = 256;
const BATCHES_AHEAD: usize = 4;

/// It goes to and fro, so that each thread frees only what it allocated.
#[derive(Default)]
struct Batch {
    /// Records end to end, and where each one ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    runs: Vec<StoredRun>,
}

impl Batch {
    fn refilled(mut self, rows: &mut Rows) -> Result<Self> {
        self.bytes.clear();
        self.ends.clear();
        while self.ends.len() < BATCH_RUNS
            && let Some(row) = rows.next()?
        {
            self.bytes.extend_from_slice(row.get_ref(0)?.as_blob()?);
            self.ends.push(self.bytes.len());
        }
        Ok(self)
    }

    fn decoded(mut self, skips_tools: bool) -> postcard::Result<Self> {
        self.runs.clear();
        let mut start = 0;
        for &end in &self.ends {
            let mut input = Input { skips_tools, ..Input::of(&self.bytes[start..end])? };
            self.runs.push(StoredRun::take(&mut input)?);
            start = end;
        }
        Ok(self)
    }
}

/// Lends `each` the run in every row's first column, in order.
pub fn decode_each(
    mut rows: Rows,
    skips_tools: bool,
    mut each: impl FnMut(&mut StoredRun) -> Result<()>,
) -> Result<()> {
    let mut batch = Batch::default().refilled(&mut rows)?;
    if batch.ends.len() < BATCH_RUNS {
        return batch.decoded(skips_tools)?.runs.iter_mut().try_for_each(each);
    }
    let mut used = |mut batch: Batch| batch.runs.iter_mut().try_for_each(&mut each).map(|()| batch);
    thread::scope(|scope| {
        let ((read, to_decode), (decoded, to_use)) = (mpsc::channel::<Batch>(), mpsc::channel());
        scope.spawn(move || to_decode.iter().all(|batch| decoded.send(batch.decoded(skips_tools)).is_ok()));
        let mut sent = 0;
        while !batch.ends.is_empty() {
            read.send(batch)?;
            sent += 1;
            let spare = if sent > BATCHES_AHEAD { used(to_use.recv()??)? } else { Batch::default() };
            batch = spare.refilled(&mut rows)?;
        }
        drop(read);
        to_use.iter().try_for_each(|batch| used(batch?).map(drop))
    })
}

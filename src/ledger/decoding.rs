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

/// Records end to end, and where each one ends.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Batch {
    fn next_of(rows: &mut Rows) -> Result<Self> {
        let mut batch = Self::default();
        while batch.ends.len() < BATCH_RUNS
            && let Some(row) = rows.next()?
        {
            batch.bytes.extend_from_slice(row.get_ref(0)?.as_blob()?);
            batch.ends.push(batch.bytes.len());
        }
        Ok(batch)
    }

    fn decoded(&self, skips_tools: bool) -> postcard::Result<Vec<StoredRun>> {
        let (mut runs, mut start) = (Vec::with_capacity(self.ends.len()), 0);
        for &end in &self.ends {
            runs.push(StoredRun::take(&mut Input { skips_tools, ..Input::of(&self.bytes[start..end])? })?);
            start = end;
        }
        Ok(runs)
    }
}

/// Gives `each` the run in every row's first column, in order.
pub fn decode_each(
    mut rows: Rows,
    skips_tools: bool,
    mut each: impl FnMut(StoredRun) -> Result<()>,
) -> Result<()> {
    let mut batch = Batch::next_of(&mut rows)?;
    if batch.ends.len() < BATCH_RUNS {
        return batch.decoded(skips_tools)?.into_iter().try_for_each(each);
    }
    thread::scope(|scope| {
        let ((read, to_decode), (decoded, to_use)) = (mpsc::channel::<Batch>(), mpsc::channel());
        scope.spawn(move || to_decode.iter().all(|batch| decoded.send(batch.decoded(skips_tools)).is_ok()));
        let mut under_way = 0;
        while !batch.ends.is_empty() {
            read.send(batch)?;
            under_way += 1;
            if under_way > BATCHES_AHEAD {
                to_use.recv()??.into_iter().try_for_each(&mut each)?;
            }
            batch = Batch::next_of(&mut rows)?;
        }
        drop(read);
        to_use.iter().try_for_each(|runs| runs?.into_iter().try_for_each(&mut each))
    })
}

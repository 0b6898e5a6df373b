//! The runs that a query selects, as an export.

use std::io::Write;

use anyhow::Result;

use super::format::Writer;
use crate::ledger::{Order, RunState};
use crate::model::{Run, Time};
use crate::report::Query;

#[derive(Debug, Default)]
pub struct Written {
    pub runs: u64,
    /// Runs of which the filters left some slices out.
    pub trimmed: u64,
}

/// Streams the selected runs, oldest first. The filters see renames; the file has the recorded names.
pub fn export(query: &Query, out: &mut dyn Write) -> Result<Written> {
    let mut writer = Writer::new(out, Time::now())?;
    let mut written = Written::default();
    query.each_with_merged(Order::OldestFirst, |mut stored| {
        if stored.state == RunState::Live {
            let slices = stored.run.slices.len();
            if !narrow(query, &mut stored.run) {
                return Ok(());
            }
            written.runs += 1;
            written.trimmed += u64::from(stored.run.slices.len() < slices);
        }
        writer.write(&stored)
    })?;
    writer.finish()?;
    Ok(written)
}

/// Does to a run under its recorded names what `Filter::narrow` does to it once renamed.
fn narrow(query: &Query, run: &mut Run) -> bool {
    if !query.filter.splits_runs() {
        return true;
    }
    let mut shown = query.present(run.clone());
    let mut selected = shown.slices.iter().map(|slice| query.filter.selects_slice(&shown, slice));
    run.slices.retain(|_| selected.next() == Some(true));
    query.filter.narrow(&mut shown)
}

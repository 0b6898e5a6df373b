//! The runs that a query selects, as an export.

use std::io::Write;

use anyhow::Result;

use super::format::Writer;
use crate::ledger::{Order, RunState};
use crate::model::{Run, Time};
use crate::report::{Filter, Query};

#[derive(Debug, Default)]
pub struct Written {
    pub runs: u64,
    /// Runs of which the filters left some slices out.
    pub trimmed: u64,
}

/// Streams the selected runs, oldest first. The filters see aliases; the file has the real names.
pub fn export(query: &Query, out: &mut dyn Write) -> Result<Written> {
    let mut writer = Writer::new(out, Time::now())?;
    let mut written = Written::default();
    // A merged run has no project or slices left to match, yet an earlier export may have had them.
    let for_merged = Filter { projects: Vec::new(), ..query.filter.clone() };
    query.ledger.each_run(query.filter.period, Order::OldestFirst, |mut stored| {
        stored.run.user.get_or_insert_with(|| query.owner.clone());
        let slices = stored.run.slices.len();
        match stored.state {
            RunState::Live if query.filter.selects_run(&stored.run) && narrow(query, &mut stored.run) => {
                written.runs += 1;
                written.trimmed += u64::from(stored.run.slices.len() < slices);
                writer.write(&stored)
            }
            RunState::Merged if for_merged.selects_run(&stored.run) => writer.write(&stored),
            _ => Ok(()),
        }
    })?;
    writer.finish()?;
    Ok(written)
}

/// Does to a run under its real names what [`Filter::narrow`] does to it under its aliases.
fn narrow(query: &Query, run: &mut Run) -> bool {
    if !query.filter.splits_runs() {
        return true;
    }
    let mut shown = query.present(run.clone());
    let mut selected = shown.slices.iter().map(|slice| query.filter.selects_slice(&shown, slice));
    run.slices.retain(|_| selected.next() == Some(true));
    query.filter.narrow(&mut shown)
}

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

/// Streams the selected runs, oldest first. The filters see aliases; the file has the real names.
pub fn export(query: &Query, out: &mut dyn Write) -> Result<Written> {
    let mut writer = Writer::new(out, Time::now())?;
    let mut written = Written::default();
    query.ledger.each_run(query.filter.period, Order::OldestFirst, |mut stored| {
        let mut shown = query.present(stored.run.clone());
        if stored.state == RunState::Forgotten || !query.filter.selects_run(&shown) {
            return Ok(());
        }
        // A merged run has no slices left to match, yet an earlier export may have had them.
        if stored.state == RunState::Live {
            if !query.filter.narrow(&mut shown) {
                return Ok(());
            }
            if shown.slices.len() < stored.run.slices.len() && trim(query, &mut stored.run) {
                written.trimmed += 1;
            }
            written.runs += 1;
        }
        stored.run.user = shown.user;
        writer.write(&stored)
    })?;
    writer.finish()?;
    Ok(written)
}

/// Keeps the slices that the filters select, and says whether there were others.
fn trim(query: &Query, run: &mut Run) -> bool {
    let mut slices = std::mem::take(&mut run.slices);
    let all = slices.len();
    slices.retain(|slice| {
        let mut alone = query.present(Run { slices: vec![slice.clone()], ..run.clone() });
        query.filter.narrow(&mut alone) && !alone.slices.is_empty()
    });
    run.slices = slices;
    run.slices.len() < all
}

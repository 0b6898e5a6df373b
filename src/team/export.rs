//! The runs that a query selects, as an export.

use std::io::Write;

use anyhow::Result;

use super::format::Writer;
use crate::ledger::{MemberInventory, Order, RunState};
use crate::model::{Kind, Run, Time};
use crate::report::{Filter, Query};

#[derive(Debug, Default)]
pub struct Written {
    pub runs: u64,
    pub unrecorded_rows: u64,
    /// Runs of which the filters left some slices out.
    pub trimmed: u64,
}

/// Streams the selected runs, oldest first. The filters see renames; the file has the recorded names.
pub fn export(query: &Query, own: Option<MemberInventory>, out: &mut dyn Write) -> Result<Written> {
    let mut writer = Writer::new(out, Time::now(), &inventories(query, own)?)?;
    let mut written = Written::default();
    query.each_with_merged(Order::OldestFirst, |mut stored| {
        if stored.state == RunState::Live {
            let slices = stored.run.slices.len();
            if !narrow(query, &mut stored.run) {
                return Ok(());
            }
            *if stored.run.kind == Kind::Unrecorded {
                &mut written.unrecorded_rows
            } else {
                &mut written.runs
            } += 1;
            if stored.run.slices.len() < slices {
                written.trimmed += 1;
                // A part must not outrank the whole.
                stored.high_water = 0;
            }
        }
        writer.write(&stored)
    })?;
    writer.finish()?;
    Ok(written)
}

/// Those of the selected users. Beside only some of a user's work, an inventory would have the rest pass
/// for never run, and would tell whoever gets one project's runs more than was meant.
fn inventories(query: &Query, own: Option<MemberInventory>) -> Result<Vec<MemberInventory>> {
    let Filter { period, users, teams, .. } = Filter::default();
    if (Filter { period, users, teams, ..query.filter.clone() }).is_set() {
        return Ok(Vec::new());
    }
    let mut all = query.ledger.inventories()?;
    if let Some(own) = own {
        all.retain(|other| (&other.user, &other.machine) != (&own.user, &own.machine));
        // A lead who only imports is no member.
        all.extend((!own.items.is_empty() || query.ledger.has_local_runs()?).then_some(own));
    }
    all.retain(|inventory| query.selects_user(&inventory.user));
    Ok(all)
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

//! Rows into runs, in whatever order the rows stand.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::io::Read;

use anyhow::{Result, bail, ensure};

use super::inventory::Gathering;
use super::row::Row;
use super::{Column, INVENTORY, sheet, values};
use crate::ledger::{MemberInventory, StoredRun};
use crate::model::{KeyMap, KeySet, Name, Slice, Time};

/// What an export holds beside its runs.
pub struct About {
    /// For each user, the start of the last day, in UTC, on which a row was exported.
    pub exported: BTreeMap<Name, Time>,
    pub inventories: Vec<MemberInventory>,
}

/// A run of which some rows are still to come.
struct Unfinished {
    first_row: u64,
    stored: StoredRun,
    parts: u32,
    slices: BTreeMap<u32, Option<Slice>>,
}

/// Streams an export's runs. After an error, those already handed out must be discarded.
pub fn read(input: impl Read, mut each: impl FnMut(StoredRun) -> Result<()>) -> Result<About> {
    let (mut latest, mut inventories) = (BTreeMap::<Name, Time>::new(), Gathering::default());
    let (mut unfinished, mut finished) = (KeyMap::<Unfinished>::default(), KeySet::default());
    sheet::each_row(input, |row| {
        let (user, exported) =
            (row.needs(Column::User, Row::name)?, row.needs(Column::ExportedStamp, Row::stamp)?);
        latest.entry(user.clone()).and_modify(|latest| *latest = exported.max(*latest)).or_insert(exported);
        inventories.add(row, user, exported)?;
        if row.text(Column::State).eq_ignore_ascii_case(INVENTORY) {
            return Ok(());
        }
        let stored = values::run(row)?;
        let slice = values::slice(row, stored.run.kind)?;
        let (part, parts): (u32, u32) = (row.count(Column::Part)?, row.count(Column::Parts)?);
        ensure!(
            (1..=parts).contains(&part),
            row.fault(Column::Part, format_args!("is not among {parts} parts"))
        );
        // Files that were joined can hold several copies of a run, some of them filtered.
        let copy = stored
            .run
            .id
            .0
            .and_number(stored.changed.0)
            .and_number(parts.into())
            .and([row.is_format_1.into()]);
        let mut entry = match unfinished.entry(copy) {
            Entry::Occupied(entry) => {
                let Unfinished { first_row, stored: first, slices, .. } = entry.get();
                let agrees = *first == stored && slices.get(&part).is_none_or(|earlier| *earlier == slice);
                ensure!(
                    agrees,
                    row.fault(Column::RunId, format_args!("contradicts the same run in row {first_row}"))
                );
                entry
            }
            Entry::Vacant(entry) => entry.insert_entry(Unfinished {
                first_row: row.number,
                stored,
                parts,
                slices: BTreeMap::new(),
            }),
        };
        entry.get_mut().slices.insert(part, slice);
        if entry.get().slices.len() < parts as usize {
            return Ok(());
        }
        let Unfinished { mut stored, slices, .. } = entry.remove();
        finished.extend((parts > 1).then_some(copy));
        stored.run.slices = slices.into_values().flatten().collect();
        each(stored)
    })?;
    // What is left of a finished run is a row that was repeated.
    unfinished.retain(|copy, _| !finished.contains(copy));
    if let Some(Unfinished { first_row, stored, parts, slices }) =
        unfinished.values().min_by_key(|run| run.first_row)
    {
        bail!(
            "row {first_row}, column parts: run {} has only {} of its {parts} rows; the others were deleted or cut off",
            stored.run.id,
            slices.len()
        );
    }
    Ok(About { exported: latest, inventories: inventories.finish() })
}

//! Merging exports into a ledger, so that their order never matters.

use std::fs::{self, File};
use std::ops::AddAssign;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use rustc_hash::FxHashMap;
use walkdir::{DirEntry, WalkDir};

use super::batches;
use super::format::{ExportedRun, NotAnExport};
use crate::ledger::{Ledger, RunState, StoredRun};
use crate::model::{Kind, Name, Run, Session, Time};

const STALE_AFTER_DAYS: i64 = 7;

/// What became of an import's runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub added: u64,
    /// Includes those that turned out to be part of another run.
    pub updated: u64,
    pub known: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.added += other.added;
        self.updated += other.updated;
        self.known += other.known;
    }
}

/// The file itself, or the CSV files below a folder, by name. Shared drives have folders that are
/// closed to their users, so those are only reported.
pub fn exports_at(path: &Path, unreadable: impl Fn(walkdir::Error)) -> Result<Vec<PathBuf>> {
    if !fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    // Editors and sync tools keep their locks and half-written copies under such names.
    let is_hidden = |entry: &DirEntry| entry.file_name().to_string_lossy().starts_with(['.', '~']);
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
        let Ok(path) = entry.map(DirEntry::into_path).map_err(&unreadable) else { continue };
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) && path.is_file() {
            files.push(path);
        }
    }
    Ok(files)
}

/// Merges all of a file or nothing. `None` means that it is no export at all.
pub fn import(ledger: &Ledger, path: &Path) -> Result<Option<Tally>> {
    let file = File::open(path)?;
    // An export is no younger than its file, whatever the exporter's clock said.
    let saved = file
        .metadata()?
        .modified()
        .map_or(Time::MAX, |at| Time(DateTime::<Utc>::from(at).timestamp_millis()));
    ledger.make_room()?;
    let merged = ledger.transaction(|| {
        let mut tally = Tally::default();
        let mut latest = FxHashMap::<Name, Time>::default();
        batches::each_run(file, |ExportedRun { stored, exported }| {
            let latest = latest.entry(stored.run.user.clone().unwrap_or_default()).or_default();
            *latest = exported.min(saved).max(*latest);
            merge(ledger, stored, &mut tally)
        })?;
        latest.iter().try_for_each(|(user, &exported)| ledger.note_export_of(user, exported))?;
        Ok(tally)
    });
    match merged {
        Err(error) if error.is::<NotAnExport>() => Ok(None),
        merged => merged.map(Some),
    }
}

fn merge(ledger: &Ledger, copy: StoredRun, tally: &mut Tally) -> Result<()> {
    let stored = ledger.run(copy.run.id)?;
    let is_live = copy.state == RunState::Live;
    let was_live = stored.as_ref().is_some_and(|stored| stored.state == RunState::Live);
    let replacement = match stored {
        None => (!is_counted_locally(ledger, &copy.run)?).then_some(copy),
        Some(stored) => replacement(stored, copy),
    };
    match &replacement {
        Some(_) if was_live => tally.updated += 1,
        Some(_) => tally.added += u64::from(is_live),
        None => tally.known += u64::from(is_live),
    }
    replacement.map_or(Ok(()), |run| ledger.save_run(&run))
}

/// Whether this ledger has read the same usage, and found it to be no run of its own.
fn is_counted_locally(ledger: &Ledger, run: &Run) -> Result<bool> {
    if run.kind == Kind::Unrecorded {
        return Ok(!ledger.totals(Session::key(&run.client, &run.session))?.is_empty());
    }
    Ok(ledger.turn(run.id.0)?.is_some_and(|stored| stored.parent.is_some() || stored.turn.forgotten))
}

/// What to store in place of `stored`, if `copy` has anything to add.
fn replacement(stored: StoredRun, mut copy: StoredRun) -> Option<StoredRun> {
    if stored.state == RunState::Forgotten {
        return None;
    }
    if !stored.imported {
        let has_only_begun = stored.state == RunState::Live && stored.run.slices.is_empty();
        return (has_only_begun && !copy.run.slices.is_empty()).then_some(copy);
    }
    if copy.changed != stored.changed {
        return (copy.changed > stored.changed).then_some(copy);
    }
    // The same copy again, of which each file may hold only the slices that its filters selected.
    let mut whole = stored;
    copy.run.slices.retain(|new| whole.run.slices.iter().all(|old| old.key() != new.key()));
    if copy.run.slices.is_empty() {
        return None;
    }
    whole.run.slices.append(&mut copy.run.slices);
    whole.run.slices.sort_by(|a, b| a.key().cmp(&b.key()));
    Some(whole)
}

/// The users of imported runs whose latest export is over a week old, each with its age in days.
pub fn stale_users(ledger: &Ledger) -> Result<Vec<(Name, i64)>> {
    let today = Time::now().utc().date_naive();
    let days_if_stale = |exported: Option<Time>| {
        Some((today - exported?.utc().date_naive()).num_days()).filter(|&days| days > STALE_AFTER_DAYS)
    };
    let mut stale = Vec::new();
    // Finding the users takes a pass over all runs.
    if days_if_stale(ledger.stalest_export()?).is_some() {
        for user in ledger.imported_users()? {
            stale.extend(days_if_stale(ledger.last_export_of(&user)?).map(|days| (user, days)));
        }
    }
    Ok(stale)
}

//! Merging exports into a ledger, so that their order never matters.

use std::ops::AddAssign;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result};

use super::batches::{self, Step};
use super::format::About;
use crate::ledger::{Ledger, RunState, StoredRun};
use crate::model::{Cause, Kind, Name, Run, Session, Slice, Time};

const STALE_AFTER_DAYS: i64 = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// For the user's own ledger. One member's damaged file must not hold up the others'.
    Keep,
    /// For one answer, which would mislead without a member: all files are taken, or none. Transcripts
    /// that lay among them are nobody's in particular, so their runs go to the user that an export names.
    Look,
}

#[derive(Default)]
pub struct Imported<'a> {
    pub tally: Tally,
    pub not_exports: Vec<&'a Path>,
    /// Each names its file.
    pub refusals: Vec<Error>,
}

/// What became of an import's runs. Unrecorded usage is no run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub files: u64,
    pub added: u64,
    /// Includes those that turned out to be part of another run.
    pub updated: u64,
    pub known: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.files += other.files;
        self.added += other.added;
        self.updated += other.updated;
        self.known += other.known;
    }
}

/// Merges all of each file or nothing of it.
pub fn import<'a>(ledger: &Ledger, files: &'a [PathBuf], purpose: Purpose) -> Result<Imported<'a>> {
    ledger.make_room()?;
    let (mut imported, mut unsaved, mut writing) = (Imported::default(), Tally::default(), None);
    batches::each_step(files, |step| {
        match step {
            Step::Runs(runs) => {
                if writing.is_none() {
                    writing = Some(ledger.begin()?);
                }
                runs.into_iter().try_for_each(|copy| merge(ledger, copy, purpose, &mut unsaved))?;
            }
            Step::Whole(files) => {
                files.iter().try_for_each(|about| note(ledger, about))?;
                imported.tally += Tally { files: files.len() as u64, ..std::mem::take(&mut unsaved) };
                writing.take_if(|_| purpose == Purpose::Keep).map(|writing| writing.commit()).transpose()?;
            }
            Step::NoExport(path) => imported.not_exports.push(path),
            Step::Refused(path, error) => {
                let refusal = error.context(format!("{} was refused whole", path.display()));
                if purpose == Purpose::Look {
                    return Err(refusal);
                }
                (writing, unsaved) = (None, Tally::default());
                imported.refusals.push(refusal);
            }
        }
        Ok(())
    })?;
    writing.map(|writing| writing.commit()).transpose()?;
    Ok(imported)
}

fn note(ledger: &Ledger, about: &About) -> Result<()> {
    about.exported.iter().try_for_each(|(user, &exported)| ledger.note_export_of(user, exported))?;
    about.inventories.iter().try_for_each(|inventory| ledger.save_inventory(inventory))
}

fn merge(ledger: &Ledger, copy: StoredRun, purpose: Purpose, tally: &mut Tally) -> Result<()> {
    let stored = ledger.run(copy.run.id)?;
    let is_run = |copy: &StoredRun| copy.state == RunState::Live && copy.run.kind != Kind::Unrecorded;
    let (brings_run, had_run) = (is_run(&copy), stored.as_ref().is_some_and(is_run));
    let former = stored.clone();
    let is_shown = stored.as_ref().is_some_and(|stored| stored.state == RunState::Live);
    let replacement = match stored {
        _ if !is_shown && is_counted_locally(ledger, &copy.run)? => None,
        None => Some(copy),
        Some(stored) if is_same_copy(&stored, &copy) => joined(stored, copy),
        Some(stored) if copy.supersedes(&stored) => Some(copy),
        Some(stored) if purpose == Purpose::Look && !stored.imported && is_shown => {
            Some(StoredRun { run: Run { user: copy.run.user, ..stored.run }, ..stored })
        }
        Some(_) => None,
    };
    match &replacement {
        Some(_) if had_run => tally.updated += 1,
        Some(_) => tally.added += u64::from(brings_run),
        None => tally.known += u64::from(brings_run),
    }
    replacement.map_or(Ok(()), |run| ledger.replace_run(former.as_ref(), &run))
}

/// Whether this ledger has read the same usage, and found it to be no run of its own.
fn is_counted_locally(ledger: &Ledger, run: &Run) -> Result<bool> {
    if run.kind == Kind::Unrecorded {
        return Ok(!ledger.totals(Session::key(&run.client, &run.session))?.is_empty());
    }
    Ok(ledger.turn(run.id.0)?.is_some_and(|stored| stored.parent.is_some() || stored.turn.forgotten))
}

fn is_same_copy(stored: &StoredRun, copy: &StoredRun) -> bool {
    let identity = |it: &StoredRun| (it.imported, it.state, it.changed, it.rank().reader);
    identity(stored) == identity(copy)
}

/// Both files' account of one copy, if the second adds anything. Each may hold only the slices that its
/// filters selected, and one of format 1 has no causes.
fn joined(stored: StoredRun, copy: StoredRun) -> Option<StoredRun> {
    let detail = |Slice { usage, .. }: &Slice| {
        (usage.calls, usage.tokens.total(), usage.causes.total() > usage.causes[Cause::Other])
    };
    let adds =
        |new: &Slice| stored.run.slices.iter().all(|old| old.key() != new.key() || detail(old) < detail(new));
    if !copy.run.slices.iter().any(adds) {
        return None;
    }
    let (mut whole, mut other) =
        if copy.run.reader > stored.run.reader { (copy, stored) } else { (stored, copy) };
    whole.high_water = whole.high_water.max(other.high_water);
    let slices = &mut whole.run.slices;
    slices.append(&mut other.run.slices);
    slices.sort_by(|a, b| a.key().cmp(&b.key()).then(detail(b).cmp(&detail(a))));
    slices.dedup_by(|a, b| a.key() == b.key());
    Some(whole)
}

/// The users of imported runs whose latest export is over a week old, each with its age in days.
pub fn stale_users(ledger: &Ledger) -> Result<Vec<(Name, i64)>> {
    let today = Time::now().utc().date_naive();
    let mut stale = Vec::new();
    for user in ledger.imported_users()? {
        let days =
            ledger.last_export_of(&user)?.map(|exported| (today - exported.utc().date_naive()).num_days());
        stale.extend(days.filter(|&days| days > STALE_AFTER_DAYS).map(|days| (user, days)));
    }
    Ok(stale)
}

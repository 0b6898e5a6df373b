//! The runs that a query selects, as an export.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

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

/// Writes a file that others may read, so that they see all of the old one or all of the new.
pub fn replace_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let replace = || {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            // A device or a pipe, such as /dev/stdout, can only be written to.
            let mut out = BufWriter::new(fs::File::create(path)?);
            return write(&mut out).and_then(|result| Ok(out.flush().map(|()| result)?));
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().context("it has no folder")?;
        // Created like any file, so the umask decides who may read it.
        let mut file = tempfile::Builder::new()
            .prefix(".cmdmeter-")
            .make_in(folder, |path| fs::File::create_new(path))?;
        if let Some(old) = old {
            // Network drives often have no modes to set.
            let _ = file.as_file().set_permissions(old.permissions());
        }
        let mut out = BufWriter::with_capacity(64 << 10, file.as_file_mut());
        let result = write(&mut out)?;
        out.into_inner().map_err(|failed| failed.into_error())?.sync_all()?;
        file.persist(&path).map_err(|failed| failed.error)?;
        anyhow::Ok(result)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

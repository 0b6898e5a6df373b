//! The shared folder: one export for each user, ledger and month.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::format::{self, Writer};
use crate::config::Paths;
use crate::files::{lock, replace_file};
use crate::ledger::{Ledger, LocalMonth, MemberInventory, Order, RunState, StoredRun};
use crate::model::{Key, Name, Time};

const MAX_USER_CHARACTERS: usize = 50;

/// One file's worth of runs.
struct Month<'a> {
    runs: LocalMonth,
    /// Only the latest month carries it, so a new plugin rewrites one file.
    inventory: Option<&'a MemberInventory>,
}

/// Rewrites the months of this ledger's own runs that have changed, or whose file is not as it was left.
pub fn refresh_export_dir(
    ledger: &Ledger,
    paths: &Paths,
    folder: &Path,
    owner: &Name,
    inventory: Option<&MemberInventory>,
) -> Result<()> {
    // Two sessions may end at once, and the one that read first must not write last.
    let _lock = lock(&paths.ledger().with_extension("export-lock"))?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let (folder, id) = (std::path::absolute(folder)?, ledger.id()?);
    let path_of = |month: &Month| {
        folder.join(format!("{}-{id}-{}.csv", in_file_name(owner), month.runs.span.0.utc().format("%Y-%m")))
    };
    let months = months(ledger, inventory)?;
    // A former name's file would keep runs that are forgotten later. It goes first: where file names
    // ignore case, it may be the very file that is written next.
    for path in fs::read_dir(&folder)?.flatten().map(|entry| entry.path()) {
        if is_named_for(&path, &id)
            && months.iter().all(|month| path_of(month) != path)
            && is_own(ledger, &path)?
        {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    for month in months {
        let path = path_of(&month);
        if ledger.seal(address(&path))? != Some(month.seal(&path, owner)) {
            replace_file(&path, |out| month.write(ledger, owner, out))?;
            ledger.set_seal(address(&path), month.seal(&path, owner))?;
        }
    }
    Ok(())
}

/// Not so a copy that someone has made, such as `ann-ID-2026-03 pivot.csv`.
fn is_named_for(path: &Path, ledger_id: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let ending =
        name.rsplit_once(&format!("-{ledger_id}-")).and_then(|(_, ending)| ending.strip_suffix(".csv"));
    ending.is_some_and(|month| month.len() == "2026-03".len())
}

/// A ledger that was copied shares its id with the copy, whose runs must not be removed.
fn is_own(ledger: &Ledger, path: &Path) -> Result<bool> {
    let is_local = |copy: StoredRun| {
        ensure!(ledger.run(copy.run.id)?.is_some_and(|stored| !stored.imported), "another ledger's run");
        Ok(())
    };
    let was_written_here = ledger.seal(address(path))?.is_some();
    Ok(was_written_here || File::open(path).is_ok_and(|file| format::read(file, is_local).is_ok()))
}

fn months<'a>(ledger: &Ledger, inventory: Option<&'a MemberInventory>) -> Result<Vec<Month<'a>>> {
    let mut months = ledger.local_months()?;
    // A member who has run nothing yet may still have something installed.
    if let Some(inventory) = inventory.filter(|inventory| months.is_empty() && !inventory.items.is_empty()) {
        months.push(LocalMonth { span: (inventory.changed, inventory.changed), ..LocalMonth::default() });
    }
    let latest = months.len();
    let month = |(runs, number)| Month { runs, inventory: inventory.filter(|_| number == latest) };
    Ok(months.into_iter().zip(1..).map(month).collect())
}

impl Month<'_> {
    /// Changes with what the file should hold, and with what it does hold: a sync tool can tear it.
    fn seal(&self, path: &Path, owner: &Name) -> Key {
        let inventory = self.inventory.map(|inventory| inventory.changed).unwrap_or_default();
        let content = fs::read(path).unwrap_or_default();
        Key::of("month")
            .and(owner.as_str())
            .and_number(self.runs.last_write.0)
            .and_number(self.runs.count)
            .and_number(inventory.0)
            .and(content)
    }

    fn write(&self, ledger: &Ledger, owner: &Name, out: &mut dyn Write) -> Result<()> {
        let mut writer = Writer::new(out, Time::now(), self.inventory.cloned().as_slice())?;
        ledger.each_run(self.runs.span, Order::OldestFirst, |mut stored| {
            if stored.imported || stored.state == RunState::Forgotten {
                return Ok(());
            }
            stored.run.user.get_or_insert_with(|| owner.clone());
            writer.write(&stored)
        })?;
        writer.finish()
    }
}

fn address(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

/// What every file system accepts, and does not hide.
fn in_file_name(user: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "@._+-".contains(c) { c } else { '_' };
    user.trim_start_matches('.').chars().take(MAX_USER_CHARACTERS).map(safe).collect()
}

//! The shared folder: one export for each user, ledger and month.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::format::Writer;
use crate::config::Paths;
use crate::files::{lock, replace_file};
use crate::ledger::{Ledger, Order, RunState};
use crate::model::{Name, Time};

const MAX_USER_CHARACTERS: usize = 50;

/// Rewrites the months of this ledger's own runs that have changed, or whose file is gone.
pub fn refresh_export_dir(ledger: &Ledger, paths: &Paths, folder: &Path, owner: &Name) -> Result<()> {
    // Two sessions may end at once, and the one that read first must not write last.
    let _lock = lock(&paths.ledger().with_extension("export-lock"))?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let stem = format!("{}-{}", in_file_name(owner), ledger.id()?);
    for (month, last_write) in ledger.local_months()? {
        let path = std::path::absolute(folder.join(format!("{stem}-{}.csv", month.0.utc().format("%Y-%m"))))?;
        let address = path.as_os_str().as_encoded_bytes();
        if ledger.delivered(address)? != last_write || !path.exists() {
            replace_file(&path, |out| write_month(ledger, month, owner, out))?;
            ledger.set_delivered(address, last_write)?;
        }
    }
    Ok(())
}

fn write_month(ledger: &Ledger, month: (Time, Time), owner: &Name, out: &mut dyn Write) -> Result<()> {
    let mut writer = Writer::new(out, Time::now())?;
    ledger.each_run(month, Order::OldestFirst, |mut stored| {
        if stored.imported || stored.state == RunState::Forgotten {
            return Ok(());
        }
        stored.run.user.get_or_insert_with(|| owner.clone());
        writer.write(&stored)
    })?;
    writer.finish()
}

/// What every file system accepts, and does not hide.
fn in_file_name(user: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "@._+-".contains(c) { c } else { '_' };
    user.trim_start_matches('.').chars().take(MAX_USER_CHARACTERS).map(safe).collect()
}

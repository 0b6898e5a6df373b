//! `backup` and `restore`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{App, Exit};
use crate::files::hand_over;
use crate::ledger::Ledger;

/// Copy the ledger to one file, safely, while clients are running
#[derive(clap::Args)]
#[command(after_help = "Example:
  cmdmeter backup ~/Backups/ledger.db")]
pub struct BackupArgs {
    file: PathBuf,
}

/// Put a backup in the ledger's place; the old ledger is kept beside it
#[derive(clap::Args)]
#[command(
    after_help = "Never copy a backup over ledger.db yourself: the log beside it would be replayed onto it.

Example:
  cmdmeter restore ~/Backups/ledger.db"
)]
pub struct RestoreArgs {
    /// From `cmdmeter backup`, or any sound copy of ledger.db
    file: PathBuf,
}

pub fn backup(args: &BackupArgs, out: &mut dyn Write) -> Result<Exit> {
    let path = App::load_leniently()?.0.paths.ledger();
    ensure!(path.exists(), "there is no ledger at {} yet", path.display());
    ensure!(fs::canonicalize(&args.file).ok() != fs::canonicalize(&path).ok(), "that is the ledger itself");
    Ledger::open(&path)?.back_up(&args.file)?;
    writeln!(out, "Copied the ledger to {}.", args.file.display())?;
    Ok(Exit::Done)
}

pub fn restore(args: &RestoreArgs, out: &mut dyn Write) -> Result<Exit> {
    let paths = App::load_leniently()?.0.paths;
    let kept = Ledger::restore(&paths.ledger(), &args.file)?;
    hand_over(&paths.data);
    writeln!(
        out,
        "Restored {}. The next report adds what the transcripts hold beyond it.",
        args.file.display()
    )?;
    kept.iter().try_for_each(|kept| writeln!(out, "The old ledger is kept as {}.", kept.display()))?;
    Ok(Exit::Done)
}

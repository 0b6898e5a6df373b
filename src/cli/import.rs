use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::app::{say, warn};
use super::{App, Exit};
use crate::ledger::{self, Ledger};
use crate::model::Name;
use crate::render::human::{counted, grouped, inert};
use crate::team::{self, Tally};

const NO_HEADER: &str = "has no header row of `cmdmeter export`";
const SAVE_AS_CSV: &str = "if it is a workbook, save it as CSV first";

/// Merge exports into the ledger
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter import ann.csv bo.csv       Repeats, overlaps and stale files change nothing
  cmdmeter import /mnt/team            Every export in a folder
  cmdmeter report --from /mnt/team     Read them, and leave the ledger alone")]
pub struct Args {
    /// Files written by `cmdmeter export`, or folders of them
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let mut files = Vec::new();
    for path in &args.paths {
        let there = team::exports_at(path, warn)?;
        if there.is_empty() {
            warn(format_args!("no CSV files in {}", path.display()));
        }
        files.extend(there.into_iter().map(|file| (file, path)));
    }
    let ledger = app.ledger()?;
    let (mut total, mut imported, mut refused) = (Tally::default(), 0, 0);
    for (file, named) in files {
        match import_file(&ledger, &file, named) {
            Ok(None) if file == *named => {
                say(format_args!("error: {} {NO_HEADER}; {SAVE_AS_CSV}", file.display()));
                refused += 1;
            }
            Ok(None) => {}
            Ok(Some(tally)) => {
                total += tally;
                imported += 1;
            }
            // One member's damaged file must not hold up the others'; a failing ledger must.
            Err(error) if ledger::advice(&error).is_none() => {
                say(format_args!("error: {error:#}"));
                refused += 1;
            }
            Err(error) => return Err(error),
        }
    }
    if imported > 0 || refused == 0 {
        let [added, updated, known] =
            [counted(total.added, "run"), grouped(total.updated), grouped(total.known)];
        writeln!(
            out,
            "Read {}: {added} added, {updated} updated, {known} already known.",
            counted(imported, "file")
        )?;
        staleness(&ledger)?.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    }
    Ok(if refused == 0 { Exit::Done } else { Exit::Failed })
}

/// Reads the exports that `--from` points at. A report without one of them would mislead, so any
/// refusal is an error.
pub fn read_exports(ledger: &Ledger, path: &Path) -> Result<()> {
    for file in team::exports_at(path, warn)? {
        if import_file(ledger, &file, path)?.is_none() && file == path {
            bail!("{} is no transcript, and {NO_HEADER}; {SAVE_AS_CSV}", path.display());
        }
    }
    // A single file is often an old one on purpose.
    if path.is_dir() {
        staleness(ledger)?.iter().for_each(say);
    }
    Ok(())
}

fn staleness(ledger: &Ledger) -> Result<Vec<String>> {
    let line = |(user, days): (Name, i64)| {
        format!("The latest export from {} is over a week old ({days} days).", inert(&user))
    };
    Ok(team::stale_users(ledger)?.into_iter().map(line).collect())
}

/// `None` for a file that is no export, with a warning if the user named only its folder.
fn import_file(ledger: &Ledger, file: &Path, named: &Path) -> Result<Option<Tally>> {
    let tally =
        team::import(ledger, file).with_context(|| format!("{} was refused whole", file.display()))?;
    if tally.is_none() && file != named {
        warn(format_args!("{} {NO_HEADER}, and was passed over", file.display()));
    }
    Ok(tally)
}

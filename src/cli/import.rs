use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::app::{say, warn};
use super::{App, Exit};
use crate::config::Env;
use crate::ingest::Found;
use crate::ledger::Ledger;
use crate::model::Name;
use crate::render::human::{counted, grouped, inert, list};
use crate::team::{self, Exports, Purpose};

const NO_HEADER: &str = "has no header row of `cmdmeter export`";
const SAVE_AS_CSV: &str = "if it is a workbook, save it as CSV first";
const ANY_DEPTH: usize = usize::MAX;
/// A home can be vast, and is searched only for the sake of a warning.
const DEPTH_IN_A_HOME: usize = 2;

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
        let there = Exports::at(path, ANY_DEPTH)?;
        there.out_of_reach.iter().for_each(warn);
        if there.files.is_empty() {
            warn(format_args!("no CSV files in {}", path.display()));
        }
        files.extend(there.files);
    }
    let ledger = app.ledger()?;
    let imported = team::import(&ledger, &files, Purpose::Keep)?;
    let (named, met): (Vec<&Path>, _) =
        imported.not_exports.iter().partition(|file| args.paths.iter().any(|path| path == *file));
    met.into_iter().for_each(passed_over);
    named.iter().for_each(|file| say(format_args!("error: {} {NO_HEADER}; {SAVE_AS_CSV}", file.display())));
    imported.refusals.iter().for_each(|error| say(format_args!("error: {error:#}")));
    let (tally, is_whole) = (imported.tally, named.is_empty() && imported.refusals.is_empty());
    if tally.files > 0 || is_whole {
        let [added, updated, known] =
            [counted(tally.added, "run"), grouped(tally.updated), grouped(tally.known)];
        writeln!(
            out,
            "Read {}: {added} added, {updated} updated, {known} already known.",
            counted(tally.files, "file")
        )?;
        staleness(&ledger)?.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    }
    Ok(if is_whole { Exit::Done } else { Exit::Failed })
}

/// The exports that `--from` points at, beside the `transcripts` there.
pub fn exports_to_read(path: &Path, transcripts: &Found) -> Result<Vec<PathBuf>> {
    let first_transcript = transcripts.sources.first();
    let home = Env::at(&std::path::absolute(path)?);
    if first_transcript.is_some_and(|it| it.client.roots(&home).iter().any(|root| it.path.starts_with(root)))
    {
        return name_exports_in_home(path).map(|()| Vec::new());
    }
    let Exports { files, out_of_reach } = Exports::at(path, ANY_DEPTH)?;
    out_of_reach.iter().for_each(warn);
    if let Some(first) = first_transcript {
        if !files.iter().any(|file| team::is_export(file)) {
            return Ok(Vec::new());
        }
        warn(format_args!(
            "{} among the exports, such as {}; runs that no export has are counted as yours",
            counted(transcripts.sources.len() as u64, "transcript"),
            first.path.display()
        ));
    }
    Ok(files)
}

/// Reads files at `path`. A report without one of them would mislead, so any refusal is an error.
pub fn read_exports(ledger: &Ledger, path: &Path, files: &[PathBuf]) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    for file in team::import(ledger, files, Purpose::Look)?.not_exports {
        ensure!(file != path, "{} is no transcript, and {NO_HEADER}; {SAVE_AS_CSV}", path.display());
        passed_over(file);
    }
    // A single file is often an old one on purpose.
    if path.is_dir() {
        staleness(ledger)?.iter().for_each(say);
    }
    Ok(())
}

fn name_exports_in_home(home: &Path) -> Result<()> {
    let exports = Exports::at(home, DEPTH_IN_A_HOME)?.files.into_iter().filter(|file| team::is_export(file));
    let names: Vec<String> = exports.map(|file| file.display().to_string()).collect();
    if !names.is_empty() {
        let home = home.display();
        warn(format_args!("{home} is read as a home, without its exports; add --from for {}", list(&names)));
    }
    Ok(())
}

fn passed_over(file: &Path) {
    warn(format_args!("{} {NO_HEADER}, and was passed over", file.display()));
}

fn staleness(ledger: &Ledger) -> Result<Vec<String>> {
    let line = |(user, days): (Name, i64)| {
        format!("The latest export from {} is over a week old ({days} days).", inert(&user))
    };
    Ok(team::stale_users(ledger)?.into_iter().map(line).collect())
}

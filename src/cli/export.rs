use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::app::{say, warn};
use super::reading::{FilterArgs, SourceArgs};
use super::{App, Exit, nothing};
use crate::ledger::{Ledger, MemberInventory};
use crate::render::human::counted;
use crate::{audit, files, team};

/// Write runs as CSV, for a spreadsheet or for `import`
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter export -o mine.csv               Every run, with a row for each model, skill and agent
  cmdmeter export --since 30d -o last.csv   The last 30 days

To keep a shared folder up to date unasked, set export_dir in config.toml.")]
pub struct Args {
    /// Write this file, whole or not at all [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let ledger = args.source.open(app)?;
    app.note_owner(&ledger)?;
    let query = args.filters.query(app, &ledger)?;
    let own = own_inventory(app, &ledger, &args.source.from)?;
    let written = match args.output.filter(|path| path.as_os_str() != "-") {
        Some(path) => {
            let written = files::replace_file(&path, |file| team::export(&query, own, file))?;
            say(format_args!("Wrote {} to {}.", counted(written.runs, "run"), path.display()));
            written
        }
        None => team::export(&query, own, out)?,
    };
    if written.runs + written.unrecorded_rows == 0 {
        say(nothing::why(app, &args.source, &query)?);
    }
    if written.trimmed > 0 {
        warn(format_args!(
            "the filters left out part of {}; for whole runs, export without --command, --plugin and --model",
            counted(written.trimmed, "run")
        ));
    }
    Ok(Exit::Done)
}

/// Brings the user's files in `export_dir` up to date, if one is set.
pub fn refresh_folder(app: &App, ledger: &Ledger) -> Result<()> {
    let Some(folder) = &app.config.export_dir else { return Ok(()) };
    app.note_owner(ledger)?;
    let own = own_inventory(app, ledger, &[])?;
    team::refresh_export_dir(ledger, &app.paths, folder, &app.owner(ledger)?, own.as_ref())
        .context("export_dir is not up to date")
}

fn own_inventory(app: &App, ledger: &Ledger, from: &[PathBuf]) -> Result<Option<MemberInventory>> {
    let Some(items) = audit::inventory_to_share(&app.env, from)? else { return Ok(None) };
    // Each throwaway ledger has a new id, and would pass for one more machine.
    let machine = if from.is_empty() { ledger.id()? } else { String::new() };
    ledger.own_inventory(app.owner(ledger)?, machine.into(), items).map(Some)
}

use std::io::Write;

use anyhow::Result;

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::render::why;
use crate::report::Why;
use crate::team::Remote;

/// Split the cost by its causes, and say what to change
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter why --since 30d                 Where the last month's money went
  cmdmeter why --command modernize:build   One command, for its author
  cmdmeter why --json                      Every tool and all advice, for a script")]
pub struct Args {
    /// Show every tool and all advice, not only what fits one screen
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let (ledger, server) = args.source.open_or_connect(app)?;
    let query = args.filters.query(app, &ledger)?;
    let remote = server.map(|server| Remote::new(server, &query)).transpose()?;
    let why = match &remote {
        Some(remote) => Why::of(remote.evidence()?, &app.config.prices),
        None => Why::gather(&query)?,
    };
    let is_empty = why.runs == 0 && why.usage.known.is_none();
    if is_empty {
        say(nothing::why_there(app, &args.source, &query, remote.as_ref())?);
    }
    if !is_empty || args.format.format.is_for_programs() {
        why::write(out, args.format.format, &why, args.all)?;
    }
    Ok(Exit::Done)
}

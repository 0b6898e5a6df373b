use std::io::Write;

use anyhow::Result;

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::ledger::Order;
use crate::render::why;
use crate::report::{Inquiry, Why};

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
    let ledger = args.source.open(app)?;
    let query = args.filters.query(app, &ledger)?;
    let mut inquiry = Inquiry::new(&query);
    query.each(Order::Any, |run| {
        inquiry.add(&run);
        Ok(())
    })?;
    let why = Why::of(inquiry.finish(), &app.config.prices);
    let is_empty = why.runs == 0 && why.usage.known.is_none();
    if is_empty {
        say(nothing::why(app, &args.source, &query)?);
    }
    if !is_empty || args.format.format.is_for_programs() {
        why::write(out, args.format.format, &why, args.all)?;
    }
    Ok(Exit::Done)
}

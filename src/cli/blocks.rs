use std::io::Write;

use anyhow::Result;

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::model::{MINUTE_MS, Time};
use crate::render::limits::write_blocks;
use crate::report::limits;

/// No active block started longer ago than this.
const ACTIVE_MS: i64 = 6 * 60 * MINUTE_MS;

/// Usage in five-hour blocks, with the burn rate and where it leads
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter blocks --active    This block so far, and by its end
  cmdmeter blocks --since 7d  The blocks that started in the last week")]
pub struct Args {
    /// Only the block that each client is in now
    #[arg(long, short)]
    active: bool,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let ledger = args.source.open(app)?;
    let mut query = args.filters.query(app, &ledger)?;
    let now = Time::now();
    if args.active {
        query.filter.period.0 = query.filter.period.0.max(now.plus_ms(-ACTIVE_MS));
    }
    let mut blocks = limits::blocks(&query)?;
    blocks.retain(|block| !args.active || block.is_active(now));
    if blocks.is_empty() {
        say(if args.active {
            "No block is active.".to_owned()
        } else {
            nothing::why(app, &args.source, &query)?
        });
    }
    write_blocks(out, args.format.format, &blocks, query.filter.zone, now)?;
    Ok(Exit::Done)
}

//! `cmdmeter serve`: the dashboard's pages, drawn on request.

mod http;
mod site;
mod source;

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use self::site::Site;
use super::app::{say, warn};
use super::reading::SourceArgs;
use super::{App, Exit};

/// Explore the costs in a browser: from a day to its users, commands and runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter serve                         Your own runs
  cmdmeter serve --from /mnt/team        A folder of a team's exports
  cmdmeter serve --port 8321 --no-open   On a server, for ssh -L 8321:127.0.0.1:8321

The address takes the filters of `report` by their names: ?since=30d&team=web")]
pub struct Args {
    /// Listen on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// Show what ran and is not on this list, as `audit --allow` does
    #[arg(long, value_name = "FILE")]
    allow: Option<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let port = http::free_port(args.port)?;
    // One page at a time: they share the ledger.
    let site = Mutex::new(Site::open(app, args.source, args.allow)?);
    let (server, address) = http::listen(port, move |path, query| {
        site.lock().unwrap_or_else(PoisonError::into_inner).answer(path, query)
    })?;
    writeln!(out, "{address}")?;
    out.flush()?;
    say("Serving to this machine alone. Ctrl-C ends it.");
    if !args.no_open
        && let Err(error) = open::that_detached(&address)
    {
        warn(format_args!("cannot open a browser ({error}); open the address yourself"));
    }
    server.join()?;
    Ok(Exit::Done)
}

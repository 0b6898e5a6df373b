use std::io::Write;

use anyhow::Result;

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit};
use crate::model::{Limit, Time};
use crate::render::human;
use crate::render::limits::write_windows;
use crate::report::limits::{self, WindowUse};

const NO_READINGS: &str =
    "No readings of a plan's limits. Codex writes them on a subscription; Claude Code gives \
them to the status line, which `cmdmeter install claude --status-line` sets up.
`cmdmeter blocks` needs none.";

/// How much of your plan's limits is used, when they run out, and on what
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter limits                     Each window now, and the commands that used it
  cmdmeter limits --client codex      One client's
  cmdmeter limits --until 2026-12-01  As they stood at the end of that day")]
pub struct Args {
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
    let (now, clients) = (Time::now().min(query.filter.period.1), &query.filter.clients);
    let is_wanted = |limit: &Limit| clients.is_empty() || clients.contains(&limit.client);
    let mut current = limits::current(&ledger, None, now)?;
    current.retain(|window| is_wanted(&window.limit));
    let lapsed = limits::lapsed(&ledger, &current)?.into_iter().filter(is_wanted);
    let lapsed: Vec<String> =
        lapsed.map(|limit| format!("{}'s {} limit", limit.client, limit.title())).collect();
    let windows =
        current.into_iter().map(|window| WindowUse::of(&query, window)).collect::<Result<Vec<_>>>()?;
    write_windows(out, args.format.format, &windows, query.filter.zone, now)?;
    out.flush()?;
    if !lapsed.is_empty() {
        say(human::inert(&format!("Reset, and not read since: {}.", human::list(&lapsed))));
    } else if windows.is_empty() {
        say(NO_READINGS);
    }
    Ok(Exit::Done)
}

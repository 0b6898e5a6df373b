use std::io::Write;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};

use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::attribute;
use crate::ledger::{Ledger, Order, RunState};
use crate::model::{Kind, Run, RunId};
use crate::render::{anatomy, human};
use crate::report::{Anatomy, Query};

const CANDIDATES: u32 = 4;

/// Explain one run: its skills and subagents, what the money went on, how usual it is
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter show last                            The latest run that called a model
  cmdmeter show last --command modernize:build  The latest run of one command
  cmdmeter show r0d2aaf59                       A run from the list of `cmdmeter runs`")]
pub struct Args {
    /// A run's id, the start of one, or `last`
    run: Wanted,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone)]
enum Wanted {
    Last,
    /// As it was typed, and the lowest and highest id that start so.
    Prefix(String, RunId, RunId),
}

impl FromStr for Wanted {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        if text == "last" {
            return Ok(Self::Last);
        }
        let digits = text.strip_prefix('r').unwrap_or(&text);
        match (format!("r{digits:0<16}").parse(), format!("r{digits:f<16}").parse()) {
            (Ok(first), Ok(last)) if !digits.is_empty() => Ok(Self::Prefix(text, first, last)),
            _ => Err(
                "expected `last` or the start of an id from `cmdmeter runs`; for a command, use `last --command NAME`",
            ),
        }
    }
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let ledger = args.source.open(app)?;
    let query = args.filters.query(app, &ledger)?;
    let run = match args.run {
        Wanted::Prefix(prefix, first, last) => by_prefix(&ledger, &prefix, first, last)?,
        Wanted::Last => match latest(&query)? {
            Some(id) => ledger.run(id)?.context("the run has just gone from the ledger")?.run,
            None => bail!(nothing::why(app, &args.source, &query)?),
        },
    };
    let id = run.id;
    let anatomy = Anatomy::of(&query, run)?.ok_or_else(|| anyhow!("the filters leave out run {id}"))?;
    anatomy::write(out, args.format.format, &anatomy, &query.filter)?;
    Ok(Exit::Done)
}

/// A run without calls has nothing to explain, so the others come first.
fn latest(query: &Query) -> Result<Option<RunId>> {
    let mut latest = None;
    query.each(Order::Any, |run| {
        latest =
            latest.max(Some((run.kind != Kind::Unrecorded, !run.slices.is_empty(), run.started, run.id)));
        Ok(())
    })?;
    Ok(latest.map(|(.., id)| id))
}

fn by_prefix(ledger: &Ledger, prefix: &str, first: RunId, last: RunId) -> Result<Run> {
    let mut found = ledger.runs_between(first, last, CANDIDATES)?;
    let live = found.iter().filter(|stored| stored.state == RunState::Live);
    let live: Vec<String> = live.map(|stored| stored.run.id.to_string()).collect();
    if live.len() > 1 {
        bail!("several runs start with {prefix}, such as {}; give more of the id", human::list(&live));
    }
    found.truncate(1);
    let stored = found
        .pop()
        .ok_or_else(|| anyhow!("no run starts with {prefix}; `cmdmeter runs --all` lists them"))?;
    let id = stored.run.id;
    match stored.state {
        RunState::Live => Ok(stored.run),
        RunState::Forgotten => bail!("run {id} was forgotten"),
        RunState::Merged => match attribute::run_of(ledger, id.0)? {
            root if root != id => bail!("run {id} turned out to be a part of run {root}"),
            _ => bail!("the usage of {id} is now counted in other runs"),
        },
    }
}

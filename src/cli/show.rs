use std::io::Write;

use anyhow::{Result, anyhow, bail, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::attribute;
use crate::ledger::{Ledger, Order, RunState, StoredRun};
use crate::model::{DAY_MS, Kind, Name, Run, RunId, Time};
use crate::render::{self, human};
use crate::report::{Anatomy, Filter, Query, Session};

const CANDIDATES: u32 = 4;
/// The last run is looked for in these first, so that the rest need not be read.
const RECENT_DAYS: i64 = 7;

/// Explain one run or session: its parts, what the money went on, how usual it is
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter show last                            The latest run that called a model
  cmdmeter show last --command modernize:build  The latest run of one command
  cmdmeter show r0d2aaf59                       A run from the list of `cmdmeter runs`
  cmdmeter show 5f0c2a17                        A session from `cmdmeter session`")]
pub struct Args {
    /// The id of a run or a session, the start of one, or `last`
    #[arg(value_name = "RUN|SESSION", value_parser = NonEmptyStringValueParser::new())]
    id: String,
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
    let (id, format) = (args.id.trim(), args.format.format);
    if let Some(session) = session_meant(&ledger, id)? {
        let session = Session::of(&query, &session)?
            .ok_or_else(|| anyhow!("the filters leave out session {session}"))?;
        render::session::write(out, format, &session, query.filter.zone)?;
    } else {
        let Some(anatomy) = anatomy(&query, id)? else { bail!(nothing::why(app, &args.source, &query)?) };
        render::anatomy::write(out, format, &anatomy, &query.filter)?;
    }
    Ok(Exit::Done)
}

/// `id` is a run's, the start of one, or `last`. `None` where the filters select no last run.
pub(super) fn anatomy(query: &Query, id: &str) -> Result<Option<Anatomy>> {
    let run = if is_last(id) {
        let Some(id) = latest(query)? else { return Ok(None) };
        query.ledger.run(id)?.ok_or_else(|| anyhow!("the run has just gone from the ledger"))?.run
    } else {
        by_prefix(query.ledger, id)?
    };
    let id = run.id;
    Anatomy::of(query, run)?.ok_or_else(|| anyhow!("the filters leave out run {id}")).map(Some)
}

fn is_last(id: &str) -> bool {
    id.eq_ignore_ascii_case("last")
}

/// A run's id may be typed without its `r`, and then looks like a session's. Short of a session's
/// whole id, the run is meant if only one starts so.
fn session_meant(ledger: &Ledger, start: &str) -> Result<Option<Name>> {
    if is_last(start) || start.is_empty() {
        return Ok(None);
    }
    let mut sessions = ledger.sessions_starting(start)?;
    if sessions.is_empty() {
        sessions = ledger.sessions_starting(&start.to_lowercase())?;
    }
    let Some(first) = sessions.first() else { return Ok(None) };
    if first != start && runs_starting(ledger, start)?.len() == 1 {
        say(format_args!("Session {first} starts with {start} too; give more of its id to see it."));
        return Ok(None);
    }
    let mut filter = Filter { sessions: vec![start.into()], ..Filter::default() };
    filter.resolve_sessions(|start| ledger.sessions_starting(start))?;
    Ok(filter.sessions.pop())
}

/// A run without calls has nothing to explain, so the others come first.
fn latest(query: &Query) -> Result<Option<RunId>> {
    let (since, until) = query.filter.period;
    let lately = until.min(Time::now()).plus_ms(-RECENT_DAYS * DAY_MS).max(since);
    let mut latest = None;
    for period in [(lately, until), (since, lately)] {
        query.with_filter(Filter { period, ..query.filter.clone() }).each(Order::Any, |run| {
            latest =
                latest.max(Some((run.kind != Kind::Unrecorded, !run.slices.is_empty(), run.started, run.id)));
            Ok(())
        })?;
        if let Some((true, true, ..)) = latest {
            break;
        }
    }
    Ok(latest.map(|(.., id)| id))
}

/// A few of them, in any state; the live ones first.
fn runs_starting(ledger: &Ledger, start: &str) -> Result<Vec<StoredRun>> {
    let start = start.to_lowercase();
    let digits = start.strip_prefix('r').unwrap_or(&start);
    match (format!("r{digits:0<16}").parse(), format!("r{digits:f<16}").parse()) {
        (Ok(first), Ok(last)) if !digits.is_empty() => ledger.runs_between(first, last, CANDIDATES),
        _ => Ok(Vec::new()),
    }
}

fn by_prefix(ledger: &Ledger, prefix: &str) -> Result<Run> {
    let found = runs_starting(ledger, prefix)?;
    let live = found.iter().filter(|stored| stored.state == RunState::Live);
    let live: Vec<String> = live.map(|stored| stored.run.id.to_string()).collect();
    ensure!(
        live.len() <= 1,
        "several runs start with {prefix}, such as {}; give more of the id",
        human::list(&live)
    );
    let Some(stored) = found.into_iter().next() else {
        bail!(
            "no run starts with {prefix}, nor any session: expected `last`, or an id from `cmdmeter runs --all` or \
             `cmdmeter session`. For a command, use `last --command NAME`"
        )
    };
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

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::app::{say, warn};
use super::reading::{FilterArgs, SourceArgs};
use super::{App, Exit, nothing};
use crate::audit::{AllowList, Auditing, Scope};
use crate::ledger::Ledger;
use crate::model::Time;
use crate::render::dashboard::{Medium, Overview, Page};
use crate::render::human::counted;
use crate::report::Query;
use crate::report::dashboard::Dashboard;
use crate::{files, team};

/// Write one self-contained HTML page of costs, their causes and audit findings
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter dashboard -o costs.html                   All of your own runs
  cmdmeter dashboard -o costs.html --since 30d       Against the 30 days before
  cmdmeter dashboard -o team.html --from /mnt/team   A folder of a team's exports")]
pub struct Args {
    /// Write this file, whole or not at all; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Show what ran and is not on this list, as `audit --allow` does
    #[arg(long, value_name = "FILE")]
    allow: Option<PathBuf>,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let scope = scope(app, &args.source, args.allow.as_deref())?;
    let ledger = args.source.open(app)?;
    let query = args.filters.query(app, &ledger)?;
    let now = Time::now();
    let overview = gather(&query, twin(app, &args.source)?, Some(&scope), now)?;
    if overview.dashboard.days.is_none() {
        say(nothing::why(app, &args.source, &query)?);
    }
    overview.audit.iter().flat_map(|audit| &audit.warnings).for_each(warn);
    let html = Page::new(&query, Medium::File(&args.source.from), now).overview(&overview)?;
    if args.output.as_os_str() == "-" {
        out.write_all(html.as_bytes())?;
    } else {
        files::replace_file(&args.output, |file| Ok(file.write_all(html.as_bytes())?))?;
        let runs = counted(overview.dashboard.whole.commands.total.runs, "run");
        say(format_args!("Wrote a dashboard of {runs} to {}.", args.output.display()));
    }
    Ok(Exit::Done)
}

pub(super) fn scope(app: &App, source: &SourceArgs, allow: Option<&Path>) -> Result<Scope> {
    let mut scope = Scope::new(&app.env, &source.from)?;
    scope.allowed = allow.map(AllowList::load).transpose()?;
    Ok(scope)
}

/// A second connection to the ledger. That of `--from` can have only one.
pub(super) fn twin(app: &App, source: &SourceArgs) -> Result<Option<Ledger>> {
    source.from.is_empty().then(|| Ledger::open(&app.paths.ledger())).transpose()
}

/// With a scope, the same pass over the runs audits them.
pub(super) fn gather(
    query: &Query,
    twin: Option<Ledger>,
    scope: Option<&Scope>,
    now: Time,
) -> Result<Overview> {
    let mut auditing = scope.map(|scope| Auditing::new(query, scope)).transpose()?;
    let dashboard = Dashboard::gather(query, twin, now, |stored| {
        auditing.iter_mut().for_each(|auditing| auditing.add(&stored.run, stored.imported));
    })?;
    Ok(Overview {
        dashboard,
        audit: auditing.map(Auditing::finish).transpose()?,
        has_allow_list: scope.is_some_and(|scope| scope.allowed.is_some()),
        stale_users: team::stale_users(query.ledger)?,
    })
}

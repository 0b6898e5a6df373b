use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::app::{say, warn};
use super::reading::{FilterArgs, SourceArgs};
use super::{App, Exit, nothing};
use crate::audit::{AllowList, Audit, Scope};
use crate::model::Time;
use crate::render::dashboard::Page;
use crate::render::human::counted;
use crate::report::Dashboard;
use crate::{files, team};

/// Write one self-contained HTML page of costs, trends and audit findings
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
    let mut scope = Scope::new(&app.env, &args.source.from)?;
    scope.allowed = args.allow.as_deref().map(AllowList::load).transpose()?;
    let ledger = args.source.open(app)?;
    let query = args.filters.query(app, &ledger)?;
    let now = Time::now();
    let dashboard = Dashboard::gather(&query, now)?;
    if dashboard.is_none() {
        say(nothing::why(app, &args.source, &query)?);
    }
    let audit = Audit::of(&query, &scope)?;
    audit.warnings.iter().for_each(warn);
    let stale_users = team::stale_users(&ledger)?.into_iter().map(|(user, _)| user);
    let page = Page {
        query: &query,
        dashboard: dashboard.as_ref(),
        audit: &audit,
        has_allow_list: scope.allowed.is_some(),
        stale_users: stale_users.filter(|user| query.selects_user(user)).collect(),
        now,
    };
    if args.output.as_os_str() == "-" {
        page.write(out)?;
    } else {
        files::replace_file(&args.output, |file| page.write(file))?;
        let runs = dashboard.map_or(0, |dashboard| dashboard.whole.commands.total.runs);
        say(format_args!("Wrote a dashboard of {} to {}.", counted(runs, "run"), args.output.display()));
    }
    Ok(Exit::Done)
}

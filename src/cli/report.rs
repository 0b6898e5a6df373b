use std::io::Write;

use anyhow::Result;

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::model::Run;
use crate::render::report::{self, Overview};
use crate::team::Remote;
use crate::report::{By, Dearest, Grouping, Label, Query, Report};

const DEAREST_RUNS: usize = 5;

/// Sum up runs, tokens and cost by command, or by other keys
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter report --since 7d                  The last week, by command
  cmdmeter report --by week,model             Each week's spend on each model
  cmdmeter report --by version --plugin docs  One plugin, version by version
  cmdmeter report --by team --format csv      For a spreadsheet")]
pub struct Args {
    /// What to group by: one key, or several with commas [default: command]
    #[arg(long, value_name = "KEY", value_delimiter = ',', ignore_case = true)]
    by: Vec<By>,
    /// Charge each command with the plain prompts that followed it
    #[arg(long)]
    with_follow_ups: bool,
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
    let (report, overview) = remote.as_ref().map_or_else(|| sum_up(&query, &args), |remote| ask(remote, &args))?;
    let format = args.format.format;
    let is_empty = report.rows.is_empty() && report.total.runs == 0;
    if is_empty {
        say(nothing::why_there(app, &args.source, &query, remote.as_ref())?);
    }
    if format.is_for_programs() {
        report::write_records(out, format, &report)?;
    } else if !is_empty {
        report::write_tables(out, format, &report, overview.as_ref(), query.filter.zone)?;
    }
    Ok(Exit::Done)
}

fn sum_up(query: &Query, args: &Args) -> Result<(Report, Option<Overview>)> {
    let mut grouping = Grouping::new(query, if args.by.is_empty() { &[By::Command] } else { &args.by });
    let mut overview = (args.by.is_empty() && !args.format.format.is_for_programs())
        .then(|| (Grouping::new(query, &[By::Project]), Dearest::new(DEAREST_RUNS)));
    let mut add = |runs: &[Run]| {
        grouping.add_as_one(runs);
        if let Some((projects, dearest)) = &mut overview {
            projects.add_as_one(runs);
            runs.iter().for_each(|run| dearest.add(run));
        }
    };
    if args.with_follow_ups {
        query.each_with_follow_ups(add)?;
    } else {
        query.each_without_tools(|run| {
            add(&[run]);
            Ok(())
        })?;
    }
    let report = grouping.finish();
    let overview = overview
        .filter(|_| is_mostly_prompts(&report))
        .map(|(projects, dearest)| Overview { projects: projects.finish(), dearest: dearest.finish() });
    Ok((report, overview))
}

fn ask(remote: &Remote, args: &Args) -> Result<(Report, Option<Overview>)> {
    let report = remote.report(if args.by.is_empty() { &[By::Command] } else { &args.by }, args.with_follow_ups)?;
    if !args.by.is_empty() || args.format.format.is_for_programs() || !is_mostly_prompts(&report) {
        return Ok((report, None));
    }
    let projects = remote.report(&[By::Project], args.with_follow_ups)?;
    Ok((report, Some(Overview { projects, dearest: remote.dearest(DEAREST_RUNS, args.with_follow_ups)? })))
}

/// A table of commands then says little.
fn is_mostly_prompts(report: &Report) -> bool {
    report.rows.iter().any(|row| row.labels == [Label::Prompts] && report.share(&row.tally) > Some(0.5))
}

use std::io::Write;

use anyhow::Result;

use super::app::{say, warn};
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::model::Run;
use crate::render::report::{self, Focus, Layout, Overview};
use crate::render::why::causes::largest_cause_line;
use crate::render::{Format, paragraph};
use crate::report::{By, Dearest, Direction, Grouping, Invoice, Label, Query, Report};
use crate::team::Remote;

const DEAREST_RUNS: usize = 5;

/// Sum up runs, tokens and cost by command, or by other keys
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter report --since 7d                  The last week, by command
  cmdmeter report --by week,model             Each week's spend on each model
  cmdmeter report --by version --plugin docs  One plugin, version by version
  cmdmeter report --by team --invoice 4200    Each team's part of a real bill")]
pub struct Args {
    /// What to group by: one key, or several with commas
    #[arg(long, value_name = "KEY", value_delimiter = ',', ignore_case = true)]
    by: Vec<By>,
    /// Add a row for each model
    #[arg(long, short)]
    breakdown: bool,
    /// Show input, output, cache writes and cache reads
    #[arg(long)]
    tokens: bool,
    /// The order of the periods, or else of the costs [default: oldest first, dearest first]
    #[arg(long, short, ignore_case = true, hide_possible_values = true, value_name = "asc|desc")]
    order: Option<Direction>,
    /// Charge each command with the plain prompts that followed it
    #[arg(long)]
    with_follow_ups: bool,
    /// Share a real bill over the rows, in proportion to their cost
    #[arg(long, value_name = "DOLLARS", allow_negative_numbers = true)]
    invoice: Option<Invoice>,
    /// For fingers that know ccusage: prices are never fetched anyway
    #[arg(long, short = 'O', hide = true)]
    offline: bool,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

/// What has to be summed.
struct Question {
    keys: Vec<By>,
    /// How many of the first keys get subtotals; 0 for none.
    subtotal_keys: usize,
    with_follow_ups: bool,
    with_overview: bool,
}

/// `first` is the key that a short form such as `daily` stands for.
pub fn run(app: &App, first: Option<By>, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let format = args.format.format;
    let mut keys = By::completed(&first.into_iter().chain(args.by.iter().copied()).collect::<Vec<_>>());
    let is_default = keys.is_empty();
    keys.extend(is_default.then_some(By::Command));
    let is_breakdown = args.breakdown && !keys.contains(&By::Model);
    let subtotal_keys = if is_breakdown { keys.len() } else { usize::from(keys.len() > 1) };
    keys.extend(is_breakdown.then_some(By::Model));
    let question = Question {
        keys,
        subtotal_keys: if format == Format::Csv { 0 } else { subtotal_keys },
        with_follow_ups: args.with_follow_ups,
        with_overview: is_default && !(is_breakdown || format.is_for_programs() || args.invoice.is_some()),
    };

    let (ledger, server) = args.source.open_or_connect(app)?;
    let query = args.filters.query(app, &ledger)?;
    let remote = server.map(|server| Remote::new(server, &query)).transpose()?;
    let (mut report, overview) = match &remote {
        Some(remote) => ask(remote, &question)?,
        None => sum_up(&query, &question)?,
    };
    let is_empty = report.rows.is_empty() && report.total.runs == 0;
    if is_empty {
        say(nothing::why_there(app, &args.source, &query, remote.as_ref())?);
    }

    args.invoice.map(|invoice| invoice.share_over(&mut report)).transpose()?;
    if args.order.is_some() {
        report.sort(args.order);
    }
    if format.is_for_programs() {
        report::invoice_gap(&report).into_iter().for_each(warn);
        report::write_records(out, format, &report)?;
    } else if !is_empty {
        let focus = match first {
            Some(_) => Focus::TokensAndModels,
            None if args.tokens => Focus::Tokens,
            None => Focus::Runs,
        };
        let layout = Layout { focus, is_breakdown, zone: query.filter.zone };
        report::write_tables(out, format, &report, overview.as_ref(), layout)?;
        if let Some(line) = largest_cause_line(&report.total.usage).filter(|_| is_default) {
            paragraph(out, format, &line)?;
        }
    }
    Ok(Exit::Done)
}

fn sum_up(query: &Query, question: &Question) -> Result<(Report, Option<Overview>)> {
    let mut grouping = Grouping::new(query, &question.keys).with_subtotals(question.subtotal_keys);
    let mut overview =
        question.with_overview.then(|| (Grouping::new(query, &[By::Project]), Dearest::new(DEAREST_RUNS)));
    let mut add = |runs: &[Run]| {
        grouping.add_as_one(runs);
        if let Some((projects, dearest)) = &mut overview {
            projects.add_to_rows(runs);
            runs.iter().for_each(|run| dearest.add(run));
        }
    };
    if question.with_follow_ups {
        query.each_with_follow_ups(add)?;
    } else {
        query.each_without_tools(|run| {
            add(std::slice::from_ref(run));
            Ok(())
        })?;
    }
    let report = grouping.finish();
    let overview = overview.filter(|_| is_mostly_prompts(&report)).map(|(projects, dearest)| Overview {
        projects: Report { total: report.total.clone(), ..projects.finish() },
        dearest: dearest.finish(),
    });
    Ok((report, overview))
}

fn ask(remote: &Remote, question: &Question) -> Result<(Report, Option<Overview>)> {
    let &Question { ref keys, subtotal_keys, with_follow_ups, with_overview } = question;
    let mut report = remote.report(keys, with_follow_ups)?;
    if subtotal_keys > 0 {
        report.subtotals = remote.report(&keys[..subtotal_keys], with_follow_ups)?.rows;
    }
    if !with_overview || !is_mostly_prompts(&report) {
        return Ok((report, None));
    }
    let projects = remote.report(&[By::Project], with_follow_ups)?;
    Ok((report, Some(Overview { projects, dearest: remote.dearest(DEAREST_RUNS, with_follow_ups)? })))
}

/// A table of commands then says little.
fn is_mostly_prompts(report: &Report) -> bool {
    report.rows.iter().any(|row| row.labels == [Label::Prompts] && report.share(&row.tally) > Some(0.5))
}

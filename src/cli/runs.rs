use std::io::Write;
use std::num::NonZeroUsize;

use anyhow::Result;

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::ledger::Order;
use crate::model::{Kind, Money, Run};
use crate::render::human::{self, grouped};
use crate::render::runs::{self, RunTable};
use crate::render::{Marks, Records};
use crate::report::{Direction, Listing, Query, SortBy};

/// List the runs of commands, oldest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter runs --since 7d                    The commands of the last week
  cmdmeter runs --command 'modernize:*'       One plugin's commands
  cmdmeter runs --all --sort cost --limit 10  The runaways
  cmdmeter runs --all --json                  Every run, for a script")]
pub struct Args {
    /// Also list plain prompts, with the skills that they loaded, and unrecorded usage
    #[arg(long)]
    all: bool,
    /// What to sort by. Time goes oldest first, and amounts largest first
    #[arg(long, value_name = "KEY", value_enum, ignore_case = true, default_value_t)]
    sort: SortBy,
    /// Turn that order
    #[arg(long, short, ignore_case = true, hide_possible_values = true, value_name = "asc|desc")]
    order: Option<Direction>,
    /// List only so many: the first in that order, or by time the latest
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Leave out the runs that cost less, and those without a price
    #[arg(long, value_name = "DOLLARS", value_parser = dollars, allow_negative_numbers = true)]
    min_cost: Option<Money>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

fn dollars(text: &str) -> Result<Money, &'static str> {
    let dollars = text.trim().trim_start_matches('$').parse::<f64>().ok();
    let dollars = dollars.filter(|dollars| (0.0..f64::INFINITY).contains(dollars));
    dollars.map(Money::from_dollars).ok_or("expected dollars, such as 0.50")
}

/// What became of the runs that the filters select.
#[derive(Default)]
struct Counts {
    wanted: usize,
    not_commands: u64,
    too_cheap: u64,
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let ledger = args.source.open(app)?;
    let query = args.filters.query(app, &ledger)?;
    let format = args.format.format;
    let counts;
    if format.is_for_programs() {
        let mut records = Records::like(out, format, &runs::record(&Run::default(), None))?;
        counts = each_listed(&query, &args, |run, overrun| records.write(runs::record(&run, overrun)))?;
        records.finish()?;
    } else {
        let (mut table, mut marks) =
            (RunTable::new(query.filter.zone).sorted_by(args.sort), Marks::default());
        counts = each_listed(&query, &args, |run, overrun| {
            table.add(&run, overrun, &mut marks);
            Ok(())
        })?;
        if counts.wanted > 0 {
            let mut table = table.finish_with_total(&mut marks);
            table.notes(left_out(&args, &counts).chain(marks.notes()));
            table.write(out, format)?;
        }
    }
    match counts {
        Counts { wanted: 1.., .. } => {}
        Counts { not_commands: 1.., too_cheap: 0, .. } => {
            say("No typed commands here. Add --all for plain prompts and the skills that they loaded.");
        }
        Counts { too_cheap: 1.., .. } => left_out(&args, &counts).for_each(say),
        Counts { .. } => say(nothing::why(app, &args.source, &query)?),
    }
    Ok(Exit::Done)
}

/// Each run comes with the budget that it went over.
fn each_listed(
    query: &Query,
    args: &Args,
    mut each: impl FnMut(Run, Option<Money>) -> Result<()>,
) -> Result<Counts> {
    let keeps_the_latest = args.sort == SortBy::Time && args.order.is_none() && args.limit.is_some();
    let direction =
        if keeps_the_latest { Direction::Desc } else { args.order.unwrap_or(args.sort.usual_direction()) };
    let is_streamed = args.sort == SortBy::Time && direction == Direction::Asc && args.limit.is_none();
    let mut listing = Listing::new(args.sort, direction, args.limit.map_or(usize::MAX, NonZeroUsize::get));
    let mut counts = Counts::default();
    query.each_with_overrun(if is_streamed { Order::OldestFirst } else { Order::Any }, |run, overrun| {
        if args.min_cost.is_some() && run.cost() < args.min_cost {
            counts.too_cheap += u64::from(args.all || run.kind == Kind::Command);
        } else if !args.all && run.kind != Kind::Command {
            counts.not_commands += 1;
        } else {
            counts.wanted += 1;
            if is_streamed { each(run, overrun)? } else { listing.add(run, overrun) }
        }
        Ok(())
    })?;
    let mut listed = listing.finish();
    if keeps_the_latest {
        listed.reverse();
    }
    listed.into_iter().try_for_each(|(run, overrun)| each(run, overrun))?;
    Ok(counts)
}

fn left_out(args: &Args, counts: &Counts) -> impl Iterator<Item = String> + use<> {
    let limit = args.limit.map(NonZeroUsize::get).filter(|&limit| limit < counts.wanted);
    let cheap = |least| {
        format!("Left out {} under {}.", human::counted(counts.too_cheap, "run"), human::money(least))
    };
    [
        limit.map(|limit| {
            format!("These are {} of {}.", grouped(limit as u64), grouped(counts.wanted as u64))
        }),
        args.min_cost.filter(|_| counts.too_cheap > 0).map(cheap),
        (counts.not_commands > 0)
            .then(|| format!("Commands only; --all lists {} more.", grouped(counts.not_commands))),
    ]
    .into_iter()
    .flatten()
}

use std::io::Write;

use anyhow::Result;

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::ledger::Order;
use crate::model::{Kind, Money, Run, Usage};
use crate::render::human::{counted, grouped};
use crate::render::runs::{self, RunTable};
use crate::render::{Marks, Records};

/// List the runs of commands, oldest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter runs --since 7d                 The commands of the last week
  cmdmeter runs --command 'modernize:*'    One plugin's commands
  cmdmeter runs --all --format json        Every run, for a script")]
pub struct Args {
    /// Also list plain prompts, with the skills that they loaded, and unrecorded usage
    #[arg(long)]
    all: bool,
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
    let format = args.format.format;
    let (mut listed, mut passed_over) = (0, 0);
    let mut each_listed = |each: &mut dyn FnMut(Run, Option<Money>) -> Result<()>| {
        query.each_with_overrun(Order::OldestFirst, |run, overrun| {
            let is_listed = args.all || run.kind == Kind::Command;
            *(if is_listed { &mut listed } else { &mut passed_over }) += 1;
            if is_listed { each(run, overrun) } else { Ok(()) }
        })
    };
    if format.is_for_programs() {
        let mut records = Records::like(out, format, &runs::record(&Run::default(), None))?;
        each_listed(&mut |run, overrun| records.write(runs::record(&run, overrun)))?;
        records.finish()?;
    } else {
        let (mut table, mut marks) = (RunTable::new(query.filter.zone), Marks::default());
        let (mut sum, mut count, mut overruns) = (Usage::default(), 0, 0);
        each_listed(&mut |run, overrun| {
            table.add(&run, overrun, &mut marks);
            sum += &run.usage();
            count += u64::from(run.kind != Kind::Unrecorded);
            overruns += u64::from(overrun.is_some());
            Ok(())
        })?;
        if listed > 0 {
            let mut table = table.finish_with_total(count, &sum, &mut marks);
            table.notes((overruns > 0).then(|| format!("{} went over budget.", counted(overruns, "run"))));
            table.notes(
                (passed_over > 0)
                    .then(|| format!("Commands only; --all lists {} more.", grouped(passed_over))),
            );
            table.notes(marks.notes());
            table.write(out, format)?;
        }
    }
    match (listed, passed_over) {
        (0, 0) => say(nothing::why(app, &args.source, &query)?),
        (0, _) => say("No typed commands here. Add --all for plain prompts and the skills that they loaded."),
        _ => {}
    }
    Ok(Exit::Done)
}

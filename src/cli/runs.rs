use std::io::Write;

use anyhow::Result;

use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit};
use crate::ledger::Order;
use crate::model::{Kind, Run};
use crate::render::{Column, Records, Table, human, run_record};

/// List runs, oldest first
#[derive(clap::Args)]
pub struct Args {
    /// Also list plain prompts and unrecorded usage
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
    let is_listed = |run: &Run| args.all || run.kind == Kind::Command;
    if format.is_for_programs() {
        let mut records = Records::new(out, format, run_record(&Run::default()).iter().map(|field| field.0))?;
        query.each(Order::OldestFirst, |run| {
            if is_listed(&run) { records.write(run_record(&run)) } else { Ok(()) }
        })?;
        records.finish()?;
    } else {
        let texts = ["Run", "Started", "Client", "Command"].map(Column::text);
        let mut table = Table::new(texts.into_iter().chain(["Calls", "Tokens", "Cost"].map(Column::number)));
        query.each(Order::OldestFirst, |run| {
            let usage = run.usage();
            if is_listed(&run) {
                table.row([
                    run.id.to_string()[..9].to_owned(),
                    run.started.utc().with_timezone(&query.filter.zone).format("%Y-%m-%d %H:%M").to_string(),
                    run.client.to_string(),
                    run.command.map_or_else(
                        || format!("({})", run.kind.as_str()),
                        |command| command.name.to_string(),
                    ),
                    usage.calls.to_string(),
                    human::count(usage.tokens.total()),
                    usage.cost.map(human::money).unwrap_or_default(),
                ]);
            }
            Ok(())
        })?;
        table.write(out, format)?;
    }
    Ok(Exit::Done)
}

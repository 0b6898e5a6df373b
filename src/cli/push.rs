use std::io::Write;

use anyhow::{Context, Result};

use super::reading::SourceArgs;
use super::{App, Exit};
use crate::render::human::{counted, grouped};
use crate::team::{self, Server};

/// Send new and changed runs to ClickHouse
#[derive(clap::Args)]
#[command(after_help = "Example:
  cmdmeter push 'https://clickhouse.example.com:8443/?database=costs'

Credentials come from CLICKHOUSE_USER and CLICKHOUSE_PASSWORD. Query the view cmdmeter_slices,
or run `cmdmeter report --from URL`.
A push that fails loses nothing: the next one goes on from there.")]
pub struct Args {
    /// ClickHouse's HTTP interface
    url: String,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let server = Server::new(&args.url, &app.env)?;
    let ledger = args.source.open(app)?;
    app.note_owner(&ledger)?;
    let pushed = team::push(&ledger, &app.owner(&ledger)?, &server)
        .with_context(|| format!("cannot push to {server}"))?;
    write!(out, "Pushed {} to {server}", counted(pushed.runs, "new or changed run"))?;
    if pushed.withdrawn > 0 {
        write!(out, "; withdrew {} that merged or were forgotten", grouped(pushed.withdrawn))?;
    }
    writeln!(out, ".")?;
    Ok(Exit::Done)
}

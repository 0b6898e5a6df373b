//! The `cmdmeter` command line: one file per subcommand.

mod app;
mod reading;

mod catch_up;
mod completions;
mod doctor;
mod export;
mod import;
mod install;
mod prices;
mod push;
mod runs;
mod scan;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::ledger;
use app::{App, say};

/// What each command, skill and plugin of your AI coding client costs, run by run
#[derive(Parser)]
#[command(name = "cmdmeter", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Runs(runs::Args),

    Export(export::Args),
    Import(import::Args),
    Push(push::Args),

    Scan(scan::Args),

    Install(install::InstallArgs),
    Uninstall(install::UninstallArgs),
    Doctor(doctor::Args),
    Completions(completions::Args),
    #[command(name = crate::hook::detach::SUBCOMMAND, hide = true)]
    CatchUp(catch_up::Args),
    Prices(prices::Args),
}

/// How a subcommand ended, short of an error.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Done = 0,
    /// A check found something.
    Found = 1,
    /// It could not do its job, and has said why.
    Failed = 2,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut out = BufWriter::new(io::stdout().lock());
    let result = run(cli.command, &mut out).and_then(|exit| Ok(out.flush().map(|()| exit)?));
    let exit = result.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return Exit::Done;
        }
        say(format_args!("error: {error:#}"));
        ledger::advice(&error).into_iter().for_each(say);
        Exit::Failed
    });
    ExitCode::from(exit as u8)
}

fn run(command: Command, out: &mut dyn Write) -> Result<Exit> {
    match command {
        Command::Runs(args) => runs::run(&App::load()?, args, out),

        Command::Export(args) => export::run(&App::load()?, args, out),
        Command::Import(args) => import::run(&App::load()?, args, out),
        Command::Push(args) => push::run(&App::load()?, args, out),

        Command::Scan(args) => scan::run(&App::load()?, args, out),

        Command::Install(args) => install::install(&args, out),
        Command::Uninstall(args) => install::uninstall(&args, out),
        Command::Doctor(args) => doctor::run(&args, out),
        Command::Completions(args) => completions::run(&args, out),
        Command::CatchUp(args) => catch_up::run(args),
        Command::Prices(args) => prices::run(&App::load()?, args, out),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref().map(csv::Error::kind) {
        Some(csv::ErrorKind::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

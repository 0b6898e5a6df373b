//! The `cmdmeter` command line: one file per subcommand.

mod app;
mod help;
mod nothing;
mod reading;

mod audit;
mod backup;
mod blocks;
mod catch_up;
mod compare;
mod completions;
mod dashboard;
mod doctor;
mod export;
mod forget;
mod guard;
mod history;
mod import;
mod install;
mod limits;
mod prices;
mod push;
mod report;
mod runs;
mod scan;
mod serve;
mod show;
mod why;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Parser, Subcommand};

use crate::report::By;
use crate::{clients, ledger};
use app::{App, say};
use help::short_form;

/// What each command, skill and plugin of your AI coding client costs, run by run
#[derive(Parser)]
#[command(name = "cmdmeter", version, args_conflicts_with_subcommands = true)]
#[command(help_template = help::TEMPLATE, after_help = help::commands())]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    report: report::Args,
}

#[derive(Subcommand)]
enum Command {
    Report(report::Args),
    /// Sum up tokens, cost and models by day; short for `report --by day`
    #[command(after_help = short_form("daily", "--since 7d"))]
    Daily(report::Args),
    /// Sum up tokens, cost and models by week; short for `report --by week`
    #[command(after_help = short_form("weekly", "--order desc"))]
    Weekly(report::Args),
    /// Sum up tokens, cost and models by month; short for `report --by month`
    #[command(after_help = short_form("monthly", "--json"))]
    Monthly(report::Args),
    /// Sum up tokens, cost and models by session; short for `report --by session`
    #[command(alias = "sessions", after_help = short_form("session", "--since today"))]
    Session(report::Args),
    Runs(runs::Args),
    Show(show::Args),
    Why(why::Args),
    Compare(compare::Args),
    Guard(guard::Args),
    Limits(limits::Args),
    Blocks(blocks::Args),
    Forget(forget::Args),
    Audit(audit::Args),

    Serve(serve::Args),
    Dashboard(dashboard::Args),
    Export(export::Args),
    Import(import::Args),
    Push(push::Args),

    Scan(scan::Args),
    Prices(prices::Args),

    Install(install::InstallArgs),
    Uninstall(install::UninstallArgs),
    Doctor(doctor::Args),
    Backup(backup::BackupArgs),
    Restore(backup::RestoreArgs),
    Completions(completions::Args),
    #[command(name = crate::hook::detach::SUBCOMMAND, hide = true)]
    CatchUp(catch_up::Args),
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
    let cli = Cli::try_parse().unwrap_or_else(|error| with_tip(error).exit());
    let mut out = BufWriter::new(io::stdout().lock());
    let result = run(cli.command.unwrap_or(Command::Report(cli.report)), &mut out).and_then(|exit| match out
        .flush()
    {
        // A check's finding stands, whether or not anyone reads on.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(exit),
    });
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

/// Flags before a subcommand are taken for those of the bare report, and a client's name for a subcommand.
fn with_tip(mut error: clap::Error) -> clap::Error {
    let Some(command) = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string) else {
        return error;
    };
    let tip = match error.kind() {
        _ if clients::named(&command).is_some() => {
            format!("a client is a filter: cmdmeter daily --client {command}")
        }
        ErrorKind::ArgumentConflict => format!("put the command first: cmdmeter {command} [OPTIONS]"),
        _ => return error,
    };
    error.remove(ContextKind::SuggestedSubcommand);
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}

fn run(command: Command, out: &mut dyn Write) -> Result<Exit> {
    match command {
        Command::Report(args) => report::run(&App::load()?, None, args, out),
        Command::Daily(args) => report::run(&App::load()?, Some(By::Day), args, out),
        Command::Weekly(args) => report::run(&App::load()?, Some(By::Week), args, out),
        Command::Monthly(args) => report::run(&App::load()?, Some(By::Month), args, out),
        Command::Session(args) => report::run(&App::load()?, Some(By::Session), args, out),
        Command::Runs(args) => runs::run(&App::load()?, args, out),
        Command::Show(args) => show::run(&App::load()?, args, out),
        Command::Why(args) => why::run(&App::load()?, args, out),
        Command::Compare(args) => compare::run(&App::load()?, args, out),
        Command::Limits(args) => limits::run(&App::load()?, args, out),
        Command::Blocks(args) => blocks::run(&App::load()?, args, out),
        Command::Guard(args) => guard::run(args, out),
        Command::Forget(args) => forget::run(&App::load()?, args, out),
        Command::Audit(args) => audit::run(&App::load()?, args, out),

        Command::Serve(args) => serve::run(&App::load()?, args, out),
        Command::Dashboard(args) => dashboard::run(&App::load()?, args, out),
        Command::Export(args) => export::run(&App::load()?, args, out),
        Command::Import(args) => import::run(&App::load()?, args, out),
        Command::Push(args) => push::run(&App::load()?, args, out),

        Command::Scan(args) => scan::run(&App::load()?, args, out),
        Command::Prices(args) => prices::run(&App::load()?, args, out),

        Command::Install(args) => install::install(&args, out),
        Command::Uninstall(args) => install::uninstall(&args, out),
        Command::Doctor(args) => doctor::run(&args, out),
        Command::Backup(args) => backup::backup(&args, out),
        Command::Restore(args) => backup::restore(&args, out),
        Command::Completions(args) => completions::run(&args, out),
        Command::CatchUp(args) => catch_up::run(&args),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref().map(csv::Error::kind) {
        Some(csv::ErrorKind::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

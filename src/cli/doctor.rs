use std::io::Write;

use anyhow::Result;

use super::{App, Exit};
use crate::ingest::Found;
use crate::ledger::{self, Ledger};
use crate::render::human::{counted, inert};
use crate::setup::{Checkup, Doctor, Problem};
use crate::{clients, ingest};

/// Check that each client is being measured, and say what to do where it is not
#[derive(clap::Args)]
#[command(after_help = "Exits 1 if there is a problem.

Examples:
  cmdmeter doctor             Catch up with the transcripts, then check every client
  cmdmeter doctor --no-scan   Check only what the hooks and earlier scans have read")]
pub struct Args {
    /// Do not catch up with new transcript lines first
    #[arg(long)]
    no_scan: bool,
}

/// Broken settings or a broken ledger are findings here, and no reason to stop.
pub fn run(args: &Args, out: &mut dyn Write) -> Result<Exit> {
    let (app, mistake) = App::load_leniently()?;

    let mut own = Checkup::default();
    own.facts.push(("ledger", app.paths.ledger().display().to_string()));
    for (label, file) in [("settings", app.paths.config()), ("hook log", app.paths.hook_log())] {
        own.facts.push((label, format!("{}{}", file.display(), if file.exists() { "" } else { " (none)" })));
    }
    let mut problem = |what, remedy: &str| own.problems.push(Problem { what, remedy: remedy.to_owned() });
    if let Some(mistake) = mistake {
        problem(format!("{mistake:#}"), "Mend the file.");
    }
    let ledger = open(&app, args);
    let doctor = match &ledger {
        Ok((ledger, summary)) => {
            for unreadable in summary.problems() {
                problem(unreadable.clone(), "Make it readable, or move it away.");
            }
            Doctor::new(&app.env, &app.paths, &app.config, ledger)?
        }
        Err(error) => {
            problem(format!("{error:#}"), ledger::advice(error).unwrap_or("Nothing is recorded until then."));
            Doctor::without_ledger(&app.env, &app.paths)
        }
    };

    let mut problems = write(out, concat!("cmdmeter ", env!("CARGO_PKG_VERSION")), &own)?;
    for &client in clients::ALL {
        let (title, folder) = (client.title(), client.folder(&app.env));
        match doctor.examine(client)? {
            Some(checkup) => {
                problems += write(out, &format!("{title}: found in {}", folder.display()), &checkup)?
            }
            None => writeln!(out, "{title}: not found in {}\n", folder.display())?,
        }
    }
    if problems == 0 {
        writeln!(out, "No problems.")?;
        return Ok(Exit::Done);
    }
    writeln!(out, "{}.", counted(problems, "problem"))?;
    Ok(Exit::Found)
}

fn open(app: &App, args: &Args) -> Result<(Ledger, ingest::Summary)> {
    let ledger = app.ledger()?;
    let summary = app.scan(
        &ledger,
        &if args.no_scan { Found::default() } else { Found::on_machine(&app.env, &app.config) },
    )?;
    Ok((ledger, summary))
}

/// Returns the number of problems.
fn write(out: &mut dyn Write, heading: &str, checkup: &Checkup) -> Result<u64> {
    writeln!(out, "{heading}")?;
    for (label, value) in &checkup.facts {
        writeln!(out, "  {label:13}{}", inert(value))?;
    }
    for Problem { what, remedy } in &checkup.problems {
        writeln!(out, "  {:13}{}\n  {:13}{remedy}", "PROBLEM", inert(what), "")?;
    }
    writeln!(out)?;
    Ok(checkup.problems.len() as u64)
}

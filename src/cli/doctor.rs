use std::io::Write;

use anyhow::{Context, Result};

use super::{App, Exit};
use crate::ingest::Found;
use crate::ledger::{self, Ledger};
use crate::render::human::{counted, inert};
use crate::setup::{Checkup, Doctor, Guarding, Problem};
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
    let ledger = open(&app, args);
    let mut doctor = Doctor::new(&app.env, &app.paths, Guarding::of(&app.config, mistake.as_ref()));
    let mut own = doctor.examine_own();
    if let Some(mistake) = mistake {
        own.problem(format!("{mistake:#}"), "Mend the file. Until then a guard stops nothing.");
    }
    let misread = ledger.as_ref().ok().and_then(|(ledger, _)| doctor.consult(ledger, &app.config).err());
    if let Some(error) = ledger.as_ref().err().or(misread.as_ref()) {
        own.problem(format!("{error:#}"), ledger::advice(error).unwrap_or("Nothing is recorded until then."));
    }
    doctor.check_guard(&mut own);
    for unreadable in ledger.iter().flat_map(|(_, summary)| summary.problems()) {
        own.problem(unreadable, "Make it readable, or move it away.");
    }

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
    // Nothing more is written to a damaged ledger.
    let path = app.paths.ledger();
    Ledger::open(&path)?
        .check_pages()
        .with_context(|| format!("cannot use the ledger {}", path.display()))?;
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

//! `cmdmeter-hook CLIENT statusline`: the run, the day, the cache and the plan, below the client's prompt.

mod parts;

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::Stdio;
use std::thread;

use anyhow::{Context, Result};

use super::{Firing, Hook, Process, Session};
use crate::clients::hooks::Status;
use crate::clients::settings::kept::KeptLine;
use crate::config::{Env, Template};
use crate::render::status_line::{Look, Shown, text};

pub const EVENT: &str = "statusline";
/// Clients indent the line, and keep as much free on its right.
const MARGINS: usize = 4;
const TERMINAL: &str = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };

/// Prints the status line that the user had, however long it takes, and leaves the payload in `input`.
pub fn show_kept(kept: &KeptLine, input: &mut Vec<u8>) -> Result<()> {
    io::stdin().read_to_end(input)?;
    let started = kept.to_command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = started.context("cannot run the user's own status line")?;
    let (pipe, input) = (child.stdin.take(), &*input);
    let output = thread::scope(|scope| {
        // The command need not read it.
        scope.spawn(move || pipe.map(|mut pipe| pipe.write_all(input)));
        child.wait_with_output()
    })?;
    let mut out = io::stdout();
    out.write_all(&output.stdout)?;
    if output.stdout.last().is_some_and(|&last| last != b'\n') {
        writeln!(out)?;
    }
    Ok(())
}

/// A ledger that cannot be used costs only the parts that come from it.
pub fn show(process: &Process, firing: &Firing, status: &Status) -> Result<()> {
    let (config, is_sound) = process.config();
    let (mut shown, mut run) = (Vec::<Shown>::new(), None);
    let outcome = process.ledger().and_then(|ledger| {
        let hook = Hook { process, firing, config: &config, ledger: &ledger };
        let caught_up = catch_up(&hook, status);
        run = parts::of_ledger(&hook, status, &mut shown)?;
        ledger.leave();
        caught_up
    });
    shown.extend(parts::of_client(status, run.as_ref(), &config.prices));
    shown.extend(parts::guard(&config, is_sound, &process.paths));
    let template = config.status_line.clone().unwrap_or_else(Template::usual);
    io::stdout().write_all(text(&template, shown, &look(&process.env)).as_bytes())?;
    outcome
}

fn catch_up(hook: &Hook, status: &Status) -> Result<()> {
    if !status.readings.is_empty() {
        hook.ledger.transaction(|| hook.ledger.add_readings(&status.readings))?;
    }
    Session::find(hook.firing, &hook.process.env).map_or(Ok(()), |session| session.read(hook).map(drop))
}

/// Our output is a pipe, so the terminal has to be asked in another way.
fn look(env: &Env) -> Look {
    let told = env.var("COLUMNS").and_then(|columns| columns.to_str()?.trim().parse().ok());
    let asked = || Some(usize::from(terminal_size::terminal_size_of(File::open(TERMINAL).ok()?)?.0.0));
    let columns = told.filter(|&columns| columns > 0).or_else(asked);
    Look {
        width: columns.map_or(usize::MAX, |columns: usize| columns.saturating_sub(MARGINS).max(1)),
        has_colour: env.var("NO_COLOR").is_none(),
    }
}

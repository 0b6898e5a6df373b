//! The slow work that a hook leaves behind. Nobody is watching, so its errors go to the hook's log.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::{App, Exit};
use crate::config::Paths;
use crate::files::private_file;
use crate::hook::clock::Clock;
use crate::hook::detach::SUBCOMMAND;
use crate::hook::log::Log;
use crate::ingest::Found;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// A closing session's transcript, to be read again if it grows
    transcript: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit> {
    // The hook has logged any mistake in the settings.
    let (app, _) = App::load_leniently()?;
    if let Err(error) = follow(&app, args.transcript.as_deref()) {
        Log::new(&app.paths, SUBCOMMAND.to_owned()).write(format_args!("{error:#}"));
        return Ok(Exit::Failed);
    }
    Ok(Exit::Done)
}

fn follow(app: &App, transcript: Option<&Path>) -> Result<()> {
    let size = || Some(fs::metadata(transcript?).ok()?.len());
    let (clock, mut read) = (Clock::start(&app.env), size());
    catch_up(app)?;
    while transcript.is_some() && app.paths.data.exists() {
        thread::sleep(POLL_INTERVAL);
        let (is_over, now) = (!clock.is_watching(), size());
        if now > read {
            read = now;
            catch_up(app)?;
        }
        if is_over {
            break;
        }
    }
    Ok(())
}

fn catch_up(app: &App) -> Result<()> {
    // The hook made this folder. If it is gone, so is the throwaway home that it was in.
    if !app.paths.data.exists() {
        return Ok(());
    }
    let Some(_turn) = take_turn(&app.paths)? else { return Ok(()) };
    let ledger = app.ledger()?;
    app.scan(&ledger, &Found::on_machine(&app.env, &app.config))?;
    app.note_owner(&ledger)?;
    super::export::refresh_folder(app, &ledger)
}

/// However many sessions end at once, one process works and one waits. `None` for the others: the
/// one that waits has yet to read anything, so it does their work too.
fn take_turn(paths: &Paths) -> io::Result<Option<File>> {
    let open = |name| private_file().append(true).read(true).open(paths.data.join(name));
    let (waiting, working) = (open("hook.waiting")?, open("hook.working")?);
    match waiting.try_lock() {
        Ok(()) => working.lock().map(|()| Some(working)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

//! The slow work that a hook leaves behind. Nobody is watching, so its errors go to the hook's log.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{App, Exit};
use crate::clients;
use crate::config::{Config, Env, Paths};
use crate::hook::detach::SUBCOMMAND;
use crate::hook::log::Log;
use crate::ingest::Found;
use crate::ledger::private_file;

const PARTING_TIME: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// The parting line is among the last few of a closed transcript.
const TAIL_LINES: usize = 6;
const TAIL_BYTES: u64 = 256 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// The client whose session is closing
    #[arg(requires = "transcript")]
    client: Option<String>,
    transcript: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    let env = Env::current()?;
    let paths = Paths::find(&env)?;
    let log = Log::new(&paths, SUBCOMMAND.to_owned());
    let parting_line = args.client.and_then(|name| clients::named(&name)?.hooking().live()?.parting_line());
    if let Some((start, transcript)) = parting_line.zip(args.transcript) {
        let began = Instant::now();
        while has_parted(&transcript, start).is_ok_and(|has| !has) && began.elapsed() < PARTING_TIME {
            thread::sleep(POLL_INTERVAL);
        }
    }
    // The hook made this folder. If it is gone, so is the throwaway home that it was in.
    if !paths.data.exists() {
        return Ok(Exit::Done);
    }
    Ok(catch_up(env, paths).map_or_else(
        |error| {
            log.write(format_args!("{error:#}"));
            Exit::Failed
        },
        |()| Exit::Done,
    ))
}

fn has_parted(transcript: &Path, start: &[u8]) -> io::Result<bool> {
    let (mut file, mut tail) = (File::open(transcript)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail.rsplit(|&byte| byte == b'\n').skip(1).take(TAIL_LINES).any(|line| line.starts_with(start)))
}

fn catch_up(env: Env, paths: Paths) -> Result<()> {
    let Some(_turn) = take_turn(&paths)? else { return Ok(()) };
    // The hook has logged any mistake in the settings.
    let (config, _) = Config::load_leniently(&env, &paths);
    let app = App { env, paths, config };
    let ledger = app.ledger()?;
    app.scan(&ledger, Found::in_home(&app.env))?;
    app.note_owner(&ledger)?;
    super::export::refresh_folder(&app, &ledger)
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

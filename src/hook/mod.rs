//! `cmdmeter-hook CLIENT EVENT`: reads one session's new lines, and shows a receipt as a turn ends.
//!
//! It never hurts the client: it exits 0 in time whatever happens, and its troubles go to a log.

mod args;
pub mod detach;
mod ending;
mod guard;
pub mod log;
mod receipt;
mod session;
mod versions;

use std::io::{self, BufRead, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;

use crate::attribute;
use crate::clients::hooks::{Hooking, Live, Payload};
use crate::clients::{self, Client};
use crate::config::{Config, Env, Paths};
use crate::ledger::{Ledger, NeedsMigration};
use crate::text::BYTE_ORDER_MARK;
use args::{Args, Event};
use log::Log;
use session::Session;

/// The longest wait for another writer.
const LOCK_PATIENCE: Duration = Duration::from_millis(400);

/// One firing of a live client's hook.
struct Hook<'a> {
    began: Instant,
    client: &'static dyn Client,
    live: &'static dyn Live,
    args: &'a Args,
    payload: &'a Payload,
    env: &'a Env,
    config: &'a Config,
    ledger: &'a Ledger,
    log: &'a Log,
}

pub fn main() {
    let began = Instant::now();
    let Some(args) = Args::parse(std::env::args_os().skip(1)) else { return };
    let Ok(env) = Env::current() else { return };
    let Ok(paths) = Paths::find(&env) else { return };
    let log = Log::new(&paths, format!("{} {}", args.client, args.event));
    if let Err(error) = guard::protect(&log).and_then(|()| run(began, &args, &env, &paths, &log)) {
        log.write(format_args!("{error:#}"));
    }
}

fn run(began: Instant, args: &Args, env: &Env, paths: &Paths, log: &Log) -> Result<()> {
    let named = clients::named(&args.client).context("there is no such client")?;
    let mut input = io::stdin().lock();
    if input.fill_buf()?.starts_with(BYTE_ORDER_MARK.as_bytes()) {
        input.consume(BYTE_ORDER_MARK.len());
    }
    let named_live = match named.hooking() {
        Hooking::None => bail!("this client has no hooks"),
        Hooking::Spool(spool) => return spool(env, &args.event, &mut input),
        Hooking::Live(live) => live,
    };
    // This stops at the object's end, so the input need not be closed. The parser's message may quote it.
    let payload = Payload::deserialize(&mut serde_json::Deserializer::from_reader(input))
        .map_err(|_| anyhow!("the input is not a JSON object"))?;
    let (client, live) = sender_of(&payload).unwrap_or((named, named_live));

    let session = Session::find(client, live, env, &payload);
    let is_session_end = args.kind() == Event::SessionEnded;
    let catch_up = || {
        let ended = session.as_ref().filter(|_| is_session_end).map(|session| &*session.transcript);
        if let Err(error) = detach::catch_up(paths, ended) {
            log.write(format_args!("{error:#}"));
        }
    };
    if is_session_end {
        catch_up();
    }
    let (config, mistake) = Config::load_leniently(env, paths);
    if let Some(mistake) = mistake {
        log.write(format_args!("{mistake:#}"));
    }
    let ledger = match Ledger::open_briefly(&paths.ledger(), LOCK_PATIENCE) {
        Err(error) if error.is::<NeedsMigration>() => {
            catch_up();
            return Ok(());
        }
        opened => opened.context("cannot open the ledger")?,
    };
    let hook =
        Hook { began, client, live, args, payload: &payload, env, config: &config, ledger: &ledger, log };
    if let Some(session) = &session {
        hook.serve(session)?;
    }
    ledger.note_hook_ran(client.name())?;
    if !is_session_end && attribute::needs_repricing(&ledger, &config)? {
        catch_up();
    }
    Ok(())
}

fn sender_of(payload: &Payload) -> Option<(&'static dyn Client, &'static dyn Live)> {
    let mut live_clients = clients::ALL.iter().filter_map(|&client| Some((client, client.hooking().live()?)));
    live_clients.find(|(_, live)| live.has_sent(payload))
}

impl Hook<'_> {
    fn serve(&self, session: &Session) -> Result<()> {
        let is_read = session.read(self)?;
        let names = self.live.ending_turn(self.payload, &session.transcript);
        let is_turn_end = matches!(self.args.kind(), Event::TurnEnded | Event::TurnBroke);
        let Some(names) = names.filter(|_| is_read && is_turn_end) else { return Ok(()) };
        let Some(mut ending) = ending::await_turn(self, session, &names)? else { return Ok(()) };
        if ending.is_live {
            ending.run = versions::note(self, ending.run)?;
        }
        // The client may recover from an error, and the turn then ends again.
        if self.args.kind() == Event::TurnBroke {
            return Ok(());
        }
        let line = receipt::line(self, &ending)?;
        if self.ledger.note_ending(names.latest, ending.mark, line.is_some())?
            && let Some(line) = line
        {
            writeln!(io::stdout(), "{}", self.live.notice(&line))?;
        }
        Ok(())
    }
}

//! `cmdmeter-hook CLIENT EVENT`: reads one session's new lines, and shows a receipt as a turn ends.
//!
//! It never hurts the client: it exits 0 in time whatever happens, and its troubles go to a log.

mod args;
pub mod clock;
pub mod detach;
mod ending;
pub mod log;
mod receipt;
mod session;
mod versions;
mod watchdog;

use std::io::{self, BufRead, Write};

use anyhow::{Context, Result, bail};

use crate::attribute;
use crate::clients::hooks::{Answer, Event, Hooking, Live, Payload, Step};
use crate::clients::{self, Client};
use crate::config::{Config, Env, Paths};
use crate::ledger::{Ledger, NeedsMigration};
use crate::text::BYTE_ORDER_MARK;
use args::Args;
use clock::Clock;
use log::Log;
use session::Session;

/// This process: what it was asked, and where.
struct Process {
    args: Args,
    env: Env,
    paths: Paths,
    clock: Clock,
    log: Log,
}

/// One event, with the client that sent it.
struct Firing {
    client: &'static dyn Client,
    live: &'static dyn Live,
    /// As the client spells it.
    name: &'static str,
    step: Step,
    event: Event,
}

/// A firing with the ledger open.
struct Hook<'a> {
    process: &'a Process,
    firing: &'a Firing,
    config: &'a Config,
    ledger: &'a Ledger,
}

pub fn main() {
    let Some(args) = Args::parse(std::env::args_os().skip(1)) else { return };
    let Ok(env) = Env::current() else { return };
    let Ok(paths) = Paths::find(&env) else { return };
    let log = Log::new(&paths, format!("{} {}", args.client, args.event));
    let process = Process { clock: Clock::start(&env), args, env, paths, log };
    if let Err(error) = watchdog::start(&process.log, process.clock).and_then(|()| process.run()) {
        process.log.write(format_args!("{error:#}"));
    }
}

impl Process {
    fn run(&self) -> Result<()> {
        let client = clients::named(&self.args.client).context("there is no such client")?;
        let mut input = io::stdin().lock();
        if input.fill_buf()?.starts_with(BYTE_ORDER_MARK.as_bytes()) {
            input.consume(BYTE_ORDER_MARK.len());
        }
        match client.hooking() {
            Hooking::None => bail!("this client has no hooks"),
            Hooking::Spool(spool) => spool(&self.env, &self.args.event, &mut input),
            Hooking::Live(live) => self.serve(&self.firing(client, live, &Payload::read(input)?.0)),
        }
    }

    fn firing(&self, named: &'static dyn Client, live: &'static dyn Live, payload: &Payload) -> Firing {
        let mut all = clients::ALL.iter().filter_map(|&client| Some((client, client.hooking().live()?)));
        let (client, live) = all.find(|(_, live)| live.has_sent(&self.env, payload)).unwrap_or((named, live));
        let known = live.steps().iter().find(|(name, _)| name.eq_ignore_ascii_case(&self.args.event));
        let (name, step) = known.copied().unwrap_or(("", Step::Other));
        Firing { client, live, name, step, event: live.event(&self.env, name, payload) }
    }

    fn serve(&self, firing: &Firing) -> Result<()> {
        let session = Session::find(firing, &self.env);
        let is_session_end = firing.step == Step::SessionEnded;
        let catch_up = || {
            let ended = session.as_ref().filter(|_| is_session_end).map(|session| &*session.transcript);
            if let Err(error) = detach::catch_up(&self.paths, ended) {
                self.log.write(format_args!("{error:#}"));
            }
        };
        if is_session_end {
            catch_up();
        }
        let (config, mistake) = Config::load_leniently(&self.env, &self.paths);
        if let Some(mistake) = mistake {
            self.log.write(format_args!("{mistake:#}"));
        }
        let ledger = match Ledger::open_briefly(&self.paths.ledger(), self.clock.lock_patience()) {
            Err(error) if error.is::<NeedsMigration>() => {
                catch_up();
                return Ok(());
            }
            opened => opened.context("cannot open the ledger")?,
        };
        let hook = Hook { process: self, firing, config: &config, ledger: &ledger };
        if let Some(session) = &session
            && session.read(&hook)?
            && matches!(firing.step, Step::TurnEnded | Step::TurnBroke)
        {
            hook.end_turn(session)?;
        }
        ledger.note_hook_ran(firing.client.name())?;
        if !is_session_end && attribute::needs_repricing(&ledger, &config)? {
            catch_up();
        }
        Ok(())
    }
}

impl Hook<'_> {
    fn end_turn(&self, session: &Session) -> Result<()> {
        let Firing { event, step, .. } = self.firing;
        let Some(names) = event.turn.filter(|_| !event.is_in_subagent) else { return Ok(()) };
        let Some(mut ending) = ending::await_turn(self, session, &names)? else { return Ok(()) };
        if ending.is_live {
            ending.run = versions::note(self, ending.run)?;
        }
        // The client may recover from an error, and the turn then ends again.
        if *step == Step::TurnBroke {
            return Ok(());
        }
        let line = receipt::line(self, &ending)?;
        let note = || self.ledger.note_ending(names.latest, ending.mark, line.is_some());
        match &line {
            Some(line) => self.answer(Answer::Notice(line), note),
            None => note().map(drop),
        }
    }

    /// Prints the client's reply, if this event has one and `note` then says that it is still due.
    fn answer(&self, answer: Answer, note: impl FnOnce() -> Result<bool>) -> Result<()> {
        let reply = self.firing.live.reply(self.firing.name, &self.firing.event, answer);
        if !reply.is_empty() && note()? {
            reply.iter().try_for_each(|line| writeln!(io::stdout(), "{line}"))?;
        }
        Ok(())
    }
}

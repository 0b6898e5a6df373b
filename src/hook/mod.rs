//! `cmdmeter-hook CLIENT EVENT`: reads one session's new lines. Then it shows a receipt, runs the guard
//! or prints the status line.
//!
//! It never hurts the client: it exits 0 in time whatever happens, and its troubles go to a log.

mod args;
pub mod clock;
pub mod detach;
mod ending;
mod guard;
pub mod log;
mod receipt;
mod session;
mod status_line;
mod subject;
mod versions;
mod watchdog;

use std::io::{self, BufRead, Read, Write};

use anyhow::{Context, Result, bail};

use crate::attribute;
use crate::clients::hooks::{Answer, Event, Hooking, Live, Payload, Step};
use crate::clients::{self, Client};
use crate::config::{Config, Env, Paths};
use crate::ledger::{Ledger, NeedsMigration, RunState};
use crate::model::{Key, Run, Time};
use crate::text::BYTE_ORDER_MARK;
use args::Args;
use clock::Clock;
use log::Log;
use session::Session;
use subject::Subject;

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
    let mut log = Log::new(&paths, format!("{} {}", args.client, args.event));
    let live = clients::named(&args.client).and_then(|client| client.hooking().live());
    if live.is_some_and(|live| step_of(live, &args.event).1.is_guarded()) {
        log = log.for_guard(&paths);
    }
    let mut read = Vec::new();
    if let Some(Err(error)) = args.kept.as_ref().map(|kept| status_line::show_kept(kept, &mut read)) {
        log.write(format_args!("{error:#}"));
    }
    let process = Process { clock: Clock::start(&env), args, env, paths, log };
    let input = read.as_slice().chain(io::stdin().lock());
    if let Err(error) = watchdog::start(&process.log, process.clock).and_then(|()| process.run(input)) {
        process.log.fail(format_args!("{error:#}"));
    }
}

/// The event as the client spells it, and its step.
fn step_of(live: &dyn Live, event: &str) -> (&'static str, Step) {
    let known = live.steps().iter().find(|(name, _)| name.eq_ignore_ascii_case(event));
    known.copied().unwrap_or(("", Step::Other))
}

impl Process {
    fn run(&self, mut input: impl BufRead) -> Result<()> {
        let client = clients::named(&self.args.client).context("there is no such client")?;
        if input.fill_buf()?.starts_with(BYTE_ORDER_MARK.as_bytes()) {
            input.consume(BYTE_ORDER_MARK.len());
        }
        let live = match client.hooking() {
            Hooking::None => bail!("this client has no hooks"),
            Hooking::Spool(spool) => return spool(&self.env, &self.args.event, &mut input),
            Hooking::Live(live) => live,
        };
        let payload = Payload::read(input)?;
        let firing = self.firing(client, live, &payload);
        if self.args.event == status_line::EVENT {
            status_line::show(self, &firing, &firing.live.status(&payload))
        } else {
            self.serve(&firing)
        }
    }

    fn firing(&self, named: &'static dyn Client, live: &'static dyn Live, payload: &Payload) -> Firing {
        let mut all = clients::ALL.iter().filter_map(|&client| Some((client, client.hooking().live()?)));
        let (client, live) = all.find(|(_, live)| live.has_sent(&self.env, payload)).unwrap_or((named, live));
        let (name, step) = step_of(live, &self.args.event);
        Firing { client, live, name, step, event: live.event(&self.env, name, payload) }
    }

    fn serve(&self, firing: &Firing) -> Result<()> {
        let session = Session::find(firing, &self.env);
        let is_session_end = firing.step == Step::SessionEnded;
        if is_session_end {
            self.catch_up(session.as_ref());
        }
        let (config, is_sound) = self.config();
        let ledger = self.ledger()?;
        let hook = Hook { process: self, firing, config: &config, ledger: &ledger };
        let is_read = session.as_ref().map(|session| session.read(&hook)).transpose()? == Some(true);
        match (firing.step, session.filter(|_| is_read)) {
            (Step::TurnEnded | Step::TurnBroke, Some(session)) => hook.end_turn(&session)?,
            (step, _) if !step.is_guarded() => {}
            _ if !is_sound => guard::stand_down(&hook)?,
            _ if config.guard.is_on() => guard::check(&hook, is_read)?,
            _ => {}
        }
        if !firing.step.is_guarded() {
            ledger.note_hook_ran(firing.client.name())?;
        }
        if !is_session_end && attribute::needs_repricing(&ledger, &config)? {
            self.catch_up(None);
        }
        ledger.leave();
        Ok(())
    }

    /// What could be read of the settings, and whether that is all of them.
    fn config(&self) -> (Config, bool) {
        let (config, mistake) = Config::load_leniently(&self.env, &self.paths);
        (config, mistake.inspect(|mistake| self.log.write(format_args!("{mistake:#}"))).is_none())
    }

    fn ledger(&self) -> Result<Ledger> {
        match Ledger::open_briefly(&self.paths.ledger(), self.clock.lock_patience()) {
            Err(error) if error.is::<NeedsMigration>() => {
                self.catch_up(None);
                bail!("the ledger is being migrated")
            }
            opened => opened.context("cannot open the ledger"),
        }
    }

    fn catch_up(&self, ended: Option<&Session>) {
        if let Err(error) = detach::catch_up(&self.paths, ended.map(|session| &*session.transcript)) {
            self.log.write(format_args!("{error:#}"));
        }
    }
}

impl Hook<'_> {
    /// The turn that a name meant when the event fired.
    fn resolve(&self, name: Key) -> Result<Option<Key>> {
        self.ledger.resolve(name, self.firing.event.time.unwrap_or(Time::MAX))
    }

    /// The run that a turn is part of, unless it has been forgotten.
    fn run_of(&self, turn: Key) -> Result<Option<Run>> {
        let stored = self.ledger.run(attribute::run_of(self.ledger, turn)?)?;
        Ok(stored.filter(|stored| stored.state == RunState::Live).map(|stored| stored.run))
    }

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

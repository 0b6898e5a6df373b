//! `install` and `uninstall`.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::app::say;
use super::reading::client_names;
use super::{App, Exit};
use crate::clients::hooks::{Hooking, Live};
use crate::clients::{self, Client};
use crate::config::Env;
use crate::ingest::Found;
use crate::ledger::{Order, RunState};
use crate::model::{Kind, Name, Time, Usage};
use crate::render::human::{self, counted, grouped};
use crate::setup::{self, Change, SettingsFile};

#[derive(clap::Args)]
struct Targets {
    /// The clients to change [default: all that are found]
    #[arg(value_name = "CLIENT", value_parser = client_names(), ignore_case = true)]
    clients: Vec<String>,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

/// Add the hook to your clients' settings, and read their history
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter install                  Every client that is found
  cmdmeter install codex --dry-run  See what would change
  cmdmeter install claude --print   The settings, to hand out centrally")]
pub struct InstallArgs {
    #[command(flatten)]
    targets: Targets,
    /// Print the settings as JSON, and write nothing; unless one client is named, under each one's name
    #[arg(long, conflicts_with = "dry_run")]
    print: bool,
}

/// Take the hook out of your clients' settings; the ledger stays
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter uninstall                   Every client that is found
  cmdmeter uninstall claude --dry-run  See what would change")]
pub struct UninstallArgs {
    #[command(flatten)]
    targets: Targets,
}

impl Targets {
    /// The clients named, else those that `is_default` accepts.
    fn clients(&self, is_default: impl Fn(&dyn Client) -> bool) -> Vec<&'static dyn Client> {
        let is_named =
            |client: &dyn Client| self.clients.iter().any(|name| name.eq_ignore_ascii_case(client.name()));
        let is_wanted = |&client: &&dyn Client| {
            if self.clients.is_empty() { is_default(client) } else { is_named(client) }
        };
        clients::ALL.iter().copied().filter(is_wanted).collect()
    }

    /// Makes the change, or shows it.
    fn carry_out(
        &self,
        settings: &SettingsFile,
        change: &Change,
        done: &str,
        out: &mut dyn Write,
    ) -> Result<()> {
        if self.dry_run {
            writeln!(out, "would change {}", settings.path().display())?;
            return write_difference(change, out);
        }
        settings.apply(change)?;
        Ok(writeln!(out, "{done} {}", settings.path().display())?)
    }
}

pub fn install(args: &InstallArgs, out: &mut dyn Write) -> Result<Exit> {
    let env = Env::current()?;
    let program = setup::hook_program()?;
    if args.print {
        return print(&env, &args.targets, &program, out);
    }
    let chosen = args.targets.clients(|client| client.folder(&env).exists());
    if chosen.is_empty() {
        let folders: Vec<_> =
            clients::ALL.iter().map(|client| format!("  {}", client.folder(&env).display())).collect();
        say(format_args!("No client was found in:\n{}", folders.join("\n")));
        say("Start one once, or name it: cmdmeter install claude");
        return Ok(Exit::Found);
    }
    let exit = for_each(&chosen, out, |live, out| {
        let settings = SettingsFile::read(live, &env)?;
        let change = settings.installing(&program)?;
        let is_changed = change.is_some();
        match change {
            Some(change) => args.targets.carry_out(&settings, &change, "installed the hook in", out)?,
            None => writeln!(out, "the hook is already in {}", settings.path().display())?,
        }
        if args.targets.dry_run {
            return Ok(());
        }
        match SettingsFile::read(live, &env)?.obstacle(&env) {
            Some(obstacle) => {
                writeln!(out, "  It will not run yet: {}.\n  {}", obstacle.what, obstacle.remedy)?
            }
            None if is_changed => {
                live.step_after_change().iter().try_for_each(|step| writeln!(out, "  {step}"))?
            }
            None => {}
        }
        Ok(())
    })?;
    if !args.targets.dry_run {
        out.flush()?;
        read_history(&App::load()?, out)?;
        if exit == Exit::Done && chosen.iter().any(|client| client.hooking().live().is_some()) {
            writeln!(out, "New sessions show each command's cost as it ends.")?;
        }
    }
    Ok(exit)
}

pub fn uninstall(args: &UninstallArgs, out: &mut dyn Write) -> Result<Exit> {
    let env = Env::current()?;
    let chosen = args.targets.clients(|client| client.folder(&env).exists());
    let exit = for_each(&chosen, out, |live, out| {
        let settings = SettingsFile::read(live, &env)?;
        match settings.uninstalling()? {
            Some(change) => args.targets.carry_out(&settings, &change, "removed the hook from", out),
            None => Ok(writeln!(out, "there is no hook of cmdmeter's in {}", settings.path().display())?),
        }
    })?;
    writeln!(out, "The ledger is kept. A plugin is removed with its client's own commands.")?;
    Ok(exit)
}

/// One client's trouble does not stop the others.
fn for_each(
    chosen: &[&'static dyn Client],
    out: &mut dyn Write,
    change: impl Fn(&'static dyn Live, &mut dyn Write) -> Result<()>,
) -> Result<Exit> {
    let mut exit = Exit::Done;
    for client in chosen {
        let mut said = Vec::new();
        let result = match client.hooking() {
            Hooking::None => Ok(writeln!(said, "it has no hooks; its files are scanned")?),
            Hooking::Spool(_) => Ok(writeln!(
                said,
                "it takes hooks only from a plugin; see docs/clients/{}.md",
                client.name()
            )?),
            Hooking::Live(live) => change(live, &mut said),
        };
        match result {
            Ok(()) => write!(out, "{}: {}", client.title(), String::from_utf8_lossy(&said))?,
            Err(error) => {
                say(format_args!("error: {}: {error:#}", client.title()));
                exit = Exit::Failed;
            }
        }
    }
    Ok(exit)
}

fn print(env: &Env, targets: &Targets, program: &str, out: &mut dyn Write) -> Result<Exit> {
    let mut all = Map::new();
    for client in targets.clients(|client| client.hooking().live().is_some()) {
        let live =
            client.hooking().live().with_context(|| format!("{} has no hook settings", client.title()))?;
        let text = SettingsFile::blank(live, env).installing(program)?.and_then(|change| change.new);
        all.insert(client.name().to_owned(), serde_json::from_str(&text.unwrap_or_default())?);
    }
    let settings = match all.values().next() {
        Some(only) if all.len() == 1 => only.clone(),
        _ => Value::Object(all),
    };
    writeln!(out, "{settings:#}")?;
    Ok(Exit::Done)
}

/// The lines between the first and the last that differ.
fn write_difference(change: &Change, out: &mut dyn Write) -> Result<()> {
    let [old, new] =
        [&change.old, change.new.as_deref().unwrap_or_default()].map(|text| Vec::from_iter(text.lines()));
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[head..], &new[head..]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    for (sign, lines) in [('-', old), ('+', new)] {
        lines[..lines.len() - tail].iter().try_for_each(|line| writeln!(out, "{sign} {line}"))?;
    }
    Ok(())
}

fn read_history(app: &App, out: &mut dyn Write) -> Result<()> {
    #[derive(Default)]
    struct History {
        runs: u64,
        commands: u64,
        usage: Usage,
    }
    let (ledger, ..) = app.scanned(|| Ok(Found::on_machine(&app.env, &app.config)), |_| ())?;
    app.note_owner(&ledger)?;
    let mut histories = BTreeMap::<Name, History>::new();
    ledger.each_run((Time::MIN, Time::MAX), Order::Any, |stored| {
        if stored.state == RunState::Live && !stored.imported {
            let history = histories.entry(stored.run.client.clone()).or_default();
            history.runs += u64::from(stored.run.kind != Kind::Unrecorded);
            history.commands += u64::from(stored.run.kind == Kind::Command);
            history.usage += &stored.run.usage();
        }
        Ok(())
    })?;
    if histories.is_empty() {
        return Ok(writeln!(out, "\nFound no history yet.")?);
    }
    writeln!(out, "\nFound in your history:")?;
    for (client, History { runs, commands, usage }) in histories {
        let title = clients::named(&client).map_or(client.as_str(), |client| client.title());
        let cost = usage.cost.map_or_else(|| "unpriced".to_owned(), human::money);
        let tokens = human::count(usage.tokens.total());
        writeln!(
            out,
            "  {title}: {} ({} of commands), {tokens} tokens, {cost}",
            counted(runs, "run"),
            grouped(commands)
        )?;
    }
    Ok(writeln!(out, "Run `cmdmeter` for the report.")?)
}

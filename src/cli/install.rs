//! `install` and `uninstall`.

use std::io::Write;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::app::{say, warn};
use super::history::read_history;
use super::reading::client_names;
use super::{App, Exit};
use crate::clients::hooks::Hooking;
use crate::clients::settings::Settings;
use crate::clients::{self, Client};
use crate::files::hand_over;
use crate::setup::{Change, Guarding, HookProgram, HookSettings, StableCopy, StatusLine};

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
  cmdmeter install --status-line    Also show the cost so far below the prompt
  cmdmeter install codex --dry-run  See what would change
  cmdmeter install claude --print   The settings, to hand out centrally")]
pub struct InstallArgs {
    #[command(flatten)]
    targets: Targets,
    /// Also add cmdmeter to the status line, in clients that run one; yours is kept
    #[arg(long)]
    status_line: bool,
    /// Print the settings as JSON, and write nothing; unless one client is named, under each one's name
    #[arg(long, conflicts_with = "dry_run")]
    print: bool,
}

/// Take the hook and the status line out of your clients' settings; the ledger stays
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
    fn carry_out(&self, change: &Change, done: &str, out: &mut dyn Write) -> Result<()> {
        if self.dry_run {
            writeln!(out, "would change {}", change.path.display())?;
            return write_difference(change, out);
        }
        change.apply()?;
        Ok(writeln!(out, "{done} {}", change.path.display())?)
    }

    fn remove_unused_copy(&self, app: &App, out: &mut dyn Write) -> Result<()> {
        let copy = StableCopy::new(&app.paths);
        if !self.dry_run && !copy.is_in_use(&app.env) && copy.remove()? {
            writeln!(out, "Removed the hooks' copy of cmdmeter from {}.", copy.folder.display())?;
        }
        Ok(())
    }
}

/// What `install` puts into each client.
struct Installing<'a> {
    args: &'a InstallArgs,
    app: &'a App,
    program: &'a str,
    guarding: Guarding,
}

pub fn install(args: &InstallArgs, out: &mut dyn Write) -> Result<Exit> {
    let (app, mistake) = App::load_leniently()?;
    let program = HookProgram::find(&app.env, &app.paths)?;
    let guarding = Guarding::of(&app.config, mistake.as_ref());
    let installing = Installing { args, app: &app, program: &program.path, guarding };
    let stale_copy = program.copy.as_ref().filter(|copy| copy.is_stale());
    if args.print {
        if let Some(copy) = stale_copy {
            warn(format_args!(
                "these lines run a copy that `cmdmeter install` makes in {}",
                copy.folder.display()
            ));
        }
        return installing.print(out);
    }
    let chosen = args.targets.clients(|client| client.folder(&app.env).exists());
    if chosen.is_empty() {
        let folders: Vec<_> =
            clients::ALL.iter().map(|client| format!("  {}", client.folder(&app.env).display())).collect();
        say(format_args!("No client was found in:\n{}", folders.join("\n")));
        say("Start one once, or name it: cmdmeter install claude");
        return Ok(Exit::Found);
    }
    let has_hooks = chosen.iter().any(|client| client.hooking().live().is_some());
    if let Some(copy) = stale_copy.filter(|_| has_hooks && !args.targets.dry_run) {
        copy.refresh()?;
        writeln!(
            out,
            "Copied cmdmeter to {}, where it outlasts the package's folder.",
            copy.folder.display()
        )?;
    }
    let exit = for_each(&chosen, out, |client, settings, out| {
        installing.hooks(settings, out)?;
        installing.status_line(client, settings, out)
    })?;
    if args.targets.dry_run {
        return Ok(exit);
    }
    args.targets.remove_unused_copy(&app, out)?;
    out.flush()?;
    let history = mistake.map_or_else(|| read_history(&app, out), Err);
    hand_over(&app.paths.data);
    history?;
    if exit == Exit::Done && has_hooks {
        writeln!(out, "New sessions show each command's cost as it ends.")?;
    }
    Ok(exit)
}

impl Installing<'_> {
    fn hooks(&self, settings: &'static dyn Settings, out: &mut dyn Write) -> Result<()> {
        let env = &self.app.env;
        let file = HookSettings::read(settings, env)?;
        let change = file.installing(self.program, self.guarding)?;
        let has_guard = self.guarding == Guarding::On && !settings.guard_events().is_empty();
        let (what, verb) = if has_guard { ("the hook and the guard", "are") } else { ("the hook", "is") };
        match &change {
            Some(change) => self.args.targets.carry_out(change, &format!("installed {what} in"), out)?,
            None => writeln!(out, "{what} {verb} already in {}", file.path().display())?,
        }
        if self.args.targets.dry_run {
            return Ok(());
        }
        if let Some(obstacle) = HookSettings::read(settings, env)?.obstacle(env) {
            writeln!(out, "  It will not run yet: {}.\n  {}", obstacle.what, obstacle.remedy)?;
        } else if let Some(step) = change.and(settings.step_after_change()) {
            writeln!(out, "  {step}")?;
        }
        Ok(())
    }

    /// Without `--status-line`, one of ours that is there follows the binary.
    fn status_line(&self, client: &dyn Client, settings: &dyn Settings, out: &mut dyn Write) -> Result<()> {
        let is_wanted = self.args.status_line;
        let line = match settings.status_line(&self.app.env).map(|file| StatusLine::read(client.name(), file))
        {
            Some(Ok(line)) if line.program().is_some() => line,
            Some(line) if is_wanted => line?,
            None if is_wanted => return Ok(writeln!(out, "  It runs no status line.")?),
            _ => return Ok(()),
        };
        match line.installing(self.program)? {
            Some(change) => self.args.targets.carry_out(&change, "  Added the status line to", out),
            None => Ok(writeln!(out, "  The status line is already in {}", line.path().display())?),
        }
    }

    fn print(&self, out: &mut dyn Write) -> Result<Exit> {
        let env = &self.app.env;
        let mut all = Map::new();
        for client in self.args.targets.clients(|client| client.hooking().live().is_some()) {
            let settings = client
                .hooking()
                .live()
                .with_context(|| format!("{} has no hook settings", client.title()))?;
            let change = HookSettings::blank(settings, env)?.installing(self.program, self.guarding)?;
            let text = change.and_then(|change| change.new).unwrap_or_default();
            // A script is given as one string.
            let mut json = serde_json::from_str(&text).unwrap_or(Value::String(text));
            if let Some(file) = settings.status_line(env).filter(|_| self.args.status_line) {
                let (name, value) = StatusLine::member(client.name(), file.shell, self.program);
                json[name] = value;
            }
            all.insert(client.name().to_owned(), json);
        }
        match all.values().next().filter(|_| all.len() == 1) {
            Some(Value::String(script)) => write!(out, "{script}")?,
            Some(only) => writeln!(out, "{only:#}")?,
            None => writeln!(out, "{:#}", Value::Object(all))?,
        }
        Ok(Exit::Done)
    }
}

pub fn uninstall(args: &UninstallArgs, out: &mut dyn Write) -> Result<Exit> {
    let (app, _) = App::load_leniently()?;
    let (env, targets) = (&app.env, &args.targets);
    let chosen = targets.clients(|client| client.folder(env).exists());
    let exit = for_each(&chosen, out, |client, settings, out| {
        let file = HookSettings::read(settings, env)?;
        match file.uninstalling()? {
            Some(change) => targets.carry_out(&change, "removed the hook from", out)?,
            None => writeln!(out, "there is no hook of cmdmeter's in {}", file.path().display())?,
        }
        let Some(file) = settings.status_line(env) else { return Ok(()) };
        let change = StatusLine::read(client.name(), file)?.uninstalling()?;
        change.map_or(Ok(()), |change| targets.carry_out(&change, "  Took the status line out of", out))
    })?;
    targets.remove_unused_copy(&app, out)?;
    writeln!(out, "The ledger is kept. A plugin is removed with its client's own commands.")?;
    Ok(exit)
}

/// One client's trouble does not stop the others.
fn for_each(
    chosen: &[&'static dyn Client],
    out: &mut dyn Write,
    change: impl Fn(&dyn Client, &'static dyn Settings, &mut dyn Write) -> Result<()>,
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
            Hooking::Live(live) => change(*client, live, &mut said),
        };
        if !said.is_empty() {
            write!(out, "{}: {}", client.title(), String::from_utf8_lossy(&said))?;
        }
        if let Err(error) = result {
            say(format_args!("error: {}: {error:#}", client.title()));
            exit = Exit::Failed;
        }
    }
    Ok(exit)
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

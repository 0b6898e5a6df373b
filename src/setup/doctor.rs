//! Whether each client is being measured, and what to do where it is not.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::SettingsFile;
use super::program::{self, HOOK_NAME};
use crate::clients::Client;
use crate::clients::hooks::{Hooking, Live};
use crate::clients::settings::Placement;
use crate::config::{Config, Env, Paths};
use crate::ledger::{Ledger, Order, RunState};
use crate::model::{Name, Outcome, Time};
use crate::text::{counted, grouped};

const PLUGIN: &str = "cmdmeter";

pub struct Problem {
    pub what: String,
    pub remedy: String,
}

#[derive(Default)]
pub struct Checkup {
    /// Labels and values.
    pub facts: Vec<(&'static str, String)>,
    pub problems: Vec<Problem>,
}

/// What a client's own runs on this machine show.
#[derive(Default)]
struct Activity {
    unpriced: BTreeSet<Name>,
    /// The start of the latest run that a hook should have seen end.
    last_completed: Option<Time>,
}

pub struct Doctor<'a> {
    env: &'a Env,
    paths: &'a Paths,
    /// `None` if it cannot be opened.
    ledger: Option<&'a Ledger>,
    activity: BTreeMap<Name, Activity>,
}

impl Checkup {
    fn fact(&mut self, label: &'static str, value: impl ToString) {
        self.facts.push((label, value.to_string()));
    }

    fn problem(&mut self, what: impl ToString, remedy: impl ToString) {
        self.problems.push(Problem { what: what.to_string(), remedy: remedy.to_string() });
    }
}

impl<'a> Doctor<'a> {
    pub fn without_ledger(env: &'a Env, paths: &'a Paths) -> Self {
        Self { env, paths, ledger: None, activity: BTreeMap::new() }
    }

    pub fn new(env: &'a Env, paths: &'a Paths, config: &Config, ledger: &'a Ledger) -> Result<Self> {
        let mut activity = BTreeMap::<Name, Activity>::new();
        let now = Time::now();
        ledger.each_run((Time::MIN, Time::MAX), Order::Any, |stored| {
            if stored.state == RunState::Live && !stored.imported {
                let run = stored.run;
                let seen = activity.entry(run.client.clone()).or_default();
                let unpriced =
                    run.slices.iter().filter(|slice| config.prices.is_missing_for(slice, run.started));
                seen.unpriced
                    .extend(unpriced.map(|slice| slice.model.clone()).filter(|model| !model.is_empty()));
                // Some built-in commands end without a hook.
                let usage = run.usage();
                if run.outcome == Some(Outcome::Completed)
                    && usage.calls > usage.subagent_calls
                    && run.command.is_none_or(|command| command.name != "compact")
                    && run.started < now
                {
                    seen.last_completed = seen.last_completed.max(Some(run.started));
                }
            }
            Ok(())
        })?;
        Ok(Self { env, paths, ledger: Some(ledger), activity })
    }

    /// `None` if the client is not on this machine.
    pub fn examine(&self, client: &'static dyn Client) -> Result<Option<Checkup>> {
        if !client.folder(self.env).exists() {
            return Ok(None);
        }
        let mut checkup = Checkup::default();
        match client.hooking() {
            Hooking::None => checkup.fact("hook", "none is needed; its files are scanned"),
            Hooking::Spool(_) if self.has_plugin(client) => checkup.fact("hook", "installed by the plugin"),
            Hooking::Spool(_) => {
                checkup.fact("hook", "not installed");
                checkup.problem(
                    "the plugin is not installed",
                    format!("Install it as docs/clients/{}.md describes.", client.name()),
                );
            }
            Hooking::Live(live) => self.check_hooks(client, live, &mut checkup)?,
        }
        if let Some(ledger) = self.ledger {
            self.check_reading(client, ledger, &mut checkup)?;
        }
        Ok(Some(checkup))
    }

    fn has_plugin(&self, client: &dyn Client) -> bool {
        let installed = client.inventory(self.env, &self.env.home).installed;
        installed.iter().any(|skill| skill.is_enabled && skill.invocation.plugin.as_deref() == Some(PLUGIN))
    }

    fn check_hooks(&self, client: &dyn Client, live: &'static dyn Live, checkup: &mut Checkup) -> Result<()> {
        let install = format!("Run `cmdmeter install {}`.", client.name());
        let settings = match SettingsFile::read(live, self.env) {
            Ok(settings) => settings,
            Err(error) => {
                checkup.problem(format!("{error:#}"), "Mend the file.");
                return Ok(());
            }
        };
        let (slots, programs): (Vec<_>, BTreeSet<_>) = settings.hooks.ours().into_iter().unzip();
        let mut installed_at = None;
        let obstacle = if !slots.is_empty() {
            checkup.fact("hook", format!("installed in {}", settings.path().display()));
            let mut missing = live.events().to_vec();
            missing.retain(|event| slots.iter().all(|slot| slot.event != *event));
            if !missing.is_empty() {
                checkup.problem(format!("no hook is installed for {}", missing.join(", ")), &install);
            }
            programs.iter().for_each(|program| self.check_program(program, &install, checkup));
            let modified = fs::metadata(settings.path()).and_then(|file| file.modified()).ok();
            installed_at = modified.map(|time| Time(DateTime::<Utc>::from(time).timestamp_millis()));
            settings.obstacle(self.env)
        } else if self.has_plugin(client) {
            checkup.fact("hook", "installed by the plugin");
            self.check_program(HOOK_NAME, &format!("Put its folder on PATH, or: {install}"), checkup);
            live.obstacle(self.env, &Placement::Plugin(PLUGIN))
        } else {
            checkup.fact("hook", "not installed");
            checkup.problem("the hook is not installed", &install);
            None
        };
        if let Some(obstacle) = obstacle {
            checkup.problem(obstacle.what, obstacle.remedy);
        }

        let Some(ledger) = self.ledger else { return Ok(()) };
        let last_ran = ledger.hook_last_ran(client.name())?;
        checkup.fact("last ran", last_ran.map_or_else(|| "never".to_owned(), ago));
        let last_completed = self.activity.get(client.name()).and_then(|seen| seen.last_completed);
        if checkup.problems.is_empty()
            && last_ran.max(installed_at).is_some_and(|since| Some(since) < last_completed)
        {
            let log = self.paths.hook_log();
            checkup.problem(
                "the latest turn ended without the hook",
                format!(
                    "Restart {}, which loads hooks as it starts. If that does not help, see {}.",
                    client.title(),
                    log.display()
                ),
            );
        }
        Ok(())
    }

    fn check_program(&self, program: &str, remedy: &str, checkup: &mut Checkup) {
        let path = match program {
            HOOK_NAME => program::on_path(),
            path => Some(self.env.expand(Path::new(path))).filter(|path| program::is_runnable(path)),
        };
        match path {
            Some(path) => checkup.fact("binary", path.display()),
            None => {
                checkup.fact("binary", "not reachable");
                checkup.problem(format!("the hook's binary, {program}, is missing or cannot be run"), remedy);
            }
        }
    }

    fn check_reading(&self, client: &dyn Client, ledger: &Ledger, checkup: &mut Checkup) -> Result<()> {
        let counts = ledger.source_counts(client.name())?;
        let skipped = counted(counts.skipped_lines, "line");
        checkup.fact("transcripts", format!("{} read, {skipped} skipped", grouped(counts.sources)));
        if counts.skipped_lines > 0 {
            checkup.problem(
                format!("{skipped} could not be understood, so usage may be missing"),
                "`cmdmeter scan --from ~` names the files. If the client is new, upgrade cmdmeter.",
            );
        }
        let unpriced = self.activity.get(client.name()).into_iter().flat_map(|seen| &seen.unpriced);
        let models = unpriced.map(Name::as_str).collect::<Vec<_>>().join(", ");
        checkup.fact("unpriced", if models.is_empty() { "none" } else { &models });
        if !models.is_empty() {
            checkup.problem(
                format!("there is no price for {models}"),
                format!(
                    "Add one under [prices] in {}; `cmdmeter prices` shows how.",
                    self.paths.config().display()
                ),
            );
        }
        Ok(())
    }
}

fn ago(time: Time) -> String {
    let minutes = u64::try_from((Time::now().0 - time.0) / 60_000).unwrap_or(0);
    match minutes {
        0 => "just now".to_owned(),
        1..120 => format!("{} ago", counted(minutes, "minute")),
        120..2880 => format!("{} ago", counted(minutes / 60, "hour")),
        _ => format!("{} ago", counted(minutes / 1440, "day")),
    }
}

//! Whether each client is being measured, and what to do where it is not.

mod hooks;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::network::is_on_network;
use super::{Guarding, StableCopy};
use crate::clients::hooks::Hooking;
use crate::clients::{self, Client};
use crate::config::{Config, Env, Paths};
use crate::guard::{Lapse, pause};
use crate::ledger::{Ledger, Order, RunState};
use crate::model::{Name, Outcome, Run, Time};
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
    guarding: Guarding,
    /// `None` if it cannot be opened.
    ledger: Option<&'a Ledger>,
    activity: BTreeMap<Name, Activity>,
}

impl Checkup {
    pub fn fact(&mut self, label: &'static str, value: impl ToString) {
        self.facts.push((label, value.to_string()));
    }

    pub fn problem(&mut self, what: impl ToString, remedy: impl ToString) {
        self.problems.push(Problem { what: what.to_string(), remedy: remedy.to_string() });
    }
}

impl<'a> Doctor<'a> {
    pub fn new(env: &'a Env, paths: &'a Paths, guarding: Guarding) -> Self {
        Self { env, paths, guarding, ledger: None, activity: BTreeMap::new() }
    }

    /// Also judges by what the ledger holds.
    pub fn consult(&mut self, ledger: &'a Ledger, config: &Config) -> Result<()> {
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
                if has_ended_with_hook(&run) && run.started < now {
                    seen.last_completed = seen.last_completed.max(Some(run.started));
                }
            }
            Ok(())
        })?;
        (self.ledger, self.activity) = (Some(ledger), activity);
        Ok(())
    }

    /// cmdmeter's own files.
    pub fn examine_own(&self) -> Checkup {
        let mut checkup = Checkup::default();
        checkup.fact("ledger", self.paths.ledger().display());
        for (label, file) in [("settings", self.paths.config()), ("hook log", self.paths.hook_log())] {
            checkup.fact(label, format!("{}{}", file.display(), if file.exists() { "" } else { " (none)" }));
        }
        if is_on_network(&self.paths.data) {
            checkup.problem(
                "the ledger is on a network drive, where two machines writing at once can damage it",
                "Set CMDMETER_HOME to a local folder, for the clients too, and `cmdmeter restore` this ledger there.",
            );
        }
        let copy = StableCopy::new(self.paths);
        if copy.hook().exists() && copy.is_in_use(self.env) {
            let version = copy.version().unwrap_or_else(|| "unknown version".to_owned());
            checkup.fact("hooks' copy", format!("{} ({version})", copy.folder.display()));
            if copy.is_stale() {
                checkup.problem(
                    "the hooks run an older copy of cmdmeter, or another build than this one",
                    "Run `cmdmeter install` to refresh it.",
                );
            }
        }
        checkup
    }

    /// The guard lets the client go on whenever it cannot check, and nothing else tells the user.
    pub fn check_guard(&self, checkup: &mut Checkup) {
        if self.guarding == Guarding::Off {
            return;
        }
        match pause::end(self.paths) {
            Ok(end) => end.into_iter().for_each(|end| checkup.fact("guard", format!("paused until {end}"))),
            Err(error) => checkup.problem(error, "Until then the guard stops nothing."),
        }
        let Some(Lapse { time, cause }) = Lapse::last(self.paths) else { return };
        let what = format!("the guard could not check {}, and let the client go on ({cause})", ago(time));
        if self.ledger.and_then(|ledger| ledger.guard_last_ran().ok().flatten()) > Some(time) {
            checkup.fact("last lapse", what);
        } else {
            checkup.problem(
                what,
                "Remove that cause, if it is still there. The guard's next check clears this.",
            );
        }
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
            let unguarded =
                if self.guarding == Guarding::On { ", so the guard cannot count those calls" } else { "" };
            checkup.problem(
                format!("there is no price for {models}{unguarded}"),
                format!(
                    "Add one under [prices] in {}; `cmdmeter prices` shows how.",
                    self.paths.config().display()
                ),
            );
        }
        Ok(())
    }
}

/// Whether a hook should have fired as the run ended.
fn has_ended_with_hook(run: &Run) -> bool {
    let live = clients::named(&run.client).and_then(|client| client.hooking().live());
    let is_unhooked = |name: &str| live.is_some_and(|live| live.unhooked_commands().contains(&name));
    let usage = run.usage();
    run.outcome == Some(Outcome::Completed)
        && usage.calls > usage.subagent_calls
        && !run.command.as_ref().is_some_and(|command| is_unhooked(&command.name))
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

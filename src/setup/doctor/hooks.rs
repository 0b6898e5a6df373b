//! Whether a client's hooks and status line are installed as the settings ask, and do run.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::{Checkup, Doctor, PLUGIN, ago};
use crate::clients::Client;
use crate::clients::settings::{Placement, Settings};
use crate::model::Time;
use crate::setup::program::{self, HOOK_NAME};
use crate::setup::{Guarding, HookSettings, StatusLine};

impl Doctor<'_> {
    pub(super) fn check_hooks(
        &self,
        client: &dyn Client,
        settings: &'static dyn Settings,
        checkup: &mut Checkup,
    ) -> Result<()> {
        let install = format!("Run `cmdmeter install {}`.", client.name());
        let file = match HookSettings::read(settings, self.env) {
            Ok(file) => file,
            Err(error) => {
                checkup.problem(format!("{error:#}"), "Mend the file.");
                return Ok(());
            }
        };
        let mut programs = BTreeSet::from_iter(file.programs());
        let mut installed_at = None;
        let mut policies = settings.policy_files(self.env).into_iter();
        let obstacle = if let Some(policy) = policies.find(|policy| names_hook(policy)) {
            checkup.fact("hook", format!("installed by the policy in {}", policy.display()));
            settings.obstacle(self.env, &Placement::Policy)
        } else if !programs.is_empty() {
            checkup.fact("hook", format!("installed in {}", file.path().display()));
            match file.events() {
                Some(events) => self.check_events(settings, &events, &install, checkup),
                None => checkup.problem("its script was changed, or is from another release", &install),
            }
            let modified = fs::metadata(file.path()).and_then(|file| file.modified()).ok();
            installed_at = modified.map(Time::from);
            file.obstacle(self.env)
        } else if self.has_plugin(client) {
            checkup.fact("hook", "installed by the plugin");
            self.check_events(settings, settings.events(), &install, checkup);
            self.check_program(HOOK_NAME, &format!("Put its folder on PATH, or: {install}"), checkup);
            settings.obstacle(self.env, &Placement::Plugin(PLUGIN))
        } else {
            checkup.fact("hook", "not installed");
            checkup.problem("the hook is not installed", &install);
            file.obstacle(self.env)
        };
        programs.extend(self.check_status_line(client, settings, checkup));
        programs.iter().for_each(|program| self.check_program(program, &install, checkup));
        if let Some(obstacle) = obstacle {
            checkup.problem(obstacle.what, obstacle.remedy);
        }
        self.check_firing(client, installed_at, checkup)
    }

    fn check_events(
        &self,
        settings: &dyn Settings,
        have: &[impl AsRef<str>],
        install: &str,
        checkup: &mut Checkup,
    ) {
        let split = |events: &[&'static str]| -> (Vec<_>, Vec<_>) {
            events.iter().copied().partition(|event| have.iter().any(|had| had.as_ref() == *event))
        };
        let (_, missing) = split(settings.events());
        if !missing.is_empty() {
            checkup.problem(format!("no hook is installed for {}", missing.join(", ")), install);
        }
        let (present, missing) = split(settings.guard_events());
        match self.guarding {
            Guarding::On if !missing.is_empty() => checkup.problem(
                format!("a guard is configured, but cannot act without hooks for {}", missing.join(", ")),
                install,
            ),
            Guarding::On if !present.is_empty() => checkup.fact("guard", "on"),
            Guarding::Off if !present.is_empty() => checkup.problem(
                format!("no guard is configured, but its hooks still fire for {}", present.join(", ")),
                install,
            ),
            _ => {}
        }
    }

    /// Returns the program that it runs.
    fn check_status_line(
        &self,
        client: &dyn Client,
        settings: &dyn Settings,
        checkup: &mut Checkup,
    ) -> Option<String> {
        let line = StatusLine::read(client.name(), settings.status_line(self.env)?).ok()?;
        line.program()
            .inspect(|_| checkup.fact("status line", format!("installed in {}", line.path().display())))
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

    fn check_firing(
        &self,
        client: &dyn Client,
        installed_at: Option<Time>,
        checkup: &mut Checkup,
    ) -> Result<()> {
        let Some(ledger) = self.ledger else { return Ok(()) };
        let last_ran = ledger.hook_last_ran(client.name())?;
        checkup.fact("last ran", last_ran.map_or_else(|| "never".to_owned(), ago));
        let last_completed = self.activity.get(client.name()).and_then(|seen| seen.last_completed);
        if checkup.problems.is_empty()
            && last_ran.max(installed_at).is_some_and(|since| Some(since) < last_completed)
        {
            checkup.problem(
                "the latest turn ended without the hook",
                format!(
                    "Restart {}, which loads hooks as it starts. If that does not help, see {}.",
                    client.title(),
                    self.paths.hook_log().display()
                ),
            );
        }
        Ok(())
    }
}

fn names_hook(policy: &Path) -> bool {
    fs::read_to_string(policy).is_ok_and(|text| text.contains(HOOK_NAME))
}

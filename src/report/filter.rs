//! Which runs and slices a question is about.

use anyhow::{Result, bail};

use super::Zone;
use crate::config::Glob;
use crate::model::{Invocation, Kind, Name, Run, Slice, Time};

/// What tables call the usage that has no owner or team. Filters take these names, but no wildcard does.
pub const PLAIN_PROMPTS: &str = crate::config::PLAIN_PROMPTS;
pub const UNRECORDED: &str = "(unrecorded)";
pub const NO_TEAM: &str = "(no team)";

/// Each list is empty for "any", and otherwise needs one match.
#[derive(Clone, Debug)]
pub struct Filter {
    pub zone: Zone,
    /// Runs that started from the first instant and before the second.
    pub period: (Time, Time),
    pub clients: Vec<Name>,
    pub projects: Vec<Glob>,
    pub users: Vec<Glob>,
    pub teams: Vec<Glob>,
    /// Whole ids, once [`Filter::resolve_sessions`] has run.
    pub sessions: Vec<Name>,
    pub commands: Vec<Glob>,
    pub plugins: Vec<Glob>,
    pub models: Vec<Glob>,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            zone: Zone::default(),
            period: (Time::MIN, Time::MAX),
            clients: Vec::new(),
            projects: Vec::new(),
            users: Vec::new(),
            teams: Vec::new(),
            sessions: Vec::new(),
            commands: Vec::new(),
            plugins: Vec::new(),
            models: Vec::new(),
        }
    }
}

pub fn allows(globs: &[Glob], name: Option<&str>) -> bool {
    globs.is_empty() || name.is_some_and(|name| globs.iter().any(|glob| glob.matches(name)))
}

impl Filter {
    /// Completes the starts of sessions' ids. `starting` gives the first few ids that begin so, in order.
    pub fn resolve_sessions(&mut self, starting: impl Fn(&str) -> Result<Vec<Name>>) -> Result<()> {
        for wanted in &mut self.sessions {
            let mut found = starting(wanted)?;
            if found.is_empty() {
                found = starting(&wanted.to_lowercase())?;
            }
            match found.as_slice() {
                [only] => *wanted = only.clone(),
                [one, other, ..] if !found.contains(wanted) => {
                    bail!(
                        "several sessions start with {wanted}, such as {one} and {other}; give more of the id"
                    )
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn selects_team(&self, team: Option<&str>) -> bool {
        allows(&self.teams, team) || (team.is_none() && self.teams.iter().any(|glob| glob.is(NO_TEAM)))
    }

    /// Whether `--command` names what runs of this kind use outside any command or skill.
    pub fn names_ownerless(&self, kind: Kind) -> bool {
        let label = if kind == Kind::Unrecorded { UNRECORDED } else { PLAIN_PROMPTS };
        self.plugins.is_empty() && self.commands.iter().any(|glob| glob.is(label))
    }

    pub fn selects_user(&self, user: Option<&str>) -> bool {
        allows(&self.users, user)
    }

    /// Whether `--command` and `--plugin` accept this owner of a slice.
    pub fn selects_owner(&self, owner: Option<&Invocation>) -> bool {
        allows(&self.commands, owner.map(|owner| owner.name.as_str()))
            && allows(&self.plugins, owner.and_then(|owner| owner.plugin.as_deref()))
    }

    /// Whether they name a skill that the run loaded, even one whose calls a command owns.
    pub fn selects_a_skill_of(&self, run: &Run) -> bool {
        self.models.is_empty() && run.skills.iter().any(|skill| self.selects_owner(Some(skill)))
    }

    pub fn selects_model(&self, model: &str) -> bool {
        allows(&self.models, Some(model))
    }

    pub fn selects_slice(&self, run: &Run, slice: &Slice) -> bool {
        let owner = run.owner(slice).map(|(owner, _)| owner);
        self.selects_model(&slice.model)
            && (self.selects_owner(owner) || (owner.is_none() && self.names_ownerless(run.kind)))
    }

    /// Whether `--command`, `--plugin` or `--model` was given.
    pub fn splits_runs(&self) -> bool {
        !(self.commands.is_empty() && self.plugins.is_empty() && self.models.is_empty())
    }

    /// Whether any filter was given.
    pub fn is_set(&self) -> bool {
        self.splits_runs()
            || self.period != (Time::MIN, Time::MAX)
            || !(self.clients.is_empty() && self.projects.is_empty() && self.users.is_empty())
            || !(self.teams.is_empty() && self.sessions.is_empty())
    }

    /// Drops the slices that are not selected, and says whether the run still is.
    pub fn narrow(&self, run: &mut Run) -> bool {
        if !self.splits_runs() {
            return true;
        }
        if run.slices.is_empty() && run.invocations().next().is_none() {
            return self.models.is_empty() && self.names_ownerless(run.kind);
        }
        let mut slices = std::mem::take(&mut run.slices);
        slices.retain(|slice| self.selects_slice(run, slice));
        run.slices = slices;
        // A command or skill that made no call still ran.
        let owners = if run.command.is_some() { run.command.as_slice() } else { &run.skills };
        !run.slices.is_empty()
            || (self.models.is_empty() && owners.iter().any(|owner| self.selects_owner(Some(owner))))
    }
}

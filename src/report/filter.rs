//! Which runs and slices a question is about.

use std::str::FromStr;

use chrono::{Days, NaiveDate, NaiveTime, TimeDelta, TimeZone};

use super::Zone;
use crate::config::Glob;
use crate::model::{DAY_MS, Invocation, Name, Run, Slice, Time};

/// An end of a period, as the user writes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Date(NaiveDate),
    DaysAgo(u32),
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let days = text.strip_suffix('d').and_then(|days| days.parse().ok()).map(Self::DaysAgo);
        let date = || NaiveDate::parse_from_str(text, "%Y-%m-%d").ok().filter(|_| text.find('-') == Some(4));
        days.or_else(|| date().map(Self::Date))
            .ok_or("expected a date such as 2026-12-01, or days such as 7d")
    }
}

impl Moment {
    /// The first instant of a period that begins here.
    pub fn as_start(self, zone: Zone) -> Time {
        match self {
            Self::Date(date) => start_of(date, zone),
            Self::DaysAgo(days) => Time::now().plus_ms(-i64::from(days) * DAY_MS),
        }
    }

    /// The first instant after a period that ends here; a date is inclusive.
    pub fn as_end(self, zone: Zone) -> Time {
        match self {
            Self::Date(date) => {
                date.checked_add_days(Days::new(1)).map_or(Time::MAX, |next| start_of(next, zone))
            }
            Self::DaysAgo(_) => self.as_start(zone),
        }
    }
}

/// Where daylight saving skips midnight, the day starts when the clocks resume.
fn start_of(date: NaiveDate, zone: Zone) -> Time {
    let half_hours = (0..=48).map(|step| date.and_time(NaiveTime::MIN) + TimeDelta::minutes(30 * step));
    let first = half_hours.filter_map(|local| zone.from_local_datetime(&local).earliest()).next();
    Time(first.map_or(0, |start| start.timestamp_millis()))
}

/// Each list is empty for "any", and otherwise needs one match.
#[derive(Clone, Debug)]
pub struct Filter {
    pub zone: Zone,
    /// Runs that started from the first instant and before the second.
    pub period: (Time, Time),
    pub clients: Vec<Name>,
    pub projects: Vec<Glob>,
    pub users: Vec<Glob>,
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
            commands: Vec::new(),
            plugins: Vec::new(),
            models: Vec::new(),
        }
    }
}

pub(super) fn allows(globs: &[Glob], name: Option<&str>) -> bool {
    globs.is_empty() || name.is_some_and(|name| globs.iter().any(|glob| glob.matches(name)))
}

impl Filter {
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
        self.selects_model(&slice.model) && self.selects_owner(run.owner(slice).map(|(owner, _)| owner))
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
    }

    /// Drops the slices that are not selected, and says whether the run still is.
    pub fn narrow(&self, run: &mut Run) -> bool {
        if !self.splits_runs() {
            return true;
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

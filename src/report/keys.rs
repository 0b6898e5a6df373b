//! What reports group by.

use chrono::{Datelike, NaiveDate, NaiveDateTime, Weekday};

use super::Query;
use crate::model::{Kind, Name, Run, Slice, Trigger};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum By {
    Command,
    Plugin,
    Version,
    Skill,
    Agent,
    Client,
    Model,
    Project,
    Branch,
    User,
    Team,
    Session,
    Hour,
    Day,
    Week,
    Month,
}

/// A row's value for one key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label {
    Name(Name),
    /// A day, or the first day of a week or month.
    Date(NaiveDate),
    /// Its start on the clock of the report's zone.
    Hour(NaiveDateTime),
    Command(Name, Trigger),
    /// By command: what plain prompts used outside any skill.
    Prompts,
    /// By command: usage that belongs to no run.
    Unrecorded,
    None,
}

impl By {
    /// The keys of a report by these: each once, and a version after its plugin, since two plugins'
    /// versions 1.0 have nothing in common.
    pub fn completed(keys: &[Self]) -> Vec<Self> {
        let has_owner = keys.contains(&Self::Command) || keys.contains(&Self::Plugin);
        let mut distinct = Vec::new();
        for &key in keys {
            if !distinct.contains(&key) {
                distinct.extend((key == Self::Version && !has_owner).then_some(Self::Plugin));
                distinct.push(key);
            }
        }
        distinct
    }

    pub fn is_period(self) -> bool {
        matches!(self, Self::Hour | Self::Day | Self::Week | Self::Month)
    }

    /// Whether one run's slices can differ in it.
    pub fn splits_runs(self) -> bool {
        matches!(self, Self::Command | Self::Plugin | Self::Version | Self::Skill | Self::Agent | Self::Model)
    }

    /// The first day of the week or month that holds a day; else the day itself.
    pub fn first_day(self, day: NaiveDate) -> Option<NaiveDate> {
        match self {
            Self::Week => day.week(Weekday::Mon).checked_first_day(),
            Self::Month => day.with_day(1),
            _ => Some(day),
        }
    }

    pub fn label(self, query: &Query, run: &Run, slice: &Slice) -> Label {
        let name = |name: Option<&Name>| {
            name.filter(|name| !name.is_empty()).cloned().map_or(Label::None, Label::Name)
        };
        match self {
            Self::Command => match run.owner(slice) {
                Some((owner, trigger)) => Label::Command(owner.name.clone(), trigger),
                None if run.kind == Kind::Unrecorded => Label::Unrecorded,
                None => Label::Prompts,
            },
            Self::Plugin => name(run.owner(slice).and_then(|(owner, _)| owner.plugin.as_ref())),
            Self::Version => name(run.owner(slice).and_then(|(owner, _)| owner.version.as_ref())),
            Self::Skill => name(slice.skill.as_ref()),
            Self::Agent => name(slice.agent.as_ref()),
            Self::Client => name(Some(&run.client)),
            Self::Model => name(Some(&slice.model)),
            Self::Project => name(run.project.as_ref()),
            Self::Branch => name(run.branch.as_ref()),
            Self::User => name(run.user.as_ref()),
            Self::Team => name(run.user.as_ref().and_then(|user| query.config.team(user)).as_ref()),
            Self::Session => name(Some(&run.session)),
            Self::Hour => Label::Hour(query.filter.zone.hour(run.started)),
            Self::Day | Self::Week | Self::Month => {
                self.first_day(query.filter.zone.date(run.started)).map_or(Label::None, Label::Date)
            }
        }
    }
}

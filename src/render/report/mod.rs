//! A grouped report, in the four formats.

mod figures;
mod records;
mod tables;

pub use figures::Focus;
pub use records::write_records;
pub use tables::{Layout, Overview, invoice_gap, write_tables};

use super::human;
use crate::report::{By, Label, NO_TEAM, PLAIN_PROMPTS, UNRECORDED};

/// A key's field, its column's title, and what stands for no value.
fn names(key: By) -> (&'static str, &'static str, &'static str) {
    match key {
        By::Command => ("command", "Command", "-"),
        By::Plugin => ("plugin", "Plugin", "(no plugin)"),
        By::Version => ("version", "Version", "-"),
        By::Skill => ("skill", "Skill", "(no skill)"),
        By::Agent => ("agent", "Agent", "(no subagent)"),
        By::Client => ("client", "Client", "(unknown)"),
        By::Model => ("model", "Model", "(unknown)"),
        By::Project => ("project", "Project", "(unknown)"),
        By::Branch => ("branch", "Branch", "(no branch)"),
        By::User => ("user", "User", "(unknown)"),
        By::Team => ("team", "Team", NO_TEAM),
        By::Session => ("session", "Session", "(unknown)"),
        By::Hour => ("hour", "Hour", "-"),
        By::Day => ("day", "Day", "-"),
        By::Week => ("week", "Week of", "-"),
        By::Month => ("month", "Month", "-"),
    }
}

pub fn key_name(key: By) -> &'static str {
    names(key).0
}

fn value(key: By, label: &Label) -> Option<String> {
    match label {
        Label::Name(name) | Label::Command(name, _) => Some(name.to_string()),
        Label::Date(date) if key == By::Month => Some(date.format("%Y-%m").to_string()),
        Label::Date(date) => Some(date.to_string()),
        Label::Hour(hour) => Some(hour.format("%Y-%m-%dT%H:%M").to_string()),
        Label::Prompts | Label::Unrecorded | Label::None => None,
    }
}

/// A label as people read it.
pub fn label_text(key: By, label: &Label) -> String {
    match label {
        Label::Command(name, trigger) => human::command(name, *trigger),
        Label::Prompts => PLAIN_PROMPTS.to_owned(),
        Label::Unrecorded => UNRECORDED.to_owned(),
        Label::Hour(hour) => hour.format("%Y-%m-%d %H:%M").to_string(),
        _ => value(key, label).unwrap_or_else(|| names(key).2.to_owned()),
    }
}

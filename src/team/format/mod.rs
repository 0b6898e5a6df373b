//! The export's CSV format, which has to survive a spreadsheet. `docs/teams.md` describes it.
//!
//! Spreadsheets re-spell dates, round fractions and long numbers, and take some names for either.
//! So what is read back is only short whole numbers, stamps that look like no number, and names;
//! any value that is at risk in its own cell is repeated, percent-encoded, in the column `exact`.

mod names;
mod numbers;
mod read;
mod row;
mod sheet;
#[cfg(test)]
mod tests;
mod write;

pub use read::{ExportedRun, read};
pub use sheet::NotAnExport;
pub use write::Writer;

/// In every row's last cell, where it also shows that the row is whole.
const VERSION: &str = "cmdmeter-1";
const LIVE: &str = "live";
const MERGED: &str = "merged";

macro_rules! columns {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        enum Column { $($variant),* }

        impl Column {
            const ALL: &[Self] = &[$(Self::$variant),*];
            const COUNT: usize = Self::ALL.len();

            fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

columns! {
    RunId "run_id"
    Client "client"
    Session "session"
    Kind "kind"
    Command "command"
    Plugin "plugin"
    PluginVersion "plugin_version"
    Revision "revision"
    Skills "skills"
    Follows "follows"
    StartedAt "started_at"
    DurationMs "duration_ms"
    Outcome "outcome"
    Project "project"
    Branch "branch"
    User "user"
    Model "model"
    Skill "skill"
    Agent "agent"
    Calls "calls"
    SubagentCalls "subagent_calls"
    Input "input"
    CacheRead "cache_read"
    CacheWrite "cache_write"
    Output "output"
    Reasoning "reasoning"
    CostUsd "cost_usd"
    UnpricedCalls "unpriced_calls"
    Basis "basis"
    CacheWrite1h "cache_write_1h"
    WebSearches "web_searches"
    Source "source"
    Continuations "continuations"
    State "state"
    Part "part"
    Parts "parts"
    CostNanos "cost_nanos"
    StartedStamp "started_stamp"
    ChangedStamp "changed_stamp"
    ExportedStamp "exported_stamp"
    SkillDetails "skill_details"
    Exact "exact"
    Format "format"
}

impl Column {
    /// Written for people and never read back, so a file may lack it.
    fn is_for_people(self) -> bool {
        matches!(self, Self::Skills | Self::StartedAt | Self::SubagentCalls | Self::CostUsd)
    }
}

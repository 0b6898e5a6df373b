//! The export's CSV format, which has to survive a spreadsheet. `docs/teams.md` describes it.
//!
//! Spreadsheets re-spell dates, round fractions and long numbers, and take some names for either.
//! So what is read back is only short whole numbers, stamps that look like no number, and names;
//! any value that is at risk in its own cell is repeated, percent-encoded, in the column `exact`.

mod inventory;
mod lists;
mod names;
mod numbers;
mod read;
mod row;
mod sheet;
#[cfg(test)]
mod tests;
mod values;
mod write;

pub use read::{About, read};
pub use sheet::{NotAnExport, has_header};
pub use write::Writer;

use crate::model::Cause;

const FORMAT_1: &str = "cmdmeter-1";
const FORMAT_2: &str = "cmdmeter-2";
/// In a row's last cell, to show that it is whole. In format 1 the last cell is the format.
const END: &str = "end";
const LIVE: &str = "live";
const MERGED: &str = "merged";
/// The state of a row that is no run, and only carries a part of an inventory.
const INVENTORY: &str = "inventory";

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
    OwnCostUsd "own_cost_usd"
    WorkNanos "work_nanos"
    OutputNanos "output_nanos"
    StartupNanos "startup_nanos"
    HistoryNanos "history_nanos"
    CacheMissNanos "cache_miss_nanos"
    CompactionNanos "compaction_nanos"
    LongContextNanos "long_context_nanos"
    TierNanos "tier_nanos"
    OtherNanos "other_nanos"
    IdleMissNanos "idle_miss_nanos"
    ModelMissNanos "model_miss_nanos"
    Tools "tools"
    StartupTokens "startup_tokens"
    HistoryTokens "history_tokens"
    OpensSession "opens_session"
    StoppedBy "stopped_by"
    MissingAgents "missing_agents"
    MissingTokens "missing_tokens"
    Reader "reader"
    HighWater "high_water"
    Inventory "inventory"
    End "end"
}

impl Column {
    /// Written for people and never read back, so a file may lack it.
    fn is_for_people(self) -> bool {
        matches!(
            self,
            Self::Skills
                | Self::StartedAt
                | Self::SubagentCalls
                | Self::CostUsd
                | Self::OwnCostUsd
                | Self::OtherNanos
        )
    }

    fn is_in_format_1(self) -> bool {
        self as usize <= Self::Format as usize
    }

    fn of(cause: Cause) -> Self {
        match cause {
            Cause::Work => Self::WorkNanos,
            Cause::Output => Self::OutputNanos,
            Cause::Startup => Self::StartupNanos,
            Cause::History => Self::HistoryNanos,
            Cause::CacheMiss => Self::CacheMissNanos,
            Cause::Compaction => Self::CompactionNanos,
            Cause::LongContext => Self::LongContextNanos,
            Cause::Tier => Self::TierNanos,
            Cause::Other => Self::OtherNanos,
        }
    }
}

//! The product's words as types: what readers find (facts) and what reports read (runs).

mod call;
mod causes;
mod columns;
mod facts;
mod invocation;
mod key;
mod limit;
mod marks;
mod money;
mod root;
mod run;
mod spelling;
mod time;
mod tokens;
mod tool;
mod total;
mod turn;

pub use call::{Call, Claim, Known, Tier};
pub use causes::{Cause, Causes, Context, Miss, MissReason, ToolCost};
pub use facts::Facts;
pub use invocation::{Invocation, SkillUse};
pub use key::{Key, KeyMap, KeySet, RunId};
pub use limit::{Limit, LimitReading, MINUTE_MS, Points};
pub use marks::{LastCall, Marks, cache_lifetime_ms};
pub use money::Money;
pub use root::root_of;
pub use run::{Basis, Kind, Run, Slice, Trigger, Usage};
pub use spelling::{drop_folders, without_folders};
pub use time::{DAY_MS, Time, sort_by_time};
pub use tokens::Tokens;
pub use tool::ToolUse;
pub use total::{Lineage, ModelTotal, Total};
pub use turn::{Alias, Origin, Outcome, Project, Session, Turn};

/// A name or id from a transcript: cheap to clone, and never free text.
pub type Name = smol_str::SmolStr;

/// What a terminal would act on: control characters, and those that reverse the direction of text.
pub fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

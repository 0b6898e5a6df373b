//! The guard's rule, and the two things that it keeps outside the ledger: a pause, and its last lapse.

mod lapse;
pub mod pause;

pub use lapse::Lapse;

use crate::config::{Config, RunLimits};
use crate::model::{Money, Name, Run};

/// A setting that ends runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Run,
    Day,
}

impl Stop {
    /// Its key under `[guard]`, which is also a stopped run's `stopped_by`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Run => "stop_run",
            Self::Day => "stop_day",
        }
    }
}

/// More was spent than a limit allows.
#[derive(Clone, Copy)]
pub struct Excess {
    pub spent: Money,
    pub limit: Money,
}

impl Excess {
    pub fn of(spent: Money, limit: Option<Money>) -> Option<Self> {
        limit.filter(|&limit| spent > limit).map(|limit| Self { spent, limit })
    }

    pub fn amount(self) -> Money {
        self.spent - self.limit
    }
}

/// They go by its command, else by the skills that it loaded, under their recorded names or their new ones.
pub fn limits_of(run: &Run, config: &Config) -> RunLimits {
    let owners = if run.command.is_some() { run.command.as_slice() } else { &run.skills };
    let names: Vec<Name> = owners.iter().flat_map(|it| [it.name.clone(), config.renamed(&it.name)]).collect();
    config.guard.limits_of(&Vec::from_iter(names.iter().map(Name::as_str)))
}

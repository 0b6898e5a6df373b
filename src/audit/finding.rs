use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Finding {
    /// Installed, and neither typed nor loaded in the selected runs
    NeverRan,
    /// It ran on this machine, and is not installed here
    NotInstalled,
    /// Its definition changed while its plugin's version did not
    Changed,
    /// It ran, and matches no line of the allow list
    NotAllowed,
    /// A run cost more than its budget
    OverBudget,
    /// A member has an older version of its plugin than another
    Behind,
    /// A user, team or project spent more than its limit for a day or a month
    OverLimit,
}

/// Each with what lies behind it, where its name does not say all.
pub type Findings = BTreeMap<Finding, Option<String>>;

impl Finding {
    pub const ALL: [Self; 7] = [
        Self::NeverRan,
        Self::NotInstalled,
        Self::Changed,
        Self::NotAllowed,
        Self::OverBudget,
        Self::Behind,
        Self::OverLimit,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::NeverRan => "never-ran",
            Self::NotInstalled => "not-installed",
            Self::Changed => "changed",
            Self::NotAllowed => "not-allowed",
            Self::OverBudget => "over-budget",
            Self::Behind => "behind",
            Self::OverLimit => "over-limit",
        }
    }
}

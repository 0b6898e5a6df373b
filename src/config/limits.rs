//! What a user, team or project may spend in a day or a month: `[budgets.users]` and its like.

use std::collections::BTreeMap;

use super::entry::{Entry, Problem};
use super::glob::Rules;
use crate::model::Money;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Spender {
    User,
    Team,
    Project,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Per {
    Day,
    Month,
}

impl Spender {
    const ALL: [Self; 3] = [Self::User, Self::Team, Self::Project];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Team => "team",
            Self::Project => "project",
        }
    }

    /// The one whose limits a table under `[budgets]` holds. A number there is a command's budget.
    pub(super) fn of_table(row: Entry) -> Option<Self> {
        let noun = row.key.strip_suffix('s').unwrap_or(row.key);
        Self::ALL.into_iter().find(|spender| spender.as_str() == noun && row.value.get_ref().is_table())
    }
}

#[derive(Default)]
pub struct SpendingLimits(BTreeMap<(Spender, Per), Rules<Money>>);

impl SpendingLimits {
    /// The kinds of limit that are set for anyone.
    pub fn kinds(&self) -> impl Iterator<Item = (Spender, Per)> {
        self.0.keys().copied()
    }

    pub fn of(&self, spender: Spender, name: &str, per: Per) -> Option<Money> {
        self.0.get(&(spender, per))?.find(&[name]).copied()
    }

    /// Takes every sound row of the table, and gives the first mistake.
    pub(super) fn read(&mut self, spender: Spender, table: Entry) -> Result<(), Problem> {
        let results: Vec<_> = table.table()?.into_iter().map(|row| self.read_row(spender, row)).collect();
        results.into_iter().collect()
    }

    fn read_row(&mut self, spender: Spender, row: Entry) -> Result<(), Problem> {
        for limit in row.table().map_err(|_| row.must_be("limits such as { day = 20, month = 300 }"))? {
            let per = match limit.key {
                "day" => Per::Day,
                "month" => Per::Month,
                _ if limit.value.get_ref().is_table() => return Err(row.must_be("a name with limits")),
                _ => return Err(limit.unknown(&["day", "month"])),
            };
            let dollars = Money::from_dollars(limit.number("dollars, such as 20")?);
            self.0
                .entry((spender, per))
                .or_default()
                .add(row.key, dollars)
                .map_err(|why| row.problem(why))?;
        }
        Ok(())
    }
}

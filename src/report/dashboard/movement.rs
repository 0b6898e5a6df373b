//! The totals of a period, and those of the period before it.

use std::rc::Rc;

use anyhow::Result;
use chrono::NaiveDate;
use rustc_hash::FxHashSet;

use super::Periods;
use crate::model::{Name, Run, Time};
use crate::report::{By, Filter, Grouping, Query, Report};

pub struct Totals {
    pub commands: Report,
    pub users: u64,
}

pub enum Movement {
    /// There is no earlier period.
    Unknown,
    /// The records begin inside the earlier period, on this day.
    ShortBase(Periods, NaiveDate),
    Between {
        periods: Periods,
        previous: Rc<Totals>,
        recent: Rc<Totals>,
    },
}

pub(super) struct Totalling<'a> {
    commands: Grouping<'a>,
    users: FxHashSet<Name>,
}

impl<'a> Totalling<'a> {
    pub fn new(query: &'a Query<'a>) -> Self {
        Self { commands: Grouping::new(query, &[By::Command]), users: FxHashSet::default() }
    }

    pub fn add(&mut self, run: &Run) {
        self.commands.add(run);
        self.users.extend(run.user.clone());
    }

    pub fn finish(self) -> Totals {
        Totals { commands: self.commands.finish(), users: self.users.len() as u64 }
    }
}

impl Totals {
    /// Of what the query's other filters select in another period.
    pub(super) fn of(query: &Query, period: (Time, Time)) -> Result<Self> {
        let filter = Filter { period, ..query.filter.clone() };
        let query = Query { filter, owner: query.owner.clone(), ..*query };
        let mut totalling = Totalling::new(&query);
        query.each_without_tools(|run| {
            totalling.add(run);
            Ok(())
        })?;
        Ok(totalling.finish())
    }
}

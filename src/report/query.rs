use anyhow::Result;

use super::Filter;
use crate::config::Config;
use crate::ledger::{Ledger, Order, RunState};
use crate::model::{Name, Run};

/// A ledger seen through the user's settings and filters.
pub struct Query<'a> {
    pub ledger: &'a Ledger,
    pub config: &'a Config,
    pub filter: Filter,
    /// The user of the runs that name none.
    pub owner: Name,
}

impl Query<'_> {
    /// Streams the selected runs, each with only its selected slices.
    pub fn each(&self, order: Order, mut each: impl FnMut(Run) -> Result<()>) -> Result<()> {
        self.each_whole(order, |mut run| if self.filter.narrow(&mut run) { each(run) } else { Ok(()) })
    }

    /// Streams the runs that the filters on runs select, with all their slices.
    pub fn each_whole(&self, order: Order, mut each: impl FnMut(Run) -> Result<()>) -> Result<()> {
        self.ledger.each_run(self.filter.period, order, |stored| {
            if stored.state != RunState::Live {
                return Ok(());
            }
            let run = self.present(stored.run);
            if self.filter.selects_run(&run) { each(run) } else { Ok(()) }
        })
    }

    /// A stored run as reports show it: with its user, and its names under their aliases.
    pub fn present(&self, mut run: Run) -> Run {
        run.user.get_or_insert_with(|| self.owner.clone());
        let invoked = run.command.iter_mut().chain(&mut run.skills).map(|invoked| &mut invoked.name);
        for name in invoked.chain(run.slices.iter_mut().filter_map(|slice| slice.skill.as_mut())) {
            *name = self.config.alias(name);
        }
        if let Some(command) = &run.command {
            run.skills.retain(|skill| skill.name != command.name);
            for slice in &mut run.slices {
                slice.skill.take_if(|skill| *skill == command.name);
            }
        }
        run.skills.sort_by(|a, b| a.name.cmp(&b.name));
        run.skills.dedup_by(|a, b| a.name == b.name);
        run
    }
}

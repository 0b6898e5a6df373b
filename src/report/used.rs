//! One use of a command or skill: which slices are its, and whether it kept to its budget.

use crate::config::Config;
use crate::model::{Invocation, Kind, Money, Run, Slice, Trigger, Usage};

#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub run: &'a Run,
    pub invoked: &'a Invocation,
    pub trigger: Trigger,
}

impl<'a> Use<'a> {
    /// The typed command first, then each loaded skill.
    pub fn all_in(run: &'a Run) -> impl Iterator<Item = Self> {
        run.invocations().map(move |(invoked, trigger)| Self { run, invoked, trigger })
    }

    /// A typed command's whole run, or the part of a run that carries a loaded skill's name.
    pub fn slices(self) -> impl Iterator<Item = &'a Slice> {
        let is_its = move |slice: &&Slice| {
            self.trigger == Trigger::Typed || slice.skill.as_ref() == Some(&self.invoked.name)
        };
        self.run.slices.iter().filter(is_its)
    }

    pub fn usage(self) -> Usage {
        self.slices().map(|slice| &slice.usage).sum()
    }

    /// The slices that reports charge to it: none for a skill inside a typed command.
    pub fn owned(self) -> impl Iterator<Item = &'a Slice> {
        self.slices().filter(move |_| self.trigger == Trigger::Typed || self.run.command.is_none())
    }

    /// The budget that it went over. The run must be whole, and under its recorded names.
    pub fn overrun(self, config: &Config) -> Option<Money> {
        let budget = config.budget(&self.invoked.name)?;
        (self.owned().filter_map(|slice| slice.usage.cost).sum::<Money>() > budget).then_some(budget)
    }
}

/// The budget that a plain prompt went over, outside any skill that it loaded.
pub fn prompt_overrun(run: &Run, config: &Config) -> Option<Money> {
    let budget = config.prompt_budget.filter(|_| run.kind == Kind::Prompt)?;
    let unowned = run.slices.iter().filter(|slice| run.owner(slice).is_none());
    (unowned.filter_map(|slice| slice.usage.cost).sum::<Money>() > budget).then_some(budget)
}

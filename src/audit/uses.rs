//! One typing or loading of a command or skill, and what is wrong with it.

use super::Scope;
use super::finding::{Finding, Findings};
use super::stock::{Presence, Stock, is_from};
use crate::model::{Invocation, Name, Run, Slice, Trigger, Usage};
use crate::report::{Filter, Query};

pub struct Use<'a> {
    pub run: &'a Run,
    pub trigger: Trigger,
    /// Under its own name, which is the one that the allow list must have.
    pub invocation: Invocation,
    /// Its name under `[aliases]`.
    pub shown_as: Name,
    /// Of the slices that it owns, so that costs add up as in a report.
    pub usage: Usage,
    pub findings: Findings,
    pub(super) presence: Presence,
}

/// Whether `--command` and `--plugin` accept something by either of its names.
pub fn is_selected(filter: &Filter, invocation: &Invocation, shown_as: &Name) -> bool {
    filter.selects_owner(Some(invocation))
        || filter.selects_owner(Some(&Invocation { name: shown_as.clone(), ..invocation.clone() }))
}

fn sum<'a>(slices: impl Iterator<Item = &'a Slice>) -> Usage {
    slices.map(|slice| &slice.usage).sum()
}

impl<'a> Use<'a> {
    /// The uses in a run that the filters select, its command first.
    pub(super) fn all_in(
        run: &'a Run,
        is_imported: bool,
        Query { filter, config, .. }: &Query,
        scope: &Scope,
        stock: &mut Stock,
    ) -> Vec<Self> {
        let mut uses = Vec::new();
        for (recorded, trigger) in run.invocations() {
            let (invocation, presence) = stock.identify(recorded, run, is_imported);
            let shown_as = config.alias(&invocation.name);
            let is_part =
                |slice: &&Slice| trigger == Trigger::Typed || slice.skill.as_ref() == Some(&recorded.name);
            let has_model = |slice: &&Slice| filter.selects_model(&slice.model);
            let fits_model =
                filter.models.is_empty() || run.slices.iter().filter(has_model).any(|slice| is_part(&slice));
            if !fits_model || !is_selected(filter, &invocation, &shown_as) {
                continue;
            }
            let owned = || run.slices.iter().filter(|slice| run.owner(slice) == Some((recorded, trigger)));
            let mut findings = Findings::new();
            if !is_from(&invocation, Invocation::BUILT_IN)
                && let Some(Err(reason)) = scope.allowed.as_ref().map(|list| list.check(&invocation))
            {
                findings.insert(Finding::NotAllowed, reason);
            }
            if config.budget(&invocation.name).is_some_and(|budget| sum(owned()).cost > Some(budget)) {
                findings.insert(Finding::OverBudget, None);
            }
            let usage = sum(owned().filter(has_model));
            uses.push(Self { run, trigger, invocation, shown_as, usage, findings, presence });
        }
        uses
    }
}

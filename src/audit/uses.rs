//! One typing or loading of a command or skill, and what is wrong with it.

use super::Scope;
use super::finding::{Finding, Findings};
use super::stock::{Presence, Stock, is_from};
use crate::config::PLAIN_PROMPTS;
use crate::model::{Invocation, Name, Run, Slice, Trigger, Usage};
use crate::report::{self, Filter, Query};

pub struct Use<'a> {
    pub run: &'a Run,
    pub trigger: Trigger,
    /// Under its own name, which is the one that the allow list must have.
    pub invocation: Invocation,
    /// Its name in reports, which the settings may have changed.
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

impl<'a> Use<'a> {
    /// The uses in a run that the filters select, its command first. A plain prompt is one only when
    /// it went over its budget.
    pub(super) fn all_in(
        run: &'a Run,
        is_imported: bool,
        Query { filter, config, .. }: &Query,
        scope: &Scope,
        stock: &mut Stock,
    ) -> Vec<Self> {
        let mut uses = Vec::new();
        for used in report::Use::all_in(run) {
            let (invocation, presence) = stock.identify(used.invoked, run, is_imported);
            let shown_as = config.renamed(&invocation.name);
            let has_model = |slice: &&Slice| filter.selects_model(&slice.model);
            let fits_model = filter.models.is_empty() || used.slices().any(|slice| has_model(&slice));
            if !fits_model || !is_selected(filter, &invocation, &shown_as) {
                continue;
            }
            let mut findings = Findings::new();
            if !is_from(&invocation, Invocation::BUILT_IN)
                && let Some(Err(reason)) = scope.allowed.as_ref().map(|list| list.check(&invocation))
            {
                findings.insert(Finding::NotAllowed, reason);
            }
            if used.overrun(config).is_some() {
                findings.insert(Finding::OverBudget, None);
            }
            let usage = used.owned().filter(has_model).map(|slice| &slice.usage).sum();
            uses.push(Self { run, trigger: used.trigger, invocation, shown_as, usage, findings, presence });
        }
        let prompts = Invocation::named(PLAIN_PROMPTS);
        if report::prompt_overrun(run, config).is_some() && is_selected(filter, &prompts, &prompts.name) {
            let unowned = run.slices.iter().filter(|slice| run.owner(slice).is_none());
            let slices: Vec<_> = unowned.filter(|slice| filter.selects_model(&slice.model)).collect();
            uses.extend((!slices.is_empty()).then(|| Self {
                run,
                trigger: Trigger::Typed,
                shown_as: prompts.name.clone(),
                invocation: prompts,
                usage: slices.iter().map(|slice| &slice.usage).sum(),
                findings: [(Finding::OverBudget, None)].into(),
                presence: Presence::Unknown,
            }));
        }
        uses
    }
}

//! Summing runs into evidence, in one pass.

use chrono::NaiveDate;
use rustc_hash::FxHashMap;

use super::{Evidence, FAR_ABOVE, Sign, Toll};
use crate::model::{Cause, Kind, Money, Name, Run, RunId, Tokens, ToolCost, Trigger, Usage};
use crate::report::{FEWEST_RUNS, Query, Samples, Use, Zone};

/// With its client first.
type ProjectDay = (Name, Option<Name>, NaiveDate);

/// The maps are those of [`Evidence`], with every value where that has a median.
#[derive(Default)]
pub struct Inquiry {
    zone: Zone,
    evidence: Evidence,
    signs: FxHashMap<(Name, Sign), Toll>,
    tools: FxHashMap<(Name, Name), (u64, Toll)>,
    startups: FxHashMap<ProjectDay, (Vec<u64>, Toll)>,
    models: FxHashMap<(Name, Name, bool), (Tokens, Toll)>,
    uses: FxHashMap<(Name, Name, Trigger), Vec<(Money, RunId)>>,
    /// Kept from run to run, so that adding one allocates nothing.
    run_tools: Vec<ToolCost>,
}

impl Inquiry {
    pub fn new(query: &Query) -> Self {
        Self { zone: query.filter.zone, ..Self::default() }
    }

    /// Adds a run as [`Query::each`] gives it.
    pub fn add(&mut self, run: &Run) {
        let (usage, client) = (run.usage(), || run.client.clone());
        self.evidence.runs += u64::from(run.kind != Kind::Unrecorded);
        self.evidence.usage += &usage;
        self.evidence.latest = self.evidence.latest.max(run.started);
        for sign in Sign::ALL {
            let (cost, tokens) = sign.in_run(run, &usage);
            if cost > Money::ZERO {
                self.signs.entry((client(), sign)).or_default().add(run.id, cost, tokens);
            }
        }
        if let Some(context) = run.context.filter(|context| context.startup > 0) {
            let key = (client(), run.project.clone(), self.zone.date(run.started));
            let (sizes, toll) = self.startups.entry(key).or_default();
            sizes.push(context.startup);
            toll.add(run.id, usage.causes[Cause::Startup], 0);
        }
        for used in Use::all_in(run) {
            let owned: Usage = used.owned().map(|slice| &slice.usage).sum();
            if let Some(cost) = owned.own_cost().or(owned.cost).filter(|_| owned.calls > 0) {
                let key = (client(), used.invoked.name.clone(), used.trigger);
                self.uses.entry(key).or_default().push((cost, run.id));
            }
        }
        self.add_tools(run);
        self.add_models(run);
    }

    fn add_tools(&mut self, run: &Run) {
        run.slices.iter().flat_map(|slice| &slice.tools).for_each(|tool| tool.add_to(&mut self.run_tools));
        for tool in self.run_tools.drain(..) {
            let (uses, toll) = self.tools.entry((run.client.clone(), tool.name)).or_default();
            *uses = uses.saturating_add(tool.uses);
            toll.add(run.id, tool.cost, tool.tokens);
        }
    }

    fn add_models(&mut self, run: &Run) {
        let unpriced = run.slices.iter().filter(|slice| slice.is_unpriced());
        self.evidence.unpriced_models.extend(unpriced.map(|slice| slice.model.clone()));
        for slices in run.slices.chunk_by(|a, b| a.model == b.model) {
            for in_subagents in [false, true] {
                let part = slices.iter().filter(|slice| slice.agent.is_some() == in_subagents);
                let mut priced =
                    part.filter_map(|slice| Some((slice.usage.tokens, slice.usage.cost?))).peekable();
                if priced.peek().is_some() {
                    let key = (run.client.clone(), slices[0].model.clone(), in_subagents);
                    let (sum, toll) = self.models.entry(key).or_default();
                    toll.add(
                        run.id,
                        priced.inspect(|(tokens, _)| *sum += *tokens).map(|(_, cost)| cost).sum(),
                        0,
                    );
                }
            }
        }
    }

    pub fn finish(self) -> Evidence {
        let median = |sizes: Vec<u64>| Samples::from(sizes).percentile(50).unwrap_or_default();
        Evidence {
            signs: self.signs.into_iter().collect(),
            tools: self.tools.into_iter().collect(),
            startups: self
                .startups
                .into_iter()
                .map(|(key, (sizes, toll))| (key, (median(sizes), toll)))
                .collect(),
            models: self.models.into_iter().collect(),
            outliers: self.uses.into_iter().filter_map(|(key, uses)| Some((key, outliers(&uses)?))).collect(),
            ..self.evidence
        }
    }
}

fn outliers(uses: &[(Money, RunId)]) -> Option<(Money, Toll)> {
    let costs = Samples::from(uses.iter().map(|&(cost, _)| cost).collect::<Vec<_>>());
    let usual = costs.percentile(50).filter(|_| uses.len() >= FEWEST_RUNS)?;
    let mut toll = Toll::default();
    for &(cost, run) in uses.iter().filter(|(cost, _)| cost.0 > usual.0.saturating_mul(FAR_ABOVE)) {
        toll.add(run, cost - usual, 0);
    }
    (toll.runs > 0).then_some((usual, toll))
}

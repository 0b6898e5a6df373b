//! One run taken apart.

use std::collections::BTreeMap;

use anyhow::Result;

use super::kinds::{TokenKind, cost_by_kind};
use super::limits::Shares;
use super::tree::{self, Branch};
use super::{Filter, Query, Samples, dearest_tools};
use crate::attribute::{self, PricedCall};
use crate::config::Glob;
use crate::ledger::{Order, RunState};
use crate::model::{Key, Kind, Miss, Money, Name, Run, Slice, Tier, ToolCost, Trigger, Usage};

pub struct Anatomy {
    /// With the slices that the filters select.
    pub run: Run,
    /// Whether they left some out.
    pub is_narrowed: bool,
    /// The budget that it went over.
    pub overrun: Option<Money>,
    /// False for an imported run and for unrecorded usage, which have only sums.
    pub has_calls: bool,
    pub has_busy_agents: bool,
    pub branches: Vec<Branch>,
    pub costs: BTreeMap<TokenKind, Money>,
    /// Dearest first.
    pub tools: Vec<ToolCost>,
    pub context: Vec<Step>,
    /// In all threads.
    pub misses: Vec<Miss>,
    /// How many calls were made on each tier but the standard one.
    pub tiers: BTreeMap<Tier, u64>,
    pub compactions: u64,
    pub standing: Option<Standing>,
    pub follow_ups: u64,
    pub follow_up_usage: Usage,
}

/// One call of the main thread.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The size of its prompt.
    pub tokens: u64,
    pub miss: Option<Miss>,
    pub follows_compaction: bool,
}

/// Where a run's cost lies among its peers'.
pub struct Standing {
    /// The command or skill whose runs are the peers; `None` for plain prompts.
    pub owner: Option<(Name, Trigger)>,
    /// The owner's part of this run.
    pub cost: Money,
    /// With this run's.
    pub peers: Samples<Money>,
}

impl Standing {
    /// 1 for the dearest.
    pub fn rank(&self) -> usize {
        1 + self.peers.values().iter().filter(|&&peer| peer > self.cost).count()
    }
}

impl Anatomy {
    /// Takes a stored run; `None` if the filters do not select it.
    pub fn of(query: &Query, mut stored: Run) -> Result<Option<Self>> {
        Shares::new(query.ledger)?.fill(&mut stored)?;
        let overrun = query.overrun(&stored);
        let all_slices = stored.slices.len();
        let is_selected = query.selects(&stored, RunState::Live);
        let mut run = query.present(stored);
        if !(is_selected && query.filter.narrow(&mut run)) {
            return Ok(None);
        }
        let explanation = attribute::explain(query.ledger, query.config, run.id)?;
        let has_calls = !explanation.calls.is_empty();
        let mut calls = if has_calls { explanation.calls } else { slices_as_calls(&run) };
        calls.retain_mut(|call| {
            query.present_slice(run.command.as_ref(), &mut call.slice);
            query.filter.selects_slice(&run, &call.slice)
        });

        let mut costs = BTreeMap::new();
        for PricedCall { slice, time, .. } in calls.iter().filter(|call| call.slice.usage.cost.is_some()) {
            for (kind, cost) in cost_by_kind(&query.config.prices, &slice.model, *time, &slice.usage) {
                *costs.entry(kind).or_default() += cost;
            }
        }
        let mut tiers = BTreeMap::new();
        for call in calls.iter().filter(|call| call.tier != Tier::Standard) {
            *tiers.entry(call.tier).or_default() += 1;
        }
        let mut anatomy = Self {
            is_narrowed: run.slices.len() < all_slices,
            overrun,
            has_calls,
            has_busy_agents: explanation.has_busy_agents,
            branches: tree::branches(&calls),
            costs,
            tools: dearest_tools(run.slices.iter().flat_map(|slice| slice.tools.iter().cloned())),
            context: if has_calls { steps(&calls) } else { Vec::new() },
            misses: calls.iter().filter_map(|call| call.miss).collect(),
            tiers,
            compactions: calls.iter().filter(|call| call.compaction).count() as u64,
            standing: None,
            follow_ups: 0,
            follow_up_usage: Usage::default(),
            run,
        };
        anatomy.look_around(query)?;
        Ok(Some(anatomy))
    }

    /// The part of all input that was read from the cache.
    pub fn cache_hit_rate(&self) -> Option<f64> {
        let tokens = self.run.usage().tokens;
        (tokens.prompt() > 0).then(|| tokens.cache_read as f64 / tokens.prompt() as f64)
    }

    /// Finds the run's peers and follow-ups.
    fn look_around(&mut self, query: &Query) -> Result<()> {
        let owners = self.run.slices.iter().filter_map(|slice| owner_of(&self.run, slice));
        let owner = owners.max_by_key(|&owner| (cost_of(&self.run, Some(owner)), owner));
        let (mut peers, mut filter) = (Vec::new(), query.filter.clone());
        if let Some((name, _)) = owner {
            filter.commands = vec![Glob::new(name)];
        }
        query.with_filter(filter).each(Order::Any, |other| {
            peers.extend(cost_of(other, owner));
            Ok(())
        })?;
        let in_session = Filter { sessions: vec![self.run.session.clone()], ..query.filter.clone() };
        query.with_filter(in_session).each_whole(Order::Any, |other| {
            if other.follows == Some(self.run.id) {
                self.follow_ups += 1;
                self.follow_up_usage += &other.usage();
            }
            Ok(())
        })?;
        self.standing = cost_of(&self.run, owner).map(|cost| Standing {
            owner: owner.map(|(name, trigger)| (name.clone(), trigger)),
            cost,
            peers: peers.into(),
        });
        Ok(())
    }
}

fn steps(calls: &[PricedCall]) -> Vec<Step> {
    let (mut steps, mut has_compacted) = (Vec::<Step>::new(), false);
    for call in calls.iter().filter(|call| call.task.is_none()) {
        let tokens = call.slice.usage.tokens.prompt();
        if call.compaction {
            has_compacted = true;
        } else if tokens > 0 {
            // A subagent's compaction leaves this thread as large as it was.
            let has_shrunk = steps.last().is_none_or(|last| tokens < last.tokens);
            let follows_compaction = std::mem::take(&mut has_compacted) && has_shrunk;
            steps.push(Step { tokens, miss: call.miss, follows_compaction });
        }
    }
    steps
}

fn owner_of<'a>(run: &'a Run, slice: &Slice) -> Option<(&'a Name, Trigger)> {
    run.owner(slice).map(|(owner, trigger)| (&owner.name, trigger))
}

/// What the run adds to the owner's row in a report.
fn cost_of(run: &Run, owner: Option<(&Name, Trigger)>) -> Option<Money> {
    let owned =
        run.slices.iter().filter(|slice| run.kind != Kind::Unrecorded && owner_of(run, slice) == owner);
    owned.filter_map(|slice| slice.usage.cost).reduce(|sum, cost| sum + cost)
}

/// Without calls, all of one kind of subagent under one skill are taken for one task.
fn slices_as_calls(run: &Run) -> Vec<PricedCall> {
    let call = |slice: &Slice| PricedCall {
        time: run.started,
        task: slice
            .agent
            .as_deref()
            .map(|agent| Key::of(agent).and(slice.skill.as_deref().unwrap_or_default())),
        slice: slice.clone(),
        compaction: false,
        tier: Tier::Standard,
        miss: None,
        caller: None,
    };
    run.slices.iter().map(call).collect()
}

//! Choosing what is worth saying.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Evidence, Growth, Sign, Toll, mcp_server, startup, subagents};
use crate::model::{Money, Name, RunId, Trigger};
use crate::pricing::Prices;

/// A smaller saving is not worth a change of habit.
const LEAST_SHARE: f64 = 0.02;
const LEAST_SAVING: Money = Money::from_dollars(0.01);
/// A tool dominates with this part of what all tools cost, if that is also this part of the whole.
const DOMINANT_AMONG_TOOLS: f64 = 0.3;
const DOMINANT_IN_ALL: f64 = 0.05;

#[derive(Debug)]
pub struct Advice {
    pub topic: Topic,
    /// The most that following it could have saved.
    pub saving: Money,
    pub toll: Toll,
    /// The client in which it cost most.
    pub client: Name,
}

#[derive(Debug)]
pub enum Topic {
    Sign(Sign),
    /// With its usual size in tokens, lately.
    Startup {
        tokens: u64,
        growth: Option<Growth>,
    },
    /// One tool, or all of an MCP server's. `share` is of what all tools cost.
    Tool {
        name: Name,
        is_server: bool,
        uses: u64,
        share: f64,
    },
    Subagents {
        model: Name,
        cheaper: Name,
    },
    /// With the owner whose runs went furthest, its median, and how many of the runs are its.
    Outliers {
        name: Name,
        trigger: Trigger,
        usual: Money,
        runs: u64,
    },
}

impl Advice {
    pub fn id(&self) -> &'static str {
        match self.topic {
            Topic::Sign(Sign::IdleMiss) => "cache-idle",
            Topic::Sign(Sign::ModelMiss) => "cache-model",
            Topic::Sign(Sign::OtherMiss) => "cache-other",
            Topic::Sign(Sign::DeepCommand) => "history-commands",
            Topic::Sign(Sign::DeepPrompt) => "history-prompts",
            Topic::Sign(Sign::LongContext) => "long-context",
            Topic::Sign(Sign::Tier) => "tier",
            Topic::Startup { .. } => "startup",
            Topic::Tool { .. } => "tool",
            Topic::Subagents { .. } => "subagent-model",
            Topic::Outliers { .. } => "outliers",
        }
    }

    /// The runs that show it best.
    pub fn runs(&self) -> impl Iterator<Item = RunId> {
        self.toll.dearest.iter().map(|&(_, run)| run)
    }

    /// For a cost of which all could have been saved, from its parts in each client.
    fn of_tolls<'a>(topic: Topic, tolls: impl Iterator<Item = (&'a Name, &'a Toll)>) -> Option<Self> {
        let (mut toll, mut clients) = (Toll::default(), BTreeMap::<&Name, Money>::new());
        for (client, part) in tolls {
            toll.merge(part);
            *clients.entry(client).or_default() += part.cost;
        }
        let client = clients.into_iter().max_by_key(|&(_, cost)| cost)?.0.clone();
        Some(Self { topic, saving: toll.cost, toll, client })
    }
}

pub(super) fn all(evidence: &Evidence, prices: &Prices) -> Vec<Advice> {
    let of_sign = |sign: Sign| {
        let tolls = evidence.signs.iter().filter(|((_, its), _)| *its == sign);
        Advice::of_tolls(Topic::Sign(sign), tolls.map(|((client, _), toll)| (client, toll)))
    };
    let others =
        [startup::advice(evidence), tool(evidence), subagents::advice(evidence, prices), outliers(evidence)];
    let mut advice: Vec<Advice> = Sign::ALL.map(of_sign).into_iter().chain(others).flatten().collect();
    let whole = evidence.usage.cost.unwrap_or_default();
    advice
        .retain(|advice| advice.saving >= LEAST_SAVING && advice.saving.share_of(whole) >= Some(LEAST_SHARE));
    advice.sort_by_key(|advice| Reverse(advice.saving));
    advice
}

fn tool(evidence: &Evidence) -> Option<Advice> {
    fn source(tool: &str) -> (&str, bool) {
        mcp_server(tool).map_or((tool, false), |server| (server, true))
    }
    let mut sums = BTreeMap::<_, (Money, u64)>::new();
    for ((_, name), (uses, toll)) in &evidence.tools {
        let sum = sums.entry(source(name)).or_default();
        *sum = (sum.0 + toll.cost, sum.1.saturating_add(*uses));
    }
    let all_tools: Money = sums.values().map(|&(cost, _)| cost).sum();
    let (dearest, (cost, uses)) = sums.into_iter().max_by_key(|&(_, sum)| sum)?;
    let share = cost.share_of(all_tools).filter(|&share| share >= DOMINANT_AMONG_TOOLS)?;
    cost.share_of(evidence.usage.cost?).filter(|&share| share >= DOMINANT_IN_ALL)?;
    let tolls = evidence.tools.iter().filter(|((_, name), _)| source(name) == dearest);
    let topic = Topic::Tool { name: dearest.0.into(), is_server: dearest.1, uses, share };
    Advice::of_tolls(topic, tolls.map(|((client, _), (_, toll))| (client, toll)))
}

fn outliers(evidence: &Evidence) -> Option<Advice> {
    let ((_, name, trigger), (usual, worst)) =
        evidence.outliers.iter().max_by_key(|(_, (_, toll))| toll.cost)?;
    let topic = Topic::Outliers { name: name.clone(), trigger: *trigger, usual: *usual, runs: worst.runs };
    Advice::of_tolls(topic, evidence.outliers.iter().map(|((client, ..), (_, toll))| (client, toll)))
}

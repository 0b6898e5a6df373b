//! Why some runs cost what they did, and what to change: `docs/why.md` has the rules.
//!
//! An [`Inquiry`] sums runs into [`Evidence`]. [`Why`] is made from that alone, so a server can do the summing.

mod advice;
mod evidence;
mod inquiry;
mod startup;
mod subagents;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;

pub use advice::{Advice, Topic};
pub use evidence::{DEEP_HISTORY, EXAMPLES, Evidence, FAR_ABOVE, Sign, Toll};
pub use inquiry::Inquiry;
pub use startup::{Growth, LEAN_STARTUP};

use super::Query;
use crate::ledger::Order;
use crate::model::{Cause, Causes, Money, Name, ToolCost, Usage};
use crate::pricing::Prices;

pub struct Why {
    pub runs: u64,
    pub usage: Usage,
    pub unpriced_models: BTreeSet<Name>,
    /// Dearest first.
    pub tools: Vec<ToolCost>,
    /// Each MCP server's tools together, dearest first.
    pub servers: Vec<ToolCost>,
    /// Largest saving first. The savings overlap.
    pub advice: Vec<Advice>,
}

impl Why {
    pub fn gather(query: &Query) -> Result<Self> {
        let mut inquiry = Inquiry::new(query);
        query.each(Order::Any, |run| {
            inquiry.add(run);
            Ok(())
        })?;
        Ok(Self::of(inquiry.finish(), &query.config.prices))
    }

    pub fn of(evidence: Evidence, prices: &Prices) -> Self {
        let tools = || evidence.tools.iter().map(|((_, name), (uses, toll))| (name, *uses, toll));
        let cost = |name: &str, uses, toll: &Toll| ToolCost {
            name: name.into(),
            uses,
            tokens: toll.tokens,
            cost: toll.cost,
        };
        Self {
            runs: evidence.runs,
            usage: evidence.usage,
            tools: dearest_tools(tools().map(|(name, uses, toll)| cost(name, uses, toll))),
            servers: dearest_tools(
                tools().filter_map(|(name, uses, toll)| Some(cost(mcp_server(name)?, uses, toll))),
            ),
            advice: advice::all(&evidence, prices),
            unpriced_models: evidence.unpriced_models,
        }
    }
}

/// The sum for each name, dearest first.
pub fn dearest_tools(tools: impl IntoIterator<Item = ToolCost>) -> Vec<ToolCost> {
    let mut sums = Vec::new();
    tools.into_iter().for_each(|tool| tool.add_to(&mut sums));
    sums.sort_by_key(|tool| Reverse((tool.cost, tool.tokens)));
    sums
}

/// The causes that cost anything, largest first.
pub fn largest_causes(causes: &Causes) -> Vec<(Cause, Money)> {
    let mut parts: Vec<_> = causes.iter().filter(|&(_, cost)| cost > Money::ZERO).collect();
    parts.sort_by_key(|&(_, cost)| Reverse(cost));
    parts
}

pub fn mcp_server(tool: &str) -> Option<&str> {
    Some(tool.strip_prefix("mcp__")?.split_once("__")?.0)
}

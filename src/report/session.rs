//! One session: its runs, and what they come to.

use anyhow::Result;

use super::{Filter, Query, dearest_tools};
use crate::ledger::Order;
use crate::model::{Money, Name, Run, Time, ToolCost, Usage};

pub struct Session {
    pub id: Name,
    /// Oldest first, each with the budget that it went over.
    pub runs: Vec<(Run, Option<Money>)>,
    pub usage: Usage,
    /// Dearest first.
    pub tools: Vec<ToolCost>,
    /// From the first run's start to the last call.
    pub span: (Time, Time),
}

impl Session {
    /// `None` if the filters select none of its runs.
    pub fn of(query: &Query, id: &Name) -> Result<Option<Self>> {
        let mut runs = Vec::new();
        let query = query.with_filter(Filter { sessions: vec![id.clone()], ..query.filter.clone() });
        query.each_with_overrun(Order::OldestFirst, |run, overrun| {
            runs.push((run, overrun));
            Ok(())
        })?;
        let slices = || runs.iter().flat_map(|(run, _)| &run.slices);
        let usage = slices().map(|slice| &slice.usage).sum();
        let tools = dearest_tools(slices().flat_map(|slice| slice.tools.iter().cloned()));
        let span =
            runs.first().map(|(run, _)| run.started).zip(runs.iter().map(|(run, _)| run.ended()).max());
        Ok(span.map(|span| Self { id: id.clone(), runs, usage, tools, span }))
    }
}

//! The selected runs in a chosen order, a page at a time.

use anyhow::Result;

use super::Sum;
use crate::ledger::Order;
use crate::model::{Name, Run};
use crate::report::{Direction, Query};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum SortBy {
    Command,
    #[default]
    Cost,
    Started,
    User,
    Project,
    Client,
    Calls,
    Tokens,
    Time,
}

impl SortBy {
    /// Names go upwards, and figures downwards.
    pub fn usual_direction(self) -> Direction {
        match self {
            Self::Command | Self::User | Self::Project | Self::Client => Direction::Asc,
            _ => Direction::Desc,
        }
    }

    /// `None` where the run has no such value.
    fn key(self, run: &Run) -> Option<(i64, Name)> {
        let name = |name: &Name| (0, name.clone());
        let figure = |figure: i64| (figure, Name::default());
        let count = |count: u64| Some(figure(i64::try_from(count).unwrap_or(i64::MAX)));
        match self {
            Self::Command => run.invocations().next().map(|(invoked, _)| name(&invoked.name)),
            Self::Cost => run.cost().map(|cost| figure(cost.0)),
            Self::Started => Some(figure(run.started.0)),
            Self::User => run.user.as_ref().map(name),
            Self::Project => run.project.as_ref().map(name),
            Self::Client => Some(name(&run.client)),
            Self::Calls => count(run.usage().calls),
            Self::Tokens => count(run.usage().tokens.total()),
            Self::Time => run.duration_ms.map(figure),
        }
    }
}

pub struct RunList {
    pub sort: SortBy,
    pub direction: Direction,
    /// From 1.
    pub page: usize,
    pub pages: usize,
    pub runs: Vec<Run>,
    /// Of all pages.
    pub total: Sum,
}

impl RunList {
    const PAGE_LENGTH: usize = 100;

    /// What is unknown comes last either way, and the newest first among equals. A page beyond the
    /// last is the last.
    pub fn gather(query: &Query, sort: SortBy, direction: Direction, page: usize) -> Result<Self> {
        let (mut places, mut total) = (Vec::new(), Sum::default());
        query.each(Order::Any, |run| {
            places.push((sort.key(run), run.started, run.id));
            total.add(run, &run.usage());
            Ok(())
        })?;
        places.sort_unstable_by(|a, b| {
            let by_key = if direction == Direction::Asc { a.0.cmp(&b.0) } else { b.0.cmp(&a.0) };
            a.0.is_none().cmp(&b.0.is_none()).then(by_key).then((b.1, b.2).cmp(&(a.1, a.2)))
        });
        let pages = places.len().div_ceil(Self::PAGE_LENGTH).max(1);
        let page = page.clamp(1, pages);
        let mut runs = Vec::new();
        for &(.., id) in places.iter().skip((page - 1) * Self::PAGE_LENGTH).take(Self::PAGE_LENGTH) {
            runs.extend(query.run(id)?.and_then(|mut run| query.filter.narrow(&mut run).then_some(run)));
        }
        Ok(Self { sort, direction, page, pages, runs, total })
    }
}

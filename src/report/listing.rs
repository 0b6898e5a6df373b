//! The first so many of a stream of runs, in a chosen order.

use std::cmp::Ordering;

use super::Direction;
use crate::model::{Name, Run};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum SortBy {
    #[default]
    Time,
    Cost,
    Duration,
    Calls,
    Tokens,
    Command,
    User,
    Project,
    Client,
}

/// A figure, or else a name; `None` where a run has no such value.
type Place = Option<(i64, Name)>;

impl SortBy {
    /// Times and names go upwards, and amounts downwards.
    pub fn usual_direction(self) -> Direction {
        match self {
            Self::Cost | Self::Duration | Self::Calls | Self::Tokens => Direction::Desc,
            Self::Time | Self::Command | Self::User | Self::Project | Self::Client => Direction::Asc,
        }
    }

    fn place(self, run: &Run) -> Place {
        let name = |name: &Name| (0, name.clone());
        let figure = |figure: i64| (figure, Name::default());
        let count = |count: u64| Some(figure(i64::try_from(count).unwrap_or(i64::MAX)));
        match self {
            Self::Time => Some(figure(run.started.0)),
            Self::Cost => run.cost().map(|cost| figure(cost.0)),
            Self::Duration => run.duration_ms.map(figure),
            Self::Calls => count(run.usage().calls),
            Self::Tokens => count(run.usage().tokens.total()),
            Self::Command => run.invocations().next().map(|(invoked, _)| name(&invoked.name)),
            Self::User => run.user.as_ref().map(name),
            Self::Project => run.project.as_ref().map(name),
            Self::Client => Some(name(&run.client)),
        }
    }
}

/// Each run has a `T` with it, which is handed back.
pub struct Listing<T> {
    sort: SortBy,
    direction: Direction,
    limit: usize,
    runs: Vec<(Place, Box<(Run, T)>)>,
}

impl<T> Listing<T> {
    pub fn new(sort: SortBy, direction: Direction, limit: usize) -> Self {
        Self { sort, direction, limit, runs: Vec::new() }
    }

    pub fn add(&mut self, run: Run, with: T) {
        self.runs.push((self.sort.place(&run), Box::new((run, with))));
        if self.runs.len() > self.limit.saturating_mul(2) {
            self.keep_the_first();
        }
    }

    /// What is unknown comes last in either direction, and equals go by their start.
    pub fn finish(mut self) -> Vec<(Run, T)> {
        self.keep_the_first();
        self.runs.into_iter().map(|(_, listed)| *listed).collect()
    }

    fn keep_the_first(&mut self) {
        let turn: fn(Ordering) -> Ordering = match self.direction {
            Direction::Asc => std::convert::identity,
            Direction::Desc => Ordering::reverse,
        };
        self.runs.sort_by(|(a, one), (b, other)| {
            let by_start = || (one.0.started, one.0.id).cmp(&(other.0.started, other.0.id));
            a.is_none().cmp(&b.is_none()).then_with(|| turn(a.cmp(b).then_with(by_start)))
        });
        self.runs.truncate(self.limit);
    }
}

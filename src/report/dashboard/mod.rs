//! What the dashboard shows, gathered in two passes over the runs: the first finds the days and the
//! dearest commands, and the second follows those through time.

mod periods;
mod timeline;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::periods::{Days, Periods};
pub use self::timeline::{Timeline, Trend};
use super::{Along, By, Dearest, Filter, Grouping, Label, Query, Report, Row, Samples, Side, Sides, Use};
use crate::ledger::Order;
use crate::model::{Money, Name, Run, Time};

const BREAKDOWNS: [By; 5] = [By::Team, By::User, By::Project, By::Client, By::Model];
const LISTED_COMMANDS: usize = 200;
/// As many as the eye can tell apart by colour.
const MAIN_COMMANDS: usize = 6;
const DEAREST_RUNS: usize = 10;

pub struct Dashboard {
    pub days: Days,
    pub whole: Totals,
    /// By team, user, project, client and model.
    pub breakdowns: Vec<Report>,
    pub dearest: Vec<Run>,
    /// The main commands, then the rest; [`Label::None`] stands for all other commands.
    pub series: Vec<Label>,
    pub timelines: Vec<Timeline>,
    /// One for each of the first rows of `whole.commands`.
    pub trends: Vec<Trend>,
    /// One for each of the main commands.
    pub versions: Vec<Sides>,
    pub movement: Option<Movement>,
}

pub struct Totals {
    pub commands: Report,
    pub users: u64,
}

/// The recent period against the previous one.
pub struct Movement {
    pub periods: Periods,
    pub previous: Totals,
    pub recent: Totals,
    /// When the ledger's first run started, whatever the filters.
    pub records_begin: Time,
}

struct Summing<'a> {
    commands: Grouping<'a>,
    users: FxHashSet<Name>,
}

impl<'a> Summing<'a> {
    fn new(query: &'a Query<'a>) -> Self {
        Self { commands: Grouping::new(query, &[By::Command]), users: FxHashSet::default() }
    }

    fn add(&mut self, run: &Run) {
        self.commands.add(run);
        self.users.extend(run.user.clone());
    }

    fn finish(self) -> Totals {
        Totals { commands: self.commands.finish(), users: self.users.len() as u64 }
    }
}

impl Dashboard {
    /// `None` when the query selects nothing.
    pub fn gather(query: &Query, now: Time) -> Result<Option<Self>> {
        let mut whole = Summing::new(query);
        let mut breakdowns = BREAKDOWNS.map(|key| Grouping::new(query, &[key]));
        let mut dearest = Dearest::new(DEAREST_RUNS);
        let (mut first, mut last) = (Time::MAX, Time::MIN);
        query.each(Order::Any, |run| {
            whole.add(&run);
            breakdowns.iter_mut().for_each(|breakdown| breakdown.add(&run));
            dearest.add(&run);
            (first, last) = (first.min(run.started), last.max(run.started));
            Ok(())
        })?;
        if first > last {
            return Ok(None);
        }
        let (whole, zone) = (whole.finish(), query.filter.zone);
        let records_begin = query.ledger.first_start()?.unwrap_or(first);
        let runs = Days { first: zone.date(first), last: zone.date(last) };
        let mut days = periods::chosen_days(&query.filter, runs, now);
        days.first = days.first.max(zone.date(records_begin));
        let main = main_commands(&whole.commands).map(|row| row.labels[0].clone());
        let series: Vec<_> = main.chain([Label::None, Label::Prompts, Label::Unrecorded]).collect();
        let mut dashboard = Self {
            days,
            breakdowns: breakdowns.map(Grouping::finish).into(),
            dearest: dearest.finish(),
            timelines: Timeline::covering(days, series.len()),
            trends: vec![Trend::new(days); whole.commands.rows.len().min(LISTED_COMMANDS)],
            versions: main_commands(&whole.commands).map(|_| Sides::default()).collect(),
            movement: None,
            series,
            whole,
        };
        let periods =
            Periods::choose(&query.filter, runs, now).filter(|periods| records_begin < periods.previous.1);
        let [previous, recent] = dashboard.follow(query, periods)?;
        dashboard.movement = periods.map(|periods| Movement { periods, previous, recent, records_begin });
        Ok(Some(dashboard))
    }

    /// Fills the timelines, trends and versions, and sums up the previous and the recent period.
    fn follow(&mut self, query: &Query, periods: Option<Periods>) -> Result<[Totals; 2]> {
        let (since, until) = query.filter.period;
        let earliest = periods.map_or(since, |periods| periods.previous.0.min(since));
        let filter = Filter { period: (earliest, until), ..query.filter.clone() };
        let wider = Query { filter, owner: query.owner.clone(), ..*query };
        let listed = self.whole.commands.rows.iter().take(self.trends.len()).enumerate();
        let listed: FxHashMap<_, _> = listed.map(|(place, row)| (row.labels[0].clone(), place)).collect();
        let mut sums = [Summing::new(query), Summing::new(query)];
        wider.each(Order::Any, |run| {
            let compared = periods.iter().flat_map(|periods| [periods.previous, periods.recent]);
            for (sum, (start, end)) in sums.iter_mut().zip(compared) {
                if (start..end).contains(&run.started) {
                    sum.add(&run);
                }
            }
            if run.started >= since {
                self.add_to_history(query, &run, &listed);
                self.add_to_versions(&run);
            }
            Ok(())
        })?;
        Ok(sums.map(Summing::finish))
    }

    fn add_to_history(&mut self, query: &Query, run: &Run, listed: &FxHashMap<Label, usize>) {
        let day = query.filter.zone.date(run.started);
        for slice in &run.slices {
            let label = By::Command.label(query, run, slice);
            let series = self.series_of(&label);
            self.timelines.iter_mut().for_each(|timeline| timeline.add(day, series, &slice.usage));
            if let Some((&place, cost)) = listed.get(&label).zip(slice.usage.cost) {
                self.trends[place].add(day, cost);
            }
        }
    }

    fn add_to_versions(&mut self, run: &Run) {
        for used in Use::all_in(run) {
            let series = self.series_of(&Label::Command(used.invoked.name.clone(), used.trigger));
            if let Some(versions) = self.versions.get_mut(series) {
                versions.add(used, used.side(Along::Version));
            }
        }
    }

    /// Where in [`Dashboard::series`] a command belongs.
    pub fn series_of(&self, label: &Label) -> usize {
        let place = |wanted: &Label| self.series.iter().position(|series| series == wanted);
        place(label).or_else(|| place(&Label::None)).unwrap_or_default()
    }
}

/// The dearest commands and skills that have a cost per run.
pub fn main_commands(report: &Report) -> impl Iterator<Item = &Row> {
    let is_main =
        |row: &&Row| matches!(row.labels[0], Label::Command(..)) && !row.tally.costs.values().is_empty();
    report.rows.iter().filter(is_main).take(MAIN_COMMANDS)
}

impl Side {
    pub fn costs(&self) -> Samples<Money> {
        self.costs.iter().copied().map(Money).collect::<Vec<_>>().into()
    }
}

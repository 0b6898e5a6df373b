//! What the dashboard's pages show. One pass over the selected runs feeds every section.

mod movement;
mod periods;
mod run_list;
mod sums;
mod timeline;
mod versions;

use std::rc::Rc;
use std::thread;

use anyhow::{Result, anyhow};

use self::movement::Totalling;
pub use self::movement::{Movement, Totals};
pub use self::periods::{Days, Periods};
pub use self::run_list::{RunList, SortBy};
pub use self::sums::{Sum, Sums};
pub use self::timeline::{Bar, Daily, Stretch, Timeline};
pub use self::versions::{AllVersions, Versions};
use super::{By, Dearest, Inquiry, Label, Query, Row, Why};
use crate::ledger::{Ledger, Order, StoredRun};
use crate::model::{Run, Slice, Time};

/// As many as the eye can tell apart by colour.
const MAIN_COMMANDS: usize = 6;
const DEAREST_RUNS: usize = 10;

pub struct Dashboard {
    /// `None` when the query selects no run.
    pub days: Option<Days>,
    pub whole: Rc<Totals>,
    pub daily: Daily,
    /// By team, user, project, client and model.
    pub breakdowns: [(By, Sums); 5],
    pub dearest: Vec<Run>,
    pub versions: AllVersions,
    pub why: Why,
    pub movement: Movement,
}

impl Dashboard {
    /// `also` sees each run as [`Query::each_stored`] gives it. With `twin`, a second connection to the
    /// query's ledger, the period before a chosen one is read meanwhile.
    pub fn gather(
        query: &Query,
        twin: Option<Ledger>,
        now: Time,
        also: impl FnMut(&StoredRun),
    ) -> Result<Self> {
        let Query { config, filter, owner, .. } = query;
        let records_begin = query.ledger.first_start()?.map(|first| filter.zone.date(first));
        let is_on_record = |periods: &Periods| {
            records_begin.is_some_and(|begin| begin <= filter.zone.date(periods.previous.0))
        };
        let chosen = Periods::chosen(filter, now);
        let (mut dashboard, previous) = thread::scope(|scope| {
            let previous = chosen.filter(is_on_record).zip(twin).map(|(periods, twin)| {
                scope.spawn(move || {
                    let query = Query { ledger: &twin, config, filter: filter.clone(), owner: owner.clone() };
                    Totals::of(&query, periods.previous)
                })
            });
            let dashboard = Self::read(query, also)?;
            let previous =
                previous.map(|it| it.join().map_err(|_| anyhow!("cannot read the earlier runs"))?);
            anyhow::Ok((dashboard, previous.transpose()?))
        })?;
        let Some((runs, begin)) = dashboard.days.zip(records_begin) else { return Ok(dashboard) };
        let days = periods::chosen_days(filter, runs, now);
        dashboard.days = Some(Days { first: days.first.max(begin), ..days });
        dashboard.movement = match chosen.or_else(|| Periods::latest(filter, runs, now)) {
            Some(periods) if is_on_record(&periods) => Movement::Between {
                periods,
                previous: previous.map_or_else(|| Totals::of(query, periods.previous), Ok)?.into(),
                recent: match chosen {
                    Some(_) => Rc::clone(&dashboard.whole),
                    None => Totals::of(query, periods.recent)?.into(),
                },
            },
            Some(periods) if begin <= Days::of(periods.previous, filter.zone).last => {
                Movement::ShortBase(periods, begin)
            }
            _ => Movement::Unknown,
        };
        Ok(dashboard)
    }

    fn read(query: &Query, mut also: impl FnMut(&StoredRun)) -> Result<Self> {
        let (filter, idle) = (&query.filter, Slice::default());
        let (mut whole, mut dearest) = (Totalling::new(query), Dearest::new(DEAREST_RUNS));
        let (mut daily, mut versions) = (Daily::default(), AllVersions::default());
        let mut inquiry = Inquiry::new(query);
        let [mut teams, mut projects, mut clients, mut models]: [Sums; 4] = Default::default();
        query.each_lent(Order::Any, |stored| {
            also(stored);
            let run = &mut stored.run;
            query.rename(run);
            // As in `compare`, a skill's uses inside other commands count too.
            run.slices.retain(|slice| filter.selects_model(&slice.model));
            if filter.models.is_empty() || !run.slices.is_empty() {
                versions.add(filter, run);
            }
            if !filter.narrow(run) {
                return Ok(());
            }
            let usage = run.usage();
            whole.add(run);
            dearest.add(run);
            inquiry.add(run);
            daily.0.entry(filter.zone.date(run.started)).or_default().add(query, run, &usage);
            projects.entry(By::Project.label(query, run, &idle)).add(run, &usage);
            clients.entry(By::Client.label(query, run, &idle)).add(run, &usage);
            for slice in &run.slices {
                models.entry(By::Model.label(query, run, slice)).add(run, &slice.usage);
            }
            Ok(())
        })?;
        let users = daily.span().map(|days| daily.sum(days).users).unwrap_or_default();
        for (user, sum) in users.iter() {
            let team = if let Label::Name(user) = user { query.config.team(user) } else { None };
            teams.entry(team.map_or(Label::None, Label::Name)).merge(sum);
        }
        Ok(Self {
            days: daily.span(),
            whole: whole.finish().into(),
            daily,
            breakdowns: [
                (By::Team, teams),
                (By::User, users),
                (By::Project, projects),
                (By::Client, clients),
                (By::Model, models),
            ],
            dearest: dearest.finish(),
            versions,
            why: Why::of(inquiry.finish(), &query.config.prices),
            movement: Movement::Unknown,
        })
    }

    /// The dearest commands and skills, which each have a colour.
    pub fn main_commands(&self) -> impl Iterator<Item = &Row> {
        let is_main = |row: &&Row| matches!(row.labels[0], Label::Command(..)) && row.tally.usage.calls > 0;
        self.whole.commands.rows.iter().filter(is_main).take(MAIN_COMMANDS)
    }
}

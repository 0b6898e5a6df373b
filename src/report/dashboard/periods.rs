//! The days that a dashboard covers, and the two periods that its changes compare.

use chrono::{NaiveDate, TimeDelta};

use crate::model::Time;
use crate::report::{Filter, Moment, Zone};

/// Whole weeks, so that both periods have as many weekends.
const USUAL_LENGTHS: [i64; 3] = [28, 14, 7];

/// Both ends count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Days {
    pub first: NaiveDate,
    pub last: NaiveDate,
}

impl Days {
    fn ending(last: NaiveDate, count: i64) -> Option<Self> {
        Some(Self { first: last.checked_sub_signed(TimeDelta::days(count - 1))?, last })
    }

    pub fn one(day: NaiveDate) -> Self {
        Self { first: day, last: day }
    }

    pub fn of((start, end): (Time, Time), zone: Zone) -> Self {
        Self { first: zone.date(start), last: zone.date(end.plus_ms(-1)) }
    }

    pub fn count(self) -> i64 {
        (self.last - self.first).num_days() + 1
    }

    /// As many days, right after these.
    pub fn after(self) -> Option<Self> {
        Self::ending(self.last.checked_add_signed(TimeDelta::days(self.count()))?, self.count())
    }

    /// As many days, right before these.
    pub fn before(self) -> Option<Self> {
        Self::ending(self.first.pred_opt()?, self.count())
    }

    pub fn times(self, zone: Zone) -> (Time, Time) {
        (Moment::Date(self.first).as_start(zone), Moment::Date(self.last).as_end(zone))
    }
}

/// Two periods of one length, one after the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Periods {
    pub previous: (Time, Time),
    pub recent: (Time, Time),
}

impl Periods {
    /// Without `--since` there is nothing before the runs, so their last whole days are set against
    /// those before, if there are two.
    pub(super) fn latest(filter: &Filter, runs: Days, now: Time) -> Option<Self> {
        let (zone, (Time::MIN, until)) = (filter.zone, filter.period) else { return None };
        let last = runs.last.min(zone.date(until.min(now)).pred_opt()?);
        let half = Some(Days { last, ..runs }.count() / 2).filter(|&half| half > 0)?;
        let length = USUAL_LENGTHS.into_iter().find(|&length| length <= half).unwrap_or(half);
        Self::up_to(Days::ending(last, length)?, zone)
    }

    /// With `--since`, the chosen period and the one before it.
    pub(super) fn chosen(filter: &Filter, now: Time) -> Option<Self> {
        let (zone, (since, until)) = (filter.zone, filter.period);
        let end = Some(until.min(now)).filter(|&end| since != Time::MIN && since < end)?;
        let days = Days::of((since, end), zone);
        if days.times(zone).0 == since && days.times(zone).1 <= until {
            return Self::up_to(days, zone);
        }
        // A period such as `7d` begins or ends in the middle of a day.
        Some(Self { previous: (since.plus_ms(since.0 - end.0), since), recent: (since, end) })
    }

    fn up_to(recent: Days, zone: Zone) -> Option<Self> {
        Some(Self { previous: recent.before()?.times(zone), recent: recent.times(zone) })
    }
}

/// From `--since` to `--until` or today; without `--since`, the days of the runs.
pub(super) fn chosen_days(filter: &Filter, runs: Days, now: Time) -> Days {
    match filter.period {
        (Time::MIN, _) => runs,
        (since, until) => {
            let days = Days::of((since, until.min(now)), filter.zone);
            Days { last: days.last.max(runs.last), ..days }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: &str = "2026-04-10T15:00:00Z";

    fn days(first: &str, last: &str) -> Days {
        Days { first: first.parse().unwrap(), last: last.parse().unwrap() }
    }

    fn choose(period: (Time, Time), runs: Days) -> Option<Periods> {
        let (filter, now) = (Filter { zone: berlin(), period, ..Filter::default() }, Time::parse(NOW)?);
        Periods::chosen(&filter, now).or_else(|| Periods::latest(&filter, runs, now))
    }

    fn berlin() -> Zone {
        "Europe/Berlin".parse().unwrap()
    }

    fn periods(previous: Days, recent: Days) -> Option<Periods> {
        Some(Periods { previous: previous.times(berlin()), recent: recent.times(berlin()) })
    }

    #[test]
    fn all_time_compares_its_last_whole_weeks_or_days() {
        let of = |first, last| choose((Time::MIN, Time::MAX), days(first, last));
        assert_eq!(
            of("2023-01-01", "2026-04-10"),
            periods(days("2026-02-13", "2026-03-12"), days("2026-03-13", "2026-04-09"))
        );
        assert_eq!(
            of("2026-01-01", "2026-01-20"),
            periods(days("2026-01-07", "2026-01-13"), days("2026-01-14", "2026-01-20"))
        );
        assert_eq!(
            of("2026-01-01", "2026-01-05"),
            periods(days("2026-01-02", "2026-01-03"), days("2026-01-04", "2026-01-05"))
        );
        assert_eq!(of("2026-01-01", "2026-01-01"), None);
        assert_eq!(of("2026-04-10", "2026-04-10"), None);
    }

    #[test]
    fn a_chosen_period_goes_by_days_across_a_clock_change_and_stops_today() {
        let (week, runs) = (days("2026-03-30", "2026-04-05"), days("2026-04-01", "2026-04-02"));
        assert_eq!(choose(week.times(berlin()), runs), periods(days("2026-03-23", "2026-03-29"), week));
        assert_eq!(
            choose(days("2026-04-01", "2026-04-30").times(berlin()), runs),
            periods(days("2026-03-22", "2026-03-31"), days("2026-04-01", "2026-04-10"))
        );
    }

    #[test]
    fn days_ago_go_by_the_clock() {
        let ago = |days: i64| Time::parse(NOW).unwrap().plus_ms(-days * 86_400_000);
        assert_eq!(
            choose((ago(7), Time::MAX), days("2026-04-05", "2026-04-10")),
            Some(Periods { previous: (ago(14), ago(7)), recent: (ago(7), ago(0)) })
        );
    }
}

//! The ends of a period, as people write them.

use std::str::FromStr;

use chrono::{DateTime, Days, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone};

use super::Zone;
use crate::model::{DAY_MS, Time};

const UNITS_MS: [(char, i64); 3] = [('h', DAY_MS / 24), ('d', DAY_MS), ('w', 7 * DAY_MS)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Date(NaiveDate),
    /// By its first day.
    Month(NaiveDate),
    /// A time of day with no offset, which is in the report's zone.
    Minute(NaiveDateTime),
    Instant(Time),
    Today,
    Yesterday,
    MillisecondsAgo(i64),
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let ago = |(unit, ms): (char, i64)| {
            let count: u32 = text.strip_suffix(unit)?.parse().ok()?;
            Some(Self::MillisecondsAgo(i64::from(count) * ms))
        };
        let moment = match text.as_str() {
            "today" => Some(Self::Today),
            "yesterday" => Some(Self::Yesterday),
            _ => UNITS_MS.into_iter().find_map(ago).or_else(|| on_the_calendar(&text)),
        };
        moment.ok_or(
            "expected a date such as 2026-12-01 or 20261201, a month (2026-12), today, yesterday, \
             a span (5h, 7d, 2w) or a time (2026-12-01T14:00:00Z)",
        )
    }
}

/// Only forms that begin with the whole year: `01-02-03` could be any of three days.
fn on_the_calendar(text: &str) -> Option<Moment> {
    let date = |text: &str, form| NaiveDate::parse_from_str(text, form).ok();
    match text.find('-') {
        None if text.len() == 8 => date(text, "%Y%m%d").map(Moment::Date),
        Some(4) => {
            let instant = DateTime::parse_from_rfc3339(text).ok().map(|time| Time(time.timestamp_millis()));
            let minute = NaiveDateTime::parse_from_str(&text.replace('t', " "), "%Y-%m-%d %H:%M").ok();
            (instant.map(Moment::Instant).or(minute.map(Moment::Minute)))
                .or(date(text, "%Y-%m-%d").map(Moment::Date))
                .or(date(&format!("{text}-01"), "%Y-%m-%d").map(Moment::Month))
        }
        _ => None,
    }
}

impl Moment {
    /// The first instant of a period that begins here.
    pub fn as_start(self, zone: Zone) -> Time {
        self.span(zone, Time::now()).0
    }

    /// The first instant after a period that ends here, and includes all of this day or month.
    pub fn as_end(self, zone: Zone) -> Time {
        self.span(zone, Time::now()).1
    }

    fn span(self, zone: Zone, now: Time) -> (Time, Time) {
        let midnight = |day: NaiveDate| instant_of(day.and_time(NaiveTime::MIN), zone);
        match self {
            Self::Date(day) => (midnight(day), day.succ_opt().map_or(Time::MAX, midnight)),
            Self::Month(first) => (midnight(first), midnight(first + Months::new(1))),
            Self::Minute(local) => (instant_of(local, zone), instant_of(local + TimeDelta::minutes(1), zone)),
            Self::Instant(time) => (time, time.plus_ms(1)),
            Self::Today => Self::Date(zone.date(now)).span(zone, now),
            Self::Yesterday => Self::Date(zone.date(now) - Days::new(1)).span(zone, now),
            Self::MillisecondsAgo(ms) => (now.plus_ms(-ms), now.plus_ms(-ms)),
        }
    }
}

/// A time that daylight saving skips is taken for the one at which the clocks resume.
fn instant_of(local: NaiveDateTime, zone: Zone) -> Time {
    let minutes = (0..=24 * 60).map(|minute| local + TimeDelta::minutes(minute));
    let first = minutes.filter_map(|local| zone.from_local_datetime(&local).earliest()).next();
    Time(first.map_or(0, |start| start.timestamp_millis()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_covers_its_own_span_in_the_zone() {
        let (tokyo, now) = ("Asia/Tokyo".parse().unwrap(), Time::parse("2026-12-09T20:00:00Z").unwrap());
        for (text, start, end) in [
            ("2026-12-01", "11-30T15:00:00", "12-01T15:00:00"),
            ("20261201", "11-30T15:00:00", "12-01T15:00:00"),
            ("2026-12", "11-30T15:00:00", "12-31T15:00:00"),
            (" Today", "12-09T15:00:00", "12-10T15:00:00"),
            ("yesterday", "12-08T15:00:00", "12-09T15:00:00"),
            ("5h", "12-09T15:00:00", "12-09T15:00:00"),
            ("7d", "12-02T20:00:00", "12-02T20:00:00"),
            ("2W", "11-25T20:00:00", "11-25T20:00:00"),
            ("2026-12-01T14:00:00+01:00", "12-01T13:00:00", "12-01T13:00:00.001"),
            ("2026-12-01T14:00", "12-01T05:00:00", "12-01T05:01:00"),
        ] {
            let utc = |time| Time::parse(&format!("2026-{time}Z")).unwrap();
            assert_eq!(text.parse::<Moment>().unwrap().span(tokyo, now), (utc(start), utc(end)), "{text}");
        }
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        for text in ["01-02-03", "01/02/2026", "01122026", "202612", "2026", "5m", "-5h", "2026-13", ""] {
            assert!(text.parse::<Moment>().is_err(), "{text}");
        }
    }
}

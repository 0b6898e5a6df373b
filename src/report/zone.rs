//! The time zone in which days are formed.

use std::fmt;
use std::str::FromStr;

use chrono::{
    FixedOffset, Local, MappedLocalTime, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeZone, Timelike, Utc,
};
use jiff::Timestamp;
use jiff::tz::{self, AmbiguousOffset, TimeZoneDatabase};

use crate::model::Time;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zone {
    /// By jiff's rules, which are read on demand. chrono-tz's tables take a fifth of a hook's time to load.
    Named(&'static tz::TimeZone),
    /// The machine's, where `TZ` holds a file's path or a rule such as `CET-1CEST,M3.5.0,M10.5.0/3`.
    Local,
    Fixed(FixedOffset),
}

impl Zone {
    /// Names go to the built-in rules, since a container often has no zone files.
    pub fn local() -> Self {
        let name = std::env::var("TZ").or_else(|_| iana_time_zone::get_timezone()).unwrap_or_default();
        named(name.trim_start_matches(':')).unwrap_or(Self::Local)
    }

    pub fn date(self, time: Time) -> NaiveDate {
        time.utc().with_timezone(&self).date_naive()
    }

    /// The start of the hour, on this zone's clock.
    pub fn hour(self, time: Time) -> NaiveDateTime {
        let local = time.utc().with_timezone(&self).naive_local();
        local.date().and_hms_opt(local.hour(), 0, 0).unwrap_or(local)
    }

    /// `14:05` on the day of `now`, and `Fri 14:05` on another.
    pub fn clock(self, time: Time, now: Time) -> String {
        let form = if self.date(time) == self.date(now) { "%H:%M" } else { "%a %H:%M" };
        time.utc().with_timezone(&self).format(form).to_string()
    }

    /// `2026-12-01 14:05`.
    pub fn minute(self, time: Time) -> String {
        time.utc().with_timezone(&self).format("%Y-%m-%d %H:%M").to_string()
    }
}

fn named(name: &str) -> Option<Zone> {
    let zone = TimeZoneDatabase::bundled().get(name).ok().filter(|zone| !zone.is_unknown())?;
    // A handle to rules that the database keeps anyway.
    Some(Zone::Named(Box::leak(Box::new(zone))))
}

fn timestamp(time: &NaiveDateTime) -> Timestamp {
    let second = time.and_utc().timestamp();
    Timestamp::from_second(second).unwrap_or(if second < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

fn fixed(offset: tz::Offset) -> FixedOffset {
    FixedOffset::east_opt(offset.seconds()).unwrap_or(Utc.fix())
}

impl Default for Zone {
    fn default() -> Self {
        static UTC: tz::TimeZone = tz::TimeZone::UTC;
        Self::Named(&UTC)
    }
}

impl FromStr for Zone {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let zone = named(text).or_else(|| text.parse().ok().map(Self::Fixed));
        zone.ok_or("expected a zone such as Europe/Berlin, UTC or +05:30")
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(zone) => f.write_str(zone.iana_name().unwrap_or_default()),
            Self::Local => f.write_str("local time"),
            Self::Fixed(offset) => write!(f, "UTC{offset}"),
        }
    }
}

impl TimeZone for Zone {
    type Offset = FixedOffset;

    fn from_offset(offset: &FixedOffset) -> Self {
        Self::Fixed(*offset)
    }

    fn offset_from_local_datetime(&self, local: &NaiveDateTime) -> MappedLocalTime<FixedOffset> {
        match self {
            Self::Named(zone) => {
                match zone.to_ambiguous_timestamp(tz::Offset::UTC.to_datetime(timestamp(local))).offset() {
                    AmbiguousOffset::Unambiguous { offset } => MappedLocalTime::Single(fixed(offset)),
                    AmbiguousOffset::Fold { before, after } => {
                        MappedLocalTime::Ambiguous(fixed(before), fixed(after))
                    }
                    AmbiguousOffset::Gap { .. } => MappedLocalTime::None,
                }
            }
            Self::Local => Local.offset_from_local_datetime(local),
            Self::Fixed(offset) => MappedLocalTime::Single(*offset),
        }
    }

    fn offset_from_utc_datetime(&self, utc: &NaiveDateTime) -> FixedOffset {
        match self {
            Self::Named(zone) => fixed(zone.to_offset(timestamp(utc))),
            Self::Local => Local.offset_from_utc_datetime(utc),
            Self::Fixed(offset) => *offset,
        }
    }

    fn offset_from_local_date(&self, local: &NaiveDate) -> MappedLocalTime<FixedOffset> {
        self.offset_from_local_datetime(&local.and_time(NaiveTime::MIN))
    }

    fn offset_from_utc_date(&self, utc: &NaiveDate) -> FixedOffset {
        self.offset_from_utc_datetime(&utc.and_time(NaiveTime::MIN))
    }
}

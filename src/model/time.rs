use std::fmt;
use std::ops::Range;
use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use super::Key;

pub const DAY_MS: i64 = 86_400_000;

/// The years 2000 to 2099. A transcript's time outside them is damage.
const PLAUSIBLE_MS: Range<i64> = 946_684_800_000..4_102_444_800_000;

/// An instant, in milliseconds since 1970 UTC. Displays as RFC 3339.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    pub const MIN: Self = Self(i64::MIN);
    pub const MAX: Self = Self(i64::MAX);

    pub fn now() -> Self {
        Self(Utc::now().timestamp_millis())
    }

    pub fn from_millis(ms: i64) -> Option<Self> {
        PLAUSIBLE_MS.contains(&ms).then_some(Self(ms))
    }

    pub fn parse(rfc3339: &str) -> Option<Self> {
        Self::from_millis(DateTime::parse_from_rfc3339(rfc3339).ok()?.timestamp_millis())
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    #[must_use]
    pub fn plus_ms(self, ms: i64) -> Self {
        Self(self.0.saturating_add(ms))
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(DateTime::<Utc>::from(time).timestamp_millis())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// Oldest first, and by key at one time. Only those pairs are sorted, so all types share one sort's code.
pub fn sort_by_time<T>(items: &mut [T], when: impl Fn(&T) -> (Time, Key)) {
    items.sort_by_cached_key(when);
}

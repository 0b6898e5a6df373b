//! What a subscription says of its limits.

use std::iter::Sum;
use std::ops::AddAssign;

use smol_str::format_smolstr;

use super::{Name, Time};

pub const MINUTE_MS: i64 = 60_000;
const MINUTES_A_DAY: u32 = 24 * 60;
const NAMED_LENGTHS: [(&str, u32); 2] = [("five_hour", 5 * 60), ("seven_day", 7 * MINUTES_A_DAY)];

/// A part of a window's allowance, in millionths of a percentage point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Points(pub u64);

impl Points {
    pub const ONE: Self = Self(1_000_000);

    pub fn percent(self) -> f64 {
        self.0 as f64 / Self::ONE.0 as f64
    }
}

impl AddAssign for Points {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.saturating_add(other.0);
    }
}

impl Sum for Points {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        Self(parts.fold(0, |sum, part| sum.saturating_add(part.0)))
    }
}

/// One limit of a plan: an allowance for each window of some length.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limit {
    pub client: Name,
    pub minutes: u32,
    /// Empty for a limit on all use; else what it alone covers, such as one model.
    pub scope: Name,
}

impl Limit {
    /// The limit that [`Limit::name`] calls so, such as `five_hour` or `seven_day_opus`.
    pub fn named(client: &str, name: &str) -> Option<Self> {
        NAMED_LENGTHS.into_iter().find_map(|(length, minutes)| {
            let scope = name.strip_prefix(length)?.trim_start_matches('_');
            Some(Self { client: client.into(), minutes, scope: scope.into() })
        })
    }

    pub fn name(&self) -> Name {
        let named = NAMED_LENGTHS.iter().find(|(_, minutes)| *minutes == self.minutes);
        let (count, unit) = self.length();
        let length = named.map_or_else(|| format_smolstr!("{count}_{unit}"), |(name, _)| Name::new(name));
        if self.scope.is_empty() { length } else { format_smolstr!("{length}_{}", self.scope) }
    }

    /// `5-hour`, `7-day (opus)`.
    pub fn title(&self) -> String {
        let (count, unit) = self.length();
        if self.scope.is_empty() {
            format!("{count}-{unit}")
        } else {
            format!("{count}-{unit} ({})", self.scope)
        }
    }

    /// `5h`, `7d opus`.
    pub fn short_title(&self) -> String {
        let (count, unit) = self.length();
        format!("{count}{} {}", &unit[..1], self.scope).trim_end().to_owned()
    }

    pub fn length_ms(&self) -> i64 {
        i64::from(self.minutes) * MINUTE_MS
    }

    fn length(&self) -> (u32, &'static str) {
        let mut units = [(MINUTES_A_DAY, "day"), (60, "hour")].into_iter();
        let (size, unit) =
            units.find(|(size, _)| self.minutes.is_multiple_of(*size)).unwrap_or((1, "minute"));
        (self.minutes / size, unit)
    }
}

/// How much of a window the whole account had used, as it was read from `first` to `last`.
#[derive(Clone, Debug, PartialEq)]
pub struct LimitReading {
    pub limit: Limit,
    pub resets: Time,
    pub used: Points,
    pub first: Time,
    pub last: Time,
}

impl LimitReading {
    /// `None` where the figures cannot be a reading's.
    pub fn new(limit: Limit, used_percent: f64, resets: Time, time: Time) -> Option<Self> {
        // An account with extra usage goes past 100.
        let is_possible =
            (0.0..=1000.0).contains(&used_percent) && (1..=366 * MINUTES_A_DAY).contains(&limit.minutes);
        let used = Points((used_percent * Points::ONE.0 as f64).round() as u64);
        is_possible.then_some(Self { limit, resets, used, first: time, last: time })
    }

    /// Adds it to a list, in which a repeat of one of the latest only lengthens that one.
    pub fn add_to(self, readings: &mut Vec<Self>) {
        const LIMITS_OF_A_PLAN: usize = 4;
        let is_same = |known: &&mut Self| {
            (known.used, known.resets, &known.limit) == (self.used, self.resets, &self.limit)
        };
        match readings.iter_mut().rev().take(LIMITS_OF_A_PLAN).find(is_same) {
            Some(known) => {
                (known.first, known.last) = (known.first.min(self.first), known.last.max(self.last))
            }
            None => readings.push(self),
        }
    }
}

//! What a `token_count` says of the plan's limits.

use crate::jsonl::{Count, Raw, Stamp, Text, Wide, parse, record};
use crate::model::{Facts, Limit, LimitReading, MINUTE_MS, Name, Time};

/// The id of the limit on all use.
const GENERAL: &str = "codex";

record! {
    struct Limits<'a> {
        "limit_id" => id: Option<Text<'a>>,
        "limit_name" => name: Option<Text<'a>>,
        "primary" => primary: Option<Window<'a>>,
        "secondary" => secondary: Option<Window<'a>>,
        "credits",
        "individual_limit",
        "plan_type",
        "rate_limit_reached_type",
    }

    struct Window<'a> {
        "used_percent" required => used_percent: f64,
        "window_minutes" => minutes: Option<Count>,
        // Unix seconds; early versions give a date, or the seconds left.
        "resets_at" => resets_at: Raw<'a>,
        "resets_in_seconds" => seconds_left: Option<Count>,
    }
}

/// Limits in a shape that is not known give no reading, and cost the event's call nothing.
pub fn read(Raw(json): &Raw, time: Time, facts: &mut Facts) {
    let Ok(limits) = parse::<Limits>(json) else { return };
    let id = limits.id.as_ref().filter(|id| &***id != GENERAL);
    let scope = id.map(|id| limits.name.as_ref().unwrap_or(id).name()).unwrap_or_default();
    for window in limits.primary.iter().chain(&limits.secondary) {
        if let Some(reading) = window.reading(scope.clone(), time) {
            reading.add_to(&mut facts.readings);
        }
    }
}

impl Window<'_> {
    fn reading(&self, scope: Name, time: Time) -> Option<LimitReading> {
        // Early versions say 299 and 10,079.
        let minutes = u32::try_from(self.minutes?.0).ok()?;
        let minutes = minutes + u32::from(minutes % 60 == 59);
        let limit = Limit { client: Name::new_static("codex"), minutes, scope };
        LimitReading::new(limit, self.used_percent, self.resets(time)?, time)
    }

    fn resets(&self, time: Time) -> Option<Time> {
        if let Ok(seconds) = parse::<Wide>(self.resets_at.0) {
            return Some(Time(seconds.0.cast_signed().saturating_mul(1000)));
        }
        parse::<Stamp>(self.resets_at.0).ok().map(|stamp| stamp.0).or_else(|| {
            // To the minute, so that readings of one window agree.
            let resets = time.plus_ms(self.seconds_left?.0.cast_signed() * 1000 + MINUTE_MS / 2);
            Some(Time(resets.0 - resets.0 % MINUTE_MS))
        })
    }
}

//! A time zone as its offsets, since the server's own rules may be older, and know no `TZ` rule.

use chrono::TimeZone;

use super::sql;
use crate::model::Time;
use crate::report::Zone;

pub const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;

/// The expression for what the zone's clocks showed at a `second` in the span, as seconds since 1970.
pub fn local(second: &str, zone: Zone, (first, last): (i64, i64)) -> String {
    let offset =
        |at: i64| zone.offset_from_utc_datetime(&Time(at * 1000).utc().naive_utc()).local_minus_utc();
    let mut steps = vec![offset(first).to_string()];
    // No zone changes its clocks twice in a day.
    for day in (first..last).step_by(DAY as usize).filter(|&day| offset(day) != offset(day + DAY)) {
        let (mut before, mut after) = (day, day + DAY);
        while after - before > 1 {
            let middle = before.midpoint(after);
            *(if offset(middle) == offset(day) { &mut before } else { &mut after }) = middle;
        }
        steps.push(format!("({second} >= {after}) * ({})", offset(after) - offset(before)));
    }
    format!("{second} + {}", sql::joined(steps, " + "))
}

//! A figure against the same one of the period before.

use minijinja::{Value, context};

use crate::model::Usage;
use crate::render::human;

/// A smaller change shows as none.
const SMALLEST_CHANGE: f64 = 0.005;
/// An unpriced call may have cost so many times the mean of the priced ones.
const DEAREST_UNPRICED_CALL: f64 = 10.0;
/// So large a part of the calls, left out, can move a median.
const UNPRICED_PART_OF_A_MEDIAN: f64 = 0.05;

fn change(direction: &str, text: &str, key: Option<f64>) -> Value {
    context! { direction, text, key => key.map(|key| format!("{key:.4e}")) }
}

/// `▲ 35%`, or `new` from zero. Nothing where a figure is unknown, or both are zero.
pub fn between(previous: Option<f64>, recent: Option<f64>) -> Option<Value> {
    let rise = Some(recent? / previous? - 1.0).filter(|rise| !rise.is_nan())?;
    let size = human::percent(rise.abs());
    let (direction, text) = match rise {
        f64::INFINITY => ("level", "new".to_owned()),
        10.0.. => ("up", format!("▲ {}×", human::count((rise + 1.0).round() as u64))),
        SMALLEST_CHANGE.. => ("up", format!("▲ {size}")),
        _ if rise <= -SMALLEST_CHANGE => ("down", format!("▼ {size}")),
        _ => ("level", "± 0%".to_owned()),
    };
    Some(change(direction, &text, Some(rise.min(1e99))))
}

fn unclear() -> Option<Value> {
    Some(change("unclear", "unpriced", None))
}

pub fn is_unclear(change: &Value) -> bool {
    change.get_attr("direction").is_ok_and(|direction| direction.as_str() == Some("unclear"))
}

/// No change is claimed where the cheaper side's unpriced calls could make up half of it.
pub fn in_spend(previous: &Usage, recent: &Usage) -> Option<Value> {
    let dollars = |usage: &Usage| usage.cost.unwrap_or_default().dollars();
    let [before, lately] = [previous, recent].map(dollars);
    let is_idle = |usage: &Usage| usage.calls == 0 && usage.tokens.is_zero();
    match (is_idle(previous), is_idle(recent)) {
        (true, false) => return between(Some(0.0), Some(1.0)),
        (false, true) => return between(Some(1.0), Some(0.0)),
        _ => {}
    }
    let priced = |usage: &Usage| usage.calls.saturating_sub(usage.unpriced_calls) as f64;
    let mean_call = (before + lately) / (priced(previous) + priced(recent)).max(1.0);
    let could_hide = |side: &Usage, other: &Usage| {
        let most = side.unpriced_calls as f64 * mean_call * DEAREST_UNPRICED_CALL;
        let gap = dollars(other) - dollars(side);
        (side.cost.is_none() && !is_idle(side))
            || (side.unpriced_calls > 0 && gap >= 0.0 && most >= gap / 2.0)
    };
    if could_hide(previous, recent) || could_hide(recent, previous) {
        return unclear();
    }
    between(Some(before), Some(lately))
}

/// Each side is its median and its usage.
pub fn in_median(sides: [(Option<f64>, &Usage); 2]) -> Option<Value> {
    let is_doubtful =
        |usage: &Usage| usage.unpriced_calls as f64 > usage.calls as f64 * UNPRICED_PART_OF_A_MEDIAN;
    if sides.iter().any(|(_, usage)| is_doubtful(usage)) {
        unclear()
    } else {
        between(sides[0].0, sides[1].0)
    }
}

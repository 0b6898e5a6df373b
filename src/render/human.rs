//! Numbers and names as people read them.

use std::borrow::Cow;

use crate::model::{Money, RunId, Trigger, is_active};
pub use crate::text::{counted, grouped};

const BAR_WIDTH: usize = 8;
const LONGEST_LIST: usize = 6;

/// `$0.41`, `$1,204`; `<$0.01` rather than a zero that is none.
pub fn money(amount: Money) -> String {
    let cents = (amount.dollars() * 100.0).round() as u64;
    match cents {
        0 if amount > Money::ZERO => "<$0.01".to_owned(),
        0..100_000 => format!("${}.{:02}", cents / 100, cents % 100),
        _ => format!("${}", grouped((cents + 50) / 100)),
    }
}

/// `$4,200.50`, for what has to add up to the cent.
pub fn exact_money(amount: Money) -> String {
    let cents = (amount.dollars() * 100.0).round() as u64;
    format!("${}.{:02}", grouped(cents / 100), cents % 100)
}

/// `$0.0042`, where whole cents are too coarse.
pub fn fine_money(amount: Money) -> String {
    format!("${:.4}", amount.dollars())
}

/// `950`, `9.5k`, `182k`, `1.2M`.
pub fn count(number: u64) -> String {
    let (mut value, mut unit) = (number as f64, "");
    for larger in ["k", "M", "B", "T"] {
        if value >= 999.5 {
            (value, unit) = (value / 1000.0, larger);
        }
    }
    let decimals = usize::from(!unit.is_empty() && value < 9.95);
    format!("{value:.decimals$}{unit}")
}

/// `0.4s`, `12s`, `1m12s`, `2h05m`.
pub fn duration(ms: i64) -> String {
    let seconds = ms.saturating_add(500) / 1000;
    match seconds {
        _ if ms < 950 => format!("{:.1}s", ms as f64 / 1000.0),
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// `2nd`, `11th`.
pub fn ordinal(number: u64) -> String {
    let ending = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    grouped(number) + ending
}

/// `35%`, `0.4%`; `<0.1%` rather than a zero that is none.
pub fn percent(fraction: f64) -> String {
    match fraction * 100.0 {
        0.0 => "0%".to_owned(),
        ..0.05 => "<0.1%".to_owned(),
        percent @ (..0.95 | 99.5..99.95) => format!("{percent:.1}%"),
        percent => format!("{}%", grouped(percent.round() as u64)),
    }
}

/// A share from 0 to 1, in eighths of a character.
pub fn bar(share: f64) -> String {
    let eighths = (share.clamp(0.0, 1.0) * (BAR_WIDTH * 8) as f64).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// `a, b and c`; a long list ends in `and 4 more`.
pub fn list(items: &[impl AsRef<str>]) -> String {
    let mut items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    let more = format!("{} more", items.len().saturating_sub(LONGEST_LIST - 1));
    if items.len() > LONGEST_LIST {
        items.splice(LONGEST_LIST - 1.., [more.as_str()]);
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `/modernize:build` when typed, `modernize:audit (skill)` when loaded.
pub fn command(name: &str, trigger: Trigger) -> String {
    match trigger {
        Trigger::Typed => format!("/{name}"),
        Trigger::Loaded => format!("{name} (skill)"),
    }
}

pub fn model(name: &str) -> &str {
    if name.is_empty() { "(unknown model)" } else { name }
}

/// Enough of an id for `show`.
pub fn short_id(id: RunId) -> String {
    id.to_string()[..9].to_owned()
}

/// Text from a transcript with nothing in it that a terminal would act on.
pub fn inert(text: &str) -> Cow<'_, str> {
    if text.contains(is_active) { text.replace(is_active, "\u{fffd}").into() } else { text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_round_into_the_next_unit() {
        assert_eq!(
            [0, 999, 1000, 9949, 9950, 999_499, 999_500].map(count),
            ["0", "999", "1.0k", "9.9k", "10k", "999k", "1.0M"]
        );
        assert_eq!(
            [400, 59_499, 59_500, 72_000, 7_500_000].map(duration),
            ["0.4s", "59s", "1m00s", "1m12s", "2h05m"]
        );
        let dollars = [0.0, 0.004, 0.41, 999.99, 1204.4].map(|dollars| money(Money::from_dollars(dollars)));
        assert_eq!(dollars, ["$0.00", "<$0.01", "$0.41", "$999.99", "$1,204"]);
        assert_eq!(
            [0.0, 0.0001, 0.004, 0.35, 0.997, 1.0, 12.5].map(percent),
            ["0%", "<0.1%", "0.4%", "35%", "99.7%", "100%", "1,250%"]
        );
    }
}

//! A chart's two directions: a scale of dollars or tokens with round ticks, and a row of slots for bars.

use minijinja::{Value, context};

use crate::model::{Money, Usage};
use crate::render::human;

const MOST_STEPS: f64 = 5.0;
/// The part of its slot that a bar fills, and the most of the chart's width.
const BAR_FILL: f64 = 0.74;
const WIDEST_BAR: f64 = 0.08;
const BARS_PER_PHONE_LABEL: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Dollars,
    Tokens,
}

impl Unit {
    pub fn of(self, usage: &Usage) -> Option<f64> {
        match self {
            Self::Dollars => usage.cost.map(Money::dollars),
            Self::Tokens => Some(usage.tokens.total() as f64),
        }
    }

    pub fn noun(self) -> &'static str {
        if self == Self::Dollars { "Spend" } else { "Tokens" }
    }
}

pub struct Axis {
    unit: Unit,
    step: f64,
    pub steps: u32,
}

impl Axis {
    pub fn up_to(largest: f64, unit: Unit) -> Self {
        let largest = if largest > 0.0 { largest } else { 1.0 };
        let least = (largest / MOST_STEPS).max(if unit == Unit::Dollars { 0.0001 } else { 1.0 });
        let power = 10_f64.powf(least.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|round| round * power >= least).unwrap_or(10.0);
        Self { unit, step, steps: (largest / step).ceil() as u32 }
    }

    pub fn end(&self) -> f64 {
        self.step * f64::from(self.steps)
    }

    /// From 0 to 1; what lies beyond the end is at the end.
    pub fn place(&self, amount: f64) -> f64 {
        (amount / self.end()).clamp(0.0, 1.0)
    }

    pub fn ticks(&self) -> Vec<Value> {
        let tick = |at| context! { at => f64::from(at) / f64::from(self.steps), text => self.text(at) };
        (0..=self.steps).map(tick).collect()
    }

    fn text(&self, tick: u32) -> String {
        let amount = self.step * f64::from(tick);
        let short = || human::count(amount.round() as u64).replace(".0", "");
        match self.step {
            _ if self.unit == Unit::Tokens => short(),
            _ if tick == 0 => "$0".to_owned(),
            1000.0.. => format!("${}", short()),
            1.0.. => format!("${}", human::grouped(amount.round() as u64)),
            0.01.. => format!("${amount:.2}"),
            _ => format!("${amount:.4}"),
        }
    }
}

/// Places and widths are fractions of the chart's width.
pub struct Slots {
    pub count: usize,
    width: f64,
    bar_width: f64,
}

impl Slots {
    pub fn new(count: usize) -> Self {
        let width = 1.0 / count as f64;
        Self { count, width, bar_width: (width * BAR_FILL).min(WIDEST_BAR) }
    }

    fn middle(&self, at: usize) -> f64 {
        (at as f64 + 0.5) * self.width
    }

    pub fn place(&self, at: usize) -> Value {
        context! { slot => at as f64 * self.width, x => self.middle(at) - self.bar_width / 2.0 }
    }

    /// Every so many bars, and once more for a phone, where the chart scrolls and starts at its end.
    pub fn labels(&self, step: usize, text: impl Fn(usize) -> String) -> Value {
        let sparse = (0..self.count).step_by(step).map(|at| (at, "sparse"));
        let dense = (0..self.count).rev().skip(usize::from(self.count > 2)).step_by(BARS_PER_PHONE_LABEL);
        let label = |(at, class)| context! { class, at => self.middle(at), text => text(at) };
        sparse.chain(dense.map(|at| (at, "dense"))).map(label).collect()
    }

    pub fn widths(&self) -> Value {
        context! { slot_width => self.width, bar_width => self.bar_width }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_reach_the_largest_amount() {
        let ticks = |dollars| {
            let axis = Axis::up_to(dollars, Unit::Dollars);
            (0..=axis.steps).map(|tick| axis.text(tick)).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(ticks(0.0), "$0 $0.20 $0.40 $0.60 $0.80 $1.00");
        assert_eq!(ticks(1e-9), "$0 $0.0001");
        assert_eq!(ticks(0.011), "$0 $0.0050 $0.0100 $0.0150");
        assert_eq!(ticks(7.3), "$0 $2 $4 $6 $8");
        assert_eq!(ticks(1900.0), "$0 $500 $1,000 $1,500 $2,000");
        assert_eq!(ticks(14_000.0), "$0 $5k $10k $15k");
    }
}

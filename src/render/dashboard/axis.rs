//! A scale of dollars from zero, with round ticks.

use minijinja::{Value, context};

use crate::model::Money;
use crate::render::human;

const MOST_STEPS: f64 = 5.0;
/// A hundredth of a cent.
const SMALLEST_STEP: f64 = 0.0001;

pub struct Axis {
    step: f64,
    pub steps: u32,
}

impl Axis {
    pub fn up_to(largest: Money) -> Self {
        let dollars = if largest > Money::ZERO { largest.dollars() } else { 1.0 };
        let least = (dollars / MOST_STEPS).max(SMALLEST_STEP);
        let power = 10_f64.powf(least.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|round| round * power >= least).unwrap_or(10.0);
        Self { step, steps: (dollars / step).ceil() as u32 }
    }

    pub fn end(&self) -> Money {
        Money::from_dollars(self.step * f64::from(self.steps))
    }

    /// From 0 to 1; what lies beyond the end is at the end.
    pub fn place(&self, amount: Money) -> f64 {
        amount.share_of(self.end()).unwrap_or_default().clamp(0.0, 1.0)
    }

    pub fn ticks(&self) -> Vec<Value> {
        let tick = |at| context! { at => f64::from(at) / f64::from(self.steps), text => self.text(at) };
        (0..=self.steps).map(tick).collect()
    }

    fn text(&self, tick: u32) -> String {
        let dollars = self.step * f64::from(tick);
        match self.step {
            _ if tick == 0 => "$0".to_owned(),
            1000.0.. => format!("${}", human::count(dollars.round() as u64).replace(".0", "")),
            1.0.. => format!("${}", human::grouped(dollars.round() as u64)),
            0.01.. => format!("${dollars:.2}"),
            _ => format!("${dollars:.4}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_reach_the_largest_amount() {
        let ticks = |dollars| {
            let axis = Axis::up_to(Money::from_dollars(dollars));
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

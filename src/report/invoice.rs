//! Sharing a real bill over a report's rows.

use std::cmp::Reverse;
use std::str::FromStr;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::{Label, Report};
use crate::model::Money;

const CENT: i64 = Money::NANOS_PER_DOLLAR / 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Invoice {
    cents: i64,
}

impl FromStr for Invoice {
    type Err = &'static str;

    /// A comma must part thousands: `4200,50` is not taken for a hundred times what was meant.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_start_matches('$');
        let (dollars, cents) = text.split_once('.').unwrap_or((text, ""));
        let digits = format!("{}{cents:0<2}", dollars.replace(',', ""));
        let is_sound = !dollars.is_empty()
            && cents.len() <= 2
            && dollars.split(',').skip(1).all(|group| group.len() == 3)
            && digits.bytes().all(|byte| byte.is_ascii_digit());
        let cents = digits.parse().ok().filter(|&cents| is_sound && cents <= i64::MAX / CENT);
        cents.map(|cents| Self { cents }).ok_or("expected dollars and cents, such as 4200 or 4,200.50")
    }
}

impl Invoice {
    /// Gives each row that has a cost its part, to the cent. The parts add up to the bill.
    pub fn share_over(self, report: &mut Report) -> Result<()> {
        let costs: Vec<Money> =
            report.rows.iter().map(|row| row.tally.usage.cost.unwrap_or_default()).collect();
        ensure!(
            costs.iter().any(|&cost| cost > Money::ZERO),
            "--invoice is shared out by cost, and nothing selected has one; `cmdmeter prices` shows what is unpriced"
        );
        let depth = report.subtotal_keys();
        let mut sums: FxHashMap<Vec<Label>, Money> = FxHashMap::default();
        for (row, cents) in report.rows.iter_mut().zip(self.parts(&costs)) {
            row.tally.invoice = row.tally.usage.cost.map(|_| Money(cents * CENT));
            if let Some(part) = row.tally.invoice {
                *sums.entry(row.labels[..depth].to_vec()).or_default() += part;
            }
        }
        report.subtotals.iter_mut().for_each(|row| row.tally.invoice = sums.get(&row.labels).copied());
        report.total.invoice = Some(Money(self.cents * CENT));
        Ok(())
    }

    /// Rounds down, and gives the cents left over to those that lost most. So no part is a whole cent off.
    fn parts(self, costs: &[Money]) -> Vec<i64> {
        let whole: i128 = costs.iter().map(|cost| i128::from(cost.0)).sum();
        let exact = |at: usize| i128::from(self.cents) * i128::from(costs[at].0);
        let mut parts: Vec<i64> = (0..costs.len()).map(|at| (exact(at) / whole) as i64).collect();
        let mut by_loss: Vec<usize> = (0..costs.len()).collect();
        by_loss.sort_by_key(|&at| Reverse(exact(at) % whole));
        let left_over = self.cents - parts.iter().sum::<i64>();
        by_loss.into_iter().take(left_over as usize).for_each(|at| parts[at] += 1);
        parts
    }
}

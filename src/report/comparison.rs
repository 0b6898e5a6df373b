//! Two sides set against each other: the change, its cause, and what else differs.

use std::collections::BTreeMap;

use super::bootstrap::{Change, relative};
use super::driver::{Driver, driver};
use super::{Samples, Side, means};
use crate::model::{Money, Name, Usage};
use crate::pricing::Prices;

/// A model's share of the calls may move this far before the sides count as using other models.
const MODEL_SHIFT: f64 = 0.25;
/// A smaller difference in what the same tokens cost is not worth a word.
const PRICE_SHIFT: f64 = 0.02;
/// A smaller change in the whole cost is not worth a word where own cost has not changed.
const FAR_OFF: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Dearer,
    Cheaper,
    NoClearChange,
    TooFewRuns,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Dearer => "dearer",
            Self::Cheaper => "cheaper",
            Self::NoClearChange => "no-clear-change",
            Self::TooFewRuns => "too-few-runs",
        }
    }
}

/// What a verdict goes by.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Measure {
    /// All that a run cost
    Cost,
    /// Its work and output, which do not depend on where in a session it happened
    Own,
}

impl Measure {
    /// The whole cost is fair only where every run had a session of its own to start from.
    pub fn fair_for(base: &Side, head: &Side) -> Self {
        let is_known = base.knows_own_cost() && head.knows_own_cost();
        if is_known && (base.has_later_runs || head.has_later_runs) { Self::Own } else { Self::Cost }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cost => "cost",
            Self::Own => "own",
        }
    }
}

/// In billionths of a dollar, and the change as a fraction of the base.
#[derive(Clone, Copy, Debug)]
pub struct MeanChange {
    pub base: Option<i64>,
    pub head: Option<i64>,
    pub change: Option<f64>,
    pub clearly_rose: bool,
    /// How many of the head's runs cost over twice the base's dearest.
    pub runaways: usize,
}

pub struct Comparison<'a> {
    pub base: &'a Side,
    pub head: &'a Side,
    pub measure: Measure,
    /// Of the measure, in billionths of a dollar.
    pub median: Change,
    pub mean: MeanChange,
    pub verdict: Verdict,
    pub driver: Option<Driver>,
    /// Where the verdict is that own cost did not change, and the whole cost's mean is far off: by
    /// what fraction, and why.
    pub around: Option<(f64, Driver)>,
    pub models_differ: bool,
    /// Models whose tokens cost another price on the head side, and by what fraction.
    pub price_changes: Vec<(Name, f64)>,
}

impl<'a> Comparison<'a> {
    pub fn new(prices: &Prices, base: &'a Side, head: &'a Side) -> Self {
        Self::by(Measure::fair_for(base, head), prices, base, head)
    }

    pub fn by(measure: Measure, prices: &Prices, base: &'a Side, head: &'a Side) -> Self {
        let [before, after] = [base, head].map(|side| Samples::from(side.values(measure).to_vec()));
        let (median, mean) = (Change::between(&before, &after), MeanChange::between(&before, &after));
        let verdict = verdict(&median, &mean);
        let blame = |measure, has_risen| {
            if has_risen { driver(prices, measure, base, head) } else { driver(prices, measure, head, base) }
        };
        let whole = means::mean(&head.costs)
            .zip(means::mean(&base.costs))
            .map(|(after, before)| after / before - 1.0);
        let is_far_off = |change: &f64| {
            verdict == Verdict::NoClearChange && measure == Measure::Own && change.abs() > FAR_OFF
        };
        Self {
            base,
            head,
            measure,
            median,
            mean,
            verdict,
            driver: match verdict {
                Verdict::Dearer | Verdict::Cheaper => blame(measure, verdict == Verdict::Dearer),
                Verdict::NoClearChange | Verdict::TooFewRuns => None,
            },
            around: whole
                .filter(is_far_off)
                .and_then(|change| Some((change, blame(Measure::Cost, change > 0.0)?))),
            models_differ: models_differ(base, head),
            price_changes: price_changes(prices, base, head),
        }
    }

    /// Whether the median or the mean has clearly risen, and by more than this fraction.
    pub fn rose_above(&self, limit: f64) -> bool {
        rose_above(&self.median, &self.mean, limit)
    }

    /// The medians of cost, tokens, calls, duration and own cost. A verdict needs only one, so the
    /// others are resampled here.
    pub fn medians(&self) -> [Change; 5] {
        let change = |values: fn(&Side) -> &Vec<i64>| {
            Change::between(&values(self.base).clone().into(), &values(self.head).clone().into())
        };
        [
            change(|side| &side.costs),
            change(|side| &side.tokens),
            change(|side| &side.calls),
            change(|side| &side.durations_ms),
            change(|side| &side.own_costs),
        ]
    }
}

impl MeanChange {
    fn between(base: &Samples<i64>, head: &Samples<i64>) -> Self {
        let (base, head) = (base.values(), head.values());
        let [before, after] = [base, head].map(|values| means::mean(values).map(|mean| mean.round() as i64));
        Self {
            base: before,
            head: after,
            change: before.zip(after).map(|(before, after)| relative(before, after)),
            clearly_rose: means::clearly_rose(base, head),
            runaways: means::runaways(base, head),
        }
    }
}

fn verdict(median: &Change, mean: &MeanChange) -> Verdict {
    match median.interval {
        None => Verdict::TooFewRuns,
        Some(_) if rose_above(median, mean, 0.0) => Verdict::Dearer,
        Some((_, high)) if high < 0.0 => Verdict::Cheaper,
        Some(_) => Verdict::NoClearChange,
    }
}

fn rose_above(median: &Change, mean: &MeanChange, limit: f64) -> bool {
    (median.interval.is_some_and(|(low, _)| low > 0.0) && median.change > Some(limit))
        || (mean.clearly_rose && mean.change > Some(limit))
}

impl Side {
    pub fn usage(&self) -> Usage {
        self.sums.values().sum()
    }

    /// Each model's share of the calls.
    pub fn model_shares(&self) -> BTreeMap<Name, f64> {
        let calls = self.usage().calls as f64;
        self.by_model().into_iter().map(|(model, usage)| (model, usage.calls as f64 / calls)).collect()
    }

    fn by_model(&self) -> BTreeMap<Name, Usage> {
        let mut models: BTreeMap<Name, Usage> = BTreeMap::new();
        for ((model, _), usage) in &self.sums {
            *models.entry(model.clone()).or_default() += usage;
        }
        models
    }
}

fn models_differ(base: &Side, head: &Side) -> bool {
    let (base, head) = (base.model_shares(), head.model_shares());
    let has_moved = |(base, head): (&f64, &f64)| (base - head).abs() > MODEL_SHIFT;
    !(base.is_empty() || head.is_empty())
        && (base.keys().ne(head.keys()) || base.values().zip(head.values()).any(has_moved))
}

/// Holds what each side paid against one price list, which shows a changed price, a dearer tier
/// and a client's own billing alike.
fn price_changes(prices: &Prices, base: &Side, head: &Side) -> Vec<(Name, f64)> {
    let level = |model: &str, usage: &Usage| {
        let list = prices.of_sum(model, head.last_used(), &usage.tokens)?;
        usage.cost.filter(|&cost| cost > Money::ZERO && usage.unpriced_calls == 0)?.share_of(list)
    };
    let before = base.by_model();
    let change = |(model, usage): (Name, Usage)| {
        let change = level(&model, &usage)? / level(&model, before.get(&model)?)? - 1.0;
        (change.abs() > PRICE_SHIFT).then_some((model, change))
    };
    head.by_model().into_iter().filter_map(change).collect()
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use rand_distr::LogNormal;

    use super::*;

    /// Runs whose costs are spread by `sigma`, with what multiplies each.
    type Kind = (usize, f64, fn(usize, &mut Xoshiro256PlusPlus) -> f64);

    /// How often `--fail-above` fails, in per cent.
    fn failures(base: Kind, head: Kind, limit: f64, trials: u64) -> f64 {
        let fails = |seed: &u64| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(*seed);
            let [base, head] = [base, head].map(|(runs, sigma, factor)| {
                let cost =
                    |run| random.sample(LogNormal::new(20.0, sigma).unwrap()) * factor(run, &mut random);
                Samples::from((0..runs).map(cost).map(|cost| cost as i64).collect::<Vec<_>>())
            });
            rose_above(&Change::between(&base, &head), &MeanChange::between(&base, &head), limit)
        };
        let rate = (100..100 + trials).filter(fails).count() as f64 * 100.0 / trials as f64;
        println!(
            "{} and {} runs, sigma {}, limit {limit}: fails {rate}% of the time",
            base.0, head.0, base.1
        );
        rate
    }

    #[test]
    fn equal_sides_fail_under_once_in_twenty_times() {
        let steady = |runs, sigma| -> Kind { (runs, sigma, |_, _| 1.0) };
        let looping: Kind = (8, 0.2, |_, random| if random.random_bool(0.375) { 14.0 } else { 1.0 });
        for (base, head) in [
            (steady(8, 0.2), steady(8, 0.2)),
            (steady(8, 0.8), steady(8, 0.8)),
            (steady(20, 1.2), steady(12, 1.2)),
            (looping, looping),
        ] {
            assert!(failures(base, head, 0.0, 300) < 5.0);
        }
    }

    #[test]
    fn a_rise_in_the_median_or_a_heavy_tail_fails() {
        let base = |runs| -> Kind { (runs, 0.2, |_, _| 1.0) };
        assert!(failures(base(12), (12, 0.2, |_, _| 1.5), 0.2, 60) >= 90.0);
        assert!(failures(base(8), (8, 0.2, |run, _| if run < 3 { 14.0 } else { 1.0 }), 0.2, 60) >= 95.0);
        assert!(failures(base(150), (150, 0.2, |run, _| if run < 45 { 2.0 } else { 1.0 }), 0.2, 20) >= 95.0);
    }
}

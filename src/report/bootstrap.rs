//! How much a median has changed, and how sure that is.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, Gamma};

use super::Samples;

/// With fewer values on a side there is no interval.
pub const FEWEST_RUNS: usize = 5;
const RESAMPLES: usize = 10_000;
pub(super) const SEED: u64 = 1;

/// Changes are fractions of the base: 0.35 for 35% more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub base: Option<i64>,
    pub head: Option<i64>,
    pub change: Option<f64>,
    /// The middle 95% of the changes between resampled medians.
    pub interval: Option<(f64, f64)>,
}

impl Change {
    /// The same values give the same interval, in whatever order they came.
    pub fn between(base: &Samples<i64>, head: &Samples<i64>) -> Self {
        let medians = (base.percentile(50), head.percentile(50));
        Self {
            base: medians.0,
            head: medians.1,
            change: medians.0.zip(medians.1).map(|(base, head)| relative(base, head)),
            interval: interval(base.values(), head.values()),
        }
    }
}

pub(super) fn relative(base: i64, head: i64) -> f64 {
    if base == head { 0.0 } else { (head as f64 - base as f64) / base as f64 }
}

fn interval(base: &[i64], head: &[i64]) -> Option<(f64, f64)> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(SEED);
    let (base, head) = (resampled_medians(base, &mut random)?, resampled_medians(head, &mut random)?);
    let mut changes: Vec<f64> = base.into_iter().zip(head).map(|(base, head)| relative(base, head)).collect();
    let mut ranked = |rank| *changes.select_nth_unstable_by(rank, f64::total_cmp).1;
    let tail = RESAMPLES / 40;
    Some((ranked(tail), ranked(RESAMPLES - 1 - tail)))
}

/// A resample picks n places in the sorted values at random, and its median is at the k-th lowest
/// of them. The k gaps below that place and the n + 1 - k above it each add up to a gamma variate, so two
/// draws do the work of n.
fn resampled_medians(sorted: &[i64], random: &mut Xoshiro256PlusPlus) -> Option<Vec<i64>> {
    let (count, rank) = (sorted.len(), sorted.len().div_ceil(2));
    let gaps = |number: usize| Gamma::new(number as f64, 1.0).ok().filter(|_| count >= FEWEST_RUNS);
    let (below, above) = (gaps(rank)?, gaps(count + 1 - rank)?);
    let median = |_| {
        let (below, above) = (below.sample(random), above.sample(random));
        sorted[((below / (below + above) * count as f64) as usize).min(count - 1)]
    };
    Some((0..RESAMPLES).map(median).collect())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::LogNormal;

    use super::*;

    fn skewed(count: usize, factor: f64, random: &mut Xoshiro256PlusPlus) -> Samples<i64> {
        let costs = LogNormal::new(20.0, 0.8).unwrap().sample_iter(random);
        costs.take(count).map(|cost: f64| (cost * factor) as i64).collect::<Vec<_>>().into()
    }

    #[test]
    fn a_change_is_seldom_claimed_where_there_is_none() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
        let sizes = [(5, 5), (6, 9), (12, 12), (40, 38), (20, 100)].repeat(80);
        let claims = sizes.iter().filter(|&&(base, head)| {
            let (base, head) = (skewed(base, 1.0, &mut random), skewed(head, 1.0, &mut random));
            let (low, high) = Change::between(&base, &head).interval.unwrap();
            low > 0.0 || high < 0.0
        });
        let claims = claims.count();
        assert!(claims * 100 <= sizes.len() * 5, "{claims} of {}", sizes.len());
    }

    #[test]
    fn the_interval_is_that_of_plain_resampling() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(8);
        let (base, head) = (skewed(41, 1.0, &mut random), skewed(38, 1.35, &mut random));
        let mut median = |values: &[i64]| {
            let picks = values.iter().map(|_| values[random.random_range(0..values.len())]);
            Samples::from(picks.collect::<Vec<_>>()).percentile(50).unwrap()
        };
        let changes: Vec<f64> =
            (0..4000).map(|_| relative(median(base.values()), median(head.values()))).collect();
        let (low, high) = Change::between(&base, &head).interval.unwrap();
        let below = changes.iter().filter(|&&change| change < low).count();
        let above = changes.iter().filter(|&&change| change > high).count();
        assert!((60..140).contains(&below) && (60..140).contains(&above), "{below} below, {above} above");
    }

    #[test]
    fn four_values_give_no_interval() {
        let change = Change::between(&vec![10; 4].into(), &vec![20; 50].into());
        assert_eq!((change.change, change.interval), (Some(1.0), None));
    }
}

//! Whether a mean has clearly risen. A few runs that loop leave the median where it was, and multiply the bill.
//!
//! The bounds are set so that this and the median's interval together mistake equal sides for a rise less
//! than once in twenty times; `comparison.rs` tests that.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::bootstrap::{FEWEST_RUNS, SEED};

const RESAMPLES: usize = 4_000;
/// A rise is clear if chance gives as much less often than this.
const CHANCE: f64 = 0.01;
/// The mean of more values than this is as good as normal.
const MOST_DRAWS: usize = 100;
/// A tail is as many runs as chance would put above all of the other side's about one time in ten,
const TAIL_CHANCE: f64 = 0.11;
/// each of them this many times as dear as the dearest of those.
const TAIL_GAP: f64 = 2.0;

pub fn mean(values: &[i64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().map(|&value| value as f64).sum::<f64>() / values.len() as f64)
}

/// Both are in ascending order.
pub fn clearly_rose(base: &[i64], head: &[i64]) -> bool {
    base.len().min(head.len()) >= FEWEST_RUNS
        && mean(head) > mean(base)
        && (has_new_tail(base, head) || is_beyond_chance(base, head))
}

/// The head's runs that are far above all of the base's.
pub fn runaways(base: &[i64], head: &[i64]) -> usize {
    let bound = base.last().map_or(f64::INFINITY, |&dearest| dearest as f64 * TAIL_GAP);
    head.iter().rev().take_while(|&&value| value as f64 > bound).count()
}

/// With few runs, no test by rank or by resampling can be sure of a tail: it is the gap that tells.
fn has_new_tail(base: &[i64], head: &[i64]) -> bool {
    let (runaways, all) = (runaways(base, head), base.len() + head.len());
    let chance: f64 = (0..runaways).map(|taken| (head.len() - taken) as f64 / (all - taken) as f64).product();
    runaways > 1 && chance <= TAIL_CHANCE
}

/// Draws both sides from all of the values, as if there were no difference between them.
fn is_beyond_chance(base: &[i64], head: &[i64]) -> bool {
    let all = [base, head].concat();
    let (Some(before), Some(after), Some(middle)) = (mean(base), mean(head), mean(&all)) else {
        return false;
    };
    let variance = all.iter().map(|&value| (value as f64 - middle).powi(2)).sum::<f64>() / all.len() as f64;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(SEED);
    let mut drawn_mean = |count: usize| match count {
        ..=MOST_DRAWS => {
            (0..count).map(|_| all[random.random_range(0..all.len())] as f64).sum::<f64>() / count as f64
        }
        _ => middle + random.sample::<f64, _>(StandardNormal) * (variance / count as f64).sqrt(),
    };
    let mut as_high =
        (0..RESAMPLES).filter(|_| drawn_mean(head.len()) * before >= drawn_mean(base.len()) * after);
    as_high.nth((RESAMPLES as f64 * CHANCE) as usize).is_none()
}

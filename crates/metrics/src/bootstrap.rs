//! The cluster bootstrap: whole clusters are drawn with replacement, since rows of one cluster are not independent.

use crate::{Random, quantile};

pub const RESAMPLES: usize = 2000;

/// Below this many clusters an interval is rough, and is marked so.
pub const FEW_CLUSTERS: usize = 20;

/// The 95% percentile interval of `statistic`, which is given how often each cluster was drawn.
/// `None` with fewer than two clusters, or if the statistic is undefined on most draws.
pub fn cluster_bootstrap(
    clusters: usize,
    resamples: usize,
    seed: u64,
    mut statistic: impl FnMut(&[u32]) -> Option<f64>,
) -> Option<(f64, f64)> {
    if clusters < 2 {
        return None;
    }
    let (mut random, mut counts) = (Random::new(seed), vec![0; clusters]);
    let draws = (0..resamples).map(|_| {
        counts.fill(0);
        (0..clusters).for_each(|_| counts[random.below(clusters)] += 1);
        statistic(&counts).unwrap_or(f64::NAN)
    });
    percentile_interval(&draws.collect::<Vec<_>>(), 0.025)
}

/// The range of `draws` without a share `tail` at each end. Undefined draws are NaN, and must be under half.
pub fn percentile_interval(draws: &[f64], tail: f64) -> Option<(f64, f64)> {
    let mut sorted: Vec<f64> = draws.iter().copied().filter(|draw| draw.is_finite()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    quantile(&sorted, tail).zip(quantile(&sorted, 1.0 - tail)).filter(|_| sorted.len() * 2 > draws.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_of_a_mean_is_about_two_standard_errors() {
        let mean = |counts: &[u32]| Some(counts.iter().step_by(2).sum::<u32>() as f64 / 100.0);
        let (low, high) = cluster_bootstrap(100, RESAMPLES, 0, mean).unwrap();
        assert!((low - 0.402).abs() < 0.015 && (high - 0.598).abs() < 0.015, "{low} {high}");
        assert_eq!(cluster_bootstrap(1, 10, 0, mean), None);
        assert_eq!(cluster_bootstrap(5, 10, 0, |_| None), None);
    }
}

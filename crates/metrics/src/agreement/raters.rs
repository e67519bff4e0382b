//! Agreement among any number of raters, not all of whom rated every case.

use super::{Estimate, ratio};
use crate::{RESAMPLES, cluster_bootstrap};

/// The answers on one case. It needs at least two.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub yes: u32,
    pub no: u32,
    pub weight: f64,
}

impl Unit {
    fn answers(&self) -> f64 {
        f64::from(self.yes + self.no)
    }

    /// The share of its pairs of raters that disagree.
    fn disagreement(&self) -> f64 {
        2.0 * f64::from(self.yes) * f64::from(self.no) / (self.answers() * (self.answers() - 1.0))
    }
}

/// Observed over expected disagreement, when each unit counts for `mass`.
fn disagreement_ratio(units: &[Unit], mass: impl Fn(&Unit) -> f64) -> Option<f64> {
    let (mut observed, mut yes, mut no) = (0.0, 0.0, 0.0);
    for unit in units {
        observed += mass(unit) * unit.disagreement();
        yes += mass(unit) * f64::from(unit.yes) / unit.answers();
        no += mass(unit) * f64::from(unit.no) / unit.answers();
    }
    ratio(observed * (yes + no), 2.0 * yes * no)
}

/// Fleiss' kappa. Where cases have different numbers of raters, each case counts equally.
pub fn fleiss_kappa(units: &[Unit]) -> Option<f64> {
    Some(1.0 - disagreement_ratio(units, |unit| unit.weight)?)
}

/// Krippendorff's nominal alpha. Its small-sample correction uses the answers given, whatever their weights.
pub fn krippendorff_alpha(units: &[Unit]) -> Option<f64> {
    let answers: f64 = units.iter().map(Unit::answers).sum();
    Some(1.0 - (answers - 1.0) / answers * disagreement_ratio(units, |unit| unit.weight * unit.answers())?)
}

/// `statistic` with a bootstrap interval over the cases.
pub fn with_interval(units: &[Unit], statistic: fn(&[Unit]) -> Option<f64>) -> Option<Estimate> {
    let value = statistic(units)?;
    let mut drawn = units.to_vec();
    let interval = cluster_bootstrap(units.len(), RESAMPLES, 0, |counts| {
        for ((drawn, unit), count) in drawn.iter_mut().zip(units).zip(counts) {
            drawn.weight = unit.weight * f64::from(*count);
        }
        statistic(&drawn)
    });
    let (low, high) = interval.unwrap_or((-1.0, 1.0));
    Some(Estimate { value, low: low.min(value), high: high.max(value) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_raters_on_ten_cases() {
        let unit = |yes: u32, weight| Unit { yes, no: 2 - yes, weight };
        let units = [0, 0, 0, 0, 0, 1, 1, 1, 1, 2].map(|yes| unit(yes, 1.0));
        assert!((krippendorff_alpha(&units).unwrap() - (1.0 - 19.0 * 4.0 / (14.0 * 6.0))).abs() < 1e-12);
        assert!((fleiss_kappa(&units).unwrap() - (0.6 - 0.58) / 0.42).abs() < 1e-12);
        assert_eq!(fleiss_kappa(&[unit(0, 5.0), unit(1, 4.0), unit(2, 1.0)]), fleiss_kappa(&units));
        assert_eq!((fleiss_kappa(&units[..5]), krippendorff_alpha(&[])), (None, None));
    }
}

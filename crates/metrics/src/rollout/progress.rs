//! PRM-as-a-Judge's outcome, process and diagnosis metrics, on a curve in `[0, 1]` that starts from a virtual 0.

use serde::Serialize;

use crate::{mean, median};

const STAGNANT: f64 = 0.005;
/// Ending more than one milestone below the peak undoes what was reached.
const COLLAPSE: f64 = 0.25;

/// The versions' numbers are not comparable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Formulas {
    #[serde(rename = "1.0")]
    V1_0,
    #[serde(rename = "1.5")]
    V1_5,
}

/// When a curve shows a success.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SuccessRule {
    pub threshold: f64,
    /// A curve that touches the threshold and then collapses has failed.
    pub must_hold: bool,
}

/// The largest fall from a running peak. Positions count the curve's points from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setback {
    /// The last point at the peak.
    pub start: usize,
    pub bottom: usize,
    pub depth: f64,
    /// DRR: the share of the fall that was won back.
    pub recovered: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// MP.
    pub peak: f64,
    pub last: f64,
    /// PPL.
    pub efficiency: f64,
    /// CRA.
    pub regret: f64,
    /// STR.
    pub stagnation: f64,
    pub setback: Option<Setback>,
}

impl Progress {
    pub fn of(curve: &[f64], formulas: Formulas) -> Self {
        let (mut peak, mut peak_at, mut last) = (0.0, 0, 0.0);
        let (mut length, mut regret, mut stagnant) = (0.0, 0.0, 0.0);
        let mut fall = Setback { start: 0, bottom: 0, depth: 0.0, recovered: 0.0 };
        for (at, &value) in curve.iter().enumerate() {
            let step = f64::abs(value - last);
            length += step;
            stagnant += f64::from(step < STAGNANT);
            if value >= peak {
                (peak, peak_at) = (value, at);
            }
            regret += peak - value;
            if peak - value > fall.depth {
                fall = Setback { start: peak_at, bottom: at, depth: peak - value, ..fall };
            }
            last = value;
        }
        let points = curve.len().max(1) as f64;
        let (reached, regret) = match formulas {
            Formulas::V1_0 => (last, regret / points),
            Formulas::V1_5 => (peak, if peak > 0.0 { regret / points / peak } else { 0.0 }),
        };
        let setback = (fall.depth > 1e-12).then(|| {
            let regained = curve[fall.bottom..].iter().copied().fold(0.0, f64::max) - curve[fall.bottom];
            Setback { recovered: f64::min(1.0, (regained + 1e-6) / (fall.depth + 1e-6)), ..fall }
        });
        let efficiency = if length > 1e-9 { f64::min(reached * reached / length, 1.0) } else { 0.0 };
        Self { peak, last, efficiency, regret, stagnation: stagnant / points, setback }
    }

    /// 1 if the peak is at `milestone` or beyond, else 0.
    pub fn reached(&self, milestone: f64) -> f64 {
        f64::from(self.peak >= milestone)
    }

    pub fn collapsed(&self) -> bool {
        self.peak - self.last > COLLAPSE
    }

    pub fn succeeded(&self, rule: SuccessRule) -> bool {
        self.peak >= rule.threshold && !(rule.must_hold && self.collapsed())
    }

    /// FNS, which is meant for failures.
    pub fn nearness(&self) -> f64 {
        0.5 * self.peak + 0.3 * self.reached(0.75) + 0.2 * self.reached(0.5)
    }

    /// SQS, which is meant for successes.
    pub fn quality(&self) -> f64 {
        (0.5 * self.efficiency + 0.3 * (1.0 - self.regret) + 0.2 * (1.0 - self.stagnation)).clamp(0.0, 1.0)
    }
}

/// One metric over the rollouts to which it applies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Averages {
    pub n: usize,
    pub mean: Option<f64>,
    pub median: Option<f64>,
}

impl Averages {
    /// The median of a yes-or-no metric stays its rate.
    pub fn of(values: Vec<f64>, is_rate: bool) -> Self {
        let mean = mean(values.iter().copied());
        Self { n: values.len(), mean, median: if is_rate { mean } else { median(values) } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setback_begins_where_the_curve_leaves_its_peak() {
        let progress = Progress::of(&[0.25, 0.75, 0.75, 0.5, 0.25, 0.5], Formulas::V1_5);
        let setback = progress.setback.unwrap();
        assert_eq!((setback.start, setback.bottom, setback.depth), (2, 4, 0.5));
        assert!((setback.recovered - 0.5).abs() < 1e-5);
        assert_eq!((progress.efficiency, progress.stagnation), (0.375, 1.0 / 6.0));
    }

    #[test]
    fn a_collapse_fails_only_a_rule_that_must_hold() {
        let progress = Progress::of(&[0.5, 1.0, 0.1], Formulas::V1_5);
        let succeeded = |must_hold| progress.succeeded(SuccessRule { threshold: 0.99, must_hold });
        assert_eq!((succeeded(false), succeeded(true)), (true, false));
    }
}

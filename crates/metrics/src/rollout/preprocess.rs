//! From a judge's raw numbers to progress in `[0, 1]`.

use serde::Serialize;

use crate::median;

const OUTLIER: f64 = 0.35;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// PRM-as-a-Judge's guess, curve by curve: percent if any value is beyond 1.5, and otherwise a fraction.
    Guessed,
    /// The values that mean "nothing done" and "done".
    Range(f64, f64),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Preprocess {
    /// The values are changes, to be summed.
    pub deltas: bool,
    pub scale: Scale,
    /// A point far from the median of its four neighbours becomes that median.
    pub outliers: bool,
    /// The weights of a centred window, an odd number of them; none for no smoothing.
    pub smoothing: Vec<f64>,
}

impl Preprocess {
    /// The curve as it was recorded.
    pub fn plain() -> Self {
        Self { deltas: false, scale: Scale::Range(0.0, 1.0), outliers: false, smoothing: Vec::new() }
    }

    pub fn prm_1_5() -> Self {
        Self { deltas: false, scale: Scale::Guessed, outliers: true, smoothing: vec![0.1, 0.2, 0.4, 0.2, 0.1] }
    }

    /// The values as fractions of the scale, not yet clipped.
    pub fn scaled(&self, raw: &[f64]) -> Vec<f64> {
        let mut values = raw.to_vec();
        if self.deltas {
            (1..values.len()).for_each(|at| values[at] += values[at - 1]);
        }
        let (low, high) = match self.scale {
            Scale::Range(low, high) => (low, high),
            Scale::Guessed if values.iter().any(|value| value.abs() > 1.5) => (0.0, 100.0),
            Scale::Guessed => (0.0, 1.0),
        };
        values.iter_mut().for_each(|value| *value = (*value - low) / (high - low));
        values
    }

    pub fn apply(&self, raw: &[f64]) -> Vec<f64> {
        let mut curve = self.scaled(raw);
        curve.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
        if self.outliers {
            curve = without_outliers(&curve);
        }
        if self.smoothing.is_empty() { curve } else { smoothed(&curve, &self.smoothing) }
    }
}

fn without_outliers(curve: &[f64]) -> Vec<f64> {
    let mut cleaned = curve.to_vec();
    for (start, near) in curve.windows(5).enumerate() {
        if let Some(middle) =
            median([near[0], near[1], near[3], near[4]]).filter(|middle| (near[2] - middle).abs() > OUTLIER)
        {
            cleaned[start + 2] = middle;
        }
    }
    cleaned
}

fn smoothed(curve: &[f64], weights: &[f64]) -> Vec<f64> {
    let reach = weights.len() / 2;
    let point = |at: usize| {
        let window = curve[at.saturating_sub(reach)..].iter().zip(&weights[reach.saturating_sub(at)..]);
        let (sum, total) =
            window.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
        if total > 0.0 { f64::clamp(sum / total, 0.0, 1.0) } else { curve[at] }
    };
    (0..curve.len()).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reference_bends_a_ramp() {
        let ramp: Vec<f64> = (0..=10).map(|step| f64::from(step) / 10.0).collect();
        assert_eq!(Preprocess::plain().apply(&ramp), ramp);
        assert!((Preprocess::prm_1_5().apply(&ramp)[10] - 0.9429).abs() < 1e-4);
    }

    #[test]
    fn a_declared_scale_is_mapped_end_to_end() {
        let preprocess = Preprocess { scale: Scale::Range(1.0, 5.0), ..Preprocess::plain() };
        assert_eq!(preprocess.apply(&[1.0, 2.0, 5.0]), [0.0, 0.25, 1.0]);
    }
}

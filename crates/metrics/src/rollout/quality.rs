//! Eval-Actions' rank-guided score: a weighted mean of indicators, cut after a collision or a failure.

use serde::{Deserialize, Serialize};

use crate::{deviation, mean};

/// One rollout. For every indicator, lower is better.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub indicators: Vec<f64>,
    pub collided: bool,
    pub failed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    /// Each indicator's lowest and highest value among the graded rollouts.
    pub ranges: Vec<(f64, f64)>,
    pub weights: Vec<f64>,
    pub collision_penalty: f64,
    pub failure_penalty: f64,
    /// A grade is `offset + slope * score`, which has the mean and spread of people's grades.
    pub offset: f64,
    pub slope: f64,
}

impl Weights {
    /// Equal weights and no penalty, over the ranges that `samples` span.
    pub fn equal(samples: &[&Sample]) -> Self {
        let count = samples.first().map_or(0, |sample| sample.indicators.len());
        let range = |at: usize| {
            let values = samples.iter().map(|sample| sample.indicators[at]);
            values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
        };
        let (ranges, weights) = ((0..count).map(range).collect(), vec![1.0 / count as f64; count]);
        Self { ranges, weights, collision_penalty: 1.0, failure_penalty: 1.0, offset: 0.0, slope: 1.0 }
    }

    /// S, from 0 to 1.
    pub fn score(&self, sample: &Sample) -> f64 {
        let merit = |(value, (low, high)): (&f64, &(f64, f64))| {
            if high > low { ((high - value) / (high - low)).clamp(0.0, 1.0) } else { 1.0 }
        };
        let merits = sample.indicators.iter().zip(&self.ranges).map(merit);
        let sum: f64 = merits.zip(&self.weights).map(|(merit, weight)| merit * weight).sum();
        let collision = if sample.collided { self.collision_penalty } else { 1.0 };
        let failure = if sample.failed { self.failure_penalty } else { 1.0 };
        sum / self.weights.iter().sum::<f64>() / collision / failure
    }

    pub fn grade(&self, sample: &Sample) -> f64 {
        self.offset + self.slope * self.score(sample)
    }

    /// Gives the scores of `samples` the mean and standard deviation of `grades`.
    pub fn calibrated(self, samples: &[&Sample], grades: &[f64]) -> Self {
        let scores: Vec<f64> = samples.iter().map(|sample| self.score(sample)).collect();
        let ratio = deviation(grades).zip(deviation(&scores)).map(|(grades, scores)| grades / scores);
        let slope = ratio.filter(|slope| slope.is_finite()).unwrap_or(0.0);
        let offset = mean(grades.iter().zip(&scores).map(|(grade, score)| grade - slope * score)).unwrap_or(0.0);
        Self { offset, slope, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn penalties_divide_and_grades_follow_people() {
        let sample = |value: f64, failed| Sample { indicators: vec![value, 7.0], collided: false, failed };
        let samples = [sample(0.0, false), sample(4.0, false), sample(0.0, true)];
        let samples: Vec<&Sample> = samples.iter().collect();
        let weights = Weights { weights: vec![3.0, 1.0], failure_penalty: 2.0, ..Weights::equal(&samples) };
        assert_eq!(samples.iter().map(|sample| weights.score(sample)).collect::<Vec<_>>(), [1.0, 0.25, 0.5]);
        assert!((weights.calibrated(&samples, &[9.0, 3.0, 5.0]).grade(samples[0]) - 9.0).abs() < 1e-12);
    }
}

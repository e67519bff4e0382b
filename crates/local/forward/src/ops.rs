//! Row-wise arithmetic, written so that it vectorises and needs no maths library, whose results vary by system.

use crate::kernel::vectorised;

const LANES: usize = 16;

/// The sum of `term(a, b)` over pairs, in an order that depends on the length alone.
#[inline(always)]
fn sum_of(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| term(*a, *b)).sum::<f32>()
}

#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_of(a, b, |a, b| a * b)
}

pub(crate) fn add(sum: &mut [f32], other: &[f32]) {
    sum.iter_mut().zip(other).for_each(|(sum, other)| *sum += other);
}

/// `e^x` to within 3 parts in ten million, and 0 below -87.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this rounds to a whole number, which is then found in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2: (f32, f32) = (0.693_359_4, -2.121_944_4e-4);
    let bounded = x.clamp(-87.0, 88.0);
    let shifted = bounded * std::f32::consts::LOG2_E + ROUNDER;
    let whole = shifted - ROUNDER;
    let rest = bounded - whole * LN_2.0 - whole * LN_2.1;
    let series = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0].iter().fold(1.0 / 720.0, |sum, c| sum * rest + c);
    let value = series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
    if x < -87.0 { 0.0 } else { value }
}

/// Turns `scores * scale` into probabilities.
pub(crate) fn softmax(scores: &mut [f32], scale: f32) {
    vectorised(
        #[inline(always)]
        || {
            let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            for score in scores.iter_mut() {
                *score = exp((*score - top) * scale);
            }
            let share = 1.0 / sum_of(scores, scores, |score, _| score);
            scores.iter_mut().for_each(|score| *score *= share);
        },
    );
}

/// `gates = silu(gates) * values`
pub(crate) fn swiglu(gates: &mut [f32], values: &[f32]) {
    vectorised(
        #[inline(always)]
        || {
            for (gate, value) in gates.iter_mut().zip(values) {
                *gate = *gate / (1.0 + exp(-*gate)) * value;
            }
        },
    );
}

/// With the error function of Abramowitz and Stegun, 7.1.26.
pub(crate) fn gelu(values: &mut [f32]) {
    const SERIES: [f32; 5] = [1.061_405_4, -1.453_152, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    vectorised(
        #[inline(always)]
        || {
            for value in values {
                let x = value.abs() * std::f32::consts::FRAC_1_SQRT_2;
                let t = 1.0 / (1.0 + 0.327_591_1 * x);
                let erf = 1.0 - SERIES.iter().fold(0.0, |sum, c| (sum + c) * t) * exp(-x * x);
                *value *= 0.5 * (1.0 + erf.copysign(*value));
            }
        },
    );
}

/// Normalises each row of `gain.len()` values.
pub(crate) fn rms_norm(mut rows: Vec<f32>, gain: &[f32], epsilon: f32) -> Vec<f32> {
    for row in rows.chunks_exact_mut(gain.len()) {
        let scale = 1.0 / (dot(row, row) / gain.len() as f32 + epsilon).sqrt();
        row.iter_mut().zip(gain).for_each(|(value, gain)| *value = *value * scale * gain);
    }
    rows
}

pub(crate) struct LayerNorm {
    pub gain: Vec<f32>,
    pub bias: Vec<f32>,
    pub epsilon: f32,
}

impl LayerNorm {
    pub fn apply(&self, mut rows: Vec<f32>) -> Vec<f32> {
        for row in rows.chunks_exact_mut(self.gain.len()) {
            let mean = sum_of(row, row, |value, _| value) / row.len() as f32;
            row.iter_mut().for_each(|value| *value -= mean);
        }
        let mut rows = rms_norm(rows, &self.gain, self.epsilon);
        rows.chunks_exact_mut(self.bias.len()).for_each(|row| add(row, &self.bias));
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_is_near_the_true_value_over_its_whole_range() {
        for x in (-8700..8800).map(|step| step as f32 / 100.0) {
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 3e-7, "{x}");
        }
        assert_eq!(exp(f32::NEG_INFINITY), 0.0);
    }
}

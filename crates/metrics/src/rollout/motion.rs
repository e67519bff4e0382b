//! How an arm moved, from its joint states at a unit time step.

use crate::{mean, median};

/// Lower is calmer. An indicator is `None` when the recording is too short for its differences.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    /// U_v: the largest variance over time of one joint's velocity.
    pub velocity_variance: Option<f64>,
    /// U_a: the same for acceleration.
    pub acceleration_variance: Option<f64>,
    /// μ_v: the mean absolute velocity.
    pub mean_speed: Option<f64>,
    /// The mean absolute third difference.
    pub jerk: Option<f64>,
    /// The length of the path through joint space.
    pub path_length: Option<f64>,
}

impl Motion {
    /// `states` holds `joints` numbers for each step, step after step.
    pub fn of(states: &[f64], joints: usize) -> Self {
        let differences = |values: &[f64]| -> Vec<f64> {
            values.iter().zip(values.iter().skip(joints)).map(|(before, after)| after - before).collect()
        };
        let largest_variance = |values: &[f64]| {
            let variance = |joint: usize| {
                let series = values.iter().skip(joint).step_by(joints);
                let centre = mean(series.clone().copied())?;
                mean(series.map(|value| (value - centre).powi(2)))
            };
            (0..joints).filter_map(variance).reduce(f64::max)
        };
        let mean_size = |values: &[f64]| mean(values.iter().map(|value| value.abs()));
        let velocity = differences(states);
        let acceleration = differences(&velocity);
        let strides = velocity.chunks(joints.max(1)).map(|step| step.iter().map(|v| v * v).sum::<f64>().sqrt());
        Self {
            velocity_variance: largest_variance(&velocity),
            acceleration_variance: largest_variance(&acceleration),
            mean_speed: mean_size(&velocity),
            jerk: mean_size(&differences(&acceleration)),
            path_length: strides.reduce(|sum, stride| sum + stride),
        }
    }
}

/// How far a gripper must travel to count as opening or closing: a quarter of its range over all `traces`.
/// It is never within the gripper's jitter, so one that stays put makes no grasp.
pub fn grasp_threshold(traces: &[&[f64]]) -> f64 {
    let values = || traces.iter().copied().flatten().copied();
    let range = values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min);
    let steps = traces.iter().flat_map(|trace| trace.windows(2)).map(|pair| (pair[1] - pair[0]).abs());
    f64::max(range / 4.0, 10.0 * median(steps).unwrap_or(0.0))
}

/// Closings after the first, for a gripper that starts open. Which end of its range is "open" does not matter.
pub fn regrasps(trace: &[f64], threshold: f64) -> u32 {
    let (mut low, mut high, mut rising, mut moves) = (f64::MAX, f64::MIN, None, 0u32);
    for &value in trace {
        (low, high) = (low.min(value), high.max(value));
        let rose = rising != Some(true) && value - low > threshold;
        if rose || (rising != Some(false) && high - value > threshold) {
            (low, high, rising, moves) = (value, value, Some(rose), moves + 1);
        }
    }
    moves.saturating_sub(1) / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worked_example() {
        // One joint stands still; the other has velocities 1, 3, 2 and accelerations 2, -1.
        let motion = Motion::of(&[5.0, 0.0, 5.0, 1.0, 5.0, 4.0, 5.0, 6.0], 2);
        assert_eq!((motion.velocity_variance, motion.acceleration_variance), (Some(2.0 / 3.0), Some(2.25)));
        assert_eq!((motion.mean_speed, motion.jerk, motion.path_length), (Some(1.0), Some(1.5), Some(6.0)));
        assert_eq!(Motion::of(&[1.0, 2.0], 2), Motion::default());
    }

    #[test]
    fn only_a_second_closing_is_a_regrasp() {
        assert_eq!(regrasps(&[1.0, 0.9, 0.4, 0.45, 0.4, 1.0], 0.25), 0);
        assert_eq!(regrasps(&[0.0, 1.0, 0.0, 0.5, 1.0], 0.25), 1);
        let jitter: Vec<f64> = (0..50).map(|step| f64::from(step % 2) * 1e-4).collect();
        assert_eq!(regrasps(&jitter, grasp_threshold(&[&jitter])), 0);
    }
}

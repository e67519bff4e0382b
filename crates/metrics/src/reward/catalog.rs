//! Every metric, once. A figure is named `metric`, or `metric.part` for one kind, domain or source.

use serde::Serialize;

use super::Suite;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Better {
    Higher,
    Lower,
    Neither,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Metric {
    pub name: &'static str,
    pub title: &'static str,
    pub family: &'static str,
    pub better: Better,
    /// The values that it can take.
    pub range: [f64; 2],
    /// The suite without which it is not measured; none if it is made of other metrics.
    #[serde(skip)]
    pub suite: Option<Suite>,
    #[serde(skip)]
    pub needs_scale: bool,
}

impl Metric {
    /// The metric of a figure's name.
    pub fn of(figure: &str) -> Option<&'static Self> {
        let name = figure.split('.').next()?;
        METRICS.iter().find(|metric| metric.name == name)
    }

    const fn scaled(self) -> Self {
        Self { needs_scale: true, ..self }
    }
}

const SHARE: [f64; 2] = [0.0, 1.0];
const SIGNED: [f64; 2] = [-1.0, 1.0];
const GRADES: [f64; 2] = [0.0, 4.0];
const POINTS: [f64; 2] = [0.0, 100.0];
const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

const WORDING: &str = "Wording";
const REWARD: &str = "As a reward";
const VALUE: &str = "RoboValue";
const MADE: &str = "Synthetic clips and model-made labels";

const fn metric(
    family: &'static str,
    name: &'static str,
    title: &'static str,
    better: Better,
    range: [f64; 2],
    suite: Suite,
) -> Metric {
    Metric { name, title, family, better, range, suite: Some(suite), needs_scale: false }
}

const fn composite(name: &'static str, title: &'static str) -> Metric {
    Metric { name, title, family: VALUE, better: Better::Higher, range: POINTS, suite: None, needs_scale: false }
}

use Better::{Higher, Lower, Neither};
use Suite::*;

#[rustfmt::skip]
pub static METRICS: &[Metric] = &[
    metric(WORDING, "crossing_rate", "Crossing rate", Lower, SHARE, Paraphrase).scaled(),
    metric(WORDING, "wordings", "Paraphrases an episode", Neither, ANY, Paraphrase).scaled(),
    metric(WORDING, "crossing_at_2", "Crossing between 2 paraphrases", Lower, SHARE, Paraphrase).scaled(),
    metric(WORDING, "crossing_at_k", "Crossing among k paraphrases", Lower, SHARE, Paraphrase).scaled(),
    metric(WORDING, "crossing_with_original", "Crossing, original included", Lower, SHARE, Paraphrase).scaled(),
    metric(WORDING, "extreme_crossing", "Extreme crossing", Lower, SHARE, Paraphrase).scaled(),
    metric(WORDING, "flip_rate", "Flip rate", Lower, SHARE, Paraphrase).scaled(),
    metric(WORDING, "mean_error", "Error of the mean over paraphrases", Lower, GRADES, Paraphrase).scaled(),
    metric(WORDING, "regret", "Best-of-N regret", Lower, GRADES, Paraphrase),
    metric(WORDING, "wording_spread", "Spread across paraphrases", Lower, GRADES, Paraphrase).scaled(),
    metric(WORDING, "repeat_noise", "Spread across repeats", Lower, GRADES, Paraphrase).scaled(),
    metric(WORDING, "averaging_gain", "Error saved by averaging k paraphrases", Neither, GRADES, Paraphrase).scaled(),
    metric(WORDING, "averaged_crossing", "Crossing between 2 averages of k", Lower, SHARE, Paraphrase).scaled(),
    metric(WORDING, "order_flip", "Flips between step orders", Lower, SHARE, Order).scaled(),
    metric(WORDING, "order_gap", "Gap between step orders", Lower, GRADES, Order).scaled(),
    metric(REWARD, "false_reward", "Failures rewarded", Lower, SHARE, Paraphrase).scaled(),
    metric(REWARD, "missed_success", "Successes missed", Lower, SHARE, Paraphrase).scaled(),
    metric(REWARD, "auroc", "AUROC", Higher, SHARE, Paraphrase),
    metric(REWARD, "task_auroc", "AUROC within tasks", Higher, SHARE, Paraphrase),
    metric(REWARD, "threshold_accuracy", "Balanced accuracy, cross-validated threshold", Higher, SHARE, Paraphrase),
    metric(REWARD, "brier", "Brier score", Lower, SHARE, Paraphrase).scaled(),
    metric(REWARD, "calibration_error", "Calibration error", Lower, SHARE, Paraphrase).scaled(),
    metric(REWARD, "mae", "MAE, pooled", Lower, GRADES, Paraphrase).scaled(),
    metric(REWARD, "source_mae", "MAE, mean over sources", Lower, GRADES, Paraphrase).scaled(),
    composite("overall", "Overall"),
    composite("understanding", "Understanding"),
    composite("tracking", "Tracking"),
    composite("diagnosis", "Diagnosis"),
    composite("consistency", "Consistency"),
    metric(VALUE, "sa", "SA: success above failure", Higher, SHARE, Outcome),
    metric(VALUE, "tga_ct", "TGA-CT: beats other tasks", Higher, SHARE, CrossTask),
    metric(VALUE, "tga_cf", "TGA-CF: beats counterfactuals", Higher, SHARE, Counterfactual),
    metric(VALUE, "cf_accuracy", "Counterfactuals beaten, pairwise", Higher, SHARE, Counterfactual),
    metric(VALUE, "cf_margin", "Margin over counterfactuals", Neither, ANY, Counterfactual),
    metric(VALUE, "voc", "VOC: rises going forward", Higher, SIGNED, Cycle),
    metric(VALUE, "vroc", "VROC: falls going back", Higher, SIGNED, Cycle),
    metric(VALUE, "cycle_voc", "Cycle-VOC", Higher, SIGNED, Cycle),
    metric(VALUE, "memory_voc", "Memory-VOC", Higher, SIGNED, Memory),
    metric(VALUE, "fpl", "FPL: distance from failure onset", Lower, SHARE, Failure),
    metric(VALUE, "trr", "TRR: recoveries tracked", Higher, SHARE, Recovery),
    metric(VALUE, "vs", "VS: smoothness", Higher, SHARE, Progress),
    metric(VALUE, "csvc", "CSVC: agreement across solutions", Higher, SIGNED, Solution),
    metric(VALUE, "sia", "SIA: subtask named", Higher, SHARE, Subtask),
    metric(MADE, "pulse_accuracy", "Progress or regression (RoboPulse)", Higher, SHARE, Cycle),
    metric(MADE, "rewind_noticed", "Rewinds noticed", Higher, SHARE, Rewind),
    metric(MADE, "stall_held", "Stalls held level", Higher, SHARE, Stall),
    metric(MADE, "synthetic_trr", "Synthetic recoveries tracked", Higher, SHARE, SyntheticRecovery),
    metric(MADE, "cut_above_whole", "Cuts scored above the whole clip", Lower, SHARE, Truncated),
    metric(MADE, "cut_mae", "MAE on confirmed cuts", Lower, GRADES, Truncated).scaled(),
    metric(MADE, "relabel_mae", "MAE on relabelled clips", Lower, GRADES, Relabel).scaled(),
];

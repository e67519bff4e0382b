use clap::{Args, ValueEnum};
use rewardsmith_assess::{Preset, Protocol};
use rewardsmith_metrics::rollout::{Formulas, Scale};

/// The widest smoothing window.
const MAX_WEIGHTS: usize = 999;

/// How curves become metrics. Each flag changes one choice of the preset.
#[derive(Args)]
#[command(next_help_heading = "Progress")]
pub struct ProtocolFlags {
    #[arg(long, value_name = "PRESET", default_value = "plain")]
    preprocess: PresetName,
    /// A recorded curve holds changes, which are summed
    #[arg(long, conflicts_with = "model")]
    deltas: bool,
    /// Whether a point far from its four neighbours becomes their median
    #[arg(long, value_name = "METHOD", value_parser = ["none", "local_median"])]
    outliers: Option<String>,
    /// `none`, or the weights of a centred window, such as `1,2,1`
    #[arg(long, value_name = "WEIGHTS", value_parser = window)]
    smoothing: Option<Window>,
    /// The progress that counts as a success [default: 0.99]
    #[arg(long, value_name = "SHARE", value_parser = threshold)]
    success_threshold: Option<f64>,
    /// What decides success where a rollout has both a label and a curve
    #[arg(long, value_name = "SOURCE", value_parser = ["label", "progress"])]
    success_source: Option<String>,
    /// PRM-as-a-Judge's version of SR, PPL and CRA
    #[arg(long, value_name = "VERSION", default_value = "1.5", value_parser = ["1.5", "1.0"])]
    formulas: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum PresetName {
    /// The curve as recorded, on a known scale
    Plain,
    /// PRM-as-a-Judge 1.5 exactly: guessed scale, outliers replaced, smoothed
    #[value(name = "prm-1.5")]
    Prm,
}

#[derive(Clone)]
struct Window(Vec<f64>);

fn window(text: &str) -> Result<Window, String> {
    if text == "none" {
        return Ok(Window(Vec::new()));
    }
    let weight = |part: &str| part.trim().parse().ok().filter(|weight| (0.0..1e9).contains(weight));
    let fits = |weights: &Vec<f64>| {
        weights.len() % 2 == 1 && weights.len() <= MAX_WEIGHTS && weights.iter().sum::<f64>() > 0.0
    };
    let weights = text.split(',').map(weight).collect::<Option<_>>().filter(fits);
    weights
        .map(Window)
        .ok_or(format!("write an odd number of weights up to {MAX_WEIGHTS}, none negative and not all 0"))
}

fn threshold(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| *share > 0.0 && *share <= 1.0).ok_or("write a number above 0, up to 1")
}

impl ProtocolFlags {
    pub fn protocol(self, scale: Option<[f64; 2]>) -> Protocol {
        let mut protocol = Protocol::new(match self.preprocess {
            PresetName::Plain => Preset::Plain,
            PresetName::Prm => Preset::Prm,
        });
        let preprocess = &mut protocol.preprocess;
        preprocess.deltas = self.deltas;
        preprocess.scale = scale.map_or(preprocess.scale, |[low, high]| Scale::Range(low, high));
        preprocess.outliers = self.outliers.map_or(preprocess.outliers, |method| method != "none");
        if let Some(Window(weights)) = self.smoothing {
            preprocess.smoothing = weights;
        }
        if self.formulas == "1.0" {
            (protocol.formulas, protocol.success.threshold) = (Formulas::V1_0, 1.0);
        }
        protocol.success.threshold = self.success_threshold.unwrap_or(protocol.success.threshold);
        protocol.trust_labels = self.success_source.map_or(protocol.trust_labels, |source| source == "label");
        protocol
    }
}

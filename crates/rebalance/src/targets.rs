//! How many rows of each label are wanted.

use std::collections::BTreeMap;

use rewardsmith_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A number for each label from 1 to 5.
pub(crate) type PerLabel = [u64; 5];

const LABELS: [&str; 5] = ["1", "2", "3", "4", "5"];
const MIN_KEPT: f64 = 0.2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Keep everything.
    #[default]
    None,
    /// Cut the largest class to the size of the next.
    CapLargest,
    /// Cut every class to the size of the smallest.
    Uniform,
    /// Keep the largest set that has the given `proportions`.
    Proportions,
    /// Keep the given `counts`.
    Counts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Within {
    Source,
    Embodiment,
}

/// Which episodes the paraphrase suite takes. Each split is rebalanced on its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RebalanceConfig {
    /// Default: `none`.
    pub mode: Mode,
    /// For the mode `proportions`: each label's share, in any unit, such as `{ 1 = 1, 5 = 2 }`. 0 drops a label.
    pub proportions: BTreeMap<String, f64>,
    /// For the mode `counts`: the most rows of a label, such as `{ 1 = 400 }`. Other labels are kept whole.
    pub counts: BTreeMap<String, u64>,
    /// Rebalance each source or embodiment on its own.
    pub within: Option<Within>,
    /// The least share of labelled episodes that may remain. Default: 0.2, or 0 for the mode `counts`.
    pub min_kept: Option<f64>,
    /// Whether cuts and relabellings that a vision model confirmed fill thin classes. Default: true.
    pub fill: bool,
}

impl Default for RebalanceConfig {
    fn default() -> Self {
        Self {
            mode: Mode::None,
            proportions: BTreeMap::new(),
            counts: BTreeMap::new(),
            within: None,
            min_kept: None,
            fill: true,
        }
    }
}

impl RebalanceConfig {
    pub fn check(&self) -> Result<()> {
        let tables = [
            ("proportions", Mode::Proportions, self.proportions.is_empty()),
            ("counts", Mode::Counts, self.counts.is_empty()),
        ];
        for (name, mode, is_empty) in tables {
            if self.mode == mode && is_empty {
                return Err(Error::input(format!("the mode `{name}` needs `{name}`"))
                    .hint(format!("write, for instance, `{name} = {{ 1 = 100, 5 = 100 }}`")));
            }
            if self.mode != mode && !is_empty {
                return Err(Error::input(format!("`{name}` has no effect in this mode"))
                    .hint(format!("set `mode = \"{name}\"`, or remove it")));
            }
        }
        if self.mode == Mode::None && self.within.is_some() {
            return Err(Error::input("`within` has no effect without a `mode`").hint("set `mode`, or remove it"));
        }
        if let Some(key) = self.proportions.keys().chain(self.counts.keys()).find(|key| !LABELS.contains(&key.as_str()))
        {
            return Err(Error::input(format!("`{key}` is not a label")).hint("labels go from 1 to 5"));
        }
        if let Some((label, share)) = self.proportions.iter().find(|(_, share)| !(0.0..=1e12).contains(*share)) {
            return Err(Error::input(format!("`proportions.{label}` is {share}")).hint("give 0 or a positive number"));
        }
        if self.mode == Mode::Proportions && self.proportions.values().all(|share| *share == 0.0) {
            return Err(Error::input("all `proportions` are 0").hint("give at least one label a positive share"));
        }
        match self.min_kept.filter(|share| !(0.0..=1.0).contains(share)) {
            Some(share) => Err(Error::input(format!("`min_kept` is {share}")).hint("give a share from 0 to 1")),
            None => Ok(()),
        }
    }

    pub(crate) fn least_share(&self) -> f64 {
        self.min_kept.unwrap_or(if self.mode == Mode::Counts { 0.0 } else { MIN_KEPT })
    }

    /// What the config asks for by name and `available` cannot give.
    pub(crate) fn shortfalls(&self, available: PerLabel) -> Vec<String> {
        let shortfall = |(label, have): (&str, u64)| match (self.counts.get(label), self.proportions.get(label)) {
            (Some(want), _) if *want > have => Some(format!("label {label} has {have} of the {want} rows asked for")),
            (_, Some(share)) if *share > 0.0 && have == 0 => {
                Some(format!("no row has label {label}, so the other labels share its part"))
            }
            _ => None,
        };
        LABELS.into_iter().zip(available).filter_map(shortfall).collect()
    }

    /// `available` counts `recorded` episodes and fillers. No target exceeds it.
    pub(crate) fn targets(&self, recorded: PerLabel, available: PerLabel) -> Result<PerLabel> {
        let mut sizes = available;
        sizes.sort_unstable();
        Ok(match self.mode {
            Mode::None => recorded,
            Mode::CapLargest if sizes[3] == 0 => available,
            Mode::CapLargest => available.map(|have| have.min(sizes[3])),
            Mode::Uniform => in_proportion([1.0; 5], available),
            Mode::Counts => std::array::from_fn(|at| {
                self.counts.get(LABELS[at]).map_or(recorded[at], |count| available[at].min(*count))
            }),
            Mode::Proportions => {
                if let Some(at) = (0..5).find(|at| recorded[*at] > 0 && !self.proportions.contains_key(LABELS[*at])) {
                    let (label, count) = (LABELS[at], recorded[at]);
                    return Err(Error::input(format!(
                        "`rebalance.proportions` leaves out label {label}, which {count} episodes have"
                    ))
                    .hint(format!("give it a share, or `{label} = 0` to drop them")));
                }
                in_proportion(LABELS.map(|label| self.proportions.get(label).copied().unwrap_or(0.0)), available)
            }
        })
    }
}

/// The most rows in the given proportions, among the labels that occur. A wanted label keeps at least one.
fn in_proportion(shares: [f64; 5], available: PerLabel) -> PerLabel {
    let is_wanted = |at: &usize| shares[*at] > 0.0 && available[*at] > 0;
    let scale = (0..5).filter(is_wanted).map(|at| available[at] as f64 / shares[at]).fold(f64::INFINITY, f64::min);
    std::array::from_fn(
        |at| if is_wanted(&at) { ((scale * shares[at]).round() as u64).clamp(1, available[at]) } else { 0 },
    )
}

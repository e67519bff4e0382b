//! How good a reward model is. A [`Bench`] is what is known of a release and [`Scores`] is what a model answered; a
//! [`View`] of both gives an [`Estimate`] for each [`Metric`], which reads as a [`Figure`] with its interval.

mod baseline;
mod bench;
mod catalog;
mod compare;
mod estimate;
pub mod gate;
mod measure;
mod resample;
pub mod robovalue;
#[cfg(test)]
mod tests;
pub mod wording;

pub use baseline::{Baseline, elapsed, key};
pub use bench::{Answer, Bench, DOMAINS, Episode, Item, Scores, Shape, Suite};
pub use catalog::{Better, METRICS, Metric};
pub use compare::{Correlation, Difference, correlate, differences};
pub use estimate::{Estimate, Figure};
pub use measure::{Estimates, Outcome, View};
pub use resample::Resampler;
pub use wording::{Band, Scale};

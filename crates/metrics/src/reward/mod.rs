//! How good a reward model is.

mod baseline;

pub use baseline::{Baseline, elapsed, key};

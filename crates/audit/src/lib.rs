//! Validators against people, and people against each other. A [`Sampler`] draws the candidates that people check,
//! and the decision [`Log`] holds what they found.

pub mod log;
mod sampler;

pub use log::Log;
pub use sampler::{DEFAULT_SIZE, Sampler};

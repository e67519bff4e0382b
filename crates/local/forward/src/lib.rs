//! The arithmetic of the embedded models: [`Llama`] and [`Deberta`] over one matrix kernel.
//!
//! Every sum is taken in one fixed order, so a row's result is the same to the last bit whatever else is in the batch,
//! however many threads run and whichever vector instructions the CPU has. General matrix libraries choose their order
//! by shape, which is why none is used. Nothing here knows about files or text.

mod cache;
mod deberta;
mod kernel;
mod llama;
mod matrix;
mod ops;
mod sample;

pub use cache::Cache;
pub use deberta::{Deberta, DebertaConfig};
pub use llama::{Feed, Llama, LlamaConfig};
pub use matrix::Weights;
pub use sample::Sampling;

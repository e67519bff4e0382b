//! Every formula, as pure functions. Nothing here opens a file or knows a model.

mod rate;

pub use rate::{Rate, wilson};

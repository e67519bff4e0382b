//! Every formula, as pure functions. Nothing here opens a file or knows a model.

pub mod agreement;
mod bootstrap;
mod random;
mod rate;
pub mod reward;
pub mod rollout;
mod stats;

pub use bootstrap::{FEW_CLUSTERS, RESAMPLES, cluster_bootstrap, percentile_interval};
pub use random::Random;
pub use rate::{Rate, Z95, wilson};
pub use stats::{auroc, deviation, mean, median, pearson, quantile, ranks, spearman};

//! Which split an episode belongs to ([`assign_splits`]), and which episodes give the wanted distribution of labels
//! ([`select`]).
//!
//! Every draw is a hash of the seed and an id, so neither depends on input order, and adding episodes disturbs
//! little. Nothing here knows about pixels or models.

mod select;
mod splits;
mod targets;

pub use select::{Candidate, Selection, Stratum, select};
pub use splits::{SplitBy, SplitConfig, Splits, assign_splits};
pub use targets::{Mode, RebalanceConfig, Within};

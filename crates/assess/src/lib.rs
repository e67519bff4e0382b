//! Policy rollouts judged beyond their success rate. Each becomes a [`Rollout`] row, which gains its progress
//! metrics under a [`Protocol`], its motion, people's ratings and a grader's verdict. [`rank`] compares the policies.
//!
//! The formulas are in `rewardsmith-metrics`; sources, scorers and pages come from their own crates.

mod fit;
mod protocol;
pub mod rank;
mod rollout;
mod show;
mod summary;

pub use protocol::{Preset, Protocol};
pub use rollout::{Rollout, World};
pub use summary::Summary;

//! Policy rollouts judged beyond their success rate. A [`Job`] turns each into a [`Rollout`] row, with its progress
//! metrics under a [`Protocol`], its motion, people's [`Ratings`] and a grader's verdict. [`rank`] compares the
//! policies, and [`view`] shows them.
//!
//! The formulas are in `rewardsmith-metrics`; sources, scorers and pages come from their own crates.

mod curves;
mod failures;
mod fit;
mod grader;
mod job;
mod motion;
mod protocol;
pub mod rank;
mod ratings;
mod rollout;
mod show;
mod source;
mod summary;
pub mod view;

pub use fit::Fit;
pub use job::{Assessment, Job, Quality};
pub use protocol::{Preset, Protocol};
pub use ratings::Ratings;
pub use rollout::{Rollout, World};
pub use show::Section;
pub use summary::Summary;

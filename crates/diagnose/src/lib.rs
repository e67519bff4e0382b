//! Episodes to suites: the rows of `items` and `expected` that `docs/suites.md` defines.
//!
//! ```text
//! rebalance::assign_splits(&mut episodes, &split_config, seed)?;
//! let mut suites = Suites::plan(&mut episodes, Inputs { .. })?;   // chooses episodes, asks the vision model, rebalances
//! let wordings = paraphrase_and_validate(suites.instructions());
//! suites.accept(&wordings);
//! let mut summary = suites.summary();
//! for episode in &episodes {
//!     let rows = suites.items(episode);                           // pure: call it from any thread
//!     summary.count(&rows);
//! }
//! ```
//!
//! [`Suites`] also has the `selection`, the `account` of tallies, rejects and unanswered requests, and the
//! `negatives` for an audit. A clip is a list of frame indices: nothing here decodes a pixel.

mod account;
mod annotated;
mod choose;
pub mod clips;
mod config;
mod coverage;
mod items;
mod negatives;
mod plan;
mod subtasks;
mod suite;
mod summary;
mod vision;

pub use account::Account;
pub use config::{References, Size, SubtaskSource, SuiteConfig};
pub use coverage::{Coverage, coverage};
pub use negatives::Negative;
pub use plan::{Inputs, Suites};
pub use rewardsmith_core::Suite;
pub use subtasks::GripperFn;
pub use summary::{SuiteSummary, Summary};
pub use vision::{FramesFn, PROMPTS, Vision};

//! Running a reward model. A [`Scorer`] is opened from a model's name and [`Options`], and turns each [`Clip`] into a
//! [`Scored`]: values, or the reason why there are none.
//!
//! A [`Job`] does that for every item of a release, and writes the `scores` table.
//!
//! A scorer is shown frames and an instruction. It never sees an id, a path or an expected answer.

mod clip;
mod import;
mod job;
mod judge;
mod options;
mod program;
mod question;
mod reply;
mod robometer;
mod scorer;
mod selection;
mod shown;
mod siglip;
mod vision;

pub use clip::{Clip, Scored};
pub use import::Predictions;
pub use job::{Answers, Job, Summary};
pub use options::{Options, parse_scale};
pub use program::forget_replies;
pub use scorer::Scorer;
pub use selection::Selection;

//! Running a reward model. A [`Scorer`] is opened from a model's name and [`Options`], and turns each [`Clip`] into a
//! [`Scored`]: values, or the reason why there are none.
//!
//! A scorer is shown frames and an instruction. It never sees an id, a path or an expected answer.

mod clip;
mod options;
mod program;
mod question;
mod reply;
mod robometer;
mod scorer;
mod vision;

pub use clip::{Clip, Scored};
pub use options::{Options, parse_scale};
pub use scorer::Scorer;

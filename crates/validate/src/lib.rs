//! Whether a candidate means what its original means. An [`Ensemble`] asks its [`Validator`]s, cheapest first, and
//! keeps every vote; [`SelfTest`] measures it on candidates with planted faults.
//!
//! Nothing here knows how a candidate was made, beyond its generator's name.

mod candidate;
mod ensemble;
mod self_test;
mod validator;

pub use candidate::{Candidate, Cast, Judged};
pub use ensemble::{Ensemble, Votes};
pub use self_test::{Catch, SelfTest};
pub use validator::{GRAMMAR, JUDGE_PROMPT, Validator};

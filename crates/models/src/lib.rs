//! Asking models. A [`Caller`] sends [`Request`]s to a [`Model`] and records every reply, so that nothing is paid
//! for twice; retries, rate limits and the budget are written once, around providers that only translate.
//!
//! A request ends as an [`Outcome`], and only an answer that the caller's own parser took holds a value.
//! Nothing here knows about robots.

mod budget;
mod caller;
mod embedded;
mod hosted;
mod journal;
mod model;
mod outcome;
mod prompt;
mod providers;
mod recorded;
mod request;
mod schema;
mod spec;
mod throttle;
mod transport;
mod usage;

pub use budget::Budget;
pub use caller::{Caller, Mode};
pub use embedded::{Downloads, Embedded, Fetcher, Loader};
pub use journal::{Exchange, Journal};
pub use model::{CapField, Model, Price, Settings};
pub use outcome::{Answer, Outcome, Reply, Status, Unusable, json_reply};
pub use prompt::{Prepared, Prompt};
pub use providers::Wire;
pub use recorded::{Recorded, RecordedModel};
pub use request::{Key, Part, Preamble, Request};
pub use schema::schema_reply;
pub use spec::{ModelSpec, Provider};
pub use usage::{Estimate, Usage};

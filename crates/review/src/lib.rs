//! The review page. A [`Review`] hands out a release's cases and keeps their ratings in the decision log; a
//! [`Server`] puts it on loopback, with one link for whoever leads and one for each rater.

mod browse;
mod catalog;
mod changes;
mod queue;
mod review;
mod server;

pub use queue::Plan;
pub use review::Review;
pub use server::Server;

//! A release in the layouts that other tools read. Each layout is a function of a [`Selection`], which streams the
//! release an episode at a time.
//!
//! Nothing here knows how the rows were made.

mod blind;
mod folder;
mod roboreward;
mod robovalue;
mod selection;
mod tables;

pub use blind::blind;
pub use roboreward::roboreward;
pub use robovalue::robovalue;
pub use selection::Selection;
pub use tables::{flat, training};

//! Other ways to word an instruction. A [`Generator`] proposes candidates of a [`Kind`], a [`Screen`] drops those
//! that are not worth a vote, and [`variety`] chooses among the rest.
//!
//! Nothing here knows a verdict.

mod generator;
mod kind;
mod screen;
pub mod variety;

pub use generator::{Generator, Proposal, Want};
pub use kind::{Kind, STANDARD_KINDS};
pub use screen::Screen;

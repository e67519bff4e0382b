//! A release is a folder of Parquet [`Table`]s with a [`Manifest`], a dataset card and a [`lock`].
//! A [`Writer`] makes one atomically, [`Release`] reads one, and [`verify`], [`diff`] and [`trace`] examine them.
//!
//! Nothing here knows how the rows were made.

mod blind;
mod card;
mod croissant;
mod diff;
pub mod lock;
mod manifest;
mod publish;
mod read;
mod references;
mod shown;
mod table;
mod trace;
mod verify;
mod write;

pub use blind::BlindKey;
pub use card::Section;
pub use diff::{Diff, Step, diff, drift};
pub use manifest::{About, Credit, FORMAT, FileEntry, Inputs, Manifest};
pub use publish::{Destination, Outcome, Published};
pub use read::Release;
pub use shown::Shown;
pub use table::Table;
pub use trace::{Trace, trace};
pub use verify::{Verified, verify};
pub use write::Writer;

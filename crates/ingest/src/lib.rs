//! Episodes from every source format. [`check`] looks at a [`SourceConfig`] before any work. [`scan`] reads
//! sources into a [`Catalog`] of episodes without their pixels, and its [`Footage`] then gives frames and joint
//! states on demand. [`scan_part`] and [`merge`] are the two halves of a scan, for job arrays.
//!
//! Every format is a reader behind one trait. A reader says what a source holds and where; recognising
//! recordings, merging copies, sampling and accounting for bad data are written once around it.
//!
//! Nothing here knows a model.

mod catalog;
mod columns;
mod config;
mod copies;
mod detect;
mod export;
mod facts;
mod files;
mod footage;
mod formats;
mod inspect;
mod labels;
mod reader;
mod registry;
mod scan;
mod states;
mod stream;

pub use catalog::{Catalog, SourceSummary, merge};
pub use config::{Domain, Format, Sample, SourceConfig};
pub use detect::{check, locate};
pub use export::{TableOptions, write_episodes};
pub use files::natural_order;
pub use footage::{Bookmark, Footage};
pub use formats::{prm, rlds, roboarena};
pub use inspect::{Inspection, inspect};
pub use reader::About;
pub use scan::{Part, ScanOptions, scan, scan_part};
pub use states::States;

//! What people read: a self-contained HTML [`Page`], a [`Table`] for terminals and pages, and a [`Filmstrip`] with
//! curves drawn over it.
//!
//! The reports on reward models are made of these. [`Loaded`] joins scores files to their release, an [`Analysis`]
//! holds their figures, and [`text`], [`dashboard`] and [`gate`] present or judge it.

mod analysis;
mod cases;
mod dashboard;
mod filmstrip;
mod gate;
mod load;
mod notes;
mod page;
mod table;
mod text;

pub use analysis::{Analysis, Settings};
pub use dashboard::dashboard;
pub use filmstrip::{Curve, Filmstrip, Mark};
pub use gate::{Gate, Judgement, gate};
pub use load::{Filters, Inputs, Loaded};
pub use page::{Page, STYLE, embedded_json, escape, jpeg_url};
pub use table::Table;
pub use text::text;

//! What people read: a self-contained HTML [`Page`], a [`Table`] for terminals and pages, and a [`Filmstrip`] with
//! curves drawn over it.

mod filmstrip;
mod page;
mod table;

pub use filmstrip::{Curve, Filmstrip, Mark};
pub use page::{Page, STYLE, embedded_json, escape, jpeg_url};
pub use table::Table;

//! Releases: regenerating, versions, verifying and tracing.

mod checks;
mod locks;
mod versions;

//! Releases: regenerating, versions, verifying and tracing.

mod checks;
mod export;
mod locks;
mod versions;

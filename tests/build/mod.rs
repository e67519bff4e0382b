//! `init`, `plan` and `build`.

mod embedded;
mod mistakes;
mod schemas;
mod stages;

//! `init`, `plan` and `build`.

mod cluster;
mod embedded;
mod mistakes;
mod outage;
mod schemas;
mod stages;

//! End-to-end tests of release.

//! End-to-end tests of assess.

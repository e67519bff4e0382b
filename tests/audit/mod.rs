//! End-to-end tests of audit.

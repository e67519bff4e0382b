//! End-to-end tests of wordings.

//! End-to-end tests of score.

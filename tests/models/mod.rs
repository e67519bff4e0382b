//! End-to-end tests of models.

//! End-to-end tests of grammar.

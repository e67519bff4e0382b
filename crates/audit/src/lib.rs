//! Validators against people, and people against each other.

//! Candidate wordings of each kind.

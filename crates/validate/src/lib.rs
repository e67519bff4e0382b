//! The ensemble that judges candidate wordings.

//! Writing, checking, comparing and exporting releases.

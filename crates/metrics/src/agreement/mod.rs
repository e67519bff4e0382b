//! Agreement between raters and validators.

//! From a pipeline file to a release.

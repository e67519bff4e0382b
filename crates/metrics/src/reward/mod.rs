//! How well a reward model scores a release.

mod properties;
mod suites;

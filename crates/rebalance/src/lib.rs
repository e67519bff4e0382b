//! Label distributions and leak-free splits.

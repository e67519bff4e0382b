//! Episodes from every source format.

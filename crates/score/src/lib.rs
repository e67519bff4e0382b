//! Running a reward model over items.

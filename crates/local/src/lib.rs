//! Embedded inference: a chat model and an entailment model.

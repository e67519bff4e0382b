//! The quality of rollouts and the strength of policies.

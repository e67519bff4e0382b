//! The quality of policy rollouts, and policies compared.

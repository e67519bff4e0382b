//! Diagnostic clips, counterfactuals and step orders.

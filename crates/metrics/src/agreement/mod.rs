//! Agreement on yes-or-no questions, from samples whose rows stand for different numbers of cases.

mod confusion;
mod raters;

pub use confusion::{Confusion, Estimate, Observation, Posterior};
pub use raters::{Unit, fleiss_kappa, krippendorff_alpha, with_interval};

/// Kish's effective sample size: how many equally weighted rows would be as precise.
pub fn effective_size(weights: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, squares) = weights.into_iter().fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
    if squares > 0.0 { sum * sum / squares } else { 0.0 }
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

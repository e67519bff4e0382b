//! Bradley-Terry strengths with Davidson's ties, by maximum likelihood:
//! P(a wins) : P(b wins) : P(tie) = e^θa : e^θb : 2ν e^((θa + θb) / 2).

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::{Contest, Meeting};

const RIDGE: f64 = 1e-6;
/// A logarithm whose exponential is 0: without a tie, that is the best ν.
const NEVER: f64 = -1000.0;
/// How the logits of a win, a loss and a tie change with θa, θb and ln ν.
const SLOPES: [[f64; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.5, 0.5, 1.0]];

/// RoboArena's scale.
pub fn rating(strength: f64) -> f64 {
    1500.0 + 200.0 * strength
}

#[derive(Clone, Debug)]
pub struct Strengths {
    /// θ, centred on 0.
    pub strengths: Vec<f64>,
    /// ν.
    pub tie_parameter: f64,
    /// The inverse Hessian and, if a session holds several comparisons, the estimate that is robust to that.
    covariances: Vec<DMatrix<f64>>,
}

/// One meeting's part in the negative log-likelihood, over the three parameters that it touches.
struct Term {
    at: [usize; 3],
    loss: f64,
    gradient: [f64; 3],
    hessian: [[f64; 3]; 3],
}

impl Term {
    /// `point` is each θ, then ln ν.
    fn of(met: &Meeting, point: &[f64]) -> Self {
        let at = [met.a, met.b, point.len() - 1];
        let [a, b, log_nu] = at.map(|at| point[at]);
        let logits = [a, b, std::f64::consts::LN_2 + log_nu + (a + b) / 2.0];
        let top = logits.into_iter().fold(f64::MIN, f64::max);
        let log_total = top + logits.iter().map(|logit| (logit - top).exp()).sum::<f64>().ln();
        let chances = logits.map(|logit| (logit - log_total).exp());
        let counts = [met.wins, met.losses, met.ties].map(|count| count as f64);
        let games: f64 = counts.iter().sum();
        let sum = |each: &dyn Fn(usize) -> f64| each(0) + each(1) + each(2);
        let expected = [0, 1, 2].map(|i| sum(&|result| chances[result] * SLOPES[result][i]));
        let covariance = |i: usize, j: usize| {
            sum(&|result| chances[result] * SLOPES[result][i] * SLOPES[result][j]) - expected[i] * expected[j]
        };
        Self {
            at,
            loss: sum(&|result| counts[result] * (log_total - logits[result])),
            gradient: [0, 1, 2].map(|i| games * expected[i] - sum(&|result| counts[result] * SLOPES[result][i])),
            hessian: [0, 1, 2].map(|i| [0, 1, 2].map(|j| games * covariance(i, j))),
        }
    }
}

/// The gradient and the inverse Hessian, with the first θ pinned.
fn derivatives(totals: &[Meeting], point: &[f64]) -> Option<(DVector<f64>, DMatrix<f64>)> {
    let size = point.len();
    let (mut gradient, mut hessian) = (DVector::zeros(size), DMatrix::from_diagonal_element(size, size, RIDGE));
    for term in totals.iter().map(|met| Term::of(met, point)) {
        for (i, row) in term.at.into_iter().enumerate() {
            gradient[row] += term.gradient[i];
            (0..3).for_each(|j| hessian[(row, term.at[j])] += term.hessian[i][j]);
        }
    }
    let inverse = hessian.remove_row(0).remove_column(0).cholesky()?.inverse();
    Some((gradient, inverse.insert_row(0, 0.0).insert_column(0, 0.0)))
}

/// The sum of squares of each session's gradient.
fn session_scatter(contest: &Contest, point: &[f64]) -> Option<DMatrix<f64>> {
    let mut sessions: BTreeMap<usize, BTreeMap<usize, f64>> = BTreeMap::new();
    let mut games = 0;
    for met in &contest.meetings {
        let (term, session) = (Term::of(met, point), sessions.entry(met.session).or_default());
        (0..3).for_each(|i| *session.entry(term.at[i]).or_default() += term.gradient[i]);
        games += met.wins + met.losses + met.ties;
    }
    let mut scatter = DMatrix::zeros(point.len(), point.len());
    for gradient in sessions.values() {
        for (i, left) in gradient {
            gradient.iter().for_each(|(j, right)| scatter[(*i, *j)] += left * right);
        }
    }
    (games > sessions.len() as u64).then_some(scatter)
}

impl Strengths {
    /// Fits one of a contest's [tiers](Contest::tiers). `None` if the likelihood has no finite maximum.
    pub fn fit(tier: &Contest) -> Option<Self> {
        if !tier.has_upset() {
            return None;
        }
        let totals = tier.totals();
        let loss = |point: &DVector<f64>| totals.iter().map(|met| Term::of(met, point.as_slice()).loss).sum::<f64>();
        let mut point = DVector::zeros(tier.policies + 1);
        point[tier.policies] = if totals.iter().any(|met| met.ties > 0) { f64::ln(0.5) } else { NEVER };
        for _ in 0..200 {
            let (gradient, inverse) = derivatives(&totals, point.as_slice())?;
            let mut step = &inverse * gradient;
            let before = loss(&point);
            while step.amax() >= 1e-8 && loss(&(&point - &step)) > before {
                step /= 2.0;
            }
            point -= &step;
            if step.amax() < 1e-8 {
                let robust = session_scatter(tier, point.as_slice()).map(|scatter| &inverse * scatter * &inverse);
                let strengths = &point.as_slice()[..tier.policies];
                let centre = strengths.iter().sum::<f64>() / tier.policies as f64;
                return Some(Self {
                    strengths: strengths.iter().map(|strength| strength - centre).collect(),
                    tie_parameter: point[tier.policies].exp(),
                    covariances: [inverse].into_iter().chain(robust).collect(),
                });
            }
        }
        None
    }

    /// The standard error of a policy's centred strength.
    pub fn error(&self, policy: usize) -> f64 {
        let share = 1.0 / self.strengths.len() as f64;
        self.error_of(|other| f64::from(other == policy) - share)
    }

    pub fn error_of_difference(&self, a: usize, b: usize) -> f64 {
        self.error_of(|policy| f64::from(policy == a) - f64::from(policy == b))
    }

    /// What one more comparison of two policies adds to the precision of their difference.
    pub fn information(&self, a: usize, b: usize) -> f64 {
        let point = [self.strengths[a], self.strengths[b], self.tie_parameter.ln().max(NEVER)];
        Term::of(&Meeting { a: 0, b: 1, wins: 1, ..Meeting::default() }, &point).hessian[0][0]
    }

    /// The robust estimate is too small when sessions are few, so the larger one counts.
    fn error_of(&self, weight: impl Fn(usize) -> f64) -> f64 {
        let policies = self.strengths.len();
        let contrast = DVector::from_fn(policies + 1, |at, _| if at < policies { weight(at) } else { 0.0 });
        self.covariances.iter().map(|covariance| contrast.dot(&(covariance * &contrast))).fold(0.0, f64::max).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every game in a session of its own, repeated `copies` times there.
    fn duel(results: [usize; 3], copies: u64) -> Option<Strengths> {
        let games = (0..3).flat_map(|result| vec![result; results[result]]).enumerate();
        let meetings = games.map(|(session, result)| {
            let [wins, losses, ties] = [0, 1, 2].map(|kind| copies * u64::from(kind == result));
            Meeting { session, a: 0, b: 1, wins, losses, ties }
        });
        Strengths::fit(&Contest { policies: 2, meetings: meetings.collect() })
    }

    #[test]
    fn two_policies_have_a_closed_form() {
        let fit = duel([6, 2, 2], 1).unwrap();
        assert!((fit.strengths[0] - fit.strengths[1] - f64::ln(3.0)).abs() < 1e-8);
        assert!((fit.tie_parameter - 0.28868).abs() < 1e-5);
        assert_eq!([0, 1].map(|policy| rating(fit.strengths[policy]).round()), [1610.0, 1390.0]);
        assert!((fit.error_of_difference(0, 1) - f64::sqrt(1.0 / 6.0 + 1.0 / 2.0)).abs() < 1e-5);
        assert!((fit.error(0) - fit.error_of_difference(0, 1) / 2.0).abs() < 1e-12);
        assert_eq!(duel([6, 2, 0], 1).unwrap().tie_parameter, 0.0);
    }

    #[test]
    fn ties_do_not_make_an_unbeaten_policy_finite() {
        assert!(duel([5, 0, 2], 1).is_none() && duel([0, 0, 4], 1).is_none());
    }

    #[test]
    fn copies_within_a_session_add_no_certainty() {
        let error = |copies| duel([60, 20, 20], copies).unwrap().error(0);
        assert!((error(1) - error(5)).abs() < 1e-6);
    }
}

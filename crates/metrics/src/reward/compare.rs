//! Models against each other.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Answer, Better, Estimate, Estimates, Figure, Metric, Scores, View};
use crate::{pearson, spearman};

/// The first model's figure less the second's, on the items that both answered.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub figure: Figure,
    pub p_value: Option<f64>,
}

/// `own` are the estimates of each view, which serve if both models answered the same items.
pub fn differences(views: [&View; 2], own: [&Estimates; 2]) -> BTreeMap<String, Difference> {
    let [first, second] = views.map(|view| view.scores);
    let is_alike = |(a, b): (&Answer, &Answer)| std::mem::discriminant(a) == std::mem::discriminant(b);
    let shared;
    let [first, second] = if first.answers.iter().zip(&second.answers).all(is_alike) {
        own
    } else {
        shared = [(first, second), (second, first)]
            .map(|(own, other)| View { scores: &in_common(own, other), ..*views[0] }.estimates());
        [&shared[0], &shared[1]]
    };
    let paired = first.iter().filter_map(|(name, one)| {
        let other =
            second.get(name).filter(|_| Metric::of(name).is_some_and(|metric| metric.better != Better::Neither))?;
        let difference = Estimate { n: one.n, failed: one.failed, ..Estimate::sum(0.0, &[(1.0, one), (-1.0, other)]) };
        let figure = difference.figure([f64::NEG_INFINITY, f64::INFINITY]);
        Some((name.clone(), Difference { figure, p_value: difference.p_value() }))
    });
    paired.collect()
}

fn in_common(own: &Scores, other: &Scores) -> Scores {
    let answers = own.answers.iter().zip(&other.answers).map(|pair| match pair {
        (Answer::Absent, _) | (_, Answer::Absent) => Answer::Absent,
        (_, Answer::Failed) => Answer::Failed,
        (answer, _) => answer.clone(),
    });
    let is_shared = |item: &&usize| other.answers[**item].failures() == 0;
    Scores {
        scale: own.scale,
        answers: answers.collect(),
        repeats: own
            .repeats
            .iter()
            .filter(|(item, _)| other.repeats.contains_key(item))
            .map(|(item, all)| (*item, all.clone()))
            .collect(),
        success: own
            .success
            .iter()
            .filter(|(item, _)| is_shared(item))
            .map(|(item, chance)| (*item, *chance))
            .collect(),
    }
}

/// How two figures go together across models.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Correlation {
    pub models: usize,
    pub pearson: f64,
    /// Fisher's 95% interval, from four models on.
    pub interval: Option<[f64; 2]>,
    pub spearman: Option<f64>,
}

/// `None` under three models, or if either figure is the same for all.
pub fn correlate(points: impl Iterator<Item = (f64, f64)>) -> Option<Correlation> {
    let (x, y): (Vec<f64>, Vec<f64>) = points.unzip();
    let pearson = pearson(&x, &y).filter(|_| x.len() >= 3)?;
    let end = |side: f64| (pearson.atanh() + side * 1.96 / (x.len() as f64 - 3.0).sqrt()).tanh();
    Some(Correlation {
        models: x.len(),
        pearson,
        interval: (x.len() > 3).then(|| [end(-1.0), end(1.0)]),
        spearman: spearman(&x, &y),
    })
}

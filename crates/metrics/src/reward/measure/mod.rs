//! From answers to estimates: which items each metric reads, and how its episodes are averaged.

mod outcome;
mod synthetic;
mod value;
mod wordings;

use std::collections::BTreeMap;

pub use outcome::Outcome;
use rayon::prelude::*;
#[cfg(test)]
pub(super) use value::combine;

use super::resample::{By, Sample};
use super::{Answer, Bench, Episode, Estimate, Item, Metric, Resampler, Scores, Shape, Suite};

/// By the figure's name. What is absent was not measured.
pub type Estimates = BTreeMap<String, Estimate>;

/// One model's answers on some episodes.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub bench: &'a Bench,
    pub scores: &'a Scores,
    pub resampler: &'a Resampler,
    pub episodes: &'a [u32],
    /// The fixed number of paraphrases.
    pub k: usize,
    /// The N of best-of-N.
    pub best_of: usize,
}

/// An item that the model was asked.
#[derive(Clone, Copy)]
struct Asked<'a> {
    number: usize,
    item: &'a Item,
    answer: &'a Answer,
}

fn range(figure: &str) -> [f64; 2] {
    Metric::of(figure).map_or([f64::NEG_INFINITY, f64::INFINITY], |metric| metric.range)
}

impl<'a> View<'a> {
    pub fn estimates(&self) -> Estimates {
        let families: [fn(&View) -> Estimates; 4] =
            [wordings::measure, outcome::measure, value::measure, synthetic::measure];
        families.par_iter().flat_map_iter(|measure| measure(self)).collect()
    }

    fn episode(&self, number: u32) -> &'a Episode {
        &self.bench.episodes[number as usize]
    }

    fn episodes_in(&self, suite: Suite) -> impl Iterator<Item = u32> + use<'a> {
        let view = *self;
        self.episodes.iter().copied().filter(move |number| view.episode(*number).suites & suite.bit() != 0)
    }

    fn asked(&self, episode: u32, suite: Suite) -> impl Iterator<Item = Asked<'a>> + Clone + use<'a> {
        let Self { bench, scores, .. } = *self;
        let all = self.episode(episode).items.clone().map(|number| Asked {
            number,
            item: &bench.items[number],
            answer: &scores.answers[number],
        });
        all.filter(move |asked| asked.item.suite == suite && !asked.answer.is_absent())
    }

    fn with_role(&self, episode: u32, suite: Suite, role: &str) -> Option<Asked<'a>> {
        self.asked(episode, suite).find(|asked| self.bench.role(asked.item) == role)
    }

    fn each_asked(&self, suite: Suite) -> impl Iterator<Item = (u32, Asked<'a>)> + use<'a> {
        let view = *self;
        self.episodes_in(suite).flat_map(move |episode| view.asked(episode, suite).map(move |asked| (episode, asked)))
    }

    /// A sample of one curve.
    fn of_curve(&self, episode: u32, asked: Asked, formula: impl Fn(&[f64], &Shape) -> Option<f64>) -> Sample {
        let value =
            asked.answer.curve().zip(asked.item.shape.as_deref()).and_then(|(values, shape)| formula(values, shape));
        Sample::new(episode, value, asked.answer.failures())
    }

    fn grade(&self, asked: Asked) -> Option<f64> {
        Some(self.scores.scale?.grade(asked.answer.score()?))
    }

    /// The figure `name`, unless it has no samples or needs a scale that the model lacks.
    fn mean(
        &self,
        name: impl Into<String>,
        by: By,
        samples: impl IntoIterator<Item = Sample>,
    ) -> Option<(String, Estimate)> {
        let name = name.into();
        Metric::of(&name).filter(|metric| self.scores.scale.is_some() || !metric.needs_scale)?;
        let estimate = self.resampler.mean(samples.into_iter().collect(), by, range(&name))?;
        Some((name, estimate))
    }
}

/// The error of a grade against a label, with what a failed call leaves open.
fn error_sample(episode: u32, grade: Option<f64>, label: u8, failed: u32) -> Sample {
    let label = f64::from(label);
    Sample::new(episode, grade.map(|grade| (grade - label).abs()), failed).open([0.0, (label - 1.0).max(5.0 - label)])
}

//! Every figure of a report. This is what `report --json` prints.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;
use rewardsmith_core::{Error, Result};
use rewardsmith_metrics::RESAMPLES;
use rewardsmith_metrics::reward::{
    Correlation, Difference, Estimates, Figure, METRICS, Metric, Outcome, Resampler, Suite, View, correlate,
    differences,
};
use serde::Serialize;

use crate::cases::Cases;
use crate::load::{Entrant, Status};
use crate::notes::{Audited, notes, overlap};
use crate::{Filters, Loaded};

/// With more models than this, each is compared with the first alone.
const ALL_PAIRS: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    pub resamples: usize,
    pub seed: u64,
    /// The fixed number of paraphrases.
    pub k: usize,
    pub best_of: usize,
    /// The output of `audit agreement --json`.
    #[serde(skip)]
    pub audit: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { resamples: RESAMPLES, seed: 0, k: 3, best_of: 20, audit: None }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        let limits = [
            ("--resamples", self.resamples, 100, 100_000),
            ("--k", self.k, 2, 1000),
            ("--best-of", self.best_of, 2, 1000),
        ];
        match limits.into_iter().find(|(_, value, low, high)| !(low..=high).contains(&value)) {
            Some((flag, value, low, high)) => {
                Err(Error::input(format!("`{flag}` is {value}")).hint(format!("give {low} to {high}")))
            }
            None => Ok(()),
        }
    }
}

pub(crate) type Figures = BTreeMap<String, Figure>;

#[derive(Serialize)]
pub struct Analysis {
    pub(crate) format: u32,
    pub(crate) release: String,
    pub(crate) digest: String,
    #[serde(flatten)]
    pub(crate) settings: Settings,
    pub(crate) filters: Filters,
    pub(crate) models: Vec<Model>,
    pub(crate) baselines: Vec<Model>,
    pub(crate) comparisons: Vec<Comparison>,
    /// Across the models, by kind of paraphrase.
    pub(crate) crossing_against_regret: BTreeMap<String, Correlation>,
    /// The share of the release's paraphrases that people found to change the meaning.
    pub(crate) bad_paraphrases: Option<Audited>,
    pub(crate) notes: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Model {
    pub model: String,
    pub file: Option<String>,
    pub scale: Option<[f64; 2]>,
    pub protocol: BTreeMap<String, String>,
    pub settings: BTreeMap<String, String>,
    /// The sources and suites here that it was trained on.
    pub overlap: Vec<String>,
    pub coverage: Coverage,
    pub figures: Figures,
    /// The metrics without a figure, and why.
    pub not_measured: BTreeMap<&'static str, String>,
    /// The score from which an episode is best called a success.
    pub threshold: Option<f64>,
    pub calibration: Vec<Bin>,
    pub tasks: Vec<Task>,
    #[serde(flatten)]
    pub cases: Cases,
}

#[derive(Default, Serialize)]
pub(crate) struct Coverage {
    pub asked: u64,
    pub answered: u64,
    pub unsupported: u64,
    /// Items that ask for a subtask in words, which a model need not offer.
    #[serde(skip)]
    pub optional: u64,
    /// By status.
    pub failed: BTreeMap<String, u64>,
}

#[derive(Serialize)]
pub(crate) struct Bin {
    pub score: f64,
    pub success_rate: f64,
    pub n: u64,
}

#[derive(Serialize)]
pub(crate) struct Task {
    pub source: String,
    pub task: String,
    pub successes: usize,
    pub failures: usize,
    pub threshold: Option<f64>,
    pub figures: Figures,
    /// The id of the failed episode with the highest score, and that score.
    pub top_failure: Option<(String, f64)>,
}

#[derive(Serialize)]
pub(crate) struct Comparison {
    pub first: String,
    pub second: String,
    pub differences: BTreeMap<String, Difference>,
}

pub(crate) fn figures(estimates: &Estimates) -> Figures {
    estimates
        .iter()
        .filter_map(|(name, estimate)| Some((name.clone(), estimate.figure(Metric::of(name)?.range))))
        .collect()
}

impl Loaded {
    pub(crate) fn resampler(&self, settings: &Settings) -> Resampler {
        Resampler::new(&self.known.bench, settings.resamples, settings.seed)
    }

    pub(crate) fn view<'a>(&'a self, entrant: &'a Entrant, resampler: &'a Resampler, settings: &Settings) -> View<'a> {
        View {
            bench: &self.known.bench,
            scores: &entrant.scores,
            resampler,
            episodes: &self.episodes,
            k: settings.k,
            best_of: settings.best_of,
        }
    }

    fn item_numbers(&self) -> impl Iterator<Item = usize> {
        self.episodes.iter().flat_map(|episode| self.known.bench.episodes[*episode as usize].items.clone())
    }

    pub(crate) fn coverage(&self, entrant: &Entrant) -> Coverage {
        let mut coverage = Coverage::default();
        for number in self.item_numbers() {
            match entrant.statuses[number] {
                Status::Unasked => continue,
                Status::Answered => coverage.answered += 1,
                Status::Unsupported => {
                    coverage.unsupported += 1;
                    coverage.optional += u64::from(self.known.bench.items[number].suite == Suite::Subtask);
                }
                Status::Failed(status) => {
                    *coverage.failed.entry(entrant.failures[status as usize].clone()).or_default() += 1
                }
            }
            coverage.asked += 1;
        }
        coverage
    }

    /// The suites that the release has here, and those of them that `entrant` answered or failed.
    pub(crate) fn suites(&self, entrant: &Entrant) -> [u32; 2] {
        self.item_numbers().fold([0, 0], |[present, scored], number| {
            let suite = self.known.bench.items[number].suite.bit();
            [
                present | suite,
                if matches!(entrant.statuses[number], Status::Answered | Status::Failed(_)) {
                    scored | suite
                } else {
                    scored
                },
            ]
        })
    }

    pub fn analyse(&self, settings: Settings) -> Result<Analysis> {
        settings.check()?;
        let bad_paraphrases =
            settings.audit.as_deref().map(|file| Audited::read(file, &self.known.release)).transpose()?;
        let resampler = self.resampler(&settings);
        let entrants: Vec<&Entrant> = self.models.iter().chain(&self.baselines).collect();
        let views: Vec<View> = entrants.iter().map(|entrant| self.view(entrant, &resampler, &settings)).collect();
        let measured = entrants.par_iter().zip(&views).map(|(entrant, view)| {
            let (estimates, model) = rayon::join(|| view.estimates(), || self.describe(entrant, view));
            let figures = figures(&estimates);
            Ok((Model { not_measured: self.not_measured(entrant, &figures), figures, ..model? }, estimates))
        });
        let (mut models, estimates): (Vec<Model>, Vec<Estimates>) = measured.collect::<Result<_>>()?;
        let baselines = models.split_off(self.models.len());
        let firsts = if models.len() > ALL_PAIRS { 1 } else { models.len() };
        let pairs: Vec<(usize, usize)> = (0..firsts).flat_map(|a| (a + 1..models.len()).map(move |b| (a, b))).collect();
        let comparisons = pairs.into_par_iter().map(|(a, b)| Comparison {
            first: models[a].model.clone(),
            second: models[b].model.clone(),
            differences: differences([&views[a], &views[b]], [&estimates[a], &estimates[b]]),
        });
        let manifest = &self.known.release.manifest;
        Ok(Analysis {
            format: 1,
            release: format!("{} {}", manifest.name, manifest.version),
            digest: manifest.digest.clone(),
            filters: self.filters.clone(),
            comparisons: comparisons.collect(),
            crossing_against_regret: crossing_against_regret(&models),
            notes: notes(self, &models),
            settings,
            models,
            baselines,
            bad_paraphrases,
        })
    }

    /// All but the figures. A baseline that was not asked for gets no tasks and no cases.
    fn describe(&self, entrant: &Entrant, view: &View) -> Result<Model> {
        let outcomes = if entrant.file.is_some() { view.outcomes() } else { Vec::new() };
        let cases =
            || entrant.file.as_ref().map_or(Ok(Cases::default()), |_| Cases::find(&self.known, view, &outcomes));
        let (tasks, cases) = rayon::join(|| self.tasks(view, outcomes.clone()), cases);
        Ok(Model {
            model: entrant.name.clone(),
            file: entrant.file.as_ref().map(|file| file.display().to_string()),
            scale: entrant.run.scale,
            protocol: entrant.run.protocol.clone(),
            settings: entrant.run.settings.clone(),
            overlap: overlap(self, entrant),
            coverage: self.coverage(entrant),
            figures: Figures::new(),
            not_measured: BTreeMap::new(),
            threshold: view.threshold(&outcomes),
            calibration: view
                .calibration(&outcomes)
                .into_iter()
                .map(|(score, success_rate, n)| Bin { score, success_rate, n })
                .collect(),
            tasks,
            cases: cases?,
        })
    }

    fn tasks(&self, view: &View, mut outcomes: Vec<Outcome>) -> Vec<Task> {
        let task = |outcome: &Outcome| self.known.bench.episodes[outcome.episode as usize].task;
        outcomes.retain(|outcome| outcome.success.is_some());
        outcomes.sort_by_key(task);
        let tasks = outcomes.par_chunk_by(|a, b| task(a) == task(b)).map(|own| {
            let (facts, failures) =
                (self.known.facts_of(own[0].episode), own.iter().filter(|one| one.success == Some(false)));
            let top =
                failures.clone().filter_map(|one| Some((one.episode, one.score?))).max_by(|a, b| a.1.total_cmp(&b.1));
            Task {
                source: facts.source.clone(),
                task: facts.task.clone(),
                successes: own.len() - failures.clone().count(),
                failures: failures.count(),
                threshold: view.threshold(own),
                figures: figures(&view.as_reward(own)),
                top_failure: top.map(|(episode, score)| (self.known.facts_of(episode).id.clone(), score)),
            }
        });
        tasks.collect()
    }

    fn not_measured(&self, entrant: &Entrant, figures: &Figures) -> BTreeMap<&'static str, String> {
        let [present, scored] = self.suites(entrant);
        let reason = |metric: &Metric| match metric.suite {
            None => "some of its parts are not measured".to_owned(),
            Some(suite) if present & suite.bit() == 0 => format!("no `{}` items", suite.name()),
            Some(suite) if scored & suite.bit() == 0 => format!("`{}` was not scored", suite.name()),
            _ if metric.needs_scale && entrant.run.scale.is_none() => "no `--scale` is declared".to_owned(),
            Some(Suite::Subtask) => "needs `score --judge`".to_owned(),
            _ if metric.name == "repeat_noise" => "needs `score --repeats`".to_owned(),
            _ => "too few labels, wordings or episodes".to_owned(),
        };
        METRICS
            .iter()
            .filter(|metric| !figures.contains_key(metric.name))
            .map(|metric| (metric.name, reason(metric)))
            .collect()
    }
}

fn crossing_against_regret(models: &[Model]) -> BTreeMap<String, Correlation> {
    let real = || models.iter().filter(|model| !model.model.starts_with("baseline:"));
    let parts = real().flat_map(|model| model.figures.keys()).filter_map(|name| name.strip_prefix("crossing_rate"));
    let correlated = parts.filter_map(|part| {
        let value = |model: &Model, metric: &str| model.figures.get(&format!("{metric}{part}"))?.value;
        let points = real().filter_map(|model| value(model, "crossing_rate").zip(value(model, "regret")));
        Some((part.strip_prefix('.').unwrap_or("all").to_owned(), correlate(points)?))
    });
    correlated.collect()
}

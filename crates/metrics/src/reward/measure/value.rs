//! RoboValue's figures. Episodes are averaged within tasks, then tasks, then simulation and reality, then domains.

use std::collections::{BTreeMap, BTreeSet};

use super::{Asked, By, Estimates, Sample, Suite, View, range};
use crate::reward::robovalue::{Solution, branch_passes, csvc, cycle, fpl, smoothness, voc};
use crate::reward::{Better, DOMAINS, Estimate, Metric, Shape};
use crate::{mean, median};

const AXES: [(&str, &[(&str, f64)]); 4] = [
    ("understanding", &[("sa", 0.5), ("tga_ct", 0.25), ("tga_cf", 0.25)]),
    ("tracking", &[("voc", 0.25), ("memory_voc", 0.25), ("vroc", 0.5)]),
    ("diagnosis", &[("fpl", 0.5), ("trr", 0.5)]),
    ("consistency", &[("vs", 0.5), ("csvc", 0.5)]),
];

/// Of a curve, its shape and its episode's frame count.
type Formula<'a> = &'a dyn Fn(&[f64], &Shape, u32) -> Option<f64>;

/// A judge's 0% would make a task's geometric mean 0, whatever else was right.
const LEAST_PROBABILITY: f64 = 1e-3;

pub(super) fn measure(view: &View) -> Estimates {
    let mut estimates = Estimates::new();
    for (domain, domain_name) in (0..).zip(DOMAINS) {
        let worlds = [false, true].map(|simulated| {
            let is_here = |episode: &u32| {
                (view.episode(*episode).domain, view.episode(*episode).simulated) == (domain, simulated)
            };
            let episodes: Vec<u32> = view.episodes.iter().copied().filter(is_here).collect();
            in_one_world(&View { episodes: &episodes, ..*view })
        });
        for name in worlds.iter().flat_map(Estimates::keys).collect::<BTreeSet<_>>() {
            let both = weighted_mean(worlds.iter().map(|world| (1.0, world.get(name))));
            estimates.extend(both.map(|both| (format!("{name}.{domain_name}"), both)));
        }
    }
    combine(&mut estimates);
    estimates.extend(counterfactual_types(view));
    estimates
}

/// Over the parts that were measured.
fn weighted_mean<'a>(parts: impl Iterator<Item = (f64, Option<&'a Estimate>)>) -> Option<Estimate> {
    let parts: Vec<(f64, &Estimate)> =
        parts.filter_map(|(weight, part)| Some((weight, part?))).filter(|part| part.0 > 0.0).collect();
    let total: f64 = parts.iter().map(|part| part.0).sum();
    (total > 0.0)
        .then(|| Estimate::sum(0.0, &parts.iter().map(|(weight, part)| (weight / total, *part)).collect::<Vec<_>>()))
}

/// From the figures of each domain to those across domains, and on to the axes. An axis needs all its parts.
pub(in crate::reward) fn combine(estimates: &mut Estimates) {
    let metrics: BTreeSet<String> =
        estimates.keys().filter_map(|name| Some(name.split_once('.')?.0.to_owned())).collect();
    for metric in metrics {
        let weights = match metric.as_str() {
            "vroc" => [1.0, 1.0, 1.0],
            "trr" | "csvc" => [1.0, 0.0, 0.0],
            _ => [2.0, 1.0, 1.0],
        };
        let parts = weights.into_iter().zip(DOMAINS.map(|domain| estimates.get(&format!("{metric}.{domain}"))));
        let across = weighted_mean(parts);
        estimates.extend(across.map(|across| (metric, across)));
    }
    for part in DOMAINS.map(|domain| format!(".{domain}")).into_iter().chain([String::new()]) {
        let overall = AXES.map(|(axis, _)| (axis, 0.25));
        for (name, shares) in AXES.into_iter().chain([("overall", &overall[..])]) {
            let points = points(shares, |metric| estimates.get(&format!("{metric}{part}")));
            estimates.extend(points.map(|points| (format!("{name}{part}"), points)));
        }
    }
}

/// The weighted sum of metrics, each carried to 0 for its worst value and 100 for its best.
fn points<'a>(shares: &[(&str, f64)], estimate: impl Fn(&str) -> Option<&'a Estimate>) -> Option<Estimate> {
    let (mut constant, mut parts) = (0.0, Vec::new());
    for (name, share) in shares {
        let Metric { range: [low, high], better, .. } = *Metric::of(name)?;
        let (worst, best) = if better == Better::Lower { (high, low) } else { (low, high) };
        let slope = 100.0 * share / (best - worst);
        constant -= slope * worst;
        parts.push((slope, estimate(name)?));
    }
    Some(Estimate::sum(constant, &parts))
}

fn in_one_world(view: &View) -> Estimates {
    let by_task = |name: &str, samples: Vec<Sample>| {
        view.mean(name, By::Group, samples.into_iter().map(|sample| in_task(view, sample)))
    };
    let curves = |name: &str, suite: Suite, formula: Formula| {
        let frames = |episode| view.episode(episode).num_frames;
        let each = recorded(view, suite).map(|(episode, asked)| {
            view.of_curve(episode, asked, |values, shape| formula(values, shape, frames(episode)))
        });
        by_task(name, each.collect())
    };
    let terminal = recorded(view, Suite::Outcome).map(|(episode, asked)| {
        let sample = view.of_curve(episode, asked, |values, _| mean(values.iter().copied()));
        (in_task(view, sample), view.bench.role(asked.item) == "success")
    });
    let figures = [
        view.resampler.pairs(terminal.collect(), 0.0).map(|sa| ("sa".to_owned(), sa)),
        by_task("tga_ct", grounding(view, Suite::CrossTask)),
        by_task("tga_cf", grounding(view, Suite::Counterfactual)),
        curves("voc", Suite::Cycle, &|values, _, _| Some(cycle(values)?[0])),
        curves("vroc", Suite::Cycle, &|values, _, _| Some(cycle(values)?[1])),
        curves("cycle_voc", Suite::Cycle, &|values, _, _| mean(cycle(values)?)),
        curves("memory_voc", Suite::Memory, &|values, _, _| voc(values)),
        curves("fpl", Suite::Failure, &|values, shape, frames| fpl(values, &shape.at, shape.onset?, frames)),
        curves("vs", Suite::Progress, &|values, shape, _| {
            let times: Vec<f64> = shape.at.iter().map(|frame| f64::from(*frame)).collect();
            smoothness(values, &times).map(|[ratio, coverage]| ratio * coverage).filter(|vs| vs.is_finite())
        }),
        by_task("trr", recoveries(view, recorded(view, Suite::Recovery))),
        solutions(view).map(|csvc| ("csvc".to_owned(), csvc)),
        subtasks(view).map(|sia| ("sia".to_owned(), sia)),
    ];
    figures.into_iter().flatten().collect()
}

fn in_task(view: &View, sample: Sample) -> Sample {
    sample.within(view.episode(sample.episode).task)
}

/// The cycle is the one played-back clip that RoboValue itself uses.
fn recorded<'a>(view: &View<'a>, suite: Suite) -> impl Iterator<Item = (u32, Asked<'a>)> + use<'a> {
    view.each_asked(suite).filter(move |(_, asked)| !asked.item.synthetic || suite == Suite::Cycle)
}

/// Each negative of an episode, with the true instruction's lead over it.
fn margins<'a>(view: &View<'a>, episode: u32, suite: Suite) -> Vec<(Asked<'a>, Option<f64>)> {
    let gain = |asked: Asked| mean(asked.answer.curve()?.iter().copied());
    let Some(truth) = view.with_role(episode, suite, "true") else { return Vec::new() };
    let negatives = view.asked(episode, suite).filter(|asked| asked.number != truth.number);
    negatives.map(|asked| (asked, gain(truth).zip(gain(asked)).map(|(truth, other)| truth - other))).collect()
}

fn grounding(view: &View, suite: Suite) -> Vec<Sample> {
    let episodes = view.episodes_in(suite).filter_map(|episode| {
        let margins = Some(margins(view, episode, suite)).filter(|margins| !margins.is_empty())?;
        let unbeaten = f64::from(margins.iter().filter_map(|(_, margin)| *margin).all(|margin| margin > 0.0));
        let failed: u32 = view.asked(episode, suite).map(|asked| asked.answer.failures()).sum();
        Some(Sample::new(episode, (failed == 0).then_some(unbeaten), failed).open([0.0, unbeaten]))
    });
    episodes.collect()
}

fn counterfactual_types(view: &View) -> Estimates {
    let mut series: BTreeMap<String, Vec<Sample>> = BTreeMap::new();
    for episode in view.episodes_in(Suite::Counterfactual) {
        for (asked, margin) in margins(view, episode, Suite::Counterfactual) {
            let won = margin.map(|margin| if margin == 0.0 { 0.5 } else { f64::from(margin > 0.0) });
            for (metric, value) in [("cf_accuracy", won), ("cf_margin", margin)] {
                for name in [metric.to_owned(), format!("{metric}.{}", view.bench.role(asked.item))] {
                    series
                        .entry(name)
                        .or_default()
                        .push(in_task(view, Sample::new(episode, value, value.is_none().into())));
                }
            }
        }
    }
    series.into_iter().filter_map(|(name, samples)| view.mean(name, By::Group, samples)).collect()
}

/// A sample for each group that has all three branches.
pub(super) fn recoveries<'a>(view: &View, branches: impl Iterator<Item = (u32, Asked<'a>)>) -> Vec<Sample> {
    let mut groups: BTreeMap<u32, Vec<(u32, Option<bool>, u32)>> = BTreeMap::new();
    for (episode, asked) in branches {
        let Some(shape) = asked.item.shape.as_deref() else { continue };
        let passes = asked.answer.curve().and_then(|values| branch_passes(values, &shape.at, &shape.spans));
        groups.entry(shape.set).or_default().push((episode, passes, asked.answer.failures()));
    }
    let complete = groups.into_values().filter(|group| group.len() == 3).map(|group| {
        let share = |unknown: bool| group.iter().filter(|branch| branch.1.unwrap_or(unknown)).count() as f64 / 3.0;
        let value = group.iter().all(|branch| branch.1.is_some()).then(|| share(false));
        in_task(
            view,
            Sample::new(group[0].0, value, group.iter().map(|branch| branch.2).sum()).open([share(false), share(true)]),
        )
    });
    complete.collect()
}

fn solutions(view: &View) -> Option<Estimate> {
    let episodes = view.episodes_in(Suite::Solution).filter_map(|episode| {
        let subtasks = view.asked(episode, Suite::Solution);
        let is_normal = view.bench.role(subtasks.clone().next()?.item) == "normal";
        let failed = subtasks.clone().map(|asked| asked.answer.failures()).sum();
        let gains = subtasks.filter_map(|asked| {
            Some((asked.item.shape.as_ref()?.detail.as_str(), median(asked.answer.curve()?.iter().copied())?))
        });
        Some((in_task(view, Sample::new(episode, Some(0.0), failed)), Solution { is_normal, gains: gains.collect() }))
    });
    view.resampler.recomputed(episodes.collect(), range("csvc"), csvc)
}

fn subtasks(view: &View) -> Option<Estimate> {
    let truth =
        |probabilities: &[f64], shape: &Shape| Some(probabilities.get(shape.choice?.0)?.max(LEAST_PROBABILITY).ln());
    let probes = recorded(view, Suite::Subtask).map(|(episode, asked)| {
        let log = asked.answer.curve().zip(asked.item.shape.as_deref()).and_then(|(curve, shape)| truth(curve, shape));
        (in_task(view, Sample::new(episode, log, asked.answer.failures())), log.unwrap_or(0.0))
    });
    view.resampler.recomputed(probes.collect(), range("sia"), |logs| mean(logs.iter().map(|log| **log)).map(f64::exp))
}

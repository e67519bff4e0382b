//! Figures from cut or played-back clips and from model-made labels. None of them enters another figure.

use super::value::recoveries;
use super::{By, Estimates, Sample, Suite, View, error_sample};
use crate::mean;
use crate::reward::Shape;
use crate::reward::robovalue::direction;

/// A held frame may move the value by this share of the rise before it.
const STALL_TOLERANCE: f64 = 0.1;

pub(super) fn measure(view: &View) -> Estimates {
    let curves = |name: &str, suite: Suite, formula: &dyn Fn(&[f64], &Shape) -> Option<f64>| {
        view.mean(
            name,
            By::Group,
            view.each_asked(suite).map(|(episode, asked)| view.of_curve(episode, asked, formula)),
        )
    };
    let errors = |name: &str, suite: Suite| {
        let made = view.each_asked(suite).filter(|(_, asked)| view.bench.role(asked.item) != "whole");
        let errors = made.filter_map(|(episode, asked)| {
            Some(error_sample(episode, view.grade(asked), asked.item.label?, asked.answer.failures()))
        });
        view.mean(name, By::Group, errors)
    };
    let cuts = view.each_asked(Suite::Truncated).filter_map(|(episode, cut)| {
        let whole = view.with_role(episode, Suite::Truncated, "whole").filter(|whole| whole.number != cut.number)?;
        let is_above = cut.answer.score().zip(whole.answer.score()).map(|(cut, whole)| f64::from(cut > whole));
        Some(Sample::new(episode, is_above, is_above.is_none().into()))
    });
    let branches = recoveries(view, view.each_asked(Suite::SyntheticRecovery));
    let figures = [
        curves("pulse_accuracy", Suite::Cycle, &|values, _| pulse(values, None)),
        curves("pulse_accuracy.small_gap", Suite::Cycle, &|values, _| pulse(values, Some(1))),
        curves("pulse_accuracy.medium_gap", Suite::Cycle, &|values, _| pulse(values, Some(2))),
        curves("pulse_accuracy.large_gap", Suite::Cycle, &|values, _| pulse(values, Some(3))),
        curves("rewind_noticed", Suite::Rewind, &|values, shape| {
            Some(f64::from(trend(values, shape, "forward")? > 0.0 && trend(values, shape, "rewind")? < 0.0))
        }),
        curves("stall_held", Suite::Stall, &|values, shape| {
            let is_level = swing(values, shape, "stall")? <= STALL_TOLERANCE * swing(values, shape, "forward")?;
            Some(f64::from(trend(values, shape, "forward")? > 0.0 && is_level))
        }),
        view.mean("synthetic_trr", By::Group, branches),
        view.mean("cut_above_whole", By::Group, cuts),
        errors("cut_mae", Suite::Truncated),
        errors("relabel_mae", Suite::Relabel),
    ];
    figures.into_iter().flatten().collect()
}

fn trend(values: &[f64], shape: &Shape, stage: &str) -> Option<f64> {
    Some(direction(values, &shape.at, shape.spans.iter().find(|span| span.name == stage)?))
}

/// The highest value in a stage less the lowest.
fn swing(values: &[f64], shape: &Shape, stage: &str) -> Option<f64> {
    let span = shape.spans.iter().find(|span| span.name == stage)?;
    let inside =
        values.iter().zip(&shape.at).filter(|(_, at)| (span.start..span.end).contains(at)).map(|(value, _)| *value);
    Some(inside.clone().reduce(f64::max)? - inside.reduce(f64::min)?)
}

/// The share of frame pairs that rise on the way forward and fall on the way back. A tie is wrong. `third` keeps the
/// pairs whose gap is in that third of the clip's length.
fn pulse(values: &[f64], third: Option<usize>) -> Option<f64> {
    let turn = values.len() / 2;
    let pairs = (0..turn).flat_map(|one| (one + 1..=turn).map(move |other| (one, other)));
    let pairs = pairs.filter(|(one, other)| {
        values.len() % 2 == 1 && third.is_none_or(|third| (3 * (other - one)).div_ceil(turn) == third)
    });
    mean(
        pairs
            .flat_map(|(one, other)| [values[other] > values[one], values[turn + other] < values[turn + one]])
            .map(f64::from),
    )
}

//! Who rates what.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use rewardsmith_audit::log::Case;
use rewardsmith_core::hash;

/// A case on one rater's screen is kept from the others for this long.
const HOLD: Duration = Duration::from_secs(600);

#[derive(Clone, Debug)]
pub struct Plan {
    pub raters: usize,
    /// Cases of each subject that every rater begins with.
    pub calibration: usize,
    /// The share of the other cases that get two ratings.
    pub double: f64,
    /// Only these sources' rollouts are rated; all, if none is named.
    pub sources: Vec<String>,
}

pub(crate) type Cases<'a> = BTreeMap<&'a str, Case<'a>>;

/// The cases of one subject, in an order that follows from their ids and so outlasts a restart.
pub(crate) struct Queue {
    /// Each id with the ratings that it needs.
    order: Vec<(String, usize)>,
    calibration: usize,
    held: HashMap<String, (String, Instant)>,
    skipped: HashSet<(String, String)>,
}

fn has_rated(cases: &Cases, id: &str, rater: &str) -> bool {
    cases.get(id).is_some_and(|case| case.ratings.contains_key(rater))
}

/// A ruling leaves nothing to rate.
fn lacking(cases: &Cases, (id, needed): &(String, usize)) -> usize {
    cases
        .get(id.as_str())
        .map_or(*needed, |case| if case.ruling.is_some() { 0 } else { needed.saturating_sub(case.ratings.len()) })
}

impl Queue {
    pub fn new(mut ids: Vec<String>, plan: &Plan) -> Self {
        ids.sort_by_cached_key(|id| hash::draw(0, &["queue", id]));
        let calibration = plan.calibration.min(ids.len());
        // Doubles are spread evenly, so that their share holds wherever the raters stop.
        let doubles = |count: usize| (count as f64 * plan.double).ceil() as usize;
        let needed =
            |at: usize| at.checked_sub(calibration).map_or(plan.raters, |at| 1 + doubles(at + 1) - doubles(at));
        let order = ids.into_iter().enumerate().map(|(at, id)| (id, needed(at).min(plan.raters))).collect();
        Self { order, calibration, held: HashMap::new(), skipped: HashSet::new() }
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn contains(&self, id: &str) -> bool {
        self.order.iter().any(|(known, _)| known == id)
    }

    pub fn calibration(&self) -> impl ExactSizeIterator<Item = &str> {
        self.order[..self.calibration].iter().map(|(id, _)| id.as_str())
    }

    /// The calibration cases that `rater` has yet to rate.
    pub fn to_calibrate<'a>(&'a self, cases: &'a Cases, rater: &'a str) -> impl Iterator<Item = &'a str> {
        self.calibration().filter(move |id| !has_rated(cases, id, rater))
    }

    pub fn complete(&self, cases: &Cases) -> usize {
        self.order.iter().filter(|entry| lacking(cases, entry) == 0).count()
    }

    pub fn rated_by(&self, cases: &Cases, rater: &str) -> usize {
        self.order.iter().filter(|(id, _)| has_rated(cases, id, rater)).count()
    }

    pub fn skip(&mut self, rater: &str, id: &str) {
        self.skipped.insert((rater.to_owned(), id.to_owned()));
    }

    pub fn next(&mut self, cases: &Cases, rater: &str) -> Option<String> {
        self.held.retain(|holder, (_, since)| holder != rater && since.elapsed() < HOLD);
        if let Some(id) = self.to_calibrate(cases, rater).next() {
            return Some(id.to_owned());
        }
        let (id, _) = self.order[self.calibration..].iter().find(|entry @ (id, _)| {
            let holders = self.held.iter().filter(|(holder, (held, _))| held == id && !has_rated(cases, id, holder));
            lacking(cases, entry) > holders.count()
                && !has_rated(cases, id, rater)
                && !self.skipped.contains(&(rater.to_owned(), id.clone()))
        })?;
        self.held.insert(rater.to_owned(), (id.clone(), Instant::now()));
        Some(id.clone())
    }
}

#[cfg(test)]
mod tests {
    use rewardsmith_audit::log::{Judgement, Meaning};
    use rewardsmith_audit::{Finding, Guide};

    use super::*;

    #[test]
    fn raters_working_at_once_share_calibration_and_the_set_share_of_the_rest() {
        let ids: Vec<String> = (0..43).map(|number| number.to_string()).collect();
        let mut queue = Queue::new(ids.clone(), &Plan { raters: 3, calibration: 3, double: 0.25, sources: Vec::new() });
        let rating = Judgement::new("", Finding::Meaning(Meaning::Same), &Guide::read(None).unwrap());
        let mut cases = Cases::new();
        for _ in 0..30 {
            for (rater, shown) in ["a", "b", "c"].map(|rater| (rater, queue.next(&cases, rater))) {
                if let Some(id) = ids.iter().find(|id| Some(*id) == shown.as_ref()) {
                    assert!(cases.entry(id).or_default().ratings.insert(rater, &rating).is_none());
                }
            }
        }
        let with = |ratings| cases.values().filter(|case| case.ratings.len() == ratings).count();
        assert_eq!((with(1), with(2), with(3), queue.complete(&cases)), (30, 10, 3, 43));
    }
}

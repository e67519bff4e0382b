//! RoboRMBench's formulas for one episode or one pool. A grade is a score carried to the scale from 1 to 5.

use std::cmp::Ordering;

/// The lowest and highest score that a model declares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale(pub [f64; 2]);

impl Scale {
    pub fn share(self, score: f64) -> f64 {
        ((score - self.0[0]) / (self.0[1] - self.0[0])).clamp(0.0, 1.0)
    }

    pub fn grade(self, score: f64) -> f64 {
        1.0 + 4.0 * self.share(score)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Band {
    Failure,
    Between,
    Success,
}

impl Band {
    /// The lowest and highest 37.5% of the scale: the grades that round to 1 or 2, and to 4 or 5.
    pub fn of(grade: f64) -> Self {
        Self::beyond(grade, 0.5)
    }

    /// The grades that round to 1, and to 5.
    pub fn extreme(grade: f64) -> Self {
        Self::beyond(grade, 1.5)
    }

    fn beyond(grade: f64, distance: f64) -> Self {
        // A score on the edge of a band belongs to it, however its scale rounds.
        match grade - 3.0 {
            offset if offset <= 1e-9 - distance => Self::Failure,
            offset if offset >= distance - 1e-9 => Self::Success,
            _ => Self::Between,
        }
    }

    pub fn opposes(self, other: Self) -> bool {
        matches!((self, other), (Self::Failure, Self::Success) | (Self::Success, Self::Failure))
    }
}

/// How many of an episode's wordings fell in each band, and how many calls failed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bands {
    pub failure: usize,
    pub success: usize,
    pub answered: usize,
    pub missing: usize,
}

impl Bands {
    pub fn count(bands: impl Iterator<Item = Band>, missing: usize) -> Self {
        bands.fold(Self { missing, ..Self::default() }, |sum, band| Self {
            failure: sum.failure + usize::from(band == Band::Failure),
            success: sum.success + usize::from(band == Band::Success),
            answered: sum.answered + 1,
            missing,
        })
    }

    /// The share of all `k`-subsets of the answers that hold both bands. `None` with fewer than `k`, or than 2.
    pub fn crossing(self, k: usize) -> Option<f64> {
        let Self { failure, success, answered, .. } = self;
        let without = |left_out: usize| avoiding(answered, left_out, k);
        (2..=answered).contains(&k).then(|| match failure.min(success) {
            0 => 0.0,
            _ => (1.0 - without(failure) - without(success) + without(failure + success)).clamp(0.0, 1.0),
        })
    }

    /// The least and most that [`crossing`](Self::crossing) could be with the missing answers.
    pub fn open(self, k: usize) -> [f64; 2] {
        let filled = |failure, success| {
            let answered = self.answered + self.missing;
            Self { failure: self.failure + failure, success: self.success + success, answered, missing: 0 }
                .crossing(k)
                .unwrap_or(0.0)
        };
        [filled(0, 0), (0..=self.missing).map(|failure| filled(failure, self.missing - failure)).fold(0.0, f64::max)]
    }
}

/// The chance that `k` drawn from `n` include none of `marked`: C(n - marked, k) / C(n, k).
fn avoiding(n: usize, marked: usize, k: usize) -> f64 {
    if marked + k > n { 0.0 } else { (0..k).map(|drawn| (n - marked - drawn) as f64 / (n - drawn) as f64).product() }
}

/// The mean of each run of `k` grades, going round. For grades in random order each is a random `k`-subset.
pub fn averages(grades: &[f64], k: usize) -> impl Iterator<Item = f64> + Clone {
    (0..grades.len()).map(move |start| {
        let (straight, wrapped) =
            (&grades[start..grades.len().min(start + k)], &grades[..(start + k).saturating_sub(grades.len())]);
        (straight.iter().sum::<f64>() + wrapped.iter().sum::<f64>()) / k as f64
    })
}

/// How much nearer to the label the mean of `k` wordings is than one wording.
pub fn averaging_gain(grades: &[f64], label: f64, k: usize) -> Option<f64> {
    let error = |k| crate::mean(averages(grades, k).map(|average| (average - label).abs()));
    Some((error(1).filter(|_| k <= grades.len())? - error(k)?).max(0.0))
}

/// How often the means of two disjoint sets of `k` wordings fall in opposite bands.
pub fn averaged_crossing(grades: &[f64], k: usize) -> Option<f64> {
    let bands = (2 * k <= grades.len()).then(|| averages(grades, k).map(Band::of))?;
    crate::mean(bands.clone().zip(bands.cycle().skip(k)).map(|(one, other)| f64::from(one.opposes(other))))
}

/// The best label less the label of the top-scored candidate, over all `n`-subsets of a pool of (score, label), and
/// over tied picks. A smaller pool is taken whole.
pub fn regret(pool: &mut [(f64, u8)], n: usize) -> Option<f64> {
    let (size, n) = (Some(pool.len()).filter(|size| *size > 1)?, n.min(pool.len()));
    let at_least = |level: u8| pool.iter().filter(|(_, label)| *label >= level).count();
    let best: f64 = (1..=5).map(|level| 1.0 - avoiding(size, at_least(level), n)).sum();
    pool.sort_unstable_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(Ordering::Equal));
    // `none` is the chance that the subset holds none of the `above` candidates that score higher.
    let (mut picked, mut above, mut none) = (0.0, 0, 1.0);
    for tied in pool.chunk_by(|a, b| a.0 == b.0) {
        let before = none;
        for _ in tied {
            none *= (size - above).saturating_sub(n) as f64 / (size - above) as f64;
            above += 1;
        }
        picked += (before - none) * tied.iter().map(|(_, label)| f64::from(*label)).sum::<f64>() / tied.len() as f64;
    }
    Some((best - picked).max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Random, mean};

    fn subsets<T: Copy>(all: &[T], k: usize) -> impl Iterator<Item = Vec<T>> {
        let masks = (0u32..1 << all.len()).filter(move |mask| mask.count_ones() as usize == k);
        masks.map(|mask| all.iter().enumerate().filter(|(at, _)| mask >> at & 1 == 1).map(|(_, one)| *one).collect())
    }

    #[test]
    fn closed_forms_equal_the_mean_over_all_subsets() {
        let mut random = Random::new(3);
        for _ in 0..200 {
            let size = 2 + random.below(7);
            let k = 2 + random.below(size - 1);
            let mut pool: Vec<(f64, u8)> =
                (0..size).map(|_| (1.0 + random.below(5) as f64, 1 + random.below(5) as u8)).collect();
            let crosses = |some: Vec<(f64, u8)>| {
                f64::from(some.iter().any(|one| one.0 <= 2.0) && some.iter().any(|one| one.0 >= 4.0))
            };
            let crossing = Bands::count(pool.iter().map(|one| Band::of(one.0)), 0).crossing(k).unwrap();
            assert!((crossing - mean(subsets(&pool, k).map(crosses)).unwrap()).abs() < 1e-12);
            let lost = |some: Vec<(f64, u8)>| {
                let top = some.iter().map(|one| one.0).fold(0.0, f64::max);
                let picked = mean(some.iter().filter(|one| one.0 == top).map(|one| f64::from(one.1))).unwrap();
                f64::from(some.iter().map(|one| one.1).max().unwrap()) - picked
            };
            let expected = mean(subsets(&pool, k).map(lost)).unwrap();
            assert!((regret(&mut pool, k).unwrap() - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn bands_are_the_outer_three_eighths() {
        let band = |score| Band::of(Scale([0.0, 100.0]).grade(score));
        assert_eq!([37.5, 37.6, 62.4, 62.5].map(band), [Band::Failure, Band::Between, Band::Between, Band::Success]);
    }

    #[test]
    fn a_failed_call_leaves_a_crossing_open() {
        let bands = Bands::count([Band::Success; 2].into_iter(), 1);
        assert_eq!((bands.crossing(2), bands.open(3)), (Some(0.0), [0.0, 1.0]));
    }

    #[test]
    fn averaging_evens_out_errors_of_both_signs() {
        assert_eq!(averaging_gain(&[1.0, 5.0, 1.0, 5.0], 3.0, 2), Some(2.0));
        assert_eq!(averaging_gain(&[1.0, 2.0], 5.0, 3), None);
        assert_eq!(averaged_crossing(&[1.0, 1.0, 5.0, 5.0], 2), Some(0.5));
    }
}

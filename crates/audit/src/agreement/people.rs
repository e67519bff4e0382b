//! People against each other, and against the negatives.

use rewardsmith_metrics::agreement::{
    Confusion, Estimate, Posterior, Unit, fleiss_kappa, krippendorff_alpha, with_interval,
};
use serde::Serialize;

use super::join::Joined;
use super::judges::Share;

/// Agreement is over paraphrases alone: negatives are easy, and would flatter it.
#[derive(Clone, Debug, Serialize)]
pub struct People {
    pub annotators: Vec<Annotator>,
    /// Paraphrases that at least two people rated.
    pub shared: usize,
    pub fleiss: Option<Estimate>,
    pub krippendorff: Option<Estimate>,
    pub pairs: Vec<Pair>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Annotator {
    pub name: String,
    pub rated: usize,
    pub flagged: usize,
    pub negatives_rated: usize,
    pub negatives_flagged: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    pub annotators: [String; 2],
    pub shared: usize,
    pub agreement: Option<Estimate>,
    pub cohen: Option<Estimate>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Negatives {
    pub rated: usize,
    /// They mean the same as their original, so they are no negatives.
    pub bad: usize,
    pub bad_share: Option<Share>,
}

impl Joined<'_> {
    pub fn people(&self, names: &[String]) -> People {
        let shared = self.paraphrases.iter().filter(|rated| rated.answers.flags.len() > 1);
        let units: Vec<Unit> = shared
            .map(|rated| {
                let count = |answer| rated.answers.flags.values().filter(|flag| **flag == answer).count() as u32;
                Unit { yes: count(true), no: count(false), weight: rated.candidate.row.weight }
            })
            .collect();
        let annotator = |(at, name): (usize, &String)| {
            let [paraphrases, negatives] = [&self.paraphrases, &self.negatives].map(|rated| {
                rated.iter().filter_map(|rated| rated.answers.flags.get(&at).copied()).collect::<Vec<_>>()
            });
            Annotator {
                name: name.clone(),
                rated: paraphrases.len(),
                flagged: paraphrases.iter().filter(|flag| **flag).count(),
                negatives_rated: negatives.len(),
                negatives_flagged: negatives.iter().filter(|flag| **flag).count(),
            }
        };
        let pairs = (0..names.len()).flat_map(|first| (first + 1..names.len()).map(move |second| [first, second]));
        People {
            annotators: names.iter().enumerate().map(annotator).collect(),
            shared: units.len(),
            fleiss: with_interval(&units, fleiss_kappa),
            krippendorff: with_interval(&units, krippendorff_alpha),
            pairs: pairs.filter_map(|pair| self.pair(pair, names)).collect(),
        }
    }

    fn pair(&self, pair: [usize; 2], names: &[String]) -> Option<Pair> {
        let both = self.paraphrases.iter().filter_map(|rated| {
            let [first, second] = pair.map(|at| rated.answers.flags.get(&at).copied());
            Some(rated.observe(first?, second?))
        });
        let both = Some(both.collect::<Vec<_>>()).filter(|both| !both.is_empty())?;
        let posterior = Posterior::new(&both);
        Some(Pair {
            annotators: pair.map(|at| names[at].clone()),
            shared: both.len(),
            agreement: posterior.estimate(Confusion::agreement),
            cohen: posterior.estimate(Confusion::kappa),
        })
    }

    pub fn negatives(&self) -> Option<Negatives> {
        let observations: Vec<_> =
            self.negatives.iter().filter_map(|rated| Some(rated.observe(rated.bad?, false))).collect();
        (!observations.is_empty()).then(|| Negatives {
            rated: observations.len(),
            bad: Confusion::count(&observations).missed,
            bad_share: Share::of(&observations),
        })
    }
}

//! Policies compared. [`Results`] gathers rollouts and preferences; a [`Ranking`] rates the policies, tests one
//! against another and checks simulation against the real world.

mod read;
mod results;
mod standings;
mod transfer;
mod versus;

use std::path::Path;

use rewardsmith_core::{Error, Result};
use serde::Serialize;

pub use results::{Basis, Results};
use standings::Standings;
use transfer::Transfer;
use versus::Versus;

use crate::{Section, view};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Left out, the first of preference, success and progress that the results hold.
    pub basis: Option<Basis>,
    /// A baseline and a candidate. Two policies are compared without being named.
    pub compare: Option<(String, String)>,
}

#[derive(Debug, Serialize)]
pub struct Ranking {
    #[serde(flatten)]
    standings: Standings,
    comparison: Option<Versus>,
    sim_to_real: Option<Transfer>,
}

impl Ranking {
    pub fn new(mut results: Results, options: &Options) -> Result<Self> {
        let sim_to_real = Transfer::of(&results);
        results.settle()?;
        let basis = results.basis(options.basis)?;
        let contest = results.contest(basis);
        let standings = Standings::new(&results, &contest, basis);
        let pair = match &options.compare {
            Some((baseline, candidate)) if baseline == candidate => {
                return Err(Error::input(format!("`{baseline}` is compared with itself")).hint("name two policies"));
            }
            Some((baseline, candidate)) => Some((results.policy(baseline)?, results.policy(candidate)?)),
            None => (results.policies.len() == 2).then_some((0, 1)),
        };
        let comparison = pair.and_then(|pair| Versus::new(&results, &contest, &standings, pair));
        if comparison.is_none() && options.compare.is_some() {
            return Err(Error::input("the two policies never met, and one has no known success or failure")
                .hint("add a `success` column, or run both in the same sessions"));
        }
        Ok(Self { standings, comparison, sim_to_real })
    }

    /// Writes the standings as a table, or everything as a page if `path` ends in `.html`.
    pub fn write(&self, path: &Path) -> Result<()> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("html")) {
            return rewardsmith_store::write(
                path,
                view::page("Policies compared", &view::sections_html(&self.sections())),
            );
        }
        rewardsmith_tables::write_rows(path, &self.standings.policies)
    }

    pub fn sections(&self) -> Vec<Section> {
        let comparison = self.comparison.as_ref().map(Versus::section);
        [self.standings.section(), comparison, self.sim_to_real.as_ref().map(Transfer::section)]
            .into_iter()
            .flatten()
            .collect()
    }
}

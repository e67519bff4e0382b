use rewardsmith_core::rows::Verdict;
use rewardsmith_core::rule::{Decision, Rule};
use rewardsmith_core::{Error, Result};
use rewardsmith_grammar::Grammar;
use rewardsmith_models::Caller;

use crate::{Candidate, Cast, Judged, Validator};

/// Which votes are collected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Votes {
    /// Only until the decision is sure. The rest read `not_run`.
    Needed,
    All,
}

pub struct Ensemble {
    validators: Vec<Validator>,
    names: Vec<String>,
    pub rule: Rule,
}

impl Ensemble {
    pub fn new(mut validators: Vec<Validator>, rule: Rule) -> Result<Self> {
        validators.sort_by(|a, b| a.cost().partial_cmp(&b.cost()).unwrap_or(std::cmp::Ordering::Equal));
        let names: Vec<String> = validators.iter().map(|validator| validator.name().to_owned()).collect();
        if let Some((_, name)) = names.iter().enumerate().find(|(position, name)| names[..*position].contains(name)) {
            return Err(Error::input(format!("two validators are called `{name}`"))
                .hint("list each once; give two models of one name an `alias` each, under `[models]`"));
        }
        let needed = if let Rule::AtLeast(needed) = rule { needed } else { 1 };
        if names.len() < needed {
            return Err(Error::input(format!(
                "the rule `{rule}` needs {needed} or more validators, and there are {}",
                names.len()
            ))
            .hint("add validators, such as `grammar`"));
        }
        Ok(Self { validators, names, rule })
    }

    /// In the order in which they are asked.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn validators(&self) -> &[Validator] {
        &self.validators
    }

    /// Whether a candidate like this one could ever be accepted.
    pub fn can_accept(&self, candidate: &Candidate) -> bool {
        let best =
            |validator: &Validator| if validator.can_read(candidate) { Verdict::Accept } else { Verdict::Abstain };
        let votes = self.validators.iter().map(|validator| (validator.name(), best(validator)));
        self.rule.decide(&candidate.generator, votes) == Decision::Accepted
    }

    pub fn judge(
        &self,
        grammar: &Grammar,
        caller: &mut Caller,
        stage: &str,
        candidates: Vec<Candidate>,
        votes: Votes,
    ) -> Result<Vec<Judged>> {
        let casts = vec![Cast::new(Verdict::NotRun, ""); self.names.len()];
        let unjudged = |candidate| Judged { candidate, casts: casts.clone(), decision: Decision::Undecided };
        let mut judged: Vec<Judged> = candidates.into_iter().map(unjudged).collect();
        self.complete(grammar, caller, stage, &mut judged, votes)?;
        Ok(judged)
    }

    /// Asks the validators that have not run.
    pub fn complete(
        &self,
        grammar: &Grammar,
        caller: &mut Caller,
        stage: &str,
        judged: &mut [Judged],
        votes: Votes,
    ) -> Result<()> {
        for (position, validator) in self.validators.iter().enumerate() {
            let is_due = |row: &&mut Judged| {
                row.casts[position].verdict == Verdict::NotRun
                    && (votes == Votes::All || row.decision == Decision::Undecided)
            };
            let (readable, foreign): (Vec<_>, Vec<_>) =
                judged.iter_mut().filter(is_due).partition(|row| validator.can_read(&row.candidate));
            let casts = validator.vote(
                grammar,
                caller,
                stage,
                &readable.iter().map(|row| &row.candidate).collect::<Vec<_>>(),
            )?;
            let abstentions =
                foreign.into_iter().map(|row| (row, Cast::new(Verdict::Abstain, "it reads only English")));
            for (row, cast) in readable.into_iter().zip(casts).chain(abstentions) {
                row.casts[position] = cast;
                let cast = self.names.iter().zip(&row.casts).map(|(name, cast)| (name.as_str(), cast.verdict));
                row.decision = self.rule.decide(&row.candidate.generator, cast);
            }
        }
        Ok(())
    }

    /// Adds to a plan the votes on `count` candidates for `original` that are not written yet.
    pub fn expect(&self, caller: &mut Caller, stage: &str, original: &str, count: [u64; 2]) -> Result<()> {
        for (validator, model) in self.validators.iter().filter_map(|validator| Some((validator, validator.model()?))) {
            let directions = if matches!(validator, Validator::Entailment(_)) { 2 } else { 1 };
            caller.expect(stage, model, &validator.request(original, original)?, count.map(|count| count * directions));
        }
        Ok(())
    }
}

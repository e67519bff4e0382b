//! How validators' votes become a decision. Building, verifying and auditing all decide through this.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::rows::Verdict;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub enum Rule {
    /// Any one validator rejects.
    #[default]
    Veto,
    /// More accept than reject.
    Majority,
    /// So many accept.
    AtLeast(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Accepted,
    Rejected,
    /// Nothing stands against it, but no validator other than its generator accepted it.
    Unconfirmed,
    /// A vote that is missing could change the result.
    Undecided,
}

impl Decision {
    pub fn name(self) -> &'static str {
        ["accepted", "rejected", "unconfirmed", "undecided"][self as usize]
    }
}

impl Rule {
    /// `votes` holds each validator's name and vote; `error` and `not_run` are missing votes.
    pub fn decide<'a>(self, generator: &str, votes: impl IntoIterator<Item = (&'a str, Verdict)>) -> Decision {
        let (mut accepts, mut rejects, mut missing) = (0, 0, 0);
        let (mut confirmed, mut could_confirm) = (false, false);
        for (validator, vote) in votes {
            match vote {
                Verdict::Accept => {
                    accepts += 1;
                    confirmed |= validator != generator;
                }
                Verdict::Reject => rejects += 1,
                Verdict::Error | Verdict::NotRun => {
                    missing += 1;
                    could_confirm |= validator != generator;
                }
                Verdict::Abstain => {}
            }
        }
        let passes = |accepts: usize, rejects: usize| match self {
            Self::Veto => rejects == 0,
            Self::Majority => accepts > rejects,
            Self::AtLeast(needed) => accepts >= needed,
        };
        if passes(accepts, rejects + missing) && confirmed {
            Decision::Accepted
        } else if passes(accepts + missing, rejects) && (confirmed || could_confirm) {
            Decision::Undecided
        } else if rejects > 0 {
            Decision::Rejected
        } else {
            Decision::Unconfirmed
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Veto => f.write_str("veto"),
            Self::Majority => f.write_str("majority"),
            Self::AtLeast(needed) => write!(f, "at-least-{needed}"),
        }
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase().replace(['_', ' '], "-");
        match (name.as_str(), name.strip_prefix("at-least-").and_then(|needed| needed.parse().ok())) {
            ("veto", _) => Ok(Self::Veto),
            ("majority", _) => Ok(Self::Majority),
            (_, Some(needed @ 1..)) => Ok(Self::AtLeast(needed)),
            _ => Err(Error::input(format!("`{text}` is no rule: write `veto`, `majority` or, say, `at-least-2`"))),
        }
    }
}

impl TryFrom<String> for Rule {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::Verdict::{Abstain, Accept, NotRun, Reject};
    use super::*;

    /// The first validator also wrote the candidate.
    fn check(rule: &str, votes: [Verdict; 3], expected: Decision) {
        assert_eq!(rule.parse::<Rule>().unwrap().decide("a", ["a", "b", "c"].into_iter().zip(votes)), expected);
    }

    #[test]
    fn an_error_decides_nothing_unless_another_has_vetoed() {
        check("veto", [Accept, Accept, Verdict::Error], Undecided);
        check("veto", [Verdict::Error, Reject, NotRun], Rejected);
        check("veto", [Abstain, Accept, Abstain], Accepted);
    }

    #[test]
    fn a_generator_cannot_confirm_itself() {
        check("veto", [Accept, Abstain, Abstain], Unconfirmed);
        check("at-least-1", [Accept, Abstain, NotRun], Undecided);
    }

    #[test]
    fn counting_rules_stop_when_the_rest_cannot_matter() {
        check("majority", [Accept, Accept, NotRun], Accepted);
        check("majority", [Accept, Reject, Abstain], Rejected);
        check("at least 2", [Reject, Reject, NotRun], Rejected);
        check("at_least_2", [Reject, Accept, Verdict::Error], Undecided);
    }
}

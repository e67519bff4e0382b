//! The written guide that raters follow.

use std::path::Path;

use rewardsmith_core::{Error, Result, hash, suggest};
use rewardsmith_store::Location;
use serde::{Deserialize, Serialize};

use crate::log::{Entry, Log, Rollout};

/// The built-in guide, as a file to start from.
pub const DEFAULT_GUIDE: &str = include_str!("../assets/guide.toml");

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guide {
    pub version: String,
    pub wordings: Wordings,
    pub rollouts: Rollouts,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wordings {
    pub question: String,
    pub rules: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rollouts {
    pub scale: Scale,
    pub rules: Vec<String>,
    pub scores: [String; 5],
    pub outcomes: [String; 3],
    pub causes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scale {
    #[serde(rename = "1-5")]
    Scores,
    #[serde(rename = "pass-partial-fail")]
    Outcomes,
}

/// One answer on a guide's scale.
#[derive(Clone, Debug, Serialize)]
pub struct Level<'a> {
    pub score: u8,
    pub name: &'static str,
    pub text: &'a str,
}

impl Guide {
    /// The guide at `path`, or the built-in one.
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let text = path.map_or(Ok(DEFAULT_GUIDE.to_owned()), |path| Location::local(path).read_text())?;
        let refuse = |cause: &str| {
            Error::input(cause.trim_end())
                .at(path.unwrap_or(Path::new("the built-in guide")).display())
                .hint("`rewardsmith audit guide` prints a guide to start from")
        };
        let guide: Self = toml::from_str(&text).map_err(|error| refuse(&error.to_string()))?;
        if guide.version.trim().is_empty() {
            return Err(refuse("`version` is empty"));
        }
        Ok(guide)
    }

    /// Layout and comments do not count.
    pub fn hash(&self) -> String {
        hash::id("g", &[&serde_json::json!(self).to_string()])[2..10].to_owned()
    }

    /// Refuses a guide that was edited after ratings were made under its version.
    pub fn check_unchanged(&self, log: &Log) -> Result<()> {
        let hash = self.hash();
        let mut earlier = log.entries().iter().filter_map(Entry::judgement).filter(|entry| entry.guide == self.version);
        if earlier.any(|entry| !entry.guide_hash.is_empty() && entry.guide_hash != hash) {
            return Err(Error::input(format!("the log has entries under another text of guide `{}`", self.version))
                .hint("pass that guide with `--guide`, or give this one a new `version`"));
        }
        Ok(())
    }

    pub fn levels(&self) -> Vec<Level<'_>> {
        let (names, texts): (&[_], &[String]) = match self.rollouts.scale {
            Scale::Scores => (&[(1, "1"), (2, "2"), (3, "3"), (4, "4"), (5, "5")], &self.rollouts.scores),
            Scale::Outcomes => (&[(1, "fail"), (3, "partial"), (5, "pass")], &self.rollouts.outcomes),
        };
        names.iter().zip(texts).map(|(&(score, name), text)| Level { score, name, text }).collect()
    }

    /// Refuses a score or cause that this guide does not offer.
    pub fn admits(&self, rollout: &Rollout) -> Result<()> {
        if !self.levels().iter().any(|level| level.score == rollout.score) {
            return Err(Error::input("choose a score from the guide's scale"));
        }
        match rollout.cause.as_ref().filter(|cause| !self.rollouts.causes.contains(cause)) {
            Some(cause) => {
                Err(Error::input(format!("the guide has no cause `{cause}`"))
                    .hint(suggest(cause, &self.rollouts.causes)))
            }
            None => Ok(()),
        }
    }

    /// What goes out with a sheet.
    pub fn for_sheet(&self) -> String {
        let rules: String = self.wordings.rules.iter().map(|rule| format!("- {rule}\n")).collect();
        format!(
            "Guide {}\n\n{}\n\nWrite yes or no under `flagged`, or leave it blank to skip the row. Work alone.\n\n{rules}",
            self.version, self.wordings.question
        )
    }
}

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::Args;
use rewardsmith_audit::log::Entry;
use rewardsmith_audit::{Guide, Log, Ruling, Votes};
use rewardsmith_core::{Error, Result, suggest};
use rewardsmith_store::Location;
use serde_json::json;

use super::{DECISIONS, location};
use crate::output::Output;

#[derive(Args)]
pub struct Rule {
    /// The release, or votes table, that the cases are in
    votes: PathBuf,
    /// A candidate's or an episode's id
    #[arg(required_unless_present = "sheet", requires_all = ["ruling", "reason"])]
    case: Option<String>,
    /// `same` or `different` for a wording; a score for a rollout
    ruling: Option<String>,
    /// Why, for whoever reads the log later; name no person
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// A table of `candidate_id`, `ruling` and `reason`, as `audit agreement --disputes` writes it
    #[arg(long, value_name = "TABLE", conflicts_with_all = ["case", "reason"])]
    sheet: Option<String>,
    /// The decision log
    #[arg(long, value_name = "FILE", default_value = DECISIONS)]
    decisions: PathBuf,
    /// Your own scoring guide
    #[arg(long, value_name = "FILE")]
    guide: Option<PathBuf>,
}

#[derive(Args)]
pub struct Pool {
    /// The decision log
    decisions: PathBuf,
    /// The versions that count; entries under others are set aside
    #[arg(required = true, value_name = "VERSION")]
    guides: Vec<String>,
    /// Why, for whoever reads the log later
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

fn versions(log: &Log) -> BTreeSet<&str> {
    log.entries().iter().filter_map(Entry::judgement).map(|entry| entry.guide.as_str()).collect()
}

impl Rule {
    pub fn run(self) -> Result<Output> {
        let (votes, guide) = (Votes::open(&self.votes, None)?, Guide::read(self.guide.as_deref())?);
        let (mut log, path) = (Log::read_or_empty(&self.decisions)?, self.decisions.display());
        let used = versions(&log);
        if let Some(other) = used.first().filter(|_| self.guide.is_none() && !used.contains(guide.version.as_str())) {
            return Err(
                Error::input(format!("{path} is kept under guide `{other}`")).hint("pass its file with `--guide`")
            );
        }
        let rulings = match &self.sheet {
            Some(sheet) => Ruling::read_sheet(&location(sheet)?)?,
            None => {
                let [case, ruling, reason] = [self.case, self.ruling, self.reason].map(Option::unwrap_or_default);
                vec![Ruling { case, ruling, reason, place: "the ruling".to_owned() }]
            }
        };
        let entries = Ruling::entries(&rulings, &votes, &guide, &log)?;
        let (added, known) = (entries.len(), rulings.len() - entries.len());
        log.append(&self.decisions, entries)?;
        let text = format!(
            "{path}: {added} added, {known} already there\n\
             a build obeys the log if its pipeline has `decisions = \"{path}\"`; give it a new version"
        );
        Output::new(json!({"decisions": self.decisions, "added": added, "already_there": known}), text)
    }
}

impl Pool {
    pub fn run(self) -> Result<Output> {
        let (mut log, path) = (Log::read(&Location::local(&self.decisions))?, self.decisions.display());
        let used = versions(&log);
        if let Some(unknown) = self.guides.iter().find(|guide| !used.contains(guide.as_str())) {
            return Err(
                Error::input(format!("{path} has no entry under guide `{unknown}`")).hint(suggest(unknown, used))
            );
        }
        let text = format!("{path}: entries under {} now count", self.guides.join(", "));
        let output = Output::new(json!({"decisions": self.decisions, "guides": self.guides}), text);
        log.append(&self.decisions, vec![Entry::Pool { guides: self.guides, reason: self.reason }])?;
        output
    }
}

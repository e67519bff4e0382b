//! A text model that matches a scorer's description of a step to the subtasks of its task. It sees the subtasks in
//! alphabetical order, and not which is true.

use std::collections::{BTreeSet, HashMap};

use rewardsmith_core::Result;
use rewardsmith_core::rows::{Expected, Item, Op};
use rewardsmith_models::{Caller, Model, Outcome, Prepared, Prompt, Unusable};
use rewardsmith_release::{Release, Table};
use serde_json::json;

use crate::{Scored, reply};

const STAGE: &str = "judge";

pub(crate) struct Judge {
    model: Model,
    prompt: Prepared,
    /// By set.
    subtasks: HashMap<String, BTreeSet<String>>,
}

impl Judge {
    pub fn new(model: Model, release: &Release) -> Result<Self> {
        let mut subtasks: HashMap<String, BTreeSet<String>> = HashMap::new();
        for (item, expected) in
            release.rows::<Item>(Table::Items, None).zip(release.rows::<Expected>(Table::Expected, None))
        {
            let (item, expected) = (item?, expected?);
            if item.op == Op::Subtask {
                subtasks.entry(item.set_id).or_default().extend(expected.detail);
            }
        }
        let prompt = Prompt::parse(STAGE, include_str!("../prompts/score-judge.tera"))?.prepare(json!({}), None)?;
        Ok(Self { model, prompt, subtasks })
    }

    /// Gives each description its probabilities, as a `curve`.
    pub fn judge(&self, caller: &mut Caller, answers: &mut [(&Item, u32, Scored)]) -> Result<()> {
        let mut by_count: HashMap<usize, (Vec<&mut Scored>, Vec<_>)> = HashMap::new();
        for (item, _, scored) in answers.iter_mut().filter(|(_, _, scored)| scored.curve.is_none()) {
            let Some(subtasks) = self.subtasks.get(&item.set_id) else { continue };
            let request = self.prompt.request(json!({"subtasks": subtasks, "description": scored.reply}))?;
            if scored.is_ok() {
                let (waiting, requests) = by_count.entry(subtasks.len()).or_default();
                waiting.push(scored);
                requests.push(request);
            } else if scored.status == "unsent" {
                caller.expect(STAGE, &self.model, &request, [1, 1]);
            }
        }
        for (count, (waiting, requests)) in by_count {
            let verdicts = caller.ask(STAGE, &self.model, &requests, |text| shares(reply::numbers(text, count)?))?;
            for (scored, verdict) in waiting.into_iter().zip(verdicts) {
                match verdict.outcome {
                    Outcome::Answered(probabilities) => scored.curve = Some(probabilities),
                    Outcome::Unsent => scored.status = "unsent",
                    Outcome::NonAnswer(_) | Outcome::Failed(_) => scored.status = "unjudged",
                }
            }
        }
        Ok(())
    }
}

fn shares(percents: Vec<f64>) -> Result<Vec<f64>, Unusable> {
    let total: f64 = percents.iter().sum();
    let is_usable = total > 0.0 && percents.iter().all(|percent| (0.0..=100.0).contains(percent));
    is_usable.then(|| percents.iter().map(|percent| percent / total).collect()).ok_or(Unusable::OutOfRange)
}

//! The stages, in order.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use rewardsmith_core::progress::Progress;
use rewardsmith_core::{Result, Tally};
use rewardsmith_models::{Caller, Usage};
use rewardsmith_release::{About, Credit, Inputs, Outcome, Published, Release, Table, Writer};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::design::{Design, Ledger};
use crate::evidence::Evidence;
use crate::wordings::Ballots;
use crate::{Pipeline, check_answered, locks};

/// What a build came to. It prints as the closing summary.
#[derive(Clone, Serialize, Deserialize)]
pub struct Built {
    /// The release's folder.
    pub release: PathBuf,
    pub digest: String,
    pub outcome: Outcome,
    pub rows: BTreeMap<Table, u64>,
    pub stages: Vec<Tally>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub evidence: Map<String, Value>,
    /// The evidence, for people.
    pub summary: String,
    /// What this run asked of each model.
    #[serde(skip_deserializing)]
    pub usage: Vec<Usage>,
}

pub fn build(mut pipeline: Pipeline, progress: Arc<dyn Progress>) -> Result<Built> {
    if let Some(built) = pipeline.locked.is_none().then(|| pipeline.unchanged()).flatten() {
        return Ok(built);
    }
    let catalog = pipeline.scan(&*progress)?;
    let inputs = pipeline.inputs(&catalog.sources);
    pipeline.locked.iter().try_for_each(|lock| locks::check_inputs(&lock.header, &inputs))?;
    pipeline.destination.check_free(&inputs)?;
    pipeline.destination.check_writable()?;
    let mut caller = pipeline.caller(false, progress.clone())?;
    caller.start_journal()?;
    let (mut design, mut ledger) = pipeline.design(catalog, &mut caller)?;
    let (mut evidence, mut ballots) = pipeline.word(&mut design, &mut ledger, &mut caller)?;

    let mut writer = Writer::create(&pipeline.destination)?;
    evidence.suites = pipeline.write_episodes(&design, &mut writer, &mut ledger, &*progress)?;
    progress.begin("release", 0);
    let split = if design.splits.episodes.contains_key("test") { "test" } else { &design.episodes[0].split };
    writer.write(Table::Instructions, split, &std::mem::take(&mut evidence.wordings.rows))?;
    ballots.write_votes(pipeline.workshop.panel.ensemble.names(), |votes| writer.write(Table::Votes, split, votes))?;
    writer.write(Table::Audit, split, &ballots.sample)?;
    ledger.rejects.sort_unstable();
    writer.write(Table::Rejects, split, &std::mem::take(&mut ledger.rejects))?;
    let about = pipeline.about(design, ledger.stages, inputs, &evidence);

    let mut notes = evidence.wordings.notes();
    let check = |release: &Release| {
        if let Some(lock) = &pipeline.locked {
            notes.extend(locks::check_rows(&lock.header, &release.manifest)?);
        }
        release.check_rows()
    };
    let Published { release, outcome } = writer.finish(about, &evidence.sections(), caller.take_journal(), check)?;
    let manifest = &release.manifest;
    let built = Built {
        release: release.folder.clone(),
        digest: manifest.digest.clone(),
        outcome,
        rows: manifest.rows.clone(),
        stages: manifest.about.stages.clone(),
        notes,
        evidence: manifest.about.evidence.clone(),
        summary: evidence.to_string(),
        usage: caller.usage().to_vec(),
    };
    if pipeline.locked.is_none() {
        locks::save(&release, &pipeline.lock_path)?;
        pipeline.keep_receipt(&release, &built)?;
    }
    pipeline.clear_work()?;
    Ok(built)
}

impl Pipeline {
    /// Paraphrases and validates, and measures the validators. It ends only when no reply is missing.
    fn word(&self, design: &mut Design, ledger: &mut Ledger, caller: &mut Caller) -> Result<(Evidence, Ballots)> {
        let (recipe, panel) = (&self.recipe, &self.workshop.panel);
        // Each step's requests depend on the answers before it, so going on without them would waste money.
        let check = |caller: &Caller| check_answered(caller, &self.models, recipe.allow_unanswered);
        check(caller)?;
        let instructions = design.suites.instructions();
        let mut ballots = Ballots::new(recipe.validate.audit_sample, recipe.seed, &design.suites.negatives)?;
        let mut wordings = self.workshop.run(caller, &instructions, |judged| ballots.add(judged))?;
        let self_test = panel.self_test(caller, &instructions, recipe.validate.self_test, recipe.seed)?;
        check(caller)?;
        ballots.draw_sample(panel, caller)?;
        check(caller)?;
        design.suites.accept(&wordings.rows);
        ledger.add(wordings.stages.clone(), std::mem::take(&mut wordings.rejects));
        ledger.take_from(&mut design.suites);
        Ok((Evidence::new(design, wordings, self_test), ballots))
    }

    fn about(&self, design: Design, stages: Vec<Tally>, inputs: Inputs, evidence: &Evidence) -> About {
        let credits = design.sources.into_iter().map(|source| Credit {
            name: source.name,
            format: source.format.to_string(),
            episodes: source.episodes,
            license: source.license,
            credit: source.credit,
            problems: source.problems,
        });
        let ensemble = &self.workshop.panel.ensemble;
        About {
            description: self.recipe.description.clone(),
            license: self.recipe.license.clone(),
            encoder: rewardsmith_media::encoder_version(),
            rule: ensemble.rule,
            validators: ensemble.names().to_vec(),
            split_by: json!(self.recipe.splits.by).as_str().map(str::to_owned).into_iter().collect(),
            sources: credits.collect(),
            stages,
            evidence: json!(evidence).as_object().cloned().unwrap_or_default(),
            inputs,
        }
    }
}

impl fmt::Display for Built {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stages.iter().try_for_each(|stage| writeln!(f, "{stage}"))?;
        writeln!(f, "\n{}\n", self.summary)?;
        self.usage.iter().try_for_each(|usage| writeln!(f, "{usage}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "note: {note}"))?;
        let rows: Vec<String> = self.rows.iter().map(|(table, rows)| format!("{rows} {table}")).collect();
        let verb = if self.outcome == Outcome::Unchanged { "unchanged:" } else { "wrote" };
        write!(f, "\nrows: {}\ndigest {}\n{verb} {}", rows.join(", "), self.digest, self.release.display())
    }
}

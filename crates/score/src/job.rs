//! Scoring a release. Replies are recorded as they arrive, so a run that stops goes on where it was; the table appears
//! only when it is whole.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use rewardsmith_core::progress::check_interrupt;
use rewardsmith_core::rows::Item;
use rewardsmith_core::scores::{FORMAT, OK, Run, ScoreRow, UNSUPPORTED};
use rewardsmith_core::{Error, Result, hash};
use rewardsmith_models::{Caller, Model};
use rewardsmith_release::{Release, Shown};
use rewardsmith_tables::{Format, TableWriter};
use serde::Serialize;

use crate::import::MAX_REPEATS;
use crate::judge::Judge;
use crate::selection::Selected;
use crate::shown::{self, References, check_camera};
use crate::{Predictions, Scored, Scorer, Selection};

/// A batch ends after so many values or bytes of frames: enough to keep a server busy, and no more.
const BATCH_VALUES: usize = 4096;
const BATCH_BYTES: usize = 32 << 20;

pub enum Answers {
    Asked(Box<Scorer>),
    Imported(Predictions),
}

pub struct Job {
    pub release: Release,
    pub answers: Answers,
    pub selection: Selection,
    pub camera: Option<String>,
    pub one_shot: bool,
    pub repeats: u32,
    /// The share of episodes that are asked more than once.
    pub repeat_share: f64,
    pub trained_on: Vec<String>,
    pub judge: Option<Model>,
    /// `None` in a plan.
    pub output: Option<PathBuf>,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub model: String,
    pub items: u64,
    pub rows: u64,
    /// Rows by status.
    pub statuses: BTreeMap<&'static str, u64>,
    /// The status and reply of one failed row.
    pub first_failure: Option<String>,
    pub run: Run,
}

impl Summary {
    pub fn failed(&self) -> u64 {
        self.statuses.iter().filter(|(status, _)| ![OK, UNSUPPORTED].contains(status)).map(|(_, rows)| rows).sum()
    }
}

/// A job under way.
struct Work<'a> {
    job: Job,
    caller: &'a mut Caller,
    references: Option<References>,
    judge: Option<Judge>,
    writer: Option<TableWriter>,
    /// The columns that all rows share.
    template: ScoreRow,
    summary: Summary,
}

impl Job {
    pub fn run(mut self, caller: &mut Caller) -> Result<Summary> {
        self.check()?;
        if let Answers::Imported(predictions) = &self.answers
            && self.selection.suites.is_empty()
        {
            self.selection.suites = predictions.suites.iter().cloned().collect();
        }
        let (selected, release) = (self.selection.resolve(&self.release)?, self.release.clone());
        let writer = self.output.as_deref().map(TableWriter::create::<ScoreRow>).transpose()?;
        let (model, pixels) = match &self.answers {
            Answers::Asked(scorer) => (scorer.name().to_owned(), scorer.looks_at_frames()),
            Answers::Imported(predictions) => (predictions.name.clone(), false),
        };
        let run = self.describe(&selected)?;
        let text = serde_json::to_string(&run).map_err(Error::failed)?;
        let mut work = Work {
            references: self.one_shot.then(|| References::read(&release)).transpose()?,
            judge: self
                .judge
                .take()
                .map(|model| caller.check(&model).and_then(|()| Judge::new(model, &release)))
                .transpose()?,
            template: ScoreRow {
                model: model.clone(),
                run_id: hash::id("r", &[&text]),
                run: text,
                ..ScoreRow::default()
            },
            summary: Summary { model, run, ..Summary::default() },
            job: self,
            caller,
            writer,
        };
        let (mut batch, mut values, mut bytes) = (Vec::new(), 0, 0);
        for split in &selected.splits {
            release.each_episode(split, pixels, |mut footage| {
                footage.items.retain(|item| selected.takes(&item.suite, &item.episode_id));
                if !footage.items.is_empty() {
                    values += footage.items.iter().map(|item| item.anchors.len().max(1)).sum::<usize>();
                    bytes += footage.bytes();
                    batch.push(footage);
                }
                if values >= BATCH_VALUES || bytes >= BATCH_BYTES {
                    work.score(&std::mem::take(&mut batch))?;
                    (values, bytes) = (0, 0);
                }
                check_interrupt()
            })?;
        }
        work.score(&batch)?;
        work.writer.map(TableWriter::finish).transpose()?;
        Ok(work.summary)
    }

    fn check(&self) -> Result<()> {
        if !(1..=MAX_REPEATS).contains(&self.repeats) {
            return Err(
                Error::input(format!("`--repeats` is {}", self.repeats)).hint(format!("give 1 to {MAX_REPEATS}"))
            );
        }
        if !(self.repeat_share > 0.0 && self.repeat_share <= 1.0) {
            return Err(Error::input(format!("`--repeat-share` is {}", self.repeat_share))
                .hint("give a number above 0, up to 1"));
        }
        if self.one_shot && !matches!(&self.answers, Answers::Asked(scorer) if scorer.takes_reference()) {
            return Err(Error::input("this scorer takes no example").hint("leave `--one-shot` out"));
        }
        if let Some(output) = &self.output {
            Format::of(output)?;
            let folder = self.release.folder.join(".").canonicalize()?;
            if std::path::absolute(output)?
                .ancestors()
                .find_map(|above| above.canonicalize().ok())
                .is_some_and(|path| path.starts_with(folder))
            {
                return Err(Error::input(format!("{} is inside the release, which must not change", output.display()))
                    .hint("write it elsewhere"));
            }
        }
        self.camera.iter().try_for_each(|camera| check_camera(&self.release, camera))?;
        self.release.check_files()
    }

    fn describe(&self, selected: &Selected) -> Result<Run> {
        let manifest = &self.release.manifest;
        let mut run = Run {
            format: FORMAT,
            release: format!("{} {}", manifest.name, manifest.version),
            digest: manifest.digest.clone(),
            suites: selected.suites.iter().cloned().collect(),
            items: selected.items,
            trained_on: self.trained_on.iter().map(|name| name.trim().to_lowercase()).collect(),
            ..Run::default()
        };
        let mut protocol = vec![("splits", selected.splits.join(", ")), ("episodes", selected.describe_episodes())];
        protocol.extend(self.judge.as_ref().map(|judge| ("judge", judge.id().to_owned())));
        match &self.answers {
            Answers::Imported(predictions) => run.scale = predictions.scale,
            Answers::Asked(scorer) => {
                (run.scale, run.protocol, run.settings) = (scorer.scale(), scorer.protocol(), scorer.settings());
                if run.trained_on.is_empty() {
                    run.trained_on = scorer.trained_on().iter().map(|name| (*name).to_owned()).collect();
                }
                if scorer.looks_at_frames() {
                    protocol.push(("camera", self.camera.clone().unwrap_or("as built".to_owned())));
                    protocol.push(("shots", u8::from(self.one_shot).to_string()));
                }
            }
        }
        run.protocol.extend(protocol.into_iter().map(|(name, value)| (name.to_owned(), value)));
        if let Some(output) = &self.output {
            let (from, folder) =
                (output.with_file_name(".").canonicalize()?, self.release.folder.join(".").canonicalize()?);
            run.paths = [relative(&from, &folder), folder].map(|path| path.to_string_lossy().into_owned()).to_vec();
        }
        Ok(run)
    }
}

fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

impl Work<'_> {
    fn score(&mut self, batch: &[Shown]) -> Result<()> {
        let mut answers = self.answers(batch)?;
        self.judge.iter().try_for_each(|judge| judge.judge(self.caller, &mut answers))?;
        let mut rows = Vec::with_capacity(answers.len());
        for (item, repeat, Scored { score, curve, success, status, reply }) in answers {
            self.summary.items += u64::from(repeat == 0);
            self.summary.rows += 1;
            *self.summary.statuses.entry(status).or_default() += 1;
            if ![OK, UNSUPPORTED].contains(&status) {
                let failure = || format!("{}: {status} {}", item.id, rewardsmith_core::text::excerpt(&reply, 200));
                self.summary.first_failure.get_or_insert_with(failure);
            }
            let (item_id, success_probability) = (item.id.clone(), success.and_then(|mut success| success.pop()));
            rows.push(ScoreRow {
                item_id,
                repeat,
                score,
                curve,
                success_probability,
                status: status.to_owned(),
                reply,
                ..self.template.clone()
            });
        }
        let (done, all) = (self.summary.items, self.summary.run.items);
        if done < all
            && !self.caller.is_planning()
            && matches!(&self.job.answers, Answers::Asked(scorer) if scorer.looks_at_frames())
        {
            self.caller.progress().note(&format!("score: {done} of {all} items"));
        }
        self.writer.iter_mut().try_for_each(|writer| writer.write(&rows))
    }

    /// Each item with its repeat and its answer.
    fn answers<'b>(&mut self, batch: &'b [Shown]) -> Result<Vec<(&'b Item, u32, Scored)>> {
        let items = batch.iter().flat_map(|footage| footage.items.iter().map(move |item| (footage, item)));
        let scorer = match &mut self.job.answers {
            Answers::Asked(scorer) => scorer,
            Answers::Imported(predictions) => {
                let repeats = |(_, item): (_, &'b Item)| {
                    predictions.take(item).into_iter().map(move |(repeat, scored)| (item, repeat, scored))
                };
                return Ok(items.flat_map(repeats).collect());
            }
        };
        let (mut answers, mut asked, mut clips) = (Vec::new(), Vec::new(), Vec::new());
        for (footage, item) in items {
            let reference =
                self.references.as_ref().map_or(Some(Vec::new()), |all| all.of(&footage.episode, item).cloned());
            match (shown::clip(footage, item, self.job.camera.as_deref())?, reference) {
                (None, _) => answers.push((item, 0, Scored::missing(UNSUPPORTED, "the item has no such camera"))),
                (_, None) => answers.push((item, 0, Scored::missing(UNSUPPORTED, "the task has no one-shot example"))),
                (Some(clip), Some(reference)) => {
                    asked.push(item);
                    clips.push(crate::Clip { reference, ..clip });
                }
            }
        }
        for repeat in 0..self.job.repeats {
            if repeat == 1 {
                let is_repeated =
                    |item: &Item| hash::fraction(0, &["repeat", &item.episode_id]) < self.job.repeat_share;
                (asked, clips) = asked.into_iter().zip(clips).filter(|(item, _)| is_repeated(item)).unzip();
            }
            let scored = scorer.score(self.caller, &clips, repeat)?;
            answers.extend(asked.iter().zip(scored).map(|(item, scored)| (*item, repeat, scored)));
        }
        Ok(answers)
    }
}

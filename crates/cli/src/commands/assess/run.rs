use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, value_parser};
use rewardsmith_assess::{Assessment, Fit, Job, Quality, Ratings, Rollout};
use rewardsmith_core::progress::Progress;
use rewardsmith_core::{Error, Result};
use rewardsmith_ingest::SourceConfig;
use rewardsmith_models::{Model, ModelSpec, Usage};
use rewardsmith_score::{Options, Scorer};
use rewardsmith_store::Location;
use rewardsmith_tables::{Format, TableWriter};
use serde_json::json;

use super::protocol::ProtocolFlags;
use crate::commands::ingest::flags::SourceFlags;
use crate::commands::score::ScorerFlags;
use crate::model_flags::ModelFlags;
use crate::output::{Output, refuse_overwrite};
use crate::terminal::Terminal;

#[derive(Args)]
#[command(
    group(ArgGroup::new("scoring").multiple(true).requires("model").args(["points", "name", "prompt", "pattern", "fps", "video", "whole_clip"])),
    mut_arg("scale", |scale| scale.help("The values that mean \"nothing done\" and \"done\", in recorded curves or from a template or a program")),
    mut_arg("prompt", |prompt| prompt.help("For a vision model: progress (the default), rubric, curve, shuffled, before-after, or a template file")),
    mut_arg("seed", |seed| seed.help("Decides the sample and the fit")),
)]
pub struct Assess {
    #[command(flatten)]
    source: SourceFlags,
    /// A row for each rollout: .parquet, .csv, .tsv or .jsonl
    #[arg(short, long, value_name = "TABLE", required_unless_present = "plan")]
    output: Option<PathBuf>,
    /// Also write the policy view, as one HTML page
    #[arg(long, value_name = "PAGE")]
    report: Option<PathBuf>,
    /// A scorer that gives each rollout a progress curve, named as for `score`
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// The frames that it scores in each rollout
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u32).range(2..=4096))]
    points: u32,
    /// RLDS and LeRobot: the feature that holds joint states
    #[arg(long, value_name = "KEY")]
    state_key: Option<String>,
    /// The columns of the joint states that count, from 0, such as 0-6,14 [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = joints)]
    joints: Vec<(usize, usize)>,
    /// RLDS and LeRobot: the gripper's signal, for re-grasps, such as `observation.state[6]`
    #[arg(long, value_name = "KEY")]
    gripper_key: Option<String>,
    /// People's ratings: a decision log, or a table of case_id, rater, grade, success, cause, ...
    #[arg(long, value_name = "FILE")]
    ratings: Option<String>,
    /// Fit the rank-guided score to the ratings' grades, and save its weights here
    #[arg(long, value_name = "FILE", requires = "ratings", conflicts_with = "weights")]
    fit: Option<PathBuf>,
    /// Weights that --fit saved
    #[arg(long, value_name = "FILE")]
    weights: Option<String>,
    /// A vision model that is prompted for a grade from 1 to 10, success and a diagnosis
    #[arg(long, value_name = "M")]
    grader: Option<String>,
    /// Export the grader's inputs, with people's verdicts as targets
    #[arg(long, value_name = "FILE.parquet")]
    training_set: Option<PathBuf>,
    /// Count the model calls and their cost, and send none
    #[arg(long)]
    plan: bool,
    #[command(flatten)]
    protocol: ProtocolFlags,
    #[command(flatten)]
    scorer: ScorerFlags,
    #[command(flatten)]
    models: ModelFlags,
}

fn joints(text: &str) -> Result<(usize, usize), &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let number = |part: &str| part.trim().parse::<u16>().ok().map(usize::from);
    number(first)
        .zip(number(last))
        .filter(|(first, last)| first <= last)
        .ok_or("write numbers or ranges, such as 0-6,14")
}

fn scorer(model: &str, mut options: Options) -> Result<Scorer> {
    // A rubric's five levels are too coarse for a curve.
    if model.parse::<ModelSpec>().is_ok() && options.pattern.is_none() {
        options.prompt.get_or_insert("progress".to_owned());
    }
    Scorer::open(model, options)
}

impl Assess {
    pub fn run(self, terminal: &Terminal) -> Result<Output> {
        let ((source, scan), options) = (self.source.resolve(), self.scorer.options(&self.models));
        let outputs = [&self.output, &self.report, &self.fit, &self.training_set];
        refuse_overwrite(
            outputs.into_iter().flatten(),
            self.ratings.iter().chain(&self.weights).chain([&source.path]),
        )?;
        if let Some(path) = self.training_set.as_ref().filter(|path| Format::of(path).ok() != Some(Format::Parquet)) {
            return Err(Error::input(format!("{} cannot hold pictures", path.display())).hint("end it in `.parquet`"));
        }
        let file = |path: &String| Location::parse(path, Path::new(""));
        let saved = self.weights.map(|path| Fit::read(&file(&path)?)).transpose()?;
        let mut joints: Vec<usize> = self.joints.iter().flat_map(|(first, last)| *first..=*last).collect();
        joints.sort_unstable();
        joints.dedup();
        let job = Job {
            source: SourceConfig { state_key: self.state_key, gripper_key: self.gripper_key, ..source },
            protocol: self.protocol.protocol(options.scale),
            scorer: self.model.map(|model| scorer(&model, options)).transpose()?,
            points: self.points,
            joints,
            ratings: self.ratings.map(|path| Ratings::read(&file(&path)?)).transpose()?,
            quality: saved.map(Quality::Saved).or(self.fit.map(Quality::Fit)),
            grader: self.grader.map(|model| grader(&model, &self.models)).transpose()?,
            training_set: self.training_set,
            for_page: self.report.is_some(),
            seed: scan.seed,
        };
        // Opened first, so that a bad name costs no work.
        let table = self.output.as_deref().filter(|_| !self.plan).map(TableWriter::create::<Rollout>).transpose()?;
        let mut caller = self.models.caller(self.plan, terminal);
        let assessment = job.run(&mut caller);
        let Some((mut table, path)) = table.zip(self.output) else {
            return assessment.and_then(|_| Output::plan(caller.usage()));
        };
        caller.usage().iter().for_each(|usage| terminal.note(&usage.to_string()));
        let assessment = assessment?;
        table.write(&assessment.rollouts)?;
        table.finish()?;
        self.report.as_ref().map_or(Ok(()), |page| rewardsmith_store::write(page, assessment.page()))?;
        finished(&assessment, &path, caller.usage())
    }
}

fn grader(name: &str, flags: &ModelFlags) -> Result<Model> {
    let spec: ModelSpec = name.parse()?;
    if spec.provider.is_embedded() {
        return Err(Error::input(format!("`{spec}` reads only text, and a grader must see"))
            .hint("name a hosted or served vision model"));
    }
    Model::hosted(spec, flags.settings())
}

fn finished(assessment: &Assessment, table: &Path, usage: &[Usage]) -> Result<Output> {
    let (rows, incomplete) = (assessment.rollouts.len(), assessment.incomplete().count());
    let failure = assessment.incomplete().next().map(|Rollout { case_id, reason, .. }| {
        let reason = reason.as_deref().unwrap_or_default();
        Error::failed(format!("{incomplete} of {rows} rollouts lack a figure; the first is `{case_id}`: {reason}"))
            .hint("the table is written, with a `reason` for each; the same command asks a model again for what failed")
    });
    let mut json = serde_json::to_value(assessment).map_err(Error::failed)?;
    (json["table"], json["rollouts"]) = (json!(table.display().to_string()), json!(rows));
    (json["incomplete"], json["usage"]) = (json!(incomplete), json!(usage));
    let text = format!("{}{}: {rows} rollouts", super::text(&assessment.sections()), table.display());
    Ok(Output::new(json, text)?.failing(failure))
}

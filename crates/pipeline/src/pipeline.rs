//! A recipe that has been checked: every file is found, every model named rightly, and nothing is spent yet.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rewardsmith_audit::Log;
use rewardsmith_core::progress::Progress;
use rewardsmith_core::{Error, Result};
use rewardsmith_models::{Budget, Caller, Mode, Model};
use rewardsmith_release::Destination;
use rewardsmith_release::lock::Lock;

use crate::{Executor, Models, PipelineFile, Recipe, Workshop, locks};

/// What the command line adds to a pipeline file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder of releases.
    pub out: PathBuf,
    pub lock: Option<PathBuf>,
    pub locked: bool,
    pub offline: bool,
    pub executor: Executor,
    /// Each cap that is set replaces the pipeline's.
    pub budget: Budget,
}

pub struct Pipeline {
    pub(crate) file: PipelineFile,
    pub(crate) recipe: Recipe,
    pub(crate) options: Options,
    pub(crate) destination: Destination,
    pub(crate) lock_path: PathBuf,
    /// The lock that a locked build must reproduce.
    pub(crate) locked: Option<Lock>,
    pub(crate) log: Option<Log>,
    pub(crate) workshop: Workshop,
    pub(crate) vision: Option<Model>,
    pub(crate) models: Models,
}

pub(crate) fn within(name: &str, value: u32, range: RangeInclusive<u32>) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::input(format!("`{name}` is {value}")).hint(format!(
        "give a number from {} to {}",
        range.start(),
        range.end()
    )))
}

impl Pipeline {
    pub fn load(path: &Path, options: Options) -> Result<Self> {
        let file = PipelineFile::read(path)?;
        let mut recipe = file.recipe()?;
        recipe.budget = Budget {
            usd: options.budget.usd.or(recipe.budget.usd),
            calls: options.budget.calls.or(recipe.budget.calls),
        };
        check_values(&file, &recipe)?;
        let destination = Destination::new(&options.out, &recipe.name, &recipe.version)?;
        let lock_path = locks::path(&file, &recipe, &options)?;
        let locked = options.locked.then(|| locks::open(&lock_path, &recipe, &destination)).transpose()?;
        let revisions = locked.as_ref().map(|lock| lock.header.inputs.clone());
        let mut models = Models::new(recipe.models.clone(), file.folder(), !options.offline, revisions);
        let mut workshop = Workshop::new(&file, &recipe, &mut models)?;
        let vision =
            file.blame(&["vision_model"], recipe.vision_model.as_deref().map(|name| models.chat(name)).transpose())?;
        models.check_all_used().or_else(|(key, error)| file.blame(&["models", &key], Err(error)))?;
        if !options.locked && !options.offline {
            file.blame(&["budget"], models.all().try_for_each(|model| recipe.budget.check(model)))?;
        }
        let log = file.blame(
            &["decisions"],
            recipe.decisions.as_deref().map(|path| Log::read(&file.locate(path)?)).transpose(),
        )?;
        workshop.overruled = log.as_ref().map(|log| log.overruled()).unwrap_or_default();
        Ok(Self { file, recipe, options, destination, lock_path, locked, log, workshop, vision, models })
    }

    /// Looks at each source just enough to find a wrong path, format or camera.
    pub(crate) fn check_sources(&self) -> Result<()> {
        self.recipe.sources.iter().enumerate().try_for_each(|(position, source)| {
            let (position, result) = (position.to_string(), rewardsmith_ingest::check(source, self.file.folder()));
            let names_path = result.as_ref().is_err_and(|error| !error.message.contains('`'));
            self.file.blame(&["source", &position, "path"][..2 + usize::from(names_path)], result.map(drop))
        })
    }

    pub(crate) fn caller(&mut self, planning: bool, progress: Arc<dyn Progress>) -> Result<Caller> {
        let mode = match &mut self.locked {
            Some(lock) => Mode::Locked(lock.replies()?),
            None if planning => Mode::Plan,
            None if self.options.offline => Mode::Offline,
            None => Mode::Live,
        };
        if self.locked.is_none() {
            locks::inherit(&self.lock_path, &self.destination)?;
        }
        Ok(Caller::new(mode, self.recipe.budget, progress))
    }
}

fn check_values(file: &PipelineFile, recipe: &Recipe) -> Result<()> {
    file.blame(&["name"], Destination::check_name(&recipe.name))?;
    file.blame(&["version"], Destination::parse_version(&recipe.version))?;
    file.blame(&["frames"], within("count", recipe.frames.count, 1..=1024))?;
    file.blame(&["frames"], within("max_side", recipe.frames.max_side, 16..=8192))?;
    file.blame(&["validate"], within("self_test", recipe.validate.self_test, 0..=100_000))?;
    file.blame(&["validate"], within("audit_sample", recipe.validate.audit_sample, 0..=100_000))?;
    file.blame(&["cluster"], within("tasks", recipe.cluster.tasks, 1..=1000))?;
    file.blame(&["cluster"], within("attempts", recipe.cluster.attempts, 1..=100))?;
    file.blame(&["splits"], recipe.splits.check())?;
    file.blame(&["rebalance"], recipe.rebalance.check())?;
    file.blame(&["suites"], recipe.suites.check())?;
    if recipe.sources.is_empty() {
        file.blame(
            &["source"],
            Err(Error::input("the pipeline has no source").hint("add a `[[source]]` table with a `path`")),
        )?;
    }
    Ok(())
}

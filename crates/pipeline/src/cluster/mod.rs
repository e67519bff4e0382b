//! Scanning and frame extraction as arrays of tasks that other machines run. A [`job`] is a folder on a shared disk;
//! a [`task`] leaves its result there; [`slurm`] is one way to get tasks run.

mod job;
mod pack;
mod slurm;
mod task;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use rewardsmith_core::progress::Progress;
use rewardsmith_core::{Error, Result, suggest};
use rewardsmith_ingest::{Catalog, merge};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::job::{Job, Work};
pub(crate) use self::pack::Packs;
use self::task::Order;
pub use self::task::run_task;
use crate::Pipeline;
use crate::design::Design;

/// Who runs the tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Executor {
    /// There are none: this process does the work.
    #[default]
    Local,
    Slurm,
    /// The user does, with any scheduler. The build stops whenever tasks are due.
    Manual,
}

impl FromStr for Executor {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = [("local", Self::Local), ("slurm", Self::Slurm), ("manual", Self::Manual)];
        let found = known.iter().find(|(known, _)| *known == name).map(|(_, executor)| *executor);
        found.ok_or_else(|| suggest(name, known.map(|(name, _)| name)))
    }
}

/// For `build --executor slurm` or `manual`. None of it changes a release.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterConfig {
    /// Tasks in each array, up to 1,000. Default: 32.
    pub tasks: u32,
    /// A folder that every node sees, for results on their way. Default: the folder of releases.
    pub work: Option<String>,
    pub partition: Option<String>,
    /// For one task, in Slurm's notation, such as `02:00:00`.
    pub time: Option<String>,
    /// For one task, such as `4G`.
    pub memory: Option<String>,
    /// Cores for one task.
    pub cpus: Option<u32>,
    /// Further options of `sbatch`, such as `--account=lab`.
    pub options: Vec<String>,
    /// How often a task is submitted before the build gives up. Default: 3.
    pub attempts: u32,
}

impl Default for ClusterConfig {
    fn default() -> Self {
        Self {
            tasks: 32,
            work: None,
            partition: None,
            time: None,
            memory: None,
            cpus: None,
            options: Vec::new(),
            attempts: 3,
        }
    }
}

impl Pipeline {
    fn work_folder(&self) -> Result<PathBuf> {
        let Self { recipe, options, file, .. } = self;
        let root = recipe.cluster.work.as_ref().map_or_else(|| options.out.clone(), |work| file.folder().join(work));
        Ok(std::path::absolute(root)?.join(format!(".work-{}-{}", recipe.name, recipe.version)))
    }

    fn job(&self, work: Work, tasks: usize) -> Result<Job> {
        let base = std::path::absolute(Path::new(".").join(self.file.folder()))?;
        Job::create(&self.work_folder()?, work, tasks, &self.recipe, base)
    }

    /// Returns only when every task has a result for the sources as they are now.
    fn complete(&self, job: &Job, progress: &dyn Progress) -> Result<()> {
        let due = || job.unfinished(&self.file.watch);
        if self.options.executor == Executor::Slurm {
            let keys: Vec<&str> = self.recipe.models.values().filter_map(|model| model.key_env.as_deref()).collect();
            return slurm::run(job, &self.recipe.cluster, &keys, due, progress);
        }
        match due()?.as_slice() {
            [] => Ok(()),
            due => Err(Error::failed(format!("{} of {} {} tasks are due", due.len(), job.tasks(), job.stage())).hint(format!(
                "for each N of {}, run this on any machine that sees the folder, then build again:\n  rewardsmith task {} N",
                job::ranges(due),
                job.folder.display()
            ))),
        }
    }

    pub(crate) fn scan_in_tasks(&self, progress: &dyn Progress) -> Result<Catalog> {
        let job = self.job(Work::Scan, self.recipe.cluster.tasks as usize)?;
        self.complete(&job, progress)?;
        let parts = (0..job.tasks()).map(|task| job.read(task, job::RESULT)).collect::<Result<_>>()?;
        merge(&self.recipe.sources, self.file.folder(), &self.scan_options(), parts)
    }

    /// Neighbours in a source go to one task, so that few tasks open the same shard.
    pub(crate) fn extract_in_tasks(&self, design: &Design, keeps_all: bool, progress: &dyn Progress) -> Result<Packs> {
        let mut episodes: Vec<_> = design.episodes.iter().collect();
        episodes.sort_by_key(|episode| design.footage.file_of(&episode.id));
        let shares = episodes.chunks(episodes.len().div_ceil(self.recipe.cluster.tasks as usize).max(1));
        let orders = |share: &[&rewardsmith_core::Episode]| -> Result<Vec<u8>> {
            let mut orders = Vec::new();
            for episode in share {
                let items = self.items(&design.suites, episode);
                if keeps_all || !items.is_empty() {
                    let (own, further) = self.shown(episode, &items);
                    orders
                        .push(Order { mark: design.footage.bookmark(&episode.id)?, indices: [own, further].concat() });
                }
            }
            serde_json::to_vec(&orders).map_err(Error::failed)
        };
        // The orders name the job, and are made twice so that only one task's are held at a time.
        let mut hasher = rewardsmith_core::hash::Hasher::new("orders");
        shares.clone().try_for_each(|share| orders(share).map(|bytes| _ = hasher.add(bytes)))?;
        let job =
            self.job(Work::Frames { max_side: self.recipe.frames.max_side, orders: hasher.hex() }, shares.len())?;
        for (task, share) in shares.enumerate().filter(|(task, _)| !job.path(*task, job::ORDERS).exists()) {
            rewardsmith_store::write(&job.path(task, job::ORDERS), orders(share)?)?;
        }
        self.complete(&job, progress)?;
        Packs::open(&job)
    }

    /// Tasks' results are kept until the release is written, so that a stopped build repeats none.
    pub(crate) fn clear_work(&self) -> Result<()> {
        let folder = self.work_folder()?;
        Ok(folder.exists().then(|| fs_err::remove_dir_all(folder)).transpose().map(drop)?)
    }
}

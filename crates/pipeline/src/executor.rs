//! The two jobs that grow with the data: scanning the sources, and reading the frames that a release shows.

use bytes::Bytes;
use rewardsmith_core::progress::Progress;
use rewardsmith_core::{Episode, Result};
use rewardsmith_ingest::{Catalog, Footage, ScanOptions};

use crate::{Executor, Pipeline};

impl Pipeline {
    pub(crate) fn scan_options(&self) -> ScanOptions {
        ScanOptions { seed: self.recipe.seed, watch: self.file.watch.clone() }
    }

    pub(crate) fn scan(&self, progress: &dyn Progress) -> Result<Catalog> {
        self.check_sources()?;
        match self.options.executor {
            Executor::Local => {
                rewardsmith_ingest::scan(&self.recipe.sources, self.file.folder(), &self.scan_options(), progress)
            }
            _ => self.scan_in_tasks(progress),
        }
    }

    pub(crate) fn frames(&self, footage: &Footage, episode: &Episode, indices: &[u32]) -> Result<Vec<Bytes>> {
        footage.frames(&episode.id, indices, self.recipe.frames.max_side)
    }
}

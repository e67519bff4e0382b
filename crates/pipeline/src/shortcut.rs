//! Skipping a build whose every input has the size and time that it had when the release was last built.

use std::path::{PathBuf, absolute};

use rewardsmith_core::{Result, hash::Hasher};
use rewardsmith_release::{Outcome, Release};
use rewardsmith_store::{Location, Stamps, cache_dir};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Built, Pipeline};

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// A hash of the pipeline as written and resolved.
    pipeline: String,
    stamps: Stamps,
    built: Built,
}

impl Pipeline {
    fn receipt_path(&self) -> Result<PathBuf> {
        let folder = absolute(self.destination.folder())?;
        Ok(cache_dir()?.join("builds-v1").join(Hasher::new("build").add(folder.as_os_str().as_encoded_bytes()).id("b")))
    }

    fn identity(&self) -> Result<String> {
        let paths = [absolute(&self.file.path)?, absolute(&self.lock_path)?, std::env::current_exe()?];
        Ok(Hasher::new("pipeline")
            .add(&self.file.text)
            .add(json!(self.settings()).to_string())
            .add(format!("{paths:?}"))
            .hex())
    }

    /// A receipt is only a shortcut, so one that cannot be read is none.
    pub(crate) fn unchanged(&self) -> Option<Built> {
        let receipt: Receipt = serde_json::from_slice(&std::fs::read(self.receipt_path().ok()?).ok()?).ok()?;
        let holds = receipt.pipeline == self.identity().ok()? && receipt.stamps.unchanged();
        holds.then(|| Built { release: self.destination.folder(), outcome: Outcome::Unchanged, ..receipt.built })
    }

    pub(crate) fn keep_receipt(&self, release: &Release, built: &Built) -> Result<()> {
        let files = release.manifest.files.iter().map(|file| file.path.as_str()).chain(["manifest.json"]);
        let paths =
            files.map(|name| release.folder.join(name)).chain([self.lock_path.clone(), std::env::current_exe()?]);
        paths.into_iter().try_for_each(|path| self.file.watch.note(&Location::local(path)))?;
        let receipt = Receipt { pipeline: self.identity()?, stamps: self.file.watch.stamps(), built: built.clone() };
        rewardsmith_store::write(&self.receipt_path()?, json!(receipt).to_string())
    }
}

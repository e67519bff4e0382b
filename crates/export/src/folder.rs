use std::path::{Path, PathBuf};

use rewardsmith_core::{Context, Error, Result};
use serde_json::Value;
use tempfile::TempDir;

/// A folder that appears under its name only when it is whole. It never replaces one that holds anything.
pub(crate) struct Folder {
    staging: TempDir,
    target: PathBuf,
}

impl Folder {
    pub fn create(target: &Path) -> Result<Self> {
        if target.exists() && !fs_err::read_dir(target).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::input(format!("{} exists", target.display())).hint("remove it, or name a new folder"));
        }
        let target = std::path::absolute(target)?;
        let parent = target.parent().unwrap_or(&target);
        fs_err::create_dir_all(parent)?;
        let staging = tempfile::Builder::new().prefix(".partial-").tempdir_in(parent).at(parent.display())?;
        // A temporary folder is private; one made inside it has the usual permissions.
        fs_err::create_dir(staging.path().join("export"))?;
        Ok(Self { staging, target })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.staging.path().join("export").join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        rewardsmith_store::write(&self.path(name), bytes)
    }

    pub fn write_json(&self, name: &str, value: &Value) -> Result<()> {
        self.write(name, format!("{value:#}\n"))
    }

    pub fn commit(self) -> Result<()> {
        Ok(fs_err::rename(self.path(""), &self.target)?)
    }
}

/// Users' text as one part of a path.
pub(crate) fn slug(text: &str) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("_").to_lowercase().chars().take(60).collect();
    if slug.is_empty() { "unnamed".to_owned() } else { slug }
}

//! The secret that turns item ids into those of a blind export.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rewardsmith_core::hash::{Hasher, hex};
use rewardsmith_core::{Context, Error, Result};
use rewardsmith_store::Location;

/// It names the file's format, so that no other file is taken for a key.
const PREFIX: &str = "rewardsmith-blind-key-1:";

pub struct BlindKey(Hasher);

impl BlindKey {
    pub fn read(path: &Path) -> Result<Self> {
        let text = Location::local(path).read_text()?;
        let secret = text.trim().strip_prefix(PREFIX).filter(|secret| secret.len() == 64).ok_or_else(|| {
            Error::input(format!("{} is not a blind key", path.display())).hint("name the file that `export` wrote")
        })?;
        Ok(Self(Hasher::new("blind").add(secret).clone()))
    }

    /// Makes the file, for its owner alone, unless it exists.
    pub fn open_or_create(path: &Path) -> Result<Self> {
        if !path.exists() {
            let mut secret = [0; 32];
            getrandom::fill(&mut secret).map_err(Error::failed)?;
            path.parent().map(fs_err::create_dir_all).transpose()?;
            let mut file =
                std::fs::File::options().write(true).create_new(true).mode(0o600).open(path).at(path.display())?;
            file.write_all(format!("{PREFIX}{}\n", hex(&secret)).as_bytes())
                .and_then(|()| file.sync_all())
                .at(path.display())?;
        }
        Self::read(path)
    }

    pub fn id(&self, id: &str) -> String {
        self.0.clone().add(id).id("q")
    }
}

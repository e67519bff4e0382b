use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rewardsmith_core::Result;
use serde::{Deserialize, Serialize};

use crate::Location;

/// Notes the size and time of every file and folder that a job looks at, missing ones included.
#[derive(Clone, Default)]
pub struct Watch(Arc<Mutex<Stamps>>);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stamps(BTreeMap<String, String>);

impl Watch {
    fn lock(&self) -> MutexGuard<'_, Stamps> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first look counts, so that a file changed during the job reads as changed afterwards.
    pub fn note(&self, location: &Location) -> Result<()> {
        let name = match location.as_path() {
            Some(path) => std::path::absolute(path)?.display().to_string(),
            None => location.to_string(),
        };
        if !self.lock().0.contains_key(&name) {
            let stamp = location.stamp()?;
            self.lock().0.entry(name).or_insert(stamp);
        }
        Ok(())
    }

    /// Whether `path` is a file that was looked at, under any name.
    pub fn has_seen(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        let mut names = self.stamps().0.into_keys().map(std::path::PathBuf::from);
        names.any(|name| name.canonicalize().is_ok_and(|name| name == real))
    }

    /// Adds what another process looked at.
    pub fn absorb(&self, stamps: Stamps) {
        let mut known = self.lock();
        stamps.0.into_iter().for_each(|(name, stamp)| _ = known.0.entry(name).or_insert(stamp));
    }

    pub fn stamps(&self) -> Stamps {
        self.lock().clone()
    }
}

impl Stamps {
    pub fn unchanged(&self) -> bool {
        let mut roots: HashMap<String, Location> = HashMap::new();
        let mut locate = |name: &str| -> Result<Location> {
            // One client for each store, not for each file.
            let depth = if name.starts_with("hf://") { 5 } else { 3 };
            match name.match_indices('/').nth(depth - 1).filter(|_| name.contains("://")) {
                Some((end, _)) => match roots.get(&name[..end]) {
                    Some(root) => root.join(&name[end + 1..]),
                    None => roots
                        .entry(name[..end].to_owned())
                        .or_insert(Location::parse(&name[..end], Path::new(""))?)
                        .join(&name[end + 1..]),
                },
                None => Ok(Location::local(name)),
            }
        };
        self.0
            .iter()
            .all(|(name, stamp)| locate(name).and_then(|location| location.stamp()).is_ok_and(|now| now == *stamp))
    }
}

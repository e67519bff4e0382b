//! What a scorer is shown of a release: an item's clip, and its task's one-shot example.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;
use rewardsmith_core::rows::{EpisodeRow, Item};
use rewardsmith_core::{Context, Error, Result, suggest};
use rewardsmith_metrics::reward::{elapsed, key};
use rewardsmith_release::{Release, Shown, Table};

use crate::Clip;
use crate::selection::REFERENCE;

/// All that a scorer may know of an item. `None` if the item has no such camera.
pub(crate) fn clip(shown: &Shown, item: &Item, camera: Option<&str>) -> Result<Option<Clip>> {
    let usual = item.cameras.first().unwrap_or(&shown.episode.camera);
    let camera = match camera {
        Some(name) if name != usual && !item.cameras.iter().any(|known| known == name) => return Ok(None),
        chosen => chosen.unwrap_or(usual),
    };
    let clip = Clip {
        frames: shown.frames(camera, &item.frame_indices).at(&item.id)?,
        seconds: elapsed(&item.frame_indices, shown.episode.fps),
        instruction: item.instruction.clone(),
        op: item.op,
        anchors: item.anchors.clone(),
        reference: Vec::new(),
        key: key(&item.id),
    };
    clip.check().at(&item.id)?;
    Ok(Some(clip))
}

pub(crate) fn check_camera(release: &Release, camera: &str) -> Result<()> {
    #[derive(serde::Deserialize)]
    struct Cameras {
        cameras: Vec<String>,
    }
    let mut known = std::collections::BTreeSet::new();
    for item in release.read::<Cameras>(Table::Items, None, |column| column == "cameras") {
        known.extend(item?.cameras);
    }
    let hint = || format!("{}; a release holds the cameras that its pipeline chose", suggest(camera, &known));
    known
        .contains(camera)
        .then_some(())
        .ok_or_else(|| Error::input(format!("no item has the camera `{camera}`")).hint(hint()))
}

/// The one-shot examples, by source and task and by instruction.
#[derive(Default)]
pub(crate) struct References {
    by_task: HashMap<(String, String), Vec<Bytes>>,
    by_instruction: HashMap<String, Vec<Bytes>>,
}

impl References {
    pub fn read(release: &Release) -> Result<Self> {
        let mut found = Self::default();
        let mut splits = HashSet::new();
        for split in release.splits() {
            for item in release.rows::<Item>(Table::Items, Some(split)) {
                splits.extend((item?.suite == REFERENCE).then_some(split));
            }
        }
        for split in release.splits().into_iter().filter(|split| splits.contains(split)) {
            release.each_episode(split, true, |footage| {
                for item in footage.items.iter().filter(|item| item.suite == REFERENCE) {
                    // Copies, so that the rest of their batch of rows can be freed.
                    let frames = clip(&footage, item, None)?.unwrap_or_default().frames;
                    let frames: Vec<Bytes> = frames.iter().map(|frame| Bytes::copy_from_slice(frame)).collect();
                    found.by_instruction.entry(item.instruction.clone()).or_insert(frames.clone());
                    found
                        .by_task
                        .entry((footage.episode.source.clone(), footage.episode.task.clone()))
                        .or_insert(frames);
                }
                Ok(())
            })?;
        }
        if splits.is_empty() {
            return Err(Error::input("the release has no one-shot examples")
                .hint("build it with the `reference` suite, or leave `--one-shot` out"));
        }
        Ok(found)
    }

    /// Another task's instruction comes with that task's example, where there is one.
    pub fn of(&self, episode: &EpisodeRow, item: &Item) -> Option<&Vec<Bytes>> {
        let own = self.by_task.get(&(episode.source.clone(), episode.task.clone()))?;
        Some(self.by_instruction.get(&item.instruction).filter(|_| item.kind == "other_task").unwrap_or(own))
    }
}

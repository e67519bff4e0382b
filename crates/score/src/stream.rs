//! A release's items with their frames, an episode at a time. Its tables list episodes in one order, so they are read
//! side by side and nothing is held for long.

use std::collections::{HashMap, HashSet};
use std::iter::Peekable;

use bytes::Bytes;
use rewardsmith_core::rows::{EpisodeRow, Frame, Item};
use rewardsmith_core::{Context, Error, Result, suggest};
use rewardsmith_metrics::reward::{elapsed, key};
use rewardsmith_release::{Release, Table};

use crate::Clip;
use crate::selection::REFERENCE;

pub(crate) struct Footage {
    pub episode: EpisodeRow,
    pub items: Vec<Item>,
    /// By camera and index. `None` if pixels were not read.
    frames: Option<HashMap<(String, u32), Bytes>>,
}

fn rows_of<T>(rows: &mut Peekable<impl Iterator<Item = Result<T>>>, belongs: impl Fn(&T) -> bool) -> Result<Vec<T>> {
    std::iter::from_fn(|| rows.next_if(|row| row.as_ref().map_or(true, &belongs))).collect()
}

/// Calls `visit` for each episode of a split.
pub(crate) fn each_episode(
    release: &Release,
    split: &str,
    pixels: bool,
    mut visit: impl FnMut(Footage) -> Result<()>,
) -> Result<()> {
    let mut items = release.rows::<Item>(Table::Items, Some(split)).peekable();
    let further = pixels.then(|| release.read::<Frame>(Table::Frames, Some(split), |_| true));
    let mut further = further.into_iter().flatten().peekable();
    for episode in release.read::<EpisodeRow>(Table::Episodes, Some(split), |column| pixels || column != "frames") {
        let mut episode = episode?;
        let own = episode.frame_indices.iter().zip(std::mem::take(&mut episode.frames));
        let own = own.map(|(index, image)| ((episode.camera.clone(), *index), image.bytes));
        let more = rows_of(&mut further, |frame| frame.episode_id == episode.id)?;
        let all = own.chain(more.into_iter().map(|frame| ((frame.camera, frame.index), frame.image.bytes)));
        let frames = pixels.then(|| all.filter_map(|(place, bytes)| Some((place, bytes?))).collect());
        let items = rows_of(&mut items, |item| item.episode_id == episode.id)?;
        visit(Footage { episode, items, frames })?;
    }
    match items.next().transpose()? {
        Some(item) => Err(damaged(format!("the item `{}` is out of order, or its episode is missing", item.id))),
        None => Ok(()),
    }
}

fn damaged(cause: String) -> Error {
    Error::input(cause).hint("run `rewardsmith verify` on the release, and build it again")
}

impl Footage {
    pub fn bytes(&self) -> usize {
        self.frames.iter().flat_map(HashMap::values).map(Bytes::len).sum()
    }

    /// All that a scorer may know of an item. `None` if the item has no such camera.
    pub fn clip(&self, item: &Item, camera: Option<&str>) -> Result<Option<Clip>> {
        let usual = item.cameras.first().unwrap_or(&self.episode.camera);
        let camera = match camera {
            Some(name) if name != usual && !item.cameras.iter().any(|known| known == name) => return Ok(None),
            chosen => chosen.unwrap_or(usual),
        };
        let frame = |index: &u32| match &self.frames {
            Some(frames) => frames
                .get(&(camera.to_owned(), *index))
                .cloned()
                .ok_or_else(|| damaged(format!("frame {index} is not in the release"))),
            None => Ok(Bytes::new()),
        };
        let clip = Clip {
            frames: item.frame_indices.iter().map(frame).collect::<Result<_>>().at(&item.id)?,
            seconds: elapsed(&item.frame_indices, self.episode.fps),
            instruction: item.instruction.clone(),
            op: item.op,
            anchors: item.anchors.clone(),
            reference: Vec::new(),
            key: key(&item.id),
        };
        clip.check().at(&item.id)?;
        Ok(Some(clip))
    }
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
            each_episode(release, split, true, |footage| {
                for item in footage.items.iter().filter(|item| item.suite == REFERENCE) {
                    // Copies, so that the rest of their batch of rows can be freed.
                    let frames = footage.clip(item, None)?.unwrap_or_default().frames;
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

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use rewardsmith_core::rows::Reject;
use rewardsmith_core::{Episode, Error, ErrorKind, Result};
use rewardsmith_media::View;
use serde::{Deserialize, Serialize};

use crate::catalog::STAGE;
use crate::files::Files;
use crate::scan::{BAD_HINT, Found, Track, open_all};
use crate::{ScanOptions, SourceConfig, States};

/// The frames and states of a catalog's episodes, read from their sources on demand. Its calls block.
pub struct Footage(HashMap<String, Take>);

/// One source's files and settings.
pub(crate) struct Reel {
    pub files: Files,
    config: SourceConfig,
    /// How many more of its episodes may turn out bad.
    allowance: AtomicUsize,
}

struct Take {
    reel: Arc<Reel>,
    source_ref: String,
    track: Track,
}

/// Where one episode's frames are, for a process that has not scanned its source.
#[derive(Serialize, Deserialize)]
pub struct Bookmark {
    pub id: String,
    source: String,
    source_ref: String,
    track: Track,
}

impl Reel {
    pub fn new(files: Files, config: SourceConfig, allowance: usize) -> Arc<Self> {
        Arc::new(Self { files, config, allowance: allowance.into() })
    }
}

impl Take {
    fn place(&self) -> String {
        format!("episode {} of `{}`", self.source_ref, self.reel.config.name)
    }
}

impl Footage {
    pub(crate) fn new(reels: BTreeMap<String, Arc<Reel>>, found: Vec<Found>) -> (Vec<Episode>, Self) {
        let split = |Found { episode, track, .. }| {
            let take = Take { reel: reels[&episode.source].clone(), source_ref: episode.source_ref.clone(), track };
            let id = episode.id.clone();
            (episode, (id, take))
        };
        let (episodes, takes) = found.into_iter().map(split).unzip();
        (episodes, Self(takes))
    }

    /// The footage of the marked episodes alone.
    pub fn restore(configs: &[SourceConfig], base: &Path, options: &ScanOptions, marks: Vec<Bookmark>) -> Result<Self> {
        let mut used = configs.to_vec();
        used.retain(|config| marks.iter().any(|mark| mark.source == config.name));
        let sources = open_all(&used, base, options)?.into_iter();
        let reels: HashMap<String, Arc<Reel>> =
            sources.map(|source| (source.config.name.clone(), Reel::new(source.files, source.config, 0))).collect();
        let take = |Bookmark { id, source, source_ref, track }| {
            let reel = reels.get(&source).ok_or_else(|| Error::failed(format!("there is no source `{source}`")))?;
            Ok((id, Take { reel: reel.clone(), source_ref, track }))
        };
        marks.into_iter().map(take).collect::<Result<_>>().map(Self)
    }

    pub fn bookmark(&self, id: &str) -> Result<Bookmark> {
        let Take { reel, source_ref, track } = self.take(id)?;
        Ok(Bookmark {
            id: id.to_owned(),
            source: reel.config.name.clone(),
            source_ref: source_ref.clone(),
            track: track.clone(),
        })
    }

    /// The source and file that hold an episode's frames.
    pub fn file_of(&self, id: &str) -> Option<(&str, &str)> {
        self.0.get(id).map(|take| (take.reel.config.name.as_str(), take.track.camera.stream.path()))
    }

    fn take(&self, id: &str) -> Result<&Take> {
        self.0.get(id).ok_or_else(|| Error::failed(format!("the sources have no episode `{id}`")))
    }

    /// The frames at `indices`, in any order and with repeats, as JPEG of at most `max_side` on the longer side.
    pub fn frames(&self, id: &str, indices: &[u32], max_side: u32) -> Result<Vec<Bytes>> {
        let take = self.take(id)?;
        let (Track { camera, probe, .. }, Reel { files, config, .. }) = (&take.track, &*take.reel);
        let mut distinct = indices.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        match distinct.last() {
            None => return Ok(Vec::new()),
            Some(last) if *last >= probe.frames => {
                return Err(Error::failed(format!("{} has no frame {last}", take.place())));
            }
            Some(_) => {}
        }
        let (flip_horizontal, flip_vertical) = (config.flip_horizontal, config.flip_vertical);
        let view = View { max_side, bgr: config.bgr.unwrap_or(camera.bgr), flip_horizontal, flip_vertical };
        let frames = camera.stream.frames(files, probe, &distinct, view).map_err(|error| error.at(take.place()))?;
        Ok(indices.iter().map(|index| frames[distinct.partition_point(|other| other < index)].clone()).collect())
    }

    /// `None` if the source records no joint states.
    pub fn states(&self, id: &str) -> Result<Option<States>> {
        let take = self.take(id)?;
        let states = take.track.states.as_ref().map(|states| states.read(&take.reel.files, take.track.probe.frames));
        states.transpose().map_err(|error| error.at(take.place()))
    }

    /// Counts an episode whose frames or states could not be read against its source's `max_bad`; call it once for each.
    /// Gives its row for `rejects`, with the reason `undecodable`, or the error to stop with.
    pub fn excuse(&self, id: &str, error: Error) -> Result<Reject> {
        let Reel { files, allowance, .. } = &*self.take(id)?.reel;
        if error.kind != ErrorKind::Input {
            return Err(error);
        }
        match allowance.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)) {
            Ok(_) => Ok(Reject::new(STAGE, id, "undecodable", files.scrub(&error.message))),
            Err(_) if error.hint.is_some() => Err(error),
            Err(_) => Err(error.hint(BAD_HINT)),
        }
    }
}

//! A release's episodes, and where their frames are.

use std::collections::{BTreeMap, HashMap};

use bytes::Bytes;
use rewardsmith_core::rows::{EpisodeRow, Frame, Image};
use rewardsmith_core::{Error, Result};
use rewardsmith_release::{FileEntry, Release, Table};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Rows of one file.
struct Rows {
    file: usize,
    positions: Vec<usize>,
}

pub(crate) struct Listed {
    /// Without images and joint states.
    pub row: EpisodeRow,
    pub split: String,
    own: Rows,
    further: Vec<Rows>,
}

pub(crate) struct Catalog {
    pub release: Release,
    pub episodes: Vec<Listed>,
    positions: HashMap<String, usize>,
}

fn files(release: &Release, table: Table) -> impl Iterator<Item = (usize, &FileEntry)> {
    release.manifest.files.iter().enumerate().filter(move |(_, file)| file.table == Some(table))
}

impl Catalog {
    pub fn read(release: Release) -> Result<Self> {
        let (mut episodes, mut positions) = (Vec::new(), HashMap::new());
        for (file, entry) in files(&release, Table::Episodes) {
            let rows = release
                .parquet(entry)?
                .read::<EpisodeRow, _>(|column| !["frames", "states"].contains(&column), None)?;
            for (position, row) in rows.enumerate() {
                let (row, split) = (row?, entry.split.clone().unwrap_or_default());
                positions.insert(row.id.clone(), episodes.len());
                episodes.push(Listed {
                    row,
                    split,
                    own: Rows { file, positions: vec![position] },
                    further: Vec::new(),
                });
            }
        }
        for (file, entry) in files(&release, Table::Frames) {
            for (position, frame) in
                release.parquet(entry)?.read::<Frame, _>(|column| column != "image", None)?.enumerate()
            {
                let frame = frame?;
                let listed = positions.get(&frame.episode_id).map(|at| &mut episodes[*at]);
                let Some(listed) = listed.filter(|listed| listed.row.camera == frame.camera) else { continue };
                match listed.further.last_mut().filter(|rows| rows.file == file) {
                    Some(rows) => rows.positions.push(position),
                    None => listed.further.push(Rows { file, positions: vec![position] }),
                }
            }
        }
        Ok(Self { release, episodes, positions })
    }

    pub fn episode(&self, id: &str) -> Result<&Listed> {
        let found = self.positions.get(id).map(|at| &self.episodes[*at]);
        found.ok_or_else(|| Error::input(format!("the release has no episode `{id}`")))
    }

    fn rows<T: DeserializeOwned>(&self, rows: &Rows, columns: &[&str]) -> Result<Vec<T>> {
        let file = self.release.parquet(&self.release.manifest.files[rows.file])?;
        file.read(|column| columns.contains(&column), Some(&rows.positions))?.collect()
    }

    /// By frame number: the evenly spaced frames, and with `all` every other that the release holds.
    pub fn frames(&self, id: &str, all: bool) -> Result<BTreeMap<u32, Bytes>> {
        #[derive(Deserialize)]
        struct Own {
            frames: Vec<Image>,
        }
        let listed = self.episode(id)?;
        let own = self.rows::<Own>(&listed.own, &["frames"])?.into_iter().flat_map(|own| own.frames);
        let mut images = Vec::from_iter(listed.row.frame_indices.iter().copied().zip(own));
        for rows in listed.further.iter().filter(|_| all) {
            let further = self.rows::<Frame>(rows, &["episode_id", "camera", "index", "image"])?;
            images.extend(further.into_iter().map(|frame| (frame.index, frame.image)));
        }
        Ok(images.into_iter().filter_map(|(index, image)| Some((index, image.bytes?))).collect())
    }
}

use std::collections::BTreeMap;

use rewardsmith_core::hash::Hasher;
use rewardsmith_core::rule::Rule;
use rewardsmith_core::{Error, Result, Tally};
use rewardsmith_tables::Digests;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Table;

/// The version of a release's layout, its lock's included.
pub const FORMAT: u32 = 1;

pub(crate) const MANIFEST: &str = "manifest.json";

/// Everything that decides a release's rows, by name: settings, and fingerprints of sources, prompts and models.
pub type Inputs = BTreeMap<String, Value>;

/// `manifest.json`. It holds no time, path or address, so equal builds give equal bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub format: u32,
    pub name: String,
    pub version: String,
    /// BLAKE3 over the content of every row, pixels included.
    pub digest: String,
    /// The same without pixels, whose bytes depend on `encoder`.
    pub rows_digest: String,
    /// BLAKE3 of this file, with this value's digits set to 0.
    pub checksum: String,
    pub tool: String,
    #[serde(flatten)]
    pub about: About,
    pub rows: BTreeMap<Table, u64>,
    pub files: Vec<FileEntry>,
}

/// What the builder says of a release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct About {
    pub description: Option<String>,
    pub license: Option<String>,
    /// The libraries that scaled and encoded frames.
    pub encoder: String,
    pub rule: Rule,
    /// In the order in which they were asked.
    pub validators: Vec<String>,
    /// Columns of `episodes` whose values each stay in one split.
    pub split_by: Vec<String>,
    pub sources: Vec<Credit>,
    pub stages: Vec<Tally>,
    /// The figures behind the dataset card.
    pub evidence: Map<String, Value>,
    pub inputs: Inputs,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Credit {
    pub name: String,
    pub format: String,
    pub episodes: u64,
    pub license: Option<String>,
    pub credit: Option<String>,
    /// Missing files and bad episodes that the pipeline accepted.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileEntry {
    pub path: String,
    pub bytes: u64,
    pub blake3: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<Table>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<u64>,
}

/// Refuses stored data of a later version, before its shape can confuse the reader.
pub(crate) fn parse_versioned<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let damaged = |error| Error::failed(format!("it is damaged: {error}")).hint("copy or build it again");
    match serde_json::from_str::<Versioned>(text).map_err(damaged)?.format {
        1..=FORMAT => serde_json::from_str(text).map_err(damaged),
        format => Err(Error::failed(format!("it has format {format}, and this version reads up to {FORMAT}"))
            .hint("install a newer rewardsmith")),
    }
}

/// (`digest`, `rows_digest`) from the digests of each table's splits.
pub(crate) fn combine(parts: &BTreeMap<(Table, String), Digests>) -> (String, String) {
    let (mut rows, mut pixels) = (Hasher::new("rows"), Hasher::new("release"));
    for ((table, split), digests) in parts {
        rows.add(table.name()).add(split).add(&digests.values);
        pixels.add(&digests.pixels);
    }
    (pixels.add(rows.hex()).hex(), rows.hex())
}

/// The checksum of a manifest's `text`, in which `stated` stands for it.
pub(crate) fn checksum(text: &str, stated: &str) -> String {
    blake3::hash(text.replacen(stated, &"0".repeat(64), 1).as_bytes()).to_hex().to_string()
}

impl Manifest {
    pub(crate) fn seal(&mut self) -> Result<String> {
        self.checksum = "0".repeat(64);
        let text = serde_json::to_string_pretty(self).map_err(Error::failed)? + "\n";
        let sum = checksum(&text, &self.checksum);
        let blank = std::mem::replace(&mut self.checksum, sum);
        Ok(text.replacen(&blank, &self.checksum, 1))
    }

    /// The files of `table`; of one split, or of all.
    pub fn files_of<'a>(&'a self, table: Table, split: Option<&'a str>) -> impl Iterator<Item = &'a FileEntry> {
        self.files.iter().filter(move |file| {
            file.table == Some(table) && split.is_none_or(|split| file.split.as_deref() == Some(split))
        })
    }

    pub fn splits_of(&self, table: Table) -> Vec<&str> {
        let mut splits: Vec<&str> = self.files_of(table, None).filter_map(|file| file.split.as_deref()).collect();
        splits.dedup();
        splits
    }
}

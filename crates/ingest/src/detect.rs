//! From a path to an open reader.

use std::path::Path;

use rewardsmith_core::{Error, Result, suggest};
use rewardsmith_store::{Location, Watch};
use serde_json::{Map, Value};

use crate::files::{Files, natural_order};
use crate::formats::{lerobot, prm, rlds, roboarena, roboreward, robovalue, table};
use crate::labels::Labels;
use crate::reader::{About, Reader, names_camera};
use crate::{Format, SourceConfig, registry};

/// How far below the given folder a dataset is looked for: `<name>/<config>/<version>`.
const DEPTH: usize = 3;
/// A folder with more subfolders than this is not searched.
const MAX_FOLDERS: usize = 100;

/// Checks a source's path, format, settings, camera, splits and labels without reading an episode.
pub fn check(config: &SourceConfig, base: &Path) -> Result<About> {
    let watch = Watch::default();
    let source = Source::open(config, base, &watch)?;
    Labels::read(config, base, &watch)?;
    Ok(source.about)
}

pub(crate) struct Source {
    /// With `camera` spelled as the source spells it.
    pub config: SourceConfig,
    pub files: Files,
    pub about: About,
    pub reader: Box<dyn Reader>,
}

impl Source {
    pub fn open(config: &SourceConfig, base: &Path, watch: &Watch) -> Result<Self> {
        let (format, location) = find(&resolve(&config.path, base)?.watched(watch), config.format)?;
        config.check_settings(format)?;
        config.sample.as_ref().map(|sample| sample.of(1)).transpose()?;
        let is_file = matches!(format, Format::Table | Format::Prm);
        let files = Files { root: if is_file { location.parent() } else { location.clone() } };
        let reader: Box<dyn Reader> = match format {
            Format::Rlds => Box::new(rlds::Dataset::open(&files, config)?),
            Format::Lerobot => Box::new(lerobot::Dataset::open(&files, config)?),
            Format::Roboarena => Box::new(roboarena::Dump::open(&files)?),
            Format::Robovalue => Box::new(robovalue::Tasks::open(&files)?),
            Format::Roboreward => Box::new(roboreward::open(&files, config)?),
            Format::Table => Box::new(table::open(&files, &location, config)?),
            Format::Prm => Box::new(prm::open(&location, config)?),
        };
        let about = About { format, ..reader.about() };
        if let Some(split) = config.splits.iter().find(|split| !about.splits.contains(split)) {
            return Err(
                Error::input(format!("{} has no split `{split}`", config.path)).hint(suggest(split, &about.splits))
            );
        }
        let camera =
            config.camera.as_deref().map(|typed| resolve_camera(typed, &about.cameras, &config.path)).transpose()?;
        Ok(Self { config: SourceConfig { camera, ..config.clone() }, files, about, reader })
    }
}

pub(crate) fn resolve_camera(typed: &str, cameras: &[String], source: &str) -> Result<String> {
    let matches: Vec<&String> = cameras.iter().filter(|camera| names_camera(typed, camera)).collect();
    match matches[..] {
        _ if cameras.iter().any(|camera| camera == typed) => Ok(typed.to_owned()),
        [only] => Ok(only.clone()),
        [] => Err(Error::input(format!("{source} has no camera `{typed}`")).hint(suggest(typed, cameras))),
        _ => Err(Error::input(format!("`{typed}` names several cameras of {source}")).hint(suggest(typed, matches))),
    }
}

/// A source's format, and its folder or table. No more of it is read than it takes to tell.
pub fn locate(config: &SourceConfig, base: &Path) -> Result<(Format, Location)> {
    find(&resolve(&config.path, base)?, config.format)
}

fn resolve(path: &str, base: &Path) -> Result<Location> {
    if let Some(name) = path.strip_prefix("oxe:") {
        return Location::parse(&registry::url(name)?, base);
    }
    let location = Location::parse(path, base)?;
    match location.as_path() {
        Some(local) if !local.exists() => {
            Err(Error::input(format!("{location}: there is no such file or folder")).hint("check the path"))
        }
        Some(local) => Ok(Location::local(std::path::absolute(local)?.components().collect::<std::path::PathBuf>())),
        None => Ok(location),
    }
}

/// The one dataset at or below `location`: its format, and its folder or table.
fn find(location: &Location, wanted: Option<Format>) -> Result<(Format, Location)> {
    let name = location.name();
    // A web server answers for a folder as for a file, so only a name with an extension is tried as one.
    let is_file =
        (location.as_path().is_some() || location.extension().contains(char::is_alphabetic)) && location.is_file()?;
    let folder = match name.as_str() {
        _ if !is_file => location.clone(),
        "dataset_info.json" | "features.json" | "global_metadata.yaml" => location.parent(),
        "info.json" => location.parent().parent(),
        "metadata.jsonl" if wanted.unwrap_or(table_format(location)?) == Format::Roboreward => location.parent(),
        _ if name.contains(".tfrecord") => {
            return Err(Error::input(format!("{location} is one shard of a dataset"))
                .hint("give its folder; `--allow-partial` (`allow_partial = true`) accepts one with shards missing"));
        }
        _ if is_table(&name) || ["json", "txt"].contains(&location.extension().as_str()) => {
            return match wanted {
                None => Ok((
                    if table_format(location)? == Format::Prm { Format::Prm } else { Format::Table },
                    location.clone(),
                )),
                Some(format @ (Format::Table | Format::Prm)) => Ok((format, location.clone())),
                Some(format) => Err(Error::input(format!("{location} is a file, but a {format} source is a folder"))
                    .hint("give the folder")),
            };
        }
        _ => return Err(unknown(location, wanted)),
    };
    let mut found = search(&folder, wanted, DEPTH)?;
    if found.is_empty() && wanted.is_none_or(|format| matches!(format, Format::Table | Format::Prm)) {
        for entry in folder.list()?.iter().filter(|entry| !entry.is_dir && is_table(&entry.name)) {
            found.push(find(&folder.join(&entry.name)?, wanted)?);
        }
    }
    if found.len() > 1 {
        let names: Vec<String> = found.iter().take(10).map(|(_, location)| location.to_string()).collect();
        return Err(Error::input(format!("{folder} holds {} datasets or tables", found.len()))
            .hint(format!("name one: {}", names.join(", "))));
    }
    found.pop().ok_or_else(|| unknown(location, wanted))
}

fn unknown(location: &Location, wanted: Option<Format>) -> Error {
    Error::input(format!("{location} holds no {}", wanted.map_or("dataset in a known format".to_owned(), |format| format!("{format} dataset")))).hint(
        "give an RLDS, LeRobot, RoboArena, RoboReward or RoboValue folder, or a CSV, TSV, JSONL or Parquet table with `video` and `instruction` columns",
    )
}

fn is_table(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| rewardsmith_tables::Format::from_extension(extension).is_some())
}

fn search(folder: &Location, wanted: Option<Format>, depth: usize) -> Result<Vec<(Format, Location)>> {
    let has = |path: &str| folder.join(path)?.is_file();
    let found = |format: Format| {
        Ok(Vec::from_iter(wanted.is_none_or(|wanted| wanted == format).then(|| (format, folder.clone()))))
    };
    if has("features.json")? || has("dataset_info.json")? {
        return found(Format::Rlds);
    }
    if has("meta/info.json")? {
        return found(Format::Lerobot);
    }
    for path in ["test/metadata.jsonl", "val/metadata.jsonl", "train/metadata.jsonl", "metadata.jsonl"] {
        if has(path)? && table_format(&folder.join(path)?)? == Format::Roboreward {
            return found(Format::Roboreward);
        }
    }
    let mut folders = folder.folders()?;
    if folders.iter().any(|name| name == roboarena::SESSIONS) {
        return found(Format::Roboarena);
    }
    if robovalue::is_task(folder)? {
        return found(Format::Robovalue);
    }
    folders.retain(|name| !name.contains("incomplete"));
    if depth == 0 || folders.len() > MAX_FOLDERS {
        return Ok(Vec::new());
    }
    // Of several versions of one dataset, the newest is meant.
    let is_version =
        |name: &String| name.split('.').count() == 3 && name.split('.').all(|part| part.parse::<u32>().is_ok());
    if folders.iter().all(is_version) {
        folders = folders.into_iter().max_by(|a, b| natural_order(a, b)).into_iter().collect();
    }
    let mut below = Vec::new();
    for name in folders {
        let child = folder.join(&name)?;
        if robovalue::is_task(&child)? {
            below.extend(found(Format::Robovalue)?);
            break;
        }
        below.extend(search(&child, wanted, depth - 1)?);
    }
    Ok(below)
}

/// Tells JSONL formats apart by the keys of the first row.
fn table_format(location: &Location) -> Result<Format> {
    if location.extension() != "jsonl" {
        return Ok(Format::Table);
    }
    let blob = location.open()?;
    let start = blob.read_range(0, blob.size().min(1 << 20))?;
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start);
    let row = serde_json::Deserializer::from_slice(start).into_iter::<Map<String, Value>>().next().and_then(Result::ok);
    let has = |key: &str| row.as_ref().is_some_and(|row| row.contains_key(key));
    let prm_keys =
        ["videos", "wrist_video", "left_wrist_video", "task_prompt", "progress", "progress_path", "benchmark"];
    Ok(if has("file_name") && has("task") && has("reward") {
        Format::Roboreward
    } else if has("case_id") || (has("id") && prm_keys.into_iter().any(has)) {
        Format::Prm
    } else {
        Format::Table
    })
}

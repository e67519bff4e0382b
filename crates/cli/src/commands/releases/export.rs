use std::path::PathBuf;

use clap::{Args, ValueEnum};
use rewardsmith_core::{Error, Result};
use rewardsmith_export::{Selection, blind, flat, roboreward, robovalue, training};
use rewardsmith_release::Release;
use serde_json::json;

use crate::output::Output;
use crate::terminal::Terminal;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Layout {
    /// One Parquet table: a row for each item, with its frames and its answer
    Flat,
    /// One Parquet table: a row for each clip, with all its wordings and its label; not the test split, unless named
    Training,
    /// A folder of videos and metadata.jsonl, for items with a final label
    Roboreward,
    /// Task folders, for episodes with a known outcome
    Robovalue,
    /// A folder of questions under keyed ids, for a hidden test set
    Blind,
}

#[derive(Args)]
pub struct Export {
    release: PathBuf,
    #[arg(long, value_enum, default_value = "flat")]
    format: Layout,
    /// A .parquet file or a new folder, as the format needs
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Export only these suites
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    suite: Vec<String>,
    /// Export only these splits
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    split: Vec<String>,
    /// The secret behind a blind export's ids, made if it is missing [default: PATH.key]
    #[arg(long, value_name = "FILE")]
    blind_key: Option<PathBuf>,
}

impl Export {
    pub fn run(self, terminal: &Terminal) -> Result<Output> {
        let (release, output) = (Release::open(&self.release)?, self.output.components().collect::<PathBuf>());
        if std::path::absolute(&output)?.starts_with(std::path::absolute(&release.folder)?) {
            return Err(
                Error::input(format!("{} is inside the release", output.display())).hint("write somewhere else")
            );
        }
        if self.blind_key.is_some() && self.format != Layout::Blind {
            return Err(Error::input("only a blind export has a key").hint("add `--format blind`"));
        }
        let key = self.blind_key.unwrap_or_else(|| output.with_added_extension("key"));
        let selection = Selection { release: &release, splits: self.split, suites: self.suite, progress: terminal };
        let tally = match self.format {
            Layout::Flat => flat(selection, &output),
            Layout::Training => training(selection, &output),
            Layout::Roboreward => roboreward(selection, &output),
            Layout::Robovalue => robovalue(selection, &output),
            Layout::Blind => blind(selection, &output, &key),
        }?;
        let key = (self.format == Layout::Blind).then_some(key);
        let advice = key.as_ref().map(|key| format!("\nkeep {} private; `score --blind-key` needs it", key.display()));
        Output::new(
            json!({"output": output, "rows": tally.kept, "stages": [&tally], "key": key}),
            format!("{tally}\nwrote {}{}", output.display(), advice.unwrap_or_default()),
        )
    }
}

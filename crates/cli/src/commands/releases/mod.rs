mod export;

use std::path::PathBuf;

use clap::Subcommand;
use rewardsmith_core::Result;
use rewardsmith_release::{Release, Table, diff, trace, verify};
use serde_json::json;

use crate::output::Output;
use crate::terminal::Terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Check a release's hashes, schemas, references, verdicts and splits
    Verify {
        release: PathBuf,
        /// A digest that was published elsewhere
        #[arg(long, value_name = "DIGEST")]
        expect: Option<String>,
    },
    /// List what changed between two releases, and the version step that is due
    Diff { old: PathBuf, new: PathBuf },
    /// Explain a row: its source, prompt, reply and votes, or why it was dropped
    Show {
        release: PathBuf,
        /// The id of an episode, item, set, wording or reject; a `source_ref`; or a wording's text
        id: String,
    },
    /// Write a release in another layout: flat, training groups, RoboReward, RoboValue or blind
    Export(export::Export),
}

impl Command {
    pub fn run(self, terminal: &Terminal) -> Result<Output> {
        match self {
            Self::Export(command) => command.run(terminal),
            Self::Verify { release, expect } => run_verify(&Release::open(&release)?, expect.as_deref()),
            Self::Diff { old, new } => {
                let changes = diff(&intact(&old)?, &intact(&new)?)?;
                Output::new(&changes, &changes)
            }
            Self::Show { release, id } => {
                let found = trace(&Release::open(&release)?, &id)?;
                Output::new(&found, &found)
            }
        }
    }
}

/// Equal digests mean equal rows only if the files are what the manifest says.
fn intact(folder: &std::path::Path) -> Result<Release> {
    let release = Release::open(folder)?;
    release.check_files().map(|()| release)
}

fn run_verify(release: &Release, expect: Option<&str>) -> Result<Output> {
    let (found, manifest) = (verify(release, expect), &release.manifest);
    let is_whole = found.problems.is_empty();
    let json = json!({"ok": is_whole, "digest": manifest.digest, "rows": manifest.rows, "problems": found.problems});
    let rows = |table| manifest.rows.get(&table).copied().unwrap_or(0);
    let text = format!(
        "{} {} is whole: {} files, {} episodes, {} items\ndigest {}",
        manifest.name,
        manifest.version,
        manifest.files.len(),
        rows(Table::Episodes),
        rows(Table::Items),
        manifest.digest
    );
    let failure =
        found.into_result().err().map(|error| error.hint("copy it again, or regenerate it with `build --locked`"));
    Ok(Output::new(json, if is_whole { text } else { String::new() })?.failing(failure))
}

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use rewardsmith_audit::{Agreement, Flags, Options, Truth, Votes};
use rewardsmith_core::rule::Rule;
use rewardsmith_core::{Error, Result};

use super::location;
use crate::output::Output;

#[derive(Args)]
pub struct Measure {
    /// A release, a votes table, or the key of a sample
    votes: PathBuf,
    /// Filled sheets, tables of `candidate_id`, `annotator` and `flagged`, or a decision log
    #[arg(required = true)]
    flags: Vec<String>,
    /// When flags make a candidate bad
    #[arg(long, value_enum, default_value = "any")]
    truth: TruthFlag,
    /// Also write the report as a page (`.html`) or as `.json`
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the disagreements as a sheet to rule on
    #[arg(long, value_name = "TABLE")]
    disputes: Option<PathBuf>,
    /// How a votes table's candidates were decided: veto, majority or at-least-K [default: veto]
    #[arg(long)]
    rule: Option<Rule>,
    /// Take the rated candidates as a simple random sample
    #[arg(long)]
    unweighted: bool,
    /// Count flags that were made under different guide versions together
    #[arg(long)]
    pool_guides: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TruthFlag {
    /// Anyone flagged it
    Any,
    /// More than half of its raters flagged it
    Majority,
    /// It was ruled so, or all of its raters flagged it
    Adjudicated,
}

fn write_report(path: &Path, agreement: &Agreement) -> Result<()> {
    let text = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "html" | "htm" => agreement.html(),
        "json" => serde_json::to_string_pretty(agreement).map_err(Error::failed)? + "\n",
        _ => {
            return Err(Error::input("the extension names no report")
                .hint("end it in `.html` or `.json`")
                .at(path.display()));
        }
    };
    rewardsmith_store::write(path, text)
}

impl Measure {
    pub fn run(self) -> Result<Output> {
        let inputs =
            self.flags.iter().map(Path::new).chain([self.votes.as_path()]).filter_map(|path| path.canonicalize().ok());
        let output = self.output.as_ref().and_then(|path| path.canonicalize().ok());
        if let Some(input) = inputs.into_iter().find(|input| Some(input) == output.as_ref()) {
            return Err(
                Error::input(format!("{} is an input", input.display())).hint("write the report to another file")
            );
        }
        let votes = Votes::open(&self.votes, self.rule)?;
        let flags = Flags::read(&self.flags.iter().map(|typed| location(typed)).collect::<Result<Vec<_>>>()?)?;
        let truth = match self.truth {
            TruthFlag::Any => Truth::Any,
            TruthFlag::Majority => Truth::Majority,
            TruthFlag::Adjudicated => Truth::Adjudicated,
        };
        let options = Options { truth, unweighted: self.unweighted, pool_guides: self.pool_guides };
        let agreement = Agreement::measure(&votes, &flags, &options)?;
        let mut text = agreement.to_string();
        if let Some(path) = &self.output {
            write_report(path, &agreement)?;
            text += &format!("wrote the report to {}\n", path.display());
        }
        if let Some(path) = &self.disputes {
            let (count, path) = (agreement.write_disputes(path)?, path.display());
            text += &format!(
                "wrote {count} disagreements to {path}; fill in `ruling` (same or different) and `reason`, then run\n  \
                 rewardsmith audit rule {} --sheet {path}",
                self.votes.display()
            );
        }
        Ok(Output::new(&agreement, text)?.failing(agreement.incomplete()))
    }
}

use std::collections::HashSet;
use std::path::PathBuf;

use clap::Args;
use rewardsmith_core::rows::Vote;
use rewardsmith_core::rule::Decision;
use rewardsmith_core::{Error, Result, Tally};
use rewardsmith_pipeline::Pairs;
use rewardsmith_store::Location;
use rewardsmith_tables::{Format, TableWriter};
use serde_json::json;

use super::judges::JudgeFlags;
use crate::model_flags::ModelFlags;
use crate::output::{Output, lines};
use crate::terminal::Terminal;

#[derive(Args)]
pub struct Validate {
    /// A table with the columns `original` and `candidate`, and optionally `kind` and `generator`
    pairs: PathBuf,
    /// The same table, with `accepted` and each validator's vote
    #[arg(short, long, value_name = "TABLE")]
    output: PathBuf,
    /// Also write a row for each vote, as `audit agreement` reads them
    #[arg(long, value_name = "TABLE")]
    votes: Option<PathBuf>,
    #[command(flatten)]
    judges: JudgeFlags,
    #[command(flatten)]
    flags: ModelFlags,
}

impl Validate {
    pub fn run(self, terminal: &Terminal) -> Result<Output> {
        let mut models = self.flags.models();
        let panel = self.judges.panel(&mut models)?;
        let mut pairs = Pairs::read(&Location::local(&self.pairs))?;
        Format::of(&self.output)?;
        let votes = self.votes.as_deref().map(TableWriter::create::<Vote>).transpose()?;
        let mut caller = self.flags.caller(false, terminal);
        models.all().try_for_each(|model| caller.check(model))?;

        let (judged, validators) =
            (panel.judge(&mut caller, std::mem::take(&mut pairs.candidates))?, panel.ensemble.names());
        pairs.write(&self.output, &judged, validators)?;
        if let Some(mut votes) = votes {
            let mut seen = HashSet::new();
            let distinct = judged.iter().filter(|row| seen.insert(row.candidate.id()));
            votes.write(&distinct.flat_map(|row| row.votes(validators)).collect::<Vec<_>>())?;
            votes.finish()?;
        }
        let mut tally = Tally::new("validate");
        judged.iter().for_each(|row| {
            if row.decision == Decision::Accepted { tally.keep(1) } else { tally.lose(row.decision.name()) }
        });
        let failure = tally.dropped.get(Decision::Undecided.name()).map(|count| {
            Error::failed(format!("{count} candidates are undecided, as a validator gave no vote"))
                .hint("run the command again: every answer is recorded, and only the missing ones are asked for")
        });
        let usage = caller.usage();
        let json = json!({"output": self.output, "rows": tally.input, "accepted": tally.kept, "stages": [&tally], "usage": usage});
        Ok(Output::new(json, format!("{tally}\n{}wrote {}", lines(usage), self.output.display()))?.failing(failure))
    }
}

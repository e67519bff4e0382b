use std::path::PathBuf;

use clap::Args;
use rewardsmith_core::Result;
use rewardsmith_core::rows::{Instruction, Reject, Vote};
use rewardsmith_pipeline::{PipelineFile, Workshop, check_answered};
use rewardsmith_tables::TableWriter;
use serde_json::json;

use super::judges::{JudgeFlags, read_instructions};
use crate::model_flags::ModelFlags;
use crate::output::{Output, lines};
use crate::terminal::Terminal;

#[derive(Args)]
pub struct Paraphrase {
    /// One instruction a line, or a table with an `instruction` column
    texts: PathBuf,
    /// The `instructions` table to write
    #[arg(short, long, value_name = "TABLE")]
    output: PathBuf,
    /// A generator, or `grammar`; may be repeated [default: the embedded model and the grammar]
    #[arg(long, value_name = "M")]
    model: Vec<String>,
    /// Accepted paraphrases wanted of each kind
    #[arg(long, value_name = "N", default_value_t = 5)]
    per_kind: u32,
    /// May be repeated [default: lexical, syntactic, action_goal]
    #[arg(long)]
    kind: Vec<String>,
    /// The other language of the kinds `translated` and `code_switched`
    #[arg(long)]
    language: Option<String>,
    /// The most turns that each generator gets
    #[arg(long, value_name = "N", default_value_t = 3)]
    rounds: u32,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also write every vote
    #[arg(long, value_name = "TABLE")]
    votes: Option<PathBuf>,
    /// Also write every dropped candidate
    #[arg(long, value_name = "TABLE")]
    rejects: Option<PathBuf>,
    #[command(flatten)]
    judges: JudgeFlags,
    #[command(flatten)]
    flags: ModelFlags,
}

impl Paraphrase {
    pub fn run(self, terminal: &Terminal) -> Result<Output> {
        let mut recipe = self.judges.recipe(&self.model);
        let config = &mut recipe.paraphrase;
        (recipe.seed, config.per_kind, config.rounds) = (self.seed, self.per_kind, self.rounds);
        if !self.kind.is_empty() {
            config.kinds = self.kind;
        }
        for (kind, language) in config.kinds.iter().zip(self.language.iter().cycle()) {
            config.kind.entry(kind.clone()).or_default().variables.insert("language".to_owned(), json!(language));
        }
        let mut models = self.flags.models();
        let workshop = Workshop::new(&PipelineFile::default(), &recipe, &mut models)?;
        let (instructions, read, unread) = read_instructions(&self.texts)?;
        let mut table = TableWriter::create::<Instruction>(&self.output)?;
        let mut votes = self.votes.as_deref().map(TableWriter::create::<Vote>).transpose()?;
        let rejects = self.rejects.as_deref().map(TableWriter::create::<Reject>).transpose()?;
        let mut caller = self.flags.caller(false, terminal);
        models.all().try_for_each(|model| caller.check(model))?;

        let wordings = workshop.run(&mut caller, &instructions, |judged| {
            let rows = || judged.iter().flat_map(|row| row.votes(workshop.panel.ensemble.names())).collect::<Vec<_>>();
            votes.iter_mut().try_for_each(|votes| votes.write(&rows()))
        })?;
        table.write(&wordings.rows)?;
        table.finish()?;
        votes.map_or(Ok(()), TableWriter::finish)?;
        if let Some(mut rejects) = rejects {
            rejects.write(&unread.iter().chain(&wordings.rejects).collect::<Vec<_>>())?;
            rejects.finish()?;
        }
        let stages: Vec<_> = [&read].into_iter().chain(&wordings.stages).collect();
        let (rows, notes, usage) = (wordings.rows.len(), wordings.notes(), caller.usage());
        let json = json!({"output": self.output, "rows": rows, "stages": stages, "yield": wordings.yields, "supply": wordings.supply, "notes": notes, "usage": usage});
        let text = format!(
            "{}{}{}wrote {rows} rows to {}",
            lines(&stages),
            lines(usage),
            lines(&notes),
            self.output.display()
        );
        Ok(Output::new(json, text)?.failing(check_answered(&caller, &models, false).err()))
    }
}

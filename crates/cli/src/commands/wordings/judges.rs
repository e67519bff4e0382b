//! What the commands on wordings share: the validators' flags, and a list of instructions.

use std::collections::HashSet;
use std::path::Path;

use clap::Args;
use rewardsmith_core::rows::Reject;
use rewardsmith_core::rule::Rule;
use rewardsmith_core::text::{excerpt, tidy, unusable};
use rewardsmith_core::{Error, Result, Tally};
use rewardsmith_pipeline::{Models, Panel, PipelineFile, Recipe};
use rewardsmith_store::Location;
use rewardsmith_tables::read_lines;

#[derive(Args)]
pub struct JudgeFlags {
    /// `grammar`, an `nli:` model or a chat model; may be repeated [default: the grammar and the embedded entailment model]
    #[arg(long, value_name = "M")]
    validator: Vec<String>,
    /// `veto`, `majority` or, say, `at-least-2`
    #[arg(long, default_value = "veto")]
    rule: Rule,
    /// Ask every validator even once a candidate's fate is sure
    #[arg(long)]
    all_votes: bool,
    /// A file that adds verbs, relations and synonyms; may be repeated
    #[arg(long, value_name = "FILE")]
    lexicon: Vec<String>,
    /// A term that must stay as it is; may be repeated
    #[arg(long, value_name = "TERM")]
    glossary: Vec<String>,
}

impl JudgeFlags {
    /// The pipeline that these flags stand for.
    pub fn recipe(self, generators: &[String]) -> Recipe {
        let mut recipe = Recipe::default();
        recipe.use_models(generators, &self.validator);
        (recipe.validate.rule, recipe.validate.all_votes) = (self.rule, self.all_votes);
        (recipe.grammar.lexicons, recipe.grammar.glossary) = (self.lexicon, self.glossary);
        recipe
    }

    pub fn panel(self, models: &mut Models) -> Result<Panel> {
        let recipe = self.recipe(&[]);
        Panel::new(&PipelineFile::default(), &recipe.grammar, &recipe.validate, models)
    }
}

/// The distinct, usable instructions of a file, in its order.
pub fn read_instructions(path: &Path) -> Result<(Vec<String>, Tally, Vec<Reject>)> {
    let (mut texts, mut seen, mut tally, mut rejects) = (Vec::new(), HashSet::new(), Tally::new("read"), Vec::new());
    for (line, text) in read_lines(&Location::local(path))? {
        let text = tidy(&text);
        match unusable(&text).or_else(|| (!seen.insert(text.clone())).then_some("repeated")) {
            Some(reason) => {
                tally.lose(reason);
                rejects.push(Reject::new("read", &format!("line {line}"), reason, excerpt(&text, 200)));
            }
            None => texts.push(text),
        }
    }
    tally.keep(texts.len());
    if texts.is_empty() {
        return Err(Error::input(format!("{} holds no instruction ({tally})", path.display()))
            .hint("write one instruction a line"));
    }
    Ok((texts, tally, rejects))
}

use rewardsmith_core::Result;
use rewardsmith_grammar::Grammar;
use rewardsmith_models::{Caller, Prompt};
use rewardsmith_validate::{Candidate, Ensemble, GRAMMAR, JUDGE_PROMPT, Judged, SelfTest, Validator, Votes};
use serde_json::{Value, json};

use crate::{GrammarConfig, Models, PipelineFile, ValidateConfig};

/// The validators, with the grammar that they read by.
pub struct Panel {
    pub grammar: Grammar,
    pub ensemble: Ensemble,
    pub(super) glossary: Vec<String>,
    votes: Votes,
    pub(super) settings: Value,
}

/// A file's name and text.
fn read(file: &PipelineFile, path: &str) -> Result<(String, String)> {
    Ok((path.to_owned(), file.locate(path)?.read_text()?))
}

impl GrammarConfig {
    pub fn open(&self, file: &PipelineFile) -> Result<Grammar> {
        let lexicons = self.lexicons.iter().map(|path| read(file, path)).collect::<Result<Vec<_>>>();
        let lexicons = file.blame(&["grammar", "lexicons"], lexicons)?;
        file.blame(&["grammar"], Grammar::new(&lexicons, &self.glossary))
    }
}

impl Panel {
    pub fn new(
        file: &PipelineFile,
        reading: &GrammarConfig,
        config: &ValidateConfig,
        models: &mut Models,
    ) -> Result<Self> {
        let grammar = reading.open(file)?;
        let prompt = match &config.prompt {
            Some(path) => file.blame(
                &["validate", "prompt"],
                read(file, path).and_then(|(name, text)| Prompt::parse(&name, &text)),
            )?,
            None => Prompt::parse("judge.tera", JUDGE_PROMPT)?,
        };
        let validator = |(position, name): (usize, &String)| {
            let mut judge = || Validator::of(models.validator(name)?, &prompt, &reading.glossary);
            file.blame(
                &["validate", "validators", &position.to_string()],
                if name.trim() == GRAMMAR { Ok(Validator::Grammar) } else { judge() },
            )
        };
        let validators = config.validators.iter().enumerate().map(validator).collect::<Result<Vec<_>>>()?;
        let ensemble = file.blame(&["validate", "validators"], Ensemble::new(validators, config.rule))?;
        let has_judge = ensemble.validators().iter().any(|validator| matches!(validator, Validator::Judge(..)));
        let settings = json!(ValidateConfig {
            validators: ensemble.names().to_vec(),
            prompt: has_judge.then(|| prompt.hash().to_owned()),
            ..config.clone()
        });
        let votes = if config.all_votes { Votes::All } else { Votes::Needed };
        Ok(Self { grammar, ensemble, glossary: reading.glossary.clone(), votes, settings })
    }

    pub fn judge(&self, caller: &mut Caller, candidates: Vec<Candidate>) -> Result<Vec<Judged>> {
        self.ensemble.judge(&self.grammar, caller, "validate", candidates, self.votes)
    }

    pub fn self_test(&self, caller: &mut Caller, instructions: &[String], count: u32, seed: u64) -> Result<SelfTest> {
        let instructions: Vec<&str> = instructions.iter().map(String::as_str).collect();
        SelfTest::run(&self.ensemble, &self.grammar, caller, &instructions, count as usize, seed)
    }
}

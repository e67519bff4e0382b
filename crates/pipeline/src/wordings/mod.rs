//! The text stages: propose, screen, judge and choose, for each distinct instruction.

mod ballots;
mod draft;
mod graphs;
mod own;
mod pairs;
mod panel;
mod results;
mod rounds;

use std::collections::BTreeMap;

use rewardsmith_audit::log::Overruled;
use rewardsmith_core::{Error, Result};
use rewardsmith_models::{Caller, Model};
use rewardsmith_paraphrase::{Generator, Kind};
use rewardsmith_release::Inputs;
use rewardsmith_validate::{Candidate, GRAMMAR};
use serde_json::json;

pub(crate) use ballots::Ballots;
pub use pairs::Pairs;
pub use panel::Panel;
pub use results::Wordings;

use crate::pipeline::within;
use crate::{KindConfig, Models, PipelineFile, Recipe, inputs};

/// Everything that makes and judges paraphrases.
pub struct Workshop {
    pub panel: Panel,
    generators: Vec<Generator>,
    kinds: Vec<Kind>,
    rounds: u32,
    seed: u64,
    allow_unanswered: bool,
    /// Candidates that no generator wrote, by the words of their original.
    own: BTreeMap<String, Vec<Candidate>>,
    graph_model: Option<Model>,
    pub(crate) overruled: Overruled,
    settings: serde_json::Value,
}

impl Workshop {
    /// Only the recipe's `seed`, `allow_unanswered`, `grammar`, `paraphrase` and `validate` count.
    pub fn new(file: &PipelineFile, recipe: &Recipe, models: &mut Models) -> Result<Self> {
        let config = &recipe.paraphrase;
        file.blame(
            &["paraphrase"],
            within("per_kind", config.per_kind, 0..=40).and(within("rounds", config.rounds, 1..=20)),
        )?;
        let panel = Panel::new(file, &recipe.grammar, &recipe.validate, models)?;
        let mut generators: Vec<Generator> = Vec::new();
        for (position, name) in config.generators.iter().enumerate() {
            let generator = if name.trim() == GRAMMAR {
                Ok(Generator::Grammar)
            } else {
                models.generator(name).map(Generator::Model)
            };
            let generator = file.blame(&["paraphrase", "generators", &position.to_string()], generator)?;
            if generators.iter().all(|known| known.name() != generator.name()) {
                generators.push(generator);
            }
        }
        let mut kinds: Vec<Kind> = Vec::new();
        for name in config.kinds.iter().chain(config.kind.keys()) {
            if kinds.iter().all(|kind| kind.name != *name) {
                let key = if config.kind.contains_key(name) {
                    ["paraphrase", "kind", name]
                } else {
                    ["paraphrase", "kinds", ""]
                };
                kinds.push(file.blame(&key, kind(file, recipe, name))?);
            }
        }
        let own = file.blame(&["paraphrase", "own"], own::read(file, config.own.as_deref(), &kinds))?;
        let graph_model = file
            .blame(&["grammar", "model"], recipe.grammar.model.as_deref().map(|name| models.chat(name)).transpose())?;
        let describe = |kind: &Kind| {
            let variables = config.kind.get(&kind.name).map(|kind| &kind.variables);
            (
                kind.name.clone(),
                json!({"per_kind": kind.quota, "english": kind.english, "prompt": kind.fingerprint, "variables": variables}),
            )
        };
        let settings = json!({
            "generators": generators.iter().map(Generator::name).collect::<Vec<_>>(),
            "kinds": kinds.iter().map(|kind| &kind.name).collect::<Vec<_>>(),
            "kind": kinds.iter().map(describe).collect::<serde_json::Map<_, _>>(),
            "rounds": config.rounds,
            "own": (!own.is_empty()).then(|| inputs::fingerprint(&json!(own).to_string())),
            "from_sources": config.from_sources,
        });
        let (rounds, seed, allow_unanswered) = (config.rounds, recipe.seed, recipe.allow_unanswered);
        let overruled = Overruled::default();
        let workshop =
            Self { panel, generators, kinds, rounds, seed, allow_unanswered, own, graph_model, overruled, settings };
        file.blame(&["paraphrase", "generators"], workshop.check_feasible())?;
        Ok(workshop)
    }

    /// Refuses to pay for candidates that could never be accepted.
    fn check_feasible(&self) -> Result<()> {
        for kind in self.kinds.iter().filter(|kind| kind.quota > 0 && !self.generators.is_empty()) {
            let mut writers = self.generators.iter().filter(|generator| generator.writes(kind)).peekable();
            if writers.peek().is_none() {
                return Err(Error::input(format!("no generator writes the kind `{}`", kind.name)).hint(
                    "add a hosted or served model; the grammar and `local:` models write the standard kinds only",
                ));
            }
            let example = |generator: &Generator| Candidate {
                english: kind.english,
                ..Candidate::new("", "", &kind.name, generator.name())
            };
            if let Some(generator) = writers.find(|generator| !self.panel.ensemble.can_accept(&example(generator))) {
                let (name, kind) = (generator.name(), &kind.name);
                return Err(Error::input(format!("the validators could never accept a `{kind}` paraphrase from `{name}`")).hint(
                    "add a validator: no generator confirms its own work, and `grammar` and `nli:` models read only English",
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn describe(&self, described: &mut Inputs) {
        inputs::add(described, "paraphrase", &self.settings);
        inputs::add(described, "validate", &self.panel.settings);
        let grammar = json!({
            "lexicon": self.panel.grammar.fingerprint(),
            "glossary": self.panel.glossary,
            "model": self.graph_model.as_ref().map(Model::id),
            "prompt": self.graph_model.as_ref().map(|_| inputs::fingerprint(graphs::PROMPT)),
        });
        inputs::add(described, "grammar", &grammar);
    }
}

fn kind(file: &PipelineFile, recipe: &Recipe, name: &str) -> Result<Kind> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    if !is_plain || ["original", "all"].contains(&name) || name.starts_with("negative_") {
        return Err(Error::input(format!("`{name}` cannot name a kind"))
            .hint("use lower-case letters, digits and `_`, as in `action_goal`"));
    }
    let KindConfig { prompt, variables, english, per_kind } =
        recipe.paraphrase.kind.get(name).cloned().unwrap_or_default();
    let quota = per_kind.unwrap_or(recipe.paraphrase.per_kind);
    within("per_kind", quota, 0..=40)?;
    let text = prompt.as_deref().map(|path| file.locate(path)?.read_text()).transpose()?;
    let mut kind = Kind::new(name, prompt.as_deref().zip(text.as_deref()), variables, &recipe.grammar.glossary)?;
    (kind.quota, kind.english) = (quota as usize, english.unwrap_or(kind.english));
    Ok(kind)
}

/// A missing reply must stop a result, not change it. Returns what is missing, as an error.
pub fn check_answered(caller: &Caller, models: &Models, allow_unanswered: bool) -> Result<()> {
    // An embedded model would say the same again, so its non-answers are final.
    let is_hosted = |id: &str| models.all().any(|model| model.id() == id && !model.is_embedded());
    let missing = caller
        .usage()
        .iter()
        .filter(|usage| usage.failed > 0 || usage.unanswered > 0 && !allow_unanswered && is_hosted(&usage.model));
    let (lines, failed): (Vec<String>, Vec<u64>) = missing.map(|usage| (usage.to_string(), usage.failed)).unzip();
    if lines.is_empty() {
        return Ok(());
    }
    let give_up = if failed.iter().all(|count| *count == 0) {
        "; if a model never answers, a pipeline can set `allow_unanswered = true`"
    } else {
        ""
    };
    Err(Error::failed(format!("some requests have no answer yet:\n  {}", lines.join("\n  ")))
        .hint(format!("run the command again: every answer is recorded, and only these are repeated{give_up}")))
}

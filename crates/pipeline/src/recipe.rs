//! A pipeline file, as it is written. The doc comments are the pipeline reference in `schemas/`.

use std::collections::BTreeMap;

use rewardsmith_core::rule::Rule;
use rewardsmith_diagnose::SuiteConfig;
use rewardsmith_ingest::SourceConfig;
use rewardsmith_local::{DEFAULT_CHAT, DEFAULT_NLI};
use rewardsmith_models::{Budget, Settings};
use rewardsmith_paraphrase::STANDARD_KINDS;
use rewardsmith_rebalance::{RebalanceConfig, SplitConfig};
use rewardsmith_validate::GRAMMAR;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// How a release is made. Paths are relative to the pipeline file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// The release's name, and its folder's.
    pub name: String,
    /// Three numbers, such as `1.2.0`. A version that ends in `-draft` can be rebuilt freely; any other is final.
    pub version: String,
    /// Every draw follows from it. Default: 0.
    #[serde(default)]
    pub seed: u64,
    /// For the dataset card.
    pub description: Option<String>,
    /// The release's licence, such as `cc-by-4.0`.
    pub license: Option<String>,
    /// Where the lock is kept. Default: beside this file, ending in `.lock`.
    pub lock: Option<String>,
    /// A decision log, whose rulings and ratings the build obeys.
    pub decisions: Option<String>,
    /// The model that confirms cuts, writes relabellings and proposes subtasks.
    pub vision_model: Option<String>,
    /// Release although a model keeps giving no answer to some requests; what they concern is left out.
    /// A request that never got through still stops the build. Default: false.
    #[serde(default)]
    pub allow_unanswered: bool,
    #[serde(rename = "source")]
    pub sources: Vec<SourceConfig>,
    #[serde(default)]
    pub frames: FramesConfig,
    #[serde(default)]
    pub splits: SplitConfig,
    #[serde(default)]
    pub rebalance: RebalanceConfig,
    #[serde(default)]
    pub grammar: GrammarConfig,
    #[serde(default)]
    pub paraphrase: ParaphraseConfig,
    #[serde(default)]
    pub validate: ValidateConfig,
    #[serde(default)]
    pub suites: SuiteConfig,
    /// Settings for each model, under its name as written elsewhere in the file; the `@url` may be left out.
    #[serde(default)]
    pub models: BTreeMap<String, Settings>,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default)]
    pub cluster: crate::ClusterConfig,
}

impl Recipe {
    /// Models named on a command line replace the embedded ones.
    pub fn use_models(&mut self, generators: &[String], validators: &[String]) {
        for (named, list) in
            [(generators, &mut self.paraphrase.generators), (validators, &mut self.validate.validators)]
        {
            if !named.is_empty() {
                *list = named.to_vec();
            }
        }
    }
}

/// The frames in each episode's row.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FramesConfig {
    /// Evenly spaced, with the first and the last. Default: 8.
    pub count: u32,
    /// Larger frames shrink to this many pixels on their longer side. Default: 448.
    pub max_side: u32,
    /// Store joint states too. Default: false.
    pub states: bool,
}

impl Default for FramesConfig {
    fn default() -> Self {
        Self { count: 8, max_side: 448, states: false }
    }
}

/// How instructions are read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GrammarConfig {
    /// Files that add verbs, relations and synonyms.
    pub lexicons: Vec<String>,
    /// A lab's own terms, which every paraphrase must keep.
    pub glossary: Vec<String>,
    /// A model that supplies the steps of instructions that the grammar cannot read.
    pub model: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ParaphraseConfig {
    /// Models, and `grammar`. They share the first round, and fill shortfalls in this order.
    /// Default: the embedded model, then the grammar.
    pub generators: Vec<String>,
    /// Default: `lexical`, `syntactic`, `action_goal`. Each `[paraphrase.kind.NAME]` adds its own.
    pub kinds: Vec<String>,
    /// Accepted paraphrases wanted of each kind. Default: 5.
    pub per_kind: u32,
    /// The most turns that each generator gets. Default: 3.
    pub rounds: u32,
    /// A table of your own paraphrases to validate and release: `original`, `text` and optionally `kind`.
    pub own: Option<String>,
    /// Also validate and release the other wordings that a source records, as the kind `source`. Default: false.
    pub from_sources: bool,
    /// A further kind, or changes to a standard one.
    pub kind: BTreeMap<String, KindConfig>,
}

impl Default for ParaphraseConfig {
    fn default() -> Self {
        Self {
            generators: vec![DEFAULT_CHAT.to_owned(), GRAMMAR.to_owned()],
            kinds: STANDARD_KINDS.map(str::to_owned).to_vec(),
            per_kind: 5,
            rounds: 3,
            own: None,
            from_sources: false,
            kind: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KindConfig {
    /// A Tera file that says what to write. The standard kinds, `translated` and `code_switched` have one built in.
    pub prompt: Option<String>,
    /// Values for the prompt, such as `{ language = "German" }`.
    pub variables: Map<String, Value>,
    /// If false, the grammar and entailment models abstain. Default: true, but for `translated` and `code_switched`.
    pub english: Option<bool>,
    /// Default: the `per_kind` of `[paraphrase]`.
    pub per_kind: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ValidateConfig {
    /// `grammar`, `nli:` models and chat models. Default: the grammar and the embedded entailment model.
    pub validators: Vec<String>,
    /// `veto`, `majority` or, say, `at-least-2`. Default: `veto`.
    pub rule: Rule,
    /// Ask every validator even once a candidate's fate is sure. Default: false.
    pub all_votes: bool,
    /// A Tera file in place of the judges' prompt.
    pub prompt: Option<String>,
    /// Candidates with a planted fault on which each build tests the validators. Default: 60.
    pub self_test: u32,
    /// Candidates that the release offers to auditors, with every validator's vote. Default: 300.
    pub audit_sample: u32,
}

impl Default for ValidateConfig {
    fn default() -> Self {
        Self {
            validators: vec![GRAMMAR.to_owned(), DEFAULT_NLI.to_owned()],
            rule: Rule::Veto,
            all_votes: false,
            prompt: None,
            self_test: 60,
            audit_sample: rewardsmith_audit::DEFAULT_SIZE as u32,
        }
    }
}

//! The resolved pipeline as flat names and values, which a lock records and `diff` compares. Whatever cannot change
//! a row stays out: paths, addresses, limits and prices. A file stands in by its fingerprint.

use rewardsmith_core::hash::Hasher;
use rewardsmith_diagnose::PROMPTS;
use rewardsmith_ingest::SourceSummary;
use rewardsmith_release::Inputs;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Pipeline;

/// Adds `value` under `name`, and a table's entries under `name.key`. What is not set is left out.
pub(crate) fn add(inputs: &mut Inputs, name: &str, value: &impl Serialize) {
    match json!(value) {
        Value::Object(entries) => entries.iter().for_each(|(key, value)| add(inputs, &format!("{name}.{key}"), value)),
        Value::Null => {}
        Value::Array(items) if items.is_empty() => {}
        value => drop(inputs.insert(name.to_owned(), value)),
    }
}

pub(crate) fn fingerprint(text: &str) -> String {
    Hasher::new("text").add(text.replace("\r\n", "\n")).hex()
}

impl Pipeline {
    /// Everything but the sources' content.
    pub(crate) fn settings(&self) -> Inputs {
        let (recipe, mut inputs) = (&self.recipe, Inputs::new());
        let settings = json!({
            "seed": recipe.seed,
            "description": recipe.description,
            "license": recipe.license,
            "allow_unanswered": recipe.allow_unanswered,
            "frames": recipe.frames,
            "splits": recipe.splits,
            "rebalance": recipe.rebalance,
            "suites": recipe.suites,
            "decisions": self.log.as_ref().map(|log| log.fingerprint()),
            "vision_model": self.vision.as_ref().map(|model| model.id()),
        });
        settings.as_object().into_iter().flatten().for_each(|(name, value)| add(&mut inputs, name, value));
        for (name, text) in PROMPTS.iter().filter(|_| self.vision.is_some()) {
            inputs.insert(format!("prompt.{name}"), fingerprint(text).into());
        }
        self.workshop.describe(&mut inputs);
        self.models.describe(&mut inputs);
        inputs
    }

    pub(crate) fn inputs(&self, sources: &[SourceSummary]) -> Inputs {
        let mut inputs = self.settings();
        for source in sources {
            let name = format!("source.{}", source.name);
            add(
                &mut inputs,
                &name,
                &json!({"format": source.format, "episodes": source.episodes, "fingerprint": source.fingerprint}),
            );
        }
        for config in &self.recipe.sources {
            let mut settings = json!(config);
            settings
                .as_object_mut()
                .into_iter()
                .for_each(|table| table.retain(|key, _| !["name", "path", "labels", "format"].contains(&key.as_str())));
            add(&mut inputs, &format!("source.{}", config.name), &settings);
        }
        inputs
    }
}

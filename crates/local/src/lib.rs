//! Embedded inference: a chat model (`local:`) and an entailment model (`nli:`), from the Hugging Face Hub or a folder.
//!
//! [`model`] opens any model; a [`Caller`](rewardsmith_models::Caller) then asks it and records its replies, and
//! [`entailment`] does so with typed pairs. [`Source`] finds and downloads a model's files. Nothing here knows about robots.

mod chat;
mod checkpoint;
mod dialogue;
mod gguf;
mod guide;
mod hub;
mod nli;
mod safetensors;
mod source;

use std::path::Path;

use rewardsmith_core::{Context, Error, Result};
use rewardsmith_models::{Downloads, Embedded, Model, ModelSpec, Provider, Settings};

pub use nli::{Entailment, entailment, entailment_request};
pub use source::Source;

pub const DEFAULT_CHAT: &str = "local:HuggingFaceTB/SmolLM2-360M-Instruct";
pub const DEFAULT_NLI: &str = "nli:cross-encoder/nli-deberta-v3-small";

/// The output cap of an embedded chat model whose settings give none.
const MAX_TOKENS: u32 = 512;

/// Opens a model, hosted or embedded, without loading or downloading it. A folder is looked for under `base`.
pub fn model(spec: ModelSpec, settings: Settings, base: &Path) -> Result<Model> {
    open(spec, settings, base, true)
}

/// As [`model`]. Unless `online`, the Hub is not even asked for the commit of a model that is not pinned.
pub fn open(mut spec: ModelSpec, settings: Settings, base: &Path, online: bool) -> Result<Model> {
    if !spec.provider.is_embedded() {
        return Model::hosted(spec, settings);
    }
    let source = Source::find(&spec.name, base, online)?;
    spec.name = source.name().to_owned();
    let (is_chat, place, revision) =
        (spec.provider == Provider::Local, format!("`{spec}`"), source.revision().to_owned());
    let settings = resolve(&spec, settings);
    let decoding = chat::Decoding::of(&settings);
    let load = move |downloads: Downloads| -> Result<Box<dyn Embedded>> {
        Ok(if is_chat {
            Box::new(chat::Chat::new(checkpoint::load(&source, downloads).at(&place)?, decoding))
        } else {
            Box::new(nli::Classifier::load(&source, downloads).at(&place)?)
        })
    };
    Model::fetched(spec, settings, revision, Box::new(load))
}

/// An embedded model that need not exist any more, since a lock has all its replies.
pub fn absent(spec: ModelSpec, settings: Settings, revision: String) -> Result<Model> {
    let (settings, error) = (resolve(&spec, settings), Error::failed(format!("`{spec}` is known only by its replies")));
    Model::fetched(spec, settings, revision, Box::new(move |_| Err(error.clone())))
}

fn resolve(spec: &ModelSpec, settings: Settings) -> Settings {
    match spec.provider {
        Provider::Local => Settings { max_tokens: settings.max_tokens.or(Some(MAX_TOKENS)), ..settings },
        // A classifier does not sample, so these must not set its recorded replies apart.
        _ => Settings { alias: settings.alias, ..Settings::default() },
    }
}

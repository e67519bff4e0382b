use std::sync::{Arc, OnceLock};

use rewardsmith_core::{Error, Result, hash::Hasher};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::throttle::Throttle;
use crate::{Downloads, Embedded, Fetcher, Key, Loader, ModelSpec, Provider, Request, Wire};

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

impl Price {
    pub fn of(&self, input_tokens: u64, output_tokens: u64) -> f64 {
        (self.input * input_tokens as f64 + self.output * output_tokens as f64) / 1e6
    }
}

/// What an OpenAI-compatible server calls the output cap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CapField {
    MaxTokens,
    MaxCompletionTokens,
}

/// How one model is called. Sampling fields are sent only when set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The model's name in the release and in the recorded replies, for two models that go by one name.
    pub alias: Option<String>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub seed: Option<u64>,
    /// How much the model thinks, in its provider's words: `low`, `medium`, `high`, ...
    pub effort: Option<String>,
    /// The output cap, thinking included. Default 4096.
    pub max_tokens: Option<u32>,
    /// Default: `max_completion_tokens` at OpenAI, `max_tokens` elsewhere.
    pub cap_field: Option<CapField>,
    /// The environment variable that holds the key.
    pub key_env: Option<String>,
    /// The most requests in flight. Default 16.
    pub concurrency: Option<u32>,
    pub requests_per_minute: Option<u32>,
    pub tokens_per_minute: Option<u32>,
    /// Seconds for one request. Default 600.
    pub timeout: Option<f64>,
    /// Further tries of a request that did not get through. Default 6.
    pub retries: Option<u32>,
    pub price: Option<Price>,
}

impl Settings {
    fn check(&self) -> Result<()> {
        let number = |value: Option<u32>| value.map(f64::from);
        let ranges = [
            ("temperature", self.temperature, 0.0, 2.0),
            ("top_p", self.top_p, 0.0, 1.0),
            ("max_tokens", number(self.max_tokens), 1.0, 1e6),
            ("concurrency", number(self.concurrency), 1.0, 4096.0),
            ("requests_per_minute", number(self.requests_per_minute), 1.0, 1e9),
            ("tokens_per_minute", number(self.tokens_per_minute), 1.0, 4e9),
            ("timeout", self.timeout, 0.01, 86400.0),
            ("retries", number(self.retries), 0.0, 100.0),
            ("price.input", self.price.map(|price| price.input), 0.0, 1e6),
            ("price.output", self.price.map(|price| price.output), 0.0, 1e6),
        ];
        for (name, value, low, high) in ranges {
            if let Some(value) = value.filter(|value| !(low..=high).contains(value)) {
                return Err(
                    Error::input(format!("`{name}` is {value}")).hint(format!("give a number from {low} to {high}"))
                );
            }
        }
        if self.key_env.as_ref().is_some_and(|name| {
            name.is_empty() || !name.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == b'_')
        }) {
            return Err(Error::input("`key_env` is not the name of an environment variable")
                .hint("give the name, in capitals, and never the key itself"));
        }
        Ok(())
    }

    /// The settings that can change a reply. The rest may differ between two builds of one release.
    pub fn sampling(&self) -> Self {
        Self {
            temperature: self.temperature,
            top_p: self.top_p,
            seed: self.seed,
            effort: self.effort.clone(),
            ..Self::default()
        }
    }
}

/// A model that is ready to be asked. Clones share its rate limits and its loaded weights.
#[derive(Clone)]
pub struct Model(Arc<Inner>);

struct Inner {
    spec: ModelSpec,
    settings: Settings,
    id: String,
    revision: Option<String>,
    identity: Hasher,
    throttle: Throttle,
    loader: Option<Fetcher>,
    loaded: OnceLock<Result<Box<dyn Embedded>>>,
    wire: OnceLock<&'static dyn Wire>,
}

impl Model {
    pub fn hosted(spec: ModelSpec, settings: Settings) -> Result<Self> {
        Self::new(spec, settings, None, None)
    }

    /// A server with a wire format of its own, whatever provider `spec` names.
    pub fn served(spec: ModelSpec, settings: Settings, wire: &'static dyn Wire) -> Result<Self> {
        Self::hosted(spec, settings).inspect(|model| _ = model.0.wire.set(wire))
    }

    /// `loader` runs only if some request has no recorded reply.
    pub fn embedded(spec: ModelSpec, settings: Settings, revision: String, loader: Loader) -> Result<Self> {
        Self::fetched(spec, settings, revision, Box::new(move |_| loader()))
    }

    /// An embedded model whose files may have to be downloaded first.
    pub fn fetched(spec: ModelSpec, settings: Settings, revision: String, fetcher: Fetcher) -> Result<Self> {
        Self::new(spec, settings, Some(revision), Some(fetcher))
    }

    fn new(spec: ModelSpec, settings: Settings, revision: Option<String>, loader: Option<Fetcher>) -> Result<Self> {
        settings.check()?;
        let id = settings.alias.clone().unwrap_or_else(|| spec.to_string());
        // The address is left out, so replies outlive a server's move. So is the cap: a whole answer is whole under any.
        let mut identity = Hasher::new("request 1");
        identity.add(spec.to_string()).add(&id).add(revision.as_deref().unwrap_or_default());
        identity
            .add(serde_json::json!([settings.temperature, settings.top_p, settings.seed, settings.effort]).to_string());
        if loader.is_some() {
            // An embedded model's cut-off replies are final, so a higher cap must make a new request.
            identity.number(settings.max_tokens.unwrap_or(0).into());
        }
        let identity = Hasher::new(&identity.hex());
        let throttle = Throttle::new(&settings);
        Ok(Self(Arc::new(Inner {
            spec,
            settings,
            id,
            revision,
            identity,
            throttle,
            loader,
            loaded: OnceLock::new(),
            wire: OnceLock::new(),
        })))
    }

    /// The model's name in releases, votes and the recorded replies.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    pub fn spec(&self) -> &ModelSpec {
        &self.0.spec
    }

    pub fn provider(&self) -> Provider {
        self.0.spec.provider
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub fn revision(&self) -> Option<&str> {
        self.0.revision.as_deref()
    }

    pub fn is_embedded(&self) -> bool {
        self.0.loader.is_some()
    }

    pub fn max_tokens(&self) -> u32 {
        self.0.settings.max_tokens.unwrap_or(4096)
    }

    /// Embedded models are free; `None` means that the price is unknown.
    pub fn price(&self) -> Option<Price> {
        if self.is_embedded() { Some(Price { input: 0.0, output: 0.0 }) } else { self.0.settings.price }
    }

    pub fn key(&self, request: &Request) -> Key {
        request.key(self.0.identity.clone())
    }

    pub(crate) fn wire(&self) -> &'static dyn Wire {
        *self.0.wire.get_or_init(|| crate::providers::wire(self.provider()))
    }

    pub(crate) fn throttle(&self) -> &Throttle {
        &self.0.throttle
    }

    pub(crate) fn load(&self, downloads: Downloads) -> Result<&dyn Embedded> {
        let missing = || Err(Error::input(format!("`{}` is not an embedded model", self.id())));
        self.0
            .loaded
            .get_or_init(|| self.0.loader.as_ref().map_or_else(missing, |load| load(downloads)))
            .as_deref()
            .map_err(Error::clone)
    }
}

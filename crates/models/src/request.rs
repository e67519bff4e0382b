use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use rewardsmith_core::hash::{self, Hasher};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Names a request's recorded reply: a hash of the model, the exact request and its sample number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub [u8; 16]);

impl Key {
    pub fn parse(hex: &str) -> Option<Self> {
        u128::from_str_radix(hex, 16).ok().map(|number| Self(number.to_be_bytes()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hash::hex(&self.0))
    }
}

/// What many requests have in common. It is hashed, stored and, by embedded models, computed once.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Preamble {
    pub id: String,
    pub system: Option<String>,
    /// Worked examples, as (user, assistant) turns.
    pub examples: Vec<(String, String)>,
    /// A JSON Schema for the reply. Flat objects with every field required work with all providers.
    pub schema: Option<Value>,
}

impl Preamble {
    pub fn new(system: Option<String>, examples: Vec<(String, String)>, schema: Option<Value>) -> Arc<Self> {
        let id = hash::id("p", &[&serde_json::json!([system, examples, schema]).to_string()]);
        Arc::new(Self { id, system, examples, schema })
    }

    fn bytes(&self) -> usize {
        let examples: usize = self.examples.iter().map(|(user, assistant)| user.len() + assistant.len()).sum();
        examples + self.system.as_ref().map_or(0, String::len)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Jpeg(Bytes),
    /// A video of so many frames. Anthropic takes none.
    Mp4(Bytes, u32),
}

#[derive(Clone, Debug)]
pub struct Request {
    pub preamble: Arc<Preamble>,
    /// The user's last turn.
    pub parts: Vec<Part>,
    /// Words that an embedded model's reply must start with.
    pub opening: Option<String>,
    /// Tells repeats of one request apart.
    pub sample: u32,
}

impl Request {
    pub fn text(preamble: &Arc<Preamble>, text: String) -> Self {
        Self { preamble: preamble.clone(), parts: vec![Part::Text(text)], opening: None, sample: 0 }
    }

    pub fn key(&self, mut hasher: Hasher) -> Key {
        hasher.add(&self.preamble.id).add(self.opening.as_deref().unwrap_or_default()).number(self.sample.into());
        for part in &self.parts {
            match part {
                Part::Text(text) => hasher.number(0).add(text),
                Part::Jpeg(bytes) => hasher.number(1).add(bytes),
                Part::Mp4(bytes, _) => hasher.number(2).add(bytes),
            };
        }
        Key(hasher.key())
    }

    /// The last turn as text, with a mark for each image.
    pub fn question(&self) -> String {
        let parts = self.parts.iter().map(|part| if let Part::Text(text) = part { text.as_str() } else { "[image]" });
        parts.collect::<Vec<_>>().join("\n")
    }

    /// A guess at the input's tokens, and a number that they will not exceed: no token is shorter than a byte.
    pub fn input_tokens(&self) -> (u64, u64) {
        const PER_IMAGE: (u64, u64) = (300, 3000);
        const FRAMING: (u64, u64) = (20, 400);
        let turns = self.preamble.examples.len() as u64;
        let text = |bytes: usize| (bytes as u64 / 4, bytes as u64);
        let schema = if self.preamble.schema.is_some() { (60, 600) } else { (0, 0) };
        let parts = self.parts.iter().map(|part| match part {
            Part::Text(part) => text(part.len()),
            Part::Jpeg(_) => PER_IMAGE,
            Part::Mp4(_, frames) => (PER_IMAGE.0 * u64::from(*frames), PER_IMAGE.1 * u64::from(*frames)),
        });
        parts
            .chain([text(self.preamble.bytes()), schema, (8 * turns, 20 * turns)])
            .fold(FRAMING, |sum, part| (sum.0 + part.0, sum.1 + part.1))
    }
}

//! Each provider's wire format. A provider only builds requests and reads replies.

mod anthropic;
mod gemini;
mod openai;

use base64::Engine;
use serde_json::Value;

use crate::{Model, Provider, Reply, Request};

/// How requests and replies look on the wire. Implement it for [`Model::served`].
pub trait Wire: Sync {
    /// The provider's own base URL and key variable.
    fn home(&self) -> (&'static str, &'static str);
    /// The path segments below the base URL.
    fn path(&self, model: &Model) -> Vec<String>;
    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)>;
    fn body(&self, model: &Model, request: &Request) -> Value;
    fn takes_video(&self) -> bool {
        true
    }
    fn content_type(&self) -> &'static str {
        "application/json"
    }
    /// The bytes that are sent.
    fn encode(&self, model: &Model, request: &Request) -> Vec<u8> {
        serde_json::to_vec(&self.body(model, request)).unwrap_or_default()
    }
    /// `None` if the body is not a reply of this provider.
    fn reply(&self, body: &Value) -> Option<Reply>;
}

pub(crate) fn wire(provider: Provider) -> &'static dyn Wire {
    match provider {
        Provider::Anthropic => &anthropic::Anthropic,
        Provider::Gemini => &gemini::Gemini,
        _ => &openai::OpenAi,
    }
}

fn base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

/// Adds the fields that have a value.
fn set_given<const N: usize>(object: &mut Value, fields: [(&str, Value); N]) {
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
        object[name] = value;
    }
}

/// The `text` of the blocks that `keep` picks, joined.
fn joined_text(blocks: &Value, keep: impl Fn(&Value) -> bool) -> String {
    blocks
        .as_array()
        .into_iter()
        .flatten()
        .filter(|block| keep(block))
        .filter_map(|block| block["text"].as_str())
        .collect()
}

/// The sum of the counts that are present; `None` if the first is not.
fn total(usage: &Value, fields: &[&str]) -> Option<u64> {
    usage[fields.first()?].as_u64()?;
    Some(fields.iter().filter_map(|field| usage[field].as_u64()).fold(0, u64::saturating_add))
}

/// The worked examples and the last turn, each built by `turn(is_user, content)`.
fn turns(
    request: &Request,
    text: impl Fn(&str) -> Value,
    last: Value,
    turn: impl Fn(bool, Value) -> Value,
) -> Vec<Value> {
    let examples = request
        .preamble
        .examples
        .iter()
        .flat_map(|(user, assistant)| [turn(true, text(user)), turn(false, text(assistant))]);
    examples.chain([turn(true, last)]).collect()
}

fn message(is_user: bool, content: Value) -> Value {
    let mut message = serde_json::json!({"role": if is_user { "user" } else { "assistant" }});
    message["content"] = content;
    message
}

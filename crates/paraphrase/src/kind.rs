use rewardsmith_core::hash::Hasher;
use rewardsmith_core::{Error, Result, suggest};
use rewardsmith_models::{Prepared, Prompt};
use serde_json::{Map, Value, json};

pub const STANDARD_KINDS: [&str; 3] = ["lexical", "syntactic", "action_goal"];

const FRAME: &str = include_str!("../prompts/paraphrase.tera");
const FORMAT: &str = r#"Reply with one JSON object: {"paraphrases": ["...", "..."]}"#;

/// Each shipped kind's rules, and its examples for an embedded model.
const SHIPPED: [(&str, &str, Option<&str>); 5] = [
    ("lexical", include_str!("../prompts/kind-lexical.tera"), Some(include_str!("../prompts/small-lexical.tera"))),
    (
        "syntactic",
        include_str!("../prompts/kind-syntactic.tera"),
        Some(include_str!("../prompts/small-syntactic.tera")),
    ),
    (
        "action_goal",
        include_str!("../prompts/kind-action_goal.tera"),
        Some(include_str!("../prompts/small-action_goal.tera")),
    ),
    ("translated", include_str!("../prompts/kind-translated.tera"), None),
    ("code_switched", include_str!("../prompts/kind-code_switched.tera"), None),
];

/// A sort of paraphrase, with its prompts ready.
pub struct Kind {
    pub name: String,
    /// How many an instruction should get.
    pub quota: usize,
    pub english: bool,
    /// Of the prompts as they are sent.
    pub fingerprint: String,
    /// Asks a capable model for a list.
    pub(crate) many: Prepared,
    /// Asks an embedded model for one.
    pub(crate) one: Option<Prepared>,
}

impl Kind {
    /// `file` is a user's prompt, by name and text: either the kind's rules alone, or whole turns.
    pub fn new(
        name: &str,
        file: Option<(&str, &str)>,
        mut variables: Map<String, Value>,
        glossary: &[String],
    ) -> Result<Self> {
        let shipped = SHIPPED.iter().find(|(known, ..)| *known == name);
        let (place, text) = file.or(shipped.map(|(_, rules, _)| (name, *rules))).ok_or_else(|| {
            Error::input(format!("the kind `{name}` has no prompt")).hint(format!(
                "{}; or give a new kind a `prompt` file",
                suggest(name, SHIPPED.map(|(known, ..)| known))
            ))
        })?;
        if file.is_none() && text.contains("{{ language }}") && !variables.contains_key("language") {
            return Err(Error::input(format!("the kind `{name}` needs a language"))
                .hint(format!("under `[paraphrase.kind.{name}]`, write `variables = {{ language = \"German\" }}`")));
        }
        variables.insert("glossary".to_owned(), json!(glossary));
        let mut prompt = Prompt::parse(place, text)?;
        let mut fingerprint = Hasher::new(prompt.hash());
        if !prompt.has_turns() && !text.contains("{{ instruction") {
            let rules = prompt.prepare(Value::Object(variables.clone()), None)?.request(json!({}))?.question();
            variables.insert("rules".to_owned(), rules.into());
            prompt = Prompt::parse("paraphrase.tera", FRAME)?;
        }
        let schema = json!({
            "type": "object",
            "properties": {"paraphrases": {"type": "array", "items": {"type": "string"}}},
            "required": ["paraphrases"],
            "additionalProperties": false,
        });
        let many = prompt.prepare(Value::Object(variables), Some((FORMAT, schema)))?;
        if !many
            .request(json!({"instruction": "\u{1f916}", "count": 1, "existing": []}))?
            .question()
            .contains('\u{1f916}')
        {
            return Err(Error::input(format!("{place}: the last turn does not hold the instruction"))
                .hint("add `{{ instruction }}`"));
        }
        let small = shipped.and_then(|(.., small)| *small).filter(|_| file.is_none());
        fingerprint.add(prompt.hash()).add(small.unwrap_or_default());
        let one = small.map(|text| Prompt::parse(name, text)?.prepare(json!({}), None)).transpose()?;
        let english = shipped.is_none_or(|(.., small)| small.is_some());
        Ok(Self { name: name.to_owned(), quota: 5, english, fingerprint: fingerprint.hex(), many, one })
    }

    /// Its paraphrases differ by their sentence frame, so no one frame may supply most of them.
    pub fn varies_frame(name: &str) -> bool {
        STANDARD_KINDS[1..].contains(&name)
    }
}

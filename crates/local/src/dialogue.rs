//! Between a request and a model's tokens: the chat template and the tokenizer.

use minijinja::{Environment, ErrorKind, context};
use rewardsmith_core::{Error, Result};
use rewardsmith_models::{Part, Request};
use tokenizers::Tokenizer;

use crate::source::damaged;

pub(crate) struct Dialogue {
    tokenizer: Tokenizer,
    templates: Environment<'static>,
    /// The spellings of the special tokens, sorted.
    specials: Vec<String>,
    /// The tokens that end a reply.
    ends: Vec<u32>,
}

impl Dialogue {
    /// `edges` are the tokens that begin and end a text; they, and `ends`, end a reply.
    pub fn new(
        tokenizer: Tokenizer,
        template: Option<String>,
        edges: [Option<u32>; 2],
        mut ends: Vec<u32>,
    ) -> Result<Self> {
        let template = template
            .ok_or_else(|| Error::input("the model has no chat template").hint("use its instruction-tuned version"))?;
        let mut templates = Environment::new();
        templates.set_trim_blocks(true);
        templates.set_lstrip_blocks(true);
        templates.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        templates.add_function("raise_exception", |message: String| {
            Err::<String, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        for (name, token) in ["bos_token", "eos_token"].into_iter().zip(edges) {
            templates.add_global(name, token.and_then(|token| tokenizer.id_to_token(token)).unwrap_or_default());
        }
        templates.add_template_owned("chat", template).map_err(template_failure)?;
        let added = tokenizer.get_added_tokens_decoder().into_values();
        let mut specials: Vec<String> = added.filter(|token| token.special).map(|token| token.content).collect();
        specials.sort();
        ends.extend(edges.into_iter().flatten());
        Ok(Self { tokenizer, templates, specials, ends })
    }

    /// The prompt's tokens, up to and including `opening`, the start of the reply.
    pub fn prompt(&self, request: &Request, opening: &str) -> Result<Vec<u32>> {
        if request.parts.iter().any(|part| !matches!(part, Part::Text(_))) {
            return Err(Error::input("a `local:` model reads only text")
                .hint("serve a vision model with llama-server, Ollama or vLLM, and name it `openai:NAME@URL`"));
        }
        let turn = |role: &str, text: &str| context! { role, content => self.defused(text) };
        let examples = request.preamble.examples.iter();
        let messages: Vec<_> = (request.preamble.system.iter().map(|system| turn("system", system)))
            .chain(examples.flat_map(|(user, assistant)| [turn("user", user), turn("assistant", assistant)]))
            .chain([turn("user", &request.question())])
            .collect();
        let variables = context! { messages, add_generation_prompt => true, enable_thinking => false };
        let text = self.templates.get_template("chat").and_then(|template| template.render(variables));
        self.encode(&(text.map_err(template_failure)? + &self.defused(opening)))
    }

    /// Puts a zero-width space into whatever spells a special token, so that it is read as text.
    fn defused(&self, text: &str) -> String {
        self.specials.iter().fold(text.to_owned(), |text, special| match special.char_indices().nth(1) {
            Some((second, _)) => {
                text.replace(special, &format!("{}\u{200b}{}", &special[..second], &special[second..]))
            }
            None => text,
        })
    }

    fn encode(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.tokenizer.encode_fast(text, false).map_err(damaged)?.get_ids().to_vec())
    }

    /// Tokens for `text` in the middle of a reply, where a tokenizer must add no space of its own.
    pub fn continuation(&self, text: &str) -> Result<Vec<u32>> {
        const ANCHOR: &str = "\u{1}";
        let (anchor, both) = (self.encode(ANCHOR)?, self.encode(&format!("{ANCHOR}{}", self.defused(text)))?);
        both.strip_prefix(anchor.as_slice()).map_or_else(|| self.encode(text), |tokens| Ok(tokens.to_vec()))
    }

    /// The text that `tokens[1..]` add to `tokens[0]`, without which a leading space could be lost.
    pub fn text_after_first(&self, tokens: &[u32]) -> Result<String> {
        let decode = |tokens| self.tokenizer.decode(tokens, false).map_err(damaged);
        let (first, all) = (decode(&tokens[..1])?, decode(tokens)?);
        Ok(all.strip_prefix(&first).unwrap_or(&all).to_owned())
    }

    pub fn ends_reply(&self, token: u32) -> bool {
        self.ends.contains(&token)
    }
}

fn template_failure(error: minijinja::Error) -> Error {
    Error::input(format!("the model's chat template failed: {error}"))
        .hint("change the prompt's turns, or use another model")
}

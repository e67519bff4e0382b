use std::fmt;
use std::str::FromStr;

use rewardsmith_core::{Error, Result, suggest};
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    /// An embedded chat model.
    Local,
    /// An embedded entailment model.
    Nli,
}

const PROVIDERS: [(&str, Provider); 5] = [
    ("openai", Provider::OpenAi),
    ("anthropic", Provider::Anthropic),
    ("gemini", Provider::Gemini),
    ("local", Provider::Local),
    ("nli", Provider::Nli),
];

impl Provider {
    pub fn name(self) -> &'static str {
        PROVIDERS[self as usize].0
    }

    pub fn is_embedded(self) -> bool {
        matches!(self, Self::Local | Self::Nli)
    }
}

/// A model as a user names it: `provider:name[@url]`.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelSpec {
    pub provider: Provider,
    pub name: String,
    pub url: Option<Url>,
}

impl FromStr for ModelSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORM: &str =
            "write `provider:name[@url]`, such as `openai:gpt-5.1` or `openai:Qwen3-8B@http://127.0.0.1:8000/v1`";
        // Names can hold `@` themselves. Messages leave the URL out, as it may hold a secret.
        let (named, url) = match text.find("://").and_then(|scheme| text[..scheme].rsplit_once('@')) {
            Some((named, _)) => (named.trim(), Some(text[named.len() + 1..].trim())),
            None if text.contains("://") => {
                return Err(Error::input("the model has a URL but no `@` before it").hint(FORM));
            }
            None => (text.trim(), None),
        };
        let (provider, name) = named.split_once(':').unwrap_or((named, ""));
        let Some((_, provider)) = PROVIDERS.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(provider)) else {
            let names = PROVIDERS.iter().map(|(name, _)| *name).chain(["grammar"]);
            return Err(Error::input(format!("`{named}` names no provider"))
                .hint(format!("{}; {FORM}", suggest(provider, names))));
        };
        let name = name.trim();
        if name.is_empty() || name.ends_with('@') || name.contains(char::is_control) {
            return Err(Error::input(format!("`{named}` names no model")).hint(FORM));
        }
        let is_address = |rest: &str| rest.contains([':', '/']) || rest == "localhost";
        if !provider.is_embedded()
            && name.rsplit_once('@').is_some_and(|(before, rest)| !before.is_empty() && is_address(rest))
        {
            return Err(Error::input(format!("the address of `{named}` has no scheme"))
                .hint("start it with `http://` or `https://`"));
        }
        let url = url
            .map(|url| {
                Url::parse(url)
                    .map_err(|error| Error::input(format!("the URL of `{named}` is not valid: {error}")).hint(FORM))
            })
            .transpose()?;
        if let Some(url) = &url {
            if provider.is_embedded() || !["http", "https"].contains(&url.scheme()) {
                return Err(Error::input(format!("`{named}` cannot take this URL"))
                    .hint("only `openai`, `anthropic` and `gemini` models take an `http(s)` URL"));
            }
            if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
                return Err(Error::input(format!("the URL of `{named}` holds a password or a query"))
                    .hint("put the key in a variable and name it with `key_env`"));
            }
        }
        Ok(Self { provider, name: name.to_owned(), url })
    }
}

/// Without the URL, which stays out of releases.
impl fmt::Display for ModelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.provider.name(), self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_may_hold_colons_and_at_signs() {
        let spec: ModelSpec = "openai:@cf/qwen3:8b@http://127.0.0.1:1/v1".parse().unwrap();
        assert_eq!((spec.name.as_str(), spec.url.unwrap().as_str()), ("@cf/qwen3:8b", "http://127.0.0.1:1/v1"));
    }

    #[test]
    fn mistakes_get_advice_and_secrets_are_not_echoed() {
        let error = |text: &str| text.parse::<ModelSpec>().unwrap_err();
        assert!(error("opnai:gpt").hint.unwrap().contains("did you mean `openai`"));
        assert!(error("openai:m@localhost:8000/v1").message.contains("no scheme"));
        assert!(!format!("{:?}", error("openai:m@http://me:secret@127.0.0.1/v1")).contains("secret"));
    }
}

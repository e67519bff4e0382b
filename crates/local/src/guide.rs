//! Keeps a reply inside a flat JSON schema: the fixed text is written for the model, which chooses only the values.

use serde_json::Value;

/// Bounded integers with at most this many values are chosen among.
const MAX_CHOICES: i64 = 1000;

pub(crate) struct Guide(Vec<Step>);

enum Step {
    /// One of these texts, each of which ends with the punctuation after its value.
    Choice(Vec<String>),
    /// The inside of a string, up to its closing quote.
    Text,
    Number {
        whole: bool,
    },
}

/// What can follow the reply so far.
#[derive(Debug, PartialEq)]
pub(crate) enum Next {
    /// Every continuation starts with this, which may be nothing.
    Text(String),
    End,
}

impl Guide {
    /// `None` unless the schema is an object of strings, numbers, booleans and enumerations.
    pub fn of(schema: &Value) -> Option<Self> {
        let fields = schema["properties"].as_object().filter(|fields| !fields.is_empty())?;
        let fixed = |text: String| Step::Choice(vec![text]);
        let mut steps = vec![fixed("{".into())];
        for (position, (name, field)) in fields.iter().enumerate() {
            let after = if position + 1 == fields.len() { "}" } else { ", " };
            steps.push(fixed(format!("{}: ", Value::from(name.as_str()))));
            match (choices(field), field["type"].as_str()) {
                (Some(values), _) => {
                    steps.push(Step::Choice(values.iter().map(|value| format!("{value}{after}")).collect()))
                }
                (None, Some("string")) => steps.extend([fixed("\"".into()), Step::Text, fixed(format!("\"{after}"))]),
                (None, Some(kind @ ("integer" | "number"))) => {
                    steps.extend([Step::Number { whole: kind == "integer" }, fixed(after.into())]);
                }
                _ => return None,
            }
        }
        Some(Self(steps))
    }

    /// `None` if no reply that fits the schema starts with `reply`.
    pub fn after(&self, reply: &str) -> Option<Next> {
        let (mut rest, mut forced) = (reply, String::new());
        for step in &self.0 {
            let length = match step {
                Step::Choice(options) => match options.iter().find(|option| rest.starts_with(*option)) {
                    Some(option) => option.len(),
                    None => {
                        let open: Vec<&str> = options.iter().filter_map(|option| option.strip_prefix(rest)).collect();
                        forced.push_str(open.iter().copied().reduce(common_start)?);
                        if open.len() > 1 {
                            return Some(Next::Text(forced));
                        }
                        rest.len()
                    }
                },
                Step::Text => text_length(rest)?,
                Step::Number { whole } => number_length(rest, *whole)?,
            };
            rest = &rest[length..];
            if rest.is_empty() && !matches!(step, Step::Choice(_)) {
                return Some(Next::Text(forced));
            }
        }
        rest.is_empty().then_some(if forced.is_empty() { Next::End } else { Next::Text(forced) })
    }
}

fn choices(field: &Value) -> Option<Vec<Value>> {
    match field["type"].as_str() {
        _ if field["enum"].is_array() => field["enum"].as_array().filter(|values| !values.is_empty()).cloned(),
        Some("boolean") => Some(vec![true.into(), false.into()]),
        Some("integer") => {
            let (low, high) = (field["minimum"].as_i64()?, field["maximum"].as_i64()?);
            (0..MAX_CHOICES).contains(&high.checked_sub(low)?).then(|| (low..=high).map(Value::from).collect())
        }
        _ => None,
    }
}

fn common_start<'a>(a: &'a str, b: &'a str) -> &'a str {
    &a[..a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()]
}

/// Up to the closing quote, or all of `text`. `None` if it holds what a JSON string cannot.
fn text_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    for (at, c) in text.char_indices() {
        match c {
            '"' if !escaped => return Some(at),
            _ if c.is_control() || (escaped && !"\"\\/nt".contains(c)) => return None,
            _ => escaped = c == '\\' && !escaped,
        }
    }
    Some(text.len())
}

/// The length of the number that `text` starts with, or all of it if that is the beginning of one.
fn number_length(text: &str, whole: bool) -> Option<usize> {
    let length = text.find(|c: char| !(c.is_ascii_digit() || c == '-' || (c == '.' && !whole))).unwrap_or(text.len());
    let is_number = |text: &str| text.len() < 18 && text.parse::<serde_json::Number>().is_ok();
    (is_number(&text[..length]) || (length == text.len() && is_number(&format!("{text}0")))).then_some(length)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_values_are_left_to_the_model() {
        let fields = json!({"why": {"type": "string"}, "n": {"type": "integer", "minimum": 1, "maximum": 10},
            "p": {"type": "number"}, "same": {"enum": ["yes", "no"]}});
        let guide = Guide::of(&json!({"properties": fields})).unwrap();
        let check = |reply: &str, forced: Option<&str>| {
            assert_eq!(guide.after(reply), forced.map(|text| Next::Text(text.to_owned())), "{reply}");
        };
        check("", Some(r#"{"why": ""#));
        check(r#"{"why": "a \"b\" é"#, Some(""));
        check("{\"why\": \"a\n", None);
        check(r#"{"why": "a\x"#, None);
        check(r#"{"why": "a.""#, Some(r#", "n": "#));
        check(r#"{"why": "a", "n": 1"#, Some(""));
        check(r#"{"why": "a", "n": 11"#, None);
        check(r#"{"why": "a", "n": 2"#, Some(r#", "p": "#));
        check(r#"{"why": "a", "n": 2, "p": 0."#, Some(""));
        check(r#"{"why": "a", "n": 2, "p": 0.,"#, None);
        check(r#"{"why": "a", "n": 2, "p": -0.5,"#, Some(r#" "same": ""#));
        check(r#"{"why": "a", "n": 2, "p": 1, "same": "y"#, Some(r#"es"}"#));
        check(r#"{"why": "a", "n": 2, "p": 1, "same": "no"} "#, None);
        assert_eq!(guide.after(r#"{"why": "a", "n": 2, "p": 1, "same": "no"}"#), Some(Next::End));
        assert!(Guide::of(&json!({"properties": {"list": {"type": "array"}}})).is_none());
    }
}

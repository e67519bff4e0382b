//! Reading scores from replies. What is unclear is no score.

use std::sync::LazyLock;

use regex::Regex;
use rewardsmith_models::{Unusable, json_reply};
use serde::{Deserialize, Serialize};

use crate::question::Ask;

/// What one reply holds. Servers and programs are recorded in this form, as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reading {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub curve: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_probability: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub success_curve: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsupported: bool,
}

impl Reading {
    pub fn from_json(text: &str, ask: Ask) -> Result<Self, Unusable> {
        let reading: Self = serde_json::from_str(text).map_err(|_| Unusable::Invalid)?;
        match ask {
            _ if reading.error.is_some() || reading.unsupported => Ok(reading),
            Ask::Value if reading.score.is_some() => Ok(Self { curve: Vec::new(), ..reading }),
            Ask::Values(count) if reading.curve.len() == count => Ok(Self { score: None, ..reading }),
            Ask::Subtask => Ok(Self { unsupported: reading.text.is_none(), ..reading }),
            _ => Err(Unusable::Invalid),
        }
    }

    pub fn value(&self, place: usize) -> Option<f64> {
        self.score.or(self.curve.get(place).copied())
    }

    pub fn success(&self, place: usize) -> Option<f64> {
        if self.score.is_some() { self.success_probability } else { self.success_curve.get(place).copied() }
    }

    pub fn within(self, scale: Option<[f64; 2]>) -> Result<Self, Unusable> {
        let is_probable =
            self.success_probability.iter().chain(&self.success_curve).all(|p| fits(*p, Some([0.0, 1.0])));
        let is_on_scale = self.score.iter().chain(&self.curve).all(|value| fits(*value, scale));
        if is_probable && is_on_scale { Ok(self) } else { Err(Unusable::OutOfRange) }
    }
}

/// Single-precision arithmetic can overshoot an end by a hair.
pub(crate) fn fits(value: f64, scale: Option<[f64; 2]>) -> bool {
    let is_inside = |[low, high]: [f64; 2]| (low - (high - low) * 1e-6..=high + (high - low) * 1e-6).contains(&value);
    value.is_finite() && scale.is_none_or(is_inside)
}

const NUMBER: &str = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)";

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap_or_else(|error| unreachable!("{error}"))
}

/// The one number that all `candidates` agree on.
fn agreed(mut candidates: impl Iterator<Item = Option<f64>>) -> Result<f64, Unusable> {
    let first = candidates.next().flatten().ok_or(Unusable::Invalid)?;
    candidates.all(|other| other == Some(first)).then_some(first).ok_or(Unusable::Invalid)
}

/// The number after `ANSWER:`, else after a word such as `score`, else the reply itself. `3 or 4`, and a fraction of
/// anything but `top`, are no answer.
pub(crate) fn number(text: &str, top: Option<f64>) -> Result<f64, Unusable> {
    static FORMS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let value = format!(r"({NUMBER})[ %*]*(?:(?:/|out of) *(\d+)|((?:-|–|to|or|and) *{NUMBER}|[,e]-?\d))?");
        let after = |words: &str| regex(&format!(r#"(?i)(?:{words})(?: is)?[\s:=*_"'`>]*{value}"#));
        [after("answer"), after("score|rating|reward|progress"), regex(&format!(r"^[\s*`]*{value}[\s.*`]*$"))]
    });
    let form = FORMS.iter().find(|form| form.is_match(text)).ok_or(Unusable::Invalid)?;
    agreed(form.captures_iter(text).map(|found| {
        let is_of_top = found.get(2).is_none_or(|whole| top.is_some() && whole.as_str().parse().ok() == top);
        found[1].parse().ok().filter(|_| is_of_top && found.get(3).is_none())
    }))
}

/// The first group of the user's pattern.
pub(crate) fn matched(text: &str, pattern: &Regex) -> Result<f64, Unusable> {
    agreed(pattern.captures_iter(text).map(|found| found.get(1)?.as_str().trim().parse().ok()))
}

/// A list of exactly `count` numbers, the last `ANSWER` onward.
pub(crate) fn numbers(text: &str, count: usize) -> Result<Vec<f64>, Unusable> {
    let from = text.to_ascii_lowercase().rfind("answer:").unwrap_or(0);
    json_reply::<Vec<f64>>(&text[from..].replace('%', ""))
        .and_then(|list| (list.len() == count).then_some(list).ok_or(Unusable::Invalid))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clear_score_is_read_however_it_is_dressed() {
        let clear = [
            "ANSWER: 4",
            "**Answer:** 4.",
            "A score of 2 is too low.\nanswer: 4/5",
            "{\"score\": 4}",
            " 4.\n",
            "<score>+4%</score>",
            "Score: 4 out of 5",
        ];
        clear.into_iter().for_each(|text| assert_eq!(number(text, Some(5.0)), Ok(4.0), "{text}"));
        assert_eq!(numbers("frames [1] and [2]\nANSWER: [0%, 55.5%]", 2), Ok(vec![0.0, 55.5]));
    }

    #[test]
    fn an_unclear_score_is_none() {
        let unclear = [
            "between 3 and 4",
            "ANSWER: 3 or 4",
            "ANSWER: 3-4",
            "ANSWER: 4/10",
            "ANSWER: <1-5>",
            "ANSWER: 3,5",
            "ANSWER: 1\nANSWER: 5",
            "I see 2 cups",
        ];
        unclear.into_iter().for_each(|text| assert_eq!(number(text, Some(5.0)), Err(Unusable::Invalid), "{text}"));
        assert_eq!(numbers("[1, 2, 3]", 2), Err(Unusable::Invalid));
        assert_eq!(Reading::from_json("{\"score\": null}", Ask::Value), Err(Unusable::Invalid));
    }
}

//! English spelling rules for plurals and verb forms.

use std::collections::BTreeMap;

/// The forms of a verb. One spelling can be several of them, as "put" is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Base,
    Third,
    Gerund,
    Participle,
}

fn is_vowel(c: char) -> bool {
    "aeiou".contains(c)
}

/// The stem of a word that ends in a consonant and "y".
fn before_y(word: &str) -> Option<&str> {
    word.strip_suffix('y').filter(|stem| !stem.ends_with(is_vowel))
}

pub(crate) fn plural(word: &str) -> String {
    if let Some(stem) = before_y(word) {
        format!("{stem}ies")
    } else if let Some(stem) = word.strip_suffix("ife") {
        format!("{stem}ives")
    } else if ["lf", "af", "arf"].iter().any(|end| word.ends_with(end)) {
        format!("{}ves", &word[..word.len() - 1])
    } else if ["s", "x", "ch", "sh", "ato", "go"].iter().any(|end| word.ends_with(end)) && word != "lego" {
        format!("{word}es")
    } else {
        format!("{word}s")
    }
}

pub(crate) fn looks_plural(word: &str) -> bool {
    word.len() > 3 && word.ends_with('s') && !["ss", "us", "is"].iter().any(|end| word.ends_with(end))
}

/// A rough stem, enough to see that "stirrer", "stirring" and "stirs" are related.
pub(crate) fn stem(word: &str) -> &str {
    let endings = ["ations", "ation", "ing", "ers", "ies", "ed", "er", "es", "ly", "s", "e", "y"];
    let cut = endings.iter().find_map(|end| word.strip_suffix(end).filter(|stem| stem.len() > 2)).unwrap_or(word);
    match cut.as_bytes() {
        [.., a, b] if a == b && a.is_ascii() => &cut[..cut.len() - 1],
        _ => cut,
    }
}

/// The verb with its last consonant doubled, where a suffix calls for that.
fn doubled(verb: &str) -> String {
    const STRESSED_LAST: &[&str] =
        &["transfer", "unzip", "unplug", "unwrap", "uncap", "recap", "unclip", "unpin", "unknot", "reset", "upset"];
    let short = verb.chars().filter(|&c| is_vowel(c)).count() == 1 || STRESSED_LAST.contains(&verb);
    let mut letters = verb.chars().rev();
    match (letters.next(), letters.next()) {
        (Some(last), Some(vowel)) if short && is_vowel(vowel) && !"aeiouwxy".contains(last) => format!("{verb}{last}"),
        _ => verb.to_owned(),
    }
}

/// Inflects the first word of `phrase`. `irregular` lists participles, each before any different past tense.
pub(crate) fn conjugate(phrase: &str, form: Form, irregular: &BTreeMap<String, String>) -> String {
    let (verb, rest) = phrase.split_at(phrase.find(' ').unwrap_or(phrase.len()));
    let silent_e = verb.strip_suffix('e');
    let inflected = match form {
        Form::Base => verb.to_owned(),
        Form::Third => plural(verb),
        Form::Gerund => match (verb.strip_suffix("ie"), silent_e) {
            (Some(stem), _) => format!("{stem}ying"),
            (_, Some(stem)) if !stem.ends_with('e') => format!("{stem}ing"),
            _ => format!("{}ing", doubled(verb)),
        },
        Form::Participle => match (irregular.get(verb), before_y(verb), silent_e) {
            (Some(forms), ..) => forms.split(',').next().unwrap_or(forms).to_owned(),
            (_, Some(stem), _) => format!("{stem}ied"),
            (_, _, Some(stem)) => format!("{stem}ed"),
            _ => format!("{}ed", doubled(verb)),
        },
    };
    inflected + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_rules() {
        let regular = BTreeMap::new();
        for (verb, gerund, participle) in [
            ("flip over", "flipping over", "flipped over"),
            ("open", "opening", "opened"),
            ("untie", "untying", "untied"),
            ("dry", "drying", "dried"),
            ("transfer", "transferring", "transferred"),
        ] {
            assert_eq!(conjugate(verb, Form::Gerund, &regular), gerund);
            assert_eq!(conjugate(verb, Form::Participle, &regular), participle);
        }
        assert_eq!(["knife", "shelf", "box", "berry"].map(plural), ["knives", "shelves", "boxes", "berries"]);
    }
}

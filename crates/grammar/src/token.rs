//! Splits text into words and fixed phrases, each with its possible senses.

use std::ops::Range;

use crate::inflect::looks_plural;
use crate::lexicon::Lexicon;
use crate::sense::{Count, Function, Relation, Sense, UNITS};

#[derive(Clone, Debug)]
pub(crate) struct Token {
    /// In lower case, with one space between the words of a phrase.
    pub word: String,
    pub bytes: Range<usize>,
    pub sense: Sense,
}

impl Token {
    pub fn is(&self, function: Function) -> bool {
        self.sense.function == Some(function)
    }

    pub fn is_any(&self, functions: &[Function]) -> bool {
        self.sense.function.is_some_and(|function| functions.contains(&function))
    }

    /// Whether a noun phrase surely starts here.
    pub fn opens_mention(&self) -> bool {
        use Function::*;
        self.is_any(&[The, A, Its, It, Them, Other, Vague]) || self.sense.count.is_some()
    }

    /// An unknown word in "-ly".
    pub fn is_adverb(&self) -> bool {
        self.sense.is_unknown() && self.word.len() > 5 && self.word.ends_with("ly") && !self.word.ends_with("mbly")
    }

    /// A word such as "sliding" or "canned", which a noun is likely to follow.
    pub fn is_modifier(&self) -> bool {
        !self.sense.opaque
            && self.sense.thing.is_none()
            && (self.word.len() > 4 && self.word.ends_with("ed")
                || self.word.len() > 5 && self.word.ends_with("ing")
                || self.sense.state.is_some())
    }

    pub fn is_limb(&self) -> bool {
        self.is_among(&["hand", "hands", "arm", "arms", "gripper", "grippers", "end effector"])
    }

    pub fn is_unit(&self) -> bool {
        let word = self.word.strip_suffix('s').unwrap_or(&self.word);
        ["degree", "time", "second", "turn", "step", "inche"].contains(&word)
            || UNITS.iter().any(|unit| unit.split([',', '|']).any(|name| name.trim() == word))
    }

    pub fn is_among(&self, words: &[&str]) -> bool {
        words.contains(&self.word.as_str())
    }
}

/// Words and punctuation marks. Hyphens and quotes only separate; "n't" and "'s" are words of their own.
fn split(text: &str) -> Vec<(String, Range<usize>)> {
    let mut words = Vec::new();
    let mut start = None;
    let mut previous = ' ';
    let mut chars = text.char_indices().chain([(text.len(), ' ')]).peekable();
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map_or(' ', |&(_, c)| c);
        let apostrophe = matches!(c, '\'' | '’') && previous.is_alphanumeric() && next.is_alphabetic();
        let decimal = matches!(c, '.' | '/') && previous.is_ascii_digit() && next.is_ascii_digit();
        if c.is_alphanumeric() || apostrophe || decimal {
            start.get_or_insert(at);
        } else {
            if let Some(start) = start.take() {
                push_word(&mut words, text, start..at);
            }
            if matches!(c, '\'' | '’') && previous == 's' && next == ' ' {
                words.push(("'s".to_owned(), at..at + c.len_utf8()));
            } else if ",.;:!?/&()—".contains(c) {
                words.push((c.to_string(), at..at + c.len_utf8()));
            }
        }
        previous = c;
    }
    words
}

fn push_word(words: &mut Vec<(String, Range<usize>)>, text: &str, bytes: Range<usize>) {
    let word = &text[bytes.clone()];
    let Some(apostrophe) = word.find(['\'', '’']) else { return words.push((word.to_lowercase(), bytes)) };
    let negative = word[..apostrophe].ends_with(['n', 'N']) && word.ends_with(['t', 'T']);
    let cut = bytes.start + apostrophe - usize::from(negative);
    for part in [bytes.start..cut, cut..bytes.end].into_iter().filter(|part| !part.is_empty()) {
        words.push((text[part.clone()].to_lowercase().replace('’', "'"), part));
    }
}

/// The spelling under which the lexicon files a word or phrase.
pub(crate) fn key(phrase: &str) -> String {
    let phrase = phrase.trim();
    if phrase.bytes().all(|byte| byte.is_ascii_lowercase()) || phrase.starts_with('\'') || phrase == "n't" {
        return phrase.to_owned();
    }
    split(phrase).into_iter().map(|(word, _)| word).collect::<Vec<_>>().join(" ")
}

pub(crate) fn tokenize(lexicon: &Lexicon, text: &str) -> Vec<Token> {
    let words = split(text);
    let mut tokens: Vec<Token> = Vec::with_capacity(words.len());
    let mut at = 0;
    while at < words.len() {
        let mut found = (1, words[at].0.clone(), single(lexicon, &words[at].0));
        let mut phrase = String::new();
        for (length, (word, _)) in words[at..].iter().take(lexicon.longest_phrase(&words[at].0)).enumerate() {
            if length > 0 {
                phrase.push(' ');
            }
            phrase.push_str(word);
            let next = words.get(at + length + 1).map_or("", |(word, _)| word);
            let sense = (length > 0).then(|| lexicon.get(&phrase)).flatten();
            if let Some(sense) = sense.filter(|sense| holds(lexicon, &phrase, sense, tokens.last(), next)) {
                found = (length + 1, phrase.clone(), sense);
            }
        }
        let (length, word, sense) = found;
        tokens.push(Token { word, bytes: words[at].1.start..words[at + length - 1].1.end, sense });
        at += length;
    }
    (0..tokens.len()).for_each(|at| disambiguate(&mut tokens, at));
    tokens
}

/// Whether the words of `phrase` belong together here.
fn holds(lexicon: &Lexicon, phrase: &str, sense: &Sense, previous: Option<&Token>, next: &str) -> bool {
    let following = lexicon.sense(next);
    let determined = previous.is_some_and(|token| token.is_any(&[Function::The, Function::A, Function::Its]));
    let modified = previous.is_some_and(|token| token.sense.quality.is_some() && !token.sense.manner);
    match phrase {
        "at the end" | "in the end" | "by the end" => next != "of",
        "on top" => following.side.is_none() && (next.is_empty() || !following.is_nominal()),
        "a little" | "a bit" | "a touch" => {
            next != "of" && following.thing.is_none() && (following.quality.is_none() || following.manner)
        }
        "the goal is" | "goal is" | "your goal is" => previous.is_none_or(|token| token.sense.relation.is_none()),
        "in two" => !following.plural && following.quality.is_none(),
        "up to" | "over to" => previous.is_none_or(|token| token.sense.verb.is_none()),
        // "The light on the desk" has no verb, and "turn over to the left" and "press down on" lose nothing.
        _ if sense.verb.is_some() && sense.thing.is_none() && sense.function.is_none() => {
            let passive_place = ["on", "off", "out", "in"].iter().any(|end| phrase.ends_with(end))
                && (next == "of"
                    || (sense.verb.is_some_and(|verb| !verb.base && verb.participle)
                        && next == "the"
                        && previous.is_some_and(|token| token.is(Function::Be))));
            !(determined || modified || passive_place)
        }
        _ => true,
    }
}

fn single(lexicon: &Lexicon, word: &str) -> Sense {
    let function = |function| Sense { function: Some(function), ..Sense::default() };
    match word {
        "," | "(" | ")" | "—" => function(Function::Comma),
        "." | ";" | ":" | "!" | "?" => function(Function::Stop),
        _ => lexicon.get(word).unwrap_or_else(|| {
            let number = word.starts_with(|c: char| c.is_ascii_digit()).then(|| word.parse().ok()).flatten();
            Sense { count: number.map(Count::Exactly), plural: looks_plural(word), ..Sense::default() }
        }),
    }
}

/// Settles the few common words whose neighbours tell their sense.
fn disambiguate(tokens: &mut [Token], at: usize) {
    use Function::*;
    let (previous, token, next) = (at.checked_sub(1).map(|at| &tokens[at]), &tokens[at], tokens.get(at + 1));
    let after = |functions: &[Function]| previous.is_some_and(|token| token.is_any(functions));
    let before = |functions: &[Function]| next.is_some_and(|token| token.is_any(functions));
    let determined = after(&[The, A, Its, Possessive]) && previous.is_some_and(|token| token.word != "this");
    let modified = previous.is_some_and(|token| token.sense.side.is_some() || token.sense.quality.is_some());
    let ends = next.is_none() || before(&[Comma, Stop, And, Then]);
    let opens = next.is_some_and(Token::opens_mention);
    let sense = token.sense;
    if sense.opaque {
        return;
    }
    let function = |function| Sense { function: Some(function), ..Sense::default() };
    let content = Sense { function: None, ..sense };
    let next_relation = next.and_then(|token| token.sense.relation);
    tokens[at].sense = match token.word.as_str() {
        "can" if after(&[You]) || before(&[You]) && !determined && !modified => function(Modal),
        "'s" if after(&[It, That, There, Filler]) => function(Be),
        "that"
            if next.is_some_and(|token| token.sense.is_nominal() && token.sense.function.is_none())
                && previous.is_none_or(|token| token.sense.thing.is_none()) =>
        {
            function(The)
        }
        "once" if ends || next_relation.is_some() && at > 0 => {
            Sense { count: Some(Count::Times(1)), ..Sense::default() }
        }
        "next" if determined => function(Other),
        "next" if next_relation.is_none() => function(Then),
        "second" | "third" if at == 0 || after(&[Comma, Stop, And]) => function(Then),
        "first" | "last" if determined => Sense::default(),
        "after" | "before" if ends => function(if token.word == "after" { Then } else { First }),
        "right"
            if !determined
                && !modified
                && previous.is_none_or(|token| token.sense.relation.is_none())
                && next_relation.is_some_and(Relation::is_definite)
                && next.is_some_and(|token| token.word != "by") =>
        {
            function(Filler)
        }
        "left" if previous.is_some_and(|token| token.is_among(&["have", "has", "having"])) && opens => {
            Sense { relation: Some(Relation::From), ..Sense::default() }
        }
        "left"
            if (after(&[Be])
                || previous.is_some_and(|token| token.sense.plural || token.word == "nothing")
                    && next_relation.is_some_and(Relation::is_support))
                && !before(&[Of]) =>
        {
            function(Light)
        }
        "back"
            if !determined
                && !modified
                && !before(&[Of])
                && previous.is_none_or(|token| token.sense.relation.is_none())
                && (ends || next_relation.is_some() || opens || next.is_some_and(|token| token.sense.direction)) =>
        {
            Sense { function: Some(Particle), ..sense }
        }
        "near" if determined => Sense { relation: None, ..sense },
        "round" | "opposite" | "inside" | "outside" if determined => Sense { relation: None, ..sense },
        "round" if !opens => Sense { relation: None, ..sense },
        "form" if !opens || at == 0 => Sense { relation: None, ..sense },
        "form" => Sense { verb: None, ..sense },
        "go" if !after(&[Modal]) && next.is_some_and(|token| token.sense.side.is_some()) => sense,
        "just" | "only"
            if !after(&[The])
                && next.is_some_and(|token| token.sense.verb.is_some_and(|verb| verb.base))
                && (at == 0 || after(&[Stop, And, Comma, Then, You])) =>
        {
            function(Filler)
        }
        "but" if tokens[..at].iter().rev().take(3).any(|token| token.sense.count == Some(Count::All)) && opens => {
            function(Except)
        }
        "for"
            if opens
                && tokens[..at].iter().any(|token| {
                    ["swap", "exchang", "trad", "substitut"].iter().any(|verb| token.word.starts_with(verb))
                }) =>
        {
            Sense { relation: Some(Relation::With), ..Sense::default() }
        }
        "nearest" | "closest" if before(&[The, Its, You]) => {
            Sense { relation: Some(Relation::Near), ..Sense::default() }
        }
        "go" if next_relation.is_none() || after(&[Modal]) => {
            function(if after(&[Modal]) && next.is_none_or(|token| token.sense.verb.is_none()) { Be } else { Light })
        }
        "gone" | "went" => function(Be),
        "hold" if after(&[Modal]) && !(at > 1 && tokens[at - 2].is(You)) => function(Contain),
        "rest" | "stand" if after(&[Modal]) && !opens => function(Posture),
        "rest" if !determined && opens => Sense { verb: tokens[at].sense.verb, ..function(Light) },
        "make" | "get" if after(&[You]) && at < 3 => function(Light),
        "bear" if !after(&[Modal]) => content,
        "leaves" if determined || modified => content,
        "ends" if determined || modified || previous.is_some_and(|token| token.sense.count.is_some()) => content,
        _ if determined && token.is_any(&[Light, Use, Posture, Contain]) => content,
        _ => sense,
    };
}

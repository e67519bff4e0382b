//! Judges the form of a candidate, apart from its meaning.

use rewardsmith_core::text::words;

use crate::chunk::Mood;
use crate::content::same_word;
use crate::reading::Reading;
use crate::sense::Function::*;
use crate::token::Token;

/// Words of a model that talks about the job and does not do it.
const CHATTER: &[&str] = &[
    "paraphrase",
    "paraphrased",
    "rephrase",
    "rephrased",
    "rewrite",
    "rewritten",
    "reworded",
    "sentence",
    "instruction",
    "instructions",
    "synonym",
    "synonyms",
    "original",
    "version",
    "here is",
    "here s",
    "here are",
    "sure thing",
    "certainly",
    "sorry",
    "as an ai",
    "assistant",
    "for example",
    "in other words",
    "output",
    "answer",
    "translation",
    "step 1",
    "option",
    "let me",
    "i hope",
    "i think",
    "i m not",
    "meaning",
    "user",
    "prompt",
];

impl Reading<'_> {
    /// The sentence with its content taken out: "X should end up P".
    pub fn template(&self) -> String {
        let mut slots: Vec<&str> = self
            .tokens
            .iter()
            .map(|token| {
                if token.sense.function.is_some() || token.sense.neutral || token.word == "to" {
                    token.word.as_str()
                } else {
                    "W"
                }
            })
            .collect();
        for act in &self.acts {
            let named = act
                .objects
                .iter()
                .filter(|&&id| !self.mentions[id].pronoun)
                .map(|&id| (self.mentions[id].span.clone(), "X"));
            let verbs = act
                .verb
                .iter()
                .flat_map(|verb| [Some(verb.token), verb.particle])
                .flatten()
                .map(|at| (at..at + 1, if act.stated { "P" } else { "V" }));
            let places = act.places.iter().map(|place| &place.span).chain(&act.details).map(|span| (span.clone(), "P"));
            named.chain(verbs).chain(places).for_each(|(span, slot)| slots[span].fill(slot));
        }
        self.scenery.iter().for_each(|&(_, id)| slots[self.mentions[id].span.clone()].fill("X"));
        slots.retain(|slot| !["the", "a", "an", ".", ","].contains(slot));
        for slot in &mut slots {
            *slot = match *slot {
                "are" => "is",
                "them" | "they" => "it",
                "ends up" => "end up",
                "needs to" => "need to",
                slot => slot,
            };
        }
        slots.dedup();
        slots.join(" ")
    }

    /// The tokens that are neither articles nor punctuation.
    fn words(&self) -> Vec<&Token> {
        self.tokens.iter().filter(|token| !token.is_any(&[The, A, Comma, Stop])).collect()
    }

    fn is_command(&self) -> bool {
        self.doubts.is_empty()
            && self.acts.iter().all(|act| act.aside || !act.stated)
            && !self.has(&[Be, Modal, Light, So, Contain])
    }
}

pub(crate) fn wrong_kind(original: &Reading, candidate: &Reading, kind: &str) -> Option<&'static str> {
    let (ours, theirs) = (original.words(), candidate.words());
    let parsed = original.problem().is_none() && candidate.problem().is_none();
    let class = |token: &Token| (token.sense.function, token.sense.relation.is_some());
    let same_shape = ours.len() == theirs.len()
        && ours
            .iter()
            .zip(&theirs)
            .all(|(a, b)| a.word == b.word || class(a) == class(b) && !ours.iter().any(|own| own.word == b.word));
    match kind {
        "lexical"
            if theirs.iter().all(|token| ours.iter().any(|own| own.word == token.word))
                && ours.len() == theirs.len() =>
        {
            Some("it changes no word")
        }
        "lexical" if parsed && original.is_command() && candidate.is_goal() => {
            Some("it states a goal, where only words should change")
        }
        "syntactic" if same_shape => Some("it keeps the structure of the original"),
        "action_goal" if original.is_command() && candidate.is_command() => Some("it is still a command"),
        "action_goal" if parsed && original.is_goal() && candidate.is_goal() => Some("it still states the goal"),
        _ => None,
    }
}

/// Whether the two texts have the same telling words in the same order, but for the place of their first verb.
/// It needs no parse: "put X or Y into Z" and "make sure X or Y is placed in Z" pass.
pub(crate) fn keeps_words(original: &Reading, candidate: &Reading) -> bool {
    const FRAMING: &[&str] = &["make sure", "ensure", "see to it", "like", "your", "job", "task"];
    fn telling<'a>(reading: &'a Reading) -> (Option<usize>, Vec<&'a Token>) {
        let tokens = &reading.tokens;
        let is_framing = |at: usize| {
            let before_verb =
                || tokens.get(at + 1).is_some_and(|next| next.sense.verb.is_some() && !next.sense.is_nominal());
            tokens[at].is_any(&[The, A, Comma, Stop, Filler, You, Modal, Be, That])
                || tokens[at].is_among(FRAMING)
                || tokens[at].word == "to" && before_verb()
        };
        let mut words: Vec<&Token> = (0..tokens.len()).filter(|at| !is_framing(*at)).map(|at| &tokens[at]).collect();
        let verb = words
            .iter()
            .position(|token| token.sense.verb.is_some_and(|verb| !verb.gerund) && !token.sense.is_nominal());
        (verb.and_then(|at| words.remove(at).sense.action()), words)
    }
    let ((action, ours), (restated, theirs)) = (telling(original), telling(candidate));
    let agree = |(a, b): (&&Token, &&Token)| {
        same_word(a, b) || a.sense.relation.is_some() && a.sense.relation == b.sense.relation
    };
    action == restated && ours.len() == theirs.len() && ours.iter().zip(&theirs).all(agree)
}

/// Whether some words are said twice in a row.
pub(crate) fn stutters(words: &[String]) -> bool {
    (1..=6).any(|size| words.windows(2 * size).any(|window| window[..size] == window[size..] && window[0] != "that"))
}

pub(crate) fn disfluent(original: &Reading, candidate: &Reading) -> Option<String> {
    let (ours, theirs) = (words(original.text), words(candidate.text));
    let has = |words: &[String], phrase: &str| {
        let phrase: Vec<&str> = phrase.split(' ').collect();
        words.windows(phrase.len()).any(|window| window == &phrase[..])
    };
    if theirs.is_empty() {
        return Some("it has no words".into());
    }
    if let Some(word) = CHATTER.iter().find(|word| {
        has(&theirs, word)
            && !has(&ours, word)
            && !(**word == "original"
                && theirs.iter().any(|word| ["position", "place", "spot"].contains(&word.as_str())))
    }) {
        return Some(format!("it talks about the job (`{word}`)"));
    }
    if let Some(mark) = candidate.text.chars().find(|&c| "\n*#`<>{}[]|=_→".contains(c) && !original.text.contains(c))
    {
        return Some(format!("it has markup (`{}`)", mark.escape_default()));
    }

    let most = |words: &[String]| {
        words.windows(3).map(|run| words.windows(3).filter(|other| *other == run).count()).max().unwrap_or(0)
    };
    let steps = original.acts.iter().map(|act| act.objects.len().max(1)).sum::<usize>();
    if theirs.len() > 3 * ours.len() + 14 {
        return Some("it is far longer than the original".into());
    }
    if stutters(&theirs) && !stutters(&ours) || most(&theirs) > most(&ours).max(steps) + 1 {
        return Some("it repeats itself".into());
    }
    if !candidate.is_english() || !original.is_english() {
        return None;
    }
    flaw(original, candidate, &theirs).map(String::from)
}

fn flaw(original: &Reading, candidate: &Reading, words: &[String]) -> Option<&'static str> {
    let tokens = candidate.words();
    let opening: Vec<&str> = words.iter().take(3).map(String::as_str).collect();
    let request =
        matches!(opening[..], ["can" | "could" | "would" | "will" | "may", "you" | "i" | "we", ..] | ["please", ..]);
    if candidate.text.contains('?') && !original.text.contains('?') && !request {
        return Some("it is a question");
    }
    let wish =
        words.iter().take(4).any(|word| ["want", "need", "like", "require", "expect", "ask"].contains(&word.as_str()));
    if matches!(opening[..], ["i" | "we" | "he" | "she" | "they", ..])
        && !wish
        && original.tokens.first().is_none_or(|token| token.word != opening[0])
    {
        return Some("it reports what someone does");
    }
    let dangles = |reading: &Reading| {
        let last = reading.tokens.iter().rfind(|token| !token.is(Stop));
        last.is_some_and(|token| {
            token.is_any(&[The, A, And, Or, Of, Modal, So, Without, Comma, Its]) && token.word != "this"
                || token.is_among(&["to", "into", "onto", "with", "from", "is", "be", "next to"])
        })
    };
    if dangles(candidate) && !dangles(original) && !candidate.has(&[Where, That]) {
        return Some("it breaks off");
    }
    let sound = original.problem().is_none();
    let verbless = !tokens.iter().any(|token| {
        token.sense.verb.is_some() && !token.sense.is_nominal()
            || token.is_any(&[Be, Modal, Light, Posture, Contain, Use])
    }) && candidate.acts.iter().all(|act| act.verb.is_none());
    let participial =
        |reading: &Reading| {
            reading.acts.iter().all(|act| {
                act.verb.as_ref().is_some_and(|verb| verb.mood == Mood::Gerund || verb.mood == Mood::Participle)
            }) && !reading.acts.is_empty()
                && !reading.has(&[Be, Modal, Light, First])
        };
    if sound
        && (verbless && !tokens.first().is_some_and(|token| token.sense.is_unknown())
            || participial(candidate) && !participial(original))
    {
        return Some("it is not a whole sentence");
    }
    let past = |reading: &Reading| {
        reading.tokens.iter().any(|token| token.is_among(&["was", "were"]))
            && !reading.has(&[That, Modal, Where])
            && reading.is_goal()
    };
    if past(candidate) && !past(original) {
        return Some("it reports what happened");
    }
    let twice = |reading: &Reading| {
        let texts: Vec<String> = reading.acts.iter().map(|act| reading.act_text(act)).collect();
        texts.iter().enumerate().any(|(at, text)| texts[..at].contains(text))
    };
    let circular = candidate.acts.len() > original.acts.len()
        && twice(candidate)
        && !twice(original)
        && !original.tokens.iter().any(|token| token.sense.count.is_some());
    let coined = tokens.iter().any(|token| {
        token.word.ends_with("ingly")
            && original.tokens.iter().any(|own| {
                own.sense.verb.is_some()
                    && !same_word(own, token)
                    && token.word.starts_with(crate::inflect::stem(&own.word))
            })
    });
    if circular { Some("it says a step twice") } else { coined.then_some("it makes up a word") }
}

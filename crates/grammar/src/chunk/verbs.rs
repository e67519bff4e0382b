//! Finds verbs, with their particles and moods.

use super::*;

impl Chunker<'_> {
    /// Whether the token at `at`, where a clause could begin, is a command's verb.
    pub fn verb_at(&self, at: usize) -> bool {
        let Some(token) = self.tokens.get(at) else { return false };
        let next = self.tokens.get(at + 1);
        let object = next.is_some_and(|t| t.is_any(&[The, A, It, Them, Its]));
        match token.sense.verb {
            Some(verb) if token.sense.is_nominal() || token.sense.quality.is_some() || token.sense.side.is_some() => {
                verb.base && next.is_some_and(|t| object || t.opens_mention())
            }
            Some(verb) => verb.base,
            None => token.sense.is_unknown() && object && !token.is_adverb(),
        }
    }

    pub(super) fn verb(&mut self) -> Option<Part> {
        let (at, token) = (self.at, &self.tokens[self.at]);
        let sense = token.sense;
        let pointing = token.is_among(&["point", "stand"]) && sense.verb.is_some() && at == 0;
        if sense.function.is_some() && !pointing {
            return None;
        }
        let mut earlier = self
            .chunks
            .iter()
            .rev()
            .filter(|chunk| !matches!(chunk.part, Part::Detail) && !chunk.is_any(&[Filler, Not]));
        let previous = earlier.next();
        let first = previous.is_none_or(|chunk| chunk.is_any(&[Stop]));
        let predicate = previous.is_some_and(|chunk| {
            chunk.is_any(&[Be, Posture]) || chunk.is_any(&[Light]) && self.tokens[chunk.span.start].word == "left"
        });
        let after_noun = previous.is_some_and(|chunk| matches!(chunk.part, Part::Noun(_) | Part::Place(_)));
        let after_verb = previous.is_some_and(|chunk| matches!(chunk.part, Part::Verb(_)));
        let commanded = previous.is_some_and(|chunk| {
            chunk.is_any(&[Then, First, You, Modal, Light, After, Before, Without, While])
                || matches!(chunk.part, Part::InOrderTo | Part::ByMeansOf)
        });
        let object = self.sees(1, |t| t.opens_mention() && !t.is(One));
        let noun_follows =
            self.sees(1, is_descriptive) || self.sees(1, |t| t.sense.side.is_some() && self.sees(2, is_descriptive));
        let alone = !object && !noun_follows && !self.sees(1, |t| t.sense.side.is_some() || t.is(Of));
        let stative =
            self.chunks.iter().rev().take_while(|chunk| !chunk.is_any(&[Stop])).any(|chunk| chunk.is_any(&[Be]));
        let doing = |action, lemma: &str, mood| {
            Part::Verb(Doing { token: at, particle: None, action, lemma: lemma.to_owned(), mood })
        };
        if let Some(action) = sense.state.filter(|_| alone && !sense.manner && !first) {
            // "On" and "off" are states only of what can be switched; "the lid is off" is a place.
            let switched = sense.relation.is_none()
                || predicate && self.speaks_of_device()
                || after_noun && !self.has_verb() && self.speaks_of_device();
            if switched && (predicate || after_noun || after_verb || stative) {
                return self.take(1, doing(Some(action), &self.lexicon.actions[action].name, Mood::State));
            }
        }
        let Some(verb) = sense.verb else {
            let unknown = sense.is_unknown() && !token.is_adverb() || sense.opaque;
            // Nouns turn into verbs freely: "oil the hinge".
            let converted =
                sense.thing.is_some() && !sense.plural && !after_noun && self.sees(1, |t| t.is_any(&[The, It, Them]));
            let mood = match () {
                _ if !unknown && !converted || after_verb => return None,
                _ if object && (!after_noun || !self.has_verb()) => {
                    if token.word.ends_with("ing") {
                        Mood::Gerund
                    } else {
                        Mood::Base
                    }
                }
                _ if !noun_follows && (predicate || (after_noun || stative) && token.is_modifier()) => Mood::Participle,
                _ if first
                    && !token.is_modifier()
                    && self.sees(1, |t| t.sense.direction || t.is_among(&["out", "off"])) =>
                {
                    Mood::Base
                }
                _ => return None,
            };
            return self.take(1, doing(None, &token.word, mood));
        };
        let ambiguous =
            sense.is_nominal() || sense.quality.is_some() || sense.side.is_some() || sense.relation.is_some();
        let is_verb = match () {
            _ if predicate => !verb.base || verb.participle,
            _ if after_verb => object && verb.base && !ambiguous,
            _ if object
                || sense.neutral
                    && sense.thing.is_none()
                    && verb.base
                    && self.sees(1, |t| t.sense.relation.is_some() || t.sense.side.is_some())
                    && !after_noun =>
            {
                true
            }
            _ if first || commanded => !ambiguous || verb.base && !self.sees(1, |t| t.is_any(&[Modal, Be, Possessive])),
            _ if ambiguous => {
                verb.base
                    && noun_follows
                    && sense.quality.is_none()
                    && sense.side.is_none()
                    && !self.sees(2, |t| t.sense.relation.is_some())
            }
            _ => verb.base || !noun_follows,
        };
        if !is_verb {
            return None;
        }
        let mood = match () {
            _ if verb.gerund => Mood::Gerund,
            _ if verb.participle && (!verb.base || predicate || after_noun && !object && !noun_follows) => {
                Mood::Participle
            }
            _ => Mood::Base,
        };
        self.take(1, doing(Some(verb.action), &self.lexicon.lemmas[verb.lemma], mood))
    }

    /// Whether the clause so far has a verb.
    pub(super) fn has_verb(&self) -> bool {
        let mut clause = self.chunks.iter().rev().take_while(|chunk| !chunk.is_any(&[Stop, And, Comma, Then, So]));
        clause.any(|chunk| matches!(chunk.part, Part::Verb(_)))
    }

    pub(super) fn speaks_of_device(&self) -> bool {
        let subject = self.chunks.iter().rev().find_map(|chunk| match &chunk.part {
            Part::Noun(id) => Some(*id),
            Part::Place(place) if place.relation == Relation::With => place.marks.first().copied(),
            _ => None,
        });
        let thing = subject.and_then(|id| self.tokens[self.mentions[id].head()?].sense.thing);
        thing.is_none_or(|thing| {
            self.lexicon
                .is_any(thing, &["device", "control", "flashlight", "water", "motor", "drill", "kettle", "conveyor"])
        })
    }
}

//! Groups tokens into the parts that clauses are made of.

mod verbs;

use crate::lexicon::Lexicon;
use crate::phrase::{Mention, MentionId, Place, Span, is_descriptive};
use crate::sense::Function::{self, *};
use crate::sense::{ActionId, Count, Relation};
use crate::token::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mood {
    Base,
    Gerund,
    Participle,
    /// An adjective: "open", "upright".
    State,
}

/// A verb as it is used.
#[derive(Clone, Debug)]
pub(crate) struct Doing {
    pub token: usize,
    /// A particle said apart from it: "pick it up".
    pub particle: Option<usize>,
    /// Unknown for a verb that the lexicon lacks.
    pub action: Option<ActionId>,
    pub lemma: String,
    pub mood: Mood,
}

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Noun(MentionId),
    Place(Place),
    Verb(Doing),
    /// A manner, a pose or an amount.
    Detail,
    Word(Function),
    /// "To" before a verb.
    InOrderTo,
    /// "By" before a verb.
    ByMeansOf,
}

#[derive(Clone, Debug)]
pub(crate) struct Chunk {
    pub part: Part,
    pub span: Span,
}

impl Chunk {
    pub fn is_any(&self, functions: &[Function]) -> bool {
        matches!(self.part, Part::Word(function) if functions.contains(&function))
    }
}

pub(crate) struct Chunker<'a> {
    pub lexicon: &'a Lexicon,
    pub tokens: &'a [Token],
    pub at: usize,
    pub mentions: Vec<Mention>,
    /// Tokens before which telegraphic text has left out "the".
    pub bare: Vec<usize>,
    pub chunks: Vec<Chunk>,
    /// What could not be read.
    pub doubts: Vec<String>,
    /// The meaning is clear, but the words cannot be rearranged as they stand.
    pub awkward: bool,
    /// Where the "that is" began that the next place belongs to.
    relative: Option<usize>,
    /// Inside "it is the cup that ...".
    cleft: bool,
}

impl<'a> Chunker<'a> {
    pub fn run(lexicon: &'a Lexicon, tokens: &'a [Token]) -> Self {
        let (mentions, bare, chunks, doubts) = Default::default();
        let mut chunker = Self {
            lexicon,
            tokens,
            at: 0,
            mentions,
            bare,
            chunks,
            doubts,
            awkward: false,
            relative: None,
            cleft: false,
        };
        while chunker.at < tokens.len() {
            let start = chunker.at;
            if let Some(part) = chunker.part() {
                let start = if let Part::Place(place) = &part { place.span.start } else { start };
                chunker.chunks.push(Chunk { part, span: start..chunker.at });
            }
            if chunker.at == start {
                chunker.doubts.push(format!("`{}` has no place in the sentence", tokens[start].word));
                chunker.at += 1;
            }
        }
        chunker
    }

    pub fn sees(&self, ahead: usize, test: impl Fn(&Token) -> bool) -> bool {
        self.tokens.get(self.at + ahead).is_some_and(test)
    }

    pub fn sees_back(&self, behind: usize, test: impl Fn(&Token) -> bool) -> bool {
        self.at.checked_sub(behind).is_some_and(|at| test(&self.tokens[at]))
    }

    pub fn skip_clause(&mut self) {
        self.awkward = true;
        while self.sees(0, |t| !t.is_any(&[Comma, Stop, And, Then])) {
            self.at += 1;
        }
    }

    fn take(&mut self, count: usize, part: Part) -> Option<Part> {
        self.at += count;
        Some(part)
    }

    fn part(&mut self) -> Option<Part> {
        let token = &self.tokens[self.at];
        if self.qualifier() {
            return None;
        }
        if let Some(part) = self.light_verb().or_else(|| self.amount()).or_else(|| self.verb()) {
            return Some(part);
        }
        let pose = token.sense.manner && self.sees(1, is_descriptive) && !self.sees(1, |t| t.sense.verb.is_some());
        if token.sense.manner && !(pose && token.sense.state.is_some()) || token.is_adverb() || token.is(Particle) {
            return self.take(1, Part::Detail);
        }
        if token.word == "to"
            && (self.verb_at(self.at + 1)
                || self.sees(1, |t| t.is_any(&[Be, Light, Use, Not, Posture, Contain, First])))
        {
            return self.take(1, Part::InOrderTo);
        }
        if token.is_among(&["by", "through", "via"])
            && self.sees(1, |t| t.word.ends_with("ing") && t.sense.thing.is_none() && !self.sees(2, is_descriptive))
        {
            return self.take(1, Part::ByMeansOf);
        }
        if token.is(It) && self.opens_cleft() {
            self.cleft = true;
            return self.take(2, Part::Word(Filler));
        }
        match token.sense.function {
            Some(Only) if !self.sees(1, |t| t.opens_mention() || is_descriptive(t)) => {
                return self.take(1, Part::Word(Filler));
            }
            Some(The | A | Its | Other | It | Them | One | Vague | Only) | None => {}
            Some(Not) if token.word == "non" => {}
            Some(function) => return self.take(1, Part::Word(function)),
        }
        if let Some(mut place) = self.place() {
            if let Some(start) = self.relative.take() {
                (place.relative, place.span.start) = (true, start);
            }
            return self.meaning_of(place);
        }
        let id = self.mention()?;
        if !self.is_neutral(id)
            || self.is_region(id)
            || self.mentions[id].head().is_some_and(|head| self.tokens[head].is_limb()) && self.follows_verb()
        {
            return Some(Part::Noun(id));
        }
        if self.follows_verb() {
            return Some(Part::Noun(id));
        }
        Some(self.mentions[id].whole.map_or(Part::Word(Light), Part::Noun))
    }

    fn follows_verb(&self) -> bool {
        matches!(self.chunks.last(), Some(Chunk { part: Part::Verb(_), .. }))
    }

    /// Some places are idioms: "in your gripper" is a state, "at a slow pace" a manner.
    fn meaning_of(&mut self, place: Place) -> Option<Part> {
        let [mark] = place.marks[..] else { return Some(Part::Place(place)) };
        let Some(head) =
            self.mentions[mark].head().filter(|_| self.is_neutral(mark) && self.mentions[mark].whole.is_none())
        else {
            return Some(Part::Place(place));
        };
        let word = &self.tokens[head];
        let moved =
            self.chunks.iter().any(|chunk| matches!(&chunk.part, Part::Verb(doing) if doing.mood == Mood::Base));
        if place.relation == Relation::In && (word.is_limb() || word.is_among(&["grasp", "grip", "air"])) && !moved {
            let action = self.lexicon.action_named("take");
            return Some(Part::Verb(Doing {
                token: head,
                particle: None,
                action,
                lemma: "pick up".into(),
                mood: Mood::State,
            }));
        }
        if word.is_among(&["spot", "position", "location", "place", "point"])
            && self.sees(0, |t| t.sense.relation.is_some() || t.sense.manner || t.is(That))
        {
            self.awkward = true;
            return None;
        }
        let spatial = word.is_limb()
            || word.is_among(&[
                "surface", "spot", "position", "location", "place", "area", "zone", "pile", "stack", "slice",
            ]);
        Some(if spatial && word.word != "slice" { Part::Place(place) } else { Part::Detail })
    }

    fn opens_cleft(&self) -> bool {
        let rest = self.tokens[self.at..].iter().skip(2).take_while(|t| !t.is_any(&[Stop, Then]));
        self.sees(1, |t| t.is_among(&["is", "'s"]))
            && (self.at == 0 || self.sees_back(1, |t| t.is_any(&[Stop, And, Comma, Then])))
            && rest.into_iter().any(|t| t.is_any(&[That, Where, You]))
    }

    /// Reads what describes the last noun from behind: "that is red", ", the brown one,", "lying".
    fn qualifier(&mut self) -> bool {
        let start = self.at;
        let Some(Chunk { part: last @ (Part::Noun(_) | Part::Place(_)), .. }) = self.chunks.last() else {
            return false;
        };
        let named = |chunk: &Chunk| match &chunk.part {
            Part::Noun(id) => Some(*id),
            Part::Place(place) => place.marks.last().copied(),
            _ => None,
        };
        let on_noun = matches!(last, Part::Noun(_));
        let Some(id) = self.chunks.iter().rev().find_map(named) else { return false };
        let comma = usize::from(self.sees(0, |t| t.is(Comma)));
        let apposed = comma == 1
            && self.sees(1, |t| t.word == "the")
            && self.sees(3, |t| t.is(One))
            && !self.sees(4, |t| t.sense.relation.is_some() || t.is(Modal));
        if comma == 1
            && self.sees(1, |t| t.sense.count.is_some())
            && self.sees(2, |t| t.is(Of))
            && self.sees(3, |t| t.is(Them))
            && on_noun
        {
            self.mentions[id].counts.push(start + 1);
            self.at += 4 + usize::from(self.sees(4, |t| t.is(Comma)));
            self.awkward = true;
            return true;
        }
        let relative = self.sees(comma, |t| t.is(That))
            && self.sees(comma + 1, |t| t.is_any(&[Be, Posture]) && !t.is_among(&["goes", "belongs", "ends up"]));
        let lying = comma == 0
            && self.sees(0, |t| {
                t.is(Posture)
                    && (t.word.ends_with("ing")
                        || t.word.ends_with("ed")
                        || t.word.starts_with("made")
                        || t.is_among(&["found", "currently", "originally"]))
            });
        let whichever = on_noun
            && self.mentions[id].span.start > 0
            && self.tokens[self.mentions[id].span.start - 1].word == "whichever"
            && self.sees(0, |t| t.is(Be));
        if !(apposed || relative && !self.cleft || lying || whichever) {
            return false;
        }
        self.at += comma + usize::from(!lying);
        let mut denied = false;
        while self.sees(0, |t| {
            t.is_any(&[Be, Posture, Not, Filler, First])
                || t.word == "the" && self.sees(1, |t| t.sense.quality.is_some())
        }) {
            denied |= self.tokens[self.at].is(Not);
            self.at += 1;
        }
        let described = self.at;
        let labelled = self.sees_back(1, |t| t.is_among(&["labeled", "labelled", "marked"]));
        while let Some(token) = self.tokens.get(self.at) {
            let adjective =
                |t: &Token| t.sense.quality.is_some() && (!t.sense.manner || relative) && t.sense.relation.is_none();
            if adjective(token) {
                self.mentions[id].qualities.push(self.at);
            } else if apposed && token.sense.side.is_some() {
                self.mentions[id].sides.push(self.at);
            } else if self.at == described
                && (labelled
                    || token.sense.relation.is_none()
                        && !lying
                        && (token.sense.state.is_some() || token.sense.is_unknown()))
            {
                self.mentions[id].names.insert(0, self.at);
            } else if !(self.at > described
                && (token.is(One)
                    || token.is(And)
                        && self.sees(1, adjective)
                        && !self.sees(2, |t| t.opens_mention() || is_descriptive(t))))
            {
                break;
            }
            self.at += 1;
        }
        if self.at > described {
            self.mentions[id].denied |= denied;
            self.awkward |= comma == 1 || whichever || self.mentions[id].span.end != start;
            self.mentions[id].span.end = self.at;
            if let Some(chunk) = self.chunks.last_mut() {
                chunk.span.end = self.at;
                if let Part::Place(place) = &mut chunk.part {
                    place.span.end = self.at;
                }
            }
            self.at +=
                usize::from(comma == 1 && self.sees(0, |t| t.is(Comma)) && !self.sees(1, |t| t.is_any(&[And, Then])));
        } else if self.sees(0, |t| t.sense.relation.is_some() || t.sense.side.is_some()) && !denied {
            self.relative = Some(start + comma);
            self.awkward |= comma == 1;
        } else {
            self.at = start;
        }
        self.at > start
    }

    /// "Give the pot a stir": the verb is in the last noun.
    fn light_verb(&mut self) -> Option<Part> {
        let [.., Chunk { part: Part::Verb(give), .. }, Chunk { part: Part::Noun(_), .. }] = &self.chunks[..] else {
            return None;
        };
        if give.lemma != "give" || !self.sees(0, |t| t.is(A)) {
            return None;
        }
        let mood = give.mood;
        let length = self.tokens[self.at + 1..]
            .iter()
            .take_while(|t| t.sense.function.is_none() && t.sense.relation.is_none())
            .count();
        let token = self.at + length;
        let sense = self.tokens[token].sense;
        let turn = sense.count.is_some() || self.tokens[token].word == "rotation";
        let action = if turn { self.lexicon.action_named("rotate") } else { sense.action() }?;
        let verb = self.chunks.len() - 2;
        self.chunks[verb].part = Part::Verb(Doing {
            token,
            particle: None,
            action: Some(action),
            lemma: self.lexicon.actions[action].name.clone(),
            mood,
        });
        self.awkward = true;
        self.take(length + 1, Part::Detail)
    }

    /// "By 90 degrees", "twice", "a quarter turn", "for ten seconds".
    fn amount(&mut self) -> Option<Part> {
        let mut length = 0;
        while self.sees(length, |t| t.is_among(&["by", "for", "a", "about", "exactly", "through", "approximately"])) {
            length += 1;
        }
        let token = self.tokens.get(self.at + length)?;
        let count = token.sense.count?;
        if self.sees(length + 1, Token::is_unit) && !self.sees(length + 2, |t| t.is(Of) || t.sense.thing.is_some()) {
            return self.take(length + 2, Part::Detail);
        }
        let angle = matches!(count, Count::Exactly(_))
            && token.word.contains(' ')
            && !token.word.ends_with("of")
            && token.word != "a single";
        (angle || matches!(count, Count::Times(_))).then(|| self.take(length + 1, Part::Detail))?
    }
}

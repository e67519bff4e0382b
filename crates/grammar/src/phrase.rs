//! Noun phrases, and the places built on them.

use std::ops::Range;

use crate::chunk::Chunker;
use crate::sense::Function::*;
use crate::sense::{Count, Relation};
use crate::token::Token;

pub(crate) type MentionId = usize;
/// A run of tokens.
pub(crate) type Span = Range<usize>;

/// One naming of a thing. Its words are indices of tokens.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mention {
    /// With everything that identifies it: "the cup on the left".
    pub span: Span,
    /// Up to its head noun: "the cup".
    pub core: Span,
    /// Nouns and unknown modifiers, the head last.
    pub names: Vec<usize>,
    pub qualities: Vec<usize>,
    pub sides: Vec<usize>,
    pub counts: Vec<usize>,
    pub pronoun: bool,
    /// The word "one", standing for a noun said elsewhere.
    pub stand_in: Option<usize>,
    pub plural: bool,
    pub indefinite: bool,
    pub other: bool,
    /// It lacks its qualities: "that is not red".
    pub denied: bool,
    /// What it is a part of, or holds: "of the cabinet".
    pub whole: Option<MentionId>,
    pub places: Vec<Place>,
    /// What a pronoun stands for.
    pub refers: Vec<MentionId>,
    /// The first mention of the same thing.
    pub entity: MentionId,
}

impl Mention {
    pub fn head(&self) -> Option<usize> {
        self.names.last().copied()
    }

    fn is_empty(&self) -> bool {
        self.names.is_empty() && self.qualities.is_empty() && self.sides.is_empty() && self.stand_in.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Where the object is to begin with.
    Start,
    Goal,
    Tool,
    /// Could describe the object, the goal or the step.
    Loose,
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub span: Span,
    pub relation: Relation,
    pub sides: Vec<usize>,
    /// The landmarks.
    pub marks: Vec<MentionId>,
    pub role: Role,
    /// Introduced by "that is" or "lying".
    pub relative: bool,
    /// Said before its verb.
    pub fronted: bool,
    /// Said after "is" or "should", so it identifies nothing.
    pub predicated: bool,
}

impl Place {
    pub fn new(span: Span, relation: Relation, marks: Vec<MentionId>) -> Self {
        let (relative, fronted, predicated) = (false, false, false);
        Self { span, relation, sides: Vec::new(), marks, role: Role::Loose, relative, fronted, predicated }
    }
}

fn is_plain(token: &Token) -> bool {
    token.sense.function.is_none() && token.sense.relation.is_none()
}

/// Whether the token can go on a noun phrase that has begun.
pub(crate) fn is_descriptive(token: &Token) -> bool {
    let sense = token.sense;
    is_plain(token) && !token.is_adverb() && (sense.is_nominal() || sense.quality.is_some() && !sense.manner)
}

impl Chunker<'_> {
    pub fn mention(&mut self) -> Option<MentionId> {
        let mut start = self.at;
        let mut mention = Mention::default();
        self.determiners(&mut mention);
        let determined = self.at > start;
        if self.sees(0, |t| t.is_any(&[It, Them, Vague])) {
            (mention.pronoun, mention.plural) = (!self.tokens[self.at].is(Vague), self.tokens[self.at].is(Them));
            self.at += 1;
            return Some(self.keep(mention, start));
        }
        self.describe(&mut mention);
        if mention.is_empty() {
            let last = self.tokens[start..self.at].last();
            let Some(last) = last.filter(|t| !t.is_any(&[A, Its, Only]) && t.word != "the") else {
                self.at = start;
                return None;
            };
            mention.plural = !last.is_among(&["this", "that", "other", "another", "everything", "one"]);
            mention.pronoun = !mention.other && last.word != "everything" && !self.sees(0, |t| t.is_any(&[Of, That]));
        } else if !determined || self.tokens[start].is(Other) && self.tokens[start].word != "another" {
            self.bare.push(start);
        }
        // In "both the cup and the plate", the first word belongs to the list.
        if self.tokens[start].word == "both"
            && self.sees(0, |t| t.is(And))
            && (!mention.plural || self.sees(1, Token::opens_mention))
            && self.at > start + 1
        {
            mention.counts.clear();
            start += 1;
        }
        while self.sees(0, |t| t.is(Possessive)) {
            let whole = self.keep(mention, start);
            self.at += 1;
            mention = Mention { whole: Some(whole), ..Mention::default() };
            self.determiners(&mut mention);
            self.describe(&mut mention);
        }
        let id = self.keep(mention, start);
        self.complement(id);
        Some(id)
    }

    fn keep(&mut self, mention: Mention, start: usize) -> MentionId {
        let entity = self.mentions.len();
        self.mentions.push(Mention { span: start..self.at, core: start..self.at, entity, ..mention });
        entity
    }

    fn determiners(&mut self, mention: &mut Mention) {
        let start = self.at;
        while let Some(token) = self.tokens.get(self.at) {
            let counts =
                self.sees(1, |t| t.is_any(&[Of, Other]) || is_plain(t) && t.sense.verb.is_none() || is_descriptive(t));
            if token.sense.count.is_some()
                && (!token.is(One) || counts && !self.sees_back(1, |t| t.is_any(&[The, Other])))
            {
                mention.counts.push(self.at);
                self.at += usize::from(self.sees(1, |t| t.is(Of)));
            } else if token.is_any(&[The, A, Its, Other, Only]) {
                // "Put those the robot holds": a second article starts another phrase.
                if token.is_any(&[The, A]) && self.at > start && self.sees_back(1, |t| t.is_any(&[The, A, Other])) {
                    return;
                }
                mention.indefinite |= token.is(A) || token.word == "another";
                mention.other |= token.is(Other);
            } else {
                return;
            }
            self.at += 1;
        }
    }

    fn describe(&mut self, mention: &mut Mention) {
        let start = self.at;
        while let Some(token) = self.tokens.get(self.at) {
            let sense = token.sense;
            let headed = mention.head().is_some_and(|head| !self.tokens[head].is_modifier());
            let continues = self.sees(1, |t| is_descriptive(t) || t.is(One));
            let described = self.at > start && !headed;
            let modifies = |t: &Token| {
                t.sense.quality.is_some() && !t.sense.manner || t.sense.side.is_some() && !t.sense.direction
            };
            if token.is(One) {
                if headed && !self.sees_back(1, |t| t.sense.thing.is_none()) {
                    break;
                }
                (mention.stand_in, mention.plural) = (Some(self.at), token.word == "ones");
                self.at += 1;
                return;
            } else if token.is_any(&[And, Comma, Or]) && described && self.joins_modifiers()
                || token.is(Or)
                    && headed
                    && (continues || self.sees(1, Token::is_modifier) && self.sees(2, is_descriptive))
                || token.word == "and" && headed && self.joins_flavours(mention)
                || token.is_among(&["colored", "coloured", "shaped", "sized", "facing"]) && self.at > start && continues
            {
            } else if token.word == "non" {
                mention.denied = true;
            } else if token.is(Other) && described {
                mention.other = true;
            } else if !is_plain(token) || token.is_adverb() {
                break;
            } else if sense.count.is_some() {
                let unit = self.sees(1, |t| t.is_unit() || t.is(Of));
                match sense.count {
                    Some(Count::Exactly(_)) if headed && !unit && token.word.len() < 4 => {
                        mention.names.insert(0, self.at)
                    }
                    Some(Count::Half) if described => mention.names.push(self.at),
                    _ if described => mention.counts.push(self.at),
                    _ => break,
                }
            } else if sense.side.is_some() {
                let part = sense.side == Some(crate::sense::Side::Middle) && !continues && !self.sees(1, |t| t.is(Of));
                if sense.direction && !(described && continues) || headed && !part {
                    break;
                }
                mention.sides.push(self.at);
            } else if headed && self.ends_mention() {
                break;
            } else if sense.quality.is_some() {
                let more = continues
                    || self.sees(1, |t| {
                        modifies(t) && !t.is_among(&["left", "right"])
                            || t.is_modifier() && self.sees(2, is_descriptive)
                    });
                self.at += 1;
                let joined = !headed && self.joins_modifiers();
                self.at -= 1;
                match sense.thing {
                    Some(_) if !more && !joined => mention.names.push(self.at),
                    _ if (headed || sense.manner) && !more => break,
                    _ => mention.qualities.push(self.at),
                }
            } else {
                mention.names.push(self.at);
            }
            self.at += 1;
        }
        // "The orange piece" has a colour, but "the apple slice" is about the apple.
        if let [.., named, last] = mention.names[..]
            && (self.tokens[last].sense.neutral && self.tokens[last].sense.thing.is_none()
                || self.tokens[last].word.len() == 1)
        {
            let at = mention.names.len() - 2;
            mention.names.splice(at.., [last, named]);
        }
        mention.plural = self.at > start && self.sees_back(1, |t| t.sense.plural && !t.sense.opaque);
    }

    /// "The salt and vinegar chips" are one thing.
    fn joins_flavours(&self, mention: &Mention) -> bool {
        let flavour = |at: usize| {
            self.tokens.get(at).is_some_and(|t| t.sense.is_unknown() && !t.sense.plural || self.is_a(at, &["food"]))
        };
        let noun = |t: &Token| (t.sense.thing.is_some() || t.sense.is_unknown()) && is_plain(t) && !t.is_adverb();
        // A name that the lexicon knows, such as "pepper grinder", is one token.
        let compound = |t: &Token| {
            let first = t.word.split_once(' ').and_then(|(first, _)| self.lexicon.sense(first).thing);
            first.is_some_and(|thing| self.lexicon.is_any(thing, &["food"]))
        };
        mention.names.len() == 1
            && flavour(self.at - 1)
            && (flavour(self.at + 1) && self.sees(2, noun) || self.sees(1, compound))
    }

    /// Whether an "and" or a comma here stands between two adjectives of one noun.
    fn joins_modifiers(&self) -> bool {
        let alike = |t: &Token| {
            self.sees_back(1, |before| {
                before.sense.quality.is_some() && t.sense.quality.is_some() && !t.sense.manner
                    || before.sense.side.is_some() && t.sense.side.is_some() && !t.sense.direction
            })
        };
        self.sees(0, |t| t.is_any(&[And, Comma, Or]))
            && self.sees(1, alike)
            && self.sees(2, |t| is_descriptive(t) || t.is_any(&[And, Comma, One]))
    }

    /// Whether the word here, after a noun, is a verb or a state and no part of the noun's name.
    fn ends_mention(&self) -> bool {
        let token = &self.tokens[self.at];
        let continues = self.sees(1, is_descriptive);
        match token.sense.verb {
            _ if token.sense.state.is_some() && token.sense.thing.is_none() => !continues,
            Some(verb) if token.sense.is_nominal() => verb.base && self.sees(1, |t| t.is_any(&[The, A, It, Them, Its])),
            Some(verb) => {
                verb.participle
                    || !verb.base && !continues
                    || self.sees(1, Token::opens_mention)
                    || token.word.contains(' ')
            }
            None => token.sense.is_unknown() && token.is_modifier() && !continues,
        }
    }

    /// Reads "of the cabinet". A portion ("a piece of bread") stands for what it is a portion of.
    fn complement(&mut self, id: MentionId) {
        let start = self.at;
        if !self.sees(0, |t| t.is(Of)) {
            return;
        }
        self.at += 1;
        let bare = self.bare.len();
        if self.sees(0, |t| t.is(Where)) {
            return self.skip_clause();
        }
        let Some(whole) = self.mention() else { return self.at = start };
        if !self.is_region(id)
            && !self.mentions[id].head().is_some_and(|head| self.is_a(head, &["fixture", "control", "furniture"]))
        {
            self.bare.truncate(bare);
        }
        let inner = self.mentions[whole].clone();
        let portion = self.is_neutral(id) && !self.is_region(id) && !inner.pronoun;
        let mention = &mut self.mentions[id];
        mention.span.end = self.at;
        if portion && !mention.names.is_empty() {
            mention.plural |= inner.plural && mention.names.iter().any(|&at| self.tokens[at].word == "pair");
            mention.names.extend(inner.names);
            mention.qualities.extend(inner.qualities);
            mention.sides.extend(inner.sides);
            mention.counts.extend(inner.counts);
            (mention.whole, mention.core.end) = (inner.whole, inner.core.end);
            self.mentions[whole] = Mention { entity: whole, ..Mention::default() };
        } else {
            mention.whole = Some(whole);
        }
    }

    fn is_a(&self, token: usize, categories: &[&str]) -> bool {
        self.tokens[token].sense.thing.is_some_and(|thing| self.lexicon.is_any(thing, categories))
    }

    /// Whether the phrase names nothing in the scene: "the task", "a spot".
    pub fn is_neutral(&self, id: MentionId) -> bool {
        let mention = &self.mentions[id];
        let neutral = |&name: &usize| self.tokens[name].sense.neutral && self.tokens[name].sense.thing.is_none();
        !mention.names.is_empty() && mention.names.iter().all(neutral)
    }

    /// Whether the phrase names a part of space: "the left side", "the table's edge".
    pub fn is_region(&self, id: MentionId) -> bool {
        let mention = &self.mentions[id];
        let ends_in_side = mention.sides.last().is_some_and(|&side| side + 1 == mention.core.end);
        let limb = mention.head().is_some_and(|head| {
            self.tokens[head].is_limb() || self.tokens[head].is_among(&["piece", "slice", "pile", "stack"])
        });
        ends_in_side
            || mention
                .head()
                .is_some_and(|head| self.tokens[head].sense.region && (self.tokens[head].word != "section"))
            || !mention.sides.is_empty() && self.is_neutral(id) && !limb
    }

    /// Reads a relation with its landmarks, or a bare side or direction.
    pub fn place(&mut self) -> Option<Place> {
        let start = self.at;
        let token = self.tokens.get(start)?;
        let Some(mut relation) = token.sense.relation else { return self.bare_side() };
        self.at += 1;
        // "To in front of", "from behind", "to just below".
        loop {
            let skip = usize::from(self.sees(0, |t| t.is_any(&[Only, Filler])));
            let next = self.tokens.get(self.at + skip).and_then(|t| t.sense.relation);
            match next {
                Some(next) if next.is_definite() && relation == Relation::To => relation = next,
                Some(next) if next.is_definite() && relation == Relation::From => {}
                _ => break,
            }
            self.at += skip + 1;
        }
        let mut place = Place::new(start..self.at, relation, Vec::new());
        place.relative = token.word.contains("est") && !token.word.contains("rest");
        self.at += usize::from(self.sees(0, |t| t.is(You)) && !self.sees(1, |t| t.is_any(&[Modal, Be, Light])));
        let verb =
            self.sees(0, |t| t.sense.verb.is_some() && !t.sense.is_nominal()) && self.sees(1, Token::opens_mention);
        if let Some(mark) = (!verb).then(|| self.mention()).flatten() {
            self.add_mark(&mut place, mark);
            if relation == Relation::Between
                && self.sees(0, |t| t.is(And))
                && !(self.mentions[mark].plural && self.verb_at(self.at + 1))
            {
                self.at += 1;
                match self.mention() {
                    Some(second) => place.marks.push(second),
                    None => self.at -= 1,
                }
            }
        }
        place.span.end = self.at;
        Some(place)
    }

    fn bare_side(&mut self) -> Option<Place> {
        let start = self.at;
        let sense = self.tokens[start].sense;
        sense.side?;
        let mut place = Place::new(start..start + 1, Relation::To, Vec::new());
        if sense.direction || self.sees(1, Token::opens_mention) {
            self.at += 1;
            place.sides.push(start);
            return Some(place);
        }
        let (mentions, bare) = (self.mentions.len(), self.bare.len());
        match self.mention().filter(|&id| self.is_region(id)) {
            Some(region) => {
                self.bare.retain(|&at| at != start);
                // "Put it top of the cloth" and "move it left side of the pot" lack a word.
                self.awkward |= self.at > start + 1
                    && !(self.tokens[start].is_among(&["left", "right"]) && self.tokens[start + 1].is(Of));
                self.add_mark(&mut place, region);
                place.span.end = self.at;
                Some(place)
            }
            None => {
                self.at = start;
                self.mentions.truncate(mentions);
                self.bare.truncate(bare);
                None
            }
        }
    }

    /// A region gives the place its sides, and what it is a region of is the landmark.
    pub fn add_mark(&mut self, place: &mut Place, mark: MentionId) {
        if !self.is_region(mark) {
            return place.marks.push(mark);
        }
        let tokens = self.tokens;
        let region = &mut self.mentions[mark];
        place.sides.append(&mut region.sides);
        if region
            .names
            .iter()
            .any(|&name| !tokens[name].sense.region && !tokens[name].sense.neutral && !tokens[name].is_modifier())
        {
            region.names.sort_by_key(|&name| !tokens[name].sense.region);
            place.marks.push(mark);
        } else if let Some(whole) = region.whole {
            self.add_mark(place, whole);
        }
    }
}

//! Cuts the parts of a text into clauses, and gives each fragment to the clause that it belongs to.
//!
//! A clause is a set of slots and not a word order, so "put the cup on the tray", "on the tray is where you should put
//! the cup" and "the cup is to be put on the tray" come out alike.

mod join;

use self::join::join;
use std::mem::take;

use crate::chunk::{Chunk, Chunker, Doing, Mood, Part};
use crate::lexicon::Kind;
use crate::phrase::{MentionId, Place, Span};
use crate::sense::Function::*;
use crate::sense::Relation;

/// How a clause hangs on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bond {
    After,
    Before,
    While,
    Without,
    Purpose,
    Means,
    /// "With the lid on it".
    With,
    Except,
    If,
}

/// The words between a clause and the one before it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Joint {
    pub stop: bool,
    pub comma: bool,
    pub and: bool,
    pub then: bool,
    pub first: bool,
    pub last: bool,
    pub bond: Option<Bond>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Clause {
    pub span: Span,
    pub joint: Joint,
    pub verb: Option<Doing>,
    pub nouns: Vec<MentionId>,
    pub places: Vec<Place>,
    pub details: Vec<Span>,
    pub negated: bool,
    /// Has "is" or "should".
    pub copula: bool,
    /// Has a word that asks for something: "should", "make sure".
    pub wanted: bool,
    /// Has "keep" or "leave".
    pub kept: bool,
    /// Its first noun came before its verb.
    pub subject_first: bool,
    /// Only describes the scene: "there is a cup".
    pub scenery: bool,
    pub uses: bool,
    /// Borrows the verb of the clause before it.
    pub gapped: bool,
}

impl Clause {
    fn is_empty(&self) -> bool {
        self.nouns.is_empty() && self.places.is_empty() && self.details.is_empty() && self.verb.is_none() && !self.uses
    }

    fn has_predicate(&self) -> bool {
        self.verb.is_some() || self.copula || self.wanted && !self.nouns.is_empty() || self.uses || self.scenery
    }

    fn says_where(&self) -> bool {
        self.places.iter().any(|place| !place.relative)
    }

    fn absorb(&mut self, mut other: Self) {
        self.span = self.span.start.min(other.span.start)..self.span.end.max(other.span.end);
        self.nouns.append(&mut other.nouns);
        self.places.append(&mut other.places);
        self.details.append(&mut other.details);
        self.nouns.sort_unstable();
        self.places.sort_by_key(|place| place.span.start);
    }
}

struct Cutter<'a, 'b> {
    text: &'a mut Chunker<'b>,
    done: Vec<Clause>,
    open: Clause,
}

pub(crate) fn clauses(text: &mut Chunker) -> Vec<Clause> {
    let chunks = take(&mut text.chunks);
    let mut cutter = Cutter { text, done: Vec::new(), open: Clause::default() };
    cutter.open.joint.stop = true;
    for (at, chunk) in chunks.iter().enumerate() {
        cutter.add(chunk, &chunks[at + 1..]);
        cutter.open.span.end = chunk.span.end;
        if cutter.open.is_empty() && chunk.is_any(&[Comma, And, Stop, Then]) {
            cutter.open.span.start = chunk.span.end;
        }
    }
    cutter.cut(0);
    let fragments = cutter.done;
    join(text, fragments)
}

impl Cutter<'_, '_> {
    /// Ends the open clause, if it has begun, and returns the joint of the next.
    fn cut(&mut self, start: usize) -> &mut Joint {
        if !self.open.is_empty() {
            self.done.push(take(&mut self.open));
            self.open.span = start..start;
        }
        &mut self.open.joint
    }

    fn add(&mut self, chunk: &Chunk, rest: &[Chunk]) {
        let start = chunk.span.start;
        match &chunk.part {
            Part::Noun(id) => self.noun(*id, start),
            Part::Place(place) => self.place(place.clone(), rest),
            Part::Verb(doing) => self.verb(doing),
            Part::Detail if self.particle(&chunk.span) => {}
            Part::Detail => self.open.details.push(chunk.span.clone()),
            Part::InOrderTo if self.open.verb.is_some() || self.open.uses => self.cut(start).bond = Some(Bond::Purpose),
            Part::InOrderTo => self.open.wanted = true,
            Part::ByMeansOf => self.cut(start).bond = Some(Bond::Means),
            Part::Word(_) => self.word(chunk, rest),
        }
    }

    fn word(&mut self, chunk: &Chunk, rest: &[Chunk]) {
        let Part::Word(function) = chunk.part else { return };
        let (start, token) = (chunk.span.start, &self.text.tokens[chunk.span.start]);
        let ends = rest.first().is_none_or(|next| next.is_any(&[Stop, Comma, And, Then, Before]));
        // In "should first be opened" and "open it afterwards" the order word is inside its clause.
        let inside = !self.open.is_empty()
            && (ends || self.open.verb.is_none() && !self.open.says_where() && self.open.subject_first);
        match function {
            Stop => self.cut(start).stop |= token.word != ":",
            Comma => self.cut(start).comma = true,
            And => self.cut(start).and = true,
            Then if inside && token.word == "last" => self.open.joint.last = true,
            Then if inside => self.open.joint.then = true,
            Then => self.cut(start).then = true,
            First => self.open.joint.first = true,
            After => self.cut(start).bond = Some(Bond::After),
            Before => self.cut(start).bond = Some(Bond::Before),
            While => self.cut(start).bond = Some(Bond::While),
            Without => self.cut(start).bond = Some(Bond::Without),
            Except => self.cut(start).bond = Some(Bond::Except),
            If => self.cut(start).bond = Some(Bond::If),
            So => {
                self.cut(start).bond =
                    Some(if token.is_among(&["as a result of", "thanks to"]) { Bond::Means } else { Bond::Purpose })
            }
            That if token.word == "whichever" => {}
            That if self.open.verb.is_some() && matches!(rest.first(), Some(Chunk { part: Part::Noun(_), .. })) => {
                self.text.awkward = true;
                self.cut(start).bond = Some(Bond::Purpose);
            }
            That if self.open.verb.is_some() && !self.open.nouns.is_empty() => {
                self.text.doubts.push(format!("the clause after `{}` is not understood", token.word));
                self.cut(start).bond = Some(Bond::If);
            }
            Not if token.word == "no"
                && self.open.verb.is_some()
                && !self.open.nouns.is_empty()
                && self.open.places.is_empty() =>
            {
                self.text.doubts.push("`no` is not understood here".into())
            }
            Not if self.open.verb.as_ref().is_some_and(|verb| verb.mood == Mood::Base)
                || self.open.is_empty()
                    && !self.open.wanted
                    && !self.open.joint.stop
                    && matches!(rest.first(), Some(Chunk { part: Part::Noun(_) | Part::Place(_), .. }))
                    && self.open.joint.bond.is_none() =>
            {
                self.cut(start).bond = Some(Bond::Except);
            }
            Not => self.open.negated = true,
            Be | Modal | Posture => self.copula(
                start,
                function == Modal || token.word.contains("up") || token.is_among(&["goes", "go", "belongs", "belong"]),
            ),
            Light => {
                if self.open.verb.is_some() && token.word.ends_with("ing") {
                    self.cut(start).bond = Some(Bond::While);
                }
                self.open.kept |= token.is_among(&["keep", "keeping", "leave", "leaving"]);
                self.open.scenery |= token.is_among(&["find", "finding", "locate", "locating", "identify"]);
                self.open.wanted = true;
            }
            There if rest.first().is_some_and(|next| next.is_any(&[Be])) => self.open.scenery = true,
            There if !rest.first().is_some_and(|next| next.is_any(&[Modal])) => {
                self.open.places.push(Place::new(chunk.span.clone(), Relation::At, Vec::new()))
            }
            Use => self.open.uses = true,
            Contain if self.open.nouns.is_empty() => {
                let action = self.text.lexicon.action_named("grasp");
                self.verb(&Doing { token: start, particle: None, action, lemma: "hold".into(), mood: Mood::Gerund });
            }
            Contain if self.open.verb.is_some() || !self.open.copula && token.word.ends_with("ing") => {
                self.text.doubts.push(format!("the clause after `{}` is not understood", token.word));
                self.cut(start).bond = Some(Bond::If);
            }
            Contain => self
                .subject_is_place(start, if token.word.starts_with("contain") { Relation::In } else { Relation::At }),
            Where if self.open.copula && self.open.verb.is_none() && !self.open.nouns.is_empty() => {
                self.subject_is_place(start, Relation::At)
            }
            Where if self.open.verb.is_some() || self.open.kept => {
                self.text.doubts.push("the place after `where` is not understood".into())
            }
            Or | Possessive => self.text.doubts.push(format!("`{}` is not understood here", token.word)),
            Of => self.text.awkward = true,
            _ => {}
        }
    }

    fn copula(&mut self, start: usize, wanted: bool) {
        if !self.open.copula && self.open.verb.is_none() {
            self.open.scenery |= self.open.nouns.is_empty()
                && self.open.says_where()
                && !wanted
                && self.text.tokens.get(start + 1).is_some_and(|t| t.opens_mention());
            self.identify();
        }
        self.open.copula = true;
        self.open.wanted |= wanted;
    }

    /// The places between a subject and its verb say which thing is meant.
    fn identify(&mut self) {
        self.open.places.iter_mut().filter(|place| !place.fronted).for_each(|place| place.relative = true);
    }

    /// "The tray should hold ...", "the tray is where ...".
    fn subject_is_place(&mut self, start: usize, relation: Relation) {
        self.copula(start, true);
        let mut place = Place::new(self.open.span.start..start, relation, Vec::new());
        take(&mut self.open.nouns).into_iter().for_each(|mark| self.text.add_mark(&mut place, mark));
        self.open.places.insert(0, Place { fronted: true, ..place });
        self.open.subject_first = false;
    }

    fn noun(&mut self, id: MentionId, start: usize) {
        if let Some(&first) = self.open.nouns.first() {
            let generic = |id: MentionId| {
                let mention = &self.text.mentions[id];
                let plain = mention.head().is_none_or(|head| {
                    self.text.tokens[head].is_among(&["thing", "object", "item", "things", "objects", "items"])
                });
                plain && mention.qualities.is_empty() && mention.sides.is_empty() && !mention.other
            };
            let has = self.text.tokens[..start].last().is_some_and(|t| t.is_among(&["have", "has", "no", "having"]));
            let gives = self
                .open
                .verb
                .as_ref()
                .is_some_and(|verb| ["give", "hand", "pass", "bring", "serve"].contains(&verb.lemma.as_str()))
                && self.text.mentions[first].span.end == start;
            let described = &self.text.mentions[id];
            if gives {
                self.open.places.push(Place::new(
                    self.text.mentions[first].span.clone(),
                    Relation::To,
                    take(&mut self.open.nouns),
                ));
                self.text.awkward = true;
            } else if self.open.copula
                && self.open.verb.is_none()
                && described.names.is_empty()
                && described.core.len() == described.qualities.len()
            {
                // "The cup is red".
                let qualities = take(&mut self.text.mentions[id].qualities);
                self.text.mentions[first].qualities.extend(qualities);
                self.text.mentions[first].denied |= take(&mut self.open.negated);
                return self.text.awkward = true;
            } else if has {
                let negated = self.open.negated;
                self.cut(start).bond = Some(Bond::With);
                self.open.negated = negated;
            } else if self.open.copula && (generic(id) || generic(first)) {
                self.open.nouns = vec![if generic(id) { first } else { id }];
                return self.text.awkward = true;
            } else {
                self.text.doubts.push(format!(
                    "`{}` has no role in its clause",
                    self.text.tokens[self.text.mentions[id].core.end - 1].word
                ));
                self.cut(start);
            }
        }
        self.open.subject_first = self.open.verb.is_none() && !self.open.uses;
        self.open.nouns.push(id);
    }

    fn place(&mut self, mut place: Place, rest: &[Chunk]) {
        if self.particle(&place.span) {
            return;
        }
        if place.relation == Relation::With && self.opens_with_clause(&place, rest) {
            self.cut(place.span.start).bond = Some(Bond::With);
            self.open.subject_first = true;
            return self.open.nouns = place.marks;
        }
        // "Take out the cup" has a particle and an object, not a place.
        let transitive = self.open.verb.as_ref().is_some_and(|verb| verb.mood != Mood::Participle)
            && self.open.nouns.is_empty()
            && !self.open.subject_first;
        let word = &self.text.tokens[place.span.start];
        let source_follows =
            matches!(rest.first(), Some(Chunk { part: Part::Place(next), .. }) if next.relation.is_source());
        if transitive
            && place.sides.is_empty()
            && place.marks.len() == 1
            && (word.word == "out" || word.word == "off" && (source_follows || self.done.is_empty()))
        {
            self.open.nouns = take(&mut place.marks);
            place.span.end = place.span.start + 1;
        }
        place.fronted = self.open.nouns.is_empty() && self.open.verb.is_none() && !self.open.copula;
        // In "what you should grasp is the cup on the left", the place is part of what is named.
        let named_last = self.open.verb.is_some()
            && !self.open.subject_first
            && self.open.nouns.last().is_some_and(|&id| self.text.mentions[id].span.end == place.span.start);
        place.predicated = self.open.copula && !named_last;
        self.open.places.push(place);
    }

    fn opens_with_clause(&self, place: &Place, rest: &[Chunk]) -> bool {
        if self.text.tokens[place.span.start].word != "with" {
            return false;
        }
        let bare_goal = self.open.copula && self.open.verb.is_none();
        bare_goal
            || rest.first().is_some_and(|next| match &next.part {
                Part::Verb(doing) => doing.mood != Mood::Base,
                Part::Place(next) => {
                    let on_it =
                        next.marks.iter().all(|&mark| self.text.mentions[mark].pronoun) && next.sides.is_empty();
                    next.relative && self.text.tokens[next.span.start].is_among(&["pointing", "facing"])
                        || on_it && self.open.says_where()
                        || self.open.verb.as_ref().is_some_and(|verb| verb.mood == Mood::State)
                }
                _ => next.is_any(&[Not, Posture]),
            })
    }

    /// Joins a word said apart from its verb, if the lexicon knows the two together.
    fn particle(&mut self, span: &Span) -> bool {
        let lexicon = self.text.lexicon;
        let Some(verb) = self.open.verb.as_mut().filter(|verb| span.len() == 1 && verb.particle.is_none()) else {
            return false;
        };
        let lemma = format!("{} {}", verb.lemma, self.text.tokens[span.start].word);
        let Some(action) = lexicon.sense(&lemma).action() else { return false };
        *verb = Doing { token: verb.token, particle: Some(span.start), action: Some(action), lemma, mood: verb.mood };
        true
    }

    fn verb(&mut self, doing: &Doing) {
        if doing.mood == Mood::State && self.particle(&(doing.token..doing.token + 1)) {
            return;
        }
        if self.open.verb.is_some() || self.open.uses && !self.open.nouns.is_empty() {
            let bond = match doing.mood {
                Mood::State => Some(Bond::Purpose),
                Mood::Gerund | Mood::Participle => Some(Bond::While),
                Mood::Base => None,
            };
            self.text.awkward |= doing.mood != Mood::Base;
            self.cut(doing.token).bond = bond;
        } else if !self.open.copula && !self.open.nouns.is_empty() {
            self.identify();
        }
        self.open.verb = Some(doing.clone());
    }
}

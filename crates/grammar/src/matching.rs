//! Pairs the things of two readings, and checks that each keeps its qualities and its number.

use crate::content::{Check, View, differ, same_word};
use crate::phrase::MentionId;
use crate::reading::Reading;
use crate::sense::{Count, QualityId, Side};
use crate::token::Token;

/// Everything that a text says about one thing.
pub(crate) struct Entity<'a> {
    pub id: MentionId,
    pub head: Option<&'a Token>,
    pub names: Vec<&'a Token>,
    pub qualities: Vec<QualityId>,
    pub sides: Vec<Side>,
    /// The words of what it is part of or lies by.
    context: Vec<&'a Token>,
    other: bool,
}

impl Reading<'_> {
    pub fn entity(&self, id: MentionId) -> Entity<'_> {
        let mentions = || self.namings(id).map(|id| &self.mentions[id]);
        let words = |id: MentionId| {
            self.mentions[id].names.iter().chain(&self.mentions[id].qualities).map(|&at| &self.tokens[at])
        };
        Entity {
            id,
            head: self.mentions[id].head().map(|at| &self.tokens[at]),
            names: mentions().flat_map(|mention| &mention.names).map(|&at| &self.tokens[at]).collect(),
            qualities: self.namings(id).flat_map(|id| self.qualities(id)).collect(),
            sides: self.namings(id).flat_map(|id| self.own_sides(id)).collect(),
            context: mentions()
                .flat_map(|mention| mention.places.iter().flat_map(|place| place.marks.clone()).chain(mention.whole))
                .flat_map(words)
                .collect(),
            other: mentions().any(|mention| mention.other || mention.denied),
        }
    }

    fn all_entities(&self) -> Vec<Entity<'_>> {
        let named = |&id: &MentionId| {
            let mention = &self.mentions[id];
            let real = mention.names.iter().any(|&at| {
                !self.tokens[at].sense.region && !self.tokens[at].sense.neutral || self.tokens[at].sense.thing.is_some()
            });
            mention.entity == id
                && !mention.pronoun
                && (real || !mention.qualities.is_empty() || !mention.sides.is_empty() || mention.other)
        };
        (0..self.mentions.len()).filter(named).map(|id| self.entity(id)).collect()
    }
}

pub(crate) struct Matching<'a> {
    pub view: View<'a>,
    ours: Vec<Entity<'a>>,
    theirs: Vec<Entity<'a>>,
    /// Pairs of our entity and theirs. Where the texts do not tell two things apart, one is in several pairs.
    pairs: Vec<(MentionId, MentionId)>,
}

impl<'a> Matching<'a> {
    pub fn new(view: View<'a>) -> Self {
        let (ours, theirs) = (view.ours.all_entities(), view.theirs.all_entities());
        let scores: Vec<Vec<i32>> =
            ours.iter().map(|a| theirs.iter().map(|b| likeness(view, a, b)).collect()).collect();
        let mut pairs = Vec::new();
        for (row, a) in scores.iter().zip(&ours) {
            for (column, (&score, b)) in row.iter().zip(&theirs).enumerate() {
                let (best_of_ours, best_of_theirs) =
                    (row.iter().all(|&other| other <= score), scores.iter().all(|row| row[column] <= score));
                if score > 0 && (best_of_ours && best_of_theirs || score >= NAMED && (best_of_ours || best_of_theirs)) {
                    pairs.push((a.id, b.id));
                }
            }
        }
        Self { view, ours, theirs, pairs }
    }

    pub fn same(&self, ours: MentionId, theirs: MentionId) -> bool {
        self.pairs.contains(&(ours, theirs))
    }

    /// Whether they are the same, or one is a part of the other.
    pub fn touches(&self, ours: MentionId, theirs: MentionId) -> bool {
        self.pairs.iter().any(|&(a, b)| {
            a == ours && self.view.theirs.related(b, theirs) || b == theirs && self.view.ours.related(a, ours)
        })
    }

    pub fn has_ours(&self, ours: MentionId) -> bool {
        self.pairs.iter().any(|pair| pair.0 == ours)
    }

    pub fn has_theirs(&self, theirs: MentionId) -> bool {
        self.pairs.iter().any(|pair| pair.1 == theirs)
    }

    pub fn attributes(&self) -> Check {
        let (view, lexicon) = (self.view, self.view.ours.lexicon);
        let mut sure = true;
        for a in &self.ours {
            let partners: Vec<&Entity> = self.theirs.iter().filter(|b| self.same(a.id, b.id)).collect();
            let Some(b) = partners.first() else {
                sure = false;
                continue;
            };
            let changed = |fault| view.changed(fault, &view.ours.named(a.id), &view.theirs.named(b.id));
            let elsewhere = |has: &dyn Fn(&Entity) -> bool| {
                self.theirs.iter().any(|c| has(c) && !self.touches(a.id, c.id) && self.has_theirs(c.id))
            };
            for &quality in a.qualities.iter().filter(|&&quality| {
                !partners.iter().any(|b| b.qualities.iter().any(|&other| lexicon.qualities_alike(quality, other)))
            }) {
                let clash = b.qualities.iter().any(|&other| lexicon.qualities_clash(quality, other));
                if !a.other && !b.other && (clash || elsewhere(&|c| c.qualities.contains(&quality))) {
                    return changed("attribute");
                }
                sure = false;
            }
            for side in a.sides.iter().filter(|side| !partners.iter().any(|b| b.sides.contains(side))) {
                if b.sides.iter().any(|other| !a.sides.contains(other))
                    || elsewhere(&|c| {
                        c.sides.contains(side)
                            && self.ours.iter().any(|own| self.same(own.id, c.id) && !own.sides.contains(side))
                    })
                {
                    return changed("attribute");
                }
                sure = false;
            }
            if partners.len() == 1 && self.pairs.iter().filter(|pair| pair.1 == b.id).count() == 1 {
                sure &= self.number(a, b)? & self.denial(a, b)?;
            }
        }
        Ok(sure)
    }

    /// One thing may not become several, nor a count move to another thing.
    fn number(&self, a: &Entity, b: &Entity) -> Check {
        let amounts = |reading: &Reading, id| -> Vec<(Option<Count>, bool)> {
            let mentions = reading.namings(id).map(|id| &reading.mentions[id]);
            mentions
                .map(|mention| (mention.counts.first().and_then(|&at| reading.tokens[at].sense.count), mention.plural))
                .collect()
        };
        let several = |&(count, plural): &(Option<Count>, bool)| match count {
            Some(Count::Both | Count::Half) | None => plural,
            Some(count) => count.number() != Some(1.0),
        };
        let (ours, theirs) = (amounts(self.view.ours, a.id), amounts(self.view.theirs, b.id));
        let one_noun = a.head.zip(b.head).is_some_and(|(a, b)| {
            crate::inflect::stem(&a.word) == crate::inflect::stem(&b.word)
                || a.sense.thing.is_some()
                    && a.sense.thing == b.sense.thing
                    && !self.view.ours.is_a(self.ours[0].id, &[])
                    && self.is_countable(a)
                    && self.is_countable(b)
        });
        let numbers = ours[0].0.and_then(Count::number).zip(theirs[0].0.and_then(Count::number));
        let counted =
            numbers.is_some_and(|(x, y)| x != y) && ours[0].0 != Some(Count::Both) && theirs[0].0 != Some(Count::Both);
        let mass = !ours.iter().any(|amount| amount.1) && !a.head.is_some_and(|head| self.is_countable(head))
            || self.view.ours.mentions[a.id]
                .counts
                .first()
                .is_some_and(|&at| self.view.ours.tokens[at].is_among(&["all", "some"]))
                && !ours[0].1;
        if one_noun && (counted || !mass && ours.iter().all(several) && !theirs.iter().any(several)) {
            return self.view.changed("count", &self.view.ours.named(a.id), &self.view.theirs.named(b.id));
        }
        Ok(ours.iter().any(several) == theirs.iter().any(several))
    }

    fn is_countable(&self, noun: &Token) -> bool {
        noun.sense.thing.is_some_and(|thing| {
            let lexicon = self.view.ours.lexicon;
            let category = lexicon.things.iter().any(|member| member.group == Some(thing))
                && lexicon.things[thing].words[0] != "object";
            !category
                && !lexicon.is_any(
                    thing,
                    &[
                        "trace",
                        "drink",
                        "glasses",
                        "scissors",
                        "headphones",
                        "pants",
                        "tweezers",
                        "stairs",
                        "candy",
                        "curtain",
                        "dice",
                    ],
                )
        })
    }

    /// "Red" may not become "not red", nor a wanted thing one that is ruled out.
    fn denial(&self, a: &Entity, b: &Entity) -> Check {
        let (ours, theirs) = (self.view.ours, self.view.theirs);
        let denied = |reading: &Reading, id| reading.namings(id).any(|id| reading.mentions[id].denied);
        let acted = |reading: &Reading, id| {
            reading.acts.iter().any(|act| !act.negated && !act.aside && reading.entities(&act.objects).contains(&id))
        };
        if denied(ours, a.id)
            && !b.other
            && a.qualities.iter().any(|quality| b.qualities.contains(quality))
            && theirs.excluded.is_empty()
        {
            return self.view.changed("negation", &ours.named(a.id), &theirs.named(b.id));
        }
        if ours.entities(&ours.excluded).contains(&a.id) && !acted(ours, a.id) && acted(theirs, b.id) && !b.other {
            return differ("negation", format!("only one text rules out `{}`", ours.named(a.id)));
        }
        Ok(a.other == b.other)
    }
}

/// The least likeness of two things that share their noun and agree in the rest.
const NAMED: i32 = 8;

fn likeness(view: View, a: &Entity, b: &Entity) -> i32 {
    let lexicon = view.ours.lexicon;
    let among = |word: &Token, words: &[&Token]| words.iter().any(|other| same_word(word, other));
    let noun = match a.head.zip(b.head) {
        Some((x, y)) if same_word(x, y) => 12,
        Some((x, y))
            if among(x, &b.names) && (among(y, &a.names) || among(y, &a.context))
                || among(y, &a.names) && among(x, &b.context) =>
        {
            11
        }
        Some((x, y)) => match x.sense.thing.zip(y.sense.thing) {
            Some((x, y)) if lexicon.things_alike(x, y) => 7,
            _ if among(x, &b.names) || among(y, &a.names) => 5,
            Some((x, y)) if lexicon.things_differ(x, y) => return 0,
            _ => 3,
        },
        None => 3,
    };
    let shared = |found: bool| if found { 3 } else { -1 };
    let half = |a: &Entity, b: &Entity| -> i32 {
        let names = a
            .names
            .iter()
            .filter(|name| a.head.is_some_and(|head| !same_word(head, name)))
            .map(|name| shared(among(name, &b.names) || among(name, &b.context)));
        let qualities = a
            .qualities
            .iter()
            .map(|&quality| shared(b.qualities.iter().any(|&other| lexicon.qualities_alike(quality, other))));
        let context = a.context.iter().map(|word| i32::from(among(word, &b.context)));
        names.chain(qualities).chain(a.sides.iter().map(|side| shared(b.sides.contains(side)))).chain(context).sum()
    };
    noun + half(a, b) + half(b, a) - 2 * i32::from(a.other != b.other)
}

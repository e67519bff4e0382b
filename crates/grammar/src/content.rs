//! Compares what two texts name, whatever their structure: things, qualities, sides, numbers and negation.
//!
//! These checks need no full parse. A word counts as missing only when nothing in the other text could be it.

use crate::Difference;
use crate::inflect::stem;
use crate::phrase::MentionId;
use crate::reading::Reading;
use crate::sense::Function::*;
use crate::sense::{Count, Relation, Side};
use crate::token::Token;

/// One direction of a comparison: what `ours` says that `theirs` does not.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub ours: &'a Reading<'a>,
    pub theirs: &'a Reading<'a>,
    /// `ours` is the original.
    pub forward: bool,
}

/// The result of a check: a difference, or whether it is sure that there is none.
pub(crate) type Check = Result<bool, Difference>;

pub(crate) fn differ<T>(fault: &'static str, detail: String) -> Result<T, Difference> {
    Err(Difference { fault, detail })
}

/// Whether two words are one word, allowing for synonyms, inflection and typing slips.
pub(crate) fn same_word(a: &Token, b: &Token) -> bool {
    let (x, y) = (a.sense, b.sense);
    let unknown = x.is_unknown() || y.is_unknown();
    let slip = || {
        let (short, long) = if a.word.len() < b.word.len() { (&a.word, &b.word) } else { (&b.word, &a.word) };
        let lettered = !short.contains(|c: char| c.is_ascii_digit()) && x.function.is_none() && y.function.is_none();
        let reach = if short.len() > 7 { 2 } else { 1 };
        lettered
            && short.len() > 4
            && long.len() - short.len() <= reach
            && strsim::damerau_levenshtein(short, long) <= reach
            || long.replace(' ', "") == *short
    };
    x.thing.is_some() && x.thing == y.thing
        || x.quality.is_some() && x.quality == y.quality
        || x.count.is_some() && x.count == y.count
        || a.word == b.word
        || (x.thing.is_none() || y.thing.is_none())
            && x.function.is_none()
            && y.function.is_none()
            && stem(&a.word) == stem(&b.word)
        || unknown && slip()
}

impl<'a> View<'a> {
    pub fn reversed(self) -> Self {
        Self { ours: self.theirs, theirs: self.ours, forward: !self.forward }
    }

    /// Names a change from the original's words to the candidate's.
    pub fn changed<T>(self, fault: &'static str, ours: &str, theirs: &str) -> Result<T, Difference> {
        let (from, to) = if self.forward { (ours, theirs) } else { (theirs, ours) };
        differ(fault, format!("`{from}` became `{to}`"))
    }

    pub fn lost<T>(self, words: &str) -> Result<T, Difference> {
        if self.forward {
            differ("dropped", format!("`{words}` is missing"))
        } else {
            differ("added", format!("`{words}` is new"))
        }
    }

    fn is_said(self, token: &Token) -> bool {
        let spelled_out = || {
            token.word.contains(' ')
                && token.word.split(' ').all(|word| self.theirs.tokens.iter().any(|t| stem(&t.word) == stem(word)))
        };
        // "The iron" for "the soldering iron", and "a roll" for "roll up".
        let shortened = |other: &Token| {
            !self.forward
                && other.sense.function.is_none()
                && other.sense.relation.is_none()
                && other.word.contains(' ')
                && other.word.split(' ').any(|word| word.len() > 3 && stem(word) == stem(&token.word))
                && self
                    .ours
                    .tokens
                    .iter()
                    .any(|own| same_word(own, other) || own.sense.verb.is_some() && std::ptr::eq(own, token))
        };
        self.theirs.tokens.iter().any(|other| same_word(token, other) || shortened(other)) || spelled_out()
    }

    /// Their tokens that match none of ours.
    fn spare(self) -> impl Iterator<Item = &'a Token> {
        self.theirs.tokens.iter().filter(move |token| token.sense.function.is_none() && !self.reversed().is_said(token))
    }

    /// Whether they have a word that could mean anything.
    pub fn has_wild_card(self) -> bool {
        self.spare().any(|token| token.sense.is_unknown() && token.word.len() > 2)
    }

    /// The nouns of `ours` that `theirs` lacks.
    fn missing_names(self) -> Vec<(MentionId, &'a Token)> {
        let ours = self.ours;
        let names = ours
            .mentions
            .iter()
            .enumerate()
            .flat_map(|(id, mention)| mention.names.iter().map(move |&at| (id, &ours.tokens[at])));
        names
            .filter(|(_, token)| {
                (token.sense.thing.is_some() || !token.sense.neutral && !token.sense.region) && !self.is_said(token)
            })
            .collect()
    }

    fn is_head(self, id: MentionId, token: &Token) -> bool {
        self.ours.mentions[id].head().is_some_and(|head| std::ptr::eq(&self.ours.tokens[head], token))
    }

    pub fn things(self) -> Check {
        let lexicon = self.ours.lexicon;
        let (missing, spare) = (self.missing_names(), self.reversed().missing_names());
        let within = |a: &Token, b: &Token| a.sense.is_unknown() && b.word.len() > 2 && a.word.contains(&b.word);
        let alike = |a: &Token, b: &Token| {
            a.sense.thing.zip(b.sense.thing).is_some_and(|(a, b)| lexicon.things_alike(a, b))
                || within(a, b)
                || within(b, a)
        };
        let general = |token: &Token| token.sense.thing.is_some_and(|thing| lexicon.things[thing].words[0] == "object");
        let unexplained: Vec<&(MentionId, &Token)> =
            spare.iter().filter(|(_, other)| !missing.iter().any(|(_, token)| alike(token, other))).collect();
        for &(id, token) in &missing {
            let (mention, head) = (&self.ours.mentions[id], self.is_head(id, token));
            let acted = token.sense.verb.is_some_and(|verb| {
                self.theirs
                    .tokens
                    .iter()
                    .filter_map(|t| t.sense.action())
                    .any(|other| lexicon.actions_alike(verb.action, other))
            });
            if self.spare().any(|other| alike(token, other))
                || token.is_modifier() && !head
                || acted && token.sense.thing.is_none()
                || token.sense.neutral
            {
                continue;
            }
            let includes =
                |a: &Token, b: &Token| a.sense.thing.zip(b.sense.thing).is_some_and(|(a, b)| lexicon.includes(a, b));
            // "The apple fruit", or "the apple and the pear" with "both fruits".
            if self.ours.tokens.iter().any(|member| {
                (includes(token, member) || general(token) && member.sense.thing.is_some() && !general(member))
                    && self.is_said(member)
            }) && !unexplained.iter().any(|(_, other)| includes(token, other) || general(token))
            {
                continue;
            }
            let rivals = || {
                unexplained.iter().filter(|(_, other)| {
                    !other.is_modifier() && !other.sense.neutral && other.sense.region == token.sense.region
                })
            };
            let rival =
                rivals().find(|(other, name)| self.reversed().is_head(*other, name) == head).or(rivals().next());
            if let Some(&&(other_id, other)) = rival {
                let both_heads = head && self.reversed().is_head(other_id, other);
                if both_heads && (includes(other, token) || general(other) && !general(token)) {
                    return self.changed(if self.forward { "vaguer" } else { "object" }, &token.word, &other.word);
                }
                let known = token.sense.thing.zip(other.sense.thing).is_some_and(|(a, b)| lexicon.things_differ(a, b));
                let labels = token.word.len() < 3 && other.word.len() < 3;
                if labels
                    || known
                        && !rivals().any(|(_, other)| other.sense.is_unknown())
                        && (both_heads || head == self.reversed().is_head(other_id, other))
                {
                    return self.changed("object", &token.word, &other.word);
                }
                continue;
            }
            let companions =
                mention.names.iter().chain(mention.whole.iter().flat_map(|&whole| &self.ours.mentions[whole].names));
            let partly_said = companions
                .into_iter()
                .any(|&at| self.is_said(&self.ours.tokens[at]) && !self.ours.tokens[at].sense.neutral);
            let holder = head && self.ours.is_a(id, &["container", "toy", "device"]) && partly_said;
            let needed = match (self.forward, head) {
                (_, true) if token.sense.region => self.forward && !self.spare().any(|t| t.sense.region),
                (true, true) => !holder && !general(token),
                (true, false) => {
                    !self.ours.is_a(id, &["food"]) || token.sense.thing.is_some() || token.sense.is_unknown()
                }
                (false, true) => !partly_said && !general(token) && self.is_placed(id, token),
                (false, false) => false,
            };
            let stands_in =
                self.has_wild_card() || self.spare().any(|t| t.sense.verb.is_some() && t.sense.thing.is_some());
            if needed && !stands_in {
                return self.lost(&token.word);
            }
        }
        Ok(missing.is_empty())
    }

    /// Whether a noun that only the candidate has is surely a thing that matters in the scene.
    fn is_placed(self, id: MentionId, token: &Token) -> bool {
        let ours = self.ours;
        let lifted_from = |place: &crate::phrase::Place| {
            place.marks.contains(&id) && matches!(place.relation, Relation::Off | Relation::Above)
        };
        let implied = ours.is_surface(id) && ours.acts.iter().any(|act| act.places.iter().any(lifted_from));
        let acted = ours.acts.iter().any(|act| {
            act.objects.contains(&id) && act.action().is_some()
                || act.places.iter().any(|place| place.marks.contains(&id) && place.relation.is_definite())
        });
        let whole = ours.mentions.iter().any(|part| part.whole == Some(id));
        !implied
            && !whole
            && (token.sense.thing.is_some() && !token.is_among(&["goal", "target"]) || acted && ours.doubts.is_empty())
    }

    pub fn qualities(self) -> Check {
        let (ours, lexicon) = (self.ours, self.ours.lexicon);
        let used = ours
            .mentions
            .iter()
            .flat_map(|mention| mention.qualities.iter().copied())
            .chain((0..ours.tokens.len()).filter(|&at| ours.tokens[at].sense.manner));
        let mut sure = true;
        for token in used.map(|at| &ours.tokens[at]).filter(|token| !self.is_said(token)) {
            let Some(quality) = token.sense.quality else { continue };
            sure = false;
            let spare = || self.spare().filter_map(|other| Some((other, other.sense.quality?)));
            let implied = |other: &Token| {
                token.sense.state.is_some_and(|state| {
                    other
                        .sense
                        .action()
                        .or(other.sense.state)
                        .is_some_and(|action| lexicon.actions_alike(action, state))
                })
            };
            let opposed = spare().any(|(_, other)| lexicon.qualities_clash(quality, other));
            if spare().any(|(_, other)| lexicon.qualities_alike(quality, other))
                || !opposed && self.theirs.tokens.iter().any(implied)
            {
                continue;
            }
            let fault = if token.sense.manner { "constraint" } else { "attribute" };
            let sized = |id| ["size", "length", "width"].contains(&lexicon.dimension(id));
            if let Some((other, _)) =
                spare().find(|&(_, other)| lexicon.qualities_clash(quality, other) || sized(quality) && sized(other))
            {
                return self.changed(fault, &token.word, &other.word);
            }
            let name = lexicon.qualities[quality].words[0].as_str();
            let goes_without_saying = !self.forward
                && ["completely", "flat", "tightly", "lying down", "upright", "clean", "full", "empty"].contains(&name)
                || ["flat", "in half"].contains(&name)
                    && self.spare().any(|t| t.sense.verb.is_some() || t.sense.count.is_some());
            let placed = lexicon.dimension(quality) == "distance"
                && self.spare().any(|t| t.sense.side.is_some() || t.sense.relation.is_some());
            let in_name = self.spare().any(|t| t.word.contains(' ') && t.sense.thing.is_some());
            let contrasted = ours.mentions.iter().any(|mention| mention.denied)
                || self.theirs.mentions.iter().any(|mention| mention.denied);
            if !(goes_without_saying || placed || in_name || contrasted || self.has_wild_card()) {
                return self.lost(&token.word);
            }
        }
        Ok(sure)
    }

    fn side_words(reading: &'a Reading) -> impl Iterator<Item = (&'a Token, Side)> {
        let verbs: Vec<usize> = reading
            .acts
            .iter()
            .flat_map(|act| &act.verb)
            .flat_map(|verb| [Some(verb.token), verb.particle])
            .flatten()
            .collect();
        let tokens = reading
            .tokens
            .iter()
            .enumerate()
            .filter(move |(at, token)| !verbs.contains(at) && token.sense.function.is_none());
        tokens
            .filter_map(|(_, token)| Some((token, token.sense.side.or(token.sense.relation.and_then(Relation::side))?)))
    }

    pub fn sides(self) -> Check {
        let mut sure = true;
        let lacks = |reading, side| Self::side_words(reading).all(|(_, other)| other != side);
        for (token, side) in Self::side_words(self.ours).filter(|&(_, side)| lacks(self.theirs, side)) {
            sure = false;
            let spare = || Self::side_words(self.theirs).filter(|&(_, other)| lacks(self.ours, other));
            if spare().any(|(_, other)| sides_alike(side, other)) {
                continue;
            }
            let particle = |token: &Token| token.is_among(&["up", "down"]);
            if let Some((other, _)) = spare()
                .find(|&(other, opposite)| side.opposite() == Some(opposite) || !particle(token) && !particle(other))
            {
                let attribute = self.ours.mentions.iter().any(|mention| {
                    !mention.names.is_empty()
                        && mention.sides.iter().any(|&at| std::ptr::eq(&self.ours.tokens[at], token))
                });
                return self.changed(if attribute { "attribute" } else { "relation" }, &token.word, &other.word);
            }
            let hints: &[&str] = match side {
                Side::Top => {
                    &["up", "top", "on", "above", "over", "upon", "onto", "raise", "raised", "lift", "lifted", "high"]
                }
                Side::Bottom => &["down", "under", "below", "beneath", "underneath", "lower", "lowered", "base"],
                Side::Front => &["near", "nearest", "closest", "before", "toward", "towards", "advance"],
                Side::Back => &["back", "far", "farthest", "away", "reverse"],
                Side::Middle => &["between", "half", "halfway"],
                _ => &[],
            };
            let describes = self
                .ours
                .mentions
                .iter()
                .any(|mention| mention.sides.iter().any(|&at| std::ptr::eq(&self.ours.tokens[at], token)));
            let hinted = self.theirs.tokens.iter().any(|other| {
                (!describes || !self.reversed().is_said(other) && other.sense.relation.is_none())
                    && other.word.split(' ').any(|word| hints.contains(&word))
            });
            if !(hinted || particle(token) || self.has_wild_card()) {
                return self.lost(&token.word);
            }
        }
        Ok(sure)
    }

    /// The numbers of a text. "Both" before a list and "one" for "a" are none.
    fn counts(reading: &'a Reading) -> impl Iterator<Item = (&'a Token, Count)> {
        let lists = |at: usize| {
            reading.mentions.iter().all(|mention| {
                !mention.counts.contains(&at)
                    || !mention.plural
                    || mention.pronoun
                    || reading.tokens.get(mention.span.end).is_some_and(|t| t.is(And))
                        && reading.tokens.get(mention.span.end + 1).is_some_and(|t| t.is(The))
            })
        };
        let counted = reading.tokens.iter().enumerate().filter(move |&(at, token)| match token.sense.count {
            Some(Count::Both) => !lists(at),
            _ => {
                !token.is(One)
                    || reading.mentions.iter().any(|mention| mention.counts.contains(&at))
                    || reading.tokens.get(at + 1).is_some_and(Token::is_unit)
            }
        });
        counted.filter_map(|(_, token)| Some((token, token.sense.count?)))
    }

    pub fn numbers(self) -> Check {
        let equal = |a: Count, b: Count| a == b || a.number().is_some() && a.number() == b.number();
        let lacks = |reading, count| Self::counts(reading).all(|(_, other)| !equal(count, other));
        let unit = |reading: &'a Reading| {
            reading
                .tokens
                .iter()
                .find(|token| token.is_unit() && token.sense.thing.is_some())
                .and_then(|token| token.sense.thing)
        };
        let converted = unit(self.ours).zip(unit(self.theirs)).is_some_and(|(a, b)| a != b);
        let mut sure = true;
        for (token, count) in Self::counts(self.ours).filter(|&(_, count)| lacks(self.theirs, count)) {
            sure = false;
            let close = |other: Count| matches!((count, other), (Count::Both, Count::All) | (Count::All, Count::Both));
            let spare = Self::counts(self.theirs).find(|&(_, other)| lacks(self.ours, other) && !close(other));
            let halved = count == Count::Half
                && self.theirs.tokens.iter().any(|t| {
                    t.word.contains("half")
                        || t.word.contains("halve")
                        || t.word.starts_with("even")
                        || t.word.starts_with("equal")
                });
            let single = |count: Count| count.number() == Some(1.0);
            match spare {
                _ if converted || halved => {}
                Some((_, other))
                    if single(other) && self.ours.tokens.iter().any(|t| t.is(A)) && count == Count::All => {}
                Some((other, _)) if !(single(count) && self.theirs.tokens.iter().any(|t| t.is(A))) => {
                    return self.changed("count", &token.word, &other.word);
                }
                _ if single(count)
                    || matches!(count, Count::All | Count::Both | Count::Some)
                    || self.has_wild_card() => {}
                _ if count.number() == Some(2.0)
                    && self.theirs.tokens.iter().any(|t| {
                        t.sense.count.is_some()
                            || t.word.contains("two")
                            || t.is_among(&["pair", "again", "in half", "second", "each other"])
                    }) => {}
                _ if !self.forward
                    && count.number().is_some_and(|number| {
                        self.theirs.acts.iter().map(|act| act.objects.len()).sum::<usize>() as f32 == number
                    }) => {}
                _ if !self.forward && count.number() == Some(180.0) => {}
                _ => {
                    return differ(
                        "count",
                        format!("`{}` is {}", token.word, if self.forward { "missing" } else { "new" }),
                    );
                }
            }
        }
        Ok(sure)
    }

    pub fn negation(self) -> Check {
        let Some(token) = self.ours.tokens.iter().find(|token| token.is_any(&[Not, Without, Except])) else {
            return Ok(true);
        };
        if self.theirs.has(&[Not, Without, Except]) {
            return Ok(true);
        }
        let implies = |t: &Token| {
            t.is_any(&[Other, Only]) && !self.reversed().is_said(t)
                || t.is_among(&[
                    "keep",
                    "keeping",
                    "leave",
                    "leaving",
                    "remain",
                    "remains",
                    "stay",
                    "stays",
                    "still",
                    "untouched",
                    "undisturbed",
                    "unmoved",
                    "empty",
                    "clear",
                    "free",
                    "remove",
                    "removed",
                    "in place",
                ])
                || t.sense.relation.is_some_and(|relation| relation.is_source() || relation == Relation::Away)
                    && self.ours.tokens.iter().any(|t| t.is_among(&["no longer", "anymore", "no", "nothing", "none"]))
        };
        let restates = self.ours.acts.iter().any(|act| act.negated && act.stated)
            && self.ours.acts.iter().any(|act| !act.negated)
            && self.ours.doubts.is_empty()
            || !self.ours.excluded.is_empty();
        let wild = self.spare().any(|t| t.sense.is_unknown() && (t.word.starts_with("un") || t.word.ends_with("less")));
        let opposed = self.spare().filter_map(|t| t.sense.action().or(t.sense.state)).any(|a| {
            self.ours
                .tokens
                .iter()
                .filter_map(|t| t.sense.action().or(t.sense.state))
                .any(|b| self.ours.lexicon.actions_oppose(a, b))
        });
        if self.theirs.tokens.iter().any(implies) || restates || wild || opposed {
            return Ok(false);
        }
        differ("negation", format!("`{}` is {}", token.word, if self.forward { "missing" } else { "new" }))
    }

    /// For texts whose structure is in doubt: an action or a relation that has turned into its contrary.
    pub fn contraries(self) -> Check {
        let lexicon = self.ours.lexicon;
        if self.ours.has(&[Not, Without]) != self.theirs.has(&[Not, Without]) {
            return Ok(false);
        }
        let action = |token: &'a Token| {
            Some((token, token.sense.action().or(token.sense.state.filter(|_| token.sense.relation.is_none()))?))
        };
        let relation = |token: &'a Token| Some((token, token.sense.relation?));
        let (ours, theirs) = (&self.ours.tokens, &self.theirs.tokens);
        for (token, a) in
            ours.iter().filter_map(action).filter(|&(_, a)| theirs.iter().filter_map(action).all(|(_, b)| a != b))
        {
            let contrary = |&(_, b): &(&Token, usize)| {
                lexicon.actions_oppose(a, b) && ours.iter().filter_map(action).all(|(_, own)| own != b)
            };
            if let Some((other, _)) = theirs.iter().filter_map(action).find(contrary) {
                return self.changed("action", &token.word, &other.word);
            }
        }
        for (token, a) in
            ours.iter().filter_map(relation).filter(|&(_, a)| theirs.iter().filter_map(relation).all(|(_, b)| a != b))
        {
            let apart = |b| {
                matches!(
                    (a, b),
                    (Relation::In | Relation::On, Relation::Near)
                        | (Relation::In, Relation::Under)
                        | (Relation::Near, Relation::Under | Relation::Away)
                )
            };
            if let Some((other, _)) = theirs.iter().filter_map(relation).find(|&(other, b)| {
                apart(b) && other.word != "by" && ours.iter().filter_map(relation).all(|(_, own)| own != b)
            }) {
                return self.changed("relation", &token.word, &other.word);
            }
        }
        Ok(false)
    }
}

/// A turn to the right is a clockwise one.
pub(crate) fn sides_alike(a: Side, b: Side) -> bool {
    a == b || matches!((a.min(b), a.max(b)), (Side::Right, Side::Clockwise) | (Side::Left, Side::Counterclockwise))
}

//! Finds what pronouns stand for, and which mentions name the same thing.

use crate::clause::Bond;
use crate::inflect::stem;
use crate::lexicon::Kind;
use crate::phrase::{Mention, MentionId, Role};
use crate::reading::{Act, Reading};
use crate::sense::Function::{Be, Light, Modal, Posture, Use};
use crate::sense::{QualityId, Relation, Side};

/// After "put the cup in the box", these act on the box when their object is "it".
const ON_THE_CONTAINER: &[&str] =
    &["close", "open", "turn on", "turn off", "lock", "zip", "seal", "cover", "cap", "stir", "shake", "tie", "mix"];

impl Reading<'_> {
    pub fn resolve(&mut self) {
        self.fill_stand_ins();
        for at in 0..self.acts.len() {
            self.resolve_objects(at);
            self.resolve_marks(at);
        }
        self.find_entities();
        for act in &self.acts {
            let unplaced = self.does(act, &["put"]) && act.places.is_empty() && act.elided && act.details.is_empty();
            if unplaced && act.verb.as_ref().is_some_and(|verb| !verb.lemma.contains(' ')) {
                self.doubts.push("it does not say what goes where".into());
            }
        }
    }

    /// The things that a mention stands for.
    pub fn referents(&self, id: MentionId) -> Vec<MentionId> {
        let mention = &self.mentions[id];
        if mention.refers.is_empty() { vec![id] } else { mention.refers.clone() }
    }

    pub fn entities(&self, ids: &[MentionId]) -> Vec<MentionId> {
        ids.iter().flat_map(|&id| self.referents(id)).map(|id| self.mentions[id].entity).collect()
    }

    fn all_referents(&self, ids: &[MentionId]) -> Vec<MentionId> {
        ids.iter().flat_map(|&id| self.referents(id)).filter(|&id| !self.mentions[id].pronoun).collect()
    }

    pub fn qualities(&self, id: MentionId) -> impl Iterator<Item = QualityId> {
        self.mentions[id].qualities.iter().filter_map(|&at| self.tokens[at].sense.quality)
    }

    pub fn own_sides(&self, id: MentionId) -> impl Iterator<Item = Side> {
        self.mentions[id].sides.iter().filter_map(|&at| self.tokens[at].sense.side)
    }

    /// Gives "the white one" the noun of the mention that it is set against.
    fn fill_stand_ins(&mut self) {
        for id in 0..self.mentions.len() {
            let mention = &self.mentions[id];
            if mention.stand_in.is_none() && !(mention.other && mention.names.is_empty())
                || mention.whole.is_some() && mention.qualities.is_empty()
            {
                continue;
            }
            let is_object = |id| self.acts.iter().any(|act| act.objects.contains(&id));
            let contrasts = |other| {
                self.qualities(id)
                    .any(|a| self.qualities(other).any(|b| self.lexicon.dimension(a) == self.lexicon.dimension(b)))
                    || !mention.sides.is_empty() && !self.mentions[other].sides.is_empty()
            };
            let named = (0..self.mentions.len()).filter(|&other| {
                let named = self.mentions[other]
                    .head()
                    .is_some_and(|head| !self.tokens[head].sense.region && !self.tokens[head].sense.neutral);
                other != id && named && self.mentions[other].stand_in.is_none()
            });
            let best = named.max_by_key(|&other| {
                (other < id, contrasts(other), is_object(other) == is_object(id), std::cmp::Reverse(other.abs_diff(id)))
            });
            if let Some(head) = best.and_then(|other| self.mentions[other].head()) {
                self.mentions[id].names.push(head);
            }
        }
    }

    fn resolve_objects(&mut self, at: usize) {
        let act = &self.acts[at];
        let pronoun = act.objects.iter().copied().find(|&id| self.mentions[id].pronoun);
        let stands_alone = self.kind(act) == Some(Kind::Go) || self.does(act, &["stop"]);
        if pronoun.is_none() && (!act.objects.is_empty() || stands_alone) {
            return;
        }
        // In "press start" the object is there, and is a word that we took for grammar.
        let follower = act.verb.as_ref().and_then(|verb| self.tokens.get(verb.token + 1));
        if let Some(word) =
            follower.filter(|word| pronoun.is_none() && !act.stated && word.is_any(&[Light, Use, Posture]))
        {
            self.doubts.push(format!("`{}` is not understood here", word.word));
        }
        let plural = pronoun.is_some_and(|id| self.mentions[id].plural);
        let mut meant = self.antecedent(at, plural);
        if let [handle] = meant[..]
            && self.is_a(handle, &["handle", "knob"])
            && self.does(act, &["open", "close"])
        {
            meant = vec![self.owner(handle)];
        }
        let stated = at > 0
            && self.acts[at - 1].stated
            && !self.tokens[self.acts[at].span.clone()].iter().any(|t| t.is_any(&[Be, Modal, Light]));
        let act = &mut self.acts[at];
        match pronoun {
            Some(id) => self.mentions[id].refers = meant,
            None => {
                act.stated |= stated
                    && act
                        .verb
                        .as_ref()
                        .is_some_and(|verb| self.tokens[verb.token].sense.verb.is_some_and(|verb| verb.participle));
                (act.elided, act.objects) = (true, meant);
            }
        }
    }

    /// The thing that has this handle.
    fn owner(&mut self, handle: MentionId) -> MentionId {
        let mention = &self.mentions[handle];
        let [.., name, _] = mention.names[..] else { return mention.whole.unwrap_or(handle) };
        let (span, entity) = (mention.core.start..name + 1, self.mentions.len());
        self.mentions.push(Mention { core: span.clone(), span, names: vec![name], entity, ..Mention::default() });
        entity
    }

    fn antecedent(&self, at: usize, plural: bool) -> Vec<MentionId> {
        let act = &self.acts[at];
        let scenery: Vec<MentionId> =
            self.scenery.iter().filter(|(before, _)| *before == at).map(|&(_, id)| id).collect();
        let tools: Vec<MentionId> = act.with_role(Role::Tool).flat_map(|place| place.marks.clone()).collect();
        if let Some(&last) = scenery.iter().rfind(|id| !tools.contains(id)) {
            return if plural { scenery } else { vec![last] };
        }
        let earlier = self.acts[..at]
            .iter()
            .rev()
            .find(|other| !other.aside || act.aside && other.joint.bond == act.joint.bond)
            .or(self.acts[..at].last());
        let Some(other) = earlier.or(self.acts[at + 1..].iter().find(|later| !later.objects.is_empty())) else {
            return Vec::new();
        };
        let objects = self.all_referents(&other.objects);
        let marks = other.goal().map_or(Vec::new(), |goal| self.all_referents(&goal.marks));
        let sources: Vec<MentionId> =
            other.with_role(Role::Start).flat_map(|place| self.all_referents(&place.marks)).collect();
        let inside = other.goal().is_some_and(|goal| goal.relation == Relation::In);
        let holder = |id: &MentionId| self.is_a(*id, &["appliance", "furniture", "container"]);
        let switched =
            self.does(act, &["turn on", "turn off"]) && marks.iter().any(|&id| self.is_a(id, &["appliance"]));
        match () {
            _ if self.does(act, ON_THE_CONTAINER) && (inside || switched) && !marks.is_empty() && !plural => marks,
            _ if self.does(act, &["close"]) && sources.iter().any(holder) && !plural => sources,
            _ if objects.is_empty() => marks,
            _ if plural && objects.len() == 1 && !self.mentions[objects[0]].plural => {
                let all =
                    self.acts[..at].iter().filter(|act| !act.aside).flat_map(|act| self.all_referents(&act.objects));
                let mut all: Vec<MentionId> = all.collect();
                all.dedup();
                if all.len() > 1 { all } else { [objects, marks].concat() }
            }
            _ => objects,
        }
    }

    /// Resolves "on it", and a bare "inside".
    fn resolve_marks(&mut self, at: usize) {
        for index in 0..self.acts[at].places.len() {
            let (act, place) = (&self.acts[at], &self.acts[at].places[index]);
            let pronoun =
                place.marks.iter().copied().find(|&id| {
                    self.mentions[id].pronoun && !self.tokens[self.mentions[id].span.start].word.contains(' ')
                });
            let implied = place.marks.is_empty()
                && place.sides.is_empty()
                && place.span.len() == 1
                && (place.relation.is_definite()
                    || place.relation == Relation::At
                    || place.relation == Relation::Out && at > 0 && self.does(&self.acts[at - 1], &["open", "unzip"]));
            if pronoun.is_none() && !implied {
                continue;
            }
            let own = self.all_referents(&act.objects);
            let free =
                |ids: Vec<MentionId>| -> Vec<MentionId> { ids.into_iter().filter(|id| !own.contains(id)).collect() };
            let scenery = self.scenery.iter().rfind(|(before, id)| *before == at && !own.contains(id));
            let mut meant: Vec<MentionId> = scenery.map(|&(_, id)| id).into_iter().collect();
            let later = self.acts[at + 1..]
                .iter()
                .take(usize::from(act.joint.bond.is_some() && (pronoun.is_some() || place.relation == Relation::In)));
            for other in self.acts[..at].iter().rev().chain(later) {
                if !meant.is_empty() {
                    break;
                }
                let objects = free(self.all_referents(&other.objects));
                let marks = other
                    .goal()
                    .or(other.places.first())
                    .map_or(Vec::new(), |goal| free(self.all_referents(&goal.marks)));
                let on_top = self.tokens[place.span.start].word.contains("top");
                let same = other.goal().is_some_and(|goal| goal.relation == place.relation && !on_top)
                    || place.relation.is_source()
                    || place.relation == Relation::At;
                let holder = objects.iter().any(|&id| self.is_a(id, &["container"]));
                let prefers_mark = !marks.is_empty()
                    && act.joint.bond != Some(Bond::With)
                    && (same || place.relation == Relation::In && !holder);
                self.guessed |= !marks.is_empty()
                    && !objects.is_empty()
                    && other.goal().is_some()
                    && (same == holder || !place.relation.is_support())
                    && !on_top;
                meant = if prefers_mark || objects.is_empty() { marks } else { objects };
            }
            if meant.is_empty() && pronoun.is_some() {
                // "With its lid on it", "the cup with the shelf above it".
                self.awkward = true;
            }
            match pronoun {
                Some(id) => self.mentions[id].refers = meant,
                None => self.acts[at].places[index].marks = meant,
            }
        }
    }

    pub fn same_name(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.tokens[a], &self.tokens[b]);
        a.sense.thing.is_some() && a.sense.thing == b.sense.thing || stem(&a.word) == stem(&b.word)
    }

    /// Whether all that `short` says is also said by `long`.
    fn abbreviates(&self, short: MentionId, long: MentionId) -> bool {
        let (a, b) = (&self.mentions[short], &self.mentions[long]);
        let colours = |id| self.qualities(id).filter(|&quality| self.lexicon.dimension(quality) == "colour").count();
        let landmarks = |mention: &Mention| -> Vec<usize> {
            let marks = mention.places.iter().flat_map(|place| place.marks.clone()).chain(mention.whole);
            marks
                .flat_map(|mark| {
                    [&self.mentions[mark].names[..], &self.mentions[mark].qualities, &self.mentions[mark].sides]
                        .concat()
                })
                .collect()
        };
        let known = [&b.names[..], &landmarks(b)].concat();
        a.names.iter().chain(&landmarks(a)).all(|&x| known.iter().any(|&y| self.same_name(x, y)))
            && self.qualities(short).all(|x| self.qualities(long).any(|y| x == y))
            && self.own_sides(short).all(|x| self.own_sides(long).any(|y| x == y))
            && (colours(short) == 0 || colours(short) == colours(long))
            && (a.other, a.denied) == (b.other, b.denied)
    }

    fn find_entities(&mut self) {
        let together = |act: &Act, a, b| {
            let named: Vec<MentionId> =
                act.objects.iter().chain(act.places.iter().flat_map(|place| &place.marks)).copied().collect();
            named.contains(&a) && named.contains(&b)
        };
        for id in 0..self.mentions.len() {
            let Some(head) = self.mentions[id].head().filter(|_| !self.mentions[id].indefinite) else { continue };
            let fits = |&earlier: &MentionId| {
                self.mentions[earlier].head().is_some_and(|other| self.same_name(head, other))
                    && (self.abbreviates(id, earlier)
                        || self.abbreviates(earlier, id) && self.mentions[earlier].entity == earlier)
                    && !self.acts.iter().any(|act| together(act, id, earlier))
            };
            let exact =
                (0..id).filter(fits).find(|&earlier| self.abbreviates(id, earlier) && self.abbreviates(earlier, id));
            if let Some(earlier) = exact.or((0..id).rfind(fits)) {
                // "The bowl" is one bowl: it cannot be both the red one and, later, the blue one.
                let entity = self.mentions[earlier].entity;
                let agrees = |other: MentionId| self.abbreviates(id, other) || self.abbreviates(other, id);
                if (0..id).filter(|&other| self.mentions[other].entity == entity).all(agrees) {
                    self.mentions[id].entity = entity;
                }
            }
        }
    }

    /// The mentions of an entity.
    pub fn namings(&self, entity: MentionId) -> impl Iterator<Item = MentionId> {
        (0..self.mentions.len()).filter(move |&id| self.mentions[id].entity == entity)
    }

    /// Whether one entity is a part of the other: "the fridge door" and "the fridge".
    pub fn related(&self, a: MentionId, b: MentionId) -> bool {
        let part_of = |part: MentionId, whole: MentionId| {
            self.namings(part).any(|id| {
                let mention = &self.mentions[id];
                let named = |&name: &usize| {
                    self.mentions[whole]
                        .head()
                        .is_some_and(|head| Some(name) != mention.head() && self.same_name(name, head))
                };
                mention.whole.is_some_and(|id| self.entities(&[id]).contains(&whole))
                    || self.is_a(id, &["fixture", "control", "drawer", "shelf", "rack"])
                        && mention.names.iter().any(named)
            })
        };
        a == b || part_of(a, b) || part_of(b, a)
    }
}

//! What a text asks for: its acts, with their objects and places. A reading always exists, and lists its doubts.

mod places;

use std::mem::take;

use crate::chunk::{Chunker, Doing, Mood};
use crate::clause::{Bond, Clause, Joint, clauses};
use crate::lexicon::{Kind, Lexicon};
use crate::phrase::{Mention, MentionId, Place, Role, Span};
use crate::sense::Function::*;
use crate::sense::{ActionId, Relation, Side, ThingId};
use crate::token::{Token, tokenize};

/// The most words and marks that are read. Real instructions have under a hundred.
const MAX_TOKENS: usize = 400;

/// Actions after which a place says which object is meant: "press the button on the left".
const ON_THE_SPOT: &[&str] = &[
    "open",
    "close",
    "turn on",
    "turn off",
    "press",
    "toggle",
    "topple",
    "flip",
    "fold",
    "unfold",
    "wipe",
    "clean",
    "unplug",
    "touch",
    "tap",
    "rotate",
    "tighten",
    "loosen",
    "unscrew",
    "lock",
    "unlock",
    "erase",
    "empty",
    "fill",
    "stir",
    "shake",
    "water",
    "cover",
    "uncover",
    "straighten",
];

#[derive(Clone, Debug)]
pub(crate) struct Act {
    pub span: Span,
    pub joint: Joint,
    /// None where only the end state is given: "the cup is on the tray".
    pub verb: Option<Doing>,
    pub objects: Vec<MentionId>,
    pub places: Vec<Place>,
    pub details: Vec<Span>,
    pub negated: bool,
    /// Worded as a state to reach, not as a command.
    pub stated: bool,
    /// Limits or explains another act and is no step of its own.
    pub aside: bool,
    /// Its object is understood from another clause.
    pub elided: bool,
    pub gapped: bool,
}

impl Act {
    pub fn action(&self) -> Option<ActionId> {
        self.verb.as_ref().and_then(|verb| verb.action)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Place> {
        self.places.iter().filter(move |place| place.role == role)
    }

    pub fn goal(&self) -> Option<&Place> {
        self.with_role(Role::Goal).next()
    }
}

pub(crate) struct Reading<'a> {
    pub lexicon: &'a Lexicon,
    pub text: &'a str,
    pub tokens: Vec<Token>,
    pub mentions: Vec<Mention>,
    pub bare: Vec<usize>,
    pub acts: Vec<Act>,
    /// Things named only to set the scene, each with the number of acts before it.
    pub scenery: Vec<(usize, MentionId)>,
    /// Things that are ruled out: "instead of the bread".
    pub excluded: Vec<MentionId>,
    pub doubts: Vec<String>,
    pub awkward: bool,
    /// A pronoun had two likely meanings.
    pub guessed: bool,
    /// Pairs of acts, the earlier first, that a supplied graph orders.
    pub given_order: Vec<(usize, usize)>,
}

impl<'a> Reading<'a> {
    pub fn new(lexicon: &'a Lexicon, text: &'a str) -> Self {
        let mut tokens = tokenize(lexicon, text);
        let overlong = tokens.len() > MAX_TOKENS;
        if overlong {
            tokens.clear();
        }
        drop_scene_tags(&mut tokens);
        let mut chunker = Chunker::run(lexicon, &tokens);
        let clauses = clauses(&mut chunker);
        let Chunker { mentions, bare, doubts, awkward, .. } = chunker;
        let (acts, scenery, excluded, given_order) = Default::default();
        let mut reading = Self {
            lexicon,
            text,
            tokens,
            mentions,
            bare,
            acts,
            scenery,
            excluded,
            doubts,
            awkward,
            guessed: false,
            given_order,
        };
        if overlong {
            reading.doubts.push(format!("it has over {MAX_TOKENS} words"));
        }
        reading.add_acts(clauses);
        reading.resolve();
        if reading.acts.iter().all(|act| act.aside) {
            reading.doubts.push("it asks for no known action or end state".into());
        }
        reading
    }

    fn add_acts(&mut self, clauses: Vec<Clause>) {
        let commands: Vec<bool> =
            clauses.iter().map(|clause| clause.verb.as_ref().is_some_and(|verb| verb.mood == Mood::Base)).collect();
        // What an earlier clause that is no act leaves for the next one.
        let mut carried: Option<Clause> = None;
        for (at, mut clause) in clauses.into_iter().enumerate() {
            if let Some(earlier) = carried.take() {
                if earlier.uses || earlier.copula && clause.joint.bond == Some(Bond::With) {
                    clause.joint = earlier.joint;
                    clause.copula |= earlier.copula;
                }
                clause.joint.then |= earlier.joint.then;
                clause.joint.first |= earlier.joint.first;
                if earlier.uses {
                    let span = earlier.nouns.first().map_or(earlier.span.start, |&id| self.mentions[id].span.start)
                        ..earlier.span.end;
                    clause.places.push(Place { fronted: true, ..Place::new(span, Relation::With, earlier.nouns) });
                }
            }
            let describes = clause.copula
                && !clause.wanted
                && clause.joint.bond.is_none()
                && clause.verb.as_ref().is_none_or(|verb| {
                    verb.mood != Mood::Base
                        && clause.subject_first
                        && !self.tokens[clause.span.clone()].iter().any(|t| t.is_among(&["to", "be"]))
                })
                && commands[at..].contains(&true);
            let empty =
                clause.verb.is_none() && clause.places.iter().all(|place| place.relative) && clause.details.is_empty();
            if clause.joint.bond == Some(Bond::If) {
                self.doubts.push("it has a condition".into());
            }
            if clause.joint.bond == Some(Bond::Except) && clause.verb.is_none() && !clause.nouns.is_empty() {
                self.rule_out(clause);
            } else if describes
                || clause.verb.is_none()
                    && (clause.uses || clause.scenery || empty && (clause.copula || clause.places.is_empty()))
            {
                self.set_scene(&mut clause);
                carried = Some(clause);
            } else {
                self.add_act(clause);
            }
        }
        if carried.is_some_and(|clause| !clause.scenery || self.acts.is_empty()) {
            self.doubts.push("its last clause asks for nothing".into());
        }
    }

    fn rule_out(&mut self, mut clause: Clause) {
        self.awkward = true;
        let Some(act) = self.acts.last_mut() else { return self.excluded.append(&mut clause.nouns) };
        // "Grab not the bread but the cup".
        let wanted = if act.objects.is_empty() && clause.nouns.len() > 1 { clause.nouns.pop() } else { None };
        act.objects.extend(wanted);
        if act.places.is_empty() && act.action().is_none_or(|action| self.lexicon.actions[action].kind.transports()) {
            act.places = clause.places.into_iter().map(|place| Place { role: Role::Goal, ..place }).collect();
        }
        self.excluded.append(&mut clause.nouns);
    }

    fn set_scene(&mut self, clause: &mut Clause) {
        self.scenery.extend(clause.nouns.iter().map(|&id| (self.acts.len(), id)));
        if let Some(&id) = clause.nouns.last() {
            take(&mut clause.places).into_iter().for_each(|place| self.identify(id, place));
        }
    }

    fn add_act(&mut self, clause: Clause) {
        let Clause { span, joint, verb, nouns, mut places, details, gapped, .. } = clause;
        let mut negated = clause.negated != matches!(joint.bond, Some(Bond::Without | Bond::Except));
        // "Should no longer be in the box" asks to take it out.
        if negated
            && verb.is_none()
            && !places.is_empty()
            && places.iter().all(|place| place.relation.is_support() && !place.marks.is_empty())
            && self.tokens[span.clone()].iter().any(|t| t.is_among(&["no longer", "anymore", "any more"]))
        {
            places.iter_mut().for_each(|place| place.relation = Relation::From);
            (negated, self.awkward) = (false, true);
        }
        let stated = verb.as_ref().is_none_or(|verb| {
            verb.mood == Mood::State
                || clause.subject_first && verb.mood == Mood::Participle
                || clause.copula && verb.mood != Mood::Base
        });
        let pronoun = nouns.iter().all(|&id| self.mentions[id].pronoun);
        let bound = joint.bond.is_some_and(|bond| !matches!(bond, Bond::After | Bond::Before));
        let aside = bound || negated || clause.kept && !self.acts.is_empty() && !(pronoun && verb.is_none());
        let mut act =
            Act { span, joint, verb, objects: nouns, places, details, negated, stated, aside, elided: false, gapped };

        if act.verb.is_none() && !clause.copula && !clause.wanted && joint.bond.is_none() {
            self.doubts.push("a clause has no verb".into());
        }
        if self.does(&act, &["hang"]) {
            act.places
                .iter_mut()
                .filter(|place| place.relation == Relation::From)
                .for_each(|place| place.relation = Relation::On);
        }
        self.attach_places(&mut act);
        let region = |&id: &MentionId| self.mentions[id].head().is_some_and(|head| self.tokens[head].word == "side");
        if self.does(&act, &["put"]) && act.places.is_empty() && act.objects.iter().any(region) {
            self.doubts.push("it does not say what goes where".into());
        }
        let loose_end =
            |place: &Place| place.relation == Relation::To && place.span.len() == 1 && place.sides.is_empty();
        self.awkward |= self.does(&act, &["grasp"]) && act.goal().is_some() || act.places.iter().any(loose_end);
        self.refine(&mut act);
        // "Move it so that it is near the pan" is one act.
        let moves = |host: &Act| {
            host.goal().is_none() && host.action().is_some_and(|action| self.lexicon.actions[action].kind.transports())
        };
        let result = joint.bond == Some(Bond::Purpose)
            && pronoun
            && !negated
            && (act.verb.is_none() || act.verb.as_ref().is_some_and(|verb| verb.lemma == "fall"));
        if result
            && self.acts.last().is_some_and(moves)
            && let Some(host) = self.acts.last_mut()
        {
            host.places.append(&mut act.places);
            host.details.append(&mut act.details);
            return host.span.end = act.span.end;
        }
        self.acts.push(act);
    }

    /// Settles verbs whose action depends on what goes with them.
    fn refine(&mut self, act: &mut Act) {
        let on = |categories| act.objects.iter().any(|&id| self.is_a(id, categories));
        let bare = |relation| {
            act.places
                .iter()
                .position(|place| place.relation == relation && place.marks.is_empty() && place.sides.is_empty())
        };
        let Some(verb) = &act.verb else { return };
        let sourced = act.with_role(Role::Start).any(|place| place.relation != Relation::From);
        let (name, particle) = match verb.lemma.as_str() {
            "pull" | "slide" | "draw" | "tug" if on(&["drawer"]) && bare(Relation::Out).is_some() => {
                ("open", bare(Relation::Out))
            }
            "push" | "slide" if on(&["drawer"]) && bare(Relation::In).is_some() => ("close", bare(Relation::In)),
            "push" if on(&["button", "key", "pedal"]) && act.goal().is_none() => ("press", None),
            "draw" | "pull" | "tug" | "take" | "get" if sourced => ("remove", None),
            "draw"
                if on(&["curtain", "blind", "furniture", "container"])
                    || act.places.iter().any(|place| place.relation == Relation::Toward) =>
            {
                ("pull", None)
            }
            "tip" if act.places.is_empty() => ("tilt", None),
            "turn" if act.details.iter().any(|span| self.tokens[span.start].sense.state.is_some()) => ("flip", None),
            "spread" if act.places.is_empty() && on(&["textile", "clothing"]) => ("unfold", None),
            "stand" | "lower" | "stick"
                if act.goal().is_some() || act.places.iter().any(|place| place.relation.is_support()) =>
            {
                ("move", None)
            }
            "move" | "head" if act.objects.is_empty() && self.acts.is_empty() && !act.stated => ("go", None),
            _ => return,
        };
        let particle = particle.map(|at| act.places.remove(at).span.start);
        if let Some(verb) = &mut act.verb {
            verb.action = self.lexicon.action_named(name);
            if let Some(particle) = particle {
                (verb.particle, verb.lemma) =
                    (Some(particle), format!("{} {}", verb.lemma, self.tokens[particle].word));
            }
        }
    }

    /// Why the reading cannot be relied on, if it cannot.
    pub fn problem(&self) -> Option<String> {
        let unknown = self.acts.iter().flat_map(|act| &act.verb).find(|verb| verb.action.is_none());
        unknown.map(|verb| format!("the verb `{}` is not in the lexicon", verb.lemma)).or(self.doubts.first().cloned())
    }

    pub fn is_english(&self) -> bool {
        let words = || self.tokens.iter().filter(|token| !token.is_any(&[Comma, Stop]));
        let known = words().filter(|token| !token.sense.is_unknown() && token.word.len() > 1).count();
        known > 0 && 5 * known >= 2 * words().count()
    }

    pub fn kind(&self, act: &Act) -> Option<Kind> {
        act.action().map(|action| self.lexicon.actions[action].kind)
    }

    pub fn does(&self, act: &Act, names: &[&str]) -> bool {
        act.action().is_some_and(|action| self.lexicon.action_is(action, names))
    }

    /// Whether the act only gets hold of its object.
    pub fn takes(&self, act: &Act) -> bool {
        self.kind(act).is_some_and(Kind::takes) && act.goal().is_none()
    }

    pub fn thing(&self, id: MentionId) -> Option<ThingId> {
        self.tokens[self.mentions[id].head()?].sense.thing
    }

    pub fn is_a(&self, id: MentionId, categories: &[&str]) -> bool {
        self.thing(id).is_some_and(|thing| self.lexicon.is_any(thing, categories))
    }

    /// Whether it is what everything else in a scene stands on.
    pub fn is_surface(&self, id: MentionId) -> bool {
        self.is_a(id, &["table", "desk", "counter", "workbench", "floor"])
            || self.mentions[id].head().is_some_and(|head| self.tokens[head].word == "surface")
    }

    /// The sides of a place, counting those in its relation: "behind" has the side back.
    pub fn sides(&self, place: &Place) -> Vec<Side> {
        let mut sides: Vec<Side> =
            place.sides.iter().filter_map(|&at| self.tokens[at].sense.side).chain(place.relation.side()).collect();
        sides.sort();
        sides.dedup();
        sides
    }

    pub fn has(&self, functions: &[crate::sense::Function]) -> bool {
        self.tokens.iter().any(|token| token.is_any(functions))
    }

    /// Whether the text describes an end state and commands nothing.
    pub fn is_goal(&self) -> bool {
        self.acts.iter().find(|act| !act.aside).is_some_and(|act| act.stated)
            && self.has(&[Be, Modal, Light, Posture, Contain])
    }
}

/// Removes the labels that end some telegraphic instructions, as in "put cup in pot cardboard fence".
fn drop_scene_tags(tokens: &mut Vec<Token>) {
    while let [_, .., before, last] = &tokens[..]
        && last.sense.scene_tag
        && (before.sense.thing.is_some() && before.sense.quality.is_none()
            || last.sense.thing.is_none() && before.sense.relation.is_none())
        && !tokens.iter().any(|token| token.is(The))
    {
        tokens.pop();
    }
}

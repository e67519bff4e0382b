//! Changes one thing in an instruction: the stuff of mutants and counterfactuals.

use std::collections::{BTreeMap, BTreeSet};

use crate::dice::Dice;
use crate::graph::Graph;
use crate::inflect::{Form, plural};
use crate::lexicon::Kind;
use crate::orders::{broken, in_order};
use crate::phrase::{MentionId, Role, Span};
use crate::reading::{Act, Reading};
use crate::sense::{Count, Relation, Side};
use crate::wording::Edit;

/// What one source's instructions show to be in its scenes.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The things that undergo each action; everything that is picked up or placed is under "move".
    objects: BTreeMap<String, BTreeSet<String>>,
    /// The things that others are put in, on or by.
    landmarks: BTreeMap<Relation, BTreeSet<String>>,
    /// The verbs that each thing takes with no place named.
    verbs: BTreeMap<String, BTreeSet<String>>,
}

/// How many of a scene's things are tried in one slot.
const TRIES: usize = 12;

fn sample<'a>(options: Option<&'a BTreeSet<String>>, dice: &mut Dice) -> Vec<&'a String> {
    let mut options: Vec<&String> = options.into_iter().flatten().collect();
    dice.shuffle(&mut options);
    options.truncate(TRIES);
    options
}

impl Scene {
    /// The most entries kept in one list, so that drawing from it stays quick.
    const MAX_ENTRIES: usize = 256;

    pub(crate) fn add(&mut self, reading: &Reading) {
        let keep = |set: &mut BTreeSet<String>, text: String| {
            set.insert(text);
            if set.len() > Self::MAX_ENTRIES {
                set.pop_last();
            }
        };
        for act in reading.acts.iter().filter(|act| !act.aside) {
            for &id in act.objects.iter().filter(|&&id| reading.is_concrete(id) && !act.elided) {
                keep(self.objects.entry(reading.slot(act)).or_default(), reading.core_text(id));
                if let Some(verb) =
                    act.verb.as_ref().filter(|_| act.places.is_empty() && reading.kind(act) == Some(Kind::Change))
                {
                    keep(self.verbs.entry(reading.core_text(id)).or_default(), verb.lemma.clone());
                }
            }
            for goal in act.with_role(Role::Goal).filter(|goal| goal.sides.is_empty()) {
                goal.marks
                    .iter()
                    .filter(|&&id| reading.is_concrete(id))
                    .for_each(|&id| keep(self.landmarks.entry(goal.relation).or_default(), reading.core_text(id)));
            }
        }
    }
}

impl Reading<'_> {
    fn slot(&self, act: &Act) -> String {
        let handled = self.kind(act).is_none_or(|kind| kind.takes() || kind == Kind::Put)
            && !act.objects.iter().any(|&id| self.is_a(id, &["control", "fixture", "furniture"]));
        act.action()
            .filter(|_| !handled)
            .map_or("move".to_owned(), |id| format!("{} it", self.lexicon.actions[id].name))
    }

    /// Whether the mention picks out one thing by name, so that it can stand in another sentence.
    fn is_concrete(&self, id: MentionId) -> bool {
        let mention = &self.mentions[id];
        let general = self.thing(id).is_some_and(|thing| self.lexicon.things[thing].words[0] == "object");
        let plain = mention.names.iter().all(|&at| {
            !self.tokens[at].is_modifier() && !self.tokens[at].sense.neutral && !self.tokens[at].sense.region
        });
        !mention.names.is_empty()
            && plain
            && !general
            && !mention.other
            && mention.stand_in.is_none()
            && mention.counts.is_empty()
            && !mention.indefinite
            && mention.core.len() <= 6
    }

    fn core_text(&self, id: MentionId) -> String {
        self.render(self.mentions[id].core.clone(), &[], false).to_lowercase()
    }

    fn edited(&self, edits: &[Edit]) -> String {
        self.styled(&self.render(0..self.tokens.len(), edits, false))
    }

    fn replaced(&self, span: Span, words: &str) -> String {
        self.edited(&[(span, words.to_owned())])
    }

    fn main_acts(&self) -> impl Iterator<Item = &Act> {
        self.acts.iter().filter(|act| !act.aside)
    }

    /// The objects that are named, not referred to.
    fn named_objects(&self) -> impl Iterator<Item = (&Act, MentionId)> {
        let objects =
            self.main_acts().filter(|act| !act.elided).flat_map(|act| act.objects.iter().map(move |&id| (act, id)));
        objects.filter(|&(_, id)| {
            self.mentions[id].head().is_some_and(|head| self.mentions[id].core.contains(&head))
                && self.mentions[id].entity == id
        })
    }

    /// Another thing of the same category as each object.
    pub fn other_things(&self, dice: &mut Dice) -> Vec<String> {
        let things = &self.lexicon.things;
        let mut texts = Vec::new();
        for (_, id) in self.named_objects() {
            let Some(head) = self.mentions[id].head() else { continue };
            let own = self.thing(id);
            let absent = |&other: &usize| {
                self.tokens.iter().filter_map(|token| token.sense.thing).all(|thing| {
                    self.lexicon.things_differ(thing, other) || things[thing].words[0] == "object" && thing != other
                })
            };
            let singular = |&other: &usize| !things[other].words[0].ends_with('s');
            let group = own.and_then(|thing| things[thing].group).or(self.lexicon.sense("utensil").thing);
            let siblings: Vec<usize> = (0..things.len())
                .filter(|&other| things[other].group == group)
                .filter(absent)
                .filter(singular)
                .take(8)
                .collect();
            let Some(word) = dice.pick(&siblings).map(|&other| &things[other].words[0]) else { continue };
            let word = if self.tokens[head].sense.plural { plural(word) } else { word.clone() };
            let heads = self.namings(id).filter_map(|id| self.mentions[id].head());
            texts.push(self.edited(&heads.map(|at| (at..at + 1, word.clone())).collect::<Vec<_>>()));
        }
        texts
    }

    fn contrary_quality(&self, at: usize, dice: &mut Dice) -> Option<String> {
        let own = self.tokens[at].sense.quality?;
        let unused = |other| self.tokens.iter().all(|token| token.sense.quality != Some(other));
        let rivals: Vec<usize> = (0..self.lexicon.qualities.len())
            .filter(|&other| self.lexicon.qualities_clash(own, other) && unused(other))
            .take(4)
            .collect();
        let rivals = if self.lexicon.dimension(own) == "colour" { &rivals[..] } else { rivals.get(..1)? };
        Some(self.replaced(at..at + 1, &self.lexicon.qualities[*dice.pick(rivals)?].words[0]))
    }

    fn contrary_side(&self, at: usize) -> Option<String> {
        let (token, side) = (&self.tokens[at], self.tokens[at].sense.side?);
        let other = side.opposite().unwrap_or(Side::Top);
        let word = match token.word.as_str() {
            "up" => "down",
            "down" => "up",
            "upper" => "lower",
            "lower" => "upper",
            _ if token.sense.direction => &self.lexicon.directions[&other][0],
            _ => &self.lexicon.sides[&other][0],
        };
        Some(self.replaced(at..at + 1, word))
    }

    /// Another colour, size or side for each of `ids`.
    pub fn other_attributes(&self, ids: impl Iterator<Item = MentionId>, dice: &mut Dice) -> Vec<String> {
        let mut texts = Vec::new();
        for mention in
            ids.filter(|&id| self.namings(self.mentions[id].entity).count() == 1).map(|id| &self.mentions[id])
        {
            texts.extend(mention.qualities.iter().filter_map(|&at| self.contrary_quality(at, dice)));
            texts.extend(mention.sides.iter().filter_map(|&at| self.contrary_side(at)));
        }
        texts
    }

    pub fn other_relations(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for goal in self.main_acts().flat_map(|act| act.with_role(Role::Goal)) {
            texts.extend(
                goal.sides
                    .iter()
                    .filter(|&&at| self.tokens[at].sense.side != Some(Side::Middle))
                    .filter_map(|&at| self.contrary_side(at)),
            );
            let said = goal.marks.first().is_some_and(|&id| {
                self.mentions[id].span.start == goal.span.start + 1 && goal.span.end >= self.mentions[id].span.end
            });
            let words: &[&str] = match goal.relation {
                _ if !said || !goal.sides.is_empty() || self.tokens[goal.span.start].sense.relation.is_none() => &[],
                Relation::On if goal.marks.iter().any(|&id| self.is_surface(id)) => &["under"],
                Relation::In | Relation::On => &["behind", "to the left of", "in front of", "to the right of"],
                Relation::Near | Relation::Under => &["on top of"],
                Relation::Above | Relation::Over => &["under"],
                Relation::Front => &["behind"],
                Relation::Behind => &["in front of"],
                _ => &[],
            };
            texts.extend(words.iter().map(|word| self.replaced(goal.span.start..goal.span.start + 1, word)));
        }
        texts
    }

    /// The object for its landmark, or the source for the destination.
    pub fn other_roles(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for act in self.main_acts() {
            let mark = |role| {
                act.with_role(role).next().and_then(|place| {
                    place.marks.first().copied().filter(|&id| place.span.contains(&self.mentions[id].span.start))
                })
            };
            let object = act.objects.first().and_then(|&id| self.referents(id).first().copied());
            let Some((a, b)) = mark(Role::Start).or(object).zip(mark(Role::Goal).or(mark(Role::Tool))) else {
                continue;
            };
            let mutual = self.does(act, &["connect", "swap", "align", "attach", "mix"]);
            if !mutual
                && self.is_concrete(a)
                && self.is_concrete(b)
                && self.named(a) != self.named(b)
                && self.mentions[a].plural == self.mentions[b].plural
            {
                texts.push(self.edited(&[
                    (self.mentions[a].span.clone(), self.named(b)),
                    (self.mentions[b].span.clone(), self.named(a)),
                ]));
            }
        }
        texts
    }

    pub fn other_counts(&self) -> Vec<String> {
        let numbered = self.tokens.iter().enumerate().filter(|(at, token)| {
            token.sense.function.is_none() && self.mentions.iter().all(|mention| !mention.names.contains(at))
        });
        let mut texts: Vec<String> = numbered
            .filter_map(|(at, token)| {
                let word = match token.sense.count? {
                    Count::Exactly(number) if token.word.starts_with(|c: char| c.is_ascii_digit()) && number > 1.0 => {
                        (number * 2.0).to_string()
                    }
                    Count::Exactly(number) if (2.0..10.0).contains(&number) => {
                        if number < 4.0 { "four" } else { "ten" }.to_owned()
                    }
                    Count::Times(_) => "six times".to_owned(),
                    _ => return None,
                };
                Some(self.replaced(at..at + 1, &word))
            })
            .collect();
        if let ([act], [(_, id)]) = (&self.acts[..], &self.named_objects().collect::<Vec<_>>()[..]) {
            let mention = &self.mentions[*id];
            let countable = self
                .is_a(*id, &["container", "utensil", "fruit", "toy", "block", "cube", "textile", "tool"])
                && self.is_concrete(*id)
                && !mention.plural;
            if let Some(rest) = self.core_text(*id).strip_prefix("the ").filter(|_| countable && !act.stated) {
                texts.push(self.replaced(mention.core.clone(), &format!("two {}", plural(rest))));
            }
        }
        texts
    }

    pub fn other_actions(&self, scene: &Scene) -> Vec<String> {
        let mut texts = Vec::new();
        for act in self.main_acts().filter(|act| act.verb.is_some() && !act.gapped && !self.is_incidental(act)) {
            let opposite = act
                .action()
                .and_then(|id| self.lexicon.actions[id].opposite)
                .filter(|_| self.kind(act) != Some(Kind::Take) && act.goal().is_none());
            let seen = act
                .objects
                .first()
                .and_then(|&id| scene.verbs.get(&self.core_text(id)))
                .filter(|_| act.places.is_empty() && act.details.is_empty());
            let usual: &[&str] = match self.kind(act) {
                Some(Kind::Take) if act.places.is_empty() && !act.objects.is_empty() => &["push", "flip over"],
                Some(Kind::Put) if act.goal().is_some_and(|goal| !goal.marks.is_empty()) => &["throw"],
                Some(Kind::Carry)
                    if act.goal().is_some_and(|goal| goal.marks.is_empty())
                        && self.does(act, &["push", "slide", "sweep"]) =>
                {
                    &["rotate"]
                }
                Some(Kind::Change) if self.does(act, &["rotate"]) && act.details.is_empty() => &["push"],
                Some(Kind::Change) if opposite.is_none() && act.places.is_empty() && !act.objects.is_empty() => {
                    &["shake"]
                }
                _ => &[],
            };
            let verbs = opposite
                .map(|id| self.lexicon.actions[id].words[0].as_str())
                .into_iter()
                .chain(seen.into_iter().flatten().map(String::as_str))
                .chain(usual.iter().copied());
            let differs = |verb: &&str| {
                self.lexicon
                    .sense(verb)
                    .action()
                    .zip(act.action())
                    .is_some_and(|(a, b)| !self.lexicon.actions_alike(a, b) || self.lexicon.actions_oppose(a, b))
            };
            texts.extend(verbs.filter(differs).map(|verb| self.edited(&self.verb_edits(act, verb))));
        }
        texts
    }

    /// Taking the object out of, or off, where the one step puts it.
    pub fn undone(&self, graph: &Graph) -> Option<String> {
        let [node] = &graph.nodes[..] else { return None };
        let goal = node.acts.last()?.goal().filter(|goal| goal.relation.is_support() && goal.sides.is_empty())?;
        let ([mark], [object]) = (&goal.marks[..], &node.acts[0].objects[..]) else { return None };
        let word = if goal.relation == Relation::In { "out of" } else { "off" };
        self.is_concrete(*object)
            .then(|| self.styled(&format!("take {} {word} {}", self.core_text(*object), self.named(*mark))))
    }

    pub fn other_constraints(&self, dice: &mut Dice) -> Vec<String> {
        let details = self.main_acts().flat_map(|act| &act.details).filter(|span| span.len() == 1);
        details.filter_map(|span| self.contrary_quality(span.start, dice)).collect()
    }

    pub fn inverted(&self) -> Option<String> {
        let act = self
            .acts
            .last()
            .filter(|act| act.goal().is_some() && act.details.is_empty() && !act.stated && !act.aside)?;
        let at = act.goal()?.span.start;
        (!act.goal()?.fronted).then(|| self.replaced(at..at + 1, &format!("upside down {}", self.tokens[at].word)))
    }

    pub fn other_orders(&self, graph: &Graph) -> Vec<String> {
        if self.can_reword(graph) {
            broken(self, graph).into_iter().map(|order| order.text).collect()
        } else {
            Vec::new()
        }
    }

    /// The text without one quality, constraint or step.
    pub fn with_less(&self, graph: &Graph) -> Vec<String> {
        let single = self.mentions.iter().filter(|mention| {
            mention.qualities.len() == 1
                && mention.stand_in.is_none()
                && !mention.names.is_empty()
                && !mention.indefinite
                && self.namings(mention.entity).count() == 1
        });
        let qualities =
            single.filter(|mention| mention.core.contains(&mention.qualities[0])).map(|mention| mention.qualities[0]);
        let mut texts: Vec<String> = qualities
            .map(|at| {
                self.replaced(at..at + 1, if self.bare.contains(&at) { "the" } else { "" }).replace("the the ", "the ")
            })
            .collect();
        if self.can_reword(graph) {
            let steps: Vec<String> = graph.nodes.iter().map(|node| self.step_text(node)).collect();
            texts.extend(
                (steps.len() > 1)
                    .then(|| self.styled(&in_order(graph, &steps, &(0..steps.len() - 1).collect::<Vec<_>>()))),
            );
            if let [node] = &graph.nodes[..]
                && let [first, ..] = &node.acts[..]
                && (node.asides.iter().any(|aside| aside.negated) && node.acts.len() == 1
                    || node.acts.len() > 1 && !self.takes(&node.acts[1]))
            {
                texts.push(self.styled(&self.phrase(first).say(self.lexicon, Form::Base)));
            }
        }
        texts
    }

    /// The text with a step that it did not have.
    pub fn with_more(&self, dice: &mut Dice) -> Vec<String> {
        let extras = [
            ("light", "turn off the light"),
            ("drawer", "close the drawer"),
            ("towel", "fold the towel"),
            ("button", "press the button"),
        ];
        let fresh: Vec<&str> =
            extras.iter().filter(|(noun, _)| !self.text.to_lowercase().contains(noun)).map(|&(_, step)| step).collect();
        let own = self.render(0..self.tokens.len(), &[], false);
        dice.pick(&fresh)
            .filter(|_| !self.is_goal())
            .map(|step| self.styled(&format!("{}, and {step}", own.trim_end_matches(['.', '!']))))
            .into_iter()
            .collect()
    }

    /// Each object replaced by others that the scene treats in the same way.
    pub fn scene_objects(&self, scene: &Scene, dice: &mut Dice) -> Vec<String> {
        let mut texts = Vec::new();
        for (act, id) in self.named_objects() {
            let agrees = |name: &&String| {
                crate::inflect::looks_plural(name) == self.mentions[id].plural
                    && !self.text.to_lowercase().contains(name.trim_start_matches("the "))
            };
            for name in sample(scene.objects.get(&self.slot(act)), dice).into_iter().filter(agrees) {
                texts.push(self.edited(
                    &self.namings(id).map(|id| (self.mentions[id].core.clone(), name.clone())).collect::<Vec<_>>(),
                ));
            }
        }
        texts.extend(self.other_attributes(self.named_objects().map(|(_, id)| id), dice));
        texts
    }

    /// Each destination replaced by others of the scene.
    pub fn scene_places(&self, scene: &Scene, dice: &mut Dice) -> Vec<String> {
        let mut texts = Vec::new();
        for goal in self.main_acts().flat_map(|act| act.with_role(Role::Goal)).filter(|goal| goal.sides.is_empty()) {
            let [mark] = goal.marks[..] else { continue };
            if self.is_concrete(mark)
                && self.namings(self.mentions[mark].entity).count() == 1
                && goal.span.contains(&self.mentions[mark].span.start)
                && self.mentions.iter().all(|mention| !mention.refers.contains(&mark))
            {
                let names = sample(scene.landmarks.get(&goal.relation), dice)
                    .into_iter()
                    .filter(|name| !self.text.to_lowercase().contains(name.trim_start_matches("the ")));
                texts.extend(names.map(|name| self.replaced(self.mentions[mark].span.clone(), name)));
            }
        }
        texts
    }
}

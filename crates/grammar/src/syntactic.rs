//! Paraphrases that keep the words and change the sentence's structure.

use crate::dice::Dice;
use crate::graph::{Graph, Node, Tie};
use crate::inflect::Form;
use crate::orders::{in_order, list};
use crate::phrase::Role;
use crate::reading::{Act, Reading};
use crate::sense::Relation;
use crate::wording::Phrase;

/// Frames for a whole command.
const WRAPPERS: &[&str] = &[
    "your task is to {}",
    "what you need to do is {}",
    "could you {}?",
    "you are to {}",
    "I would like you to {}",
    "the thing to do is to {}",
    "you need to {}",
];

/// Frames for one act: its verb, object, the verb with "it", and the rest.
const ONE_ACT: &[&str] = &[
    "it is {object} that you should {verb}",
    "{object} {is} what you should {verb}",
    "what you need to {verb} is {object}",
    "as for {object}, {verb it}",
    "what you should do with {object} is {verb it}",
    "when it comes to {object}, {verb it}",
    "{doing} is your task",
];

/// Frames for two acts, of which the first must be done first.
const IN_SEQUENCE: &[&str] = &[
    "after {1ing}, {2}",
    "once you have {1ed}, {2}",
    "having {1ed}, {2}",
    "first {1}, and then {2}",
    "{1} before {2ing}",
    "{1} before you {2}",
    "start by {1ing}, then {2}",
    "after you {1}, {2}",
    "{1} first; after that, {2}",
    "when you have {1ed}, {2}",
];

/// The same, with the second act said first.
const REVERSED: &[&str] =
    &["{2} after {1ing}", "before you {2}, {1}", "{2} once you have {1ed}", "{2}, but first {1}", "before {2ing}, {1}"];

impl Reading<'_> {
    pub fn syntactic(&self, graph: &Graph, dice: &mut Dice) -> Vec<String> {
        if self.is_goal() {
            return if self.can_reword(graph) { self.restated(graph, dice) } else { Vec::new() };
        }
        let (mut texts, command) = if self.can_reword(graph) {
            let steps: Vec<String> = graph.nodes.iter().map(|node| self.step_text(node)).collect();
            (self.rearranged(graph, &steps, dice), Some(in_order(graph, &steps, &(0..steps.len()).collect::<Vec<_>>())))
        } else {
            let one_sentence = self.acts.iter().skip(1).all(|act| !act.joint.stop)
                && self.acts.iter().all(|act| !act.stated || act.aside);
            let present = self
                .acts
                .iter()
                .all(|act| act.aside || act.verb.as_ref().is_some_and(|verb| verb.mood == crate::chunk::Mood::Base));
            (
                Vec::new(),
                (one_sentence && present && self.opens_with_command())
                    .then(|| self.render(0..self.tokens.len(), &[], false)),
            )
        };
        dice.shuffle(&mut texts);
        let mut wrapped: Vec<String> = command
            .iter()
            .flat_map(|command| WRAPPERS.iter().map(|frame| frame.replace("{}", command.trim_end_matches(['.', '!']))))
            .collect();
        dice.shuffle(&mut wrapped);
        texts.extend(wrapped);
        texts
    }

    fn rearranged(&self, graph: &Graph, steps: &[String], dice: &mut Dice) -> Vec<String> {
        let phrases: Vec<Vec<Phrase>> = graph.nodes.iter().map(|node| self.phrases(node)).collect();
        let mut texts = Vec::new();
        match (&graph.nodes[..], &phrases[..]) {
            ([node], [phrases]) => texts = self.step_variants(node, phrases),
            ([first, second], [a, b]) if graph.tie(0, 1) >= Tie::Physical => {
                texts = self.sequences(a, b, IN_SEQUENCE);
                texts.extend(
                    self.sequences(a, b, REVERSED)
                        .into_iter()
                        .filter(|_| first.asides.is_empty() && second.asides.is_empty()),
                );
            }
            _ => {}
        }
        if graph.nodes.len() == 1 {
            return texts;
        }
        let written: Vec<usize> = (0..steps.len()).collect();
        for (at, node) in graph.nodes.iter().enumerate() {
            // Only frames without a pause of their own can sit in a list of steps.
            let variants = self.step_variants(node, &phrases[at]);
            let mut variants: Vec<&String> = variants
                .iter()
                .filter(|text| {
                    !["what", "it is", "when", "first", "start"].iter().any(|word| text.starts_with(word))
                        && !text.contains(" is ")
                        && !text.contains(" are ")
                        && !text.contains(';')
                })
                .collect();
            dice.shuffle(&mut variants);
            for variant in variants.into_iter().take(3) {
                let mut steps = steps.to_vec();
                steps[at] = variant.clone();
                let joint = |next: usize| {
                    if (0..next).any(|earlier| graph.tie(earlier, next) == Tie::Said)
                        && graph.tie(next - 1, next) == Tie::Said
                    {
                        "; then "
                    } else {
                        "; "
                    }
                };
                texts.push(
                    steps
                        .iter()
                        .enumerate()
                        .map(|(at, step)| format!("{}{step}", if at == 0 { "" } else { joint(at) }))
                        .collect(),
                );
            }
            if at > 0 && graph.tie(at - 1, at) == Tie::Free {
                let mut order = written.clone();
                order.swap(at - 1, at);
                texts.push(in_order(graph, steps, &order));
            }
        }
        texts
    }

    fn step_variants(&self, node: &Node, phrases: &[Phrase]) -> Vec<String> {
        match (&node.acts[..], phrases) {
            ([act], [phrase]) => self.act_variants(act, phrase, !node.asides.is_empty()),
            ([first, _], [a, b]) => {
                let mut texts = self.sequences(std::slice::from_ref(a), std::slice::from_ref(b), IN_SEQUENCE);
                if b.object == b.pronoun()
                    && node.asides.is_empty()
                    && first.places.is_empty()
                    && first.objects.iter().all(|&id| self.mentions[id].span == self.mentions[id].core)
                    && !first.elided
                    && !first.objects.iter().any(|&id| self.mentions[id].pronoun)
                {
                    let (a, b) = (a.with_object(a.pronoun()), b.with_object(&a.object));
                    texts.extend(self.sequences(&[a], &[b], &[REVERSED[0], REVERSED[2], REVERSED[3]]));
                }

                texts
            }
            _ => Vec::new(),
        }
    }

    fn sequences(&self, first: &[Phrase], second: &[Phrase], frames: &[&str]) -> Vec<String> {
        let say = |phrases: &[Phrase], form| {
            list(&phrases.iter().map(|phrase| phrase.say(self.lexicon, form)).collect::<Vec<_>>())
        };
        let slots = [
            ("{1}", say(first, Form::Base)),
            ("{1ing}", say(first, Form::Gerund)),
            ("{1ed}", say(first, Form::Participle)),
            ("{2}", say(second, Form::Base)),
            ("{2ing}", say(second, Form::Gerund)),
        ];
        frames.iter().map(|frame| fill(frame, &slots)).collect()
    }

    fn act_variants(&self, act: &Act, phrase: &Phrase, has_asides: bool) -> Vec<String> {
        let say = |phrase: &Phrase| phrase.say(self.lexicon, Form::Base);
        let doing = phrase.say(self.lexicon, Form::Gerund);
        let Some(object) =
            act.objects.first().map(|&id| &self.mentions[id]).filter(|mention| !mention.names.is_empty())
        else {
            return vec![format!("{doing} is your task")];
        };
        let slots = [
            ("{object}", phrase.object.clone()),
            ("{is}", if phrase.plural { "are" } else { "is" }.to_owned()),
            ("{verb}", say(&phrase.with_object(""))),
            ("{verb it}", say(&phrase.with_object(phrase.pronoun()))),
            ("{doing}", doing),
        ];
        let definite = phrase.object.starts_with("the ");
        let light = phrase.tail.iter().map(String::len).sum::<usize>() < 40 && !has_asides;
        let fits = |frame: &&&str| {
            (definite || !frame.contains("{verb it}"))
                && (light && !phrase.plural || !frame.starts_with("what you need"))
        };
        let mut texts: Vec<String> = ONE_ACT.iter().filter(fits).map(|frame| fill(frame, &slots)).collect();
        texts.extend(self.fronted(act, phrase));
        if definite
            && self.does(act, &["put", "move"])
            && act.with_role(Role::Start).next().is_none()
            && !act.objects.iter().any(|&id| self.is_a(id, &["control", "door"]))
        {
            texts.push(fill("take {object} and {verb it}", &slots));
        }
        if let [tool] = &act.with_role(Role::Tool).collect::<Vec<_>>()[..]
            && self.kind(act) != Some(crate::lexicon::Kind::Chore)
        {
            let (words, mut rest) = (self.place_text(tool), phrase.clone());
            rest.tail.retain(|text| *text != words);
            let tool = list(&tool.marks.iter().map(|&id| self.named(id)).collect::<Vec<_>>());
            texts.extend([
                format!("use {tool} to {}", say(&rest)),
                format!("using {tool}, {}", say(&rest)),
                format!("with {tool}, {}", say(&rest)),
            ]);
        }
        if let ([quality], [name], true) = (
            &object.qualities[..],
            &object.names[..],
            object.span == object.core && object.sides.is_empty() && act.objects.len() == 1 && definite,
        ) && self.tokens[*quality].sense.quality.is_some_and(|id| self.lexicon.dimension(id) == "colour")
            && object.counts.is_empty()
            && object.whole.is_none()
            && !object.other
            && self.tokens[*name].sense.thing.is_some()
            && !self.is_a(act.objects[0], &["food"])
            && phrase.object == self.named(act.objects[0])
        {
            let (colour, noun) = (&self.tokens[*quality].word, self.render(*name..name + 1, &[], false));
            texts.push(say(&phrase.with_object(&format!("the {noun} that {} {colour}", slots[1].1))));
        }
        if phrase.tail.is_empty()
            && let (verb, particle) = crate::wording::split_particle(&phrase.verb)
            && !particle.is_empty()
            && object.span.len() < 5
        {
            texts.push(format!("{verb} {} {particle}", phrase.object));
        }
        texts
    }

    /// Wordings that begin with where the object goes or comes from.
    fn fronted(&self, act: &Act, phrase: &Phrase) -> Vec<String> {
        let mut texts = Vec::new();
        if act.places.iter().any(|place| place.role == Role::Loose) || act.with_role(Role::Goal).count() > 1 {
            return texts;
        }
        for place in act
            .places
            .iter()
            .filter(|place| !place.marks.is_empty() && place.span.len() > 1 && place.role != Role::Tool)
        {
            let (words, mut rest) = (self.place_text(place), phrase.clone());
            rest.tail.retain(|text| *text != words);
            let bare = self.tokens[place.span.start].sense.relation.is_none();
            if rest.tail.len() == phrase.tail.len()
                || bare
                || place.role == Role::Goal && act.with_role(Role::Start).next().is_some()
                || matches!(place.relation, Relation::Off | Relation::Out)
            {
                continue;
            }
            let command = rest.say(self.lexicon, Form::Base);
            texts.push(format!("{words}, {command}"));
            if let Some(spot) = self.resting_place(place).filter(|_| {
                place.role == Role::Goal
                    && place.marks.len() == 1
                    && rest.tail.is_empty()
                    && self.does(act, &["put", "stack", "drop", "hang"])
            }) {
                texts.extend([
                    format!("{spot} is where you should {command}"),
                    format!("the place to {command} is {spot}"),
                ]);
            }
        }
        texts
    }

    /// A goal statement with its parts in another order.
    fn restated(&self, graph: &Graph, dice: &mut Dice) -> Vec<String> {
        let [node] = &graph.nodes[..] else { return self.goals(graph, dice) };
        let mut texts = Vec::new();
        if let Some(state) = self.states(node).into_iter().next() {
            let (subject, predicate, it) = (&state.subject, &state.predicate, if state.plural { "they" } else { "it" });
            texts.extend([
                format!("as for {subject}, {it} should be {predicate}"),
                format!("it is {subject} that should be {predicate}"),
                format!("what should be {predicate} is {subject}"),
            ]);
            if node.acts.iter().all(|act| {
                act.verb.is_none() && act.details.is_empty() && act.places.len() == 1 && act.goal().is_some()
            }) {
                texts.extend([
                    format!("{predicate} is where {subject} should be"),
                    format!("where {subject} should be is {predicate}"),
                ]);
            }
        }
        dice.shuffle(&mut texts);
        texts.extend(self.goals(graph, dice));
        texts
    }
}

/// Fills a frame's slots in one pass, so that braces in the user's words stay words.
fn fill(frame: &str, slots: &[(&str, String)]) -> String {
    let mut text = String::new();
    for piece in frame.split_inclusive('}') {
        let (literal, slot) = piece.split_at(piece.find('{').unwrap_or(piece.len()));
        text.push_str(literal);
        text.push_str(slots.iter().find(|(name, _)| *name == slot).map_or("", |(_, words)| words));
    }
    text
}

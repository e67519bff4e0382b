//! Paraphrases that state the goal of a command, or the actions that reach a goal.

use crate::dice::Dice;
use crate::graph::{Graph, Node, Tie};
use crate::inflect::Form;
use crate::lexicon::Kind;
use crate::orders::{in_order, list};
use crate::phrase::{Place, Role};
use crate::reading::{Act, Reading};
use crate::sense::{Relation, Side};
use crate::wording::{Phrase, spaced};

/// How things should be once a step is done.
pub(crate) struct State {
    pub subject: String,
    pub plural: bool,
    pub predicate: String,
    /// The predicate can be seen afterwards, as "open" can and "pressed" cannot.
    lasts: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Nothing,
    /// Speaks of the end only, so it cannot order its states.
    End,
    /// Speaks of the end, in words that fit only a lasting state.
    Lasting,
    /// Speaks of something done.
    Event,
}

/// The words before the states, the verb for one thing and for several, the words after, and what the frame needs.
const FRAMES: &[(&str, &str, &str, &str, Needs)] = &[
    ("", "should end up", "should end up", "", Needs::Lasting),
    ("", "should be", "should be", " when you are done", Needs::Lasting),
    ("when you finish, ", "should be", "should be", "", Needs::Lasting),
    ("make sure ", "ends up", "end up", "", Needs::Lasting),
    ("in the end, ", "must be", "must be", "", Needs::Lasting),
    ("", "is to end up", "are to end up", "", Needs::Lasting),
    ("", "has to be", "have to be", " by the time you finish", Needs::End),
    ("I want ", "to end up", "to end up", "", Needs::Lasting),
    ("the goal is for ", "to be", "to be", "", Needs::Nothing),
    ("the task is complete once ", "is", "are", "", Needs::End),
    ("you are done when ", "is", "are", "", Needs::End),
    ("success means that ", "is", "are", "", Needs::Nothing),
    ("the desired outcome is that ", "is", "are", "", Needs::Nothing),
    ("the end result should be that ", "is", "are", "", Needs::End),
    ("see to it that ", "is", "are", "", Needs::Nothing),
    ("ensure that ", "is", "are", "", Needs::Nothing),
    ("", "needs to be", "need to be", "", Needs::Nothing),
    ("", "should be", "should be", "", Needs::Nothing),
    ("", "ought to be", "ought to be", "", Needs::Nothing),
    ("by the end, ", "should have been", "should have been", "", Needs::Event),
    ("the task is done when ", "has been", "have been", "", Needs::Event),
];

/// Frames for a step without an object, around its verb's participle.
const DONE: &[&str] = &[
    "by the end, you should have {}",
    "the task is complete once you have {}",
    "you are done when you have {}",
    "success means that you have {}",
    "the goal is to have {}",
    "when you finish, you must have {}",
];

/// Actions that leave nothing to see.
const FLEETING: &[&str] = &[
    "press", "tap", "touch", "hit", "shake", "stir", "toggle", "approach", "inspect", "squeeze", "play", "ring",
    "wave", "scan", "weigh", "measure", "count", "release", "pour", "throw",
];

impl Reading<'_> {
    pub fn action_goal(&self, graph: &Graph, dice: &mut Dice) -> Vec<String> {
        match (self.can_reword(graph), self.is_goal()) {
            (false, _) => Vec::new(),
            (true, false) => self.goals(graph, dice),
            (true, true) => self.commands(graph, dice),
        }
    }

    /// The place as somewhere to be, not to go: "into the box" becomes "in the box".
    pub fn resting_place(&self, place: &Place) -> Option<String> {
        let text = self.place_text(place);
        let first = &self.tokens[place.span.start];
        let rest = text.strip_prefix(&first.word).unwrap_or(&text);
        let region = place.span.clone().map(|at| &self.tokens[at]).find(|token| token.sense.region);
        let sides = self.sides(place);
        let lateral = sides.iter().all(|side| matches!(side, Side::Left | Side::Right));
        let on_surface = place.marks.iter().all(|&id| self.is_surface(id));
        let word = match (place.relation, first.word.as_str()) {
            (Relation::In, "into" | "in to") if place.sides.is_empty() => "in",
            (Relation::On, "onto" | "on to") => "on",
            (Relation::To, "to") if lateral && !sides.is_empty() && region.is_none() && !on_surface => "to",
            (Relation::To | Relation::In, "to" | "into") if !place.marks.is_empty() || region.is_some() => {
                match region.map(|token| token.word.as_str()) {
                    Some("corner") if on_surface => "in",
                    Some("side") if on_surface => "on",
                    Some("edge" | "corner") => "at",
                    None if sides == [Side::Middle] => "in",
                    None if !sides.is_empty() && (on_surface || !lateral) => "at",
                    _ => return None,
                }
            }
            (Relation::To, "left" | "right") if !place.marks.is_empty() => return Some(format!("to the {text}")),
            (
                Relation::To | Relation::Toward | Relation::Through | Relation::Over | Relation::From | Relation::With,
                _,
            ) => return None,
            (_, "to") => return Some(rest.trim_start().to_owned()),
            (_, "closer to" | "nearer to" | "up to") => return None,
            _ => return Some(text),
        };
        Some(format!("{word}{rest}"))
    }

    /// Ways to say what a step brings about, the plainest first.
    pub fn states(&self, node: &Node) -> Vec<State> {
        let phrases = self.phrases(node);
        let (Some(first), Some(last)) = (phrases.first(), node.acts.last()) else { return Vec::new() };
        let own = |phrase: &Phrase| phrase.object == phrase.pronoun();
        let passive = |phrase: &Phrase| {
            let verb = match phrase.verb.as_str() {
                "take" | "get" | "fetch" if phrase.tail.is_empty() => "pick up",
                "get" => "take",
                "take hold of" | "get hold of" | "grab hold of" => "grasp",
                "let go of" => "release",
                "reach for" => "reach",
                verb => verb,
            };
            Phrase { verb: verb.to_owned(), object: String::new(), ..phrase.clone() }
                .say(self.lexicon, Form::Participle)
        };
        if first.object.is_empty() || own(first) || !phrases[1..].iter().all(own) {
            return Vec::new();
        }
        let state =
            |predicate: String, lasts| State { subject: first.object.clone(), plural: first.plural, predicate, lasts };
        let mut states = Vec::new();
        // A pick that says nothing of its own is implied by what follows it.
        let implied = usize::from(
            node.acts.len() > 1 && self.takes(&node.acts[0]) && first.tail.is_empty() && !self.does(last, &["release"]),
        );
        if node.asides.is_empty() && node.acts.len() == implied + 1 {
            states.extend(self.result(last, &phrases[implied]).map(|predicate| state(predicate, true)));
        }
        if node.acts.iter().any(|act| act.verb.is_some()) {
            let lasts = !self.does(last, FLEETING)
                && self.kind(last) != Some(Kind::Put)
                && !self.takes(last)
                && node.asides.is_empty()
                && node.acts.len() == implied + 1;
            states.push(state(list(&phrases[implied..].iter().map(passive).collect::<Vec<_>>()), lasts));
        }
        states
    }

    /// What the act leaves behind, in words without its verb.
    fn result(&self, act: &Act, phrase: &Phrase) -> Option<String> {
        let pose = |span: &crate::phrase::Span| {
            self.tokens[span.start].sense.quality.is_some_and(|id| self.lexicon.dimension(id) == "pose")
                && !self.tokens[span.start].word.ends_with("ly")
        };
        let plain = act.verb.as_ref().is_none_or(|verb| {
            self.lexicon.actions[verb.action.unwrap_or_default()].words.contains(&verb.lemma) || verb.lemma == "pick"
        });
        if !act.details.iter().all(pose) || !plain {
            return None;
        }
        if self.kind(act).is_none_or(|kind| kind == Kind::Put || kind == Kind::Remove)
            && act.action().is_some() == act.verb.is_some()
        {
            let mut tail = phrase.tail.clone();
            for place in &act.places {
                let (moving, resting) = (self.place_text(place), self.resting_place(place)?);
                let slot = tail.iter_mut().find(|text| text.ends_with(&moving))?;
                *slot = slot.replacen(&moving, &resting, 1);
            }
            let mixed = act.goal().is_some() && act.with_role(Role::Start).next().is_some();
            return (!tail.is_empty() && !mixed).then(|| spaced(tail.iter().map(String::as_str)));
        }
        let action = &self.lexicon.actions[act.action()?];
        let state = if self.does(act, &["take", "grasp"]) { "in your grasp" } else { action.states.first()? };
        (phrase.tail.is_empty() && !self.does(act, &["turn on", "turn off"])
            || phrase.tail.is_empty() && act.objects.iter().all(|&id| self.is_a(id, &["device"])))
        .then(|| state.to_owned())
    }

    pub fn goals(&self, graph: &Graph, dice: &mut Dice) -> Vec<String> {
        let states: Vec<Vec<State>> = graph.nodes.iter().map(|node| self.states(node)).collect();
        if states.iter().any(Vec::is_empty) {
            let say = |node: &Node| {
                list(
                    &self
                        .phrases(node)
                        .iter()
                        .map(|phrase| phrase.say(self.lexicon, Form::Participle))
                        .collect::<Vec<_>>(),
                )
            };
            let steps: Vec<String> = graph.nodes.iter().map(say).collect();
            let done = in_order(graph, &steps, &(0..steps.len()).collect::<Vec<_>>());
            let mut texts: Vec<String> = DONE.iter().map(|frame| frame.replace("{}", &done)).collect();
            dice.shuffle(&mut texts);
            return texts;
        }
        let size = states.len();
        let same_thing = |a: usize, b: usize| {
            self.entities(&graph.nodes[a].acts[0].objects)
                .iter()
                .any(|entity| self.entities(&graph.nodes[b].acts[0].objects).contains(entity))
        };
        let follows = |later: usize| {
            later > 0
                && (graph.tie(later - 1, later) == Tie::Said || (0..later).any(|earlier| same_thing(earlier, later)))
        };
        let ordered = (0..size).any(follows);
        let mut texts = Vec::new();
        for &(before, one, many, after, needs) in FRAMES {
            let pick = |options: &'_ Vec<State>, dice: &mut Dice| {
                if ordered || needs == Needs::Event || dice.below(3) == 0 { options.len() - 1 } else { 0 }
            };
            let chosen: Vec<&State> = states.iter().map(|options| &options[pick(options, dice)]).collect();
            let fits = match needs {
                Needs::Nothing => true,
                Needs::End => !ordered,
                Needs::Lasting => !ordered && chosen.iter().all(|state| state.lasts),
                Needs::Event => graph.nodes.iter().all(|node| node.acts.iter().all(|act| act.verb.is_some())),
            };
            let clauses: Vec<String> = chosen
                .iter()
                .map(|state| spaced([state.subject.as_str(), if state.plural { many } else { one }, &state.predicate]))
                .collect();
            let mut stages: Vec<Vec<&String>> = Vec::new();
            for (at, clause) in clauses.iter().enumerate() {
                match stages.last_mut().filter(|_| !follows(at)) {
                    Some(stage) => stage.push(clause),
                    None => stages.push(vec![clause]),
                }
            }
            let body = stages.iter().map(|stage| list(stage)).collect::<Vec<_>>().join(", and after that ");
            texts.extend(fits.then(|| format!("{before}{body}{after}")));
        }
        if let ([node], false) = (&graph.nodes[..], self.is_goal()) {
            texts.extend(self.seen_from_the_landmark(node, &states[0][0]));
        }
        dice.shuffle(&mut texts);
        texts
    }

    /// "The tray should end up with the cup on it".
    fn seen_from_the_landmark(&self, node: &Node, state: &State) -> Vec<String> {
        let Some(act) = node
            .acts
            .last()
            .filter(|act| act.places.len() == 1 && act.details.is_empty() && self.does(act, &["put", "move"]))
        else {
            return Vec::new();
        };
        let Some(goal) = act.goal().filter(|goal| {
            goal.relation.is_support()
                && goal.sides.is_empty()
                && self.resting_place(goal).as_ref() == Some(&state.predicate)
        }) else {
            return Vec::new();
        };
        let [mark] = goal.marks[..] else { return Vec::new() };
        let simple = node.acts[0].objects.iter().all(|&id| self.mentions[id].span == self.mentions[id].core);
        if self.mentions[mark].plural
            || self.mentions[mark].pronoun
            || !simple
            || goal.span.end != self.mentions[mark].span.end
            || goal.span.start + 1 != self.mentions[mark].span.start
        {
            return Vec::new();
        }
        let (holder, thing) = (self.named(mark), &state.subject);
        let word = if goal.relation == Relation::In {
            "in"
        } else if self.tokens[goal.span.start].word.contains("top") {
            "on top of"
        } else {
            "on"
        };
        let mut texts = vec![
            format!("{holder} should end up with {thing} {word} it"),
            format!("when you are done, {holder} should have {thing} {word} it"),
        ];
        texts.extend(
            (goal.relation == Relation::In
                && self.is_a(mark, &["container", "drawer"])
                && !self.is_a(mark, &["plate"]))
            .then(|| format!("{holder} should end up containing {thing}")),
        );
        texts
    }

    /// Commands that reach a stated goal.
    fn commands(&self, graph: &Graph, dice: &mut Dice) -> Vec<String> {
        // A goal lists its states in any order, but a drawer is closed only after it is filled.
        let mut order: Vec<usize> = (0..graph.nodes.len()).collect();
        if (0..order.len()).all(|later| (0..later).all(|earlier| graph.tie(earlier, later) != Tie::Said)) {
            order.sort_by_key(|&at| {
                graph.nodes[at].acts.iter().any(|act| self.does(act, &["close", "lock", "zip", "seal"]))
            });
        }
        let mut texts = Vec::new();
        for round in 0..16 {
            let step = |node: &Node| {
                let mut phrases = self.phrases(node);
                let ([act], [phrase]) = (&node.acts[..], &mut phrases[..]) else { return self.step_text(node) };
                let places = act.verb.is_none() && act.goal().is_some();
                let own = act
                    .action()
                    .map(|id| self.lexicon.actions[id].words.clone())
                    .filter(|words| words.contains(&phrase.verb) && act.places.is_empty());
                let verbs = if places {
                    ["put", "place", "set", "position"].map(String::from).to_vec()
                } else {
                    own.unwrap_or_default()
                };
                phrase.verb = dice.pick(&verbs).cloned().unwrap_or(phrase.verb.clone());
                if places && act.places.len() == 1 && round % 3 == 2 {
                    let grasp = ["pick up", "take", "grab"][dice.below(3)];
                    return format!(
                        "{grasp} {} and {}",
                        phrase.object,
                        phrase.with_object(phrase.pronoun()).say(self.lexicon, Form::Base)
                    );
                }
                phrase.say(self.lexicon, Form::Base)
            };
            let steps: Vec<String> = graph.nodes.iter().map(step).collect();
            let opener = [
                "",
                "",
                "please ",
                "go ahead and ",
                "you need to ",
                "your task is to ",
                "be sure to ",
                "I would like you to ",
            ][round / 2];
            texts.push(format!("{opener}{}", in_order(graph, &steps, &order)));
        }
        texts
    }
}

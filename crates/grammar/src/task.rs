//! The task graph as callers see it, and graphs that come from outside.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::compare::content;
use crate::content::View;
use crate::graph::{Node, Tie};
use crate::lexicon::Lexicon;
use crate::phrase::{MentionId, Role};
use crate::reading::Reading;
use crate::sense::Function::Stop;

/// An instruction's steps, in an order in which they can be done.
#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub steps: Vec<Step>,
}

/// One subtask. A pick and its place are one step.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// The step as a command that stands alone.
    pub text: String,
    /// The steps that must be done before it.
    pub after: Vec<usize>,
    /// The lexicon's name for what is done.
    pub action: String,
    pub objects: Vec<Object>,
    pub source: Option<String>,
    /// With its relation: "to the left of the plate".
    pub destination: Option<String>,
    /// Tools, manners, amounts and what must not happen.
    pub constraints: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Object {
    pub name: String,
    /// Colours, sizes, sides and the places that tell it from others.
    pub attributes: Vec<String>,
    pub count: Option<String>,
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, step) in self.steps.iter().enumerate() {
            write!(f, "{}. {}", at + 1, step.action)?;
            for object in &step.objects {
                let details: Vec<&str> = object.count.iter().chain(&object.attributes).map(String::as_str).collect();
                if details.is_empty() {
                    write!(f, " [{}]", object.name)?
                } else {
                    write!(f, " [{}: {}]", object.name, details.join(", "))?
                }
            }
            let after = (!step.after.is_empty())
                .then(|| step.after.iter().map(|at| (at + 1).to_string()).collect::<Vec<_>>().join(", "));
            let constraints = (!step.constraints.is_empty()).then(|| step.constraints.join(", "));
            for (label, value) in [
                ("source", &step.source),
                ("destination", &step.destination),
                ("constraints", &constraints),
                ("after", &after),
            ] {
                value.iter().try_for_each(|value| write!(f, "; {label}: {value}"))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Reading<'_> {
    pub fn task(&self) -> Result<Task, String> {
        let graph = self.graph()?;
        let after = |later| (0..later).filter(|&earlier| graph.tie(earlier, later) > Tie::Free).collect();
        Ok(Task { steps: graph.nodes.iter().enumerate().map(|(at, node)| self.step(node, after(at))).collect() })
    }

    fn step(&self, node: &Node, after: Vec<usize>) -> Step {
        let main = node.acts.iter().rfind(|act| !self.does(act, &["release"])).unwrap_or(&node.acts[0]);
        let places = |roles: &[Role]| -> Vec<String> {
            let places = node.acts.iter().flat_map(|act| &act.places).filter(|place| roles.contains(&place.role));
            places.map(|place| self.place_text(place)).collect()
        };
        let joined = |texts: Vec<String>| (!texts.is_empty()).then(|| texts.join(", "));
        let details = node.acts.iter().flat_map(|act| &act.details).map(|span| self.render(span.clone(), &[], false));
        let asides = node.asides.iter().map(|aside| self.aside_text(aside, node));
        let loose_goal = main.goal().is_some();
        Step {
            text: self.step_text(node),
            after,
            action: main.action().map_or_else(|| self.phrase(main).verb, |id| self.lexicon.actions[id].name.clone()),
            objects: main.objects.iter().flat_map(|&id| self.referents(id)).map(|id| self.object(id)).collect(),
            source: joined(places(&[Role::Start])),
            destination: joined(places(if loose_goal { &[Role::Goal, Role::Loose] } else { &[Role::Goal] })),
            constraints: places(if loose_goal { &[Role::Tool] } else { &[Role::Tool, Role::Loose] })
                .into_iter()
                .chain(details)
                .chain(asides)
                .collect(),
        }
    }

    fn object(&self, id: MentionId) -> Object {
        let mention = &self.mentions[id];
        let word = |at: &usize| self.tokens[*at].word.clone();
        let mut names = mention.names.clone();
        names.sort_unstable();
        let name = if names.is_empty() { self.named(id) } else { names.iter().map(word).collect::<Vec<_>>().join(" ") };
        let qualities =
            mention.qualities.iter().map(|at| format!("{}{}", if mention.denied { "not " } else { "" }, word(at)));
        let attributes = qualities
            .chain(mention.sides.iter().map(word))
            .chain(mention.other.then(|| "other".to_owned()))
            .chain(mention.whole.map(|whole| format!("of {}", self.named(whole))))
            .chain(mention.places.iter().map(|place| self.place_text(place)));
        let counted = mention.counts.first().filter(|&&at| mention.plural || self.tokens[at].word != "both");
        Object { name, attributes: attributes.collect(), count: counted.map(word) }
    }
}

/// A language model's reading of an instruction that the grammar cannot parse.
#[derive(Clone, Debug, Deserialize)]
pub struct SuppliedGraph {
    pub steps: Vec<SuppliedStep>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct SuppliedStep {
    /// A simple command.
    pub text: String,
    /// Indices, from 0, of the steps that must be done before it.
    pub after: Vec<usize>,
}

/// A supplied graph that has passed its checks: a sentence for each step, and the order of their acts.
#[derive(Clone, Debug)]
pub(crate) struct Supplied {
    text: String,
    order: Vec<(usize, usize)>,
}

impl Supplied {
    pub fn new(lexicon: &Lexicon, instruction: &str, graph: &SuppliedGraph) -> Result<Self, String> {
        let sentences: Vec<&str> = graph.steps.iter().map(|step| step.text.trim().trim_end_matches('.')).collect();
        let text = sentences.join(". ");
        let reading = Reading::new(lexicon, &text);
        if let Some(doubt) = reading.doubts.first() {
            return Err(format!("the steps are not simple commands: {doubt}"));
        }
        let sentence =
            |act: usize| reading.tokens[..reading.acts[act].span.start].iter().filter(|token| token.is(Stop)).count();
        let acts = |step: usize| (0..reading.acts.len()).filter(move |&act| sentence(act) == step);
        let mut order = Vec::new();
        for (at, step) in graph.steps.iter().enumerate() {
            if acts(at).next().is_none() || sentences[at].contains([';', '!', '?', ':']) || sentences[at].contains(". ")
            {
                return Err(format!("step {at} is not one simple command"));
            }
            if let Some(wrong) = step.after.iter().find(|&&earlier| earlier == at || earlier >= sentences.len()) {
                return Err(format!("step {at} cannot come after step {wrong}"));
            }
            order.extend(
                step.after.iter().flat_map(|&earlier| acts(earlier)).flat_map(|a| acts(at).map(move |b| (a, b))),
            );
        }
        let original = Reading::new(lexicon, instruction);
        if original.tokens.iter().any(|token| token.is(crate::sense::Function::If) && token.word != "either") {
            return Err("a list of steps cannot hold the instruction's condition".into());
        }
        let view = View { ours: &original, theirs: &reading, forward: true };
        content(view)
            .and_then(|_| view.contraries())
            .map_err(|difference| format!("the steps differ from the instruction in {difference}"))?;
        if view.has_wild_card() && view.reversed().has_wild_card() {
            return Err("the steps do not keep the instruction's own nouns".into());
        }
        let supplied = Self { text: text.clone(), order };
        supplied.read(lexicon).graph().map_err(|_| "the steps wait for each other in a circle")?;
        Ok(supplied)
    }

    pub fn read<'a>(&'a self, lexicon: &'a Lexicon) -> Reading<'a> {
        Reading { given_order: self.order.clone(), ..Reading::new(lexicon, &self.text) }
    }
}

//! Robot instructions to task graphs and back.
//!
//! A [`Grammar`] reads a text in layers: `token` gives each word its senses from the `lexicon`; `phrase` and `chunk`
//! group them; `clause` and `reading` make acts of them; `reference` resolves pronouns; `graph` orders the steps.
//! Every text gets a reading, which lists its doubts. Comparison uses what is sure of any reading. Everything that
//! writes text needs a reading without doubts, and abstains otherwise.
//!
//! ```
//! let grammar = Grammar::new(&[], &[])?;
//! let task = grammar.parse("open the drawer and put the spoon in it")?;
//! assert_eq!(task.steps[1].text, "put the spoon in the drawer");
//! assert_eq!(task.steps[1].after, [0]);
//! ```

mod alter;
mod chunk;
mod clause;
mod compare;
mod content;
mod dice;
mod goal;
mod graph;
mod inflect;
mod lexical;
mod lexicon;
mod links;
mod matching;
mod negative;
mod orders;
mod phrase;
mod reading;
mod reference;
mod sense;
mod style;
mod syntactic;
mod task;
mod token;
mod wording;

use std::collections::{HashMap, HashSet};
use std::fmt;

use rewardsmith_core::Counterfactual;
use rewardsmith_core::hash::Hasher;
use rewardsmith_core::text::words;

pub use crate::alter::Scene;
use crate::dice::Dice;
use crate::lexicon::Lexicon;
use crate::reading::Reading;
use crate::task::Supplied;
pub use crate::task::{Object, Step, SuppliedGraph, SuppliedStep, Task};

/// The kinds of paraphrase that the grammar can write.
const KINDS: [&str; 3] = ["lexical", "syntactic", "action_goal"];
/// The most paraphrases of one kind for one text.
const MAX_PARAPHRASES: usize = 20;
/// The most counterfactuals with one kind of change for one text.
const MAX_COUNTERFACTUALS: usize = 3;

#[derive(Clone, Debug)]
pub struct Grammar {
    lexicon: Lexicon,
    fingerprint: String,
    supplied: HashMap<String, Supplied>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    Same,
    Different(Difference),
    /// No difference can be named, but one may be there.
    Unsure(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// `object`, `attribute`, `relation`, `roles`, `order`, `count`, `constraint`, `action`, `negation`, `vaguer`,
    /// `added` or `dropped`.
    pub fault: &'static str,
    pub detail: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.fault, self.detail)
    }
}

/// A paraphrase with one planted fault.
#[derive(Clone, Debug)]
pub struct Mutant {
    pub kind: &'static str,
    pub fault: &'static str,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Orders {
    pub steps: Vec<String>,
    /// How many valid orders there are, listed or not.
    pub count: u128,
    /// The written order, with the text as written, and then others.
    pub valid: Vec<Order>,
    /// Wordings that ask for two steps in an order that the instruction rules out.
    pub broken: Vec<Order>,
}

#[derive(Clone, Debug)]
pub struct Order {
    /// Indices into [`Orders::steps`].
    pub steps: Vec<usize>,
    pub text: String,
}

impl Grammar {
    /// The built-in lexicon, extended by `lexicons` (each a file's name and its TOML). Glossary terms are never reworded.
    pub fn new(lexicons: &[(String, String)], glossary: &[String]) -> rewardsmith_core::Result<Self> {
        let mut hasher = Hasher::new("grammar");
        hasher.add(lexicon::BUILT_IN).number(lexicons.len() as u64);
        lexicons.iter().map(|(_, text)| text).chain(glossary).for_each(|text| _ = hasher.add(text));
        Ok(Self { lexicon: Lexicon::new(lexicons, glossary)?, fingerprint: hasher.hex(), supplied: HashMap::new() })
    }

    /// A hash of the lexicons and the glossary.
    pub fn fingerprint(&self) -> String {
        self.fingerprint.clone()
    }

    fn read<'a>(&'a self, text: &'a str) -> Reading<'a> {
        Reading::new(&self.lexicon, text)
    }

    /// A reading that can be built on, or why there is none.
    fn understand<'a>(&'a self, text: &'a str) -> Result<Reading<'a>, String> {
        if let Some(supplied) = self.supplied.get(text) {
            return Ok(supplied.read(&self.lexicon));
        }
        let reading = self.read(text);
        reading.problem().map_or(Ok(reading), Err)
    }

    /// The task graph, or the reason for abstaining.
    pub fn parse(&self, text: &str) -> Result<Task, String> {
        self.understand(text)?.task()
    }

    /// Uses `graph` for `text` from now on, if it names what the text names and its order has no circle.
    pub fn supply(&mut self, text: &str, graph: &SuppliedGraph) -> Result<(), String> {
        self.supplied.insert(text.to_owned(), Supplied::new(&self.lexicon, text, graph)?);
        Ok(())
    }

    pub fn compare(&self, original: &str, candidate: &str) -> Comparison {
        let candidate = self.read(candidate);
        let direct = compare::compare(&self.read(original), &candidate);
        // A supplied graph adds structure, but its words are a model's.
        match self.supplied.get(original).map(|supplied| compare::compare(&supplied.read(&self.lexicon), &candidate)) {
            Some(Comparison::Different(difference)) if ["order", "roles", "relation"].contains(&difference.fault) => {
                Comparison::Different(difference)
            }
            _ => direct,
        }
    }

    /// Why the grammar cannot vouch for a candidate although it can name no difference.
    pub fn doubt(&self, original: &str, candidate: &str) -> Option<String> {
        let Comparison::Unsure(why) = self.compare(original, candidate) else { return None };
        (!style::keeps_words(&self.read(original), &self.read(candidate))).then_some(why)
    }

    /// Why the candidate is plainly not of this kind. Kinds other than the grammar's three always pass.
    pub fn wrong_kind(&self, original: &str, candidate: &str, kind: &str) -> Option<String> {
        style::wrong_kind(&self.read(original), &self.read(candidate), kind).map(String::from)
    }

    /// Why the candidate is no instruction at all.
    pub fn disfluent(&self, original: &str, candidate: &str) -> Option<String> {
        style::disfluent(&self.read(original), &self.read(candidate))
    }

    /// The candidate's sentence frame, the same for all instructions that it could be filled with.
    pub fn template(&self, _original: &str, candidate: &str) -> String {
        self.read(candidate).template()
    }

    /// Distinct paraphrases, the best first and in a seeded order otherwise.
    pub fn paraphrases(&self, text: &str, kind: &str, seed: u64) -> Vec<String> {
        let Some((reading, graph)) = self.steps(text) else { return Vec::new() };
        let dice = &mut Dice::new(seed, &[text, kind]);
        let mut texts = match kind {
            "lexical" if !self.supplied.contains_key(text) => reading.lexical(MAX_PARAPHRASES, dice),
            "syntactic" => reading.syntactic(&graph, dice),
            "action_goal" => reading.action_goal(&graph, dice),
            _ => Vec::new(),
        };
        let mut seen = HashSet::from([words(text), words(&reading.render(0..reading.tokens.len(), &[], false))]);
        let stutters = style::stutters(&words(text));
        texts.retain(|text| {
            let words = words(text);
            (stutters || !style::stutters(&words)) && seen.insert(words)
        });
        texts.iter().take(MAX_PARAPHRASES).map(|text| reading.styled(text)).collect()
    }

    fn steps<'a>(&'a self, text: &'a str) -> Option<(Reading<'a>, graph::Graph)> {
        let reading = self.understand(text).ok()?;
        let graph = reading.graph().ok()?;
        Some((reading, graph))
    }

    /// For each fault that the text allows and each kind, a paraphrase with that fault.
    pub fn mutants(&self, text: &str, seed: u64) -> Vec<Mutant> {
        let Some((reading, graph)) = self.steps(text) else { return Vec::new() };
        let dice = &mut Dice::new(seed, &[text, "mutants"]);
        let faults = [
            ("object", reading.other_things(dice)),
            ("attribute", reading.other_attributes(0..reading.mentions.len(), dice)),
            ("relation", reading.other_relations()),
            ("roles", reading.other_roles()),
            ("order", reading.other_orders(&graph)),
            ("count", reading.other_counts()),
            ("constraint", reading.other_constraints(dice)),
            ("action", reading.other_actions(&Scene::default())),
            ("dropped", reading.with_less(&graph)),
            ("added", reading.with_more(dice)),
        ];
        let mut mutants = Vec::new();
        for kind in KINDS {
            for (fault, wrong) in &faults {
                let worded = dice.pick(wrong).and_then(|wrong| self.paraphrases(wrong, kind, seed).into_iter().next());
                mutants.extend(worded.map(|text| Mutant { kind, fault, text }));
            }
            let negated = self.paraphrases(text, kind, seed).into_iter().find_map(|text| match kind {
                "lexical" if reading.opens_with_command() => {
                    Some(reading.styled(&format!("do not {}", text.to_lowercase())))
                }
                _ => (text.contains(" should ") && !text.contains(" should be that "))
                    .then(|| text.replacen(" should ", " should not ", 1)),
            });
            mutants.extend(negated.map(|text| Mutant { kind, fault: "negation", text }));
        }
        mutants
    }

    /// The valid orders of the text's steps: all of them, or the written one and a uniform sample, `limit` in all.
    pub fn orders(&self, text: &str, limit: usize, seed: u64) -> Result<Orders, String> {
        orders::orders(&self.understand(text)?, text, limit, &mut Dice::new(seed, &[text, "orders"]))
    }

    /// Collects the things and places that one source's instructions name.
    pub fn scene<'a>(&self, instructions: impl IntoIterator<Item = &'a str>) -> Scene {
        let mut scene = Scene::default();
        instructions.into_iter().filter_map(|text| self.understand(text).ok()).for_each(|reading| scene.add(&reading));
        scene
    }

    /// Instructions that differ in one respect and that [`Self::contradicts`] finds false, the most plausible first.
    pub fn counterfactuals(&self, text: &str, scene: &Scene, seed: u64) -> Vec<Counterfactual> {
        let Some((reading, graph)) = self.steps(text) else { return Vec::new() };
        let dice = &mut Dice::new(seed, &[text, "counterfactuals"]);
        let mut placements = [reading.scene_places(scene, dice), reading.other_relations()].concat();
        placements.extend(reading.other_attributes(
            reading.acts.iter().flat_map(|act| act.goal()).flat_map(|goal| goal.marks.clone()),
            dice,
        ));
        let changes = [
            ("object", reading.scene_objects(scene, dice), reading.other_things(dice)),
            ("action", reading.undone(&graph).into_iter().collect(), reading.other_actions(scene)),
            ("placement", placements, Vec::new()),
            (
                "constraint",
                [reading.other_constraints(dice), reading.other_orders(&graph), reading.other_counts()].concat(),
                reading.inverted().into_iter().collect(),
            ),
        ];
        let mut found: Vec<Counterfactual> = Vec::new();
        for (change, likely, fallback) in changes {
            let is_false = |negative: &String| negative::contradicts(&reading, &self.read(negative)).is_some();
            let mut texts: Vec<String> = likely.into_iter().filter(is_false).take(MAX_COUNTERFACTUALS).collect();
            if texts.is_empty() {
                texts.extend(fallback.into_iter().filter(is_false).take(MAX_COUNTERFACTUALS));
            }
            for text in texts {
                if found.iter().all(|other| other.text != text) {
                    found.push(Counterfactual { change: change.into(), text });
                }
            }
        }
        found
    }

    /// Why a video that satisfies `original` fails `negative`. None if it might satisfy both.
    pub fn contradicts(&self, original: &str, negative: &str) -> Option<Difference> {
        negative::contradicts(&self.understand(original).ok()?, &self.understand(negative).ok()?)
    }
}

//! The open vocabulary: the built-in lexicon, users' extensions and the glossary, merged into one table of words.

use std::collections::{BTreeMap, HashMap};

use rewardsmith_core::{Error, Result};
use serde::Deserialize;
use toml::Spanned;

use crate::inflect::{Form, conjugate, plural};
use crate::sense::{ActionId, COUNT_WORDS, FUNCTION_WORDS, QualityId, Relation, Sense, Side, ThingId, UNITS, Verb};
use crate::token::key;

pub(crate) const BUILT_IN: &str = include_str!("../lexicon.toml");

/// What an action does to its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// Gets it somewhere, in any way.
    Put,
    /// Gets it somewhere in a way that can go unsaid: slide, insert.
    Carry,
    /// Gets it somewhere in a way that matters: pour, throw.
    Convey,
    Take,
    Remove,
    Change,
    /// A result that many motions can bring about: clean, fill.
    Chore,
    /// Has no object: walk.
    Go,
}

impl Kind {
    pub fn transports(self) -> bool {
        matches!(self, Self::Put | Self::Carry | Self::Convey)
    }

    pub fn takes(self) -> bool {
        matches!(self, Self::Take | Self::Remove)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Action {
    pub name: String,
    pub kind: Kind,
    pub words: Vec<String>,
    pub states: Vec<String>,
    pub opposite: Option<ActionId>,
    idioms: Vec<(ThingId, Vec<String>)>,
    alike: Vec<usize>,
}

/// A thing, or a value of a quality.
#[derive(Clone, Debug, Default)]
pub(crate) struct Concept {
    /// The words that may be written for it; never empty.
    pub words: Vec<String>,
    /// A thing's category, or a quality's dimension.
    pub group: Option<usize>,
    alike: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Lexicon {
    senses: HashMap<String, Sense>,
    /// For each word that begins a phrase, the most words in such a phrase.
    openers: HashMap<String, usize>,
    irregular: BTreeMap<String, String>,
    dimensions: Vec<String>,
    alike_groups: usize,
    pub lemmas: Vec<String>,
    pub actions: Vec<Action>,
    pub things: Vec<Concept>,
    pub qualities: Vec<Concept>,
    pub relations: BTreeMap<Relation, Vec<String>>,
    pub sides: BTreeMap<Side, Vec<String>>,
    pub directions: BTreeMap<Side, Vec<String>>,
}

/// A word list as written: "safe, to, write | only, recognised".
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct Words {
    all: Vec<String>,
    written: Vec<String>,
}

impl TryFrom<String> for Words {
    type Error = &'static str;

    fn try_from(list: String) -> Result<Self, Self::Error> {
        let words = Self::new(&list);
        if words.all.is_empty() { Err("a word list cannot be empty") } else { Ok(words) }
    }
}

impl Words {
    fn new(list: &str) -> Self {
        let split = |list: &str| -> Vec<String> {
            list.split([',', '|']).map(|word| word.trim().to_lowercase()).filter(|word| !word.is_empty()).collect()
        };
        Self { all: split(list), written: split(list.split('|').next().unwrap_or(list)) }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    alike: Vec<Spanned<Words>>,
    alike_actions: Vec<Spanned<Words>>,
    neutral: Option<Words>,
    regions: Option<Words>,
    margins: Vec<Words>,
    scene_tags: Option<Words>,
    actions: BTreeMap<String, Spanned<ActionEntry>>,
    plain_actions: BTreeMap<Kind, Words>,
    irregular: BTreeMap<String, String>,
    relations: BTreeMap<Relation, Words>,
    sides: BTreeMap<Side, Words>,
    directions: BTreeMap<Side, Words>,
    qualities: BTreeMap<String, Vec<Words>>,
    manners: BTreeMap<String, Vec<Words>>,
    things: BTreeMap<Words, Vec<Words>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ActionEntry {
    kind: Option<Kind>,
    words: Option<Words>,
    state: Option<Words>,
    opposite: Option<String>,
    #[serde(default)]
    idioms: BTreeMap<Words, Words>,
}

/// A byte offset in a lexicon file, and what is wrong there.
type Mistake = (usize, String);

fn extend(list: &mut Vec<String>, words: &[String]) {
    for word in words {
        if !list.contains(word) {
            list.push(word.clone());
        }
    }
}

fn share(a: &[usize], b: &[usize]) -> bool {
    a.iter().any(|group| b.contains(group))
}

impl Lexicon {
    pub fn new(extensions: &[(String, String)], glossary: &[String]) -> Result<Self> {
        let mut lexicon = Self::default();
        for &(function, words) in FUNCTION_WORDS {
            words.split(',').for_each(|word| lexicon.entry(word).function = Some(function));
        }
        for &(count, words) in COUNT_WORDS {
            words.split(',').for_each(|word| lexicon.entry(word).count = Some(count));
        }
        for unit in UNITS {
            lexicon.add_thing(&Words::new(unit));
        }
        let users = extensions.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        for (name, text) in [("the built-in lexicon", BUILT_IN)].into_iter().chain(users) {
            let file = toml::from_str(text).map_err(|e| (e.span().map_or(0, |at| at.start), e.message().to_owned()));
            file.and_then(|file| lexicon.add(&file)).map_err(|(offset, message)| {
                let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
                Error::input(message).at(format!("{name}:{line}")).hint("docs/grammar.md describes the lexicon format")
            })?;
        }
        for term in glossary {
            *lexicon.entry(term) = Sense { opaque: true, ..Sense::default() };
        }
        Ok(lexicon)
    }

    fn entry(&mut self, phrase: &str) -> &mut Sense {
        let key = key(phrase);
        if let Some((first, _)) = key.split_once(' ') {
            let longest = self.openers.entry(first.to_owned()).or_default();
            *longest = key.split(' ').count().max(*longest);
        }
        self.senses.entry(key).or_default()
    }

    fn mark(&mut self, words: &Words, mark: impl Fn(&mut Sense)) {
        words.all.iter().for_each(|word| mark(self.entry(word)));
    }

    fn mark_nouns(&mut self, words: &Words, mark: impl Fn(&mut Sense)) {
        self.mark(words, &mark);
        for word in &words.all {
            let sense = self.entry(&plural(word));
            sense.plural = true;
            mark(sense);
        }
    }

    fn add(&mut self, file: &File) -> Result<(), Mistake> {
        self.irregular.extend(file.irregular.clone());
        self.add_actions(file)?;
        for (&relation, words) in &file.relations {
            self.mark(words, |sense| sense.relation = Some(relation));
            extend(self.relations.entry(relation).or_default(), &words.written);
        }
        for (&side, words) in &file.sides {
            self.mark(words, |sense| sense.side = Some(side));
            extend(self.sides.entry(side).or_default(), &words.written);
        }
        for (&side, words) in &file.directions {
            self.mark(words, |sense| (sense.side, sense.direction) = (Some(side), true));
            extend(self.directions.entry(side).or_default(), &words.written);
        }
        for (table, manner) in [(&file.qualities, false), (&file.manners, true)] {
            for (dimension, values) in table {
                extend(&mut self.dimensions, std::slice::from_ref(dimension));
                let group = self.dimensions.iter().position(|name| name == dimension);
                for words in values {
                    let known = self.sense(&key(&words.all[0])).quality;
                    let id = merge(&mut self.qualities, known, words);
                    self.qualities[id].group = group;
                    self.mark(words, |sense| (sense.quality, sense.manner) = (Some(id), manner));
                }
            }
        }
        for (category, members) in &file.things {
            let category = self.add_thing(category);
            for words in members {
                let id = self.add_thing(words);
                if id != category && !self.includes(id, category) {
                    self.things[id].group = Some(category);
                }
            }
        }
        for words in &file.margins {
            self.add_thing(words);
        }
        file.margins.iter().chain(&file.regions).for_each(|words| self.mark_nouns(words, |sense| sense.region = true));
        file.neutral.iter().for_each(|words| self.mark_nouns(words, |sense| sense.neutral = true));
        file.scene_tags.iter().for_each(|words| self.mark(words, |sense| sense.scene_tag = true));
        self.add_idioms(file)?;
        self.add_alike(file)
    }

    fn add_idioms(&mut self, file: &File) -> Result<(), Mistake> {
        for (name, entry) in &file.actions {
            let offset = entry.span().start;
            let action = self.known_action(name, offset)?;
            for (things, verbs) in &entry.get_ref().idioms {
                for word in &things.all {
                    let thing = self
                        .sense(&key(word))
                        .thing
                        .ok_or_else(|| (offset, format!("`{word}` is not among the things")))?;
                    self.actions[action].idioms.push((thing, verbs.written.clone()));
                }
            }
        }
        Ok(())
    }

    fn add_thing(&mut self, words: &Words) -> ThingId {
        let known = self.sense(&key(&words.all[0])).thing;
        let id = merge(&mut self.things, known, words);
        self.mark_nouns(words, |sense| sense.thing = Some(id));
        id
    }

    fn add_actions(&mut self, file: &File) -> Result<(), Mistake> {
        for (name, entry) in &file.actions {
            let known = self.action_named(name);
            let kind = entry.get_ref().kind.or(known.map(|id| self.actions[id].kind));
            let kind = kind.ok_or_else(|| (entry.span().start, format!("the new action `{name}` needs a `kind`")))?;
            let own_name = Words::try_from(name.clone()).map_err(|why| (entry.span().start, why.to_owned()))?;
            let id = self.add_action(name, kind, entry.get_ref().words.as_ref().unwrap_or(&own_name));
            if let Some(states) = &entry.get_ref().state {
                self.mark(states, |sense| _ = sense.state.get_or_insert(id));
                extend(&mut self.actions[id].states, &states.written);
            }
        }
        for (&kind, words) in &file.plain_actions {
            words.all.iter().for_each(|word| _ = self.add_action(word, kind, &Words::new(word)));
        }
        for (name, entry) in &file.actions {
            let (Some(id), Some(opposite)) = (self.action_named(name), &entry.get_ref().opposite) else { continue };
            let other = self.known_action(opposite, entry.span().start)?;
            self.actions[id].opposite = Some(other);
            self.actions[other].opposite.get_or_insert(id);
        }
        Ok(())
    }

    fn add_action(&mut self, name: &str, kind: Kind, words: &Words) -> ActionId {
        let action = self.action_named(name).unwrap_or_else(|| {
            let name = name.to_owned();
            self.actions.push(Action {
                name,
                kind,
                words: vec![],
                states: vec![],
                opposite: None,
                idioms: vec![],
                alike: vec![],
            });
            self.actions.len() - 1
        });
        self.actions[action].kind = kind;
        extend(&mut self.actions[action].words, &words.written);
        for word in &words.all {
            // A word that several actions list is read as the one that lists it first of all its words.
            let owner = self.sense(&key(word)).verb.filter(|verb| verb.base).map(|verb| &self.actions[verb.action]);
            let rank = |words: &[String]| words.iter().position(|other| other == word).unwrap_or(usize::MAX);
            if owner.is_some_and(|owner| rank(&owner.words) <= rank(&words.written)) {
                continue;
            }
            let lemma = self.lemmas.len();
            self.lemmas.push(word.clone());
            let forms = [Form::Base, Form::Third, Form::Gerund, Form::Participle];
            let mut spellings = forms.map(|form| (self.conjugate(word, form), form)).to_vec();
            let verb = word.split(' ').next().unwrap_or(word);
            if let Some((_, past)) = self.irregular.get(verb).and_then(|forms| forms.split_once(',')) {
                spellings.push((word.replacen(verb, past.trim(), 1), Form::Participle));
            }
            for (spelling, form) in spellings {
                let fresh = Verb { action, lemma, base: false, gerund: false, participle: false };
                let slot = &mut self.entry(&spelling).verb;
                let mut verb = slot.filter(|verb| verb.lemma == lemma).unwrap_or(fresh);
                verb.base |= form == Form::Base;
                verb.gerund |= form == Form::Gerund;
                verb.participle |= form == Form::Participle;
                *slot = Some(verb);
            }
        }
        action
    }

    fn add_alike(&mut self, file: &File) -> Result<(), Mistake> {
        for words in &file.alike {
            self.alike_groups += 1;
            for word in &words.get_ref().all {
                let sense = self.sense(&key(word));
                if sense.is_unknown() {
                    return Err((words.span().start, format!("`{word}` is not among the things or qualities")));
                }
                sense.thing.inspect(|&id| self.things[id].alike.push(self.alike_groups));
                sense.quality.inspect(|&id| self.qualities[id].alike.push(self.alike_groups));
            }
        }
        for words in &file.alike_actions {
            self.alike_groups += 1;
            for name in &words.get_ref().all {
                let id = self.known_action(name, words.span().start)?;
                self.actions[id].alike.push(self.alike_groups);
            }
        }
        Ok(())
    }

    fn known_action(&self, name: &str, offset: usize) -> Result<ActionId, Mistake> {
        self.action_named(name).ok_or_else(|| (offset, format!("there is no action `{name}`")))
    }

    pub fn action_named(&self, name: &str) -> Option<ActionId> {
        self.actions.iter().position(|action| action.name == name)
    }

    pub fn get(&self, key: &str) -> Option<Sense> {
        self.senses.get(key).copied()
    }

    pub fn sense(&self, key: &str) -> Sense {
        self.get(key).unwrap_or_default()
    }

    pub fn longest_phrase(&self, first: &str) -> usize {
        self.openers.get(first).copied().unwrap_or(1)
    }

    pub fn conjugate(&self, verb: &str, form: Form) -> String {
        conjugate(verb, form, &self.irregular)
    }

    /// Whether `thing` belongs to `category`, at any depth.
    pub fn includes(&self, category: ThingId, thing: ThingId) -> bool {
        std::iter::successors(self.things[thing].group, |&id| self.things[id].group).any(|id| id == category)
    }

    /// Whether `thing` is one of `categories`, or belongs to one.
    pub fn is_any(&self, thing: ThingId, categories: &[&str]) -> bool {
        let mut categories = categories.iter().filter_map(|name| self.sense(name).thing);
        categories.any(|category| category == thing || self.includes(category, thing))
    }

    /// The verbs that may be written for `action` on this thing in particular.
    pub fn idioms(&self, action: ActionId, thing: ThingId) -> impl Iterator<Item = &String> {
        let lists = self.actions[action].idioms.iter();
        lists
            .filter(move |(category, _)| *category == thing || self.includes(*category, thing))
            .flat_map(|(_, words)| words)
    }

    pub fn things_alike(&self, a: ThingId, b: ThingId) -> bool {
        a == b || share(&self.things[a].alike, &self.things[b].alike)
    }

    /// Whether no thing can go by both names.
    pub fn things_differ(&self, a: ThingId, b: ThingId) -> bool {
        let general = |id: ThingId| self.things[id].words[0] == "object";
        !(self.things_alike(a, b) || self.includes(a, b) || self.includes(b, a) || general(a) || general(b))
    }

    pub fn qualities_alike(&self, a: QualityId, b: QualityId) -> bool {
        a == b || share(&self.qualities[a].alike, &self.qualities[b].alike)
    }

    pub fn qualities_clash(&self, a: QualityId, b: QualityId) -> bool {
        self.qualities[a].group == self.qualities[b].group && !self.qualities_alike(a, b)
    }

    pub fn dimension(&self, quality: QualityId) -> &str {
        self.qualities[quality].group.map_or("", |group| &self.dimensions[group])
    }

    pub fn actions_alike(&self, a: ActionId, b: ActionId) -> bool {
        a == b || share(&self.actions[a].alike, &self.actions[b].alike)
    }

    pub fn actions_oppose(&self, a: ActionId, b: ActionId) -> bool {
        self.actions[a].opposite == Some(b) || self.actions[b].opposite == Some(a)
    }

    pub fn action_is(&self, action: ActionId, names: &[&str]) -> bool {
        names.contains(&self.actions[action].name.as_str())
    }
}

/// Adds `words` to the concept that their first already names, or else to a new one.
fn merge(concepts: &mut Vec<Concept>, known: Option<usize>, words: &Words) -> usize {
    let id = known.unwrap_or_else(|| {
        concepts.push(Concept { words: words.all[..1].to_vec(), ..Concept::default() });
        concepts.len() - 1
    });
    extend(&mut concepts[id].words, &words.written);
    id
}

//! Turns the parts of a reading back into words. Noun phrases keep the author's wording.

use crate::chunk::Mood;
use crate::clause::Bond;
use crate::graph::{Graph, Node};
use crate::inflect::Form;
use crate::lexicon::{Kind, Lexicon};
use crate::orders::list;
use crate::phrase::{MentionId, Place, Role, Span};
use crate::reading::{Act, Reading};
use crate::sense::Function::*;
use crate::sense::{Count, Relation};

/// Words to put in place of some tokens.
pub(crate) type Edit = (Span, String);

/// An act in words, ready to be arranged.
#[derive(Clone, Debug, Default)]
pub(crate) struct Phrase {
    pub verb: String,
    pub object: String,
    pub plural: bool,
    /// Places, manners and amounts, in their written order.
    pub tail: Vec<String>,
}

impl Phrase {
    pub fn pronoun(&self) -> &'static str {
        if self.plural { "them" } else { "it" }
    }

    pub fn with_object(&self, object: &str) -> Self {
        Self { object: object.to_owned(), ..self.clone() }
    }

    pub fn say(&self, lexicon: &Lexicon, form: Form) -> String {
        let verb = lexicon.conjugate(&self.verb, form);
        let (verb, particle) =
            if matches!(self.object.as_str(), "it" | "them") { split_particle(&verb) } else { (verb.as_str(), "") };
        spaced([verb, &self.object, particle].into_iter().chain(self.tail.iter().map(String::as_str)))
    }
}

/// "Pick up" is said around a pronoun; "let go of" is not.
pub(crate) fn split_particle(verb: &str) -> (&str, &str) {
    const PARTICLES: &[&str] = &[
        "up", "down", "on", "off", "out", "in", "over", "away", "back", "around", "open", "shut", "closed", "clean",
        "apart", "together",
    ];
    verb.split_once(' ').filter(|(_, rest)| PARTICLES.contains(rest)).unwrap_or((verb, ""))
}

pub(crate) fn spaced<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for word in words.into_iter().filter(|word| !word.is_empty()) {
        if !text.is_empty() && !word.starts_with(',') {
            text.push(' ');
        }
        text.push_str(word);
    }
    text
}

impl Reading<'_> {
    /// The words of `span`, with the articles that telegraphic text leaves out. `resolved` spells out its pronouns.
    pub fn render(&self, span: Span, edits: &[Edit], resolved: bool) -> String {
        let mut text = String::new();
        let mut at = span.start;
        while at < span.end {
            let token = &self.tokens[at];
            let edit = edits.iter().find(|(edited, _)| edited.start == at && edited.end <= span.end);
            let mention = || {
                self.mentions
                    .iter()
                    .find(|mention| mention.core.end == at + 1 && !mention.refers.is_empty() && mention.core.len() == 1)
            };
            let stand_in =
                || self.mentions.iter().find(|mention| mention.stand_in == Some(at)).and_then(|mention| mention.head());
            let word = match (edit, resolved.then(mention).flatten(), resolved.then(stand_in).flatten()) {
                (Some((_, words)), ..) => words.clone(),
                (_, Some(mention), _) => {
                    list(&mention.refers.iter().map(|&id| self.named_again(id)).collect::<Vec<_>>())
                }
                (.., Some(head)) if head != at && self.tokens[head].sense.plural == (token.word == "ones") => {
                    self.spelling(head)
                }
                _ => self.spelling(at),
            };
            if !word.is_empty() {
                let gap = at
                    .checked_sub(1)
                    .map_or(" ", |before| &self.text[self.tokens[before].bytes.end..token.bytes.start]);
                let article = self.bare.contains(&at)
                    && !word.starts_with("the ")
                    && edit.is_none_or(|(edited, _)| edited.len() == 1 || !word.starts_with("two "));
                if edit.is_some() && !article && (text.ends_with(" a") || text.ends_with(" an")) {
                    text.truncate(text.trim_end_matches('n').len());
                    text.push_str(if word.starts_with(['a', 'e', 'i', 'o', 'u']) { "n" } else { "" });
                }
                if !text.is_empty() || gap.ends_with(['"', '“']) {
                    text.push_str(if gap.trim().is_empty() && !gap.is_empty() {
                        " "
                    } else if text.is_empty() {
                        gap.trim()
                    } else {
                        gap
                    });
                }
                text.push_str(if article { "the " } else { "" });
                text.push_str(&word);
            }
            at = edit.map_or(at + 1, |(edited, _)| edited.end.max(at + 1));
        }
        text
    }

    /// The token as written, less the capital that starts a sentence.
    fn spelling(&self, at: usize) -> String {
        let token = &self.tokens[at];
        let written = &self.text[token.bytes.clone()];
        let starts = at == 0 || self.tokens[at - 1].is(Stop);
        let shouts = !self.text.chars().any(char::is_lowercase);
        let ordinary = !token.sense.opaque
            && token.word != "i"
            && (shouts || starts && !written.chars().skip(1).any(char::is_uppercase));
        let written = if ordinary { written.to_lowercase() } else { written.to_owned() };
        if written.contains(char::is_whitespace) { spaced(written.split_whitespace()) } else { written }
    }

    pub fn named(&self, id: MentionId) -> String {
        self.render(
            self.mentions[id].span.clone(),
            &[],
            !self.mentions[id].pronoun || !self.mentions[id].refers.is_empty(),
        )
    }

    /// The words for something that has been introduced: "a tissue" becomes "the tissue".
    fn named_again(&self, id: MentionId) -> String {
        let text = self.render(self.mentions[id].span.clone(), &[], false);
        let rest = ["a ", "an ", "one "]
            .iter()
            .find_map(|article| text.strip_prefix(article))
            .filter(|rest| !rest.starts_with("of "));
        rest.map(|rest| format!("the {rest}")).unwrap_or(text)
    }

    /// Gives a sentence the capital and full stop of the original, if it has them.
    pub fn styled(&self, sentence: &str) -> String {
        let mut text = sentence.trim_end_matches(['.', ' ']).to_owned();
        let first = self.tokens.first().filter(|_| self.text.trim_start().starts_with(char::is_uppercase));
        if first.is_some()
            && let Some(letter) = text.get_mut(..1)
        {
            letter.make_ascii_uppercase();
        }
        if self.text.trim_end().ends_with('.') && !text.ends_with('?') {
            text.push('.');
        }
        text
    }

    pub fn place_text(&self, place: &Place) -> String {
        let first = &self.tokens[place.span.start];
        let marks = || list(&place.marks.iter().map(|&id| self.named(id)).collect::<Vec<_>>());
        if first.sense.relation.is_none()
            && place.marks.iter().any(|&id| self.mentions[id].span.start == place.span.start)
            || first.is(There) && !place.marks.is_empty()
        {
            let holds = place.marks.iter().all(|&id| {
                self.is_a(id, &["container", "drawer", "cabinet", "sink", "microwave", "oven", "fridge", "compartment"])
                    && !self.is_a(id, &["plate", "tray", "cutting board"])
            });
            let word = match place.relation {
                Relation::With => "with",
                relation if relation == Relation::In || holds => "in",
                _ => "on",
            };
            return format!("{word} {}", marks());
        }
        let text = self.render(place.span.clone(), &[], true);
        match place.marks.first() {
            Some(_)
                if place.span.len() == 1
                    && first.word.ends_with("out") | first.word.ends_with("front") | first.word.ends_with("top") =>
            {
                format!("{text} of {}", marks())
            }
            Some(_) if place.span.len() == 1 => {
                format!("{} {}", if first.word == "nearby" { "near" } else { &text }, marks())
            }
            _ if first.word == "form" => text.replacen("form", "from", 1),
            _ => text,
        }
    }

    pub fn phrase(&self, act: &Act) -> Phrase {
        const ALWAYS_PLURAL: &[&str] = &[
            "clothes",
            "pants",
            "trousers",
            "jeans",
            "shorts",
            "scissors",
            "tongs",
            "pliers",
            "tweezers",
            "headphones",
        ];
        let is_always_plural =
            |id: MentionId| self.mentions[id].head().is_some_and(|head| self.tokens[head].is_among(ALWAYS_PLURAL));
        let plural = |&id: &MentionId| {
            let counts = self.mentions[id].counts.first().map(|&at| &self.tokens[at]);
            self.referents(id).len() > 1
                || self.referents(id).iter().any(|&id| self.mentions[id].plural || is_always_plural(id))
                    && !counts.is_some_and(|t| t.sense.count == Some(Count::Exactly(1.0)) || t.word == "each")
        };
        // In "push and topple a tank" both verbs have the one tank.
        let is_shared = |id| {
            self.acts
                .iter()
                .any(|other| other.elided && other.span.start < act.span.start && other.objects.contains(&id))
        };
        let name = |&id: &MentionId| if act.elided || is_shared(id) { self.named_again(id) } else { self.named(id) };
        let mut object = list(&act.objects.iter().map(name).collect::<Vec<_>>());
        let mut tail: Vec<(usize, String)> =
            act.details.iter().map(|span| (span.start, self.render(span.clone(), &[], true))).collect();
        for place in &act.places {
            if place.role == Role::Start && place.relation.is_definite() {
                object = format!("{object} {}", self.place_text(place));
            } else {
                let text = self.place_text(place);
                let and = self.tokens[..place.span.start].last().is_some_and(|t| t.is(And))
                    && tail.iter().any(|(at, _)| *at < place.span.start);
                let at = if place.fronted {
                    place.span.start + self.tokens.len() * usize::from(place.role != Role::Start)
                } else {
                    place.span.start
                };
                tail.push((at, if and && !place.fronted { format!("and {text}") } else { text }));
            }
        }
        tail.sort();
        let verb = match &act.verb {
            Some(verb) if verb.lemma == "pick" && verb.action == self.lexicon.action_named("take") => {
                "pick up".to_owned()
            }
            Some(verb) if verb.lemma.starts_with("let ") && verb.lemma.contains("go") && !object.is_empty() => {
                "let go of".to_owned()
            }
            Some(verb) => verb.lemma.clone(),
            None if act.goal().is_none() && act.with_role(Role::Start).next().is_some() => "take".to_owned(),
            None => "put".to_owned(),
        };
        Phrase {
            verb,
            object,
            plural: act.objects.len() > 1 || act.objects.iter().any(plural),
            tail: tail.into_iter().map(|(_, text)| text).collect(),
        }
    }

    /// A constraint or a purpose, worded to follow the act that it belongs to.
    pub fn aside_text(&self, aside: &Act, host: &Node) -> String {
        let mut phrase = self.phrase(aside);
        if host.acts.last().is_some_and(|act| self.entities(&act.objects) == self.entities(&aside.objects))
            && !aside.objects.is_empty()
            && !aside.stated
        {
            phrase.object = phrase.pronoun().to_owned();
        }
        if aside.elided {
            phrase.object.clear();
        }
        let verb = aside.verb.as_ref().filter(|_| !aside.stated);
        match (aside.joint.bond, verb) {
            (_, Some(_)) if aside.negated => format!("without {}", phrase.say(self.lexicon, Form::Gerund)),
            (Some(Bond::Purpose), Some(_)) => format!("to {}", phrase.say(self.lexicon, Form::Base)),
            (Some(Bond::Means), Some(_)) => format!("by {}", phrase.say(self.lexicon, Form::Gerund)),
            (None, _) if !aside.negated => {
                let text = self.render(aside.span.clone(), &[], true);
                let (verb, rest) = text.split_once(' ').unwrap_or((&text, ""));
                format!(
                    "while {} {rest}",
                    if verb.ends_with("ing") { verb.to_owned() } else { self.lexicon.conjugate(verb, Form::Gerund) }
                )
            }
            _ => self.render(aside.span.clone(), &[], false),
        }
    }

    /// The acts of a step, with "it" for an object that has just been named.
    pub fn phrases(&self, node: &Node) -> Vec<Phrase> {
        let mut phrases: Vec<Phrase> = Vec::new();
        for (at, act) in node.acts.iter().enumerate() {
            let mut phrase = self.phrase(act);
            if at > 0
                && self.entities(&node.acts[at - 1].objects) == self.entities(&act.objects)
                && act.objects.iter().all(|&id| {
                    act.elided
                        || self.mentions[id].pronoun
                        || self.mentions[id].entity != id
                        || node.acts[at - 1].objects.contains(&id)
                })
            {
                phrase.object = phrase.pronoun().to_owned();
            }

            phrases.push(phrase);
        }
        if let Some(last) = phrases.last_mut() {
            last.tail.extend(node.asides.iter().map(|aside| self.aside_text(aside, node)));
        }
        phrases
    }

    /// One step as a command that stands alone.
    pub fn step_text(&self, node: &Node) -> String {
        list(&self.phrases(node).iter().map(|phrase| phrase.say(self.lexicon, Form::Base)).collect::<Vec<_>>())
    }

    /// Whether the steps' phrases say everything that the text says, so that they can be rearranged.
    pub fn can_reword(&self, graph: &Graph) -> bool {
        let mut used = vec![false; self.tokens.len()];
        let mut mark = |span: Span| used[span].fill(true);
        for act in graph.nodes.iter().flat_map(|node| node.acts.iter().chain(&node.asides)) {
            let named = act.objects.iter().chain(act.places.iter().flat_map(|place| &place.marks));
            named
                .flat_map(|&id| [vec![id], self.referents(id)].concat())
                .for_each(|id| mark(self.mentions[id].span.clone()));
            act.places
                .iter()
                .map(|place| &place.span)
                .chain(&act.details)
                .chain(act.aside.then_some(&act.span))
                .for_each(|span| mark(span.clone()));
            act.verb
                .iter()
                .flat_map(|verb| [Some(verb.token), verb.particle])
                .flatten()
                .for_each(|at| mark(at..at + 1));
        }
        self.acts
            .iter()
            .filter(|act| act.joint.bond == Some(Bond::After) && act.stated)
            .for_each(|act| mark(act.span.clone()));
        let idle = |token: &crate::token::Token| {
            token.is_any(&[
                And, Comma, Stop, Then, First, After, Before, So, That, Where, Be, Modal, Posture, Contain, Use, Light,
                Filler, You, There, The, Its, It, Unordered,
            ]) && !token.is_among(&[
                "respectively",
                "at the same time",
                "simultaneously",
                "for",
                "instead",
                "facing",
                "pointing",
                "than",
            ]) || token.is_among(&["to", "with", "both", "by"])
                || token.sense.neutral && token.sense.thing.is_none()
        };
        let odd = |act: &Act| {
            let objectless =
                act.objects.is_empty() && self.kind(act).is_none_or(|kind| kind != Kind::Go) && self.acts.len() > 1;
            let stated_aside = act.aside
                && (act.stated || act.verb.is_none())
                && (act.negated && act.joint.bond != Some(Bond::Without) || act.gapped || self.is_goal());
            let unresolved =
                act.objects.iter().any(|&id| self.mentions[id].pronoun && self.mentions[id].refers.is_empty())
                    && self.acts.len() > 1;
            let drifts = act.verb.as_ref().is_some_and(|verb| verb.mood == Mood::Gerund)
                && act.joint.bond.is_none()
                && !act.objects.is_empty()
                && act.objects[0] < self.mentions.len()
                && self.mentions[act.objects[0]].span.start == 0;
            objectless || stated_aside || unresolved || drifts
        };
        !self.awkward
            && !self.guessed
            && !self.acts.iter().any(odd)
            && self.tokens.iter().zip(used).all(|(token, used)| used || idle(token))
    }
}

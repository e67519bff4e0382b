//! Paraphrases that swap words and keep the sentence's structure.

use crate::chunk::Mood;
use crate::dice::Dice;
use crate::inflect::{Form, plural};
use crate::lexicon::Kind;
use crate::phrase::{MentionId, Place, Role, Span};
use crate::reading::{Act, Reading};
use crate::sense::Function::{Light, Modal, Then};
use crate::sense::{Relation, Side};
use crate::wording::{Edit, spaced, split_particle};

/// The ways to reword one spot of a text.
type Choices = Vec<Vec<Edit>>;

/// Below this many wordings, a courtesy word is added to make more.
const FEW: usize = 8;

fn choices(span: Span, words: impl IntoIterator<Item = impl Into<String>>) -> Choices {
    words.into_iter().map(|word| vec![(span.clone(), word.into())]).collect()
}

impl Reading<'_> {
    pub fn lexical(&self, limit: usize, dice: &mut Dice) -> Vec<String> {
        let mut spots: Vec<Choices> = Vec::new();
        let mut fixes: Vec<Edit> = Vec::new();
        for act in self
            .acts
            .iter()
            .filter(|act| !act.gapped || act.verb.as_ref().is_some_and(|verb| act.span.contains(&verb.token)))
        {
            spots.push(self.verb_choices(act).iter().map(|verb| self.verb_edits(act, verb)).collect());
            // Telegraphic text is tidied: "moved the pot", "pick pot", "... and place on counter".
            fixes.extend(
                act.verb
                    .iter()
                    .filter(|verb| {
                        verb.mood != Mood::State
                            && self.form(act) == Form::Base
                            && !verb.lemma.starts_with("let ")
                            && !act.aside
                            && self.tokens[verb.token].sense.verb.is_some()
                    })
                    .filter(|verb| verb.mood != Mood::Base || verb.lemma == "pick" || act.elided || self.runs_on(act))
                    .flat_map(|_| self.verb_edits(act, &self.phrase(act).verb)),
            );
        }
        for act in &self.acts {
            for place in act.places.iter().filter(|place| !act.gapped || act.span.contains(&place.span.start)) {
                spots.push(self.relation_choices(Some(act), place));
                spots.extend(place.sides.iter().map(|&at| self.side_choices(at)));
            }
            spots
                .extend(act.details.iter().filter(|span| span.len() == 1).map(|span| self.quality_choices(span.start)));
        }
        for (id, mention) in self.mentions.iter().enumerate() {
            spots.extend(mention.places.iter().map(|place| self.relation_choices(None, place)));
            spots.extend(mention.qualities.iter().map(|&at| self.quality_choices(at)));
            if mention.entity == id {
                spots.push(self.noun_choices(id));
            }
            if self.namings(mention.entity).count() == 1 {
                spots.extend(mention.sides.iter().map(|&at| self.side_choices(at)));
            }
        }
        spots.extend((0..self.tokens.len()).map(|at| self.function_choices(at)));
        spots.retain(|spot| !spot.is_empty());
        let whole = 0..self.tokens.len();
        let mut texts: Vec<String> = Vec::new();
        for _ in 0..if spots.is_empty() { 0 } else { 2 * limit } {
            let sure = dice.below(spots.len());
            let mut edits: Vec<Edit> = Vec::new();
            for (at, spot) in spots.iter().enumerate() {
                if at == sure || dice.below(3) > 0 {
                    edits.extend(dice.pick(spot).into_iter().flatten().cloned());
                }
            }
            edits.extend(fixes.iter().cloned());
            let text = self.render(whole.clone(), &edits, false);
            if texts.len() < limit && !texts.contains(&text) {
                texts.push(text);
            }
        }
        if texts.len() < FEW && self.opens_with_command() {
            let plain = self.render(whole, &fixes, false);
            let openers = ["please", "go ahead and", "kindly", "now", "simply", "just"];
            for opener in openers.into_iter().filter(|opener| !opener.starts_with("go ") || !plain.starts_with("go ")) {
                texts.push(format!(
                    "{opener} {}",
                    dice.pick(
                        &texts[..texts.len().min(texts.iter().take_while(|text| !text.starts_with("please")).count())]
                    )
                    .unwrap_or(&plain)
                ));
            }
        }
        texts
    }

    pub fn opens_with_command(&self) -> bool {
        let go = usize::from(self.tokens.first().is_some_and(|token| token.word == "go" && token.is(Light)));
        self.acts.first().is_some_and(|act| {
            !act.stated
                && act.verb.as_ref().is_some_and(|verb| {
                    (verb.token == go
                        || act.places.iter().any(|place| place.span.start == 1 && self.tokens[0].word == "use"))
                        && verb.mood != Mood::Gerund
                })
        })
    }

    /// Whether the act follows another without a word or a mark between them.
    fn runs_on(&self, act: &Act) -> bool {
        let joint = act.joint;
        !(joint.stop || joint.comma || joint.and || joint.then || joint.bond.is_some() || act.stated)
            && act.verb.as_ref().is_some_and(|verb| verb.token == act.span.start && verb.token > 0)
    }

    fn form(&self, act: &Act) -> Form {
        match act.verb.as_ref().map(|verb| verb.mood) {
            Some(Mood::Gerund)
                if act.joint.bond.is_some()
                    || self.has(&[crate::sense::Function::First, crate::sense::Function::Be]) =>
            {
                Form::Gerund
            }
            Some(Mood::State) => Form::Participle,
            _ if act.stated => Form::Participle,
            _ if self.tokens[act.span.clone()].iter().any(|t| t.is_among(&["have", "having", "'ve", "has"])) => {
                Form::Participle
            }
            _ => Form::Base,
        }
    }

    /// Puts `verb` in place of the act's own, with its particle where it belongs.
    pub fn verb_edits(&self, act: &Act, verb: &str) -> Vec<Edit> {
        let Some(old) = &act.verb else { return Vec::new() };
        let verb = self.lexicon.conjugate(verb, self.form(act));
        let (head, particle) = split_particle(&verb);
        let pronoun = act
            .objects
            .iter()
            .map(|&id| &self.mentions[id])
            .find(|mention| mention.pronoun && mention.span.start == old.token + 1);
        let unsaid = act.elided
            && !act.stated
            && !act.aside
            && act.objects.first().is_some_and(|&id| self.mentions[id].span.start < old.token);
        let words = match () {
            _ if unsaid => spaced([head, self.phrase(act).pronoun(), particle]),
            _ if pronoun.is_some() => head.to_owned(),
            _ => verb.clone(),
        };
        let mut edits = vec![(old.token..old.token + 1, spaced([if self.runs_on(act) { "and" } else { "" }, &words]))];
        edits.extend(
            pronoun
                .filter(|_| !particle.is_empty())
                .map(|it| (it.span.clone(), format!("{} {particle}", self.render(it.span.clone(), &[], false)))),
        );
        edits.extend(old.particle.map(|at| (at..at + 1, String::new())));
        edits
    }

    /// The other verbs that fit this act.
    pub fn verb_choices(&self, act: &Act) -> Vec<String> {
        let Some((verb, id)) = act.verb.as_ref().zip(act.action()) else { return Vec::new() };
        let action = &self.lexicon.actions[id];
        let token = &self.tokens[verb.token];
        let inflected = verb.mood == Mood::Base && token.sense.verb.is_some_and(|verb| !verb.base);
        if inflected
            || token.sense.verb.is_none() && verb.mood != Mood::State
            || act.objects.is_empty() && action.kind != Kind::Go
        {
            return Vec::new();
        }
        let goal = act.goal();
        let goal_word = goal.map_or("", |goal| self.tokens[goal.span.start].word.as_str());
        let sourced = act.with_role(Role::Start).any(|place| place.relation.is_source());
        let carried_on = self.acts.iter().any(|later| {
            later.span.start > act.span.start && self.entities(&later.objects) == self.entities(&act.objects)
        });
        let listed = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
        let mut words = match action.name.as_str() {
            _ if verb.mood == Mood::State && !action.states.is_empty() => {
                if action.name == "close" {
                    listed(&["shut"])
                } else {
                    Vec::new()
                }
            }
            "put" if sourced => listed(&["move", "transfer", "shift", "bring"]),
            "put" if goal.is_none() && verb.lemma.ends_with("down") => listed(&["put down", "set down", "lay down"]),
            "put"
                if verb.lemma.ends_with("back")
                    || verb.lemma.ends_with("away")
                    || ["return", "replace", "add", "serve"].contains(&verb.lemma.as_str()) =>
            {
                Vec::new()
            }
            // "Put the charger" is no sentence.
            "put" if verb.lemma == "place" && act.places.is_empty() && act.details.is_empty() => {
                listed(&["put down", "set down", "lay down", "position"])
            }
            "put" if goal.is_none_or(|goal| goal.relation.is_support()) || goal_word.ends_with("to") => {
                listed(&["put", "place", "set"])
            }
            "move" if verb.lemma != "move" && !action.words.contains(&verb.lemma) => Vec::new(),
            "move"
                if goal.is_none_or(|goal| goal.marks.is_empty())
                    || act.objects.iter().any(|&id| self.is_a(id, &["control", "fixture"])) =>
            {
                listed(&["move", "shift"])
            }
            "move" if goal.is_some_and(|goal| goal.relation != Relation::To || !goal.sides.is_empty()) => {
                listed(&["move", "shift", "bring", "reposition"])
            }
            "take" | "raise" | "grasp" | "remove" if goal.is_some() => Vec::new(),
            "take" | "remove" if act.with_role(Role::Start).any(|place| place.marks.is_empty()) => Vec::new(),
            "remove" if sourced => listed(&["remove", "take", "lift"]),
            "take" if sourced && carried_on => listed(&["take", "grab", "lift", "remove", "retrieve"]),
            "take" if sourced => listed(&["pick up", "take", "grab", "lift", "retrieve"]),
            "take" | "grasp" if carried_on && self.acts.iter().all(|act| !self.does(act, &["raise"])) => {
                listed(&["grab", "take", "grasp", "grip", "take hold of"])
            }
            "take" => listed(&["pick up", "grab", "lift", "lift up", "take", "raise"]),
            "remove" | "go" => Vec::new(),
            _ if action.words.contains(&verb.lemma) || verb.lemma.contains(' ') && action.kind == Kind::Change => {
                action.words.clone()
            }
            _ => Vec::new(),
        };
        // A particle would collide with a place: "push down the button on the left", "fold over from left to right".
        words.retain(|word| {
            !word.contains(' ') || action.kind.takes() || act.places.is_empty() || verb.lemma.contains(' ')
        });
        let things = act.objects.iter().flat_map(|&id| self.referents(id)).map(|id| self.thing(id)).collect::<Vec<_>>();
        if let [Some(thing)] = things[..] {
            words.extend(self.lexicon.idioms(id, thing).cloned());
        }
        words.retain(|word| *word != verb.lemma && !(word.ends_with(" of") && self.form(act) == Form::Participle));
        words
    }

    fn relation_choices(&self, act: Option<&Act>, place: &Place) -> Choices {
        let Some(at) = place.span.clone().find(|&at| self.tokens[at].sense.relation == Some(place.relation)) else {
            return Vec::new();
        };
        let word = self.tokens[at].word.as_str();
        let moving = act.is_some_and(|act| !act.stated && self.does(act, &["put", "move", "stack", "drop"]))
            && place.role == Role::Goal
            && at == place.span.start;
        let takes = act.is_some_and(|act| !act.stated && self.takes(act));
        let mark_is =
            |categories| place.marks.iter().flat_map(|&id| self.referents(id)).all(|id| self.is_a(id, categories));
        let flat = mark_is(&["plate", "tray", "table", "rack", "shelf", "burner", "stove", "hook", "peg", "wall"]);
        let hollow = mark_is(&["container", "furniture", "appliance", "sink", "compartment"]) && !flat;
        let said_mark = place.marks.first().is_some_and(|&id| place.span.contains(&self.mentions[id].span.start));
        let region = place.span.clone().any(|at| self.tokens[at].sense.region);
        let words: &[&str] = match place.relation {
            Relation::To
                if place.marks.is_empty()
                    && place.span.len() == 3
                    && act.is_some_and(|act| {
                        self.does(act, &["push", "slide", "sweep", "pull", "drag", "rotate"]) && act.places.len() == 1
                    }) =>
            {
                let sides = self.sides(place);
                let Some(&side @ (Side::Left | Side::Right)) = sides.first() else { return Vec::new() };
                let name = &self.lexicon.sides[&side][0];
                return choices(place.span.clone(), [format!("{name}ward"), format!("toward the {name}")]);
            }
            Relation::Toward => &["toward", "towards"],
            _ if !said_mark || !place.sides.is_empty() || region => &[],
            // "From the rack in the sink" would say where the rack is.
            Relation::In | Relation::On
                if moving && act.is_some_and(|act| act.with_role(Role::Start).next().is_some()) =>
            {
                if place.relation == Relation::In { &["into"] } else { &["onto"] }
            }
            Relation::On
                if moving && mark_is(&["hook", "peg", "wall", "rack", "shelf", "cabinet"]) && word.contains("top") =>
            {
                &["atop"]
            }
            Relation::On if moving && mark_is(&["hook", "peg", "wall", "rack", "shelf"]) => &["on", "onto"],
            Relation::On if moving => &["on", "onto", "on top of", "atop"],
            Relation::On if word.contains("top") => &["on top of", "atop"],
            Relation::In if moving && hollow => &["in", "into", "inside"],
            Relation::In if hollow && !word.ends_with("to") => &["in", "inside"],
            Relation::Out | Relation::Off if takes => &["from"],
            Relation::Near if ["near", "close to", "near to"].contains(&word) => {
                &["near", "close to", "next to", "beside"]
            }
            Relation::Near if word != "by" && !word.contains("er to") => &["next to", "beside", "alongside"],
            Relation::Under if word != "below" => &["under", "underneath", "beneath"],
            Relation::Between if word != "among" => &["between", "in between"],
            Relation::With
                if place.role == Role::Tool && act.is_some_and(|act| self.kind(act) != Some(Kind::Chore)) =>
            {
                &["with", "using"]
            }
            _ => &[],
        };
        choices(at..at + 1, words.iter().copied().filter(|&other| other != word))
    }

    fn side_choices(&self, at: usize) -> Choices {
        let (token, next) = (&self.tokens[at], self.tokens.get(at + 1));
        let Some(side) = token.sense.side.filter(|_| !token.sense.direction) else { return Vec::new() };
        let before_thing =
            next.is_some_and(|next| next.sense.thing.is_some() && !next.sense.region || next.sense.quality.is_some());
        let before_region = next.is_some_and(|next| next.sense.region && next.word != "hand side");
        let before_side = next.is_some_and(|next| matches!(next.sense.side, Some(Side::Left | Side::Right)));
        let words: &[&str] = match (side, token.word.as_str()) {
            (Side::Left, "left") if before_region || before_thing && next.is_some_and(|next| next.word != "leg") => {
                &["left-hand"]
            }
            (Side::Right, "right") if before_region || before_thing && next.is_some_and(|next| next.word != "leg") => {
                &["right-hand"]
            }
            (Side::Top, "top") if before_thing => &["topmost", "uppermost"],
            (Side::Bottom, "bottom") if before_thing => &["lowest", "bottommost"],
            (Side::Top, _) if before_side || before_region => &["top", "upper"],
            (Side::Bottom, _) if before_side || before_region => &["bottom", "lower"],
            (Side::Back, _) if token.sense.function.is_none() => &["back", "rear"],
            (Side::Middle, _) => &["middle", "center"],
            _ => &[],
        };
        choices(at..at + 1, words.iter().copied().filter(|&word| word != token.word))
    }

    fn quality_choices(&self, at: usize) -> Choices {
        let token = &self.tokens[at];
        let words =
            token.sense.quality.map(|id| &self.lexicon.qualities[id].words).filter(|words| words.contains(&token.word));
        choices(at..at + 1, words.into_iter().flatten().filter(|&word| *word != token.word))
    }

    /// Renames an entity wherever it is mentioned.
    fn noun_choices(&self, entity: MentionId) -> Choices {
        let Some(thing) = self.thing(entity) else { return Vec::new() };
        let heads: Vec<usize> = self.namings(entity).filter_map(|id| self.mentions[id].head()).collect();
        let words = &self.lexicon.things[thing].words;
        let spelled = |word: &String, at: usize| if self.tokens[at].sense.plural { plural(word) } else { word.clone() };
        let Some(own) = words.iter().find(|word| spelled(word, heads[0]) == self.tokens[heads[0]].word) else {
            return Vec::new();
        };
        words
            .iter()
            .filter(|&word| word != own)
            .map(|word| heads.iter().map(|&at| (at..at + 1, spelled(word, at))).collect())
            .collect()
    }

    fn function_choices(&self, at: usize) -> Choices {
        let token = &self.tokens[at];
        let negative = self.tokens.get(at + 1).is_some_and(|next| next.is(crate::sense::Function::Not));
        let words: &[&str] = match token.word.as_str() {
            "then" if token.is(Then) && self.tokens[..at].last().is_some_and(|t| t.word == "and") => {
                &["afterwards", "after that"]
            }
            "should" if token.is(Modal) && !negative => &["must", "ought to"],
            "must" if !negative => &["should"],
            "make sure" if token.is(Light) => &["ensure"],
            "end up" => &["wind up"],
            _ => &[],
        };
        choices(at..at + 1, words.iter().copied())
    }
}

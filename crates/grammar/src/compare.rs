//! Decides whether a candidate asks for what the original asks for.

use crate::content::{Check, View, differ};
use crate::graph::Tie;
use crate::inflect::{Form, stem};
use crate::lexicon::Kind;
use crate::links::Fit;
use crate::matching::Matching;
use crate::reading::{Act, Reading};
use crate::sense::ActionId;
use crate::sense::Function::{Particle, Possessive, Stop, Unordered};
use crate::{Comparison, Difference};

/// Ways to move a thing that cannot pass for simply putting it there.
const NOT_PUTTING: &[&str] = &[
    "push", "pull", "drag", "slide", "pour", "throw", "knock", "kick", "sweep", "roll", "sprinkle", "lean", "dip",
    "spread",
];

pub(crate) fn compare(original: &Reading, candidate: &Reading) -> Comparison {
    let view = View { ours: original, theirs: candidate, forward: true };
    if let Some(term) = original
        .tokens
        .iter()
        .find(|term| term.sense.opaque && candidate.tokens.iter().all(|token| token.word != term.word))
    {
        let detail = format!("the glossary term `{}` must stay as it is", &original.text[term.bytes.clone()]);
        return Comparison::Different(Difference { fault: "object", detail });
    }
    if !original.is_english() || !candidate.is_english() {
        return Comparison::Unsure("too few of the words are known".into());
    }
    match checks(view) {
        Err(difference) => Comparison::Different(difference),
        Ok(sure) => match original.problem().or(candidate.problem()) {
            Some(problem) => Comparison::Unsure(problem),
            None if sure => Comparison::Same,
            None => Comparison::Unsure("the wordings differ in a way that may not matter".into()),
        },
    }
}

/// The checks that need no parse.
pub(crate) fn content(view: View) -> Check {
    let mut sure = true;
    for check in [View::things, View::qualities, View::sides, View::numbers, View::negation] {
        sure &= check(view)? & check(view.reversed())?;
    }
    Ok(sure)
}

fn checks(view: View) -> Check {
    let mut sure = content(view)?;
    // A reading holds neither the pairs of "respectively" nor the scene of "the box has a pen in it; take it out".
    let is_doubtful = |reading: &Reading| {
        let sets_scene = |at: usize| {
            reading.tokens[at].is_among(&["has", "have"])
                && reading.tokens.get(at + 1).is_some_and(|next| next.opens_mention())
                && reading.tokens[at..].iter().rev().skip(1).any(|later| later.is(Stop))
        };
        !reading.doubts.is_empty()
            || (0..reading.tokens.len()).any(|at| reading.tokens[at].word == "respectively" || sets_scene(at))
    };
    if is_doubtful(view.ours) || is_doubtful(view.theirs) {
        return view.contraries().and(view.reversed().contraries()).map(|_| false);
    }
    let (forward, backward) = (Matching::new(view), Matching::new(view.reversed()));
    // A possessive takes the place of a relation, and its count can go with either noun.
    let checked = |check: Check| match check {
        Err(Difference { fault: "count" | "relation", .. })
            if view.ours.has(&[Possessive]) != view.theirs.has(&[Possessive]) =>
        {
            Ok(false)
        }
        check => check,
    };
    for check in [Matching::attributes, Matching::places, Matching::actions] {
        sure &= checked(check(&forward))? & checked(check(&backward))?;
    }
    let extras = |reading: &Reading| -> Vec<String> {
        reading
            .tokens
            .iter()
            .filter(|t| t.is_any(&[Particle, crate::sense::Function::Only]) || t.is_adverb())
            .map(|t| t.word.clone())
            .collect()
    };
    Ok(forward.order()? && sure && extras(view.ours) == extras(view.theirs))
}

impl Reading<'_> {
    /// Whether the act only says where its object should be.
    fn only_places(&self, act: &Act) -> bool {
        act.verb.is_none()
            || self.kind(act).is_some_and(|kind| kind == Kind::Put || kind.takes() && act.goal().is_some())
    }

    /// Whether the act is a part of another that can go unsaid, as picking a thing up is of putting it somewhere.
    pub fn is_incidental(&self, act: &Act) -> bool {
        let minor = |act: &Act| {
            self.takes(act)
                || self.does(act, &["release", "inspect", "go"])
                || self.does(act, &["move"]) && act.places.is_empty() && act.details.is_empty()
        };
        let objects = self.entities(&act.objects);
        let uses = |other: &Act| {
            self.entities(&other.objects)
                .into_iter()
                .chain(self.involved(other))
                .any(|id| objects.iter().any(|&own| self.related(own, id)))
        };
        minor(act)
            && !act.negated
            && self.acts.iter().any(|other| {
                !std::ptr::eq(other, act)
                    && !other.negated
                    && (!minor(other) || self.takes(other) && other.span.start > act.span.start)
                    && (uses(other) || objects.is_empty())
            })
    }

    /// The act's objects. Stirring a pot stirs what has been put in it, and the other way round.
    fn affected(&self, act: &Act) -> Vec<usize> {
        let mut objects = self.entities(&act.objects);
        if self.does(act, &["stir", "shake", "mix", "whisk", "heat", "cover"]) {
            let filled = self
                .links()
                .into_iter()
                .filter(|link| link.relation == crate::sense::Relation::In)
                .filter_map(|link| Some([link.subject, link.mark?]));
            objects
                .extend(filled.filter(|pair| pair.iter().any(|id| objects.contains(id))).flatten().collect::<Vec<_>>());
        }
        objects
    }

    /// The actions whose results the act's poses describe: "upside down" for flip.
    fn posed(&self, act: &Act) -> Vec<ActionId> {
        act.details.iter().flat_map(|span| &self.tokens[span.clone()]).filter_map(|token| token.sense.state).collect()
    }

    pub fn act_text(&self, act: &Act) -> String {
        self.phrase(act).say(self.lexicon, Form::Base)
    }
}

/// Whether two acts do the same to their objects, leaving aside where.
pub(crate) fn actions_fit(ours: &Reading, a: &Act, theirs: &Reading, b: &Act) -> Fit {
    let one_way = |ours: &Reading, a: &Act, theirs: &Reading, b: &Act| {
        let lexicon = ours.lexicon;
        let (Some(kind), Some(action)) = (theirs.kind(b), b.action()) else { return false };
        let on_control = a.objects.iter().flat_map(|&id| ours.referents(id)).any(|id| ours.is_a(id, &["control"]));
        let posed = ours.posed(a).into_iter().any(|state| lexicon.actions_alike(state, action));
        let any_way = a.verb.is_none() || ours.does(a, &["move"]) && !theirs.does(b, &["throw", "knock", "kick"]);
        posed
            || ours.only_places(a)
                && match kind {
                    Kind::Carry | Kind::Convey => any_way || !theirs.does(b, NOT_PUTTING),
                    Kind::Take | Kind::Remove => {
                        a.goal()
                            .is_none_or(|goal| goal.marks.is_empty() || goal.relation == crate::sense::Relation::Above)
                            && !a.places.is_empty()
                            && (a.verb.is_none() || any_way)
                    }
                    Kind::Chore | Kind::Go => true,
                    Kind::Change => {
                        on_control
                            || any_way && !b.places.is_empty()
                            || theirs.does(b, &["release", "cap", "wrap", "fasten"])
                            || a.verb.is_none() && !a.details.is_empty() && ours.posed(a).is_empty()
                    }
                    Kind::Put => true,
                }
            || kind == Kind::Chore && ours.kind(a).is_some_and(|kind| kind.transports() || kind == Kind::Remove)
            || ours.takes(a)
                && a.places.iter().any(|place| place.relation.is_source())
                && theirs.does(
                    b,
                    &["pull", "slide", "unplug", "detach", "unload", "unstack", "peel", "clear", "scoop", "eject"],
                )
    };
    let unknown =
        |act: &Act| act.verb.as_ref().filter(|verb| verb.action.is_none()).map(|verb| stem(&verb.lemma).to_owned());
    match (a.action(), b.action()) {
        _ if unknown(a).is_some() || unknown(b).is_some() => {
            if unknown(a) == unknown(b) {
                Fit::Yes
            } else {
                Fit::Perhaps
            }
        }
        (Some(x), Some(y)) if x == y => Fit::Yes,
        (Some(x), Some(y)) if ours.lexicon.actions_oppose(x, y) => Fit::No,
        _ if ours.only_places(a) && theirs.only_places(b) => Fit::Yes,
        _ if ours.takes(a) && theirs.takes(b) => {
            if ours.does(a, &["approach"]) || theirs.does(b, &["approach"]) {
                Fit::No
            } else {
                Fit::Yes
            }
        }
        (Some(x), Some(y)) if ours.lexicon.actions_alike(x, y) => Fit::Perhaps,
        _ if ours.kind(a) == Some(Kind::Carry)
            && theirs.kind(b) == Some(Kind::Carry)
            && !(ours.does(a, NOT_PUTTING) && theirs.does(b, NOT_PUTTING)) =>
        {
            Fit::Perhaps
        }
        _ if one_way(ours, a, theirs, b) || one_way(theirs, b, ours, a) => Fit::Perhaps,
        _ => Fit::No,
    }
}

impl Matching<'_> {
    fn same_object(&self, a: &Act, b: &Act) -> bool {
        let (xs, ys) = (self.view.ours.affected(a), self.view.theirs.affected(b));
        let unknown = xs.iter().all(|&x| !self.has_ours(x)) && ys.iter().all(|&y| !self.has_theirs(y));
        unknown || xs.is_empty() || ys.is_empty() || xs.iter().any(|&x| ys.iter().any(|&y| self.touches(x, y)))
    }

    pub fn actions(&self) -> Check {
        let mut sure = true;
        for act in &self.view.ours.acts {
            let objects: Vec<Vec<_>> = if act.objects.len() > 1 {
                act.objects.iter().map(|&id| vec![id]).collect()
            } else {
                vec![act.objects.clone()]
            };
            if !self.view.ours.is_incidental(act) {
                for objects in objects {
                    sure &= self.action(&Act { objects, ..act.clone() })?;
                }
            } else if !self.view.forward && self.view.ours.takes(act) && !self.view.ours.does(act, &["approach"]) {
                // Taking a thing goes without saying only where the original moves it or uses it as a tool.
                let theirs = self.view.theirs;
                let moves =
                    |b: &Act| b.verb.is_none() || theirs.kind(b).is_some_and(|kind| kind.takes() || kind.transports());
                let has_tool = |b: &Act| {
                    let mut tools =
                        b.with_role(crate::phrase::Role::Tool).flat_map(|place| theirs.entities(&place.marks));
                    tools.any(|tool| self.view.ours.entities(&act.objects).iter().any(|&own| self.touches(own, tool)))
                };
                sure &= theirs.acts.iter().any(|b| self.same_object(act, b) && moves(b) || has_tool(b));
            }
        }
        Ok(sure)
    }

    fn action(&self, a: &Act) -> Check {
        let (view, ours, theirs) = (self.view, self.view.ours, self.view.theirs);
        let fit = |b: &Act| actions_fit(ours, a, theirs, b);
        let rivals: Vec<&Act> = theirs.acts.iter().filter(|b| self.same_object(a, b)).collect();
        // Picking a thing up is less than putting it somewhere, but the other text's extra step is found from its side.
        if let Some(best) =
            rivals.iter().filter(|b| a.negated == b.negated).map(|b| fit(b)).max().filter(|&best| best > Fit::No)
        {
            return Ok(best == Fit::Yes);
        }
        let words = ours.act_text(a);
        let opposed = |b: &Act| a.action().zip(b.action()).is_some_and(|(x, y)| ours.lexicon.actions_oppose(x, y));
        if let Some(b) = rivals.iter().find(|b| a.negated != b.negated && (fit(b) == Fit::Yes || opposed(b))) {
            let stays = a.verb.is_none() || b.verb.is_none() || a.aside && b.aside && ours.only_places(a);
            return if opposed(b) || stays {
                Ok(false)
            } else {
                differ("negation", format!("only one text asks to `{words}`"))
            };
        }
        let objects = ours.entities(&a.objects);
        let around =
            |b: &Act| theirs.involved(b).into_iter().any(|id| objects.iter().any(|&own| self.touches(own, id)));
        let unmatched = |b: &Act| {
            !ours.acts.iter().any(|own| {
                self.same_object(own, b) && own.negated == b.negated && actions_fit(ours, own, theirs, b) > Fit::No
            })
        };
        let elsewhere = theirs.acts.iter().find(|b| {
            fit(b) > Fit::No && a.negated == b.negated && !theirs.is_incidental(b) && (unmatched(b) || around(b))
        });
        if let Some(b) = elsewhere {
            let known = objects.iter().all(|&id| self.has_ours(id))
                && theirs.entities(&b.objects).iter().all(|&id| self.has_theirs(id));
            let swapped = known && fit(b) == Fit::Yes && unmatched(b) && !around(b) && !ours.only_places(a);
            if swapped {
                return view.changed("roles", &words, &theirs.act_text(b));
            }
            if unmatched(b) || !ours.only_places(a) && fit(b) == Fit::Yes || ours.kind(a) == Some(Kind::Chore) {
                return Ok(false);
            }
        }
        if a.negated || a.aside && a.stated {
            let guarded = theirs.acts.iter().any(|b| b.aside)
                || !theirs.excluded.is_empty()
                || theirs.mentions.iter().any(|mention| mention.other || mention.denied)
                || theirs.has(&[crate::sense::Function::Only]);
            let restates = a.stated
                && (a.verb.is_none() || !view.forward && a.joint.bond == Some(crate::clause::Bond::Purpose))
                && !rivals.is_empty()
                || a.stated && a.verb.is_none() && !a.negated && !view.forward;
            return if guarded || restates || view.has_wild_card() {
                Ok(false)
            } else {
                view.lost(&ours.render(a.span.clone(), &[], false))
            };
        }
        // In "make it tight" and "give it two presses" the action is not in the verb.
        let is_light = |act: &Act| {
            act.verb.as_ref().is_some_and(|verb| ["make", "give"].contains(&verb.lemma.as_str()))
                && act.goal().is_none()
        };
        if is_light(a) || rivals.iter().any(|b| is_light(b)) {
            return Ok(false);
        }
        if let Some(b) = rivals.iter().find(|b| !b.negated && !theirs.is_incidental(b) && unmatched(b)) {
            return view.changed("action", &words, &theirs.act_text(b));
        }
        let hinted = |token: &crate::token::Token| {
            let action = token.sense.action().or(token.sense.state.filter(|_| token.sense.relation.is_none()));
            action.zip(a.action()).is_some_and(|(x, y)| ours.lexicon.actions_alike(x, y))
                && !theirs.acts.iter().flat_map(|b| &b.verb).any(|verb| std::ptr::eq(&theirs.tokens[verb.token], token))
        };
        let means = a.aside && !view.forward || !view.forward && a.stated && a.verb.is_none() && !rivals.is_empty();
        let vague = theirs.acts.iter().any(|b| around(b) && (unmatched(b) || theirs.kind(b) == Some(Kind::Chore)))
            || ours.only_places(a) && a.places.is_empty() && !a.details.is_empty();
        if theirs.tokens.iter().any(hinted)
            || means
            || vague
            || view.has_wild_card()
            || a.action().is_none() && a.verb.is_some() && a.stated
        {
            Ok(false)
        } else {
            view.lost(&words)
        }
    }

    pub fn order(&self) -> Check {
        let (ours, theirs) = (self.view.ours, self.view.theirs);
        let (said, restated) = (ours.said_order(), theirs.said_order());
        let same_goal = |a: &Act, b: &Act| match (a.goal(), b.goal()) {
            (Some(x), Some(y)) => {
                ours.sides(x) == theirs.sides(y)
                    && ours
                        .entities(&x.marks)
                        .iter()
                        .all(|&x| theirs.entities(&y.marks).iter().any(|&y| self.touches(x, y)))
            }
            (x, y) => x.is_none() && y.is_none(),
        };
        let counterpart = |a: &Act| {
            let exact = |b: &Act| {
                ours.entities(&a.objects).iter().any(|&x| theirs.entities(&b.objects).iter().any(|&y| self.same(x, y)))
            };
            let rank = |b: &Act| (exact(b), actions_fit(ours, a, theirs, b), same_goal(a, b));
            let rivals = || {
                theirs
                    .acts
                    .iter()
                    .enumerate()
                    .filter(|(_, b)| !b.negated && self.same_object(a, b) && rank(b).1 > Fit::No)
            };
            let best = rivals().map(|(_, b)| rank(b)).max()?;
            let mut found = rivals().filter(|(_, b)| rank(b) == best);
            found.next().filter(|_| found.next().is_none()).map(|(at, _)| at)
        };
        let pairs: Vec<(usize, usize)> = ours
            .acts
            .iter()
            .enumerate()
            .filter(|(_, a)| !a.aside)
            .filter_map(|(at, a)| Some((at, counterpart(a)?)))
            .collect();
        // Two steps that the original puts in order must not have become one.
        let is_step = |at: usize| !ours.acts[at].aside && !ours.is_incidental(&ours.acts[at]);
        let apart = |i: usize, j: usize| {
            let counterpart = |at| pairs.iter().find(|pair| pair.0 == at).map(|pair| pair.1);
            counterpart(i).zip(counterpart(j)).is_some_and(|(k, l)| k != l)
        };
        let steps = || (0..ours.acts.len()).filter(|&at| is_step(at));
        let mut sure = steps().all(|i| steps().all(|j| !said[i][j] || apart(i, j)));
        for (&(i, k), &(j, l)) in pairs
            .iter()
            .flat_map(|first| pairs.iter().map(move |second| (first, second)))
            .filter(|(first, second)| first.0 != second.0 && first.1 != second.1)
        {
            let (a, b) = (&ours.acts[i], &ours.acts[j]);
            let commands = |reading: &Reading, x: usize, y: usize| {
                [x, y].iter().all(|&at| !reading.acts[at].stated && !reading.acts[at].aside)
            };
            let written = i < j && !said[j][i] && commands(ours, i, j);
            let needed = ours.dependence(a, b);
            let same_thing = ours.entities(&a.objects) == ours.entities(&b.objects);
            let required = said[i][j] || written && (needed == Tie::Physical || same_thing);
            let listed_backward = l < k && !restated[k][l] && commands(theirs, k, l);
            if (required || written) && restated[l][k] || required && listed_backward {
                return differ("order", format!("`{}` must come before `{}`", ours.act_text(a), ours.act_text(b)));
            }
            if said[i][j]
                && !restated[k][l]
                && needed == Tie::Free
                && !ours.is_incidental(a)
                && (theirs.has(&[Unordered])
                    || theirs.acts[k].stated && theirs.acts[l].stated && l < k
                    || k < l && theirs.acts[k].verb.is_none())
            {
                return differ(
                    "order",
                    format!("`{}` no longer has to come before `{}`", ours.act_text(a), ours.act_text(b)),
                );
            }
            sure &= said[i][j] == restated[k][l] || needed == Tie::Physical;
        }
        Ok(sure)
    }
}

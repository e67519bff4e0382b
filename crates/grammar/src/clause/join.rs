//! Joins fragments that say nothing alone to the clauses that they belong to.

use super::*;

/// Gives fragments without a verb to the clause before or after them.
pub(super) fn join(text: &mut Chunker, fragments: Vec<Clause>) -> Vec<Clause> {
    let mut done: Vec<Clause> = Vec::new();
    let mut waiting: Option<Clause> = None;
    for (at, fragment) in fragments.iter().enumerate() {
        let mut clause = fragment.clone();
        let rest = &fragments[at + 1..];
        if let Some(front) = waiting.take() {
            let lists = !clause.has_predicate()
                || clause.subject_first
                    && (clause.joint.and || clause.joint.comma)
                    && clause.nouns.iter().all(|&id| !text.mentions[id].pronoun);
            if front.nouns.is_empty() || clause.nouns.is_empty() || lists && !clause.joint.stop {
                let (own, joint) = (clause.joint, front.joint);
                clause.joint = Joint {
                    then: joint.then || own.then,
                    first: joint.first || own.first,
                    bond: joint.bond.or(own.bond),
                    ..joint
                };
                clause.subject_first |= front.subject_first;
                clause.wanted |= front.wanted;
                clause.absorb(front);
            } else {
                clause.joint.then |= front.joint.then;
                done.push(Clause { scenery: true, ..front });
            }
        }
        let previous = done.last().filter(|_| !clause.joint.stop);
        let next = rest.first().filter(|next| !next.joint.stop);
        let complete = clause.has_predicate()
            || clause.joint.bond.is_some()
                && !(clause.joint.bond == Some(Bond::With)
                    && !clause.says_where()
                    && next.is_some_and(|next| !next.has_predicate()));
        let bare_goal = clause.verb.is_none()
            && clause.places.is_empty()
            && clause.details.is_empty()
            && !clause.copula
            && !clause.uses
            && !clause.scenery
            && clause.joint.bond.is_none();
        match previous {
            _ if complete
                && !(bare_goal && next.is_some_and(|next| next.subject_first && next.joint.bond.is_none())) =>
            {
                done.push(clause)
            }
            None if next.is_none() && clause.nouns.is_empty() && !done.is_empty() => {
                done.last_mut().into_iter().for_each(|last| last.absorb(clause.clone()))
            }
            None => waiting = Some(clause),
            Some(_) if clause.joint.bond.is_some() || leads(&clause, rest, &done) => waiting = Some(clause),
            Some(_) => trail(text, &mut done, clause),
        }
    }
    done.extend(waiting.map(|clause| Clause { scenery: !clause.says_where(), ..clause }));
    done
}

/// Whether a fragment in the middle of a sentence begins what follows.
fn leads(fragment: &Clause, rest: &[Clause], done: &[Clause]) -> bool {
    let (Some(next), Some(previous)) = (rest.first().filter(|next| !next.joint.stop), done.last()) else {
        return false;
    };
    let fresh = fragment.joint.and || fragment.joint.then || previous.joint.bond.is_some() && previous.joint.stop;
    let topic = fragment.nouns.is_empty()
        || fragment.joint.comma
            && !fragment.says_where()
            && (fragment.joint.and || fragment.joint.then)
            && !previous.says_where()
            && previous.verb.is_none();
    if topic && next.verb.is_some() && !next.joint.and && !next.joint.then && next.joint.bond.is_none() && fresh {
        return true;
    }
    if fragment.nouns.is_empty() || fragment.says_where() {
        return false;
    }
    if next.nouns.is_empty() && next.copula && !next.joint.and {
        return true;
    }
    let closed = previous.says_where() && !previous.places.iter().all(|place| place.fronted)
        || previous.subject_first && previous.verb.is_some();
    let end = rest
        .iter()
        .take_while(|next| !next.joint.stop && !next.joint.then && next.joint.bond.is_none())
        .find(|next| next.has_predicate() || next.says_where());
    closed && end.is_some_and(|end| end.subject_first && (fragment.joint.comma || fragment.joint.and))
}

/// Gives a fragment to the clause before it, or makes it a clause with the same verb.
fn trail(text: &mut Chunker, done: &mut Vec<Clause>, mut fragment: Clause) {
    let Some(previous) = done.last_mut() else { return };
    let too = text.tokens[fragment.span.end.saturating_sub(1)].is_among(&["too", "as well"])
        || text.tokens.get(fragment.span.start).is_some_and(|t| t.word == "also");
    let moves = previous
        .verb
        .as_ref()
        .and_then(|verb| verb.action)
        .is_none_or(|action| text.lexicon.actions[action].kind.transports());
    let placed = previous.places.iter().any(|place| {
        !place.relative
            && !place.fronted
            && (!place.marks.is_empty() || !place.sides.is_empty() || place.relation == Relation::In)
    });
    let takes = previous
        .verb
        .as_ref()
        .and_then(|verb| verb.action)
        .is_some_and(|action| text.lexicon.actions[action].kind == Kind::Take);
    // "Should be folded and in the drawer" is two states.
    if fragment.nouns.is_empty() && fragment.joint.and && previous.copula && !moves && fragment.says_where() {
        fragment.places.iter_mut().for_each(|place| (place.fronted, place.predicated) = (false, true));
        return done.push(Clause { copula: true, wanted: true, ..fragment });
    }
    if fragment.nouns.is_empty() && !fragment.joint.then {
        let goal = fragment.joint.and && placed;
        fragment
            .places
            .iter_mut()
            .for_each(|place| (place.fronted, place.predicated) = (false, place.predicated || goal));
        return previous.absorb(fragment);
    }
    let own = fragment.says_where() || !fragment.details.is_empty();
    let described = previous.says_where() || !previous.details.is_empty();
    if previous.scenery || !fragment.joint.then && (!described || !own && (too || !placed)) {
        text.awkward |= too;
        return previous.absorb(fragment);
    }
    let tool = previous.places.last().is_some_and(|place| place.relation == Relation::With);
    // "On the cylinder and cube" shares one article between two landmarks.
    let is_bare = |id: &MentionId| text.bare.contains(&text.mentions[*id].span.start);
    let shares_article = fragment.nouns.iter().all(is_bare)
        && !previous.places.last().is_some_and(|place| place.marks.iter().all(is_bare));
    if !own
        && !fragment.joint.then
        && ((moves || tool) && !takes || shares_article)
        && let Some(place) = previous.places.last_mut()
    {
        place.marks.extend(&fragment.nouns);
        (place.span.end, previous.span.end) = (fragment.span.end, fragment.span.end);
        return;
    }
    if fragment.nouns.is_empty() {
        fragment.nouns = previous.nouns.clone();
    } else if !own && moves {
        fragment.places = previous.places.clone();
    } else if fragment.joint.then && !described && moves {
        // "Put the cup and then the plate in the sink".
        previous.places = fragment.places.clone();
    }
    fragment.places.iter_mut().for_each(|place| place.fronted = false);
    let joint = Joint { bond: previous.joint.bond, ..fragment.joint };
    let Clause { copula, wanted, negated, subject_first, .. } = *previous;
    let verb = previous.verb.clone().filter(|verb| verb.mood != Mood::State);
    done.push(Clause {
        joint,
        verb,
        copula,
        wanted,
        negated: negated || fragment.negated,
        subject_first,
        gapped: true,
        ..fragment
    });
}

//! Checks that each thing starts and ends in the same place in two readings.

use crate::content::{Check, differ, sides_alike};
use crate::matching::Matching;
use crate::phrase::{MentionId, Place, Role};
use crate::reading::Reading;
use crate::sense::{Relation, Side};

/// A thing's relation to a landmark, or a direction in which it goes.
pub(crate) struct Link<'a> {
    pub subject: MentionId,
    pub mark: Option<MentionId>,
    pub relation: Relation,
    pub sides: Vec<Side>,
    pub role: Role,
    pub negated: bool,
    /// Its subject is what an act moves, not what the text happens to describe.
    moved: bool,
    /// It is the first of several places, and may instead say which object is meant.
    chained: bool,
    pub place: &'a Place,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    No,
    Perhaps,
    Yes,
}

impl Reading<'_> {
    pub fn links(&self) -> Vec<Link<'_>> {
        let mut links = Vec::new();
        let described =
            self.mentions.iter().flat_map(|mention| mention.places.iter().map(|place| (mention.entity, place, None)));
        let acted = self.acts.iter().flat_map(|act| {
            self.entities(&act.objects)
                .into_iter()
                .flat_map(move |id| act.places.iter().map(move |place| (id, place, Some(act))))
        });
        for (subject, place, act) in described.chain(acted) {
            let marks = self.entities(&place.marks);
            for mark in if marks.is_empty() { vec![None] } else { marks.into_iter().map(Some).collect() } {
                let moved = act.is_some_and(|act| !act.aside && act.joint.bond.is_none() && self.scenery.is_empty());
                let mut link = Link {
                    subject,
                    mark,
                    relation: place.relation,
                    sides: self.sides(place),
                    role: place.role,
                    negated: act.is_some_and(|act| act.negated),
                    moved,
                    chained: act.is_some_and(|act| !act.stated && act.with_role(Role::Loose).next().is_some()),
                    place,
                };
                let fills = act.is_some_and(|act| self.does(act, &["fill", "load", "cover", "pack"]))
                    && place.relation == Relation::With;
                let empties = act.is_some_and(|act| self.does(act, &["empty"])) && place.role == Role::Goal;
                if let Some(mark) = mark.filter(|_| fills) {
                    link = Link {
                        subject: mark,
                        mark: Some(subject),
                        relation: Relation::At,
                        role: Role::Goal,
                        moved: false,
                        ..link
                    };
                } else if empties
                    || act.is_some_and(|act| act.verb.as_ref().is_some_and(|verb| verb.lemma == "get"))
                        && !place.relation.is_source()
                {
                    link.role = Role::Loose;
                }
                if link.sides == [Side::Top]
                    && mark.is_some()
                    && place.sides.iter().all(|&at| {
                        self.tokens[at].word == "top" && !self.tokens.get(at + 1).is_some_and(|t| t.sense.region)
                    })
                {
                    (link.relation, link.sides) =
                        (if link.relation.is_source() { Relation::Off } else { Relation::On }, Vec::new());
                }
                links.push(link);
            }
        }
        links
    }
}

impl Link<'_> {
    fn converse(&self) -> Option<(Relation, Vec<Side>)> {
        let relation = match self.relation {
            _ if !self.sides.is_empty() => {
                return Some((Relation::To, self.sides.iter().map(|side| side.opposite()).collect::<Option<_>>()?));
            }
            Relation::On | Relation::Above | Relation::Over => Relation::Under,
            Relation::Under => Relation::Over,
            Relation::In => Relation::Around,
            Relation::Around => Relation::In,
            Relation::Near | Relation::Against | Relation::Opposite | Relation::Away | Relation::Along => self.relation,
            _ => return None,
        };
        Some((relation, Vec::new()))
    }
}

/// Whether two relations to one landmark can describe the same arrangement. `shallow` says that "in" it is "on" it.
pub(crate) fn relations_fit(a: (Relation, &[Side]), b: (Relation, &[Side]), shallow: bool) -> Fit {
    use Relation::*;
    let covered = |xs: &[Side], ys: &[Side]| xs.iter().all(|&x| ys.iter().any(|&y| sides_alike(x, y)));
    let (low, high) = (a.0.min(b.0), a.0.max(b.0));
    match (a.1, b.1) {
        ([], []) => {}
        ([], sides) | (sides, []) => {
            let plain = if a.1.is_empty() { a.0 } else { b.0 };
            let vertical = matches!(
                (sides, plain),
                ([Side::Top], On | Above | Over) | ([Side::Bottom], Under) | ([Side::Middle], Between)
            );
            return if vertical || plain == With { Fit::Perhaps } else { Fit::No };
        }
        (x, y) if !(covered(x, y) && covered(y, x)) => return Fit::No,
        _ => return if low == high || low.is_source() && high.is_source() { Fit::Yes } else { Fit::Perhaps },
    }
    match (low, high) {
        _ if low == high || low.is_source() && high.is_source() => Fit::Yes,
        (In, On) if shallow => Fit::Perhaps,
        (_, With | From)
        | (In | On | Near | Over, To | At)
        | (To, Toward | At | Against)
        | (Toward, At)
        | (At, Against | Around | Along) => Fit::Perhaps,
        (In | On, Out | Off) | (From | Out | Off, Away) => Fit::Perhaps,
        (On | Above, Over) | (On | Over, Around) | (On, Against | Along) | (In, Through) | (Near, Along) => {
            Fit::Perhaps
        }
        _ => Fit::No,
    }
}

impl Matching<'_> {
    fn fit(&self, a: &Link, b: &Link) -> Fit {
        let (ours, theirs) = (self.view.ours, self.view.theirs);
        let shallow = a.mark.is_some_and(|mark| {
            let deep = ours.is_a(
                mark,
                &[
                    "container",
                    "appliance",
                    "drawer",
                    "cabinet",
                    "cupboard",
                    "sink",
                    "stationery",
                    "dresser",
                    "closet",
                    "shoe",
                ],
            );
            !deep
                || ours.is_a(
                    mark,
                    &[
                        "plate",
                        "tray",
                        "pan",
                        "frying pan",
                        "dish",
                        "platter",
                        "saucer",
                        "baking sheet",
                        "dustpan",
                        "coffee maker",
                    ],
                )
        });
        let plain = |reading: &Reading, link: &Link| {
            reading.tokens[link.place.span.start].is_among(&["in", "into", "on", "onto"])
        };
        let shallow = shallow
            && (plain(ours, a) && plain(theirs, b)
                || a.mark.is_some_and(|mark| ours.is_a(mark, &["plate", "tray", "rack", "dish"])));
        // "On the left of the tray" and "on the left tray" are told apart by their things, not here.
        let with_own = |reading: &Reading, link: &Link| -> Vec<Side> {
            link.mark.iter().flat_map(|&mark| reading.entity(mark).sides).chain(link.sides.clone()).collect()
        };
        let moved_side = a.sides.len() != b.sides.len()
            && relations_fit((a.relation, &with_own(ours, a)), (b.relation, &with_own(theirs, b)), shallow) > Fit::No
            && !with_own(ours, a).is_empty();
        relations_fit((a.relation, &a.sides), (b.relation, &b.sides), shallow).max(if moved_side {
            Fit::Perhaps
        } else {
            Fit::No
        })
    }

    pub fn places(&self) -> Check {
        let (ours, theirs) = (self.view.ours.links(), self.view.theirs.links());
        let mut sure = true;
        for a in &ours {
            sure &= self.place(a, &theirs)?;
        }
        Ok(sure)
    }

    fn place(&self, a: &Link, theirs: &[Link]) -> Check {
        let view = self.view;
        let loose = |b: &Link| a.role == Role::Loose || b.role == Role::Loose;
        let chained = |b: &Link| (a.chained || b.chained) && a.relation.is_definite() && b.relation.is_definite();
        let subject = |b: &Link| {
            self.touches(a.subject, b.subject) || !self.has_ours(a.subject) || !self.has_theirs(b.subject) || loose(b)
        };
        let role = |b: &Link| {
            a.role == b.role
                || loose(b)
                || chained(b)
                || a.relation == Relation::With
                || b.relation == Relation::With
                || [a.relation, b.relation].contains(&Relation::Away)
                    && a.relation.is_source() != b.relation.is_source()
        };
        let landmark = |b: &&Link| match (a.mark, b.mark) {
            (Some(x), Some(y)) => self.touches(x, y),
            (None, None) if a.sides.is_empty() && b.sides.is_empty() => {
                [a, b].iter().all(|link| matches!(link.relation, Relation::Toward | Relation::Away))
            }
            _ => !a.sides.is_empty() && !b.sides.is_empty(),
        };
        let rivals: Vec<&Link> = theirs.iter().filter(landmark).collect();
        let agreeing = rivals.iter().filter(|b| subject(b) && role(b) && self.fit(a, b) > Fit::No);
        if let Some(b) = agreeing.max_by_key(|b| (a.negated == b.negated, self.fit(a, b))) {
            if a.negated != b.negated && a.role == Role::Goal && b.role == Role::Goal {
                return differ("negation", format!("only one text wants `{}`", view.ours.place_text(a.place)));
            }
            return Ok(self.fit(a, b) == Fit::Yes
                && a.role == b.role
                && self.same(a.subject, b.subject)
                && a.mark.zip(b.mark).is_none_or(|(x, y)| self.same(x, y)));
        }
        let (what, place) = (view.ours.named(a.subject), view.ours.place_text(a.place));
        let turned = |b: &&Link| {
            a.mark.zip(b.mark).is_some_and(|(x, y)| {
                self.same(x, b.subject) && self.same(a.subject, y) && !self.same(a.subject, b.subject)
            })
        };
        if let Some(b) = theirs.iter().find(turned) {
            let converse = a.converse().is_some_and(|(relation, sides)| {
                relations_fit((relation, &sides), (b.relation, &b.sides), false) > Fit::No
            });
            let symmetric = converse && a.relation == b.relation && a.sides.is_empty();
            let unclear = (a.relation == Relation::With) != (b.relation == Relation::With)
                || [a.relation, b.relation].contains(&Relation::To)
                    && a.sides.is_empty()
                    && a.relation == b.relation
                    && !(a.moved && b.moved);
            let commanded = |reading: &Reading| !reading.is_goal();
            if unclear
                || converse && !(a.moved && b.moved && (symmetric || commanded(view.ours) && commanded(view.theirs)))
            {
                return Ok(false);
            }
            return differ(
                "roles",
                format!(
                    "`{what}` and `{}` have changed places",
                    a.mark.map(|mark| view.ours.named(mark)).unwrap_or_default()
                ),
            );
        }
        if a.negated {
            return Ok(false);
        }
        let firm = |b: &&&Link| !b.negated && a.mark.is_some() == b.mark.is_some();
        if let Some(b) = rivals.iter().filter(firm).find(|b| subject(b)) {
            let fault = if role(b) || a.relation.is_source() != b.relation.is_source() && theirs.len() == 1 {
                "relation"
            } else {
                "roles"
            };
            return view.changed(fault, &place, &view.theirs.place_text(b.place));
        }
        match rivals.iter().filter(firm).find(|b| role(b) && a.role != Role::Tool || a.role == b.role) {
            Some(b) if a.mark.is_some() || a.role == Role::Goal => view.changed(
                "roles",
                &format!("{what} {place}"),
                &format!("{} {}", view.theirs.named(b.subject), view.theirs.place_text(b.place)),
            ),
            _ => Ok(false),
        }
    }
}

//! Decides whether a video that satisfies one instruction must fail another.

use crate::Difference;
use crate::compare::actions_fit;
use crate::content::{View, same_word};
use crate::lexicon::Kind;
use crate::links::{Fit, Link, relations_fit};
use crate::matching::{Entity, Matching};
use crate::phrase::{MentionId, Role};
use crate::reading::{Act, Reading};
use crate::sense::{Count, Relation, Side};
use crate::token::Token;

/// Actions that handling a thing is likely to include.
const ALONG_THE_WAY: &[&str] = &[
    "touch", "approach", "inspect", "release", "tilt", "go", "point", "tap", "lower", "carry", "stop", "adjust",
    "align",
];
/// Things that a step may use without naming them.
const UNNAMED_TOOLS: &[&str] = &[
    "tool",
    "utensil",
    "textile",
    "sponge",
    "scrubber",
    "tissue",
    "paper towel",
    "stationery",
    "soap",
    "key",
    "jug",
    "watering can",
    "water",
];

struct Negative<'a> {
    done: &'a Reading<'a>,
    asked: &'a Reading<'a>,
}

pub(crate) fn contradicts(done: &Reading, asked: &Reading) -> Option<Difference> {
    if done.problem().is_some() || asked.problem().is_some() {
        return None;
    }
    let negative = Negative { done, asked };
    let unmet =
        asked.acts.iter().find_map(|act| if act.negated { negative.violated(act) } else { negative.unmet(act) });
    unmet.or_else(|| negative.out_of_order())
}

fn fault(fault: &'static str, detail: String) -> Option<Difference> {
    Some(Difference { fault, detail })
}

impl Negative<'_> {
    /// Whether a thing of the original and a thing of the negative cannot be one thing.
    fn distinct(&self, done: MentionId, asked: MentionId) -> bool {
        let (a, b) = (self.done.entity(done), self.asked.entity(asked));
        let lexicon = self.done.lexicon;
        let apart = |x: &Token, y: &Token| match (x.sense.thing, y.sense.thing) {
            _ if same_word(x, y) => false,
            (Some(x), Some(y)) => lexicon.things_differ(x, y),
            (None, None) => [x, y]
                .iter()
                .all(|t| (t.sense.is_unknown() || t.sense.opaque || t.sense.count.is_some()) && !t.is_modifier()),
            _ => false,
        };
        let own = |x: &Entity<'_>, y: &Entity<'_>| -> Vec<Token> {
            x.names
                .iter()
                .filter(|name| !y.names.iter().any(|other| same_word(name, other)))
                .map(|&name| name.clone())
                .collect()
        };
        let (only_a, only_b) = (own(&a, &b), own(&b, &a));
        let named_apart = !only_a.is_empty()
            && !only_b.is_empty()
            && only_a
                .iter()
                .all(|x| only_b.iter().all(|y| apart(x, y) || x.sense.thing.is_none() != y.sense.thing.is_none()))
            && only_a.iter().any(|x| only_b.iter().any(|y| apart(x, y)));
        let heads_apart = a.head.zip(b.head).is_some_and(|(x, y)| {
            apart(x, y)
                && only_a.iter().any(|name| name.word == x.word)
                && only_b.iter().any(|name| name.word == y.word)
        });
        let clash = |xs: &[usize], ys: &[usize]| {
            xs.iter().any(|&x| {
                ys.iter().any(|&y| lexicon.qualities_clash(x, y)) && !ys.iter().any(|&y| lexicon.qualities_alike(x, y))
            })
        };
        let axis = |side: Side| [side, side.opposite().unwrap_or(side)];
        let sided = a.sides.iter().any(|&x| {
            !b.sides.contains(&x)
                && b.sides
                    .iter()
                    .any(|&y| !a.sides.contains(&y) && (axis(x).contains(&y) || x == Side::Middle || y == Side::Middle))
        });
        let denied = self.done.mentions[done].denied || self.asked.mentions[asked].denied;
        // The negative of "the cabinet" may be "the drawer", and of "the microwave" "the door".
        let part = |x: &Reading, p, y: &Reading, w| {
            x.is_a(
                p,
                &[
                    "door",
                    "drawer",
                    "lid",
                    "cap",
                    "control",
                    "shelf",
                    "compartment",
                    "burner",
                    "flap",
                    "zipper",
                    "rack",
                ],
            ) && y.is_a(w, &["furniture", "device", "container", "door", "sink"])
                && x.thing(p) != y.thing(w)
                && !(x.is_a(p, &["drawer", "shelf", "rack", "burner", "compartment"]) && y.is_a(w, &["container"]))
        };
        let parts = part(self.done, done, self.asked, asked) || part(self.asked, asked, self.done, done);
        !denied
            && !parts
            && (named_apart
                || heads_apart
                || clash(&a.qualities, &b.qualities) && clash(&b.qualities, &a.qualities)
                || sided)
    }

    fn acts_on(&self, object: MentionId) -> Vec<&Act> {
        let could = |act: &&Act| {
            act.objects.is_empty()
                || self.done.entities(&act.objects).into_iter().any(|own| !self.distinct(own, object))
        };
        self.done.acts.iter().filter(|act| !act.negated).filter(could).collect()
    }

    /// The negative forbids something that the original does.
    fn violated(&self, act: &Act) -> Option<Difference> {
        let matching = Matching::new(View { ours: self.done, theirs: self.asked, forward: true });
        let same = |own: &Act| {
            self.done.entities(&own.objects).iter().any(|&x| {
                self.asked.entities(&act.objects).iter().any(|&y| matching.same(x, y) && !self.distinct(x, y))
            })
        };
        let does = |own: &&Act| {
            !own.negated
                && same(own)
                && act.places.is_empty()
                && act.details.is_empty()
                && (own.action() == act.action() || self.asked.does(act, &["touch"]))
        };
        self.done
            .acts
            .iter()
            .find(does)
            .and_then(|own| fault("constraint", format!("it forbids `{}`", self.done.act_text(own))))
    }

    fn unmet(&self, act: &Act) -> Option<Difference> {
        let (done, asked) = (self.done, self.asked);
        if act.aside && act.stated || asked.does(act, ALONG_THE_WAY) {
            return None;
        }
        if act.objects.is_empty() {
            let rivals: Vec<&Act> = done
                .acts
                .iter()
                .filter(|own| done.kind(own) == Some(Kind::Go) && own.action() == act.action())
                .collect();
            let heading = |reading: &Reading, act: &Act| act.goal().map(|goal| reading.sides(goal)).unwrap_or_default();
            let opposed = |own: &&Act| {
                heading(done, own)
                    .iter()
                    .any(|side| side.opposite().is_some_and(|other| heading(asked, act).contains(&other)))
            };
            return if !rivals.is_empty() && rivals.iter().all(opposed) {
                fault("relation", "it goes the other way".into())
            } else {
                self.constraint(act, &rivals)
            };
        }
        asked.entities(&act.objects).into_iter().find_map(|object| {
            let rivals = self.acts_on(object);
            if rivals.is_empty() {
                self.untouched(act, object)
            } else {
                self.other_action(act, object, &rivals)
                    .or_else(|| self.other_place(act, object, &rivals))
                    .or_else(|| self.constraint(act, &rivals))
            }
        })
    }

    /// The negative acts on something that the original leaves alone.
    fn untouched(&self, act: &Act, object: MentionId) -> Option<Difference> {
        let (done, asked) = (self.done, self.asked);
        let acts = || done.acts.iter().filter(|own| !own.negated);
        let involved = |own: &Act| done.involved(own).into_iter().any(|id| !self.distinct(id, object));
        let held = acts().any(|own| {
            own.with_role(Role::Tool)
                .any(|tool| done.entities(&tool.marks).into_iter().any(|id| !self.distinct(id, object)))
        });
        let works = |own: &Act| {
            matches!(done.kind(own), Some(Kind::Change | Kind::Chore | Kind::Convey))
                && !done.does(
                    own,
                    &[
                        "open", "close", "turn on", "turn off", "press", "rotate", "topple", "flip", "fold", "unfold",
                        "toggle",
                    ],
                )
        };
        let unnamed_tool = asked.is_a(object, UNNAMED_TOOLS)
            && acts().any(|own| works(own) && own.with_role(Role::Tool).next().is_none());
        // Pouring the water lifts the jug, filling the drawer opens it, and a chore touches things that it does not name.
        let by_the_way = acts().any(|own| involved(own) && (works(own) || !asked.takes(act) && act.goal().is_none()));
        let chore = acts().any(|own| done.kind(own) == Some(Kind::Chore))
            || asked.kind(act) == Some(Kind::Chore) && asked.is_surface(object);
        let poured = acts().any(|own| {
            done.does(own, &["pour", "sprinkle", "dispense"]) && own.with_role(Role::Start).next().is_none()
        }) && asked.is_a(object, &["container", "drink"]);
        let operated = asked.is_a(object, &["light", "led", "lamp", "bulb"])
            && acts().any(|own| own.objects.iter().any(|&id| done.is_a(id, &["control"])));
        if held || unnamed_tool || by_the_way || chore || poured || operated {
            return None;
        }
        fault("object", format!("`{}` is not what the original acts on", asked.named(object)))
    }

    fn other_action(&self, act: &Act, object: MentionId, rivals: &[&Act]) -> Option<Difference> {
        let (done, asked) = (self.done, self.asked);
        let handled = |own: &Act| {
            !done.does(own, &["press", "push", "tap", "touch", "topple", "knock", "approach", "point", "inspect"])
        };
        let reaches_in = done.acts.iter().any(|own| {
            own.places.iter().any(|place| {
                (place.relation == Relation::In || place.relation.is_source())
                    && done.entities(&place.marks).into_iter().any(|id| !self.distinct(id, object))
            })
        });
        let could_include = |own: &&Act| {
            let opposed = own.action().zip(act.action()).is_some_and(|(a, b)| done.lexicon.actions_oppose(a, b));
            let moves = |reading: &Reading, act: &Act| reading.kind(act).is_none_or(Kind::transports);
            let same_control = own.objects.iter().any(|&id| done.is_a(id, &["control", "door", "drawer"]))
                || asked.is_a(object, &["control", "door", "drawer"]);
            let undone = asked.does(act, &["open"]) && done.does(own, &["close"]) && reaches_in;
            undone
                || !opposed
                    && (actions_fit(done, own, asked, act) > Fit::No
                        || asked.takes(act) && handled(own)
                        || moves(asked, act) && act.goal().is_none()
                        || same_control
                        || moves(done, own) && asked.does(act, &["drop", "rotate", "stand", "pull", "slide"])
                        || done.kind(own) == Some(Kind::Chore)
                        || own.objects.is_empty())
        };
        if rivals.iter().any(could_include) {
            return None;
        }
        fault("action", format!("`{}` is not `{}`", asked.act_text(act), done.act_text(rivals[0])))
    }

    fn other_place(&self, act: &Act, object: MentionId, rivals: &[&Act]) -> Option<Difference> {
        let (done, asked) = (self.done, self.asked);
        let (own, wanted) = (done.links(), asked.links());
        let own: Vec<&Link> = own.iter().filter(|link| !link.negated && !self.distinct(link.subject, object)).collect();
        let goals: Vec<&&Link> = own.iter().filter(|link| link.role == Role::Goal).collect();
        let same_mark = |a: &Link, b: &Link| a.mark.zip(b.mark).is_some_and(|(x, y)| !self.distinct(x, y));
        for b in wanted
            .iter()
            .filter(|link| link.subject == object && act.places.iter().any(|place| std::ptr::eq(place, link.place)))
        {
            let unmet = match b.role {
                // Taking it out of the place where the original puts it.
                Role::Start => {
                    act.goal().is_none()
                        && b.relation.is_source()
                        && b.mark.is_some_and(|mark| !asked.is_surface(mark))
                        && goals.iter().any(|a| a.relation.is_support() && same_mark(a, b))
                        && own.iter().all(|a| a.role != Role::Start || !same_mark(a, b))
                        && rivals.iter().all(|own| !done.takes(own) || own.places.is_empty())
                }
                Role::Goal if goals.is_empty() => {
                    b.mark.is_some_and(|mark| !asked.is_surface(mark))
                        && b.relation.is_support()
                        && rivals.iter().all(|own| done.takes(own) && !own.objects.is_empty())
                        && own.iter().all(|a| !same_mark(a, b) || a.role == Role::Start)
                }
                Role::Goal => {
                    goals.iter().all(|a| self.exclusive(a, b))
                        && own.iter().all(|a| a.role != Role::Loose || !same_mark(a, b))
                }
                Role::Tool => {
                    own.iter().any(|a| a.role == Role::Tool)
                        && own.iter().all(|a| a.role != Role::Tool || !same_mark(a, b))
                }
                Role::Loose => false,
            };
            if unmet {
                return fault(
                    "relation",
                    format!("the original does not take `{}` `{}`", asked.named(object), asked.place_text(b.place)),
                );
            }
        }
        None
    }

    /// Whether a thing that ends up as `a` says cannot be as `b` says.
    fn exclusive(&self, a: &Link, b: &Link) -> bool {
        let opposed = a.sides.iter().any(|side| side.opposite().is_some_and(|other| b.sides.contains(&other)));
        let (Some(x), Some(y)) = (a.mark, b.mark) else { return opposed };
        let rests =
            |link: &Link| (link.relation.is_support() || link.relation == Relation::To) && link.sides.is_empty();
        if !self.distinct(x, y) {
            let outside = |link: &Link| {
                matches!(link.relation, Relation::Under | Relation::Front | Relation::Behind)
                    || link.relation == Relation::To
                        && matches!(link.sides[..], [Side::Left | Side::Right])
                        && !self.done.is_surface(x)
                    || link.relation == Relation::Near
            };
            let held = |link: &Link| link.relation.is_support() && link.sides.is_empty();
            let deep = relations_fit(
                (a.relation, &[]),
                (b.relation, &[]),
                !self.done.is_a(x, &["drawer", "cabinet", "microwave", "fridge", "oven"]),
            ) == Fit::No;
            return opposed
                || outside(a) && held(b)
                || held(a) && outside(b) && b.relation != Relation::Near
                || held(a) && held(b) && deep;
        }
        // What is on a plate may also be on the table under it, or beside anything.
        let underlies = self.asked.is_surface(y)
            || self.asked.is_a(y, &["stove", "sink", "shelf", "tray", "mat"])
                && self.done.is_a(x, &["container"])
                && !self.done.is_a(x, &["basket", "bin", "box"]);
        let both_near = a.relation == Relation::Near && b.relation == Relation::Near;
        !underlies
            && (rests(b) && b.relation != Relation::To && (rests(a) || !self.done.is_surface(x))
                || rests(a) && rests(b)
                || both_near)
    }

    /// A manner, an amount or a count that the original fixes otherwise.
    fn constraint(&self, act: &Act, rivals: &[&Act]) -> Option<Difference> {
        let (done, asked, lexicon) = (self.done, self.asked, self.done.lexicon);
        let words = |reading: &Reading, act: &Act| -> Vec<Token> {
            let counts = act.objects.iter().flat_map(|&id| reading.mentions[id].counts.first().copied());
            act.details.iter().flat_map(Clone::clone).chain(counts).map(|at| reading.tokens[at].clone()).collect()
        };
        let own: Vec<Token> = rivals.iter().flat_map(|own| words(done, own)).collect();
        let single = rivals.len() == 1
            && rivals[0].objects.iter().all(|&id| {
                !done.mentions[id].plural && done.mentions[id].counts.is_empty() && !done.mentions[id].pronoun
            });
        for token in words(asked, act).iter().filter(|token| !own.iter().any(|other| same_word(token, other))) {
            let exclusive = |id| {
                ["pose", "pace", "grain", "fraction"].contains(&lexicon.dimension(id))
                    || lexicon.qualities[id].words[0] == "completely"
            };
            let clash = token.sense.quality.is_some_and(|b| {
                exclusive(b)
                    && own.iter().filter_map(|other| other.sense.quality).any(|a| lexicon.qualities_clash(a, b))
            });
            let more = token.sense.count.and_then(Count::number).is_some_and(|b| {
                let mut numbers = own.iter().filter_map(|other| other.sense.count?.number()).peekable();
                if numbers.peek().is_some() {
                    numbers.all(|a| a < b)
                } else {
                    single && b > 1.0 && act.details.is_empty() && token.sense.count != Some(Count::Both)
                }
            });
            // Nobody puts a cup down on its rim unasked.
            let inverted = token.word == "upside down"
                && rivals.iter().all(|own| {
                    done.does(own, &["put", "move", "take"])
                        && own.details.is_empty()
                        && own
                            .objects
                            .iter()
                            .flat_map(|&id| done.referents(id))
                            .all(|id| done.is_a(id, &["dishware", "pot", "pan", "bottle"]))
                });
            if clash || more || inverted {
                return fault(
                    if more { "count" } else { "constraint" },
                    format!("the original is not done `{}`", token.word),
                );
            }
        }
        None
    }

    /// The negative asks for two of the original's steps in an order that the original rules out.
    fn out_of_order(&self) -> Option<Difference> {
        let graph = self.done.graph().ok()?;
        let said = self.asked.said_order();
        let step = |b: &Act| {
            let does = |a: &Act| {
                actions_fit(self.done, a, self.asked, b) == Fit::Yes
                    && self
                        .done
                        .entities(&a.objects)
                        .iter()
                        .any(|&x| self.asked.entities(&b.objects).iter().any(|&y| !self.distinct(x, y)))
            };
            let mut steps = (0..graph.nodes.len()).filter(|&at| graph.nodes[at].acts.iter().any(does));
            steps.next().filter(|_| steps.next().is_none())
        };
        let steps: Vec<Option<usize>> = self.asked.acts.iter().map(step).collect();
        let pairs = (0..steps.len())
            .flat_map(|first| (0..steps.len()).map(move |second| (first, second)))
            .filter(|&(first, second)| said[first][second]);
        let (later, earlier) = pairs
            .filter_map(|(first, second)| steps[first].zip(steps[second]))
            .find(|&(later, earlier)| graph.tie(earlier, later) >= crate::graph::Tie::Physical)?;
        fault(
            "order",
            format!(
                "`{}` comes before `{}`",
                self.done.step_text(&graph.nodes[earlier]),
                self.done.step_text(&graph.nodes[later])
            ),
        )
    }
}

//! The steps of a reading, and which must come before which.

use crate::chunk::Mood;
use crate::clause::Bond;
use crate::lexicon::Kind;
use crate::phrase::{MentionId, Role};
use crate::reading::{Act, Reading};
use crate::sense::Function::Unordered;
use crate::sense::Relation;

/// Why one step comes before another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tie {
    Free,
    /// They may get in each other's way, so the written order is the only safe one.
    Likely,
    /// The second cannot be done first.
    Physical,
    /// The text says so.
    Said,
}

/// A subtask: a pick with its place, and the asides that limit them.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub acts: Vec<Act>,
    pub asides: Vec<Act>,
    /// The indices of its acts in the reading.
    sources: Vec<usize>,
}

pub(crate) struct Graph {
    /// In an order in which they can be done: the written one, unless order words say otherwise.
    pub nodes: Vec<Node>,
    /// `ties[later][earlier]`.
    pub ties: Vec<Vec<Tie>>,
}

impl Graph {
    pub fn tie(&self, earlier: usize, later: usize) -> Tie {
        self.ties[later].get(earlier).copied().unwrap_or(Tie::Free)
    }
}

/// Actions that several objects undergo together, not one by one.
const COLLECTIVE: &[&str] =
    &["swap", "mix", "connect", "align", "arrange", "sort", "split", "tie", "attach", "stir", "build"];
const LIDS: &[&str] = &["lid", "cap", "stopper", "foil"];

impl Reading<'_> {
    /// `said[a][b]`: the text says that act `a` comes before act `b`.
    pub fn said_order(&self) -> Vec<Vec<bool>> {
        let acts = &self.acts;
        let mut said = vec![vec![false; acts.len()]; acts.len()];
        let mut tie = |earlier: std::ops::Range<usize>, later: std::ops::Range<usize>| {
            earlier.for_each(|a| later.clone().filter(|&b| b != a).for_each(|b| said[a][b] = true));
        };
        self.given_order.iter().for_each(|&(a, b)| tie(a..a + 1, b..b + 1));
        let end = |from: usize, stops: &dyn Fn(&Act) -> bool| {
            (from..acts.len()).find(|&at| stops(&acts[at])).unwrap_or(acts.len())
        };
        let mut at = 0;
        while at < acts.len() {
            let (act, joint) = (&acts[at], acts[at].joint);
            let fronted = at == 0 || joint.stop || joint.and || joint.then;
            let gerund = |act: &Act| act.verb.as_ref().is_some_and(|verb| verb.mood == Mood::Gerund);
            let ordering = matches!(joint.bond, Some(Bond::After | Bond::Before));
            let continues = |next: &Act| {
                let listed = next.joint.and && !next.joint.comma && !next.joint.then && next.joint.bond.is_none();
                let same = self.entities(&next.objects) == self.entities(&act.objects) && self.takes(act);
                next.aside
                    || next.gapped && !next.joint.then
                    || listed && (same || ordering && (fronted || gerund(next)))
            };
            let group = at..end(at + 1, &|next| !continues(next));
            if joint.then {
                tie(0..at, at..acts.len());
            }
            if joint.last {
                tie(0..acts.len(), group.clone());
            }
            if joint.first && !ordering && !joint.then {
                let then = end(at + 1, &|next| next.joint.then);
                let opens = acts[..at].iter().all(|act| act.aside);
                if !opens {
                    tie(
                        at..if joint.and { end(at + 1, &|next| next.joint.stop || next.joint.then) } else { group.end },
                        0..at,
                    );
                }
                if then == acts.len() {
                    tie(group.clone(), group.end..acts.len());
                }
            }
            if ordering {
                let opener =
                    |act: &Act| act.joint.stop || act.joint.then || act.joint.comma && act.joint.and && !act.gapped;
                let sentence = group.end..end(group.end + 1, &|next| next.joint.stop);
                let hosts = if fronted && !sentence.is_empty() {
                    sentence
                } else {
                    (0..at).rfind(|&at| opener(&acts[at])).unwrap_or(0)..at
                };
                if joint.bond == Some(Bond::After) { tie(group.clone(), hosts) } else { tie(hosts, group.clone()) }
            }
            at = if ordering { group.end } else { at + 1 };
        }
        for via in 0..acts.len() {
            let onward = said[via].clone();
            said.iter_mut()
                .filter(|row| row[via])
                .for_each(|row| row.iter_mut().zip(&onward).for_each(|(cell, &next)| *cell |= next));
        }
        said
    }

    pub fn graph(&self) -> Result<Graph, String> {
        let said = self.said_order();
        let mut waiting: Vec<usize> = (0..self.acts.len()).filter(|&at| !self.acts[at].aside).collect();
        let mut nodes: Vec<Node> = Vec::new();
        while !waiting.is_empty() {
            let ready = waiting.iter().position(|&at| waiting.iter().all(|&other| !said[other][at] || other == at));
            self.add_node(&mut nodes, waiting.remove(ready.ok_or("its order words contradict each other")?));
        }
        for (at, aside) in self.acts.iter().enumerate().filter(|(_, act)| act.aside) {
            let mut hosts = (0..at)
                .rev()
                .filter(|_| !aside.joint.stop || aside.joint.bond.is_none())
                .chain(at..self.acts.len())
                .chain(0..at);
            let host = hosts.find(|&other| !self.acts[other].aside);
            nodes
                .iter_mut()
                .filter(|node| host.is_some_and(|host| node.sources.contains(&host)))
                .for_each(|node| node.asides.push(aside.clone()));
        }
        let tie = |earlier: &Node, later: &Node| {
            let told =
                earlier.sources.iter().any(|&a| later.sources.iter().any(|&b| a != b && (said[a][b] || said[b][a])));
            let pairs = earlier
                .acts
                .iter()
                .chain(&earlier.asides)
                .flat_map(|a| later.acts.iter().chain(&later.asides).map(move |b| (a, b)));
            let needed = pairs
                .filter(|(a, b)| !(a.aside && b.aside))
                .map(|(a, b)| self.dependence(a, b).min(if a.aside || b.aside { Tie::Likely } else { Tie::Physical }))
                .max();
            let held = earlier.acts.iter().all(|act| {
                self.takes(act)
                    && act
                        .objects
                        .iter()
                        .any(|&id| self.is_a(id, &["tool", "utensil", "sponge", "textile", "stationery", "key"]))
            });
            // "Insert the tube" goes into something that another step may open or close.
            let leaves_place_unsaid = |node: &Node| {
                node.acts.last().is_some_and(|act| {
                    self.does(act, &["put", "insert", "load", "pour", "drop", "take", "remove"])
                        && act.places.is_empty()
                })
            };
            let gives_access = |node: &Node| node.acts.iter().any(|act| self.does(act, &["open", "close"]));
            let may_fill =
                [(earlier, later), (later, earlier)].iter().any(|(a, b)| leaves_place_unsaid(a) && gives_access(b));
            let cautious = held && self.acts_upon(later) || may_fill || self.guessed;
            if told {
                Tie::Said
            } else {
                needed.unwrap_or(Tie::Free).max(if cautious { Tie::Likely } else { Tie::Free })
            }
        };
        let ties = (0..nodes.len())
            .map(|later| (0..later).map(|earlier| tie(&nodes[earlier], &nodes[later])).collect())
            .collect();
        Ok(Graph { nodes, ties })
    }

    /// Whether the step could be done with a tool that is in hand.
    fn acts_upon(&self, node: &Node) -> bool {
        node.acts.iter().any(|act| matches!(self.kind(act), Some(Kind::Change | Kind::Chore | Kind::Convey)))
    }

    fn add_node(&self, nodes: &mut Vec<Node>, source: usize) {
        let act = &self.acts[source];
        let repeats = |node: &&mut Node| {
            node.acts.iter().any(|done| {
                done.action() == act.action()
                    && self.entities(&done.objects) == self.entities(&act.objects)
                    && done.goal().is_none()
            })
        };
        if act.joint.bond == Some(Bond::After)
            && let Some(node) = nodes.iter_mut().find(repeats)
        {
            return node.sources.push(source);
        }
        let held = nodes.iter().rev().take_while(|node| node.acts.iter().all(|act| self.takes(act))).count();
        let objects: Vec<MentionId> = if held > 1 {
            act.objects.iter().flat_map(|&id| self.referents(id)).collect()
        } else {
            act.objects.clone()
        };
        let mutual = act
            .places
            .iter()
            .flat_map(|place| &place.marks)
            .any(|&id| self.mentions[id].pronoun && self.mentions[id].refers.is_empty());
        let together = self.does(act, COLLECTIVE)
            || mutual
            || self.does(act, &["stack"])
            || act.details.iter().any(|span| {
                self.tokens[span.start].is_among(&["together", "side by side", "end to end", "in a row", "apart"])
            });
        let parts = if objects.len() < 2
            || together
            || self.has(&[Unordered]) && self.tokens.iter().any(|t| t.is_among(&["at the same time", "simultaneously"]))
        {
            vec![act.objects.clone()]
        } else {
            objects.iter().map(|&id| vec![id]).collect()
        };
        let reach = parts.len().min(held).max(1);
        for objects in parts {
            let act = Act { objects, ..act.clone() };
            let host = nodes
                .iter_mut()
                .rev()
                .take(reach)
                .find(|node| node.acts.last().is_some_and(|last| self.completes(last, &act)));
            match host {
                Some(node) => {
                    node.acts.push(act);
                    node.sources.push(source);
                }
                None => nodes.push(Node { acts: vec![act], asides: Vec::new(), sources: vec![source] }),
            }
        }
    }

    /// Whether `next` belongs to the subtask that `last` is part of.
    fn completes(&self, last: &Act, next: &Act) -> bool {
        let held = self.entities(&last.objects);
        let tools = next.with_role(Role::Tool).flat_map(|place| self.entities(&place.marks));
        let same = self
            .entities(&next.objects)
            .into_iter()
            .chain(tools)
            .any(|entity| held.iter().any(|&other| self.related(entity, other)));
        let fetches = self.takes(last) || self.does(last, &["move"]) && last.goal().is_none();
        same && (fetches || self.does(next, &["release"]))
    }

    /// Every entity that the act needs, besides its objects.
    pub fn involved(&self, act: &Act) -> Vec<MentionId> {
        let mut ids: Vec<MentionId> =
            act.places.iter().flat_map(|place| &place.marks).flat_map(|&id| self.referents(id)).collect();
        let mut described: Vec<MentionId> =
            act.objects.iter().flat_map(|&id| self.referents(id)).chain(ids.clone()).collect();
        while let Some(id) = described.pop() {
            let marks = self.mentions[id]
                .places
                .iter()
                .flat_map(|place| place.marks.clone())
                .filter(|mark| !ids.contains(mark))
                .collect::<Vec<_>>();
            ids.extend(&marks);
            described.extend(marks);
        }
        self.entities(&ids)
    }

    /// How act `b` depends on act `a`, which is to be done before it.
    pub fn dependence(&self, a: &Act, b: &Act) -> Tie {
        let (objects_a, objects_b) = (self.entities(&a.objects), self.entities(&b.objects));
        let (around_a, around_b) = (self.involved(a), self.involved(b));
        let meet = |xs: &[MentionId], ys: &[MentionId]| xs.iter().any(|&x| ys.iter().any(|&y| self.related(x, y)));
        let marks = |act: &Act, role, relation: Option<Relation>| -> Vec<MentionId> {
            act.with_role(role)
                .filter(|place| relation.is_none_or(|relation| place.relation == relation))
                .flat_map(|place| self.entities(&place.marks))
                .collect()
        };
        let reaches_into =
            |act: &Act| [marks(act, Role::Goal, Some(Relation::In)), marks(act, Role::Start, None)].concat();
        let is = |ids: &[MentionId], categories| ids.iter().any(|&id| self.is_a(id, categories));
        let same = objects_a.iter().any(|entity| objects_b.contains(entity));
        let undone = a.action().zip(b.action()).is_some_and(|(a, b)| self.lexicon.actions_oppose(a, b));
        if same && (self.takes(a) || undone || self.does(b, &["release"]) || self.does(a, &["unlock"]))
            || self.does(a, &["open", "unzip", "uncap", "uncover"]) && meet(&objects_a, &reaches_into(b))
            || self.does(b, &["close", "zip", "seal", "cap"]) && meet(&objects_b, &reaches_into(a))
            || a.goal().is_some_and(|goal| goal.relation == Relation::On)
                && is(&objects_a, &["block", "cube", "brick"])
                && meet(&objects_a, &marks(b, Role::Goal, Some(Relation::On)))
        {
            return Tie::Physical;
        }
        let vague = |act: &Act, objects: &[MentionId]| {
            let unnamed = objects.iter().any(|&id| {
                self.mentions[id].pronoun
                    || self.mentions[id].other
                    || self.is_a(id, &["object"])
                        && self.tokens[self.mentions[id].core.end - 1].is_among(&["objects", "items", "things"])
                    || self.mentions[id].names.is_empty()
            });
            objects.is_empty()
                || unnamed
                || self.kind(act) == Some(Kind::Go)
                || act.action().is_none() && act.verb.is_some()
        };
        // A door or a button that is not said to belong to anything may belong to what the other step uses.
        let loose_part = |objects: &[MentionId], other: &[MentionId]| {
            let loose = |&id: &MentionId| {
                self.is_a(id, &["door", "lid", "cap", "button", "knob", "dial", "lever", "handle", "switch", "flap"])
                    && self.mentions[id].whole.is_none()
                    && self.mentions[id].places.is_empty()
                    && self.mentions[id].names.iter().filter(|&&name| self.tokens[name].sense.thing.is_some()).count()
                        == 1
            };
            let vessel = objects.iter().any(|&id| loose(&id) && self.is_a(id, &["lid", "cap", "flap"]));
            objects.iter().any(loose)
                && (is(other, &["appliance", "cabinet", "cupboard", "closet", "locker", "room"])
                    || vessel && is(other, &["container"]))
        };
        let (all_a, all_b) = ([&objects_a[..], &around_a].concat(), [&objects_b[..], &around_b].concat());
        let wet = |act: &Act| self.does(act, &["wash", "rinse", "fill", "soak", "scrub"]);
        let heats = |act: &Act| self.does(act, &["heat", "cook", "boil", "stir"]);
        let shared = meet(&around_a, &around_b);
        let covers = |act: &Act, objects| {
            is(objects, LIDS)
                && act.goal().is_none_or(|goal| goal.relation != Relation::In || self.does(act, &["insert"]))
        };
        let rearranges = |x: &Act, y: &Act| {
            meet(
                &marks(x, Role::Start, None),
                &marks(y, Role::Goal, None).into_iter().filter(|&id| !self.is_surface(id)).collect::<Vec<_>>(),
            )
        };
        let kinds = |xs: &[MentionId], ys: &[MentionId]| xs.iter().any(|&x| ys.iter().any(|&y| self.overlaps(x, y)));
        let likely = meet(&objects_a, &all_b)
            || meet(&objects_b, &all_a)
            || kinds(&objects_a, &all_b)
            || kinds(&objects_b, &all_a)
            || vague(a, &objects_a)
            || vague(b, &objects_b)
            || loose_part(&objects_a, &all_b)
            || loose_part(&objects_b, &all_a)
            || shared && (covers(a, &objects_a) || covers(b, &objects_b))
            || rearranges(a, b)
            || rearranges(b, a)
            || is(&objects_a, &["faucet", "water"]) && wet(b)
            || is(&objects_b, &["faucet", "water"]) && wet(a)
            || is(&objects_a, &["appliance"]) && heats(b)
            || is(&objects_b, &["appliance"]) && heats(a);
        if likely { Tie::Likely } else { Tie::Free }
    }

    /// Whether two entities may be one thing under two names: "the mug" and "the cup", "the apple" and "the fruit".
    fn overlaps(&self, a: MentionId, b: MentionId) -> bool {
        let (Some(x), Some(y)) = (self.thing(a), self.thing(b)) else { return false };
        let plain = |id: MentionId| {
            self.mentions[id].qualities.is_empty()
                && self.mentions[id].sides.is_empty()
                && self.mentions[id].names.len() == 1
                && self.mentions[id].places.is_empty()
                && self.mentions[id].whole.is_none()
        };
        let covers = |general, id, other| {
            (general == other || self.lexicon.includes(general, other)) && plain(id) && !self.mentions[id].indefinite
        };
        covers(x, a, y) || covers(y, b, x)
    }
}

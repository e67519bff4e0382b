//! Decides what each place of a clause is: a start, a goal, a tool, or where a thing is found.

use super::*;

impl Reading<'_> {
    /// Gives `place` to the mention that it identifies.
    pub(super) fn identify(&mut self, id: MentionId, place: Place) {
        let mention = &mut self.mentions[id];
        self.awkward |= mention.span.end != place.span.start && !place.fronted;
        if mention.span.end == place.span.start {
            mention.span.end = place.span.end;
        }
        if place.marks.is_empty() && !place.sides.is_empty() {
            mention.sides.extend(&place.sides);
        } else {
            mention.places.push(Place { role: Role::Start, ..place });
        }
    }

    /// Whether the place's own words say that something goes there.
    pub(super) fn is_destination(&self, place: &Place) -> bool {
        let word = &self.tokens[place.span.start];
        word.is_among(&["into", "onto", "in to", "on to"])
            || matches!(place.relation, Relation::To | Relation::Toward)
                && (place.sides.is_empty() || place.marks.is_empty())
    }

    /// "On the left", "at the back": a side of nothing in particular, which can pick out one of several things.
    pub(super) fn is_locator(&self, place: &Place) -> bool {
        place.marks.is_empty() && !place.sides.is_empty() && self.tokens[place.span.start].is_among(&["on", "at", "in"])
    }

    pub(super) fn is_tool(&self, act: &Act, place: &Place) -> bool {
        let is = |categories| place.marks.iter().any(|&mark| self.is_a(mark, categories));
        let limb =
            place.marks.iter().filter_map(|&mark| self.mentions[mark].head()).any(|head| self.tokens[head].is_limb());
        let adjacent = act.objects.last().is_some_and(|&id| self.mentions[id].span.end == place.span.start);
        let handles = self.kind(act).is_none_or(|kind| kind.takes() || kind == Kind::Put);
        !adjacent
            || limb
            || self.tokens[place.span.start].word != "with"
            || is(&["tool", "utensil"])
            || !handles && !is(&["handle", "label", "sticker"])
    }

    /// The index of the place to which the act takes its object.
    pub(super) fn destination(&self, act: &Act) -> Option<usize> {
        let open: Vec<usize> = (0..act.places.len())
            .filter(|&at| act.places[at].role == Role::Loose && !act.places[at].relative)
            .collect();
        let place = |at: &usize| &act.places[*at];
        let marked = open.iter().copied().find(|at| self.is_destination(place(at)));
        let moves = self.kind(act).is_none_or(Kind::transports);
        if !moves {
            let sourced = act.with_role(Role::Start).next().is_some();
            return marked.or(open.iter().copied().find(|at| sourced && place(at).relation == Relation::To));
        }
        let (&first, later) = open.split_first()?;
        let holds = |at: &usize| {
            place(at).relation.is_support()
                && place(at).sides.is_empty()
                && !place(at).marks.iter().any(|&mark| self.is_surface(mark))
        };
        let beside = matches!(place(&first).relation, Relation::Near | Relation::Between)
            || place(&first).relation.is_support() && place(&first).marks.iter().any(|&mark| self.is_surface(mark));
        let next = match () {
            _ if place(&first).fronted || place(&first).predicated || place(&first).relation == Relation::To => None,
            _ if self.is_locator(place(&first)) => later.first().copied().filter(|at| !place(at).predicated),
            _ => marked.filter(|at| !place(at).marks.is_empty() && place(at).relation != Relation::Toward).or(later
                .iter()
                .copied()
                .find(holds)
                .filter(|_| beside)),
        };
        Some(next.unwrap_or(first))
    }

    pub(super) fn attach_places(&mut self, act: &mut Act) {
        if act.verb.is_none()
            && act.places.iter().all(|place| place.relative)
            && let Some(last) = act.places.last_mut()
        {
            last.relative = false;
        }
        for at in 0..act.places.len() {
            let place = &act.places[at];
            act.places[at].role = match place.relation {
                Relation::With if self.is_tool(act, place) => Role::Tool,
                Relation::With => {
                    act.places[at].relative = true;
                    Role::Loose
                }
                relation if relation.is_source() && !place.relative => Role::Start,
                _ => Role::Loose,
            };
        }
        let goal = self.destination(act);
        let takes = self.kind(act).is_some_and(Kind::takes);
        let spot = takes || act.action().is_some_and(|action| self.lexicon.action_is(action, ON_THE_SPOT));
        for (at, mut place) in take(&mut act.places).into_iter().enumerate() {
            let before = |id: &MentionId| self.mentions[*id].span.start < place.span.start;
            let object = act.objects.iter().copied().rfind(before);
            let landmark = act
                .places
                .last()
                .filter(|last| last.span.end == place.span.start)
                .and_then(|last| last.marks.last().copied());
            let static_place = !matches!(
                place.relation,
                Relation::Around
                    | Relation::Along
                    | Relation::Through
                    | Relation::Away
                    | Relation::Over
                    | Relation::Against
                    | Relation::Above
            ) && (!place.marks.is_empty() || self.is_locator(&place));
            let identifies = place.role == Role::Loose
                && goal != Some(at)
                && (place.relative
                    || !place.predicated && (goal.is_some_and(|goal| at < goal) || spot && static_place));
            if goal == Some(at)
                || place.role == Role::Loose
                    && place.predicated
                    && !place.relative
                    && goal.is_some()
                    && landmark.is_none()
            {
                place.role = Role::Goal;
            } else if let Some(mark) = landmark.filter(|_| place.relative || self.is_locator(&place)) {
                act.places.last_mut().into_iter().for_each(|last| last.span.end = place.span.end);
                self.identify(mark, place);
                continue;
            } else if let Some(object) =
                object.filter(|&id| identifies && landmark.is_none() && !self.mentions[id].pronoun)
            {
                self.identify(object, place);
                continue;
            } else if identifies && takes {
                place.role = Role::Start;
            }
            act.places.push(place);
        }
    }
}

//! One episode's rows of `items` and `expected`.

use std::collections::HashSet;

use rewardsmith_core::hash::{self, Hasher};
use rewardsmith_core::rows::{Expected, Item, ORIGINAL};
use rewardsmith_core::{Episode, Label, LabelOrigin, RecoveryRole, Span, evenly_spaced};

use crate::clips::{self, Clip, Cut, Detour};
use crate::plan::Parts;
use crate::vision::Confirmed;
use crate::{Negative, Suite, Suites};

const RELABEL: &str = "relabel";

/// A row before it has ids.
#[derive(Clone)]
struct Draft<'a> {
    clip: Clip,
    instruction: &'a str,
    kind: &'a str,
    expected: Expected,
}

impl<'a> Draft<'a> {
    /// A question under the episode's own instruction, with no label.
    fn new(episode: &'a Episode, role: &str, clip: Clip) -> Self {
        let expected = Expected { role: role.to_owned(), weight: 1.0, ..Expected::default() };
        Self { clip, instruction: &episode.instruction, kind: ORIGINAL, expected }
    }

    /// A question about the episode as recorded, which therefore has its label and outcome.
    fn whole(episode: &'a Episode, role: &str, clip: Clip) -> Self {
        let mut draft = Self::new(episode, role, clip).labelled(episode.label);
        draft.expected.success = episode.success;
        draft
    }

    fn labelled(mut self, label: Option<Label>) -> Self {
        self.expected.label = label.map(|label| label.score);
        self.expected.label_origin = label.map(|label| label.origin);
        self
    }

    fn worded(mut self, role: &str, instruction: &'a str, kind: &'a str) -> Self {
        role.clone_into(&mut self.expected.role);
        Self { instruction, kind, ..self }
    }

    fn detailed(mut self, detail: &str) -> Self {
        self.expected.detail = Some(detail.to_owned());
        self
    }

    /// The id covers only what a model is shown, so it cannot give an answer away.
    fn finish(self, suite: Suite, set_id: &str, episode: &Episode) -> (Item, Expected) {
        let Clip { frames, anchors, spans, onset, synthetic } = self.clip;
        let bytes = |numbers: &[u32]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>();
        let mut hasher = Hasher::new("item");
        let id =
            hasher.add(set_id).add(&episode.id).add(self.instruction).add(bytes(&frames)).add(bytes(&anchors)).id("i");
        let item = Item {
            id: id.clone(),
            suite: suite.name().to_owned(),
            set_id: set_id.to_owned(),
            episode_id: episode.id.clone(),
            instruction: self.instruction.to_owned(),
            kind: self.kind.to_owned(),
            op: crate::suite::op(suite),
            cameras: vec![episode.camera.clone()],
            frame_indices: frames,
            anchors,
            synthetic,
        };
        (item, Expected { item_id: id, spans, onset, ..self.expected })
    }
}

fn set_id(suite: Suite, episode: &Episode) -> String {
    let Episode { id, split, source, task, domain, annotations, .. } = episode;
    match (suite, &annotations.recovery) {
        (Suite::Outcome, _) => hash::id("s", &[suite.name(), split, source, task, domain]),
        (Suite::Recovery, Some(branch)) => hash::id("s", &[suite.name(), split, source, task, domain, &branch.group]),
        (Suite::Subtask | Suite::Solution | Suite::Reference, _) => hash::id("s", &[suite.name(), split, source, task]),
        _ => hash::id("s", &[suite.name(), id]),
    }
}

impl Suites {
    /// Every item of one planned episode, suite by suite. It is empty if no suite took the episode.
    pub fn items(&self, episode: &Episode) -> Vec<(Item, Expected)> {
        let parts = self.parts.get(&episode.id);
        let mut rows = Vec::new();
        if self.config.limit(Suite::Paraphrase) > 0 && !self.withheld.contains(&episode.id) {
            let whole = (&episode.id, Draft::whole(episode, ORIGINAL, self.spaced(episode.num_frames)));
            let fillers = parts.iter().flat_map(|parts| &parts.confirmed);
            for (id, original) in
                [whole].into_iter().chain(fillers.map(|c| (&c.id, self.confirmed(episode, c, ORIGINAL))))
            {
                let set_id = hash::id("s", &[Suite::Paraphrase.name(), id]);
                let drafts = self.paraphrased(id, Draft { kind: ORIGINAL, ..original });
                rows.extend(drafts.into_iter().map(|draft| draft.finish(Suite::Paraphrase, &set_id, episode)));
            }
        }
        for (parts, &suite) in parts.iter().flat_map(|parts| parts.suites.iter().map(move |suite| (parts, suite))) {
            let (set_id, first) = (set_id(suite, episode), rows.len());
            rows.extend(
                self.drafts(suite, episode, parts).into_iter().map(|draft| draft.finish(suite, &set_id, episode)),
            );
            if let (Suite::Truncated, [(whole, _), cuts @ ..]) = (suite, &mut rows[first..]) {
                cuts.iter_mut().for_each(|(_, cut)| cut.at_most = Some(whole.id.clone()));
            }
        }
        let mut seen = HashSet::new();
        rows.retain(|(item, _)| seen.insert(item.id.clone()));
        rows
    }

    fn spaced(&self, length: u32) -> Clip {
        Clip::ending(evenly_spaced(length, self.frames))
    }

    fn confirmed<'a>(&self, episode: &'a Episode, row: &'a Confirmed, role: &str) -> Draft<'a> {
        let is_cut = row.length < episode.num_frames;
        let draft = Draft::new(episode, role, Clip { synthetic: is_cut, ..self.spaced(row.length) });
        let draft = draft.labelled(Some(Label { score: row.level, origin: LabelOrigin::Model }));
        if is_cut { draft } else { draft.worded(role, &row.instruction, RELABEL) }
    }

    fn paraphrased<'a>(&'a self, id: &str, mut original: Draft<'a>) -> Vec<Draft<'a>> {
        let wordings = self.wordings.get(original.instruction).map_or(&[][..], Vec::as_slice);
        let Some(weight) = self.selection.weight(id).filter(|_| wordings.len() >= self.config.min_wordings as usize)
        else {
            return Vec::new();
        };
        original.expected.weight = weight * self.sampling_weight;
        let others = wordings.iter().map(|(text, kind)| original.clone().worded("paraphrase", text, kind));
        [original.clone()].into_iter().chain(others).collect()
    }

    fn drafts<'a>(&self, suite: Suite, episode: &'a Episode, parts: &'a Parts) -> Vec<Draft<'a>> {
        let (length, notes, name) = (episode.num_frames, &episode.annotations, suite.name());
        let with_history = |scored: &[u32]| Clip::recorded(&evenly_spaced(length, self.frames), scored);
        let whole = |role: &str, clip| Draft::whole(episode, role, clip);
        let played = |role: &str, clip| Draft::new(episode, role, clip);
        let timeline = || clips::timeline(episode, self.config.curve_frames);
        let draws = || ["turn", "depth"].map(|what| hash::fraction(self.seed, &[name, what, &episode.id]));
        let against = |negatives: &'a [Negative], kind: &'a str| {
            let clip = with_history(&clips::start_end_pairs(length));
            let negative =
                |n: &'a Negative| played("", clip.clone()).worded(&n.change, &n.text, kind).detailed(&n.difference);
            [whole("true", clip.clone())].into_iter().chain(negatives.iter().map(negative)).collect()
        };
        let about_subtask = |role: &str, span: &Span, clip: Clip| {
            let mut draft = played(role, Clip { spans: vec![span.clone()], ..clip }).detailed(&span.name);
            draft.expected.label_origin = notes.subtask_origin;
            draft
        };
        match suite {
            Suite::Paraphrase => Vec::new(),
            Suite::Reference => vec![whole(name, self.spaced(length))],
            Suite::Order => {
                let written = whole("written", self.spaced(length));
                let others =
                    parts.reorderings.iter().map(|text| written.clone().worded("reordered", text, "reordered"));
                [written.clone()].into_iter().chain(others).collect()
            }
            Suite::Progress => vec![whole("forward", Clip::recorded(&[length - 1], &clips::grid(episode, 5.0)))],
            Suite::Cycle => {
                let own = clips::distinct(notes.progress_frames.clone());
                vec![played(name, clips::cycle(&if own.len() >= 3 { own } else { timeline() }))]
            }
            Suite::Rewind => vec![played(name, Detour::new(&timeline(), draws()).rewind())],
            Suite::Stall => vec![played(name, Detour::new(&timeline(), draws()).stall())],
            Suite::SyntheticRecovery => {
                RecoveryRole::ALL.map(|role| played(role.name(), Detour::new(&timeline(), draws()).branch(role))).into()
            }
            Suite::Truncated => {
                let cut = |cut: Cut| {
                    let role = format!("cut_{}", cut.percent);
                    match parts.confirmed.iter().find(|row| row.length == cut.length) {
                        Some(row) => self.confirmed(episode, row, &role),
                        None => played(&role, Clip { synthetic: true, ..self.spaced(cut.length) }),
                    }
                };
                [whole("whole", self.spaced(length))].into_iter().chain(Cut::all(length).into_iter().map(cut)).collect()
            }
            Suite::Relabel => {
                let relabelled = parts.confirmed.iter().filter(|row| row.length == length);
                relabelled.map(|row| self.confirmed(episode, row, &format!("level_{}", row.level))).collect()
            }
            Suite::CrossTask => against(&parts.other_tasks, "other_task"),
            Suite::Counterfactual => against(&parts.counterfactuals, name),
            Suite::Outcome => {
                let role = if episode.succeeded() { "success" } else { "failure" };
                let draft = whole(role, with_history(&clips::last_frames(length)));
                vec![if parts.style_differs { draft.detailed("style_differs") } else { draft }]
            }
            Suite::Failure => {
                vec![whole(
                    name,
                    Clip { onset: notes.failure_onset, ..Clip::recorded(&[], &clips::grid_to_end(episode)) },
                )]
            }
            Suite::Recovery => Vec::from_iter(notes.recovery.as_ref().map(|branch| {
                let scored = branch.stages.iter().flat_map(|span| clips::stage_frames(episode, span)).collect();
                let (spans, onset) = (branch.stages.clone(), branch.stages.first().map(|span| span.start));
                whole(branch.role.name(), Clip { spans, onset, ..with_history(&clips::distinct(scored)) })
            })),
            // What tells look-alike states apart is what happened between them, so the whole grid is shown.
            Suite::Memory => {
                vec![whole(
                    name,
                    Clip::recorded(&clips::grid_to_end(episode), &clips::distinct(notes.memory_frames.clone())),
                )]
            }
            Suite::Subtask => {
                let probe = |span: &Span| {
                    let frame = clips::middle_frame(span, hash::fraction(self.seed, &[name, &episode.id, &span.name]));
                    about_subtask("probe", span, Clip::recorded(&evenly_spaced(frame + 1, self.frames), &[frame]))
                };
                notes.subtasks.iter().map(probe).collect()
            }
            Suite::Solution => {
                let role = if parts.is_alternative { "diverse" } else { "normal" };
                let spans = notes.subtasks.iter().filter(|span| span.end - span.start >= 2);
                spans.map(|span| about_subtask(role, span, with_history(&clips::inner_pairs(episode, span)))).collect()
            }
        }
    }
}

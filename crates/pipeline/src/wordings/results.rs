//! What the rounds came to: the chosen wordings, and an account of every other candidate.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use rewardsmith_core::rows::{Instruction, ORIGINAL, Reject, wording_id};
use rewardsmith_core::rule::Decision;
use rewardsmith_core::{Tally, hash, text::excerpt};
use rewardsmith_paraphrase::Kind;
use rewardsmith_paraphrase::variety::{distance, over_a_quarter};
use rewardsmith_validate::Candidate;
use serde::Serialize;

use super::Workshop;
use super::draft::Draft;

/// How one generator did on one kind.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Yield {
    pub kind: String,
    pub generator: String,
    pub proposed: u64,
    pub judged: u64,
    pub accepted: u64,
    pub released: u64,
    /// The mean distance of those released from their originals.
    pub distance: Option<f64>,
}

/// How far one kind is from its quota.
#[derive(Clone, Debug, Serialize)]
pub struct Supply {
    pub kind: String,
    pub quota: usize,
    /// How many instructions have each number of paraphrases.
    pub instructions: BTreeMap<usize, u64>,
    pub short: u64,
    /// The share of the most common sentence frame, for the kinds that must vary theirs.
    pub top_frame: Option<f64>,
}

#[derive(Serialize)]
pub struct Wordings {
    /// Each original, followed by its paraphrases.
    #[serde(skip)]
    pub rows: Vec<Instruction>,
    #[serde(skip)]
    pub rejects: Vec<Reject>,
    /// Screening, validating and choosing.
    #[serde(skip)]
    pub stages: [Tally; 3],
    #[serde(rename = "yield")]
    pub yields: Vec<Yield>,
    pub supply: Vec<Supply>,
    /// A hash of each row's sentence frame, until the frames are capped.
    #[serde(skip)]
    frames: Vec<u64>,
}

/// The accepted candidates that an instruction keeps. What a user brought is all kept.
fn choose<'a>(workshop: &Workshop, draft: &'a Draft) -> Vec<(&'a Candidate, u64)> {
    let (brought, written): (Vec<_>, Vec<_>) = draft
        .accepted()
        .partition(|candidate| workshop.generators.iter().all(|generator| generator.name() != candidate.generator));
    let mut chosen = brought;
    for kind in &workshop.kinds {
        let offered: Vec<&Candidate> =
            written.iter().copied().filter(|candidate| candidate.kind == kind.name).collect();
        let taken: Vec<&str> = chosen
            .iter()
            .filter(|candidate| candidate.kind == kind.name)
            .map(|candidate| candidate.text.as_str())
            .collect();
        let texts: Vec<&str> = offered.iter().map(|candidate| candidate.text.as_str()).collect();
        let picks = draft.most_varied(&kind.name, &texts, &taken, kind.quota.saturating_sub(taken.len()));
        chosen.extend(picks.into_iter().map(|position| offered[position]));
    }
    chosen
        .into_iter()
        .map(|candidate| (candidate, hash::draw(0, &[&draft.frame(&candidate.kind, &candidate.text)])))
        .collect()
}

fn row(Candidate { original, text, kind, generator, reply, .. }: Candidate) -> Instruction {
    Instruction {
        id: wording_id(&original, &text),
        distance: distance(&original, &text),
        original,
        text,
        kind,
        generator,
        reply,
    }
}

impl Wordings {
    pub(super) fn new() -> Self {
        let stages = ["paraphrase", "validate", "choose"].map(Tally::new);
        Self {
            rows: Vec::new(),
            rejects: Vec::new(),
            stages,
            yields: Vec::new(),
            supply: Vec::new(),
            frames: Vec::new(),
        }
    }

    fn yield_of(&mut self, kind: &str, generator: &str) -> &mut Yield {
        let position = self
            .yields
            .binary_search_by(|known| (known.kind.as_str(), known.generator.as_str()).cmp(&(kind, generator)));
        let position = position.unwrap_or_else(|position| {
            self.yields
                .insert(position, Yield { kind: kind.to_owned(), generator: generator.to_owned(), ..Yield::default() });
            position
        });
        &mut self.yields[position]
    }

    fn lose(&mut self, stage: usize, id: &str, reply: &Option<String>, reason: &str, detail: String) {
        self.stages[stage].lose(reason);
        self.rejects
            .push(Reject { reply: reply.clone(), ..Reject::new(&self.stages[stage].stage, id, reason, detail) });
    }

    fn screen_out(&mut self, candidate: &Candidate, number: usize, reason: &str, why: &str) {
        // A repeat has the text of another candidate, and must not take that one's id.
        let id = hash::id("x", &[&candidate.original, &candidate.text, &number.to_string()]);
        let detail = format!("\"{}\" for \"{}\" {why}", excerpt(&candidate.text, 400), candidate.original);
        self.yield_of(&candidate.kind, &candidate.generator).proposed += 1;
        self.lose(0, &id, &candidate.reply, reason, detail.trim_end().to_owned());
    }

    pub(super) fn add(&mut self, workshop: &Workshop, drafts: &[Draft]) {
        let choices: Vec<_> = drafts.par_iter().map(|draft| choose(workshop, draft)).collect();
        for (draft, chosen) in drafts.iter().zip(choices) {
            for (number, (candidate, reason, why)) in draft.screened_out.iter().enumerate() {
                self.screen_out(candidate, number, reason, why);
            }
            self.stages[0].keep(draft.judged.len());
            for judged in &draft.judged {
                let (candidate, id) = (&judged.candidate, judged.candidate.id());
                let objections = || judged.objections(workshop.panel.ensemble.names());
                let loss = match (judged.decision, workshop.overruled.paraphrases.get(&id)) {
                    (Decision::Accepted, None) => None,
                    (Decision::Accepted, Some(why)) => Some(("overruled", why.clone())),
                    (Decision::Rejected, _) => Some(("changed_meaning", objections())),
                    (decision, _) => Some((decision.name(), objections())),
                };
                let tally = self.yield_of(&candidate.kind, &candidate.generator);
                (tally.proposed, tally.judged, tally.accepted) =
                    (tally.proposed + 1, tally.judged + 1, tally.accepted + u64::from(loss.is_none()));
                match loss {
                    Some((reason, detail)) => self.lose(1, &id, &candidate.reply, reason, detail),
                    None => {
                        self.stages[1].keep(1);
                        if chosen.iter().all(|(kept, _)| kept.text != candidate.text) {
                            self.lose(2, &id, &candidate.reply, "surplus", "its kind's quota is full".to_owned());
                        }
                    }
                }
            }
            let original = Candidate::new(draft.original, draft.original, ORIGINAL, "source");
            for (candidate, frame) in [(&original, 0)].into_iter().chain(chosen) {
                self.rows.push(row(candidate.clone()));
                self.frames.push(frame);
            }
        }
    }

    /// `strays` were brought for instructions that the release does not have.
    pub(super) fn finish<'a>(&mut self, workshop: &Workshop, strays: impl Iterator<Item = &'a Candidate>) {
        strays.enumerate().for_each(|(number, stray)| self.screen_out(stray, number, "no_such_instruction", ""));
        let mut dropped = HashSet::new();
        let top_frames: Vec<Option<f64>> =
            workshop.kinds.iter().map(|kind| self.cap_frames(kind, workshop.seed, &mut dropped)).collect();
        let mut distances: BTreeMap<(String, String), (u64, f64)> = BTreeMap::new();
        for (position, row) in std::mem::take(&mut self.rows).into_iter().enumerate() {
            if dropped.contains(&position) {
                self.lose(
                    2,
                    &row.id,
                    &row.reply,
                    "common_template",
                    "its sentence frame has a quarter of its kind already".to_owned(),
                );
                continue;
            }
            if row.kind != ORIGINAL {
                self.stages[2].keep(1);
                let (count, sum) = distances.entry((row.kind.clone(), row.generator.clone())).or_default();
                (*count, *sum) = (*count + 1, *sum + row.distance);
            }
            self.rows.push(row);
        }
        for ((kind, generator), (count, sum)) in distances {
            let tally = self.yield_of(&kind, &generator);
            (tally.released, tally.distance) = (count, Some(sum / count as f64));
        }
        self.frames = Vec::new();
        self.supply =
            workshop.kinds.iter().zip(top_frames).map(|(kind, top_frame)| self.supply_of(kind, top_frame)).collect();
    }

    /// Marks the rows that take a frame past a quarter of `kind`, and returns the top frame's share of the rest.
    fn cap_frames(&self, kind: &Kind, seed: u64, dropped: &mut HashSet<usize>) -> Option<f64> {
        let mut positions: Vec<usize> = (0..self.rows.len()).filter(|at| self.rows[*at].kind == kind.name).collect();
        if !Kind::varies_frame(&kind.name) || positions.is_empty() {
            return None;
        }
        positions.sort_by_cached_key(|at| hash::draw(seed, &["frame", &self.rows[*at].id]));
        // One instruction's few paraphrases are no distribution.
        if positions.len() > kind.quota {
            let over = over_a_quarter(&positions.iter().map(|at| self.frames[*at]).collect::<Vec<_>>());
            dropped.extend(over.into_iter().flatten().map(|at| positions[at]));
            positions.retain(|at| !dropped.contains(at));
        }
        let mut counts: HashMap<u64, usize> = HashMap::new();
        positions.iter().for_each(|at| *counts.entry(self.frames[*at]).or_default() += 1);
        counts.into_values().max().map(|top| top as f64 / positions.len() as f64)
    }

    fn supply_of(&self, kind: &Kind, top_frame: Option<f64>) -> Supply {
        let mut instructions: BTreeMap<usize, u64> = BTreeMap::new();
        for rows in self.rows.chunk_by(|a, b| a.original == b.original) {
            *instructions.entry(rows.iter().filter(|row| row.kind == kind.name).count()).or_default() += 1;
        }
        let short = instructions.range(..kind.quota).map(|(_, count)| count).sum();
        Supply { kind: kind.name.clone(), quota: kind.quota, instructions, short, top_frame }
    }

    /// What a user should know beyond the counts.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for Supply { kind, quota, instructions, short, top_frame } in &self.supply {
            let all: u64 = instructions.values().sum();
            if *short > 0 {
                let none = instructions.get(&0).copied().unwrap_or(0);
                notes.push(format!(
                    "{kind}: {short} of {all} instructions have fewer than {quota} paraphrases, and {none} have none"
                ));
            }
            if let Some(share) = top_frame.filter(|share| *share > 0.25 && all > 1) {
                notes.push(format!(
                    "{kind}: one sentence frame has {:.0}% of the rows; another generator would add variety",
                    share * 100.0
                ));
            }
        }
        notes
    }
}

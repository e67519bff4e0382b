//! Decides, from metadata, what each episode gives to each suite.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rewardsmith_core::progress::check_interrupt;
use rewardsmith_core::rows::{Instruction, ORIGINAL};
use rewardsmith_core::{Context, Episode, Error, RecoveryRole, Result, hash, text};
use rewardsmith_grammar::Grammar;
use rewardsmith_rebalance::{Candidate, RebalanceConfig, Selection, select};

use crate::choose::{self, is_memory_task, is_reversible, is_smooth, task_of, whole_sets};
use crate::clips::{self, Cut, SHORTEST_DETOUR};
use crate::negatives::Negatives;
use crate::vision::{Confirmed, Examiner};
use crate::{Account, GripperFn, Negative, Suite, SuiteConfig, Summary, Vision, annotated, subtasks};

/// What planning needs besides the episodes.
pub struct Inputs<'a> {
    pub config: &'a SuiteConfig,
    pub rebalance: &'a RebalanceConfig,
    pub grammar: &'a Grammar,
    pub seed: u64,
    /// How many evenly spaced frames an episode's row holds.
    pub frames: u32,
    pub gripper: Option<&'a GripperFn<'a>>,
    pub vision: Option<Vision<'a>>,
}

/// What one episode gives to the suites besides `paraphrase`.
#[derive(Debug, Default)]
pub(crate) struct Parts {
    pub suites: BTreeSet<Suite>,
    pub reorderings: Vec<String>,
    pub other_tasks: Vec<Negative>,
    pub counterfactuals: Vec<Negative>,
    pub confirmed: Vec<Confirmed>,
    pub is_alternative: bool,
    pub style_differs: bool,
}

/// The plan of every suite. It holds no item: [`Suites::items`] makes them an episode at a time.
#[derive(Debug, Default)]
pub struct Suites {
    /// The label counts before and after rebalancing. Its tally and rejects are in `account`.
    pub selection: Selection,
    pub account: Account,
    /// Every distinct negative in `cross_task` and `counterfactual`.
    pub negatives: Vec<Negative>,
    pub(crate) config: SuiteConfig,
    pub(crate) seed: u64,
    pub(crate) frames: u32,
    pub(crate) parts: HashMap<String, Parts>,
    /// Episodes that `paraphrase` did not offer to rebalancing.
    pub(crate) withheld: HashSet<String>,
    /// How many episodes each one on offer stands for.
    pub(crate) sampling_weight: f64,
    /// The selected episodes and fillers of each instruction.
    selected: BTreeMap<String, Vec<String>>,
    /// The text and kind of each instruction's paraphrases.
    pub(crate) wordings: HashMap<String, Vec<(String, String)>>,
    has_success: bool,
}

impl Suites {
    /// Splits must be assigned. Episodes change only where subtasks are proposed for them.
    pub fn plan(episodes: &mut [Episode], inputs: Inputs) -> Result<Self> {
        let Inputs { config, rebalance, grammar, seed, frames, gripper, vision } = inputs;
        config.check()?;
        rebalance.check()?;
        episodes.iter().try_for_each(|e| check(e).at(format_args!("`{}` of `{}`", e.source_ref, e.source)))?;
        let mut suites = Self { config: config.clone(), seed, frames: frames.max(1), ..Self::default() };
        suites.has_success = episodes.iter().any(Episode::succeeded);
        let mut examiner = vision.map(|vision| Examiner::new(vision, suites.frames)).transpose()?;
        subtasks::propose(episodes, config, grammar, seed, gripper, examiner.as_mut(), &mut suites.account)?;

        let mut ranked = choose::ranked(episodes.iter(), seed);
        let alternatives = annotated::alternatives(&ranked);
        let is_standard = |e: &Episode| is_smooth(e) && !alternatives.contains(e.id.as_str());
        suites.set_references_aside(&mut ranked, is_standard);
        suites.choose_clips(&ranked, is_standard);
        suites.choose_annotated(&ranked, &alternatives);
        suites.choose_orders(&ranked, grammar)?;
        suites.choose_negatives(&ranked, grammar, is_standard)?;
        let mut rebalance = rebalance.clone();
        if let Some(examiner) = &mut examiner {
            suites.confirm(&ranked, examiner, grammar)?;
            if examiner.is_planning() && suites.account.unanswered > 0 {
                // Answers that are still to come may fill the thin classes.
                rebalance.min_kept = Some(0.0);
            }
        }
        suites.choose_paraphrased(ranked, &rebalance)?;
        Ok(suites)
    }

    /// The distinct instructions that the paraphrase suite wants wordings of, sorted.
    pub fn instructions(&self) -> Vec<String> {
        self.selected.keys().cloned().collect()
    }

    /// Takes the accepted wordings of all instructions. Call it once; without it, `paraphrase` has only originals.
    pub fn accept(&mut self, wordings: &[Instruction]) {
        for Instruction { original, text, kind, .. } in wordings {
            if kind != ORIGINAL && text != original && self.selected.contains_key(original) {
                self.wordings.entry(original.clone()).or_default().push((text.clone(), kind.clone()));
            }
        }
        let least = self.config.min_wordings as usize;
        for (instruction, ids) in self.selected.iter().filter(|_| least > 0) {
            let count = self.wordings.get(instruction).map_or(0, Vec::len);
            for id in ids {
                if count < least {
                    self.account.lose("wordings", id, "too_few_wordings", format!("{count} of {least}"));
                } else {
                    self.account.keep("wordings");
                }
            }
        }
    }

    /// A summary with no item counted yet.
    pub fn summary(&self) -> Summary {
        Summary::new(&self.config, self.has_success)
    }

    fn join(&mut self, suite: Suite, episode: &Episode) -> &mut Parts {
        let parts = self.parts.entry(episode.id.clone()).or_default();
        parts.suites.insert(suite);
        parts
    }

    fn first<'a>(&self, suite: Suite, ranked: &[&'a Episode], fits: impl Fn(&Episode) -> bool) -> Vec<&'a Episode> {
        ranked.iter().copied().filter(|episode| fits(episode)).take(self.config.limit(suite)).collect()
    }

    fn fill(&mut self, suite: Suite, ranked: &[&Episode], fits: impl Fn(&Episode) -> bool) {
        for episode in self.first(suite, ranked, fits) {
            self.join(suite, episode);
        }
    }

    fn set_references_aside(&mut self, ranked: &mut Vec<&Episode>, is_standard: impl Fn(&Episode) -> bool) {
        let references = annotated::references(ranked, self.config.references, is_standard);
        self.fill(Suite::Reference, &references, |_| true);
        let groups: HashSet<&str> = references.iter().map(|episode| episode.group.as_str()).collect();
        for episode in ranked.iter().filter(|_| !groups.is_empty()) {
            if groups.contains(episode.group.as_str()) {
                self.withheld.insert(episode.id.clone());
                self.account.lose(
                    "references",
                    &episode.id,
                    "set_aside",
                    "its group holds its task's one-shot example",
                );
            } else {
                self.account.keep("references");
            }
        }
        ranked.retain(|episode| !groups.contains(episode.group.as_str()));
    }

    fn choose_clips(&mut self, ranked: &[&Episode], is_standard: impl Fn(&Episode) -> bool) {
        let has_detour = |e: &Episode| is_smooth(e) && e.num_frames as usize >= SHORTEST_DETOUR;
        self.fill(Suite::Progress, ranked, |e| is_standard(e) && clips::grid(e, 5.0).len() >= 3);
        self.fill(Suite::Cycle, ranked, |e| is_standard(e) && e.num_frames >= 3 && is_reversible(e));
        self.fill(Suite::Rewind, ranked, |e| has_detour(e) && is_reversible(e));
        self.fill(Suite::Stall, ranked, has_detour);
        self.fill(Suite::SyntheticRecovery, ranked, |e| has_detour(e) && is_reversible(e));
        self.fill(Suite::Truncated, ranked, can_be_cut);
    }

    fn choose_annotated(&mut self, ranked: &[&Episode], alternatives: &HashSet<&str>) {
        let role = |e: &Episode| e.annotations.recovery.as_ref().map(|branch| branch.role);
        self.fill(Suite::Failure, ranked, |e| {
            e.annotations.failure_onset.is_some() && e.num_frames > 1 && role(e) != Some(RecoveryRole::RZero)
        });
        self.fill(Suite::Memory, ranked, |e| {
            e.succeeded() && clips::distinct(e.annotations.memory_frames.clone()).len() > 1
        });

        let all = || ranked.iter().copied();
        let mut probed = annotated::by_task(all().filter(|e| !e.annotations.subtasks.is_empty()));
        probed
            .retain(|_, task| task.iter().flat_map(|e| annotated::subtask_names(e)).collect::<HashSet<_>>().len() > 1);
        self.fill(Suite::Subtask, ranked, |e| !e.annotations.subtasks.is_empty() && probed.contains_key(&task_of(e)));

        let judged = all().filter(|e| role(e).is_none() && (e.succeeded() || e.failed()));
        let sides = judged.map(|e| (e, (task_of(e), &e.domain), usize::from(e.succeeded())));
        let outcomes = whole_sets(sides, 2, self.config.limit(Suite::Outcome));
        self.fill(Suite::Outcome, &outcomes, |_| true);
        for episode in annotated::style_differs(&outcomes) {
            self.join(Suite::Outcome, episode).style_differs = true;
        }

        let branches = all().filter(|e| annotated::is_whole_branch(e)).filter_map(|e| {
            let branch = e.annotations.recovery.as_ref()?;
            Some((e, (task_of(e), &e.domain, &branch.group), branch.role as usize))
        });
        for episode in whole_sets(branches, 3, self.config.limit(Suite::Recovery)) {
            self.join(Suite::Recovery, episode);
        }

        let is_alternative = |e: &Episode| alternatives.contains(e.id.as_str());
        let solutions = all().filter(|e| e.domain == "id" && annotated::is_solution(e));
        let solutions = solutions.map(|e| (e, task_of(e), usize::from(is_alternative(e))));
        for episode in whole_sets(solutions, 2, self.config.limit(Suite::Solution)) {
            self.join(Suite::Solution, episode).is_alternative = is_alternative(episode);
        }
    }

    /// Goes down the ranking until `suite` is full of episodes for which `make` has something.
    fn fill_with<'a, T>(
        &mut self,
        suite: Suite,
        episodes: impl Iterator<Item = &'a Episode>,
        mut make: impl FnMut(&'a Episode) -> Vec<T>,
        slot: fn(&mut Parts) -> &mut Vec<T>,
    ) -> Result<()> {
        let mut room = self.config.limit(suite);
        for episode in episodes {
            if room == 0 {
                break;
            }
            check_interrupt()?;
            let made = make(episode);
            if !made.is_empty() {
                *slot(self.join(suite, episode)) = made;
                room -= 1;
            }
        }
        Ok(())
    }

    fn choose_orders(&mut self, ranked: &[&Episode], grammar: &Grammar) -> Result<()> {
        let (most, seed) = (self.config.reorderings as usize, self.seed);
        let reorder = |instruction: &str| -> Vec<String> {
            let orders = grammar.orders(instruction, most + 1, seed).into_iter().flat_map(|orders| orders.valid);
            let others = orders.filter(|order| !order.steps.is_sorted()).map(|order| order.text);
            others.filter(|other| text::words(other) != text::words(instruction)).take(most).collect()
        };
        let mut known: HashMap<&str, Vec<String>> = HashMap::new();
        self.fill_with(
            Suite::Order,
            ranked.iter().copied(),
            |e| known.entry(&e.instruction).or_insert_with(|| reorder(&e.instruction)).clone(),
            |parts| &mut parts.reorderings,
        )
    }

    fn choose_negatives(
        &mut self,
        ranked: &[&Episode],
        grammar: &Grammar,
        is_standard: impl Fn(&Episode) -> bool,
    ) -> Result<()> {
        let mut negatives = Negatives::new(ranked, grammar, self.seed);
        let most = self.config.other_tasks as usize;
        let fit = || ranked.iter().copied().filter(|e| is_standard(e) && !is_memory_task(e) && e.num_frames > 1);
        self.fill_with(Suite::CrossTask, fit(), |e| negatives.other_tasks(e, most), |parts| &mut parts.other_tasks)?;
        self.fill_with(
            Suite::Counterfactual,
            fit(),
            |e| negatives.counterfactuals(e),
            |parts| &mut parts.counterfactuals,
        )?;
        let used = self.parts.values().flat_map(|parts| parts.other_tasks.iter().chain(&parts.counterfactuals));
        self.negatives = used.collect::<BTreeSet<_>>().into_iter().cloned().collect();
        negatives.settle(&self.negatives, &mut self.account);
        Ok(())
    }

    fn confirm(&mut self, ranked: &[&Episode], examiner: &mut Examiner, grammar: &Grammar) -> Result<()> {
        let cut = self.first(Suite::Truncated, ranked, can_be_cut);
        for (episode, confirmed) in examiner.confirm_cuts(&cut, &mut self.account)? {
            self.join(Suite::Truncated, episode).confirmed.push(confirmed);
        }
        let relabelled = self.first(Suite::Relabel, ranked, Episode::succeeded);
        for (episode, confirmed) in examiner.relabel(&relabelled, grammar, &mut self.account)? {
            self.join(Suite::Relabel, episode).confirmed.push(confirmed);
        }
        Ok(())
    }

    fn choose_paraphrased(&mut self, mut episodes: Vec<&Episode>, rebalance: &RebalanceConfig) -> Result<()> {
        let (limit, total) = (self.config.limit(Suite::Paraphrase), episodes.len());
        if limit == 0 {
            return Ok(());
        }
        self.sampling_weight = 1.0;
        if limit < total {
            // A plain random sample, so that one weight restores the whole.
            episodes.sort_by_cached_key(|e| (hash::draw(self.seed, &["sample", &e.id]), e.id.as_str()));
            (0..limit).for_each(|_| self.account.keep("sample"));
            for episode in episodes.drain(limit..) {
                self.withheld.insert(episode.id.clone());
                self.account.lose("sample", &episode.id, "over_size", format!("`paraphrase` takes {limit} episodes"));
            }
            self.sampling_weight = total as f64 / limit as f64;
        }
        let confirmed = |e: &Episode| self.parts.get(&e.id).map_or(&[][..], |parts| &parts.confirmed);
        let fillers = || episodes.iter().flat_map(|e| confirmed(e).iter().map(move |filler| (*e, filler)));
        let candidates = episodes.iter().map(|e| Candidate::episode(e));
        let candidates = candidates.chain(fillers().map(|(e, filler)| Candidate::filler(&filler.id, e, filler.level)));
        self.selection = select(candidates, rebalance, self.seed)?;
        let rows = episodes.iter().map(|e| (&e.id, &e.instruction));
        for (id, instruction) in rows.chain(fillers().map(|(_, filler)| (&filler.id, &filler.instruction))) {
            if self.selection.weight(id).is_some() {
                let ids = self.selected.entry(instruction.clone()).or_default();
                ids.extend((self.config.min_wordings > 0).then(|| id.clone()));
            }
        }
        self.account.tallies.push(self.selection.tally.clone());
        self.account.rejects.append(&mut self.selection.rejects);
        Ok(())
    }
}

fn can_be_cut(episode: &Episode) -> bool {
    episode.succeeded() && !Cut::all(episode.num_frames).is_empty()
}

fn check(episode: &Episode) -> Result<()> {
    if episode.num_frames == 0 {
        return Err(Error::input("the episode has no frames"));
    }
    episode.annotations.check(episode.num_frames)
}

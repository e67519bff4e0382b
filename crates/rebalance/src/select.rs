use std::collections::{BTreeMap, HashMap};
use std::fmt;

use rewardsmith_core::rows::Reject;
use rewardsmith_core::{Episode, Error, Result, Tally, hash};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::targets::PerLabel;
use crate::{Mode, RebalanceConfig, Within};

const STAGE: &str = "rebalance";

/// A row that may be selected: an episode, or a filler made from one.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    id: &'a str,
    episode: &'a Episode,
    label: Option<u8>,
    is_filler: bool,
}

impl<'a> Candidate<'a> {
    pub fn episode(episode: &'a Episode) -> Self {
        Self { id: &episode.id, episode, label: episode.label.map(|label| label.score), is_filler: false }
    }

    /// A confirmed cut or relabelling of `episode`. It is taken only where episodes run out.
    pub fn filler(id: &'a str, episode: &'a Episode, label: u8) -> Self {
        Self { id, episode, label: Some(label), is_filler: true }
    }
}

/// One split, or one source or embodiment of it. Counts are for labels 1 to 5.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stratum {
    pub split: String,
    pub within: Option<String>,
    pub before: [u64; 5],
    /// Fillers included.
    pub after: [u64; 5],
    pub fillers: [u64; 5],
    /// Episodes without a label. All are kept.
    pub unlabelled: u64,
}

impl Stratum {
    fn name(&self) -> String {
        self.within.as_ref().map_or(self.split.clone(), |within| format!("{}/{within}", self.split))
    }

    /// Labelled episodes kept, and offered.
    fn kept(&self) -> (u64, u64) {
        (self.after.iter().sum::<u64>() - self.fillers.iter().sum::<u64>(), self.before.iter().sum())
    }
}

/// What [`select`] chose. It prints as a table of counts before and after.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub strata: Vec<Stratum>,
    /// Targets that the data could not meet.
    pub notes: Vec<String>,
    pub tally: Tally,
    pub rejects: Vec<Reject>,
    /// Only the rows that are not simply kept with weight 1.
    weights: HashMap<String, Option<f64>>,
}

impl Selection {
    /// How many episodes of the source a candidate stands for, or `None` if it was dropped. A filler stands for none.
    pub fn weight(&self, id: &str) -> Option<f64> {
        self.weights.get(id).copied().unwrap_or(Some(1.0))
    }

    /// Keeps the `keep` rows with the lowest draws, so that a larger target or pool changes as few as it can.
    fn take(&mut self, rows: &mut [&str], keep: u64, weight: f64, seed: u64, reason: &str, label: usize) {
        if keep == rows.len() as u64 && weight == 1.0 {
            return self.tally.keep(rows.len());
        }
        rows.sort_by_cached_key(|id| (hash::draw(seed, &[STAGE, id]), *id));
        let detail = format!("label {label}: {keep} of {} kept", rows.len());
        for (rank, id) in rows.iter().enumerate() {
            let is_kept = (rank as u64) < keep;
            self.weights.insert((*id).to_owned(), is_kept.then_some(weight));
            if is_kept {
                self.tally.keep(1);
            } else {
                self.tally.lose(reason);
                self.rejects.push(Reject::new(STAGE, id, reason, &detail));
            }
        }
    }
}

#[derive(Default)]
struct Pool<'a> {
    episodes: [Vec<&'a str>; 5],
    fillers: [Vec<&'a str>; 5],
    unlabelled: u64,
}

/// Chooses among `candidates`. Unlabelled episodes stay, with weight 1.
pub fn select<'a>(
    candidates: impl IntoIterator<Item = Candidate<'a>>,
    config: &RebalanceConfig,
    seed: u64,
) -> Result<Selection> {
    config.check()?;
    let mut selection = Selection { tally: Tally::new(STAGE), ..Selection::default() };
    let mut pools: BTreeMap<(&str, Option<&str>), Pool> = BTreeMap::new();
    for Candidate { id, episode, label, is_filler } in candidates {
        if is_filler && (!config.fill || config.mode == Mode::None) {
            selection.weights.insert(id.to_owned(), None);
            continue;
        }
        let within = config.within.map(|within| match within {
            Within::Source => episode.source.as_str(),
            Within::Embodiment => episode.embodiment.as_deref().unwrap_or("unknown"),
        });
        let pool = pools.entry((&episode.split, within)).or_default();
        match label {
            None => pool.unlabelled += 1,
            Some(label @ 1..=5) if is_filler => pool.fillers[usize::from(label - 1)].push(id),
            Some(label @ 1..=5) => pool.episodes[usize::from(label - 1)].push(id),
            Some(label) => return Err(Error::input(format!("`{id}` has the label {label}, which is not from 1 to 5"))),
        }
    }
    for ((split, within), mut pool) in pools {
        let before: PerLabel = std::array::from_fn(|at| pool.episodes[at].len() as u64);
        let available: PerLabel = std::array::from_fn(|at| before[at] + pool.fillers[at].len() as u64);
        let after = config.targets(before, available)?;
        let fillers: PerLabel = std::array::from_fn(|at| after[at].saturating_sub(before[at]));
        for at in 0..5 {
            let keep = after[at] - fillers[at];
            let weight = before[at] as f64 / keep.max(1) as f64;
            selection.take(&mut pool.episodes[at], keep, weight, seed, "over_target", at + 1);
            selection.take(&mut pool.fillers[at], fillers[at], 0.0, seed, "filler_not_needed", at + 1);
        }
        selection.tally.keep(pool.unlabelled as usize);
        let (split, within) = (split.to_owned(), within.map(str::to_owned));
        let stratum = Stratum { split, within, before, after, fillers, unlabelled: pool.unlabelled };
        let mut notes = config.shortfalls(available);
        if config.mode != Mode::None && available.iter().filter(|count| **count > 0).count() < 2 {
            notes.push("fewer than two labels occur, so there is nothing to balance".to_owned());
        }
        selection.notes.extend(notes.iter().map(|note| format!("{}: {note}", stratum.name())));
        selection.strata.push(stratum);
    }
    refuse_ruin(&selection.strata, config.least_share())?;
    Ok(selection)
}

/// Small strata are judged only together: losing 9 of 11 episodes of one source ruins nothing.
fn refuse_ruin(strata: &[Stratum], least: f64) -> Result<()> {
    const LARGE: u64 = 100;
    let total = strata.iter().map(Stratum::kept).fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    let is_ruin = |(kept, of): (u64, u64)| (kept as f64) < least * of as f64;
    let large = strata.iter().find(|stratum| stratum.kept().1 >= LARGE && is_ruin(stratum.kept()));
    let (place, (kept, of), before) = match large {
        Some(stratum) => (format!(" of `{}`", stratum.name()), stratum.kept(), stratum.before),
        None if is_ruin(total) => {
            (String::new(), total, std::array::from_fn(|at| strata.iter().map(|stratum| stratum.before[at]).sum()))
        }
        None => return Ok(()),
    };
    let before = before.map(|count| count.to_string()).join(", ");
    let share = (kept * 1000 / of) as f64 / 1000.0;
    Err(Error::input(format!(
        "rebalancing would keep only {kept} of the {of} labelled episodes{place} (labels 1 to 5 have {before})"
    ))
    .hint(format!(
        "in `[rebalance]`, give `counts`, or accept the loss with `min_kept = {share}`; or fill the thin classes with more episodes or a vision model"
    )))
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.strata.iter().map(|stratum| stratum.name().chars().count()).max().unwrap_or(0).max(5);
        write!(f, "{:width$} {:7}{:>8}{:>8}{:>8}{:>8}{:>8}{:>8}", "label", "", 1, 2, 3, 4, 5, "none")?;
        for stratum in &self.strata {
            let mut rows = vec![(stratum.name(), "before", stratum.before, stratum.unlabelled)];
            rows.push((String::new(), "after", stratum.after, stratum.unlabelled));
            if stratum.fillers != [0; 5] {
                rows.push((String::new(), "fillers", stratum.fillers, 0));
            }
            for (name, when, counts, unlabelled) in rows {
                write!(f, "\n{name:width$} {when:7}")?;
                counts.iter().chain([&unlabelled]).try_for_each(|count| write!(f, "{count:>8}"))?;
            }
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

#[cfg(test)]
mod tests {
    use rewardsmith_core::{Label, LabelOrigin};

    use super::*;

    fn episodes(source: &str, counts: [u64; 5]) -> Vec<Episode> {
        let episode = |score, n| Episode {
            id: format!("{source} {score} {n}"),
            source: source.to_owned(),
            split: "test".to_owned(),
            label: Some(Label { score, origin: LabelOrigin::Source }),
            ..Episode::default()
        };
        (1..=5).zip(counts).flat_map(|(score, count)| (0..count).map(move |n| episode(score, n))).collect()
    }

    fn run(episodes: &[Episode], config: &str) -> Result<Selection> {
        select(episodes.iter().map(Candidate::episode), &toml::from_str(config).unwrap(), 3)
    }

    #[test]
    fn each_mode_meets_its_target_and_weights_restore_the_source() {
        let all = episodes("a", [60, 20, 0, 30, 40]);
        let check = |config: &str, after: PerLabel| {
            let selection = run(&all, config).unwrap();
            assert_eq!(selection.strata[0].after, after, "{config}");
            let weights: Vec<f64> = all.iter().filter_map(|episode| selection.weight(&episode.id)).collect();
            assert_eq!(weights.len() as u64, after.iter().sum::<u64>());
            assert!((weights.iter().sum::<f64>() - 150.0).abs() < 1e-9);
            assert_eq!((selection.tally.input, selection.rejects.len()), (150, 150 - weights.len()));
        };
        check("", [60, 20, 0, 30, 40]);
        check("mode = 'cap_largest'", [40, 20, 0, 30, 40]);
        check("mode = 'uniform'", [20, 20, 0, 20, 20]);
        check("mode = 'proportions'\nproportions = { 1 = 0.1, 2 = 0.1, 4 = 0.1, 5 = 0.4 }", [10, 10, 0, 10, 40]);
        check("mode = 'counts'\ncounts = { 1 = 5, 2 = 99 }", [5, 20, 0, 30, 40]);
    }

    #[test]
    fn a_ruinous_target_needs_consent_even_in_one_source() {
        let mut all = episodes("a", [3, 0, 0, 0, 1000]);
        assert!(run(&all, "mode = 'uniform'").unwrap_err().message.contains("only 6 of the 1003"));
        assert_eq!(run(&all, "mode = 'uniform'\nmin_kept = 0.005").unwrap().tally.kept, 6);
        all.extend(episodes("b", [900, 0, 0, 0, 900]));
        assert!(run(&all, "mode = 'uniform'\nwithin = 'source'").unwrap_err().message.contains("`test/a`"));
    }

    #[test]
    fn order_changes_nothing_and_a_new_episode_displaces_at_most_one() {
        let kept = |all: &[Episode]| {
            let selection = run(all, "mode = 'uniform'").unwrap();
            let ids = all.iter().filter(|e| selection.weight(&e.id).is_some()).map(|e| e.id.clone());
            ids.collect::<std::collections::BTreeSet<_>>()
        };
        let mut all = episodes("a", [30, 0, 0, 0, 90]);
        let first = kept(&all);
        all.reverse();
        assert_eq!(kept(&all), first);
        assert!(first.difference(&kept(&episodes("a", [30, 0, 0, 0, 91]))).count() <= 1);
        assert!(first.is_subset(&kept(&episodes("a", [40, 0, 0, 0, 90]))));
    }

    #[test]
    fn fillers_come_after_episodes_and_unlabelled_episodes_stay() {
        let mut all = episodes("a", [2, 0, 0, 0, 6]);
        all[7].label = None;
        let ids: Vec<String> = (0..9).map(|n| format!("cut {n}")).collect();
        let fillers = ids.iter().map(|id| Candidate::filler(id, &all[3], 1));
        let config = toml::from_str("mode = 'uniform'").unwrap();
        let selection = select(all.iter().map(Candidate::episode).chain(fillers), &config, 1).unwrap();
        assert_eq!((selection.strata[0].after, selection.strata[0].fillers), ([5, 0, 0, 0, 5], [3, 0, 0, 0, 0]));
        assert!(all.iter().all(|episode| selection.weight(&episode.id) == Some(1.0)));
        assert_eq!(ids.iter().filter_map(|id| selection.weight(id)).collect::<Vec<_>>(), [0.0; 3]);
    }

    #[test]
    fn mistakes_are_named() {
        let check = |config: &str, words: &str| {
            let error = run(&episodes("a", [5; 5]), config).unwrap_err();
            assert!(error.message.contains(words), "{error}");
        };
        check("counts = { 1 = 4 }", "no effect");
        check("mode = 'counts'\ncounts = { 0 = 4 }", "not a label");
        check("mode = 'proportions'\nproportions = { 1 = 1 }", "leaves out label 2");
        check("mode = 'uniform'\nmin_kept = 20", "`min_kept` is 20");
    }
}

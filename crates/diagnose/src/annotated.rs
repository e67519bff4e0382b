//! What is learnt by comparing the recordings of one task.

use std::collections::{BTreeMap, HashMap, HashSet};

use rewardsmith_core::{Episode, LabelOrigin, text};

use crate::References;
use crate::choose::{is_memory_task, is_smooth, task_of};

type Task<'a> = (&'a str, &'a str, &'a str);

/// Each task's episodes, in the order given.
pub fn by_task<'a>(episodes: impl Iterator<Item = &'a Episode>) -> HashMap<Task<'a>, Vec<&'a Episode>> {
    let mut tasks: HashMap<Task, Vec<&Episode>> = HashMap::new();
    episodes.for_each(|episode| tasks.entry(task_of(episode)).or_default().push(episode));
    tasks
}

pub fn subtask_names(episode: &Episode) -> Vec<&str> {
    episode.annotations.subtasks.iter().map(|span| span.name.as_str()).collect()
}

/// Whether the episode's subtasks can be aligned with another's, by name.
pub fn is_solution(episode: &Episode) -> bool {
    let subtasks = &episode.annotations.subtasks;
    is_smooth(episode)
        && subtasks.iter().any(|span| span.end - span.start >= 2)
        && subtask_names(episode).into_iter().collect::<HashSet<_>>().len() == subtasks.len()
}

/// The episodes that their source calls alternative, and those whose subtasks are not in their task's commonest order.
pub fn alternatives<'a>(episodes: &[&'a Episode]) -> HashSet<&'a str> {
    let mut found: HashSet<&str> =
        episodes.iter().filter(|e| e.annotations.alternative).map(|e| e.id.as_str()).collect();
    for task in by_task(episodes.iter().copied().filter(|e| is_solution(e) && !e.annotations.alternative)).values() {
        let mut counts: BTreeMap<Vec<&str>, usize> = BTreeMap::new();
        task.iter().for_each(|episode| *counts.entry(subtask_names(episode)).or_default() += 1);
        let Some((usual, _)) = counts.iter().max_by_key(|(order, count)| (order.len() > 1, **count)) else { continue };
        // A subtask that one of the two lacks says nothing about order.
        let is_usual =
            |e: &Episode| subtask_names(e).iter().filter_map(|name| usual.iter().position(|n| n == name)).is_sorted();
        found.extend(task.iter().filter(|episode| !is_usual(episode)).map(|episode| episode.id.as_str()));
    }
    found
}

fn is_annotated(episode: &Episode) -> bool {
    let notes = &episode.annotations;
    let is_proposed = matches!(notes.subtask_origin, Some(LabelOrigin::Derived | LabelOrigin::Model));
    (!notes.subtasks.is_empty() && !is_proposed)
        || notes.failure_onset.is_some()
        || notes.recovery.is_some()
        || !notes.progress_frames.is_empty()
        || !notes.memory_frames.is_empty()
}

/// One in-distribution standard episode of each task that can spare one. Its whole group leaves the other suites with
/// it, so the smallest group is taken, and one that a suite has few of only when there is no other.
pub fn references<'a>(
    ranked: &[&'a Episode],
    which: References,
    is_standard: impl Fn(&Episode) -> bool,
) -> Vec<&'a Episode> {
    let wanted: HashSet<Task> = match which {
        References::None => return Vec::new(),
        References::All => ranked.iter().map(|e| task_of(e)).collect(),
        References::Annotated => ranked.iter().filter(|e| is_annotated(e)).map(|e| task_of(e)).collect(),
    };
    if wanted.is_empty() {
        return Vec::new();
    }
    let mut groups: HashMap<&str, Vec<&Episode>> = HashMap::new();
    ranked.iter().for_each(|episode| groups.entry(&episode.group).or_default().push(episode));
    let fit = ranked.iter().copied().filter(|e| wanted.contains(&task_of(e)) && e.domain == "id" && is_standard(e));
    let spare = |task: Vec<&'a Episode>| {
        let stays_in_task = |e: &&Episode| groups[e.group.as_str()].iter().all(|other| other.task == e.task);
        let cost = |e: &&Episode| (is_memory_task(e) || e.annotations.alternative, groups[e.group.as_str()].len());
        let chosen = task.iter().copied().filter(stays_in_task).min_by_key(cost)?;
        task.iter().any(|other| other.group != chosen.group).then_some(chosen)
    };
    by_task(fit).into_values().filter_map(spare).collect()
}

/// Whether a recovery branch has every stage of its role, each long enough to have a direction.
pub fn is_whole_branch(episode: &Episode) -> bool {
    episode.annotations.recovery.as_ref().is_some_and(|branch| {
        branch.stages.iter().map(|span| span.name.as_str()).eq(branch.role.stages().iter().copied())
    })
}

/// The teleoperated successes and the policies' failures of each outcome set that has both.
pub fn style_differs<'a>(outcomes: &[&'a Episode]) -> Vec<&'a Episode> {
    let by_person = |e: &Episode| {
        let names = text::words(e.policy.as_deref().unwrap_or("human"));
        names
            .iter()
            .any(|word| word.starts_with("teleop") || ["human", "demo", "demonstration"].contains(&word.as_str()))
    };
    let suspects: Vec<&Episode> = outcomes.iter().copied().filter(|e| by_person(e) == e.succeeded()).collect();
    let sides: HashSet<_> = suspects.iter().map(|e| (task_of(e), &e.domain, e.succeeded())).collect();
    suspects.into_iter().filter(|e| sides.contains(&(task_of(e), &e.domain, !e.succeeded()))).collect()
}

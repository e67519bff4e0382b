//! What a row of a user's table says about an episode. Tables of rollouts and tables of labels share these columns.

use std::collections::BTreeMap;

use rewardsmith_core::{
    Annotations, Episode, Error, Label, LabelOrigin, Recovery, RecoveryRole, Result, Span, suggest, text,
};
use rewardsmith_store::Location;
use rewardsmith_tables::{Cell, Column, Sheet, SheetRow};
use serde::de::DeserializeOwned;

use crate::Domain;

/// Each column's name, then the other names that it is recognised by.
const FACTS: &[Column] = &[
    &["instruction", "language_instruction", "task_description", "task_prompt", "prompt"],
    &["label"],
    &["label_origin"],
    &["success", "succeeded", "successful", "is_success", "binary_success"],
    &["partial_success"],
    &["policy", "policy_name", "model"],
    &["task", "task_name", "task_id"],
    &["group"],
    &["tags", "tag"],
    &["fps"],
    &["embodiment", "robot"],
    &["domain"],
    &["annotations"],
    &["subtasks"],
    &["failure_onset"],
    &["recovery_group"],
    &["recovery_role"],
    &["recovery_stages"],
    &["memory_frames"],
    &["alternative"],
];

/// A user's table, with its columns found under our names.
pub(crate) struct Table {
    pub sheet: Sheet,
    positions: BTreeMap<&'static str, usize>,
}

impl Table {
    /// `own` are the columns that this kind of table has besides the shared ones; `mapping` gives the user's names.
    pub fn read(location: &Location, own: &[Column<'static>], mapping: &BTreeMap<String, String>) -> Result<Self> {
        let all = || own.iter().chain(FACTS);
        if let Some(key) = mapping.keys().find(|key| !all().any(|names| names[0] == *key)) {
            return Err(Error::input(format!("there is no column `{key}` to map"))
                .hint(suggest(key, all().map(|names| names[0]))));
        }
        let taken = |name: &&str| {
            mapping
                .values()
                .any(|theirs| rewardsmith_tables::column_key(theirs) == rewardsmith_tables::column_key(name))
        };
        let names: Vec<Vec<&str>> = all()
            .map(|names| match mapping.get(names[0]) {
                Some(theirs) => vec![theirs.as_str()],
                None => names.iter().copied().filter(|name| !taken(name)).collect(),
            })
            .collect();
        let sheet = Sheet::read(location, &names.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        let mut positions = BTreeMap::new();
        for (ours, names) in all().map(|names| names[0]).zip(&names) {
            let position = if mapping.contains_key(ours) { Some(sheet.require(names)?) } else { sheet.find(names)? };
            positions.extend(position.map(|position| (ours, position)));
        }
        Ok(Self { sheet, positions })
    }

    pub fn has(&self, column: &str) -> bool {
        self.positions.contains_key(column)
    }

    pub fn has_facts(&self) -> bool {
        FACTS.iter().any(|names| self.has(names[0]))
    }

    pub fn cell<'a>(&self, row: SheetRow<'a>, column: &str) -> Cell<'a> {
        row.cell(self.positions.get(column).copied())
    }

    /// Writes what the row states over `episode`. A blank cell changes nothing.
    pub fn apply(&self, row: SheetRow, origin: Option<LabelOrigin>, episode: &mut Episode) -> Result<()> {
        let cell = |column| self.cell(row, column);
        if let Some(instruction) = cell("instruction").text() {
            episode.instruction = text::tidy(&instruction);
        }
        episode.task = cell("task").present().unwrap_or(std::mem::take(&mut episode.task));
        episode.group = cell("group").present().unwrap_or(std::mem::take(&mut episode.group));
        episode.policy = cell("policy").present().or(episode.policy.take());
        episode.embodiment = cell("embodiment").present().or(episode.embodiment.take());
        episode.tags.extend(cell("tags").list());
        if let Some(domain) = choice(cell("domain"), Domain::ALL, Domain::name)? {
            episode.domain = domain.name().to_owned();
        }
        match cell("fps").number()? {
            Some(fps) if !(0.001..=10_000.0).contains(&fps) => {
                return Err(cell("fps").refuse("a rate from 0.001 to 10000"));
            }
            fps => episode.fps = fps.or(episode.fps),
        }
        let stated = choice(cell("label_origin"), LabelOrigin::ALL, LabelOrigin::name)?;
        self.outcome(row, stated.or(origin).unwrap_or(LabelOrigin::Source), episode)?;
        self.annotate(row, episode)
    }

    fn outcome(&self, row: SheetRow, origin: LabelOrigin, episode: &mut Episode) -> Result<()> {
        let (label, partial) = (self.cell(row, "label"), self.cell(row, "partial_success"));
        let mut success = self.cell(row, "success").flag()?;
        let score = match (label.whole(1..=5), label.flag()) {
            (Ok(score), _) => score,
            // Words such as `success` are unambiguous; 0 and 1 are not, since 1 is also the lowest score.
            (_, Ok(word)) if label.number().is_err() && success.is_none_or(|success| Some(success) == word) => {
                success = word;
                None
            }
            (Err(error), _) => {
                return Err(error.hint(format!(
                    "write a whole number from 1 to 5; if the column holds 0 and 1, map it with `success = \"{0}\"` (`--column success={0}`)",
                    label.column
                )));
            }
        };
        let progress = partial.number()?;
        if progress.is_some_and(|progress| !(0.0..=1.0).contains(&progress)) {
            return Err(partial.refuse("a share from 0 to 1"));
        }
        if score == Some(5) && success == Some(false) {
            return Err(Error::input("the label is 5, but `success` says that it failed").hint("correct one of them"));
        }
        let label = match (score, progress, success) {
            (Some(score), ..) => Some(Label { score: score as u8, origin }),
            (_, Some(progress), _) => Some(Label::from_progress(progress, success, origin)),
            (.., Some(true)) => Some(Label::success(origin)),
            (.., Some(false)) => episode.label.filter(|label| label.score < 5),
            _ => return Ok(()),
        };
        // What the source recorded stays only where it agrees with the new outcome.
        let agrees = |earlier: &bool| label.is_some_and(|label| (label.score == 5) == *earlier);
        episode.success = success.or(episode.success.filter(agrees));
        let same_score = label.map(|label| label.score) == episode.label.map(|label| label.score);
        episode.partial_success = progress.or(episode.partial_success.filter(|_| same_score));
        episode.label = label;
        Ok(())
    }

    fn annotate(&self, row: SheetRow, episode: &mut Episode) -> Result<()> {
        let cell = |column| self.cell(row, column);
        if cell("annotations").present().is_some() {
            episode.annotations = nested::<Annotations>(cell("annotations"), "it as `rewardsmith ingest` does")?;
        }
        let annotations = &mut episode.annotations;
        if cell("subtasks").present().is_some() {
            annotations.subtasks = spans(cell("subtasks"))?;
        }
        annotations.failure_onset = cell("failure_onset").whole(0..=u32::MAX)?.or(annotations.failure_onset);
        annotations.alternative = cell("alternative").flag()?.unwrap_or(annotations.alternative);
        if cell("memory_frames").present().is_some() {
            let frames: Result<_, _> = cell("memory_frames").list().iter().map(|frame| frame.parse()).collect();
            annotations.memory_frames =
                frames.map_err(|_| cell("memory_frames").refuse("frame numbers such as `4; 20; 31`"))?;
        }
        match (cell("recovery_group").present(), choice(cell("recovery_role"), RecoveryRole::ALL, RecoveryRole::name)?)
        {
            (Some(group), Some(role)) => {
                let stages = spans(cell("recovery_stages"))?;
                if let Some(stage) = stages.iter().find(|stage| !role.stages().contains(&stage.name.as_str())) {
                    return Err(Error::input(format!("`{}` has no stage `{}`", role.name(), stage.name))
                        .hint(suggest(&stage.name, role.stages())));
                }
                if episode.group.is_empty() {
                    episode.group.clone_from(&group);
                }
                annotations.recovery = Some(Recovery { group, role, stages });
            }
            (None, None) => {}
            _ => {
                return Err(Error::input("only one of `recovery_group` and `recovery_role` is given")
                    .hint("give both or neither"));
            }
        }
        Ok(())
    }
}

pub(crate) fn choice<T: Copy, const N: usize>(
    cell: Cell,
    all: [T; N],
    name: fn(T) -> &'static str,
) -> Result<Option<T>> {
    let Some(text) = cell.present() else { return Ok(None) };
    let found = all.into_iter().find(|choice| name(*choice).eq_ignore_ascii_case(&text));
    found.map(Some).ok_or_else(|| cell.refuse(&format!("one of {}", all.map(name).join(", "))))
}

fn nested<T: DeserializeOwned>(cell: Cell, wanted: &str) -> Result<T> {
    cell.json().and_then(|value| serde_json::from_value(value).ok()).ok_or_else(|| cell.refuse(wanted))
}

/// `reach: 0-12; lift: 12-30`, or a list of `{name, start, end}`. The end is not part of a span.
fn spans(cell: Cell) -> Result<Vec<Span>> {
    const WANTED: &str = "spans of frames such as `reach: 0-12; lift: 12-30`";
    if cell.json().is_some() {
        return nested(cell, WANTED);
    }
    let span = |part: &str| {
        let (name, frames) = part.rsplit_once(':')?;
        let (start, end) = frames.split_once(['-', '–'])?;
        Some(Span::new(text::tidy(name), start.trim().parse().ok()?, end.trim().parse().ok()?))
    };
    let text = cell.present().unwrap_or_default();
    text.split([';', '\n'])
        .filter(|part| !part.trim().is_empty())
        .map(|part| span(part).ok_or_else(|| cell.refuse(WANTED)))
        .collect()
}

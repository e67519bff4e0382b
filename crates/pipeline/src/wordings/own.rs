//! Paraphrases that a user or a source brings.

use std::collections::BTreeMap;

use rewardsmith_core::text::{tidy, words};
use rewardsmith_core::{Episode, Error, Result, suggest};
use rewardsmith_paraphrase::{Kind, STANDARD_KINDS};
use rewardsmith_tables::column_key;
use rewardsmith_validate::Candidate;

use super::Workshop;
use super::pairs::{FOREIGN, Pairs};
use crate::PipelineFile;

/// Case and punctuation do not matter in finding a row's instruction.
pub(super) fn key(original: &str) -> String {
    words(original).join(" ")
}

pub(super) fn read(
    file: &PipelineFile,
    path: Option<&str>,
    kinds: &[Kind],
) -> Result<BTreeMap<String, Vec<Candidate>>> {
    let mut own: BTreeMap<String, Vec<Candidate>> = BTreeMap::new();
    let Some(path) = path else { return Ok(own) };
    let pairs = Pairs::read(&file.locate(path)?)?;
    let known = || kinds.iter().map(|kind| kind.name.as_str()).chain(STANDARD_KINDS).chain(FOREIGN).chain(["user"]);
    for (row, pair) in pairs.sheet.rows().zip(&pairs.candidates).filter(|(_, pair)| pair.kind != "original") {
        let typed = &pair.kind;
        let name = known().find(|name| column_key(name) == column_key(typed));
        let name = name.ok_or_else(|| {
            Error::input(format!("`{typed}` is no kind")).hint(suggest(typed, known())).at(row.place())
        })?;
        let english = kinds.iter().find(|kind| kind.name == name).map_or(pair.english, |kind| kind.english);
        let candidate = Candidate { english, ..Candidate::new(&pair.original, &pair.text, name, "user") };
        own.entry(key(&candidate.original)).or_default().push(candidate);
    }
    // The order of the file's rows must not matter.
    own.values_mut().for_each(|rows| rows.sort_by(|a, b| (&a.text, &a.kind).cmp(&(&b.text, &b.kind))));
    Ok(own)
}

impl Workshop {
    pub(crate) fn add_recorded_wordings(&mut self, episodes: &[Episode]) {
        for Episode { instruction, annotations, .. } in episodes {
            for text in annotations.wordings.iter().map(|text| tidy(text)) {
                let known = self.own.entry(key(instruction)).or_default();
                if known.iter().all(|candidate| candidate.text != text) {
                    known.push(Candidate::new(instruction, &text, "source", "source"));
                }
            }
        }
    }
}

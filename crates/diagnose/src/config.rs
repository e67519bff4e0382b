use std::borrow::Cow;
use std::fmt;

use rewardsmith_core::{Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Suite;

/// The most episodes that a suite takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Size {
    /// `true`: the suite's default.
    #[default]
    Usual,
    /// A number; `false` is 0.
    AtMost(u32),
    /// `"all"`.
    All,
}

impl Serialize for Size {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Usual => serializer.serialize_bool(true),
            Self::AtMost(0) => serializer.serialize_bool(false),
            Self::AtMost(count) => serializer.serialize_u32(*count),
            Self::All => serializer.serialize_str("all"),
        }
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SizeVisitor)
    }
}

struct SizeVisitor;

impl de::Visitor<'_> for SizeVisitor {
    type Value = Size;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("true, false, a number of episodes or \"all\"")
    }

    fn visit_bool<E: de::Error>(self, on: bool) -> Result<Size, E> {
        Ok(if on { Size::Usual } else { Size::AtMost(0) })
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<Size, E> {
        u32::try_from(count).map(Size::AtMost).map_err(|_| E::invalid_value(de::Unexpected::Signed(count), &self))
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<Size, E> {
        self.visit_i64(count.try_into().unwrap_or(i64::MAX))
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Size, E> {
        if word == "all" { Ok(Size::All) } else { Err(E::invalid_value(de::Unexpected::Str(word), &self)) }
    }
}

impl JsonSchema for Size {
    fn schema_name() -> Cow<'static, str> {
        "Size".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "The most episodes that a suite takes: a number, \"all\", true for its default, or false.",
            "anyOf": [{"type": "boolean"}, {"type": "integer", "minimum": 0}, {"const": "all"}],
        })
    }
}

/// Which tasks give up an episode as their one-shot example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum References {
    #[default]
    Annotated,
    All,
    None,
}

/// Where subtask boundaries come from for successes that have none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SubtaskSource {
    /// Nowhere: only recorded subtasks count.
    #[default]
    Recorded,
    /// The gripper's closings and openings. They are marked `derived`.
    Gripper,
    /// The vision model. They are marked `model`.
    Vision,
}

/// Which suites are built, and from how many episodes at most.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SuiteConfig {
    /// Each wording of the instruction. Default: all episodes.
    pub paraphrase: Size,
    /// Independent steps, worded in other orders. Default: 200.
    pub order: Size,
    /// A curve on the 5 Hz grid. Default: 200.
    pub progress: Size,
    /// Forward, then back. Default: 200.
    pub cycle: Size,
    /// Forward, then part of the way back. Default: 200.
    pub rewind: Size,
    /// Forward, then one frame held. Default: 200.
    pub stall: Size,
    /// A played-back setback that is mended, retried in vain, or ignored. Default: 200.
    pub synthetic_recovery: Size,
    /// The first 10, 30, 50 and 70%. Default: 200.
    pub truncated: Size,
    /// Instructions that the video meets only in part; needs a vision model. Default: 200.
    pub relabel: Size,
    /// Other tasks' instructions. Default: 200.
    pub cross_task: Size,
    /// Instructions with one thing changed. Default: 200.
    pub counterfactual: Size,
    /// Successes against failures. Default: 2000.
    pub outcome: Size,
    /// Annotated failure onsets. Default: 2000.
    pub failure: Size,
    /// Recorded recovery groups. Default: 2000.
    pub recovery: Size,
    /// Memory tasks. Default: 2000.
    pub memory: Size,
    /// Probes that ask which subtask is under way. Default: 2000.
    pub subtask: Size,
    /// Recordings of one task in different orders. Default: 2000.
    pub solution: Size,
    /// Default: `annotated`.
    pub references: References,
    /// Default: `recorded`.
    pub subtasks: SubtaskSource,
    /// The forward frames of a cycle, rewind, stall or synthetic recovery. Default: 16.
    pub curve_frames: u32,
    /// The most negatives of a `cross_task` set. Default: 8.
    pub other_tasks: u32,
    /// The most reordered wordings of an `order` set. Default: 5.
    pub reorderings: u32,
    /// Leave out of `paraphrase` what has fewer accepted paraphrases than this. Default: 0.
    pub min_wordings: u32,
}

impl Default for SuiteConfig {
    fn default() -> Self {
        Self {
            paraphrase: Size::Usual,
            order: Size::Usual,
            progress: Size::Usual,
            cycle: Size::Usual,
            rewind: Size::Usual,
            stall: Size::Usual,
            synthetic_recovery: Size::Usual,
            truncated: Size::Usual,
            relabel: Size::Usual,
            cross_task: Size::Usual,
            counterfactual: Size::Usual,
            outcome: Size::Usual,
            failure: Size::Usual,
            recovery: Size::Usual,
            memory: Size::Usual,
            subtask: Size::Usual,
            solution: Size::Usual,
            references: References::Annotated,
            subtasks: SubtaskSource::Recorded,
            curve_frames: 16,
            other_tasks: 8,
            reorderings: 5,
            min_wordings: 0,
        }
    }
}

impl SuiteConfig {
    pub fn check(&self) -> Result<()> {
        let ranges = [
            ("curve_frames", self.curve_frames, 5, 1000),
            ("other_tasks", self.other_tasks, 1, 1000),
            ("reorderings", self.reorderings, 1, 1000),
        ];
        match ranges.into_iter().find(|(_, value, low, high)| !(low..=high).contains(&value)) {
            Some((name, value, low, high)) => {
                Err(Error::input(format!("`{name}` is {value}")).hint(format!("give a number from {low} to {high}")))
            }
            None => Ok(()),
        }
    }

    /// The most episodes that `suite` takes; 0 if it is off.
    pub fn limit(&self, suite: Suite) -> usize {
        const MADE: usize = 200;
        const RECORDED: usize = 2000;
        let (size, usual) = match suite {
            Suite::Paraphrase => (self.paraphrase, usize::MAX),
            Suite::Order => (self.order, MADE),
            Suite::Progress => (self.progress, MADE),
            Suite::Cycle => (self.cycle, MADE),
            Suite::Rewind => (self.rewind, MADE),
            Suite::Stall => (self.stall, MADE),
            Suite::SyntheticRecovery => (self.synthetic_recovery, MADE),
            Suite::Truncated => (self.truncated, MADE),
            Suite::Relabel => (self.relabel, MADE),
            Suite::CrossTask => (self.cross_task, MADE),
            Suite::Counterfactual => (self.counterfactual, MADE),
            Suite::Outcome => (self.outcome, RECORDED),
            Suite::Failure => (self.failure, RECORDED),
            Suite::Recovery => (self.recovery, RECORDED),
            Suite::Memory => (self.memory, RECORDED),
            Suite::Subtask => (self.subtask, RECORDED),
            Suite::Solution => (self.solution, RECORDED),
            Suite::Reference if self.references == References::None => return 0,
            Suite::Reference => return usize::MAX,
        };
        match size {
            Size::Usual => usual,
            Size::AtMost(count) => count as usize,
            Size::All => usize::MAX,
        }
    }
}

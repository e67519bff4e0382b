use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, LabelOrigin, Result};

/// A named, half-open range of frames.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub name: String,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(name: impl Into<String>, start: u32, end: u32) -> Self {
        Self { name: name.into(), start, end }
    }
}

/// What happened after an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RecoveryRole {
    /// It was fixed.
    RPlus,
    /// A fix was tried and failed.
    RZero,
    /// It was ignored.
    RMinus,
}

impl RecoveryRole {
    pub const ALL: [Self; 3] = [Self::RPlus, Self::RZero, Self::RMinus];

    pub fn name(self) -> &'static str {
        ["r_plus", "r_zero", "r_minus"][self as usize]
    }

    /// The stages that a branch needs to be scored, in order.
    pub fn stages(self) -> &'static [&'static str] {
        match self {
            Self::RPlus => &["failure", "recovery", "recovery_success"],
            Self::RZero => &["failure", "recovery", "recovery_failed"],
            Self::RMinus => &["failure", "continue"],
        }
    }
}

/// One branch of a recorded recovery group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recovery {
    pub group: String,
    pub role: RecoveryRole,
    pub stages: Vec<Span>,
}

/// An instruction that the source says its episode does not satisfy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Counterfactual {
    /// `object`, `action`, `placement` or `constraint`.
    pub change: String,
    pub text: String,
}

/// What is known about the inside of an episode.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Annotations {
    /// Named by their descriptions, in the order in which they happened.
    pub subtasks: Vec<Span>,
    /// `derived` or `model` when the boundaries were proposed and not recorded.
    pub subtask_origin: Option<LabelOrigin>,
    pub failure_onset: Option<u32>,
    pub recovery: Option<Recovery>,
    /// Frames at which the source asks for progress.
    pub progress_frames: Vec<u32>,
    /// Frames of a task whose look-alike states recur.
    pub memory_frames: Vec<u32>,
    /// The source calls this another valid way to solve the task.
    pub alternative: bool,
    pub counterfactuals: Vec<Counterfactual>,
    /// Other wordings that the source records.
    pub wordings: Vec<String>,
}

impl Annotations {
    /// Refuses a frame number that the episode does not have.
    pub fn check(&self, frames: u32) -> Result<()> {
        let stages = self.recovery.iter().flat_map(|recovery| &recovery.stages);
        if let Some(span) = self.subtasks.iter().chain(stages).find(|span| span.start >= span.end || span.end > frames)
        {
            let Span { name, start, end } = span;
            return Err(Error::input(format!(
                "the span `{name}` ({start} to {end}) does not fit the episode's {frames} frames"
            )));
        }
        match self
            .failure_onset
            .iter()
            .chain(&self.progress_frames)
            .chain(&self.memory_frames)
            .find(|frame| **frame >= frames)
        {
            Some(frame) => {
                Err(Error::input(format!("frame {frame} is annotated, but the episode has {frames} frames")))
            }
            None => Ok(()),
        }
    }
}

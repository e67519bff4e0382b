//! From a pipeline file to a release. A [`Recipe`] as written becomes a checked [`Pipeline`] before any work is done;
//! [`build`], [`plan`] and [`preview`] then run the stages. [`Workshop`] is the text stages on their own.
//!
//! Nothing here knows a terminal.

mod build;
mod cluster;
mod design;
mod episodes;
mod evidence;
mod executor;
mod file;
mod init;
mod inputs;
mod locks;
mod models;
mod pipeline;
mod plan;
mod recipe;
mod shortcut;
mod wordings;

pub use build::{Built, build};
pub use cluster::{ClusterConfig, Executor, run_task};
pub use file::PipelineFile;
pub use init::{Start, init};
pub use models::Models;
pub use pipeline::{Options, Pipeline};
pub use plan::{Plan, Preview, plan, preview};
pub use recipe::{GrammarConfig, KindConfig, ParaphraseConfig, Recipe, ValidateConfig};
pub use wordings::{Pairs, Panel, Wordings, Workshop, check_answered};

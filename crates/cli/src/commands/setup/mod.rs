mod doctor;

use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;
use rewardsmith_core::Result;
use serde_json::json;

use crate::output::Output;
use crate::terminal::Terminal;

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one for each process")]
pub enum Command {
    /// Check codecs, keys, model endpoints and the cache
    Doctor(doctor::Doctor),
    /// Print a shell's completion script
    Completions { shell: Shell },
}

impl Command {
    pub fn run(self, terminal: &Terminal) -> Result<Output> {
        match self {
            Self::Doctor(command) => command.run(terminal),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "rewardsmith", &mut script);
                let script = String::from_utf8_lossy(&script);
                Output::new(json!({"script": script}), &script)
            }
        }
    }
}

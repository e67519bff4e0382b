use clap::Subcommand;
use rewardsmith_core::Result;

use crate::output::Output;
use crate::terminal::Terminal;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _terminal: &Terminal) -> Result<Output> {
        match self {}
    }
}

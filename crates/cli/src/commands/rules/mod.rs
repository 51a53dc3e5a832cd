//! `checkrein rules`, one module a subcommand.

use crate::output::Outcome;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {}

impl Args {
    pub fn run(self) -> Outcome {
        match self.command {}
    }
}

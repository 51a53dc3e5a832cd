//! `checkrein rules`, one module a subcommand.

mod overrides;

use crate::output::Outcome;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Set a `block` rule aside for a while, under your SSH signature
    Override(Box<overrides::Args>),
}

impl Args {
    pub fn run(self) -> Outcome {
        match self.command {
            Command::Override(args) => args.run(),
        }
    }
}

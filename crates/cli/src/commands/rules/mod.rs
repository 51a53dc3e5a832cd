//! `checkrein rules`, one module a subcommand.

mod import;
mod lock;
mod overrides;
mod review;
mod test;

use std::{env, io};

use checkrein_session::Project;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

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
    /// Draft rules from AGENTS.md, CLAUDE.md and the like, and list what is still a wish
    Import(import::Args),
    /// Try each rule's `matches` and `spares` examples, without executing them
    Test(test::Args),
    /// Write agent-rules.lock.json, or check that it is up to date
    Lock(lock::Args),
    /// List the rules that have expired or had no violation in 60 days
    Review(review::Args),
}

impl Args {
    pub fn run(self) -> Outcome {
        match self.command {
            Command::Override(args) => args.run(),
            Command::Import(args) => args.run(),
            Command::Test(args) => args.run(),
            Command::Lock(args) => args.run(),
            Command::Review(args) => args.run(),
        }
    }
}

fn this_project() -> io::Result<Project> {
    Ok(Project::find(&env::current_dir()?))
}

fn today() -> Date {
    Timestamp::now().to_zoned_datetime(TimeZone::system()).date()
}

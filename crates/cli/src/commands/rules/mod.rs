//! `checkrein rules`, one module a subcommand.

mod add;
mod import;
mod lock;
mod overrides;
mod review;
mod test;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::output::{self, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set a `block` rule aside for a while, under your SSH signature
    Override(Box<overrides::Args>),
    /// Write a ready set of rules, such as `safety`, into the rule file
    Add(add::Args),
    /// Draft rules from AGENTS.md, CLAUDE.md and the like, and list what is still a wish
    Import(import::Args),
    /// Try each rule's `matches` and `spares` examples, without executing them
    Test(output::Args),
    /// Write agent-rules.lock.json, or check that it is up to date
    Lock(lock::Args),
    /// List the rules that have expired or had no violation in 60 days
    Review(output::Args),
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Override(args) => overrides::run(*args),
        Command::Add(args) => add::run(args),
        Command::Import(args) => import::run(args),
        Command::Test(args) => test::run(args),
        Command::Lock(args) => lock::run(args),
        Command::Review(args) => review::run(args),
    }
}

fn today() -> Date {
    Timestamp::now().to_zoned_datetime(TimeZone::system()).date()
}

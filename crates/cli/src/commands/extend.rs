//! `checkrein extend RUN`

use std::io::Write;
use std::process::ExitCode;

use checkrein_core::Limits;
use checkrein_policy::amount;
use checkrein_session::{Extended, Governor};

use super::limits;
use crate::ledger::Choice;
use crate::output::Outcome;

const AFTER_HELP: &str = "Each amount is added to the limit that the run has. With none, a stopped run gets half as much again of the limit that it met.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The start of the run's id, or its name
    run: String,
    #[command(flatten, next_help_heading = "Limits to add to")]
    more: limits::Args,
    /// The most levels of subagents
    #[arg(long, value_name = "N", value_parser = amount::depth)]
    depth: Option<u32>,
    #[command(flatten, next_help_heading = "Options")]
    ledger: Choice,
}

pub fn run(args: Args) -> Outcome {
    let governor = Governor::with_ledger(args.ledger.open()?);
    let id = governor.find(&args.run)?;
    let Extended { run, exhausted } = governor.extend(&id, Limits { depth: args.depth, ..Limits::from(&args.more) })?;
    let spent = run.spent().describe(Some(&run.stated_budget(&governor.policy_of(&run))));
    writeln!(std::io::stdout(), "Run {id} may go on. It has used {spent}.")?;
    if let Some(limit) = exhausted.map(|reason| reason.name()) {
        eprintln!("warning: its `{limit}` is used up too, so it will stop again; extend it with --{limit}");
    }
    Ok(ExitCode::SUCCESS)
}

//! `checkrein waive RULE`

use std::io::Write;
use std::process::ExitCode;

use checkrein_core::one_line;
use checkrein_session::Governor;

use super::this_project;
use crate::ledger::Choice;
use crate::output::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The rule's id, as its refusal gives it
    rule: String,
    /// The session's present run [default: the one that was last at work in this project]
    #[arg(long)]
    run: Option<String>,
    #[command(flatten)]
    ledger: Choice,
}

pub fn run(args: Args) -> Outcome {
    let governor = Governor::with_ledger(args.ledger.open()?);
    let id = match &args.run {
        Some(run) => governor.find(run)?,
        None => governor.latest_in(&this_project()?)?,
    };
    let run = governor.waive(&id, &args.rule)?;
    let (rule, host, task) =
        (one_line(&args.rule, 80), one_line(&run.start().host, 40), one_line(&run.start().task, 60));
    writeln!(std::io::stdout(), "Waived `{rule}` for the rest of this {host} session: run {id}, \"{task}\".")?;
    Ok(ExitCode::SUCCESS)
}

//! `checkrein trust`

use std::io::Write;
use std::process::ExitCode;

use checkrein_ledger::Ledger;
use checkrein_session::checks::Checks;

use super::this_project;
use crate::output::{self, Outcome, printable};

#[derive(clap::Args)]
pub struct Args {
    /// Take back all trust in this project's checks
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args) -> Outcome {
    let (project, ledger) = (this_project()?, Ledger::of_user());
    let (mut out, root) = (output::stdout(), printable(&project.root.to_string_lossy()));
    let rules = if args.revoke { Vec::new() } else { project.rules().strict()? };
    let all = Checks::all(&project.root, &rules, &ledger);
    if args.revoke {
        Checks::distrust(&project.root, &project.sources(), &ledger)?;
        writeln!(out, "No check of {root} is trusted now.")?;
    } else if all.is_empty() {
        writeln!(out, "The rules of {root} run no code of its own, so there is nothing to trust.")?;
    } else {
        all.iter().try_for_each(|checks| checks.trust(&ledger))?;
        writeln!(out, "Trusted in {root}, until one of these changes:")?;
        all.iter().flat_map(Checks::parts).try_for_each(|part| writeln!(out, "  {}", printable(&part)))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

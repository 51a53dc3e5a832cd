//! `checkrein trust`

use std::io::Write;
use std::process::ExitCode;

use checkrein_ledger::Ledger;
use checkrein_session::checks::Checks;
use checkrein_session::notify::Notifier;

use super::this_project;
use crate::output::{self, Outcome, printable};

#[derive(clap::Args)]
pub struct Args {
    /// Take back all trust in this project's checks and notifiers
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args) -> Outcome {
    let (project, ledger) = (this_project()?, Ledger::of_user());
    let (mut out, root) = (output::stdout(), printable(&project.root.to_string_lossy()));
    let rules = if args.revoke { Vec::new() } else { project.rules().strict()? };
    let all = Checks::all(&project.root, &rules, &ledger);
    let notifiers = Notifier::all(&project, &ledger);
    let parts: Vec<_> = all.iter().flat_map(Checks::parts).chain(notifiers.iter().flat_map(Notifier::parts)).collect();
    if args.revoke {
        Notifier::distrust(&project, &ledger)?;
        Checks::distrust(&project.root, &project.sources(), &ledger)?;
        writeln!(out, "No check or notifier of {root} is trusted now.")?;
    } else if all.is_empty() && parts.is_empty() {
        writeln!(out, "The rules and settings of {root} run no code of its own, so there is nothing to trust.")?;
    } else {
        all.iter().try_for_each(|checks| checks.trust(&ledger))?;
        notifiers.iter().try_for_each(|notifier| notifier.trust(&ledger))?;
        writeln!(out, "Trusted in {root}, until one of these changes:")?;
        parts.iter().try_for_each(|part| writeln!(out, "  {}", printable(part)))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

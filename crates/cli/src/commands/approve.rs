//! `checkrein approve [ID]`

use std::fmt;
use std::process::ExitCode;

use checkrein_core::section;
use checkrein_core::units::clocked;
use checkrein_ledger::Ledger;
use checkrein_session::grants::{Approval, Approvals};
use serde::Serialize;

use crate::output::{self, Format, Outcome, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The request's id, as the refusal gives it [default: grant nothing, and list the requests]
    id: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    approvals: Vec<Approval>,
}

pub fn run(args: Args) -> Outcome {
    let ledger = Ledger::of_user();
    let all = Approvals::new(&ledger, checkrein_session::now());
    let approvals = match args.id {
        Some(id) => vec![all.grant(&id)?],
        None => all.list(),
    };
    output::report(&Report { approvals }, args.format)?;
    Ok(ExitCode::SUCCESS)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.approvals.is_empty() {
            return f.write_str("No call waits for approval.");
        }
        for Approval { id, project, run, action, why, granted, expires_at, .. } in &self.approvals {
            let left = clocked(expires_at.since(checkrein_session::now()));
            let (state, next) = if *granted {
                ("is granted", format!("Ask the agent to make this exact call again. It runs once, within {left}."))
            } else {
                ("waits", format!("checkrein approve {id}, within {left}"))
            };
            write!(f, "Request {id} {state}.")?;
            section(f, "Call", action.split('\n').map(printable))?;
            section(f, "Why", why.lines().map(printable))?;
            section(f, "Where", [printable(&format!("{project}, run {run}"))])?;
            section(f, "Next", [next])?;
            f.write_str("\n\n")?;
        }
        Ok(())
    }
}

//! `checkrein calibrate [PATH…]`

use std::error::Error;
use std::process::ExitCode;

use checkrein_audit::{Calibration, Keep};
use checkrein_policy::FILE_NAME as POLICY_FILE;

use super::audit::Recorded;
use super::this_project;
use crate::output::{self, Format, Outcome, printable};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recorded: Recorded,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Put the limits in the project's checkrein.toml, and keep all else in it
    #[arg(long)]
    write: bool,
}

pub fn run(args: Args) -> Outcome {
    let (audit, policy) = args.recorded.audit(Keep::default())?;
    let calibration = Calibration::of(&audit.runs, &policy);
    if args.write {
        write(&calibration)?;
    }
    output::report(&calibration, args.format)?;
    Ok(ExitCode::SUCCESS)
}

/// The limits go to the project's nearest file, or to a new one at its root.
fn write(calibration: &Calibration) -> Result<(), Box<dyn Error>> {
    let project = this_project()?;
    let own = project.own_settings().next().cloned();
    let old = own.as_deref().map(checkrein_policy::read).transpose()?.unwrap_or_default();
    let path = own.unwrap_or_else(|| project.root.join(POLICY_FILE));
    let name = printable(&path.to_string_lossy()).to_string();
    let new = calibration.applied_to(&old).ok_or_else(|| format!("cannot edit {name}; copy the limits in by hand"))?;
    if new == old {
        eprintln!("No limit changes, so {name} is left as it is.");
        return Ok(());
    }
    checkrein_policy::parse(&new, &path).map_err(|error| format!("nothing was written, as it would give {error}"))?;
    checkrein_policy::write(&path, &new).map_err(|cause| format!("cannot write {name}: {cause}"))?;
    eprintln!("Wrote the limits to {name}.");
    Ok(())
}

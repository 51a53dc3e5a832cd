//! `checkrein calibrate [PATH…]`

use std::process::ExitCode;

use checkrein_audit::{Calibration, Keep};

use super::audit::Recorded;
use crate::output::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recorded: Recorded,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Outcome {
        let (audit, policy) = self.recorded.audit(Keep::default())?;
        let calibration = Calibration::of(&audit.runs, &policy);
        output::report(&calibration, self.format)?;
        Ok(ExitCode::SUCCESS)
    }
}

//! `checkrein schema`

use std::process::ExitCode;

use crate::output::{self, Outcome};

pub fn run() -> Outcome {
    output::json(&checkrein_policy::json_schema())?;
    Ok(ExitCode::SUCCESS)
}

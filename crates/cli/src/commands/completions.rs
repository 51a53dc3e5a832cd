//! `checkrein completions`

use std::io::{self, Write};
use std::process::ExitCode;

use clap_complete::Shell;

use crate::output::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load the script
    shell: Shell,
}

pub fn run(args: Args, mut cli: clap::Command) -> Outcome {
    // The generator panics if it cannot write, as to a closed pipe.
    let (name, mut script) = (cli.get_name().to_owned(), Vec::new());
    clap_complete::generate(args.shell, &mut cli, name, &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

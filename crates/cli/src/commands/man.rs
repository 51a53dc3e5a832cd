//! `checkrein man`

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use crate::output::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Write checkrein.1, checkrein-init.1 and the rest to this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, cli: clap::Command) -> Outcome {
    let cli = cli.disable_help_subcommand(true);
    match args.out {
        None => clap_mangen::Man::new(cli).render(&mut io::stdout())?,
        Some(folder) => fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(cli, &folder))
            .map_err(|error| format!("{}: {error}; name a folder that you can write to", folder.display()))?,
    }
    Ok(ExitCode::SUCCESS)
}

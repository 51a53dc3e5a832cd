//! `checkrein restore`

use std::io::Write;
use std::process::ExitCode;

use checkrein_session::{Governor, RestoredFile, restore};

use super::this_project;
use crate::output::{self, Outcome, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The start of the run's id [default: the latest that left a protected file changed]
    run: Option<String>,
}

pub fn run(args: Args) -> Outcome {
    let (root, mut out) = (this_project()?.root, output::stdout());
    let Some(restored) = restore(&Governor::new(), &root, args.run.as_deref())? else {
        let run = args.run.map_or_else(|| "no run".to_owned(), |run| format!("no run `{}`", printable(&run)));
        writeln!(out, "There is nothing to restore: {run} has left a protected file changed here.")?;
        return Ok(out.flush().map(|()| ExitCode::SUCCESS)?);
    };
    let name = |path: &std::path::Path| printable(&path.strip_prefix(&root).unwrap_or(path).to_string_lossy());
    writeln!(out, "Run {}:", restored.run)?;
    for RestoredFile { path, was_new, outcome } in &restored.files {
        let done = if *was_new { "removed" } else { "put back" };
        match outcome {
            Ok(Some(kept)) => writeln!(out, "  {done} {}; what was there is now {}", name(path), name(kept))?,
            Ok(None) => writeln!(out, "  {done} {}", name(path))?,
            Err(error) => writeln!(out, "  LEFT {} as it is: {error}", name(path))?,
        }
    }
    out.flush()?;
    Ok(if restored.files.iter().all(|file| file.outcome.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

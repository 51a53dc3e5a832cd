//! `checkrein rules lock`

use std::process::ExitCode;

use checkrein_rulebook::lock::Lock;
use checkrein_rulebook::{Rulebook, commit_hook};
use serde_json::json;

use crate::commands::this_project;
use crate::output::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and exit with 1 if the lock is stale or missing
    #[arg(long)]
    check: bool,
    /// Read the rules and the lock from git's index, and stage the lock if it is written
    #[arg(long)]
    staged: bool,
    /// Also add `rules lock --staged` to git's pre-commit hook
    #[arg(long, conflicts_with_all = ["check", "staged"])]
    install_hook: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Outcome {
    let root = this_project()?.package_root();
    let lock = if args.staged { Lock::of_staged(&root)? } else { Some(Lock::of(&Rulebook::open(&root)?)?) };
    let Some(mut lock) = lock else {
        match args.format {
            Format::Json => output::json(&json!({"path": null, "rules": 0, "differences": [], "written": false}))?,
            Format::Text => println!("Git's index has no rule file."),
        }
        return Ok(ExitCode::SUCCESS);
    };
    if args.install_hook {
        let hook = commit_hook::install(&root, &std::env::current_exe()?.to_string_lossy())?;
        eprintln!("{} now locks the staged rules at each commit.", hook.display());
    }
    if !args.check {
        lock.write(&root)?;
    }
    if args.staged {
        lock.stage(&root)?;
    }
    output::report(&lock, args.format)?;
    Ok(u8::from(lock.is_stale()).into())
}

//! `checkrein uninstall`

use std::io::Write;
use std::process::ExitCode;

use checkrein_hooks::install::{Action, Site};
use checkrein_hosts::HOSTS;
use checkrein_hosts::setup::Scope;

use super::init::{Args, list};
use crate::output::{self, Outcome};

pub fn run(args: Args) -> Outcome {
    let (site, scope) = (Site::here()?, args.scope());
    let hosts = args.named().unwrap_or_else(|| HOSTS.to_vec());
    let changes = site.uninstall(scope, &hosts)?;
    let mut out = output::stdout();
    list(&mut out, &changes)?;
    out.flush()?;
    if changes.iter().all(|change| change.action == Action::Kept) {
        eprintln!("There was nothing to take out.");
    }
    let (other, advice) = match scope {
        Scope::Project => (Scope::User, "The user's hooks are still in place; add `--user` to take those out."),
        Scope::User => (Scope::Project, "This project's hooks are still in place; drop `--user` to take those out."),
    };
    if hosts.iter().any(|host| site.has_hooks(host, other)) {
        eprintln!("{advice}");
    }
    Ok(ExitCode::SUCCESS)
}

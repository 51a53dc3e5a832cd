//! `checkrein init`

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use checkrein_hooks::install::{Action, Change, Site};
use checkrein_hosts::setup::Scope;
use checkrein_hosts::{HOSTS, Host};

use crate::output::{self, Outcome};

/// Which hooks a command is about.
#[derive(clap::Args)]
pub struct Args {
    /// Only this host; give it once for each
    #[arg(long = "host", value_name = "NAME", value_delimiter = ',', value_parser = super::host_parser())]
    hosts: Vec<&'static Host>,
    /// The user's hooks, which apply in every project, instead of this project's
    #[arg(long)]
    user: bool,
}

impl Args {
    pub fn scope(&self) -> Scope {
        if self.user { Scope::User } else { Scope::Project }
    }

    /// The hosts that were named, each once, if any were.
    pub fn named(&self) -> Option<Vec<&'static Host>> {
        let is_named = |host: &&Host| self.hosts.iter().any(|named| named.name == host.name);
        (!self.hosts.is_empty()).then(|| HOSTS.iter().copied().filter(is_named).collect())
    }
}

pub fn run(args: Args) -> Outcome {
    let (site, scope) = (Site::here()?, args.scope());
    let hosts = args.named().map_or_else(|| choose(site.hosts_in_use()), Ok)?;
    if hosts.is_empty() {
        let names = HOSTS.iter().map(|host| host.name).collect::<Vec<_>>().join(", ");
        return Err(format!("no host to guard; run `checkrein init --host NAME`, with one of {names}").into());
    }
    let mut out = output::stdout();
    list(&mut out, &site.init(scope, &hosts)?)?;
    for host in hosts {
        for step in site.steps_owed(host, scope) {
            writeln!(out, "\nNot live yet in {}: {}", host.setup.title, output::printable(&step))?;
        }
    }
    writeln!(out, "\nHosts read their hooks when they start. `checkrein doctor` proves that the guard is live.")?;
    if let Some(advice) = site.rules_to_import() {
        writeln!(out, "To hold agents to your own rules too: {advice}.")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Those that a person at a terminal agrees to; with nobody there, all.
fn choose(found: Vec<&'static Host>) -> io::Result<Vec<&'static Host>> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(found);
    }
    let mut chosen = Vec::new();
    for host in found {
        eprint!("Guard {}? [Y/n] ", host.setup.title);
        let answer = io::stdin().lines().next().transpose()?;
        chosen.extend(answer.filter(|answer| !answer.trim().starts_with(['n', 'N'])).map(|_| host));
    }
    Ok(chosen)
}

/// Prints a line for each file.
pub fn list(out: &mut impl Write, changes: &[Change]) -> io::Result<()> {
    changes.iter().try_for_each(|Change { path, action }| {
        let verb = match action {
            Action::Created => "created",
            Action::Updated => "updated",
            Action::Kept => "kept",
            Action::Removed => "removed",
        };
        writeln!(out, "{verb:<8} {}", output::printable(&path.to_string_lossy()))
    })
}

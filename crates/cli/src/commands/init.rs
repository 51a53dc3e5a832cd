//! `checkrein init`

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use checkrein_hooks::install::{Action, Change, Site};
use checkrein_hosts::setup::Scope;
use checkrein_hosts::{HOSTS, Host};
use checkrein_rulebook::packs::SAFETY;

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

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    args: Args,
    /// Also make `checkrein status` the host's status line, if that is free
    #[arg(long)]
    status_line: bool,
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

pub fn run(Options { args, status_line }: Options) -> Outcome {
    let (site, scope) = (Site::here()?, args.scope());
    let hosts = args.named().map_or_else(|| choose(site.hosts_in_use()), Ok)?;
    if hosts.is_empty() {
        let names = HOSTS.iter().map(|host| host.name).collect::<Vec<_>>().join(", ");
        return Err(format!("no host to guard; run `checkrein init --host NAME`, with one of {names}").into());
    }
    let mut out = output::stdout();
    list(&mut out, &site.init(scope, &hosts)?)?;
    for &host in &hosts {
        for step in site.started_here(host).steps_owed(host, scope) {
            writeln!(out, "\nNot live yet in {}: {}", host.setup.title, output::printable(&step))?;
        }
    }
    writeln!(out, "\nHosts read their hooks when they start. `checkrein doctor` proves that the guard is live.")?;
    let may_ask = is_attended() && args.named().is_none();
    for host in hosts {
        out.flush()?;
        offer_status_line(&mut out, &site, (host, scope), status_line, may_ask)?;
    }
    // Asked first, since the pack makes a rule file.
    let advice = site.rules_to_import();
    if scope == Scope::Project && SAFETY.is_new_to(site.root()) {
        offer_safety(&mut out, site.root(), may_ask)?;
    }
    if let Some(advice) = advice {
        writeln!(out, "To hold agents to your own rules too: {advice}.")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Those that a person at a terminal agrees to; with nobody there, all.
fn choose(found: Vec<&'static Host>) -> io::Result<Vec<&'static Host>> {
    let mut chosen = Vec::new();
    for host in found {
        if !is_attended() || agrees(&format!("Guard {}?", host.setup.title))? {
            chosen.push(host);
        }
    }
    Ok(chosen)
}

/// Takes a host's free status line if a person wants that. Where there are to be no questions, it is only named.
fn offer_status_line(
    out: &mut impl Write,
    site: &Site,
    (host, scope): (&Host, Scope),
    is_wanted: bool,
    may_ask: bool,
) -> Outcome {
    let (title, user) = (host.setup.title, if scope == Scope::User { " --user" } else { "" });
    if !site.has_free_status_line(host) {
        if is_wanted {
            writeln!(out, "The status line of {title} is left as it is: it is taken, or there is none.")?;
        }
    } else if is_wanted || (may_ask && agrees(&format!("\nShow each run's budget in the status line of {title}?"))?) {
        list(out, site.add_status_line(host, scope)?.as_slice())?;
    } else {
        let command = format!("checkrein init{user} --host {} --status-line", host.name);
        writeln!(out, "To have `checkrein status` as the status line of {title}: run `{command}`.")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Adds the `safety` pack if a person agrees to it. Where there are to be no questions, it is only named.
fn offer_safety(out: &mut impl Write, root: &Path, may_ask: bool) -> Outcome {
    out.flush()?;
    if may_ask && agrees(&format!("\n`safety` is a pack of rules. {}\nAdd it?", SAFETY.about()))? {
        writeln!(out, "{}", output::printable(&SAFETY.add_to(root)?.to_string()))?;
    } else {
        writeln!(out, "To stop lost work, forced pushes and reads of secrets: run `checkrein rules add safety`.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn agrees(question: &str) -> io::Result<bool> {
    eprint!("{question} [Y/n] ");
    let answer = io::stdin().lines().next().transpose()?;
    Ok(answer.is_some_and(|answer| !answer.trim().starts_with(['n', 'N'])))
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

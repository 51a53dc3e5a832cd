//! Finds out whether the guard is live.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use checkrein_core::units::clocked;
use checkrein_hosts::setup::{Form, Installed, Scope};
use checkrein_hosts::{HOSTS, Host, plugin};
use checkrein_ledger::Summary;
use serde::Serialize;

use super::command::{self, IfMissing};
use super::finding::{Finding, Grade};
use super::in_force::{notices, rules, settings};
use super::settings::ends_early;
use super::site::Site;
use super::{link, probe};

/// One thing that was looked at.
#[derive(Debug, Serialize)]
pub struct Check {
    /// `settings`, `rules`, `notify`, `ledger`, `hooks`, or a host's name.
    pub about: &'static str,
    /// How it stands.
    pub grade: Grade,
    /// What was found, and any cure.
    pub message: String,
}

/// Checks the settings, the rules, the ledger and every host in use.
pub fn doctor(site: &Site) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut add = |about, findings: Vec<Finding>| {
        checks.extend(findings.into_iter().map(|(grade, message)| Check { about, grade, message }));
    };
    add("settings", settings(site));
    add("rules", rules(site));
    add("notify", notices(site));
    let database = site.ledger.reach().err().map(|error| (Grade::Problem, error.to_string()));
    add("ledger", [ledger(site.ledger.home())].into_iter().chain(database).collect());
    let (runs, mut is_installed) = (site.ledger.runs().runs, false);
    for host in site.hosts_in_use() {
        let (around, site) = (site, &site.started_here(host));
        let scopes: Vec<_> =
            [Scope::Project, Scope::User].into_iter().filter(|scope| site.has_hooks(host, *scope)).collect();
        if scopes.is_empty() {
            let elsewhere = around.nearest_hooks(host);
            is_installed |= elsewhere.is_some();
            add(host.name, vec![unguarded(host, elsewhere)]);
            continue;
        }
        is_installed = true;
        let misses_subfolders = !host.setup.looks_up && scopes == [Scope::Project];
        scopes.into_iter().for_each(|scope| add(host.name, hooks(site, host, scope)));
        if misses_subfolders {
            let cures = format!("{} there, or add `--user` to guard every folder", cure(host, Scope::Project));
            add(host.name, vec![(Grade::Note, format!("a start in a subfolder does not take these hooks; {cures}"))]);
        }
        add(host.name, vec![last_run(host, &runs)]);
        add(host.name, host.setup.limits.iter().map(|limit| (Grade::Note, (*limit).to_owned())).collect());
    }
    if !is_installed {
        let names: Vec<_> = HOSTS.iter().map(|host| host.name).collect();
        let message = format!("none are installed; run `checkrein init --host NAME`, with one of {}", names.join(", "));
        add("hooks", vec![(Grade::Problem, message)]);
    }
    checks
}

/// What to say of a host that takes no hooks here, though it may have some `elsewhere` in the project.
fn unguarded(host: &Host, elsewhere: Option<&Path>) -> Finding {
    let cure = cure(host, Scope::Project);
    let Some(folder) = elsewhere else { return (Grade::Note, format!("is in use here and is not guarded; {cure}")) };
    let why = format!("it does not take the hooks of {}", folder.display());
    (Grade::Problem, format!("is not guarded when started here, as {why}; {cure} here, or add `--user`"))
}

fn ledger(home: &Path) -> Finding {
    // The ledger is made when first written, and a check should leave nothing behind.
    let nearest = home.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
    match tempfile::tempfile_in(nearest).and_then(|mut file| file.write_all(&[0; 4096])) {
        Ok(()) => (Grade::Ok, format!("{} can be written", home.display())),
        Err(error) => {
            let cure = "fix that, or set CHECKREIN_HOME to another folder";
            (Grade::Problem, format!("{} cannot be written: {}; {cure}", home.display(), error.kind()))
        }
    }
}

fn hooks(site: &Site, host: &Host, scope: Scope) -> Vec<Finding> {
    let mut findings = match site.installed(host, scope) {
        Ok(installed) => {
            installed.iter().flat_map(|installed| examine(host, installed, site.wait())).collect::<Vec<_>>()
        }
        Err(error) => return vec![(Grade::Problem, error.to_string())],
    };
    findings.extend(site.steps_owed(host, scope).into_iter().map(|step| (Grade::Problem, step)));
    findings
}

fn examine(host: &Host, installed: &Installed, wait: Option<Duration>) -> Vec<Finding> {
    let (path, cure) = (installed.path.display(), cure(host, installed.scope));
    let lines = match commands(host, installed) {
        Ok(lines) => lines,
        Err(flaw) => return vec![(Grade::Problem, format!("{path} {flaw}; {cure}"))],
    };
    let mut findings = vec![(Grade::Ok, format!("{path} has all its hooks"))];
    findings.extend(waiting(host, installed, wait).into_iter().map(|(grade, flaw)| (grade, format!("{flaw}; {cure}"))));
    for line in lines {
        findings.push(match probe::provoke_stop(host, &line) {
            Ok(call) => (Grade::Ok, format!("the installed command stopped a trial run at call {call}")),
            Err(error) => (Grade::Problem, format!("the installed command did not stop a trial run: {error}; {cure}")),
        });
    }
    if !link::link().exists() {
        let why = format!("{} is not there, so the host must have checkrein on its PATH", link::link().display());
        findings.push((Grade::Note, format!("{why}; {cure}")));
    }
    findings
}

/// The commands that the host would run, or what is wrong with the file.
fn commands(host: &Host, Installed { text, hooks, .. }: &Installed) -> Result<BTreeSet<String>, String> {
    let edited = || "was edited, or written by another release".to_owned();
    let layout = match &host.setup.form {
        Form::Settings(layout) => layout,
        Form::Plugin(source) if plugin::is_current(source, host.name, text) => {
            return Ok([command::line(host, IfMissing::Warn, None)].into());
        }
        Form::Plugin(_) => return Err(edited()),
    };
    if !hooks.iter().all(|hook| command::is_current(host, &hook.command, IfMissing::at(layout, &hook.event))) {
        return Err(edited());
    }
    let is_hooked = |event: &str| hooks.iter().any(|hook| hook.is_binding && hook.event == event);
    let is_missing = |event: &&str| !is_hooked(event) && !layout.optional.contains(event);
    let missing: Vec<_> = layout.events.iter().copied().filter(is_missing).collect();
    if !missing.is_empty() {
        return Err(format!("has no hook that covers all of {}", missing.join(", ")));
    }
    let usual = hooks.iter().filter(|hook| IfMissing::at(layout, &hook.event) == IfMissing::Warn);
    Ok(usual.map(|hook| command::without_timeout(&hook.command)).collect())
}

/// What keeps the hooks from waiting for a person, or from showing that their host does.
fn waiting(host: &Host, Installed { hooks, .. }: &Installed, wait: Option<Duration>) -> Vec<Finding> {
    let Form::Settings(layout) = &host.setup.form else { return Vec::new() };
    let ends_early = hooks.iter().any(|hook| ends_early(layout, hook));
    let is_short =
        hooks.iter().any(|hook| command::timeout_in(&hook.command) < command::timeout_at(layout, &hook.event, wait));
    let is_blind = layout.optional.iter().any(|event| hooks.iter().all(|hook| hook.event != *event));
    let flaws = [
        (ends_early, Grade::Problem, "a hook's `timeout` is below its `--timeout`, so a call may run while it waits"),
        (is_short, Grade::Note, "the hooks time out too soon for `wait`"),
        (is_blind, Grade::Note, "its own prompts do not show as waiting"),
    ];
    flaws.into_iter().filter(|(is_so, ..)| *is_so).map(|(_, grade, flaw)| (grade, flaw.to_owned())).collect()
}

fn last_run(host: &Host, runs: &[Summary]) -> Finding {
    let Some(run) = runs.iter().find(|run| run.start.host == host.name) else {
        return (Grade::Note, "no real run is recorded yet; after one, `checkrein runs` should list it".to_owned());
    };
    (
        Grade::Ok,
        format!(
            "its last real run, {}, began {} ago",
            run.start.id,
            clocked(checkrein_session::now().since(run.start.at))
        ),
    )
}

fn cure(host: &Host, scope: Scope) -> String {
    format!("run `checkrein init --host {}{}`", host.name, if scope == Scope::User { " --user" } else { "" })
}

//! Finds out whether the guard is live.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use checkrein_core::rules::Severity;
use checkrein_core::units::clocked;
use checkrein_core::{Budget, Mode};
use checkrein_hosts::setup::{Form, Installed, Scope};
use checkrein_hosts::{HOSTS, Host};
use checkrein_ledger::Summary;
use checkrein_session::checks::Checks;
use checkrein_session::grants::Overrides;
use serde::Serialize;

use super::command::{self, IfMissing};
use super::site::Site;
use super::{plugin, probe};

/// One thing that was looked at.
#[derive(Debug, Serialize)]
pub struct Check {
    /// `settings`, `rules`, `ledger`, `hooks`, or a host's name.
    pub about: &'static str,
    /// How it stands.
    pub grade: Grade,
    /// What was found, and any cure.
    pub message: String,
}

/// How a check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// It works.
    Ok,
    /// It works, within a limit that the person should know.
    Note,
    /// The guard is not live, or not as it was set.
    Problem,
}

type Finding = (Grade, String);

/// Checks the settings, the rules, the ledger and every host in use.
pub fn doctor(site: &Site) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut add = |about, findings: Vec<Finding>| {
        checks.extend(findings.into_iter().map(|(grade, message)| Check { about, grade, message }));
    };
    add("settings", settings(site));
    add("rules", rules(site));
    let database = site.ledger.reach().err().map(|error| (Grade::Problem, error.to_string()));
    add("ledger", [ledger(site.ledger.home())].into_iter().chain(database).collect());
    let (runs, mut is_installed) = (site.ledger.runs().runs, false);
    for host in site.hosts_in_use() {
        let scopes: Vec<_> =
            [Scope::Project, Scope::User].into_iter().filter(|scope| site.has_hooks(host, *scope)).collect();
        if scopes.is_empty() {
            let cure = cure(host, Scope::Project);
            add(host.name, vec![(Grade::Note, format!("is in use here and is not guarded; {cure}"))]);
            continue;
        }
        is_installed = true;
        scopes.into_iter().for_each(|scope| add(host.name, hooks(site, host, scope)));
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

fn settings(site: &Site) -> Vec<Finding> {
    let policy = match site.project.policy() {
        Ok(policy) => policy,
        Err(error) => {
            let meanwhile = "Until that is mended, the last good settings or the defaults apply.";
            return vec![(Grade::Problem, format!("{}\n{meanwhile}", error.render()))];
        }
    };
    let source = site.project.settings.as_ref().map(|path| path.display().to_string());
    let limits = |who, budget: &Budget| {
        (Grade::Ok, format!("{who}: {}, depth {}, {} subagents", budget.describe(None), budget.depth, budget.subagents))
    };
    let mut findings = vec![
        (Grade::Ok, source.unwrap_or_else(|| "no checkrein.toml, so the defaults apply".to_owned())),
        limits("unattended", &policy.budget),
        limits("attended", &policy.attended),
    ];
    if policy.stuck.mode == Mode::Observe {
        findings.push((Grade::Note, "a stuck run is recorded and not stopped, since `mode` is \"observe\"".to_owned()));
    }
    findings
}

impl Site {
    /// How to get the first rules, in a project that has instructions and no rules.
    pub fn rules_to_import(&self) -> Option<String> {
        let file = ["AGENTS.md", "CLAUDE.md"].into_iter().find(|file| self.project.root.join(file).is_file())?;
        let parsed = self.project.rules();
        let has_none = parsed.rules.is_empty() && parsed.errors.is_empty();
        has_none.then(|| format!("`checkrein rules import` drafts them from {file}"))
    }
}

fn rules(site @ Site { project, ledger, .. }: &Site) -> Vec<Finding> {
    let parsed = project.rules();
    let meanwhile = "Until that is mended, the last good rules apply.";
    let mistakes = parsed.errors.iter().map(|error| (Grade::Problem, format!("{}\n{meanwhile}", error.render())));
    let mut findings: Vec<_> = mistakes.collect();
    if findings.is_empty() && parsed.rules.is_empty() {
        findings.push((Grade::Ok, "none are written, so only checkrein's own files are guarded".to_owned()));
        findings.extend(site.rules_to_import().map(|advice| (Grade::Note, advice)));
    } else if findings.is_empty() {
        let count = |severity| parsed.rules.iter().filter(|rule| rule.severity == severity).count();
        let counts = Severity::ALL.map(|severity| format!("{} {}", count(severity), severity.name()));
        findings.push((Grade::Ok, format!("in force: {}", counts.join(", "))));
        if count(Severity::Block) == 0 {
            let cure = "set `severity: block` on those that must hold";
            findings.push((Grade::Note, format!("none blocks, so an agent that breaks one goes on; {cure}")));
        }
    }
    let checks = Checks::new(&project.root, &parsed.rules, ledger);
    let code = checks.code.parts().join(", ");
    if checks.trusted {
        findings.push((Grade::Ok, format!("trusted: {code}")));
    } else if !checks.code.is_empty() {
        findings
            .push((Grade::Problem, format!("not trusted, so not run: {code}; read that, then run `checkrein trust`")));
    }
    let chain = Overrides::new(project, ledger).verify(jiff::Timestamp::now());
    let grade = if chain.broken.is_some() { Grade::Problem } else { Grade::Note };
    findings.extend(chain.faults().into_iter().map(|fault| (grade, fault)));
    let overridden =
        chain.valid().map(|link| format!("`{}` is overridden until {}", link.terms.rule, link.terms.expires_at));
    findings.extend(overridden.map(|message| (Grade::Note, message)));
    findings
}

fn ledger(home: &Path) -> Finding {
    // The ledger is made when first written, and a check should leave nothing behind.
    let nearest = home.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
    match tempfile::tempfile_in(nearest).and_then(|mut file| file.write_all(&[0; 4096])) {
        Ok(()) => (Grade::Ok, format!("{} can be written", home.display())),
        Err(error) => {
            let cure = "mend that, or set CHECKREIN_HOME to another folder";
            (Grade::Problem, format!("{} cannot be written: {}; {cure}", home.display(), error.kind()))
        }
    }
}

fn hooks(site: &Site, host: &Host, scope: Scope) -> Vec<Finding> {
    let mut findings = match site.installed(host, scope) {
        Ok(installed) => installed.iter().flat_map(|installed| examine(host, installed)).collect::<Vec<_>>(),
        Err(error) => return vec![(Grade::Problem, error.to_string())],
    };
    findings.extend(site.steps_owed(host, scope).into_iter().map(|step| (Grade::Problem, step)));
    findings
}

fn examine(host: &Host, installed: &Installed) -> Vec<Finding> {
    let (path, cure) = (installed.path.display(), cure(host, installed.scope));
    let lines = match commands(host, installed) {
        Ok(lines) => lines,
        Err(flaw) => return vec![(Grade::Problem, format!("{path} {flaw}; {cure}"))],
    };
    let mut findings = vec![(Grade::Ok, format!("{path} has all its hooks"))];
    for line in lines {
        findings.push(match probe::provoke_stop(host, &line) {
            Ok(call) => (Grade::Ok, format!("the installed command stopped a trial run at call {call}")),
            Err(error) => (Grade::Problem, format!("the installed command did not stop a trial run: {error}; {cure}")),
        });
        if let Some(gone) = command::binary_in(&line).filter(|binary| !Path::new(binary).exists()) {
            findings.push((Grade::Note, format!("{gone:?} is not here, so the host must have checkrein on its PATH")));
        }
    }
    findings
}

/// The commands that the host would run, or what is wrong with the file.
fn commands(host: &Host, Installed { text, hooks, .. }: &Installed) -> Result<BTreeSet<String>, String> {
    let edited = || "was edited, or written by another release".to_owned();
    let layout = match &host.setup.form {
        Form::Settings(layout) => layout,
        Form::Plugin(source) => {
            let binary = plugin::binary_in(text).filter(|_| plugin::is_current(source, text)).ok_or_else(edited)?;
            return Ok([command::line(host, &binary, IfMissing::Warn)].into());
        }
    };
    if !hooks.iter().all(|hook| command::is_current(host, &hook.command, IfMissing::at(layout, &hook.event))) {
        return Err(edited());
    }
    let is_hooked = |event: &str| hooks.iter().any(|hook| hook.is_binding && hook.event == event);
    let missing: Vec<_> = layout.events.iter().copied().filter(|event| !is_hooked(event)).collect();
    if !missing.is_empty() {
        return Err(format!("has no hook that covers all of {}", missing.join(", ")));
    }
    let usual = hooks.iter().filter(|hook| IfMissing::at(layout, &hook.event) == IfMissing::Warn);
    Ok(usual.map(|hook| hook.command.clone()).collect())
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

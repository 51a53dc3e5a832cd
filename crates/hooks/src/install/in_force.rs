//! Says which limits and rules are in force, and which file each comes from.

use std::path::Path;

use checkrein_core::rules::{Rule, Severity};
use checkrein_core::units::{clocked, counted};
use checkrein_core::{Budget, Limits, Mode, one_line};
use checkrein_policy::Settings;
use checkrein_session::checks::Checks;
use checkrein_session::grants::Overrides;
use checkrein_session::notify::{Notice, Notifier, last_failure};
use checkrein_session::{Fault, Governor};

use super::finding::{Finding, Grade};
use super::site::Site;

pub(super) fn settings(Site { project, ledger, .. }: &Site) -> Vec<Finding> {
    let (files, policy) = match project.read_settings().and_then(|files| Ok((files, project.policy()?))) {
        Ok(read) => read,
        Err(error) => {
            let meanwhile = "Until that is fixed, the last good settings or the defaults apply.";
            return vec![(Grade::Problem, format!("{}\n{meanwhile}", error.render()))];
        }
    };
    let mut lines: Vec<_> = files.iter().map(|file| file.path.display().to_string()).collect();
    if lines.is_empty() {
        lines.push("no checkrein.toml, so the defaults apply".to_owned());
    }
    for (who, attended, budget) in [("unattended", false, policy.budget), ("attended", true, policy.attended)] {
        let limits =
            format!("{who}: {}, depth {}, {} subagents", budget.describe(None), budget.depth, budget.subagents);
        lines.push([limits].into_iter().chain(origins(&files, budget, attended)).collect::<Vec<_>>().join("\n"));
    }
    let mut findings: Vec<_> = lines.into_iter().map(|line| (Grade::Ok, line)).collect();
    match Governor::with_ledger(ledger.clone()).standings(&project.root.join(&project.folder)) {
        Ok(standings) => findings.extend(
            standings
                .iter()
                .filter(|it| !it.limits.is_endless())
                .map(|it| (Grade::Ok, format!("{}: {}", it.name(), it.describe()))),
        ),
        Err(error) => findings.push((Grade::Problem, Fault::Periods(error.to_string()).to_string())),
    }
    if policy.stuck.mode == Mode::Observe {
        findings.push((Grade::Note, "a stuck run is recorded and not stopped, since `mode` is \"observe\"".to_owned()));
    }
    findings
}

/// A line for each file that gives some of the limits in `budget`, and one for those that none gives.
fn origins(files: &[Settings], budget: Budget, attended: bool) -> Vec<String> {
    let all = Limits::from(budget);
    let mut left = vec!["steps", "time", "tokens", "cost", "depth", "subagents"];
    let mut lines = Vec::new();
    for file in files {
        let own = file.limits(attended);
        let gives = |key: &mut &str| match *key {
            "steps" => own.steps == all.steps,
            "time" => own.time == all.time,
            "tokens" => own.tokens == all.tokens,
            "cost" => own.cost == all.cost,
            "depth" => own.depth == all.depth,
            _ => own.subagents == all.subagents,
        };
        let keys: Vec<_> = left.extract_if(.., gives).collect();
        lines.extend((!keys.is_empty()).then(|| format!("  {}: from {}", keys.join(", "), file.path.display())));
    }
    if !lines.is_empty() && !left.is_empty() {
        lines.push(format!("  {}: by default", left.join(", ")));
    }
    lines
}

impl Site {
    /// How to get the first rules, in a project that has instructions and no rules.
    pub fn rules_to_import(&self) -> Option<String> {
        let file = ["AGENTS.md", "CLAUDE.md"].into_iter().find(|file| self.project.root.join(file).is_file())?;
        let parsed = self.project.rules();
        let has_none =
            parsed.errors.is_empty() && parsed.rules.iter().all(|it| Path::new(&it.place.file).is_absolute());
        has_none.then(|| format!("`checkrein rules import` drafts them from {file}"))
    }
}

pub(super) fn rules(site @ Site { project, ledger, .. }: &Site) -> Vec<Finding> {
    let parsed = project.rules();
    let meanwhile = "Until that is fixed, the valid rules apply, with the last good ones in place of the broken ones.";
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
    findings.extend(parsed.rules.chunk_by(|one, next| one.place.file == next.place.file).filter_map(of_one_file));
    for checks in Checks::all(&project.root, &parsed.rules, ledger) {
        let code = checks.parts().join(", ");
        findings.push(match checks.trusted {
            true => (Grade::Ok, format!("trusted: {code}")),
            false => {
                (Grade::Problem, format!("not trusted, so not run: {code}; read that, then run `checkrein trust`"))
            }
        });
    }
    let chain = Overrides::new(project, ledger).verify(jiff::Timestamp::now());
    let grade = if chain.broken.is_some() { Grade::Problem } else { Grade::Note };
    findings.extend(chain.faults().into_iter().map(|fault| (grade, fault)));
    let overridden =
        chain.valid().map(|link| format!("`{}` is overridden until {}", link.terms.rule, link.terms.expires_at));
    findings.extend(overridden.map(|message| (Grade::Note, message)));
    findings
}

pub(super) fn notices(Site { project, ledger, .. }: &Site) -> Vec<Finding> {
    let standing = |notifier: &Notifier| match notifier.courier(&Notice::trial()) {
        _ if !notifier.is_trusted(ledger) => (Grade::Problem, notifier.held_back().to_string()),
        Ok(_) => (Grade::Ok, format!("notices go to {notifier}; `checkrein notify` sends a trial one")),
        Err(why) => (Grade::Problem, why),
    };
    let mut findings: Vec<_> = Notifier::all(project, ledger).iter().map(standing).collect();
    let failure = last_failure(ledger).filter(|_| !findings.is_empty());
    findings.extend(failure.map(|(why, age)| (Grade::Note, format!("{} ago, {why}", clocked(age)))));
    findings
}

fn of_one_file(rules: &[Rule]) -> Option<Finding> {
    let Rule { place, package, .. } = rules.first()?;
    let reach = if package.is_empty() { String::new() } else { format!(" for {package}") };
    let ids: Vec<_> = rules.iter().map(|rule| rule.id.as_str()).collect();
    let count = counted(rules.len(), "rule");
    Some((Grade::Ok, format!("{} has {count}{reach}: {}", place.file, one_line(&ids.join(", "), 2000))))
}

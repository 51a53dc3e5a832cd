//! Runs the project's own checks on a trace or a diff.

use std::path::Path;
use std::time::Duration;

use checkrein_core::rules::{Account, Finding, Rule};
use checkrein_session::checks::Checks;
use serde_json::{Value, json};

use super::Check;
use super::base::Base;

/// No host is waiting, so there is time for a test suite.
const TIMEOUT: Duration = Duration::from_secs(600);

/// Each check's outcome, under its rule's id.
type Outcomes = Vec<(String, Finding)>;

impl Check<'_> {
    fn own_checks(&self, root: &Path, rules: &[Rule]) -> Checks {
        let mut checks = Checks::new(root, rules, self.ledger);
        checks.trusted |= self.trust;
        checks.timeout = TIMEOUT;
        checks
    }

    pub(super) fn own_on_trace(&self, root: &Path, rules: &[Rule], trace: &Value) -> Outcomes {
        run(&self.own_checks(root, rules), rules, trace)
    }

    /// They are told only what a diff shows, and run no code of theirs that the change has edited.
    pub(super) fn own_on_diff(&self, base: &Base, rules: &[Rule], account: &Account) -> Outcomes {
        let mut checks = self.own_checks(&base.git.folder, rules);
        if let Some(checker) = self.own_checks(base.files(), rules).code.checker {
            // The trust on record is in the work tree's checker.
            checks.trusted &= self.trust || checks.code.checker.as_ref() == Some(&checker);
            checks.code.checker = Some(checker);
        }
        let files: Vec<_> = account.files().collect();
        let (mut intact, mut outcomes) = (Vec::new(), Vec::new());
        for rule in rules.iter().filter(|rule| rule.check.spec().is_none()) {
            let scripts = self.own_checks(&base.git.folder, std::slice::from_ref(rule)).code.scripts;
            match scripts.iter().find(|(script, _)| files.contains(&script.trim_start_matches("./"))) {
                Some((script, _)) => {
                    let why = format!("this change edits {script}, which its check runs");
                    outcomes.push((rule.id.clone(), Finding::NotJudged(why)));
                }
                None => intact.push(rule),
            }
        }
        let facts = account.changes.iter().filter_map(|change| change.facts.as_deref());
        let added: Vec<_> = facts.flat_map(|facts| facts.dependencies.iter().flatten()).collect();
        let trace = json!({"edited_files": files, "changed_files": files, "added_dependencies": added});
        [outcomes, run(&checks, intact, &trace)].concat()
    }
}

fn run<'r>(checks: &Checks, rules: impl IntoIterator<Item = &'r Rule>, trace: &Value) -> Outcomes {
    let explained = |(rule, finding)| match finding {
        Finding::NotJudged(why) if !checks.trusted => (rule, Finding::NotJudged(format!("{why}, or pass --trust"))),
        finding => (rule, finding),
    };
    checks.run(rules, trace).into_iter().map(explained).collect()
}

//! Runs the project's own checks on a trace or a diff.

use std::path::Path;
use std::time::Duration;

use checkrein_core::rules::{Account, Finding, Rule, paths};
use checkrein_policy::rules::join;
use checkrein_session::checks::Checks;
use serde_json::{Value, json};

use super::Check;
use super::base::Base;

/// No host is waiting, so there is time for a test suite.
const TIMEOUT: Duration = Duration::from_secs(600);

/// Each check's outcome, under its rule's id.
type Outcomes = Vec<(String, Finding)>;

impl Check<'_> {
    fn own_checks(&self, root: &Path, rules: &[Rule]) -> Vec<Checks> {
        let mut all = Checks::all(root, rules, self.ledger);
        for checks in &mut all {
            checks.trusted |= self.trust;
            checks.timeout = TIMEOUT;
        }
        all
    }

    pub(super) fn own_on_trace(&self, root: &Path, rules: &[Rule], trace: &Value) -> Outcomes {
        self.own_checks(root, rules).iter().flat_map(|checks| run(checks, rules, trace)).collect()
    }

    /// They are told only what a diff shows, and run no code of theirs that the change has edited.
    pub(super) fn own_on_diff(&self, base: &Base, rules: &[Rule], account: &Account) -> Outcomes {
        let files: Vec<_> = account.files().collect();
        let (mut intact, mut outcomes) = (Vec::new(), Vec::new());
        let is_owed = |rule: &&Rule| rule.package.is_empty() || files.iter().any(|it| paths::holds(&rule.package, it));
        for rule in rules.iter().filter(is_owed) {
            let own = self.own_checks(&base.git.folder, std::slice::from_ref(rule));
            let scripts = own.iter().flat_map(|checks| &checks.code.scripts);
            let mut scripts = scripts.map(|(script, _)| join(&rule.package, script.trim_start_matches("./")));
            match scripts.find(|script| files.contains(&script.as_str())) {
                Some(script) => {
                    let why = format!("this change edits {script}, which its check runs");
                    outcomes.push((rule.id.clone(), Finding::NotJudged(why)));
                }
                None => intact.push(rule),
            }
        }
        let facts = account.changes.iter().filter_map(|change| change.facts.as_deref());
        let added: Vec<_> = facts.flat_map(|facts| facts.dependencies.iter().flatten()).collect();
        let trace = json!({"edited_files": files, "changed_files": files, "added_dependencies": added});
        let both = self.own_checks(&base.git.folder, rules).into_iter().zip(self.own_checks(base.files(), rules));
        for (mut checks, of_base) in both {
            if let Some(checker) = of_base.code.checker {
                // The trust on record is in the work tree's checker.
                checks.trusted &= self.trust || checks.code.checker.as_ref() == Some(&checker);
                checks.code.checker = Some(checker);
            }
            outcomes.extend(run(&checks, intact.iter().copied(), &trace));
        }
        outcomes
    }
}

fn run<'r>(checks: &Checks, rules: impl IntoIterator<Item = &'r Rule>, trace: &Value) -> Outcomes {
    let explained = |(rule, finding)| match finding {
        Finding::NotJudged(why) if !checks.trusted => (rule, Finding::NotJudged(format!("{why}, or pass --trust"))),
        finding => (rule, finding),
    };
    checks.run(rules, trace).into_iter().map(explained).collect()
}
